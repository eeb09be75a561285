"""Parallel text: reading it, checking its sides and filtering it by length."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from morphemb.io.formats import read_sentences
from morphemb.io.lines import PathLike, display_name, read_lines
from morphemb.runtime.errors import MorphembError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

_ARABIC_SCRIPT_LANGUAGES = frozenset(
    "ar ara arb arz ary apc ajp acm afb aeb fa fas ur urd ps pus ckb sd ug".split()  # noqa: SIM905
)
_ARABIC_LETTER = re.compile("[\u0621-\u064a\u066e-\u06d3\ufb50-\ufdff\ufe70-\ufefc]")
_LETTER = re.compile(r"[^\W\d_]")
_COLUMN_NAME = re.compile(
    r"(src|tgt|trg|source|target|ar|ara|arabic|en|eng|english)([ _](text|sentence))?|(ال)?(عربي|[اإ]ن[جك]ليزي)ة?"
)
_TITLE_LINES = 5
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')


def read_parallel(
    source: PathLike, target: PathLike | None = None, encoding: str | None = None, input_format: str = "auto"
) -> tuple[list[str], list[str]]:
    """Two files, line for line once any WIT3 markup is off, or one file of `source TAB target` given once or twice."""
    if target is None or os.fspath(source) == os.fspath(target):
        return _read_tab_separated(source, encoding)
    texts = {path: list(read_sentences(path, encoding, input_format)) for path in (source, target)}
    align_lines(texts)
    return texts[source], texts[target]


def align_lines(texts: Mapping[PathLike, list[str]]) -> None:
    """Drop, in place, the blank lines that editors leave at a file's end; then refuse texts of unequal length."""
    shortest = min(map(len, texts.values()))
    for lines in texts.values():
        if not "".join(lines[shortest:]).strip():
            del lines[shortest:]
    first, *others = texts
    for other in others:
        check_line_counts(first, len(texts[first]), other, len(texts[other]))


def check_line_counts(source: PathLike, source_count: int, target: PathLike, target_count: int) -> None:
    """Refuse sides of unequal length, with both counts."""
    if source_count != target_count:
        raise MorphembError(
            f"{display_name(source)} has {source_count:,} lines but {display_name(target)} has "
            f"{target_count:,}. Parallel text needs one line on each side for every pair."
        )


def _is_header(cells: Sequence[str]) -> bool:
    names = [cell.strip().strip('"').lower() for cell in cells if cell.strip()]
    return len(set(names)) == len(names) == 2 and all(map(_COLUMN_NAME.fullmatch, names))


def _read_tab_separated(path: PathLike, encoding: str | None) -> tuple[list[str], list[str]]:
    rows = [line.split("\t") for line in read_lines(path, encoding)]
    while rows and not "".join(rows[-1]).strip():
        rows.pop()
    header = next((number for number, cells in enumerate(rows[: _TITLE_LINES + 1], 1) if _is_header(cells)), 0)
    if any(len([cell for cell in cells if cell.strip()]) > 1 for cells in rows[: max(0, header - 1)]):
        header = 0  # what stands above it is a pair, not a title
    del rows[:header]
    for number, cells in enumerate(rows, header + 1):
        while len(cells) > 2 and not cells[-1].strip():
            cells.pop()
        if len(cells) == 1 and not cells[0].strip():
            cells.append("")
        if len(cells) != 2:
            found = "no tab" if len(cells) == 1 else f"{len(cells)} columns"
            raise MorphembError(
                f"{display_name(path)}, line {number}: {found}. Parallel text in one file is "
                "source, tab, target: keep two columns (cut -f), or give two files."
            )
    cells = [cell for row in rows for cell in row]
    # A spreadsheet wraps every cell that holds a quotation mark; plain TSV wraps none.
    quoted = [cell for cell in cells if '"' in cell]
    if all(map(_QUOTED_CELL.fullmatch, quoted)) and (
        len(quoted) == sum(map(bool, cells)) or any('""' in cell for cell in quoted)
    ):
        cells = [cell[1:-1].replace('""', '"') if '"' in cell else cell for cell in cells]
    return cells[0::2], cells[1::2]


def _is_arabic_script(lines: Sequence[str]) -> bool | None:
    """None where a sample of the lines does not tell."""
    sample = " ".join(line[:200] for line in lines[:: max(1, len(lines) // 500)])
    letters = len(_LETTER.findall(sample))
    arabic = len(_ARABIC_LETTER.findall(sample))
    if arabic > 0.5 * letters:
        return True
    return False if arabic < 0.2 * letters else None


def look_swapped(source_lines: Sequence[str], target_lines: Sequence[str], source_lang: str, target_lang: str) -> bool:
    """Whether each side is in the script of the other's language."""
    expected = [re.split("[-_]", lang.lower())[0] in _ARABIC_SCRIPT_LANGUAGES for lang in (source_lang, target_lang)]
    found = [_is_arabic_script(lines) for lines in (source_lines, target_lines)]
    return expected[0] != expected[1] and found == expected[::-1]


def check_languages(
    source_lines: Sequence[str], target_lines: Sequence[str], source_lang: str, target_lang: str
) -> None:
    if look_swapped(source_lines, target_lines, source_lang, target_lang):
        arabic_side = "source" if _is_arabic_script(source_lines) else "target"
        raise MorphembError(
            f"The sides look swapped: the {arabic_side} is in Arabic script, but the languages are "
            f"{source_lang} to {target_lang}. Swap the sides, or give --src-lang {target_lang} "
            f"--tgt-lang {source_lang}."
        )


def within_length(
    source_lengths: ArrayLike,
    target_lengths: ArrayLike,
    max_length: int | None = None,
    min_length: int = 1,
    max_ratio: float | None = None,
) -> NDArray[np.bool_]:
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
