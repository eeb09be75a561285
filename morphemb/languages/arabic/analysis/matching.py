"""Every way to read each word as prefix + stem + suffix, with a score, for many words at once."""

from dataclasses import dataclass

import numpy as np

from morphemb.languages.arabic.analysis.evidence import Habits
from morphemb.languages.arabic.database.lexicon import Lexicon, Table
from morphemb.languages.arabic.database.priors import Kind
from morphemb.languages.arabic.database.spelling import (
    ALEF,
    SHADDA,
    SUKUN,
    TANWIN,
    VARIANT_A,
    VARIANT_B,
    VOWEL_A,
    VOWEL_B,
    Spellings,
    best_rows,
)

# Powers of ten lost by an analysis that goes against what the writer typed.
_WRONG_HAMZA = 3.5
_MAQSURA_FOR_YA = 1.8  # usual in Egypt
_TA_MARBUTA_FOR_HA = 6.0
_HAMZA_ON_BARE_ALEF = 2.0
_WRONG_DIACRITIC = 2.5


@dataclass(frozen=True)
class Candidates:
    """One row for each analysis. The stem is letters start:stop."""

    words: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    prefixes: np.ndarray
    stems: np.ndarray
    suffixes: np.ndarray
    scores: np.ndarray

    def take(self, rows: np.ndarray) -> "Candidates":
        return Candidates(*(column[rows] for column in vars(self).values()))


def _rows(offsets: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every row of every key: the key's position in `keys`, and the row."""
    starts = offsets[keys]
    sizes = offsets[keys + 1] - starts
    owners = np.repeat(np.arange(len(keys)), sizes)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(sizes) + sizes)[owners]


def _affix_keys(table: Table, typed: Spellings, words: np.ndarray, at_end: bool) -> np.ndarray:
    """[word, size]: the key of the word's first or last `size` letters, or -1."""
    keys = np.full((len(words), int(table.longest) + 1), -1, np.int32)
    lengths = typed.lengths[words]
    for size in range(keys.shape[1]):
        fits = np.flatnonzero(lengths > size)
        start, stop = (lengths[fits] - size, lengths[fits]) if at_end else (0, size)
        keys[fits, size] = table.index.find(typed.hashes(words[fits], start, stop))
    return keys


def _cuts(lexicon: Lexicon, typed: Spellings, words: np.ndarray) -> tuple[np.ndarray, ...]:
    """The ways to cut each word into three known keys: word, start, stop, prefix key, stem key, suffix key."""
    prefix_keys = _affix_keys(lexicon.prefixes, typed, words, at_end=False)
    suffix_keys = _affix_keys(lexicon.suffixes, typed, words, at_end=True)
    owners, starts = np.nonzero(prefix_keys >= 0)
    pairs, suffix_sizes = np.nonzero((suffix_keys >= 0)[owners])
    owners, starts = owners[pairs], starts[pairs]
    stops = typed.lengths[words[owners]] - suffix_sizes
    stem_keys = lexicon.stems.index.find(typed.hashes(words[owners], starts, stops))
    found = np.flatnonzero((stem_keys >= 0) & (starts < stops))
    owners, starts = owners[found], starts[found]
    affix_keys = prefix_keys[owners, starts], suffix_keys[owners, suffix_sizes[found]]
    return words[owners], starts, stops[found], affix_keys[0], stem_keys[found], affix_keys[1]


def _affix_pairs(lexicon: Lexicon, frames: np.ndarray, every: bool) -> tuple[np.ndarray, ...]:
    """For each frame (prefix key, suffix key, stem category, kind), the prefix and suffix rows that fit it.

    Returns offsets by frame, prefix rows, suffix rows and scores. Without `every`, only the best of the pairs that
    look the same without diacritics is kept.
    """
    prefix_keys, suffix_keys, categories, kinds = np.unravel_index(frames, _frame_shape(lexicon))
    prefixes, suffixes = lexicon.prefixes, lexicon.suffixes
    owners, prefix_rows = _rows(prefixes.offsets, prefix_keys)
    fits = lexicon.prefix_stem[prefixes.categories[prefix_rows], categories[owners]]
    owners, prefix_rows = owners[fits], prefix_rows[fits]

    pairs, suffix_rows = _rows(suffixes.offsets, suffix_keys[owners])
    owners, prefix_rows = owners[pairs], prefix_rows[pairs]
    fits = lexicon.stem_suffix[categories[owners], suffixes.categories[suffix_rows]]
    fits &= lexicon.prefix_suffix[prefixes.categories[prefix_rows], suffixes.categories[suffix_rows]]
    owners, prefix_rows, suffix_rows = owners[fits], prefix_rows[fits], suffix_rows[fits]
    scores = prefixes.scores[prefix_rows, kinds[owners]] + suffixes.scores[suffix_rows, kinds[owners]]

    kept = np.arange(len(owners))
    if not every:
        looks = (owners << 32) | (_variants(prefixes)[prefix_rows] << 16) | _variants(suffixes)[suffix_rows]
        order = np.lexsort((-scores, looks))
        kept = np.sort(order[np.diff(looks[order], prepend=-1) != 0])
    offsets = np.searchsorted(owners[kept], np.arange(len(frames) + 1))
    return offsets, prefix_rows[kept], suffix_rows[kept], scores[kept]


