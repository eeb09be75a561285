"""The bootstrap over a test set's items, for any statistic."""

from collections.abc import Callable, Iterator

import numpy as np

Interval = tuple[float, float]


def block_sizes(samples: int, values_each: int, block_values: int = 1 << 16) -> Iterator[int]:
    """Split `samples` into blocks, so that memory does not grow with their number."""
    size = max(1, block_values // values_each)
    return (min(size, samples - start) for start in range(0, samples, size))


def bootstrap(statistic: Callable[[np.ndarray], np.ndarray], items: int, samples: int, seed: int) -> np.ndarray:
    """The statistic of each resample. `statistic` takes item numbers [resamples, items], drawn with replacement.

    The same seed draws the same items, so two calls with one seed make a paired bootstrap.
    """
    random = np.random.default_rng(seed)
    return np.concatenate([statistic(random.integers(items, size=(n, items))) for n in block_sizes(samples, items)])


def row_counts(values: np.ndarray, size: int) -> np.ndarray:
    """How often each row of `values` holds each number below `size`."""
    shifted = values + size * np.arange(len(values))[:, None]
    return np.bincount(shifted.ravel(), minlength=size * len(values)).reshape(len(values), size)


def percentile_interval(resampled: np.ndarray) -> Interval:
    """The central 95%."""
    low, high = np.percentile(resampled, [2.5, 97.5])
    return float(low), float(high)


def two_sided_p_value(differences: np.ndarray) -> float:
    """The p-value of there being no difference, from how many of its resamples fall on either side of zero."""
    against = min(int((differences <= 0).sum()), int((differences >= 0).sum()))
    return min(1.0, 2 * (against + 1) / (len(differences) + 1))
