"""The training loop: objectives take turns in short rounds, so their balance never depends on thread timing."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numba
import numpy as np

from morphemb.errors import MorphembError
from morphemb.kernels.skipgram import Jobs
from morphemb.progress import note, progress_bar

# In multiply-adds. A job takes a few milliseconds, and a round well under a second, so Ctrl-C and the bar stay lively.
JOB_WORK = 2e8
_JOBS_PER_ROUND = 64
_JOINT_JOBS_PER_ROUND = 16
_FINAL_RATE_SHARE = 1e-4
# A mean loss this many times that of an untrained model is no accident of sampling.
_DIVERGED = 3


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

    @abstractmethod
    def run(self, jobs: Jobs, threads: int) -> np.ndarray:
        """Train, and return each job's summed loss and its number of examples."""


def optimize(objectives: Sequence[Objective], epochs: int, threads: int, progress: bool) -> np.ndarray:
    """Run every job, and return the mean loss [objective, epoch]."""
    job_counts = [len(objective.jobs.starts) for objective in objectives]
    jobs_per_round = threads * (_JOBS_PER_ROUND if len(objectives) == 1 else _JOINT_JOBS_PER_ROUND)
    rounds = math.ceil(sum(job_counts) / epochs / jobs_per_round)
    losses = np.zeros((len(objectives), epochs))
    total_tokens = sum(int(objective.job_tokens.sum()) for objective in objectives)
    with _numba_threads(threads), progress_bar("Training", total_tokens, "tokens", progress) as advance:
        for epoch in range(epochs):
            sums = np.zeros((len(objectives), 2))
            for turn in range(epoch * rounds, (epoch + 1) * rounds):
                for objective, count, summed in zip(objectives, job_counts, sums, strict=True):
                    share = slice(turn * count // (epochs * rounds), (turn + 1) * count // (epochs * rounds))
                    jobs = Jobs(*(column[share] for column in objective.jobs))
                    loss, examples = objective.run(jobs, threads).sum(axis=0)
                    summed += loss, examples
                    if not loss <= _DIVERGED * objective.untrained_loss * examples:
                        raise MorphembError(
                            f"Training diverged in epoch {epoch + 1}: the {objective.name} reached "
                            f"{loss / examples:.3g}. Lower --lr."
                        )
                    advance(objective.job_tokens[share].sum())
            losses[:, epoch] = sums[:, 0] / np.maximum(sums[:, 1], 1)
            if progress:
                report = ", ".join(f"{o.name} {loss:.4f}" for o, loss in zip(objectives, losses[:, epoch], strict=True))
                note(f"Epoch {epoch + 1}/{epochs}: {report}")
    if not losses.any():
        raise MorphembError(
            "Nothing was learnt: no line kept two words. Give running text, a sentence or a paragraph a line; "
            "if it is very short, use --sample 0 --min-count 1."
        )
    return losses


@contextmanager
def _numba_threads(threads: int) -> Iterator[None]:
    before = numba.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
    try:
        yield
    finally:
        numba.set_num_threads(before)
