"""Parallel text: loading it from whatever holds it, checking its sides and filtering it by length."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, Unpack, cast

from morphemb.io.columns import Position, TextTable, one_line
from morphemb.io.formats.tmx import tmx_segments
from morphemb.io.lines import display_name
from morphemb.io.memory import Sentences, is_table, memory_table
from morphemb.io.options import TABLE_FORMATS, Column, ParallelKeywords, ParallelOptions
from morphemb.io.reading import OpenFile
from morphemb.io.records import Records
from morphemb.languages.registry import DEFAULT_SOURCE, DEFAULT_TARGET, get_language
from morphemb.runtime.arguments import each_item
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import note
from morphemb.runtime.storage import StrPath

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

# A file, or text in memory. Given alone: a file or table with both sides, a pair of sides, or a list of pairs.
ParallelInput: TypeAlias = StrPath | Sentences | Iterable[Any]
# None stands for a language that the text need not look like, as when it is transliterated.
Languages: TypeAlias = tuple[str | None, str | None]

# Text with less than this share of its letters in its language's script is in another language.
LEAST_SCRIPT_SHARE = 0.05

_PAIRS_PER_BATCH = 8192
_SIDES = ("source", "target")
_DEFAULT_LANGUAGES = DEFAULT_SOURCE, DEFAULT_TARGET
_COLUMN_OPTIONS = ("--src-column", "--tgt-column")


class ParallelLines(NamedTuple):
    source: list[str]
    target: list[str]


def is_one_file(first: object, second: object) -> bool:
    """Whether two paths name the same file, in any spelling or through links."""
    if not (isinstance(first, str | os.PathLike) and isinstance(second, str | os.PathLike)):
        return False
    try:
        return os.fspath(first) == os.fspath(second) or Path(first).samefile(second)
    except (OSError, ValueError):
        return False


def read_parallel(
    source: ParallelInput,
    target: ParallelInput | None = None,
    *,
    languages: Languages | None = None,
    role: str = "parallel",
    any_script: bool = False,
    **options: Unpack[ParallelKeywords],
) -> ParallelLines:
    """The two sides of a parallel text, line for line.

    Give two files or two collections of sentences; or one table or TMX, once or twice; or a list of pairs.
    `languages`, such as ("ar", "en"), finds each side among a table's columns, and refuses sides that look swapped,
    or, unless `any_script` is set, a side with almost no letters of its language. `role` names the text.
    """
    langs, lines = languages or (None, None), ParallelLines([], [])
    for batch in stream_parallel(source, target, ParallelOptions.given(options), langs, role).batches:
        lines.source.extend(batch.source)
        lines.target.extend(batch.target)
    check_scripts(lines, langs, role, any_script)
    return lines


@dataclass(frozen=True)
class ParallelStream:
    """`records` has an item for each file: one if it holds both sides. They are filled as `batches` is read."""

    batches: Iterator[ParallelLines]
    records: list[Records]


def stream_parallel(
    source: ParallelInput, target: ParallelInput | None, options: ParallelOptions, langs: Languages, role: str
) -> ParallelStream:
    """`read_parallel`, a batch at a time and with no check of the scripts. Unequal sides are refused at their end."""
    if target is None and not isinstance(source, str | os.PathLike) and not is_table(source):
        source, target = _sides(source, role)
    records: list[Records] = []
    if target is None or is_one_file(source, target) or (source is target and is_table(source)):
        return ParallelStream(_batched(_both_sides(source, options, langs, role, records)), records)
    given = zip(_SIDES, (source, target), _columns(options), langs, strict=True)
    sides = [one_side(text, options, column, lang, f"the {role} {side}", records) for side, text, column, lang in given]
    return ParallelStream(_side_by_side(sides), records)


def _columns(options: ParallelOptions) -> tuple[Column, Column]:
    return options.source_column, options.target_column


def _sides(text: Any, role: str) -> tuple[Any, Any]:
    """From (source, target), or from pairs of sentences."""
    items = [] if isinstance(text, Sentences) else list(each_item(text, f"The {role} text"))
    is_list_of_pairs = not isinstance(text, tuple) and all(isinstance(item, tuple) for item in items)
    if len(items) == 2 and not is_list_of_pairs and getattr(text, "ndim", 1) == 1:
        return items[0], items[1]
    if items and all(not isinstance(item, str) and hasattr(item, "__len__") and len(item) == 2 for item in items):
        pairs = [list(each_item(item, f"A pair of the {role} text")) for item in items]
        return [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    raise MorphembError(
        f"Give the {role} text as a source and a target (two files or two lists of lines), as a table, or as pairs."
    )


def one_side(
    text: Any, options: ParallelOptions, column: Column, lang: str | None, role: str, records: list[Records]
) -> tuple[str, Iterator[str]]:
    """What messages call the side, and its lines. A file's records are added to the list."""
    own = replace(options, column=options.column if column is None else column)
    if is_table(text):
        table = memory_table(text, role)
        index = table.choose(own.column, lang)
        return role, (one_line(row[index]) for row in table.rows)
    if not isinstance(text, str | os.PathLike):
        return role, (text if isinstance(text, Sentences) else Sentences(text)).lines(role)
    # A plain file stays plain, since the columns may be meant for another text, such as the training set's.
    opened = OpenFile.open(text, own, [own.column])
    if opened.table is not None:
        records.append(Records(text, "rows"))
        opened.table = replace(opened.table, rows=records[-1].noting(opened.table.rows, opened.table.position))
    else:
        records.append(Records(text, "lines" if opened.format == "text" else "markup"))
    return opened.name, chain.from_iterable(opened.batches(own, lang))


