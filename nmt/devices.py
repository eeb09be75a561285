"""Where the translator runs, on how many threads, and in which precision."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.memory import require_memory
from morphemb.runtime.progress import note
from morphemb.runtime.threads import thread_count
from morphemb.runtime.workers import Workers
from nmt.cpu import cpu_has_bfloat16
from nmt.ops.mode import Mode

# Linux's PF_FORKNOEXEC, among the flags in /proc/PID/stat.
_FORKED_WITHOUT_EXEC = 0x40


def choose_device(name: str | torch.device | None) -> torch.device:
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    usable = ["cpu"]
    if str(name) != "cpu" and torch.cuda.is_available():
        usable += ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if str(name) not in usable:
        raise MorphembError(f"There is no device {str(name)!r} here. Use one of: auto, {', '.join(usable)}.")
    return torch.device(str(name))


def worker_device(device: torch.device, workers: Workers) -> torch.device:
    """Each worker on a machine takes a GPU of its own, unless it is alone there and was given one."""
    if device.type != "cuda":
        return device
    if device.index is None:
        device = choose_device(f"cuda:{workers.local_rank}")
    elif workers.local_size > 1:
        raise MorphembError(
            f"The {workers.local_size} workers of this machine cannot share {device}. "
            "Use --device cuda, and choose their GPUs with CUDA_VISIBLE_DEVICES."
        )
    torch.cuda.set_device(device)
    return device


def mode_for(device: torch.device, precision: str = "float32", generator: torch.Generator | None = None) -> Mode:
    """bfloat16 only with instructions for it: emulated, it is slower than float32."""
    mixed = precision == "mixed" and (
        torch.cuda.get_device_capability(device) >= (8, 0) if device.type == "cuda" else cpu_has_bfloat16()
    )
    return Mode(torch.bfloat16 if mixed else torch.float32, generator, padded=device.type != "cpu")


def on_device(array: np.ndarray, device: torch.device) -> Tensor:
    """From pinned memory, a copy to a GPU does not make the host wait."""
    tensor = torch.from_numpy(array)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def check_memory(weights: int, device: torch.device) -> None:
    """Refuse a model whose weights, gradients and two running averages would not fit."""
    free = torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else None
    advice = "Lower --hidden, --layers or --vocabulary-size."
    require_memory(16 * weights, f"Training {weights / 1e6:,.0f}M weights", advice, free)


@cache
def _inherited_openmp(pid: int) -> bool:
    """Whether the process was forked from one that had loaded GNU OpenMP, whose threads it would wait for forever."""
    if sys.platform != "linux":
        return False
    try:
        flags = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[6])
        parent = os.getppid()
        inherited = flags & _FORKED_WITHOUT_EXEC and (
            parent <= 1 or b"libgomp" in Path(f"/proc/{parent}/maps").read_bytes()
        )
    except PermissionError:
        inherited = True
    except OSError:
        inherited = False
    if inherited:
        note("torch uses one thread in a forked process. Start processes with multiprocessing's spawn method for more.")
    return bool(inherited)


class _ThreadSetting:
    """torch's thread count. A nested call keeps that of the outer one.

    A new thread takes the last count that any thread set, so overlapping calls all put back what the first found.
    """

    def __init__(self) -> None:
        self._lock, self._found = threading.Lock(), 0
        self._users: set[int] = set()

    @contextmanager
    def using(self, threads: int | None) -> Iterator[None]:
        wanted = thread_count(threads)
        if threading.get_ident() in self._users:
            yield
            return
        with self._lock:
            current = torch.get_num_threads()
            found = self._found = self._found if self._users else current
            self._users.add(threading.get_ident())
        try:
            wanted = 1 if _inherited_openmp(os.getpid()) else min(wanted, found) if threads is None else wanted
            # Setting the count empties oneDNN's cache of kernels, even if it stays the same.
            if wanted != current:
                torch.set_num_threads(wanted)
            yield
        finally:
            with self._lock:
                self._users.remove(threading.get_ident())
                if torch.get_num_threads() != found:
                    torch.set_num_threads(found)


@cache
def _thread_setting(pid: int) -> _ThreadSetting:
    """One for each process, as a fork may copy a lock that is held."""
    return _ThreadSetting()


@contextmanager
def computing(threads: int | None) -> Iterator[None]:
    """Run torch on so many threads. None leaves its own choice, the physical cores or OMP_NUM_THREADS, within a quota.

    The caller's autocast does not apply inside.
    """
    try:
        with _thread_setting(os.getpid()).using(threads), _no_autocast("cpu"), _no_autocast("cuda"):
            yield
    except torch.OutOfMemoryError as error:
        raise MorphembError("The GPU ran out of memory. Use smaller batches, or --device cpu.") from error


def _no_autocast(device_type: str) -> AbstractContextManager[object]:
    return torch.autocast(device_type, enabled=False) if torch.is_autocast_enabled(device_type) else nullcontext()
