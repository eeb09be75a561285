"""Every way to read each word as prefix + stem + suffix, with a score, for many words at once."""

from dataclasses import dataclass
from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from morphemb.languages.arabic.analysis.costs import OmissionCosts, diacritic_costs, letter_costs
from morphemb.languages.arabic.database.compiled import CompiledDatabase, MorphemeTable
from morphemb.languages.arabic.database.encoding import (
    ALEF,
    DIACRITIC_MASKS,
    LETTER_CODES,
    VARIANT_A,
    VARIANT_B,
    EncodedWords,
    best_rows,
    encode_words,
)
from morphemb.languages.arabic.database.hash_index import HashIndex
from morphemb.languages.arabic.database.priors import StemKind
from morphemb.runtime.ragged import ranges

# An analysis is listed only if it is within this many powers of ten of the best, and only so many are.
BEAM, MOST_ANALYSES = 2.0, 8


class Pairs(IntEnum):
    """Which are kept of the prefix and suffix pairs that look the same without diacritics."""

    BEST = auto()
    BEST_OF_EACH_TAG = auto()
    ALL = auto()


@dataclass(frozen=True)
class Matches:
    """One row for each analysis. The stem is letters start:stop."""

    words: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    prefixes: np.ndarray
    stems: np.ndarray
    suffixes: np.ndarray
    scores: np.ndarray

    def take(self, rows: np.ndarray) -> "Matches":
        return Matches(*(column[rows] for column in vars(self).values()))


