"""Sphinx's settings. The pages are plain Markdown, to which `_expand` adds what is taken from the source."""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import click

from morphemb import __version__
from morphemb.cli import main
from morphemb.cli.options import sections
from morphemb.runtime.settings import declared

project = "morphemb"
release = __version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]
myst_heading_anchors = 3
default_role = "code"
# It would turn the two hyphens of an option into a dash.
smartquotes = False
autodoc_type_aliases = {"ArrayLike": "ArrayLike"}
autodoc_member_order = "bysource"
python_maximum_signature_line_length = 90
html_theme = "furo"
html_show_copyright = False
html_copy_source = False

_CONTENTS = {
    "Getting started": "installation tutorial recipes",
    "Text": "corpora preprocessing analyzers context",
    "Models": "training vectors sentences bilingual parallel translation translating-real-text back-translation "
    "large-runs",
    "Evaluation": "similarity bleu compare",
    "Results": "measurements papers data",
    "Reference": "reference/cli reference/api reference/settings outputs glossary",
    "Development": "architecture contributing changelog",
}


def setup(app):
    app.connect("source-read", _expand)


def _expand(app, name, source):
    text = source[0]
    if name in ("contributing", "changelog"):
        text = Path(app.srcdir, "..", f"{name.upper()}.md").read_text(encoding="utf-8").replace("](docs/", "](")
    elif name == "index":
        for caption, pages in _CONTENTS.items():
            text += "\n".join(["", "```{toctree}", ":hidden:", f":caption: {caption}", "", *pages.split(), "```", ""])
    elif name == "reference/cli":
        text += "\n" + "\n\n".join(_command(main, "morphemb", None))
    elif name == "reference/settings":
        text = re.sub(r"Declared in `([\w.]+)`\.", lambda found: _settings(resolve_name(found[1])), text)
    elif name == "reference/api":
        text = re.sub(r"^- `([\w.]+)`$", lambda found: _autodoc(found[1]), text, flags=re.MULTILINE)
    source[0] = text


def _autodoc(name):
    if not inspect.isclass(resolve_name(name)):
        return f"```{{eval-rst}}\n.. autofunction:: {name}\n```"
    options = ["members:", "undoc-members:", "special-members: __getitem__, __contains__"]
    # scikit-learn's own methods are in its manual.
    if not name.endswith("Vectorizer"):
        options.append("inherited-members: object, tuple, BaseException, Exception")
    return "\n   :".join([f"```{{eval-rst}}\n.. autoclass:: {name}", *options]) + "\n```"


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(" ".join(cell.split()) for cell in line) + " |" for line in lines)


def _literal(text):
    """Help is plain text, in which only `code` is markup."""
    parts = text.split("`")
    parts[::2] = [re.sub(r"[\\*_|<&\[\]]", r"\\\g<0>", part) for part in parts[::2]]
    return "`".join(parts)


def _command(command, name, parent):
    context = click.Context(command, parent, name, **command.context_settings)
    if parent:
        yield f"{'###' if parent.parent else '##'} {context.command_path}"
        yield f"```text\n{' '.join([context.command_path, *command.collect_usage_pieces(context)])}\n```"
        for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
            # click leaves a paragraph unwrapped if it starts with a backspace.
            yield f"```text{paragraph[1:]}\n```" if paragraph.startswith("\b") else _literal(paragraph)
        for title, options in sections(command, context).items():
            rows = [
                (f"`{flags}`".replace("|", r"\|"), _literal(summary))
                for flags, summary in options
                if "--help" not in flags
            ]
            if rows:
                yield _table([title, "Meaning"], rows)
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from _command(command.get_command(context, child), child, context)


def _settings(kind):
    def row(item):
        default = _literal(item.automatic) if item.default is None and item.automatic else f"`{item.default!r}`"
        is_range = item.type in (int, float)
        allowed = " to ".join(f"{x:,}" for x in item.allowed) if is_range else ", ".join(map(str, item.allowed))
        prefix = "from " if is_range and len(item.allowed) == 1 else ""
        return f"`{item.name}`", default, _literal(prefix + allowed), _literal(item.summary)

    return _table(["Keyword", "Default", "Values", "Meaning"], map(row, declared(kind)))
