"""A dictionary of words and their translations, read from a table."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from morphemb.io.encodings import Encoding
from morphemb.io.table_headers import column_roles
from morphemb.io.tables import Columns, WordTable
from morphemb.languages.registry import get_language
from morphemb.metrics.table_arguments import TableArgument, load_table
from morphemb.metrics.word_checks import in_script
from morphemb.runtime.errors import MorphembError

_FIX = "Name the source's column and the target's, as in --columns 1,2."
_SIDE_ROLES = (("source", "word"), ("target", "translation"))

# The share of the words that a model knows on one side: 0 is the source, and 1 the target.
KnownShare = Callable[[int, list[str]], float]


class Dictionary(NamedTuple):
    """A word with several translations has a row for each. `columns` names the two columns that were read."""

    words: list[str]
    translations: list[str]
    name: str
    columns: list[str]


def read_dictionary(
    data: TableArgument,
    languages: Sequence[str] = (),
    columns: Columns | None = None,
    encoding: Encoding = None,
    known_share: KnownShare | None = None,
    first_two: bool = False,
) -> Dictionary:
    """Without `columns`, the header tells the source and the target, or else their two `languages` do.

    Where those leave a choice it is an error, unless the `first_two` columns that fit are to be taken.
    """
    table = load_table(data, "the dictionary", encoding)
    if columns is None:
        chosen = _find_columns(table, languages, known_share, first_two)
    else:
        chosen = table.chosen_columns(columns, [2], _FIX)
    for row in table.rows:
        if len(row.cells) > table.width and columns is None:
            raise table.error(
                row,
                f"there are {len(row.cells)} cells, not {table.width}. Use tabs, or put phrases in quotes.",
            )
        if not all(row.cells[column] for column in chosen):
            raise table.error(row, "a row needs a word and one translation. Fill it in or delete the row.")
    source, target = chosen
    return Dictionary(table.cells(source), table.cells(target), table.name, [table.names[c] for c in chosen])


def _find_columns(
    table: WordTable, languages: Sequence[str], known_share: KnownShare | None, first_two: bool
) -> list[int]:
    text = table.word_columns()
    if len(text) < 2:
        raise MorphembError(f"{table.name} needs two columns of text, a word and one translation.")
    roles = {column: column_roles(table.names[column]) for column in text}

    def candidates(side: int) -> list[int]:
        """Each kind of evidence narrows the choice, unless it would leave nothing."""
        found, lang = text, languages[side] if languages else ""
        named = [{column for column in text if role in roles[column]} for role in (lang, *_SIDE_ROLES[side])]
        has_choice = lang and len(text) > 2
        written = {column for column in text if has_choice and in_script(table.cells(column), get_language(lang))}
        for fitting in (named[0], written, *named[1:]):
            found = [column for column in found if column in fitting] or found
        if known_share and len(found) > 1 and len(text) > 2:
            shares = {column: known_share(side, table.cells(column)) for column in found}
            found = [column for column in found if shares[column] >= max(shares.values()) / 2]
        return found

    sources, targets = candidates(0), candidates(1)
    pairs = [[source, target] for source in sources for target in targets if source != target]
    if len(pairs) == 1 or (pairs and first_two):
        return pairs[0]
    if len(text) > 2:
        raise MorphembError(f"{table.name} has more than two columns of text ({table.listed(text)}). {_FIX}")
    return text
