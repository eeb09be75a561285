"""Training steps as CUDA graphs.

A step is thousands of small kernels, and a GPU runs them far faster than Python can launch them. So batches are padded
to a few shapes, and each shape's step is recorded once and then replayed by a single call.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from nmt.data.vocabulary import PADDING
from nmt.devices import on_device
from nmt.ops.products import rounded_size

_Shapes = tuple[tuple[int, ...], ...]


def in_usual_shape(sources: np.ndarray, targets: np.ndarray) -> list[np.ndarray]:
    """An added sentence has one source unit, so that attention has something to weigh, and no target."""
    rows = rounded_size(len(sources), 8)
    padded = [
        np.pad(
            side, [(0, rows - len(side)), (0, rounded_size(side.shape[1], 4) - side.shape[1])], constant_values=PADDING
        )
        for side in (sources, targets)
    ]
    padded[0][len(sources) :, 0] = 0
    return padded


class ReplayedStep:
    """`step` must not wait for the host, and must leave its results in tensors that outlive it."""

    def __init__(self, step: Callable[..., object], generator: torch.Generator) -> None:
        self._step, self._generator, self._device = step, generator, generator.device
        # No tensor passes from one graph to another, so they can all share their memory.
        self._stream, self._pool = torch.cuda.Stream(self._device), torch.cuda.graph_pool_handle()
        self._inputs: dict[_Shapes, list[Tensor]] = {}
        self._graphs: dict[_Shapes, torch.cuda.CUDAGraph] = {}

    def __call__(self, arrays: Sequence[np.ndarray]) -> None:
        shapes, callers = tuple(array.shape for array in arrays), torch.cuda.current_stream(self._device)
        self._stream.wait_stream(callers)
        with torch.cuda.stream(self._stream):
            given = [on_device(array, self._device) for array in arrays]
            if shapes in self._inputs:
                for fixed, new in zip(self._inputs[shapes], given, strict=True):
                    fixed.copy_(new)
                (self._graphs.get(shapes) or self._record(shapes)).replay()
            else:
                # The first run of a shape lets cuBLAS and cuDNN choose their kernels, which no graph can record.
                self._step(*given)
                self._inputs[shapes] = given
        callers.wait_stream(self._stream)

    def _record(self, shapes: _Shapes) -> torch.cuda.CUDAGraph:
        graph = torch.cuda.CUDAGraph()
        graph.register_generator_state(self._generator)
        graph.capture_begin(self._pool, capture_error_mode="thread_local")
        try:
            self._step(*self._inputs[shapes])
        finally:
            graph.capture_end()
        self._graphs[shapes] = graph
        return graph