def _both_sides(
    text: Any, options: ParallelOptions, langs: Languages, role: str, records: list[Records]
) -> Iterator[Sequence[str]]:
    columns = _columns(options)
    table: TextTable | None
    if is_table(text):
        table = memory_table(text, f"the {role} table")
    else:
        opened = OpenFile.open(text, options, [*columns, options.column], is_table=True)
        table = opened.table
        if opened.format == "tmx":
            codes = [str(c or lang or d) for c, lang, d in zip(columns, langs, _DEFAULT_LANGUAGES, strict=True)]
            position = Position()
            records.append(Records(text, "units"))
            return records[0].noting(tmx_segments(opened.blocks, opened.name, codes, position), position)
        if table is None or (table.width < 2 and table.sample):
            found = "has one column" if opened.format in TABLE_FORMATS else f"is read as {opened.format}"
            raise MorphembError(
                f"{opened.name} {found}, so it cannot hold both sides. Give two files, or a table or TMX with both."
            )
        records.append(Records(text, "rows"))
    if not table.sample:
        return iter(())
    source, target = _choose_columns(table, options, langs)
    pairs = filter(any, ((one_line(row[source]), one_line(row[target])) for row in table.rows))
    return records[0].noting(pairs, table.position) if records else pairs


def _batched(pairs: Iterator[Sequence[str]]) -> Iterator[ParallelLines]:
    while batch := list(islice(pairs, _PAIRS_PER_BATCH)):
        yield ParallelLines([pair[0] for pair in batch], [pair[1] for pair in batch])


def _side_by_side(sides: Sequence[tuple[str, Iterator[str]]]) -> Iterator[ParallelLines]:
    done = 0
    while True:
        batch = ParallelLines(*(list(islice(lines, _PAIRS_PER_BATCH)) for _, lines in sides))
        shortest = min(map(len, batch))
        if shortest < _PAIRS_PER_BATCH:
            break
        yield batch
        done += shortest
    extras = [_count_unless_blank(chain(own[shortest:], rest)) for own, (_, rest) in zip(batch, sides, strict=True)]
    _check_lengths([(name, done + shortest + extra) for (name, _), extra in zip(sides, extras, strict=True)])
    if shortest:
        yield ParallelLines(batch.source[:shortest], batch.target[:shortest])


def _count_unless_blank(lines: Iterable[str]) -> int:
    """Editors leave blank lines at a file's end, which count for nothing."""
    blanks = bytes(not line.strip() for line in lines)
    return 0 if all(blanks) else len(blanks)


