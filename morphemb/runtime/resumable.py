"""The loop of a long run, which saves checkpoints as it goes and before it stops."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.interrupts import deferred_interrupts
from morphemb.runtime.progress import note, warn
from morphemb.runtime.workers import WorkerLostError, Workers


class ResumableLoop:
    """Made by `resumable`."""

    def __init__(
        self, save: Callable[[], None] | None, workers: Workers, minutes: float, interrupted: Callable[[], bool]
    ) -> None:
        self._save, self._workers, self._seconds, self._interrupted = save, workers, 60 * minutes, interrupted
        self._last_attempt = time.perf_counter()
        self._has_unsaved_steps, self._is_mid_step, self._is_done = True, False, False

    def run(self, step: Callable[[], object], finished: Callable[[], bool]) -> None:
        """Take steps until `finished`. A step that loses a worker must leave a state from which it can be repeated."""
        while not finished():
            if self._workers.any(self._interrupted()):
                raise KeyboardInterrupt
            self._is_mid_step = True
            try:
                step()
            except WorkerLostError:
                self._is_mid_step = False
                raise
            self._is_mid_step, self._has_unsaved_steps = False, True
            if time.perf_counter() - self._last_attempt >= self._seconds:
                self.checkpoint()

    def checkpoint(self) -> bool:
        """Save now, and say whether that worked. A checkpoint that does not fit is no reason to stop training."""
        if self._save is None:
            return False
        try:
            self._save()
        except (OSError, MorphembError) as error:
            warn(f"No checkpoint could be saved: {getattr(error, 'strerror', None) or error}")
            return False
        except KeyboardInterrupt:
            # Only a second Ctrl-C gets here, and it means now.
            self._save = None
            raise
        finally:
            self._last_attempt = time.perf_counter()
        self._has_unsaved_steps = False
        return True

    def done(self) -> None:
        """The result is on disk, so a signal that came after the last step has nothing left to stop."""
        self._is_done = True

    def _rescue(self) -> bool:
        """Whether the work so far is in a checkpoint. Half a step, as after a divergence, is never saved."""
        if self._save is None or self._is_mid_step or self._is_done:
            return False
        return not self._has_unsaved_steps or self.checkpoint()


@contextmanager
def resumable(
    save: Callable[[], None] | None, workers: Workers, minutes: float, advice: str
) -> Iterator[ResumableLoop]:
    """Within the block, Ctrl-C and SIGTERM wait for the end of a step, and whatever ends the run saves a checkpoint.

    Build and save the result inside the block too, so that finished training survives a failure there. `save` writes a
    checkpoint; it is None where none is kept. `advice` tells how to go on from one.
    """
    is_deferring = save is not None or workers.size > 1
    with deferred_interrupts() if is_deferring else nullcontext(lambda: False) as interrupted:
        loop = ResumableLoop(save, workers, minutes, interrupted)
        try:
            yield loop
            if interrupted() and not loop._is_done:
                raise KeyboardInterrupt
        except BaseException as error:
            if loop._rescue():
                if isinstance(error, WorkerLostError):
                    raise WorkerLostError(f"{error}\n{advice}") from error
                note(f"Stopped. {advice}")
            raise
