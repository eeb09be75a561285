"""Analogy questions in word2vec's format, or in a table."""

import hashlib
import re
import unicodedata
from bisect import bisect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from morphemb.io.encodings import Encoding
from morphemb.io.table_headers import COMMENT
from morphemb.io.tables import WordTable, parse_table
from morphemb.metrics.table_arguments import TableArgument, file_lines, load_table
from morphemb.runtime.errors import MorphembError

UNNAMED_SECTION = "all"

_UNNAMED = "the list of questions"
# A spreadsheet quotes the line and pads it with separators, and an editor may add direction marks.
_SECTION = re.compile(r'[\s"\u061c\u200e\u200f\u202a-\u202c]*:\s*(.*?)[\s",;\u061c\u200e\u200f\u202a-\u202c]*')
_MAX_SECTION_LINE = 200
_SECTION_COLUMNS = ("section", "category", "relation", "type")
_FORMAT = "A question is four words, as in: man king woman queen."


@dataclass(frozen=True)
class AnalogyQuestions:
    """In each of `words`, the first is to the second as the third is to the fourth."""

    words: list[tuple[str, ...]]
    sections: list[str]
    name: str

    @property
    def digest(self) -> str:
        """Identifies the questions, whatever file, layout or order they came in."""
        lines = sorted(unicodedata.normalize("NFC", "\t".join(question)) for question in self.words)
        return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:8]


def read_questions(data: TableArgument, encoding: Encoding = None) -> AnalogyQuestions:
    """Rows of four words, under lines such as `: capitals` or with a fifth column that names their section."""
    if isinstance(data, Mapping) and all(_holds_rows(rows) for rows in data.values()):
        parts = {str(section): read_questions(rows).words for section, rows in data.items()}
        sections = [section for section, rows in parts.items() for _ in rows]
        return AnalogyQuestions([row for rows in parts.values() for row in rows], sections, _UNNAMED)
    headings: dict[int, str] = {}
    if (text := file_lines(data, _UNNAMED, encoding)) is None:
        table = load_table(data, _UNNAMED)
    else:
        lines = [line.replace("\xa0", " ") for line in text[0]]
        for number, line in enumerate(lines):
            if len(line) <= _MAX_SECTION_LINE and (heading := _SECTION.fullmatch(line)):
                headings[number], lines[number] = heading[1] or UNNAMED_SECTION, ""
        table = parse_table(lines, text[1])
        # What stands under a section's name is a question, though a table's first lines may pass for its title.
        for number in range(min(headings, default=len(lines)), table.rows[0].line - 1):
            if any(map(str.isalnum, lines[number])) and not COMMENT.match(lines[number]):
                raise MorphembError(f"{table.name}, line {number + 1}: this is not like the other lines. {_FORMAT}")
    first = [cell.casefold() for cell in table.rows[0].cells]
    if table.header is None and len(table.rows) > 1 and _is_header(first):
        table = replace(table, header=first, rows=table.rows[1:])
    section_column, columns = _columns(table)
    starts, names = list(headings), [UNNAMED_SECTION, *headings.values()]
    words, sections = [], []
    for row in table.rows:
        question = tuple(row.cells[column] for column in columns)
        if not all(question) or len(row.cells) > table.width:
            count = sum(map(bool, question)) + len(row.cells) - table.width
            raise table.error(row, f"there are {count} words, not 4. Put quotes around a phrase.")
        words.append(question)
        named = "" if section_column is None else row.cells[section_column]
        sections.append(named or names[bisect(starts, row.line - 1)])
    return AnalogyQuestions(words, sections, table.name)


def _is_header(cells: list[str]) -> bool:
    return cells[:4] == list("abcd") or (len(cells) > 4 and not {cells[0], cells[-1]}.isdisjoint(_SECTION_COLUMNS))


def _holds_rows(rows: object) -> bool:
    return isinstance(rows, list | tuple) and all(isinstance(r, Iterable) and not isinstance(r, str) for r in rows)


def _columns(table: WordTable) -> tuple[int | None, list[int]]:
    """The column of sections, if there is one, and the four of words."""
    section = table.column(*_SECTION_COLUMNS)
    columns = [column for column in range(table.width) if column != section and any(table.cells(column))]
    if len(columns) > 4:
        columns = [column for column in columns if column not in table.numeric_columns]
    if section is None and len(columns) == 5:
        section = min(columns[0], columns[-1], key=lambda column: len(set(table.cells(column))))
        columns.remove(section)
    if len(columns) != 4 or set(columns) & set(table.numeric_columns):
        raise MorphembError(f"{table.name} does not have four columns of words. {_FORMAT}")
    return section, columns
