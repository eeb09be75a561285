"""The best analysis of one word at a time, in plain Python.

matching.py makes hundreds of NumPy calls however few the words are, which is too slow for a line or a query. This
module searches the same tables with the same costs, and rounds to single precision at the same steps. So the two agree
even on ties, which the tests check.
"""

from array import array
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from morphemb.languages.arabic.analysis.costs import OmissionCosts, diacritic_costs, letter_costs
from morphemb.languages.arabic.analysis.matching import BEAM, MOST_ANALYSES, Pairs, pairs_for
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
from morphemb.languages.arabic.database.priors import UNUSED

_VARIANT_BITS = packed_bits(VARIANT_A, VARIANT_B)
_LETTER_BITS = packed_bits(VARIANT_A, VARIANT_B, ALEF)
# Each cache below stays under a hundred megabytes.
_CACHED = 200_000
# Allows for rounding in the bounds by which analyses are skipped.
_SLACK = 1e-3


_Pair = tuple[float, int, int, int, int, tuple[int, int]]


class _AffixRow(NamedTuple):
    row: int
    category: int
    marks: int
    label: int
    scores: list[float]  # by kind of stem


@dataclass(slots=True)
class _AffixKey:
    """The prefixes or suffixes that have the same folded letters."""

    affixes: list[_AffixRow]
    # The best score of any of them, and that for each kind of stem.
    highest: float
    by_kind: list[float]
    # Bit c says whether any of them fits stems of category c.
    fits: int


class _AffixKeys(dict[str, _AffixKey | None]):
    """By folded letters, each made when a word first has them."""

    def __init__(self, table: MorphemeTable, fits: np.ndarray) -> None:
        """`fits` says which of the table's keys go with which categories of stems."""
        self._table, self._fits = table, fits

    def __missing__(self, letters: str) -> _AffixKey | None:
        table, found = self._table, None
        if (key := table.keys.get(letters)) is not None:
            rows = [row for row in range(table.offsets[key], table.offsets[key + 1]) if table.used[row]]
            categories, labels, scores = (
                column[rows].tolist() for column in (table.categories, table.label_ids, table.scores)
            )
            affixes = list(map(_AffixRow, rows, categories, map(table.packed_marks, rows), labels, scores))
            fits = int.from_bytes(np.packbits(self._fits[key], bitorder="little").tobytes(), "little")
            by_kind = [max(column) + _SLACK for column in zip(*scores, strict=True)]
            found = _AffixKey(affixes, max(by_kind, default=UNUSED), by_kind, fits)
        self[letters] = found
        return found


@lru_cache(maxsize=_CACHED)
def _letter_cost(typed: int, expected: int, ends_in_ya: bool, omissions: OmissionCosts) -> float:
    masks, their_masks = unpack_masks(typed), unpack_masks(expected)
    own = masks[VARIANT_A], masks[VARIANT_B], masks[ALEF]
    return float(letter_costs(own, their_masks[: VARIANT_B + 1], ends_in_ya, omissions, int.bit_count))


def _diacritic_cost(typed: int, expected: int, stem_start: int, length: int) -> float:
    chosen = slice(DIACRITIC_MASKS.start, DIACRITIC_MASKS.stop)
    masks = unpack_masks(typed)[chosen], unpack_masks(expected)[chosen]
    return float(np.float32(diacritic_costs(*masks, stem_start, 1 << (length - 1), int.bit_count)))


