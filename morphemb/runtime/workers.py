"""The processes that `torchrun` starts, on one machine or many. torch is imported only if there are several.

Every worker must make the same calls in the same order.
"""

from __future__ import annotations

import atexit
import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from morphemb.runtime.environment import temporary_environment
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.interrupts import is_interrupted
from morphemb.runtime.threads import thread_count

if TYPE_CHECKING:
    from torch import Tensor

_TIMEOUT_VARIABLE = "MORPHEMB_WORKER_TIMEOUT"
_TIMEOUT_SECONDS = 1800
# torchrun answers a worker's death by sending the others SIGTERM, and kills them 30 seconds later.
_SECONDS_AFTER_SIGNAL = 10
# By default, NCCL's watchdog thread aborts the process when a peer is lost. With these, the waiting call raises.
# torch takes them from the environment alone, and only while it makes the process group.
_NCCL_RAISES = {"TORCH_NCCL_BLOCKING_WAIT": "1", "TORCH_NCCL_ASYNC_ERROR_HANDLING": "0"}


class WorkerLostError(MorphembError):
    """Another worker died, failed or stopped answering."""


@dataclass(frozen=True)
class Workers:
    """This process's place among the workers. Alone, it is rank 0 of 1, and sharing changes nothing."""

    rank: int = 0
    size: int = 1
    local_rank: int = 0
    local_size: int = 1

    @property
    def is_first(self) -> bool:
        return self.rank == 0

    def threads(self, requested: int | None) -> int:
        """By default, the workers on a machine share its cores."""
        return max(1, thread_count(None) // self.local_size) if requested is None else thread_count(requested)

    @contextmanager
    def communicating(self) -> Iterator[None]:
        """For calls of torch.distributed, which reports a lost peer as a bare RuntimeError."""
        try:
            yield
        except RuntimeError as error:
            raise WorkerLostError(
                f"Worker {self.rank} of {self.size} lost another worker, which died, failed or stopped answering."
            ) from error

    def sum(self, values: np.ndarray | Tensor) -> None:
        """Replace a contiguous array or tensor with its sum over all the workers."""
        if self.size > 1:
            import torch

            with self.communicating():
                tensor = torch.as_tensor(values)
                _finish(torch.distributed.all_reduce(tensor, async_op=True), tensor.is_cuda)

    def broadcast(self, values: np.ndarray | Tensor, source: int = 0) -> None:
        """Overwrite a contiguous array or tensor with that of the worker `source`."""
        if self.size > 1:
            import torch

            with self.communicating():
                tensor = torch.as_tensor(values)
                _finish(torch.distributed.broadcast(tensor, source, async_op=True), tensor.is_cuda)

    def any(self, flag: bool) -> bool:
        """Whether any worker raises the flag. It also waits for them all."""
        votes = np.array([flag], np.int64)
        self.sum(votes)
        return bool(votes[0])

    def gather(self, value: Any) -> list[Any]:
        """Every worker's value, by rank. They travel as JSON, where torch's own call would unpickle them."""
        text = np.frombuffer(json.dumps(value).encode(), np.uint8)
        lengths = np.zeros(self.size, np.int64)
        lengths[self.rank] = len(text)
        self.sum(lengths)
        texts = np.zeros((self.size, lengths.max()), np.uint8)
        texts[self.rank, : len(text)] = text
        self.sum(texts)
        return [json.loads(row[:length].tobytes()) for row, length in zip(texts, lengths, strict=True)]

    def check_agreement(self, description: Mapping[str, Any]) -> None:
        """Refuse workers that were given different settings or inputs."""
        first, *others = self.gather(description)
        for rank, theirs in enumerate(others, 1):
            if names := [name for name in {**first, **theirs} if first.get(name) != theirs.get(name)]:
                raise MorphembError(
                    f"Workers 0 and {rank} differ in their {names[0]}. Give every worker the same command and files."
                )


def join_workers(cuda: bool = False) -> Workers:
    """Join the other workers if torchrun started several. With `cuda`, tensors on GPUs can be shared too."""
    if "MASTER_ADDR" not in os.environ or (size := _whole_variable("WORLD_SIZE", 1)) <= 1:
        return Workers()
    from torch import distributed

    workers = Workers(
        _whole_variable("RANK", 0), size, _whole_variable("LOCAL_RANK", 0), _whole_variable("LOCAL_WORLD_SIZE", 1)
    )
    if not distributed.is_initialized():
        timeout = timedelta(seconds=_timeout_seconds())
        try:
            with temporary_environment(_NCCL_RAISES if cuda else {}):
                distributed.init_process_group("cpu:gloo,cuda:nccl" if cuda else "gloo", timeout=timeout)
        except (RuntimeError, ValueError) as error:
            reason = str(error).partition("\n")[0]
            raise MorphembError(
                f"Worker {workers.rank} of {size} cannot join the others: {reason}\n"
                "Start them all with torchrun, on machines that reach each other."
            ) from error
        atexit.register(_leave)
    return workers


def _finish(work: Any, on_gpu: bool) -> None:
    """Wait for an exchange, so that no later step computes with the result of a failed one.

    Gloo notices a dead peer at once. NCCL may only wait for it, and sleeps a millisecond at a time, so it is polled.
    """
    started, timeout = time.monotonic(), _timeout_seconds()
    while on_gpu and not work.is_completed():
        if time.monotonic() - started > (_SECONDS_AFTER_SIGNAL if is_interrupted() else timeout):
            # A wait that times out aborts the exchange, which frees the GPU for saving a checkpoint, and raises.
            work.wait(timedelta(milliseconds=1))
            return
    work.wait()


def _timeout_seconds() -> int:
    return _whole_variable(_TIMEOUT_VARIABLE, _TIMEOUT_SECONDS)


def _leave() -> None:
    from torch import distributed

    if distributed.is_initialized():
        distributed.destroy_process_group()


def _whole_variable(name: str, default: int) -> int:
    value = os.environ.get(name, str(default))
    if not value.isdecimal():
        raise MorphembError(f"The environment variable {name} must be a whole number, not {value!r}.")
    return int(value)
