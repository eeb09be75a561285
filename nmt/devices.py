"""Where the translator runs, and in which precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from morphemb.errors import MorphembError
from morphemb.threads import thread_count


def choose_device(name: str | None) -> torch.device:
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    usable = ["cpu"]
    if torch.cuda.is_available():
        usable += ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if name not in usable:
        raise MorphembError(f"There is no device {name!r} here. Use one of: auto, {', '.join(usable)}.")
    return torch.device(name)


def product_dtype(precision: str, device: torch.device) -> torch.dtype:
    """bfloat16 only with instructions for it: emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        native = torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if precision == "mixed" and native else torch.float32


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """None leaves torch's own choice: one thread for each physical core, or OMP_NUM_THREADS."""
    before = torch.get_num_threads()
    torch.set_num_threads(before if threads is None else thread_count(threads))
    try:
        yield
    finally:
        torch.set_num_threads(before)
