"""What the training loop needs of a loss."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from morphemb.kernels.jobs import Jobs

_FINAL_RATE_SHARE = 1e-4


def schedule(bounds: np.ndarray, passes: float, rate: float, rng: np.random.Generator) -> Jobs:
    """The stretches between `bounds`, shuffled anew for each pass, with a rate that falls linearly."""
    count = len(bounds) - 1
    total = max(1, round(count * passes))
    order = np.concatenate([rng.permutation(count) for _ in range(math.ceil(total / count))])[:total]
    keys = np.repeat(rng.integers(2**64, size=math.ceil(total / count), dtype=np.uint64), count)[:total]
    rates = rate * np.maximum(1 - np.arange(total) / total, _FINAL_RATE_SHARE)
    return Jobs(bounds[order], bounds[order + 1], rates.astype(np.float32), keys)


class Objective(ABC):
    """One loss, with the jobs that minimise it over the whole run."""

    name: str
    jobs: Jobs
    job_tokens: np.ndarray
    untrained_loss: float
    # Its own tables, which workers merge, with the output table last. It may change those of other objectives too.
    tables: Sequence[np.ndarray] = ()
    # Those tables and what it caches of them: all that a checkpoint must hold.
    weights: Sequence[np.ndarray] = ()

    @abstractmethod
    def run(self, jobs: Jobs, threads: int) -> np.ndarray:
        """Train, and return each job's summed loss and its number of examples."""

    def refresh(self) -> None:  # noqa: B027 (most have no cache)
        """Make the tables and the cache agree, keeping the changes to both."""
