"""A Document as Markdown, LaTeX or HTML."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import jinja2

from morphemb.compare.report.document import Best, Document, Plot, ReportTable

_MARKDOWN_SPECIALS = re.compile(r"[\\`*_\[\]<>|&~$#]")
_LATEX_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "{}$&#_%"},
        # After a row's \\, a bare bracket or star would be read as its argument.
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        "±": r"$\pm$",
    }
)
_LATEX_PACKAGES = r"""\usepackage[landscape,margin=15mm]{geometry}
\usepackage{booktabs,longtable}
\usepackage[labelformat=empty]{caption}"""
_LATEX_ARABIC = r"""\usepackage[english,bidi=basic]{babel}
\babelprovide[onchar=ids fonts]{arabic}
\babelfont[arabic]{rm}[Renderer=HarfBuzz]{Amiri}"""
_ARABIC = re.compile("[\u0600-\u06ff\ufb50-\ufdff\ufe70-\ufefc]")
# Columns that are wider than this many characters share what the page has left.
_WRAPPED_WIDTH = 40


def _one_line(text: str) -> str:
    return "".join(character for character in " ".join(text.split()) if unicodedata.category(character) != "Cc")


def _cells(table: ReportTable, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    rows = (table.header, *table.rows)
    return [[bold % escape(cell) if isinstance(cell, Best) else escape(cell) for cell in row] for row in rows]


def _markdown_text(text: str) -> str:
    return _MARKDOWN_SPECIALS.sub(r"\\\g<0>", _one_line(text))


def markdown_table(table: ReportTable) -> str:
    header, *rows = _cells(table, _markdown_text, "**%s**")
    widths = [3 if table.prose else max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]

    def line(cells: Sequence[str]) -> str:
        pairs = enumerate(zip(cells, widths, strict=True))
        padded = (cell.ljust(width) if column < table.labels else cell.rjust(width) for column, (cell, width) in pairs)
        return f"| {' | '.join(padded)} |"

    rule = ["-" * (width - 1) + ("-" if column < table.labels else ":") for column, width in enumerate(widths)]
    parts = [f"### {_markdown_text(table.title)}", "\n".join(map(line, [header, rule, *rows]))]
    return "\n\n".join(filter(None, [*parts, _markdown_text(table.note)]))


def markdown(document: Document) -> str:
    parts = [f"# {_markdown_text(document.title)}", *map(_markdown_text, document.notes)]
    for section in document.sections:
        if section.tables:
            parts += [f"## {_markdown_text(section.title)}", *map(markdown_table, section.tables)]
    return "\n\n".join(parts) + "\n"


def _latex_text(text: str) -> str:
    escaped = re.sub("-(?=-)", "-{}", _one_line(text).translate(_LATEX_ESCAPES))
    # Otherwise the punctuation that ends an Arabic cell would stand at its start.
    return rf"\foreignlanguage{{arabic}}{{{escaped}}}" if _ARABIC.match(text) else escaped


def _latex_table(table: ReportTable) -> str:
    header, *rows = (" & ".join(row) + r" \\" for row in _cells(table, _latex_text, r"\textbf{%s}"))
    columns = ["l" if column < table.labels else "r" for column in range(len(table.header))]
    caption = rf"\caption{{{_latex_text(f'{table.title}. {table.note}')}}}"
    if not table.prose:
        body = [rf"\begin{{tabular}}{{{''.join(columns)}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        return "\n".join(
            [r"\begin{table}[htbp]", r"\centering\small", caption, *body, r"\end{tabular}", r"\end{table}"]
        )
    widths = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
    shares = [min(width, 2 * _WRAPPED_WIDTH) + 4 for width in widths]
    for column, width in enumerate(widths):
        if width > _WRAPPED_WIDTH:
            columns[column] = rf"p{{{0.92 * shares[column] / sum(shares):.2f}\linewidth}}"
    opening = [
        rf"{{\small\begin{{longtable}}{{{''.join(columns)}}}",
        caption + r" \\",
        r"\toprule",
        header,
        r"\midrule",
    ]
    return "\n".join([*opening, *rows, r"\bottomrule", r"\end{longtable}}"])


def latex(document: Document) -> str:
    """A whole document, from which a table can be copied. With Arabic in it, it needs LuaLaTeX and the font Amiri."""
    parts = [rf"\section*{{{_latex_text(document.title)}}}", *map(_latex_text, document.notes)]
    for section in document.sections:
        if section.tables:
            parts += [*map(_latex_table, section.tables), r"\clearpage"]
    body = "\n\n".join(parts)
    preamble = ["% Compile with lualatex.", r"\documentclass{article}", _LATEX_PACKAGES]
    preamble += [_LATEX_ARABIC] if _ARABIC.search(body) else []
    return "\n".join([*preamble, r"\begin{document}", body, r"\end{document}", ""])


def html(document: Document) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests |= {"plot": lambda block: isinstance(block, Plot), "best": lambda text: isinstance(text, Best)}
    return environment.get_template("page.html").render(document=document)
