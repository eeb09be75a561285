"""The training loop: objectives take turns in short rounds, so their balance never depends on thread timing."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np

from morphemb.embeddings.training.checkpoints import Checkpoints, Position
from morphemb.embeddings.training.exchange import Exchange
from morphemb.kernels.skipgram import Jobs
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.interrupts import deferred_interrupts
from morphemb.runtime.progress import note, progress_bar
from morphemb.runtime.storage import StrPath
from morphemb.runtime.workers import WorkerLostError, Workers, join_workers

# In multiply-adds. A job takes a few milliseconds, and a round well under a second, so Ctrl-C and the bar stay lively.
JOB_WORK = 2e8
_JOBS_PER_ROUND = 64
_JOINT_JOBS_PER_ROUND = 16
# Workers exchange rows every few seconds, and at least so many times in an epoch.
_ROUNDS_PER_EXCHANGE, _FEWEST_EXCHANGES = 10, 16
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
    # The tables that it owns. It may change those of other objectives too.
    weights: Sequence[np.ndarray] = ()

    @abstractmethod
    def run(self, jobs: Jobs, threads: int) -> np.ndarray:
        """Train, and return each job's summed loss and its number of examples."""


@dataclass(frozen=True)
class Means:
    """With what a run is carried out. None of it is a setting of the model."""

    threads: int
    progress: bool
    workers: Workers
    checkpoints: Checkpoints | None

    @classmethod
    def of(
        cls, threads: int | None, progress: bool, distributed: bool, checkpoint: StrPath | Checkpoints | None
    ) -> "Means":
        workers = join_workers() if distributed else Workers()
        threads = workers.threads(threads)
        if checkpoint is not None and not isinstance(checkpoint, Checkpoints):
            checkpoint = Checkpoints(checkpoint)
        if checkpoint and workers.is_first:
            checkpoint.check()
        return cls(threads, progress and workers.is_first, workers, checkpoint)


class _Run:
    def __init__(self, objectives: Sequence[Objective], epochs: int, means: Means, facts: Mapping[str, Any]) -> None:
        self.objectives, self.epochs, self.means, self.facts = objectives, epochs, means, facts
        self.tables = [table for objective in objectives for table in objective.weights]
        workers = means.workers
        workers.check_agreement(facts)
        # Only the first worker has the folder.
        self.checkpoints = means.checkpoints if workers.is_first else None
        jobs = sum(len(objective.jobs.starts) for objective in objectives) / epochs / workers.size
        rounds = math.ceil(jobs / means.threads / (_JOBS_PER_ROUND if len(objectives) == 1 else _JOINT_JOBS_PER_ROUND))
        rounds = max(rounds, _FEWEST_EXCHANGES) if workers.size > 1 else rounds
        position = Position(rounds, 0, np.zeros((len(objectives), epochs, 2)))
        if self.checkpoints and self.checkpoints.resume and self.checkpoints.exists:
            position = self.checkpoints.load(facts, position, self.tables)
            if means.progress:
                note(f"Resuming at {position.turn / position.rounds / epochs:.0%}.")
        workers.broadcast(position.sums)
        position.rounds, position.turn = workers.gather([position.rounds, position.turn])[0]
        self.position = position
        self.exchange = Exchange(self.tables, workers) if workers.size > 1 else None

    def _share(self, objective: Objective, first_turn: int, stop_turn: int) -> slice:
        count, turns = len(objective.jobs.starts), self.epochs * self.position.rounds
        return slice(first_turn * count // turns, stop_turn * count // turns)

    def _round(self, turn: int, advance: Callable[[float], None]) -> np.ndarray:
        """Do this worker's jobs, and return [objective, (loss, examples)]."""
        workers, sums = self.means.workers, []
        for objective in self.objectives:
            share = self._share(objective, turn, turn + 1)
            own = np.arange(share.start, share.stop)[(workers.rank + turn) % workers.size :: workers.size]
            loss, examples = objective.run(Jobs(*(column[own] for column in objective.jobs)), self.means.threads).sum(0)
            if not loss <= _DIVERGED * objective.untrained_loss * examples:
                raise MorphembError(
                    f"Training diverged in epoch {turn // self.position.rounds + 1}: the {objective.name} reached "
                    f"{loss / examples:.3g}. Lower --lr."
                )
            sums.append((loss, examples))
            advance(objective.job_tokens[share].sum())
        return np.array(sums)

    def _stage(self, advance: Callable[[float], None]) -> None:
        """Go on to the next point at which all workers hold the same tables. Alone, that is after every round."""
        position = self.position
        epoch = position.turn // position.rounds
        length = max(1, min(_ROUNDS_PER_EXCHANGE, position.rounds // _FEWEST_EXCHANGES)) if self.exchange else 1
        stop = min(position.turn + length, (epoch + 1) * position.rounds)
        sums = np.sum([self._round(turn, advance) for turn in range(position.turn, stop)], axis=0)
        if self.exchange:
            self.means.workers.sum(sums)
            self.exchange.merge()
        position.sums[:, epoch] += sums
        position.turn = stop
        if self.means.progress and stop % position.rounds == 0:
            pairs = zip(self.objectives, self.losses()[:, epoch], strict=True)
            note(f"Epoch {epoch + 1}/{self.epochs}: {', '.join(f'{o.name} {loss:.4f}' for o, loss in pairs)}")

    def losses(self) -> np.ndarray:
        return np.asarray(self.position.sums[..., 0] / np.maximum(self.position.sums[..., 1], 1))

    def finish(self, interrupted: Callable[[], bool]) -> None:
        turns, checkpoints = self.epochs * self.position.rounds, self.checkpoints
        tokens = sum(int(o.job_tokens[self._share(o, self.position.turn, turns)].sum()) for o in self.objectives)
        saved = time.perf_counter()
        with progress_bar("Training", tokens, "tokens", self.means.progress) as advance:
            while self.position.turn < turns:
                stop: BaseException | None = None
                try:
                    if self.means.workers.any(interrupted()):
                        stop = KeyboardInterrupt()
                    else:
                        self._stage(advance)
                except WorkerLostError as error:
                    # A resumed run repeats this stage, so the lost worker's share of it is not skipped.
                    stop = error
                if checkpoints and (stop or time.perf_counter() - saved >= 60 * checkpoints.minutes):
                    checkpoints.save(self.facts, self.position, self.tables)
                    saved = time.perf_counter()
                    if stop and self.means.progress:
                        note(f"Stopped. The same command with --resume goes on from {checkpoints.folder}.")
                if stop:
                    raise stop


def optimize(objectives: Sequence[Objective], epochs: int, means: Means, facts: Mapping[str, Any]) -> np.ndarray:
    """Run every job, and return the mean loss [objective, epoch]. `facts` tell this run from any other."""
    run = _Run(objectives, epochs, means, facts)
    if means.progress:
        note(f"The weights take {sum(table.nbytes for table in run.tables) / 1e6:,.0f} MB.")
    stopping = deferred_interrupts() if means.checkpoints else nullcontext(lambda: False)
    with _numba_threads(means.threads), stopping as interrupted:
        run.finish(interrupted)
    if not run.losses().any():
        raise MorphembError(
            "Nothing was learnt: no line kept two words. Give running text, a sentence or a paragraph a line; "
            "if it is very short, use --sample 0 --min-count 1."
        )
    return run.losses()


@contextmanager
def _numba_threads(threads: int) -> Iterator[None]:
    before = numba.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
    try:
        yield
    finally:
        numba.set_num_threads(before)
