"""Two-sided tests of whether two systems differ, for any metric that is a function of summed counts.

A system is an array [runs, sentences, counts]. Ties count against the difference, so identical systems get p = 1.
"""

from collections.abc import Callable

import numpy as np

from morphemb.metrics.bootstrap import block_sizes, bootstrap, row_counts

# From rows of summed counts to their scores.
Metric = Callable[[np.ndarray], np.ndarray]

# Scores that are equal but for rounding are a tie.
_TOLERANCE = 1e-9
_BLOCK_SWAPS = 1 << 21


def _p_value(by_chance: np.ndarray, observed: float) -> float:
    return float((np.count_nonzero(np.abs(by_chance) >= abs(observed) - _TOLERANCE) + 1) / (len(by_chance) + 1))


def approximate_randomization(first: np.ndarray, second: np.ndarray, metric: Metric, samples: int, seed: int) -> float:
    """Counts are pooled over runs, and the outputs for a sentence swap systems at random (Clark et al. 2011).

    Run i is paired with run i. multeval also permutes the runs, so its p-values can differ from these.
    """
    random = np.random.default_rng(seed)
    outputs = np.concatenate([first, second], dtype=np.float64)
    runs, sentences, _ = outputs.shape
    flat = outputs.reshape(runs * sentences, -1)
    in_first = np.arange(runs)[:, None] < len(first)
    totals = [first.sum((0, 1))[None]]
    for size in block_sizes(samples, runs * sentences, _BLOCK_SWAPS):
        if len(first) == len(second):
            stays = random.integers(0, 2, (size, len(first), sentences), dtype=bool)
            chosen = np.concatenate([stays, ~stays], 1)
        else:
            # Runs cannot be paired, so each sentence's outputs are dealt out afresh.
            chosen = random.permuted(np.broadcast_to(in_first, (size, runs, sentences)), axis=1)
        totals.append(chosen.reshape(size, -1) @ flat)
    first_totals = np.concatenate(totals)
    differences = metric(first_totals) - metric(flat.sum(0) - first_totals)
    return _p_value(differences[1:], differences[0])


def resampled_scores(system: np.ndarray, metric: Metric, samples: int, seed: int) -> np.ndarray:
    """The mean over runs on each resample of the sentences."""
    sentences, counts = system.shape[1], system.astype(np.float64)

    def mean_score(drawn: np.ndarray) -> np.ndarray:
        return np.asarray(np.mean(list(map(metric, row_counts(drawn, sentences) @ counts)), axis=0))

    return bootstrap(mean_score, sentences, samples, seed)


def paired_bootstrap(first: np.ndarray, second: np.ndarray, metric: Metric, samples: int, seed: int) -> float:
    """How often the difference on a resampled test set strays from its mean by the observed difference or more."""
    differences = resampled_scores(first, metric, samples, seed) - resampled_scores(second, metric, samples, seed)
    return _p_value(differences - differences.mean(), metric(first.sum(1)).mean() - metric(second.sum(1)).mean())


TESTS = {"randomization": approximate_randomization, "bootstrap": paired_bootstrap}


def between_runs(first: np.ndarray, second: np.ndarray) -> float:
    """Student's t test on the scores of each system's runs. With one run of each it cannot object, and gives 0."""
    from scipy.special import stdtr

    if not (freedom := len(first) + len(second) - 2):
        return 0.0
    variance = sum(len(scores) * scores.var() for scores in (first, second)) / freedom
    error = np.sqrt(variance * (1 / len(first) + 1 / len(second)))
    return float(2 * stdtr(freedom, -abs(first.mean() - second.mean()) / max(error, _TOLERANCE)))


def p_value(test: str, first: np.ndarray, second: np.ndarray, metric: Metric, samples: int, seed: int) -> float:
    """The larger of two p-values, so that a difference must stand out from both the sentences' and the seeds' spread.

    A test over sentences takes the runs as given, and so finds two unlucky seeds of one system to differ.
    """
    over_sentences = TESTS[test](first, second, metric, samples, seed)
    return max(over_sentences, between_runs(metric(first.sum(1)), metric(second.sum(1))))
