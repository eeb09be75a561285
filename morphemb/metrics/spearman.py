"""Spearman's correlation, and its bootstrap.

scipy.stats is the tests' oracle but is not used here. Importing it takes longer than all of `eval similarity`, and it
sorts each resample, where counting is enough.
"""

import numpy as np

from morphemb.metrics.bootstrap import bootstrap, row_counts


def spearman(first: np.ndarray, second: np.ndarray) -> float:
    """Tied values share their mean rank. NaN if either side is constant."""
    return float(_correlations(_dense_ranks(first)[None], _dense_ranks(second)[None])[0])


def resampled_spearman(first: np.ndarray, second: np.ndarray, resamples: int, seed: int) -> np.ndarray:
    """The correlation in each resample of the pairs. One with no variation counts as 0."""
    left, right = _dense_ranks(first), _dense_ranks(second)
    correlations = bootstrap(lambda drawn: _correlations(left[drawn], right[drawn]), len(left), resamples, seed)
    return np.where(np.isnan(correlations), 0, correlations)


def _dense_ranks(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def _centred_ranks(dense_ranks: np.ndarray) -> np.ndarray:
    counts = row_counts(dense_ranks, dense_ranks.max() + 1)
    ranks = counts.cumsum(axis=1) - (counts + dense_ranks.shape[1]) / 2
    return np.asarray(ranks.take(dense_ranks + counts.shape[1] * np.arange(len(counts))[:, None]))


def _correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    left, right = _centred_ranks(first), _centred_ranks(second)
    with np.errstate(invalid="ignore"):
        correlations: np.ndarray = np.vecdot(left, right) / np.sqrt(np.vecdot(left, left) * np.vecdot(right, right))
    return correlations
