"""The training loop: objectives take turns in short rounds, so their balance never depends on thread timing."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from morphemb.embeddings.objectives.objective import Objective
from morphemb.embeddings.training.checkpoints import Position
from morphemb.embeddings.training.exchange import Exchange
from morphemb.kernels.jobs import Jobs
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import note
from morphemb.runtime.workers import Workers

# A round takes well under a second, so Ctrl-C and the bar stay lively.
_JOBS_PER_ROUND = 64
_JOINT_JOBS_PER_ROUND = 16
# Workers exchange rows every few seconds, and at least so many times in an epoch.
_ROUNDS_PER_EXCHANGE, _FEWEST_EXCHANGES = 10, 16
# A mean loss this many times that of an untrained model is no accident of sampling.
_DIVERGED = 3
# Of many short epochs, only so many print their loss. An epoch that ends long after the last line always does.
_LOSS_LINES, _SECONDS_OF_SILENCE = 5, 30


class JobRunner:
    """Runs the objectives' jobs, a step at a time. Between steps, `tables` and `position` are its whole state."""

    def __init__(self, objectives: Sequence[Objective], epochs: int, threads: int, workers: Workers) -> None:
        self.objectives, self.epochs, self.threads, self.workers = objectives, epochs, threads, workers
        jobs = sum(len(objective.jobs.starts) for objective in objectives) / epochs / workers.size
        rounds = math.ceil(jobs / threads / (_JOBS_PER_ROUND if len(objectives) == 1 else _JOINT_JOBS_PER_ROUND))
        rounds = max(rounds, _FEWEST_EXCHANGES) if workers.size > 1 else rounds
        self.position = Position(rounds, 0, np.zeros((len(objectives), epochs, 2)))
        self._exchange: Exchange | None = None
        self._last_report = time.perf_counter()

    @property
    def tables(self) -> list[np.ndarray]:
        return [table for objective in self.objectives for table in objective.weights]

    @property
    def total_rounds(self) -> int:
        return self.epochs * self.position.rounds_per_epoch

    def is_finished(self) -> bool:
        return self.position.rounds_done == self.total_rounds

    def losses(self) -> np.ndarray:
        """The mean loss, as [objective, epoch]."""
        return np.asarray(self.position.sums[..., 0] / np.maximum(self.position.sums[..., 1], 1))

    def tokens_left(self) -> int:
        rounds = self.position.rounds_done, self.total_rounds
        return sum(int(objective.job_tokens[self._jobs_in(objective, *rounds)].sum()) for objective in self.objectives)

    @contextmanager
    def synchronized(self) -> Iterator[None]:
        """For the steps. Every worker starts from the first one's state, which may have come from a checkpoint."""
        position, workers = self.position, self.workers
        workers.broadcast(position.sums)
        shared = workers.gather([position.rounds_per_epoch, position.rounds_done])
        position.rounds_per_epoch, position.rounds_done = shared[0]
        self._exchange = Exchange(self.objectives, workers) if workers.size > 1 else None
        yield
        self._exchange = None

    def step(self, advance: Callable[[float], None]) -> None:
        """Train until all workers hold the same tables again. For a single process, that is one round."""
        position, rounds = self.position, self.position.rounds_per_epoch
        epoch = position.rounds_done // rounds
        length = max(1, min(_ROUNDS_PER_EXCHANGE, rounds // _FEWEST_EXCHANGES)) if self._exchange else 1
        stop = min(position.rounds_done + length, (epoch + 1) * rounds)
        sums = np.sum([self._round(number, advance) for number in range(position.rounds_done, stop)], axis=0)
        if self._exchange:
            self.workers.sum(sums)
            self._exchange.merge()
        position.sums[:, epoch] += sums
        position.rounds_done = stop
        if stop % rounds == 0:
            self._report(epoch + 1)

    def _jobs_in(self, objective: Objective, first_round: int, stop_round: int) -> slice:
        count = len(objective.jobs.starts)
        return slice(first_round * count // self.total_rounds, stop_round * count // self.total_rounds)

    def _round(self, number: int, advance: Callable[[float], None]) -> np.ndarray:
        """Do this worker's jobs, and return [objective, (loss, examples)]."""
        workers, sums = self.workers, []
        for objective in self.objectives:
            jobs = self._jobs_in(objective, number, number + 1)
            own = np.arange(jobs.start, jobs.stop)[(workers.rank + number) % workers.size :: workers.size]
            loss, examples = objective.run(Jobs(*(column[own] for column in objective.jobs)), self.threads).sum(0)
            if not loss <= _DIVERGED * objective.untrained_loss * examples:
                raise MorphembError(
                    f"Training diverged in epoch {number // self.position.rounds_per_epoch + 1}: the {objective.name} "
                    f"reached {loss / examples:.3g}. Lower --lr."
                )
            sums.append((loss, examples))
            advance(objective.job_tokens[jobs].sum())
        return np.array(sums)

    def _report(self, epoch: int) -> None:
        is_due = epoch * _LOSS_LINES // self.epochs > (epoch - 1) * _LOSS_LINES // self.epochs
        if is_due or time.perf_counter() - self._last_report >= _SECONDS_OF_SILENCE:
            losses = zip(self.objectives, self.losses()[:, epoch - 1], strict=True)
            note(f"Epoch {epoch}/{self.epochs}: {', '.join(f'{each.name} {loss:.4f}' for each, loss in losses)}")
            self._last_report = time.perf_counter()
