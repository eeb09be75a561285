"""The best analysis of one word at a time, in plain Python.

matching.py makes hundreds of NumPy calls however few the words are, which is too slow for a line or a query. This
module walks the same tables in the same order, takes the same costs, and rounds to single precision at the same steps.
So the two agree even on ties, which the tests check.
"""

from array import array
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from morphemb.languages.arabic.analysis.costs import OmissionCosts, diacritic_costs, letter_costs
from morphemb.languages.arabic.database.compiled import CompiledDatabase, MorphemeTable
from morphemb.languages.arabic.database.encoding import (
    ALEF,
    DIACRITIC_MASKS,
    VARIANT_A,
    VARIANT_B,
    EncodedWord,
    packed_bits,
    unpack_masks,
)

_VARIANT_BITS = packed_bits(VARIANT_A, VARIANT_B)
_LETTER_BITS = packed_bits(VARIANT_A, VARIANT_B, ALEF)
_DIACRITIC_BITS = packed_bits(*DIACRITIC_MASKS)
# Each cache below stays under a hundred megabytes.
_CACHED = 200_000


class _Morpheme(NamedTuple):
    row: int
    category: int
    marks: int
    scores: list[float]  # by kind of stem


class _Affixes(NamedTuple):
    """A prefix and a suffix that fit each other and some stem."""

    score: float
    prefix: int
    suffix: int
    prefix_marks: int
    suffix_marks: int


def _by_key(table: MorphemeTable) -> dict[str, list[_Morpheme]]:
    marks = map(table.packed_marks, rows := range(len(table.categories)))
    morphemes = list(map(_Morpheme, rows, table.categories.tolist(), marks, table.scores.tolist()))
    return {key: morphemes[table.offsets[index] : table.offsets[index + 1]] for key, index in table.keys.items()}


@lru_cache(maxsize=_CACHED)
def _letter_cost(typed: int, expected: int, maqsura: bool, missing_hamza: float, missing_final: float) -> float:
    masks, their_masks = unpack_masks(typed), unpack_masks(expected)
    omissions = OmissionCosts(missing_hamza, missing_final)
    own = masks[VARIANT_A], masks[VARIANT_B], masks[ALEF]
    return float(letter_costs(own, their_masks[: VARIANT_B + 1], maqsura, omissions, int.bit_count))


def _diacritic_cost(typed: int, expected: int, start: int, length: int) -> float:
    chosen = slice(DIACRITIC_MASKS.start, DIACRITIC_MASKS.stop)
    masks = unpack_masks(typed)[chosen], unpack_masks(expected)[chosen]
    return float(np.float32(diacritic_costs(*masks, 1 << start, 1 << (length - 1), int.bit_count)))


class WordMatcher:
    """Turns the parts of a database into Python objects as words need them."""

    def __init__(self, database: CompiledDatabase) -> None:
        self._database = database
        self._prefixes, self._suffixes = _by_key(database.prefixes), _by_key(database.suffixes)
        self._longest = int(database.prefixes.longest), int(database.suffixes.longest)
        self._prefix_stem, self._stem_suffix = database.prefix_stem.T.tolist(), database.stem_suffix.tolist()
        self._prefix_suffix = database.prefix_suffix.tolist()
        self._stem_keys = database.stems.keys
        stems = database.stems
        self._columns = [column.data for column in (stems.offsets, stems.scores, stems.categories, database.kinds)]
        self._stems = lru_cache(_CACHED)(self._stems_of)
        self._affixes = lru_cache(_CACHED)(self._affixes_of)

    def _stems_of(self, key: int) -> list[tuple[int, float, int, int, int]]:
        offsets, scores, categories, kinds = self._columns
        marks = self._database.stems.packed_marks
        rows = range(offsets[key], offsets[key + 1])
        return [(row, scores[row], categories[row], kinds[row], marks(row)) for row in rows]

    def _affixes_of(self, prefix_key: str, suffix_key: str, category: int, kind: int, every: bool) -> list[_Affixes]:
        """Without `every`, only the best of the pairs that look the same without diacritics."""
        before, after = self._prefix_stem[category], self._stem_suffix[category]
        prefixes = [prefix for prefix in self._prefixes[prefix_key] if before[prefix.category]]
        suffixes = prefixes and [suffix for suffix in self._suffixes[suffix_key] if after[suffix.category]]
        pairs = [(p, s) for p in prefixes for s in suffixes if self._prefix_suffix[p.category][s.category]]
        if not pairs:
            return []
        scores = array("f", [p.scores[kind] + s.scores[kind] for p, s in pairs])
        kept: dict[object, _Affixes] = {}
        for score, (prefix, suffix) in zip(scores, pairs, strict=True):
            look = len(kept) if every else (prefix.marks & _VARIANT_BITS, suffix.marks & _VARIANT_BITS)
            if look not in kept or score > kept[look].score:
                kept.pop(look, None)
                kept[look] = _Affixes(score, prefix.row, suffix.row, prefix.marks, suffix.marks)
        return list(kept.values())

    def best(self, word: EncodedWord, omissions: OmissionCosts) -> tuple[float, tuple[int, int, int] | None]:
        """The highest score, and its prefix, stem and suffix rows."""
        _, folded, marks = word
        length, vocalized = len(folded), marks & _DIACRITIC_BITS != 0
        stops = [
            stop for stop in range(length, max(length - self._longest[1] - 1, 0), -1) if folded[stop:] in self._suffixes
        ]
        best_score, best = -np.inf, None
        # Storing a number here rounds it to single precision.
        rounded = array("f", [0])
        for start in range(min(self._longest[0] + 1, length)):
            if (prefix_key := folded[:start]) not in self._prefixes:
                continue
            for stop in stops:
                if stop <= start or (key := self._stem_keys.get(folded[start:stop])) is None:
                    continue
                for stem, stem_score, category, kind, stem_marks in self._stems(key):
                    for affixes in self._affixes(prefix_key, folded[stop:], category, kind, vocalized):
                        rounded[0] = stem_score + affixes.score
                        # Costs only lower a score.
                        if rounded[0] <= best_score:
                            continue
                        expected = affixes.prefix_marks | stem_marks << start | affixes.suffix_marks << (stop - 1)
                        if (expected ^ marks) & _VARIANT_BITS:
                            letters = marks & _LETTER_BITS, expected & _VARIANT_BITS, word.maqsura
                            rounded[0] -= _letter_cost(*letters, omissions.missing_hamza, omissions.missing_final)
                        if vocalized:
                            rounded[0] -= _diacritic_cost(marks, expected, start, length)
                        if rounded[0] > best_score:
                            best_score, best = rounded[0], (affixes.prefix, stem, affixes.suffix)
        return best_score, best


@lru_cache(maxsize=4)
def word_matcher(database: CompiledDatabase) -> WordMatcher:
    return WordMatcher(database)
