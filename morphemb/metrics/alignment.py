"""The alignment error rate of Och and Ney (2003), with precision and recall."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from numbers import Integral
from typing import Any, NamedTuple

from morphemb import __version__
from morphemb.io.columns import TextTable
from morphemb.io.encodings import Encoding
from morphemb.io.formats.layout import delimited_table, find_layout
from morphemb.io.lines import LineQueue, join_lines
from morphemb.io.memory import is_table, memory_table
from morphemb.metrics.table_arguments import TableArgument, file_lines
from morphemb.runtime.arguments import each_item
from morphemb.runtime.errors import MorphembError

Links = set[tuple[int, int]]

_LINK = re.compile(r"(\d{1,9})([-?p])(\d{1,9})")
_LINKS = re.compile(rf"[\s,;]*+(?:{_LINK.pattern}(?:[\s,;]++|\Z))*+")
_NUMBER = re.compile(r"\d{1,9}")
_FORM = "Write links as 0-0 1-2, and possible ones as 3?4."


@dataclass(frozen=True)
class AlignmentScore:
    """In percent. `links` is the number that were scored, and `sure` that of the gold's sure links."""

    aer: float
    precision: float
    recall: float
    pairs: int
    links: int
    sure: int
    signature: str

    def record(self) -> dict[str, Any]:
        return asdict(self)


class _Pair(NamedTuple):
    sure: Links
    possible: Links
    # The tokens of each side that were annotated, if not all were.
    annotated: tuple[set[int], set[int]] | None = None


def evaluate_alignment(
    gold: TableArgument, links: TableArgument, *, one_based: bool = False, encoding: Encoding = None
) -> AlignmentScore:
    """Score `links` against `gold`. Each is a file, or has an item for each pair: "0-0 1-2", or a list of (i, j).

    `links` may be what `align` returns. `gold` may be a table, in which two columns whose names end in "annotated"
    list the tokens that count. `one_based` says that the gold counts tokens from 1.
    """
    gold_name, gold_pairs = _read(gold, "the gold", encoding, int(one_based))
    links_name, found = _read(links, "the links", encoding, 0)
    for pairs, other in ((gold_pairs, found), (found, gold_pairs)):
        if not any(pair.possible for pair in pairs[len(other) :]):
            del pairs[len(other) :]
    if len(gold_pairs) != len(found):
        raise MorphembError(
            f"There are {len(gold_pairs):,} pairs in {gold_name} but {len(found):,} in {links_name}. "
            "Give a line of links for each pair, even if it is empty."
        )
    sure = sum(len(pair.sure) for pair in gold_pairs)
    if not sure:
        raise MorphembError(f"There are no sure links in {gold_name}. {_FORM}")
    _check_numbering(gold_pairs, found, gold_name)

    count, in_sure, in_possible = _overlap(gold_pairs, [pair.possible for pair in found])
    digest = hashlib.sha256(repr([(sorted(pair.sure), sorted(pair.possible)) for pair in gold_pairs]).encode())
    tokens = "annotated" if gold_pairs[0].annotated else "all"
    return AlignmentScore(
        aer=100 * (1 - (in_sure + in_possible) / (count + sure)),
        precision=100 * in_possible / max(1, count),
        recall=100 * in_sure / sure,
        pairs=len(found),
        links=count,
        sure=sure,
        signature=f"data:{digest.hexdigest()[:8]}|tokens:{tokens}|version:{__version__}",
    )


def _overlap(gold: list[_Pair], found: list[Links]) -> tuple[int, int, int]:
    """How many links count, and how many of those are sure and possible."""
    count = in_sure = in_possible = 0
    for pair, links in zip(gold, found, strict=True):
        if pair.annotated:
            links = {(i, j) for i, j in links if i in pair.annotated[0] and j in pair.annotated[1]}
        count += len(links)
        in_sure += len(links & pair.sure)
        in_possible += len(links & pair.possible)
    return count, in_sure, in_possible