def _variants(affixes: Table) -> np.ndarray:
    return np.asarray((affixes.marks[VARIANT_A] << 8 | affixes.marks[VARIANT_B]).astype(np.uint16), np.int64)


def _frame_shape(lexicon: Lexicon) -> tuple[int, ...]:
    return len(lexicon.prefixes.hashes), len(lexicon.suffixes.hashes), len(lexicon.stem_suffix), len(Kind)


def _expected(lexicon: Lexicon, found: Candidates, mask: int) -> np.ndarray:
    """One mask of the whole word, as each analysis would write it."""
    prefix = lexicon.prefixes.marks[mask][found.prefixes]
    stem = lexicon.stems.marks[mask][found.stems] << found.starts
    return np.asarray(prefix | stem | lexicon.suffixes.marks[mask][found.suffixes] << (found.stops - 1))


def _letter_costs(lexicon: Lexicon, typed: Spellings, found: Candidates, habits: Habits) -> np.ndarray:
    a, b, alefs = (typed.marks[mask][found.words] for mask in (VARIANT_A, VARIANT_B, ALEF))
    expected_a, expected_b = _expected(lexicon, found, VARIANT_A), _expected(lexicon, found, VARIANT_B)
    differs = (a ^ expected_a) | (b ^ expected_b)
    missing, wrong = differs & ~(a | b), differs & (a | b)
    # Writers often put a hamza under the alef of words such as استخدام.
    added = wrong & b & ~a & ~(expected_a | expected_b)
    count = np.bitwise_count
    costs = np.float32(habits.missing_hamza) * count(missing & alefs)
    costs += np.float32(habits.missing_final) * count(missing & ~alefs)
    costs += np.float32(_HAMZA_ON_BARE_ALEF) * count(added) + np.float32(_WRONG_HAMZA) * count(wrong & alefs & ~added)
    final_costs = np.where(typed.maqsura, np.float32(_MAQSURA_FOR_YA), np.float32(_TA_MARBUTA_FOR_HA))
    costs += final_costs[found.words] * count(wrong & ~alefs)
    return np.asarray(costs)


def _diacritic_costs(lexicon: Lexicon, typed: Spellings, found: Candidates) -> np.ndarray:
    masks = (VOWEL_A, VOWEL_B, SUKUN, SHADDA, TANWIN)
    a, b, sukun, shadda, tanwin = (typed.marks[mask][found.words] for mask in masks)
    their_a, their_b, their_sukun, their_shadda, their_tanwin = (_expected(lexicon, found, mask) for mask in masks)
    vowels, their_vowels = a | b, their_a | their_b
    wrong = vowels & their_vowels & ((a ^ their_a) | (b ^ their_b))
    wrong |= (vowels & their_sukun) | (sukun & their_vowels)
    # The last vowel follows the syntax and the next word, so it is weak evidence.
    last = np.uint32(1) << (typed.lengths[found.words] - 1).astype(np.uint32)
    # After the article, a shadda on the stem's first letter is the article's.
    extra_shadda = shadda & ~their_shadda & ~(np.uint32(1) << found.starts)
    errors = np.bitwise_count((wrong & ~last) | extra_shadda) + ((tanwin != 0) & (their_tanwin == 0))
    doubts = np.bitwise_count(wrong & last) + np.bitwise_count(vowels & their_shadda & ~shadda)
    unmatched = np.bitwise_count(vowels & last & ~their_vowels) + ((tanwin == 0) & (their_tanwin != 0))
    return np.asarray(_WRONG_DIACRITIC * (errors + 0.4 * doubts + 0.02 * unmatched), np.float32)


def candidates(lexicon: Lexicon, typed: Spellings, words: np.ndarray, habits: Habits, vocalized: bool) -> Candidates:
    """The analyses of these words. Diacritics are read only if `vocalized`, which is several times the work."""
    words, starts, stops, prefix_keys, stem_keys, suffix_keys = _cuts(lexicon, typed, words)
    cuts, stems = _rows(lexicon.stems.offsets, stem_keys)
    frame_parts = prefix_keys[cuts], suffix_keys[cuts], lexicon.stems.categories[stems], lexicon.kinds[stems]
    frames, frame_of = np.unique(np.ravel_multi_index(frame_parts, _frame_shape(lexicon)), return_inverse=True)
    offsets, prefixes, suffixes, affix_scores = _affix_pairs(lexicon, frames, every=vocalized)

    owners, pairs = _rows(offsets, frame_of)
    cuts, stems = cuts[owners], stems[owners]
    span = starts[cuts].astype(np.uint32), stops[cuts].astype(np.uint32)
    scores = lexicon.stems.scores[stems] + affix_scores[pairs]
    found = Candidates(words[cuts], *span, prefixes[pairs], stems, suffixes[pairs], scores)
    scores -= _letter_costs(lexicon, typed, found, habits)
    if vocalized:
        scores -= _diacritic_costs(lexicon, typed, found)
    return found


def best_analyses(lexicon: Lexicon, typed: Spellings, habits: Habits) -> Candidates:
    """The highest-scoring analysis of each word that has any."""
    parts, has_marks = [], typed.vocalized
    for vocalized in (False, True):
        words = np.flatnonzero(typed.arabic & (has_marks == vocalized))
        if len(words) or not vocalized:
            found = candidates(lexicon, typed, words, habits, vocalized)
            parts.append(found.take(best_rows(found.words, found.scores)))
    return Candidates(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))