def _rows(offsets: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every row of every key: the key's position in `keys`, and the row."""
    starts = offsets[keys]
    sizes = offsets[keys + 1] - starts
    return np.repeat(np.arange(len(keys)), sizes), ranges(starts, sizes)


class _KeyParts(NamedTuple):
    """The beginnings or endings of an affix table's keys, and the key that each is, or -1."""

    hashes: HashIndex
    keys: np.ndarray


@lru_cache(maxsize=8)
def _key_parts(table: MorphemeTable, at_end: bool) -> _KeyParts:
    hashes = np.unique(encode_words(list(table.key_parts(at_end))).whole_hashes())
    return _KeyParts(HashIndex(hashes), table.index.find(hashes))


def _affix_keys(table: MorphemeTable, typed: EncodedWords, words: np.ndarray, at_end: bool) -> np.ndarray:
    """[word, size]: the key of the word's first or last `size` letters, or -1."""
    keys = np.full((len(words), int(table.longest) + 1), -1, np.int32)
    lengths, fits, parts = typed.lengths[words], np.arange(len(words)), _key_parts(table, at_end)
    for size in range(keys.shape[1]):
        fits = fits[lengths[fits] > size]
        start, stop = (lengths[fits] - size, lengths[fits]) if at_end else (0, size)
        found = parts.hashes.find(typed.hashes(words[fits], start, stop))
        fits, found = fits[found >= 0], found[found >= 0]
        keys[fits, size] = parts.keys[found]
    return keys


def _cuts(database: CompiledDatabase, typed: EncodedWords, words: np.ndarray) -> tuple[np.ndarray, ...]:
    """The ways to cut each word into three known keys: word, start, stop, prefix key, stem key, suffix key."""
    prefix_keys = _affix_keys(database.prefixes, typed, words, at_end=False)
    suffix_keys = _affix_keys(database.suffixes, typed, words, at_end=True)
    owners, starts = np.nonzero(prefix_keys >= 0)
    suffix_owners, suffix_sizes = np.nonzero(suffix_keys >= 0)
    pairs, rows = _rows(np.searchsorted(suffix_owners, np.arange(len(words) + 1)), owners)
    owners, starts, suffix_sizes = owners[pairs], starts[pairs], suffix_sizes[rows]
    stops = typed.lengths[words[owners]] - suffix_sizes
    stem_keys = database.stems.index.find(typed.hashes(words[owners], starts, stops))
    found = np.flatnonzero((stem_keys >= 0) & (starts < stops))
    owners, starts = owners[found], starts[found]
    affix_keys = prefix_keys[owners, starts], suffix_keys[owners, suffix_sizes[found]]
    return words[owners], starts, stops[found], affix_keys[0], stem_keys[found], affix_keys[1]


def _affix_pairs(database: CompiledDatabase, frames: np.ndarray, wanted: Pairs) -> tuple[np.ndarray, ...]:
    """For each frame (prefix key, suffix key, stem category, kind), the prefix and suffix rows that fit it.

    Returns offsets by frame, prefix rows, suffix rows and scores.
    """
    prefix_keys, suffix_keys, categories, kinds = np.unravel_index(frames, _frame_shape(database))
    prefixes, suffixes = database.prefixes, database.suffixes
    owners, prefix_rows = _rows(prefixes.offsets, prefix_keys)
    fits = database.prefix_stem[prefixes.categories[prefix_rows], categories[owners]] & prefixes.used[prefix_rows]
    owners, prefix_rows = owners[fits], prefix_rows[fits]

    suffix_owners, suffix_rows = _rows(suffixes.offsets, suffix_keys)
    fits = database.stem_suffix[categories[suffix_owners], suffixes.categories[suffix_rows]]
    fits &= suffixes.used[suffix_rows]
    pairs, rows = _rows(np.searchsorted(suffix_owners[fits], np.arange(len(frames) + 1)), owners)
    owners, prefix_rows, suffix_rows = owners[pairs], prefix_rows[pairs], suffix_rows[fits][rows]
    fits = database.prefix_suffix[prefixes.categories[prefix_rows], suffixes.categories[suffix_rows]]
    owners, prefix_rows, suffix_rows = owners[fits], prefix_rows[fits], suffix_rows[fits]
    scores = prefixes.scores[prefix_rows, kinds[owners]] + suffixes.scores[suffix_rows, kinds[owners]]
    scores += database.stem_suffix_scores[categories[owners], suffixes.categories[suffix_rows]]

    kept = np.arange(len(owners))
    if wanted != Pairs.ALL:
        looks = (owners << 32) | (_variants(prefixes)[prefix_rows] << 16) | _variants(suffixes)[suffix_rows]
        labels = prefixes.label_ids[prefix_rows].astype(np.int64) << 32 | suffixes.label_ids[suffix_rows]
        kept = _best_of_each(scores, looks, labels * (wanted == Pairs.BEST_OF_EACH_TAG))
    offsets = np.searchsorted(owners[kept], np.arange(len(frames) + 1))
    return offsets, prefix_rows[kept], suffix_rows[kept], scores[kept]


def _best_of_each(scores: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """In order, the highest-scoring row of each that share both keys."""
    order = np.lexsort((-scores, second, first) if second.any() else (-scores, first))
    return np.sort(order[(np.diff(first[order], prepend=-1) | np.diff(second[order], prepend=-1)) != 0])


def _variants(affixes: MorphemeTable) -> np.ndarray:
    return np.asarray((affixes.marks[VARIANT_A] << 8 | affixes.marks[VARIANT_B]).astype(np.uint16), np.int64)


def _frame_shape(database: CompiledDatabase) -> tuple[int, ...]:
    return len(database.prefixes.hashes), len(database.suffixes.hashes), len(database.stem_suffix), len(StemKind)


def _expected(database: CompiledDatabase, found: Matches, mask: int) -> np.ndarray:
    """One mask of the whole word, as each analysis would write it."""
    prefix = database.prefixes.marks[mask][found.prefixes]
    stem = database.stems.marks[mask][found.stems] << found.starts
    return np.asarray(prefix | stem | database.suffixes.marks[mask][found.suffixes] << (found.stops - 1))


def _subtract_costs(
    database: CompiledDatabase, typed: EncodedWords, found: Matches, omissions: OmissionCosts, vocalized: bool
) -> None:
    scores, count = found.scores, np.bitwise_count
    own = [typed.marks[mask][found.words] for mask in (VARIANT_A, VARIANT_B, ALEF)]
    expected = [_expected(database, found, mask) for mask in (VARIANT_A, VARIANT_B)]
    # Most analyses agree with what was typed, and cost nothing.
    rows = np.flatnonzero((own[0] ^ expected[0]) | (own[1] ^ expected[1]))
    own, expected = [mask[rows] for mask in own], [mask[rows] for mask in expected]
    scores[rows] -= letter_costs(own, expected, typed.ends_in("ي")[found.words[rows]], omissions, count)
    if vocalized:
        own = [typed.marks[mask][found.words] for mask in DIACRITIC_MASKS]
        expected = [_expected(database, found, mask) for mask in DIACRITIC_MASKS]
        last = np.uint32(1) << (typed.lengths[found.words] - 1).astype(np.uint32)
        after_lam = typed.letters[typed.starts[found.words] + found.starts - 1] == LETTER_CODES["ل"]
        scores -= diacritic_costs(own, expected, after_lam.astype(np.uint32) << found.starts, last, count).astype(
            np.float32
        )


def matches(
    database: CompiledDatabase, typed: EncodedWords, words: np.ndarray, omissions: OmissionCosts, wanted: Pairs
) -> Matches:
    """The analyses of these words. Diacritics are read only with all pairs, which is several times the work."""
    words, starts, stops, prefix_keys, stem_keys, suffix_keys = _cuts(database, typed, words)
    cuts, stems = _rows(database.stems.offsets, stem_keys)
    categories, (after_prefix, before_suffix) = database.stems.categories[stems], database.categories_by_key
    fits = after_prefix[prefix_keys[cuts], categories] & before_suffix[suffix_keys[cuts], categories]
    fits = np.flatnonzero(fits & database.stems.used[stems])
    cuts, stems = cuts[fits], stems[fits]
    frame_parts = prefix_keys[cuts], suffix_keys[cuts], database.stems.categories[stems], database.kinds[stems]
    frames, frame_of = np.unique(np.ravel_multi_index(frame_parts, _frame_shape(database)), return_inverse=True)
    offsets, prefixes, suffixes, affix_scores = _affix_pairs(database, frames, wanted)

    owners, pairs = _rows(offsets, frame_of)
    cuts, stems = cuts[owners], stems[owners]
    span = starts[cuts].astype(np.uint32), stops[cuts].astype(np.uint32)
    scores = database.stems.scores[stems] + affix_scores[pairs]
    found = Matches(words[cuts], *span, prefixes[pairs], stems, suffixes[pairs], scores)
    _subtract_costs(database, typed, found, omissions, wanted == Pairs.ALL)
    return found


def _likeliest(database: CompiledDatabase, found: Matches) -> Matches:
    """Each word's analyses that differ in lemma or tag and are within the beam, likeliest first."""
    best = best_rows(found.words, found.scores)
    highest = found.scores[best][np.searchsorted(found.words[best], found.words)]
    found = found.take(np.flatnonzero(found.scores >= highest.astype(float) - BEAM))
    labels = database.stems.label_ids[found.stems].astype(np.int64) << 40
    labels |= database.prefixes.label_ids[found.prefixes].astype(np.int64) << 20
    labels |= database.suffixes.label_ids[found.suffixes]
    kept = _best_of_each(found.scores, found.words.astype(np.int64) << 32 | database.lemma_ids[found.stems], labels)
    kept = kept[np.lexsort((-found.scores[kept], found.words[kept]))]
    words = found.words[kept]
    return found.take(kept[np.arange(len(kept)) - np.searchsorted(words, words) < MOST_ANALYSES])


def best_matches(database: CompiledDatabase, typed: EncodedWords, omissions: OmissionCosts, several: bool) -> Matches:
    """The highest-scoring analysis of each word that has any, or `several` of them. A word's rows are consecutive."""
    parts, has_marks = [], typed.vocalized
    for vocalized in (False, True):
        words = np.flatnonzero(typed.arabic & (has_marks == vocalized))
        if len(words) or not vocalized:
            found = matches(database, typed, words, omissions, pairs_for(vocalized, several))
            parts.append(_likeliest(database, found) if several else found.take(best_rows(found.words, found.scores)))
    return Matches(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def pairs_for(vocalized: bool, several: bool) -> Pairs:
    return Pairs.ALL if vocalized else Pairs.BEST_OF_EACH_TAG if several else Pairs.BEST
