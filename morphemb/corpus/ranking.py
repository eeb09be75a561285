"""A corpus's words, lemmas and entries, each ordered by falling count and then by first appearance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from morphemb.text.pipeline import Expansion
from morphemb.text.strings import number_strings

_PLACE_BITS = 40


@dataclass(frozen=True)
class RankedEntries:
    """`words` and `lemmas` are UTF-8, one a line. `entry_ids` renumbers the Expansion's."""

    words: bytes
    lemmas: bytes
    lemma_roots: list[str]
    entry_words: np.ndarray
    entry_lemmas: np.ndarray
    entry_counts: np.ndarray
    entry_analyzed: np.ndarray
    entry_ids: np.ndarray


@dataclass(frozen=True)
class _Ranking:
    """Items grouped by a key: the keys in order, with their counts and first places, and each item's rank."""

    keys: np.ndarray
    counts: np.ndarray
    first_seen: np.ndarray
    ranks: np.ndarray


def _rank(keys: np.ndarray, counts: np.ndarray, first_seen: np.ndarray) -> _Ranking:
    size = int(keys.max()) + 1
    totals = np.zeros(size, np.int64)
    np.add.at(totals, keys, counts)
    earliest = np.full(size, np.iinfo(np.int64).max)
    np.minimum.at(earliest, keys, first_seen)
    # Distinct counts are few, so a count's rank and the first place fit in one key, which sorts fast.
    seen = np.flatnonzero(totals)
    falling = np.searchsorted(np.unique(-totals), -totals[seen])
    order = seen[np.argsort(falling << _PLACE_BITS | earliest[seen])]
    ranks = np.zeros(size, np.int32)
    ranks[order] = np.arange(len(order))
    return _Ranking(order, totals[order], earliest[order], ranks[keys])


def _rank_strings(strings: Sequence[str], entries: _Ranking) -> tuple[bytes, np.ndarray]:
    ids, table = number_strings(strings)
    ranking = _rank(ids[entries.keys], entries.counts, entries.first_seen)
    return b"".join(table.texts(ranking.keys)).replace(b" ", b"\n"), ranking.ranks


def _lemma_roots(roots: Sequence[str], entries: _Ranking, lemma_ids: np.ndarray) -> list[str]:
    """A lemma's root is that of its most frequent entry that has one."""
    rooted = np.flatnonzero(np.fromiter(map(bool, roots), bool, len(roots))[entries.keys])
    best = np.full(int(lemma_ids.max()) + 1, len(lemma_ids))
    np.minimum.at(best, lemma_ids[rooted], rooted)
    chosen = [""] * len(best)
    lemmas = np.flatnonzero(best < len(lemma_ids))
    for lemma, entry in zip(lemmas.tolist(), entries.keys[best[lemmas]].tolist(), strict=True):
        chosen[lemma] = roots[entry]
    return chosen


def rank_entries(expansion: Expansion, string_counts: np.ndarray) -> RankedEntries:
    """The Expansion's strings are in order of first appearance and give at least one token; its entries may repeat."""
    counts = np.repeat(string_counts, np.diff(expansion.offsets))
    given = _rank(expansion.entry_ids, counts, np.arange(len(counts)))
    words, word_ids = _rank_strings(expansion.words, given)
    same = expansion.lemmas == expansion.words
    lemmas, lemma_ids = (words, word_ids) if same else _rank_strings(expansion.lemmas, given)

    pairs, pair_ids = np.unique(word_ids.astype(np.int64) << 32 | lemma_ids, return_inverse=True)
    entries = _rank(pair_ids, given.counts, given.first_seen)
    analyzed = np.zeros(len(pairs), bool)
    analyzed[entries.ranks[expansion.analyzed[given.keys]]] = True
    return RankedEntries(
        words=words,
        lemmas=lemmas,
        lemma_roots=_lemma_roots(expansion.roots, given, lemma_ids),
        entry_words=(pairs[entries.keys] >> 32).astype(np.int32),
        entry_lemmas=pairs[entries.keys].astype(np.int32),
        entry_counts=entries.counts,
        entry_analyzed=analyzed,
        entry_ids=entries.ranks[given.ranks],
    )