class WordMatcher:
    """Turns the parts of a database into Python objects as words need them."""

    def __init__(self, database: CompiledDatabase) -> None:
        self._prefixes = _AffixKeys(database.prefixes, database.categories_by_key[0])
        self._suffixes = _AffixKeys(database.suffixes, database.categories_by_key[1])
        self._beginnings, self._endings = database.prefixes.key_parts(False), database.suffixes.key_parts(True)
        self._prefix_stem, self._stem_suffix = database.prefix_stem.T.tolist(), database.stem_suffix.tolist()
        self._prefix_suffix, self._unlisted = database.prefix_suffix.tolist(), database.stem_suffix_scores.tolist()
        stems = database.stems
        self._stem_keys, self._stem_marks = stems.keys, lru_cache(_CACHED)(stems.packed_marks)
        self._columns: list[Any] = [
            column.data for column in (stems.offsets, stems.scores, stems.categories, database.kinds)
        ]
        self._stems: list[list[tuple[float, int, int, int]] | None] = [None] * len(stems.hashes)
        self._identities = database.lemma_ids.data, stems.label_ids.data
        self._pairs = lru_cache(_CACHED)(self._pairs_of)

    def _load_stems(self, key: int) -> list[tuple[float, int, int, int]]:
        """The score, category, kind and row of each stem with this key, likeliest first."""
        offsets, scores, categories, kinds = self._columns
        start, stop = offsets[key], offsets[key + 1]
        stems = zip(scores[start:stop], categories[start:stop], kinds[start:stop], range(start, stop), strict=True)
        self._stems[key] = found = sorted(stems, reverse=True)
        return found

    def _pairs_of(self, prefix_key: str, suffix_key: str, category: int, kind: int, wanted: Pairs) -> tuple[_Pair, ...]:
        """The score, rows, marks and labels of each prefix and suffix that fit such a stem, likeliest first."""
        before, after = self._prefix_stem[category], self._stem_suffix[category]
        first, last = self._prefixes[prefix_key], self._suffixes[suffix_key]
        assert first and last
        prefixes = [prefix for prefix in first.affixes if before[prefix.category]]
        suffixes = [suffix for suffix in last.affixes if after[suffix.category]]
        pairs = [(p, s) for p in prefixes for s in suffixes if self._prefix_suffix[p.category][s.category]]
        scores = array("f", [p.scores[kind] + s.scores[kind] for p, s in pairs])
        unlisted = self._unlisted[category]
        scores = array("f", [score + unlisted[s.category] for score, (_, s) in zip(scores, pairs, strict=True)])
        kept: dict[object, _Pair] = {}
        for score, (prefix, suffix) in sorted(zip(scores, pairs, strict=True), key=itemgetter(0), reverse=True):
            labels = prefix.label, suffix.label
            look = prefix.marks & _VARIANT_BITS, suffix.marks & _VARIANT_BITS, wanted != Pairs.BEST and labels
            pair = score, prefix.row, suffix.row, prefix.marks, suffix.marks, labels
            kept.setdefault(len(kept) if wanted == Pairs.ALL else look, pair)
        return tuple(kept.values())

    def best(self, word: EncodedWord, omissions: OmissionCosts, several: bool) -> list[tuple[int, int, int, float]]:
        """The stem, prefix and suffix rows and the score of the best analysis, or of `several`, likeliest first."""
        _, folded, marks, vocalized = word
        length, stem_keys, marks_of = len(folded), self._stem_keys, self._stem_marks
        endings = []
        for stop in range(length, 0, -1):
            if (suffix_key := folded[stop:]) not in self._endings:
                break
            if suffix := self._suffixes[suffix_key]:
                endings.append((stop, suffix_key, suffix))

        lowest, beam, wanted = UNUSED, BEAM * several, pairs_for(vocalized, several)
        found, variants = [], marks & _VARIANT_BITS
        # Storing a number here rounds it to single precision.
        rounded = array("f", (0,))
        for start in range(length):
            if (prefix_key := folded[:start]) not in self._beginnings:
                break
            if not (prefix := self._prefixes[prefix_key]):
                continue
            for stop, suffix_key, suffix in endings:
                if (key := stem_keys.get(folded[start:stop])) is None or stop <= start:
                    continue
                fits, bound = prefix.fits & suffix.fits, prefix.highest + suffix.highest
                for stem_score, category, kind, stem in self._stems[key] or self._load_stems(key):
                    # Costs only lower a score, so what is skipped here and below cannot win.
                    if stem_score + bound < lowest:
                        break
                    if not fits >> category & 1 or stem_score + prefix.by_kind[kind] + suffix.by_kind[kind] < lowest:
                        continue
                    for pair in self._pairs(prefix_key, suffix_key, category, kind, wanted):
                        rounded[0] = stem_score + pair[0]
                        if rounded[0] < lowest:
                            break
                        expected = pair[3] | marks_of(stem) << start | pair[4] << (stop - 1)
                        if expected & _VARIANT_BITS != variants:
                            letters = marks & _LETTER_BITS, expected & _VARIANT_BITS, folded[-1] == "ي"
                            rounded[0] -= _letter_cost(*letters, omissions)
                        if vocalized:
                            rounded[0] -= _diacritic_cost(marks, expected, prefix_key.endswith("ل") << start, length)
                        if (score := rounded[0]) >= lowest:
                            # Of equals, the one that matching.py lists first wins.
                            found.append((-score, start, -stop, stem, pair[1], pair[2], pair[5]))
                            if score - beam > lowest:
                                lowest = score - beam
        if not several:
            return [(*(best := min(found))[3:6], -best[0])] if found else []
        lemma_ids, label_ids = self._identities
        distinct: dict[object, tuple[int, int, int, float]] = {}
        for cost, _, _, stem, prefix_row, suffix_row, labels in sorted(found):
            if -cost < lowest or len(distinct) == MOST_ANALYSES:
                break
            distinct.setdefault((lemma_ids[stem], label_ids[stem], labels), (stem, prefix_row, suffix_row, -cost))
        return list(distinct.values())


@lru_cache(maxsize=4)
def word_matcher(database: CompiledDatabase) -> WordMatcher:
    return WordMatcher(database)
