import errno
import signal
from types import SimpleNamespace

import pytest

from morphemb import MorphembError
from morphemb.runtime import workers
from morphemb.runtime.interrupts import deferred_interrupts
from morphemb.runtime.resumable import resumable
from morphemb.runtime.workers import WorkerLostError, Workers


class Run:
    """Five steps and then a result. `events` says what happens during step 1 to 5, or 6 for saving the result."""

    def __init__(self, events, minutes=10, has_room=True, is_kept=True):
        self.events, self.minutes, self.has_room, self.is_kept = events, minutes, has_room, is_kept
        self.steps, self.saved = 0, []

    def happen(self):
        for event in self.events.get(self.steps + 1, ()):
            if isinstance(event, Exception):
                raise event
            signal.raise_signal(event)

    def step(self):
        self.happen()
        self.steps += 1

    def save(self):
        if not self.has_room:
            raise OSError(errno.ENOSPC, "No space left on device")
        self.saved.append(self.steps)

    def __call__(self):
        with resumable(self.save, Workers(), self.minutes, "Use --resume.") as loop:
            loop.run(self.step, lambda: self.steps == 5)
            self.happen()
            if self.is_kept:
                loop.done()


@pytest.mark.parametrize(
    ("events", "raised", "saved"),
    [
        ({3: [signal.SIGINT]}, KeyboardInterrupt, [3]),
        ({3: [signal.SIGHUP]}, KeyboardInterrupt, [3]),
        ({3: [signal.SIGTERM, signal.SIGTERM]}, KeyboardInterrupt, [3]),
        ({3: [signal.SIGINT, signal.SIGINT]}, KeyboardInterrupt, []),
        ({3: [WorkerLostError("Lost.")]}, WorkerLostError, [2]),
        ({3: [MorphembError("Diverged.")]}, MorphembError, []),
        ({6: [OSError("The result does not fit.")]}, OSError, [5]),
    ],
)
def test_a_stopped_run_saves_its_last_whole_step(events, raised, saved, caplog):
    caplog.set_level("INFO", "morphemb")
    signals = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    run, handlers = Run(events), list(map(signal.getsignal, signals))
    if signal.SIG_IGN in map(signal.getsignal, set(signals) & set(events.get(3, ()))):
        pytest.skip("this signal is ignored here, as under nohup or in a shell's background")
    with pytest.raises(raised) as caught:
        run()
    assert run.saved == saved
    assert ("Use --resume." in caplog.text + str(caught.value)) == bool(saved)
    assert list(map(signal.getsignal, signals)) == handlers


@pytest.mark.parametrize("moment", [5, 6])
def test_a_late_signal_costs_nothing(moment):
    on_disk, in_memory = Run({moment: [signal.SIGTERM]}), Run({moment: [signal.SIGTERM]}, is_kept=False)
    on_disk()
    with pytest.raises(KeyboardInterrupt):
        in_memory()
    assert (on_disk.steps, on_disk.saved, in_memory.saved) == (5, [], [5])


def test_checkpoints_come_by_the_clock_and_one_that_does_not_fit_only_warns(caplog):
    roomy, full = Run({}, minutes=0), Run({}, minutes=0, has_room=False)
    roomy(), full()
    assert (roomy.saved, full.steps) == ([1, 2, 3, 4, 5], 5)
    assert caplog.records[-1].levelname == "WARNING" and "No space left" in caplog.text


def test_an_exchange_between_gpus_that_hangs_is_given_up_after_a_signal(monkeypatch):
    def wait(timeout):
        raise RuntimeError(f"timed out after {timeout}")

    monkeypatch.setattr(workers, "_SECONDS_AFTER_SIGNAL", 0)
    hung = SimpleNamespace(is_completed=lambda: False, wait=wait)
    with deferred_interrupts(), pytest.raises(WorkerLostError), Workers(0, 2).communicating():
        signal.raise_signal(signal.SIGTERM)
        workers._finish(hung, on_gpu=True)