def _choose_columns(table: TextTable, options: ParallelOptions, langs: Languages) -> tuple[int, int]:
    chosen = [None if column is None else table.index(column) for column in _columns(options)]
    if options.column is not None and (shared := table.find(options.column)) is not None:
        # --column may be meant for other inputs, so it counts here only where it fits a side.
        side = next((side for side in (0, 1) if chosen[side] is None and table.holds(shared, langs[side])), None)
        if side is not None and shared not in chosen:
            chosen[side] = shared
    given = list(chosen)
    texts = [index for index in range(table.width) if table.holds(index, None)]
    if len(texts) > 2 and langs == (None, None):
        langs = _DEFAULT_LANGUAGES
    for side in (0, 1, 0):
        if chosen[side] is None:
            found, named = table.candidates(langs[side], chosen[1 - side]), table.named_side(_SIDES[side])
            chosen[side] = found[0] if len(found) == 1 else named if named in found else None
    if chosen == [None, None] and 2 in (len(texts), table.width):
        chosen = list(texts if len(texts) == 2 else range(2))  # nothing tells them apart but their order
    for side in (0, 1):
        if chosen[side] is None:
            other = chosen[1 - side]
            if table.width == 2 and other is not None:
                chosen[side] = 1 - other
            else:
                chosen[side] = table.choose(None, langs[side], _COLUMN_OPTIONS[side], other)
    source, target = cast(list[int], chosen)
    if source == target:
        raise MorphembError(f"Both sides would be the column {table.label(source)} of {table.name}. Choose two.")
    if given != chosen and (table.width > 2 or source > target):
        note(
            f"Reading the source from the column {table.label(source)} of {table.name}, "
            f"and the target from {table.label(target)}."
        )
    return source, target


def _check_lengths(lengths: Sequence[tuple[str, int]]) -> None:
    (first, first_length), *others = lengths
    for other, length in others:
        if length != first_length:
            raise MorphembError(
                f"{first} has {first_length:,} lines but {other} has {length:,}. "
                "Parallel text needs one line on each side for every pair."
            )


def align_lines(texts: Mapping[StrPath, list[str]]) -> None:
    """Drop, in place, the blank lines that editors leave at a file's end; then refuse texts of unequal length."""
    shortest = min(map(len, texts.values()))
    for lines in texts.values():
        del lines[shortest + _count_unless_blank(lines[shortest:]) :]
    _check_lengths([(display_name(path), len(lines)) for path, lines in texts.items()])


def _script_share(lines: Sequence[str], lang: str | None) -> float | None:
    sample = [line[:200] for line in lines[:: max(1, len(lines) // 500)]]
    return get_language(lang).script_share(sample) if lang else None


def check_scripts(lines: ParallelLines, langs: Languages, role: str, any_script: bool, model: bool = False) -> None:
    """Refuse sides that are not in their languages, which a `model` has fixed or else the user has named."""
    own = list(map(_script_share, lines, langs))
    others = map(_script_share, lines, langs[::-1])
    if all(a is not None and b is not None and a < 0.5 < b for a, b in zip(own, others, strict=True)):
        raise MorphembError(
            f"The sides look swapped: the {role} source is in the script of {langs[1]}, but the "
            f"{'model is' if model else 'languages are'} {langs[0]} to {langs[1]}. Swap the sides"
            + ("." if model else f", or give --src-lang {langs[1]} --tgt-lang {langs[0]}.")
        )
    for side, share, lang, option in zip(_SIDES, own, langs, ("--src", "--tgt"), strict=True):
        if not any_script and share is not None and share < LEAST_SCRIPT_SHARE:
            fix = f"Name its language with {option}-lang, or give {option}-pretokenized to take it as it is."
            if model:
                fix = f"The model is {langs[0]} to {langs[1]}; use one that was trained on this text's languages."
            raise MorphembError(f"There are almost no letters of the language {lang} in the {role} {side}. {fix}")


def within_length(
    source_lengths: "ArrayLike",
    target_lengths: "ArrayLike",
    max_length: int | None = None,
    min_length: int = 1,
    max_ratio: float | None = None,
) -> "NDArray[np.bool_]":
    """Which pairs to keep, given each side's tokens after preprocessing. Bounds are inclusive."""
    import numpy as np

    if min_length < 0 or (max_length is not None and max_length < min_length):
        raise MorphembError(
            f"No sentence has from {min_length} to {max_length} tokens: the minimum length must "
            "be between 0 and the maximum."
        )
    if max_ratio is not None and not max_ratio >= 1:
        raise MorphembError(f"The maximum length ratio must be at least 1, not {max_ratio}.")
    shorter = np.minimum(source_lengths, target_lengths)
    longer = np.maximum(source_lengths, target_lengths)
    keep: NDArray[np.bool_] = shorter >= min_length
    if max_length is not None:
        keep &= longer <= max_length
    if max_ratio is not None:
        keep &= longer <= max_ratio * shorter
    return keep
