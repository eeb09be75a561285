"""Spearman's correlation, and its distribution when the pairs are resampled."""

import numpy as np

_VALUES_PER_BATCH = 1 << 16


def spearman(first: np.ndarray, second: np.ndarray) -> float:
    """Tied values share their mean rank. NaN if either side is constant."""
    return float(_correlations(_Ranking(first), _Ranking(second), np.arange(len(first))[None])[0])


def resampled_spearman(first: np.ndarray, second: np.ndarray, resamples: int, seed: int) -> np.ndarray:
    """The correlation in each bootstrap sample. The same seed and length give the same samples, which pairs them."""
    generator = np.random.default_rng(seed)
    rankings = _Ranking(first), _Ranking(second)
    step = max(1, _VALUES_PER_BATCH // len(first))
    sizes = [min(step, resamples - done) for done in range(0, resamples, step)]
    return np.concatenate(
        [_correlations(*rankings, generator.integers(len(first), size=(size, len(first)))) for size in sizes]
    )


def percentile_interval(values: np.ndarray) -> tuple[float, float]:
    """The central 95%. A sample with no variation has no correlation, and counts as 0."""
    low, high = np.percentile(np.nan_to_num(values), [2.5, 97.5])
    return float(low), float(high)


class _Ranking:
    """Sorts once; a sample is then ranked by counting how often it drew each distinct value."""

    def __init__(self, values: np.ndarray) -> None:
        distinct, self.levels = np.unique(values, return_inverse=True)
        self.size = len(distinct)

    def centred_ranks(self, samples: np.ndarray) -> np.ndarray:
        cells = self.levels[samples] + self.size * np.arange(len(samples))[:, None]
        counts = np.bincount(cells.ravel(), minlength=self.size * len(samples)).reshape(len(samples), self.size)
        ranks: np.ndarray = (counts.cumsum(axis=1) - (counts + samples.shape[1]) / 2).ravel()[cells]
        return ranks


def _correlations(first: _Ranking, second: _Ranking, samples: np.ndarray) -> np.ndarray:
    left, right = first.centred_ranks(samples), second.centred_ranks(samples)
    with np.errstate(invalid="ignore"):
        correlations: np.ndarray = np.vecdot(left, right) / np.sqrt(np.vecdot(left, left) * np.vecdot(right, right))
    return correlations


def two_sided_p_value(differences: np.ndarray) -> float:
    """Of there being no difference, from its bootstrap samples."""
    against = min(int((differences <= 0).sum()), int((differences >= 0).sum()))
    return min(1.0, 2 * (against + 1) / (len(differences) + 1))
