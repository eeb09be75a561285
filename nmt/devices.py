"""Where the translator runs, and in which precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.memory import require_memory
from morphemb.runtime.threads import thread_count


def choose_device(name: str | None) -> torch.device:
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    usable = ["cpu"]
    if torch.cuda.is_available():
        usable += ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if name not in usable:
        raise MorphembError(f"There is no device {name!r} here. Use one of: auto, {', '.join(usable)}.")
    return torch.device(name)


def worker_device(device: torch.device, local_rank: int) -> torch.device:
    """Each worker on a machine takes a GPU of its own."""
    if device.type == "cuda":
        device = choose_device(f"cuda:{local_rank}")
        torch.cuda.set_device(device)
    return device


def product_dtype(precision: str, device: torch.device) -> torch.dtype:
    """bfloat16 only with instructions for it: emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        native = torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if precision == "mixed" and native else torch.float32


def check_memory(weights: int, device: torch.device) -> None:
    """Refuse a model whose weights, gradients and two running averages would not fit."""
    free = torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else None
    advice = "Lower --hidden, --layers or --vocabulary-size."
    require_memory(16 * weights, f"Training {weights / 1e6:,.0f}M weights", advice, free)


@contextmanager
def computing(threads: int | None) -> Iterator[None]:
    """Run torch on so many threads. None leaves its own choice: the physical cores, or OMP_NUM_THREADS."""
    before = torch.get_num_threads()
    torch.set_num_threads(before if threads is None else thread_count(threads))
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise MorphembError("The GPU ran out of memory. Lower --batch-size, or use --device cpu.") from error
    finally:
        torch.set_num_threads(before)