def _check_numbering(gold: list[_Pair], found: list[_Pair], name: str) -> None:
    """A score would be meaningless if the two numbered their tokens in different ways."""
    agreed = _overlap(gold, [pair.possible for pair in found])[2]
    lowest = [min((min(link) for pair in pairs for link in pair.possible), default=0) for pairs in (gold, found)]
    shifted = _overlap(gold, [{(i + 1, j + 1) for i, j in pair.possible} for pair in found])[2]
    if lowest == [1, 0] and shifted > agreed + 20:
        raise MorphembError(f"It seems that {name} counts tokens from 1, and the links from 0. Give --one-based.")
    if _overlap(gold, [{(j, i) for i, j in pair.possible} for pair in found])[2] > 1.5 * agreed + 20:
        raise MorphembError(f"The links look swapped: they match {name} as j-i. Align the sides in the other order.")


def _read(data: Any, name: str, encoding: Encoding, base: int) -> tuple[str, list[_Pair]]:
    if is_table(data):
        return name, _from_table(memory_table(data, name), base)
    if (text := file_lines(data, name, encoding)) is None:
        return name, [_from_item(item, f"Item {n:,} of {name}", base) for n, item in enumerate(each_item(data, name))]
    lines, name = list(text[0]), text[1]
    if 2 * sum(_LINKS.fullmatch(line) is None for line in lines) > sum(map(bool, lines)):
        layout = find_layout(lines[:500], "tsv" if "\t" in lines[len(lines) // 2] else "csv")
        if layout is not None and layout.width > 1:
            return name, _from_table(delimited_table(LineQueue(join_lines(lines), name), name, layout), base)
    return name, [_parse(line, f"{name}, line {number}", base) for number, line in enumerate(lines, 1)]


def _parse(text: str, place: str, base: int) -> _Pair:
    if not _LINKS.fullmatch(text):
        odd = next(piece for piece in text.split() if not _LINKS.fullmatch(piece))
        raise MorphembError(f"{place}: {odd[:40]!r} is not a link. {_FORM}")
    links = [((int(i) - base, int(j) - base), mark) for i, mark, j in _LINK.findall(text)]
    if any(min(link) < 0 for link, _ in links):
        raise MorphembError(f"{place}: there is a token 0, so the tokens are not counted from 1. Drop --one-based.")
    return _Pair({link for link, mark in links if mark == "-"}, {link for link, _ in links})


def _from_item(item: Any, place: str, base: int) -> _Pair:
    if not isinstance(item, str):
        links = [tuple(each_item(link, place)) for link in each_item(getattr(item, "links", item), place)]
        if not all(len(link) == 2 and all(isinstance(end, Integral) for end in link) for link in links):
            raise MorphembError(f"{place} must be text such as '0-0 1-2', or a list of (i, j).")
        item = " ".join(f"{i}-{j}" for i, j in links)
    return _parse(item, place, base)


def _holds_links(cells: Iterable[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return 2 * sum(_LINKS.fullmatch(cell) is not None for cell in filled) > len(filled)


def _from_table(table: TextTable, base: int) -> list[_Pair]:
    rows, names = list(table.rows), [name.casefold() for name in table.header or [""] * table.width]
    columns = [index for index in range(table.width) if _holds_links(row[index] for row in rows)]
    possible = [index for index in columns if "possible" in names[index] and len(columns) > 1]
    annotated = [index for index, name in enumerate(names) if name.endswith("annotated") and index not in columns]
    if len(columns) - len(possible) != 1 or len(annotated) not in (0, 2):
        raise MorphembError(
            f"{table.name} needs one column of links, and none or two whose names end in annotated. "
            f"Its columns are {table.listing()}."
        )
    sure = next(index for index in columns if index not in possible)
    pairs = []
    for number, row in enumerate(rows, 1):
        place = f"{table.name}, row {number}"
        pair = _parse(row[sure], place, base)
        pair.possible.update(*(_parse(row[index], place, base).possible for index in possible))
        tokens = [{int(token) - base for token in _NUMBER.findall(row[index])} for index in annotated]
        pairs.append(pair._replace(annotated=(tokens[0], tokens[1])) if tokens else pair)
    # The source's column is the one that lists the links' first ends.
    turned = [pair._replace(annotated=pair.annotated and pair.annotated[::-1]) for pair in pairs]
    return max(pairs, turned, key=lambda own: _overlap(own, [pair.possible for pair in own])[0])
