"""Two-sided tests of whether two systems differ, for any metric that is a function of summed counts.

A system is an array [runs, sentences, counts]. Ties count against the difference, so identical systems get p = 1.
"""

from collections.abc import Callable, Iterator

import numpy as np

# From rows of summed counts to their scores.
Score = Callable[[np.ndarray], np.ndarray]

BOOTSTRAP_SAMPLES = 1000
_BLOCK_VALUES = 1 << 21
# Scores that are equal but for rounding are a tie.
_TOLERANCE = 1e-9


def _block_sizes(samples: int, values_each: int) -> Iterator[int]:
    size = max(1, _BLOCK_VALUES // values_each)
    return (min(size, samples - start) for start in range(0, samples, size))


def _p_value(by_chance: np.ndarray, observed: float) -> float:
    return float((np.count_nonzero(np.abs(by_chance) >= abs(observed) - _TOLERANCE) + 1) / (len(by_chance) + 1))


def approximate_randomization(first: np.ndarray, second: np.ndarray, score: Score, samples: int, seed: int) -> float:
    """multeval's test (Clark et al. 2011): counts are pooled over runs, and outputs swap systems within a sentence."""
    random = np.random.default_rng(seed)
    outputs = np.concatenate([first, second]).astype(np.float64)
    runs, sentences, _ = outputs.shape
    flat = outputs.reshape(runs * sentences, -1)
    in_first = np.arange(runs)[:, None] < len(first)
    totals = [first.sum((0, 1))[None]]
    for size in _block_sizes(samples, runs * sentences):
        if len(first) == len(second):
            stays = random.integers(0, 2, (size, len(first), sentences), dtype=bool)
            chosen = np.concatenate([stays, ~stays], 1)
        else:
            # Runs cannot be paired, so each sentence's outputs are dealt out afresh.
            chosen = random.permuted(np.broadcast_to(in_first, (size, runs, sentences)), axis=1)
        totals.append(chosen.reshape(size, -1) @ flat)
    first_totals = np.concatenate(totals)
    differences = score(first_totals) - score(flat.sum(0) - first_totals)
    return _p_value(differences[1:], differences[0])


def _resampled_scores(system: np.ndarray, score: Score, samples: int, seed: int) -> np.ndarray:
    """The mean over runs on each resampled test set. The same seed draws the same sentences."""
    random, sentences, counts = np.random.default_rng(seed), system.shape[1], system.astype(np.float64)
    means = []
    for size in _block_sizes(samples, sentences):
        draws = random.integers(0, sentences, (size, sentences)) + sentences * np.arange(size)[:, None]
        times_drawn = np.bincount(draws.ravel(), minlength=size * sentences).reshape(size, sentences)
        means.append(np.mean([score(times_drawn @ run) for run in counts], axis=0))
    return np.concatenate(means)


def paired_bootstrap(first: np.ndarray, second: np.ndarray, score: Score, samples: int, seed: int) -> float:
    """How often the difference on a resampled test set strays from its mean by the observed difference or more."""
    differences = _resampled_scores(first, score, samples, seed) - _resampled_scores(second, score, samples, seed)
    return _p_value(differences - differences.mean(), score(first.sum(1)).mean() - score(second.sum(1)).mean())


def bootstrap_interval(system: np.ndarray, score: Score, seed: int) -> tuple[float, float]:
    low, high = np.percentile(_resampled_scores(system, score, BOOTSTRAP_SAMPLES, seed), [2.5, 97.5])
    return float(low), float(high)


# Each test, with its usual number of samples.
TESTS = {"randomization": (approximate_randomization, 10_000), "bootstrap": (paired_bootstrap, BOOTSTRAP_SAMPLES)}
