"""How the training pairs differ from one epoch to the next."""

from dataclasses import replace

import numpy as np

from morphemb.runtime.ragged import Ragged
from nmt.data.batches import NumberedPairs
from nmt.data.vocabulary import RESERVED, UnitVocabulary


def piece_halves(vocabulary: UnitVocabulary) -> np.ndarray:
    """For each BPE piece, the two that it is most evenly merged from, or its own number twice if there are none."""
    halves = np.arange(len(vocabulary)).repeat(2).reshape(-1, 2)
    for number, piece in enumerate(vocabulary.units, RESERVED):
        cuts = [cut for cut in range(1, len(piece)) if piece[:cut] in vocabulary and piece[cut:] in vocabulary]
        if cuts:
            cut = min(cuts, key=lambda cut: abs(2 * cut - len(piece) - 1))
            halves[number] = vocabulary.numbers([piece[:cut], piece[cut:]])
    return halves


def drop_merges(pairs: NumberedPairs, halves: np.ndarray, rate: float, random: np.random.Generator) -> NumberedPairs:
    """BPE dropout on the numbers: each target piece falls into its halves at this rate."""
    pieces = pairs.targets.values
    splits = (random.random(len(pieces)) < rate) & (halves[pieces, 0] != pieces)
    both = np.where(splits[:, None], halves[pieces], pieces[:, None])
    doubled = Ragged(2 * pairs.targets.offsets, both.ravel())
    return replace(pairs, targets=doubled.where(np.stack([np.ones_like(splits), splits], 1).ravel()))


def with_replay(pairs: NumberedPairs, replayed: int, random: np.random.Generator) -> NumberedPairs:
    """The last `replayed` pairs are old or back-translated. An epoch has a fresh sample, as long as the others."""
    new, sizes = len(pairs) - replayed, pairs.targets.lengths + 1
    old = new + random.permutation(replayed)
    count = np.searchsorted(np.cumsum(sizes[old]), sizes[:new].sum()) + 1
    return pairs.take(np.concatenate([np.arange(new), old[:count]]))
