"""Counting the links of a whole parallel text."""

from collections.abc import Iterable

import numpy as np

from morphemb.bitext.aligner import Aligner, Sides, line_spans
from morphemb.bitext.evidence import fingerprints
from morphemb.vectors.link_counts import LEMMA, LinkCounts

# The counts of so many links are kept apart, before they are added to the rest.
_LINKS_BEFORE_MERGING = 1 << 20


def count_links(aligner: Aligner, batches: Iterable[Sides]) -> LinkCounts:
    """A pair that is repeated counts once, and so do two words that a pair links twice."""
    seen: set[int] = set()
    keys, counts, pending = np.empty(0, np.int64), np.empty(0), list[np.ndarray]()
    for tokens in batches:
        source, target = map(fingerprints, aligner.tables, tokens)
        new = {key: line for line, key in enumerate((source * np.uint64(3) + target).tolist()) if key not in seen}
        seen.update(new)
        lines = np.sort(np.fromiter(new.values(), np.int64))
        ends = aligner.link(tokens, line_spans(tokens, lines, lines))
        links = tokens[0].values[ends[:, 0]].astype(np.int64) << 32 | tokens[1].values[ends[:, 1]]
        distinct, places = np.unique(links, return_inverse=True)
        pending.append(distinct[np.unique(places << 32 | tokens[0].owners[ends[:, 0]]) >> 32])
        if sum(map(len, pending)) > max(_LINKS_BEFORE_MERGING, len(keys)):
            keys, counts, pending = *_merged(keys, counts, pending), []
    keys, counts = _merged(keys, counts, pending)
    types = np.divmod(keys, 1 << 32)
    columns = [
        rows[own] for table, own in zip(aligner.tables, types, strict=True) for rows in (table.rows, table.lemma_rows)
    ]
    table = np.column_stack([*columns, counts]).astype(np.int32)
    table = table[(table[:, LEMMA] >= 0) & (table[:, 2 + LEMMA] >= 0)]
    return LinkCounts(table[np.argsort(table[:, LEMMA], kind="stable")])


def _merged(keys: np.ndarray, counts: np.ndarray, more: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    merged, places = np.unique(np.concatenate([keys, *more]), return_inverse=True)
    return merged, np.bincount(places, np.append(counts, np.ones(len(places) - len(counts))), len(merged))
