"""Which sentences go together."""

from collections.abc import Iterator

import numpy as np

# As in OpenNMT-py: sorting within pools gives batches of like lengths that still differ from epoch to epoch.
POOL_BATCHES = 100


def epoch_batches(
    source_lengths: np.ndarray, target_lengths: np.ndarray, size: int, seed: int, epoch: int
) -> list[np.ndarray]:
    """The pairs of each batch. They depend on the arguments alone, so a resumed run needs no random state."""
    random = np.random.default_rng([seed, epoch])
    shuffled = random.permutation(len(source_lengths))
    pools = np.arange(len(shuffled)) // (size * POOL_BATCHES)
    ordered = shuffled[np.lexsort((target_lengths[shuffled], source_lengths[shuffled], pools))]
    return [ordered[start : start + size] for start in random.permutation(np.arange(0, len(ordered), size))]


def bounded_batches(lengths: np.ndarray, most_sentences: int, most_positions: int) -> Iterator[np.ndarray]:
    """Sentences of like lengths, longest first, within both bounds once they are padded."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        size = max(1, min(most_sentences, most_positions // int(lengths[order[0]])))
        yield order[:size]
        order = order[size:]
