"""The LSTM cell, forward and backward. Gates are [rows, ..., 4, width], ordered output, input, forget, candidate.

    cell = forget * previous_cell + input * candidate        hidden = output * tanh(cell)

Each gate's gradient is the gradient of `hidden` (the output gate) or of `cell` (the other three) times a factor that
the forward pass alone decides. The factors are computed for all steps at once, which leaves four operations a step.
"""

import torch
from torch import Tensor

from nmt.packing import Packing

_sigmoid_backward = torch.ops.aten.sigmoid_backward
_tanh_backward = torch.ops.aten.tanh_backward


def tanh(values: Tensor, out: Tensor) -> Tensor:
    # On a CPU, torch's sigmoid is five times as fast as its tanh.
    if values.is_cpu:
        return torch.add(values, values, out=out).sigmoid_().mul_(2).sub_(1)
    return torch.tanh(values, out=out)


def cell_step(gates: Tensor, previous_cell: Tensor, cell: Tensor, tanh_cell: Tensor, hidden: Tensor) -> None:
    """Activate `gates` in place, and fill the last three."""
    output, input_, forget, candidate = gates.unbind(-2)
    candidate.add_(candidate)
    gates.sigmoid_()
    candidate.add_(candidate).sub_(1)
    torch.mul(forget, previous_cell, out=cell).addcmul_(input_, candidate)
    torch.mul(output, tanh(cell, tanh_cell), out=hidden)


class LstmLayerRun:
    """One layer's run over a packed batch. `gates` starts as the part that needs no recurrence, and ends as the
    gates' gradients."""

    def __init__(self, gates: Tensor, first_cell: Tensor, packing: Packing) -> None:
        self.gates, self._first_cell, self._packing = gates, first_cell, packing
        shape = (len(gates), *first_cell.shape[1:])
        self.cells, self._tanh_cells, self.hidden = (gates.new_empty(shape) for _ in range(3))
        self.gate_steps: tuple[Tensor, ...] = gates.split(packing.sizes)
        self._steps: list[tuple[Tensor, ...]] = [
            part.split(packing.sizes) for part in (self.cells, self._tanh_cells, self.hidden)
        ]

    def forward_step(self, step: int) -> Tensor:
        """Run a step whose gates are complete, and return its hidden state."""
        cells, tanh_cell, hidden = self._steps
        previous = (cells[step - 1] if step else self._first_cell)[: self._packing.sizes[step]]
        cell_step(self.gate_steps[step], previous, cells[step], tanh_cell[step], hidden[step])
        return hidden[step]

    def start_backward(self, last_cell_gradient: Tensor) -> None:
        """Overwrite the activations with the gradient factors that the top of this file describes."""
        self.cell_gradient = last_cell_gradient
        output, input_, forget, candidate = self.gates.unbind(-2)
        previous_cells = self._packing.shifted(self._first_cell, self.cells)
        hidden_to_cell = _tanh_backward(output, self._tanh_cells)
        _sigmoid_backward(self._tanh_cells, output, grad_input=output)
        input_factor = _sigmoid_backward(candidate, input_, grad_input=self._tanh_cells)
        _tanh_backward(input_, candidate, grad_input=candidate)
        input_.copy_(input_factor)
        kept_forget = self._tanh_cells.copy_(forget)
        _sigmoid_backward(previous_cells, forget, grad_input=forget)
        parts = (hidden_to_cell, kept_forget, output, self.gates[..., 1:, :])
        self._steps = [part.split(self._packing.sizes) for part in parts]

    def backward_step(self, step: int, hidden_gradient: Tensor) -> Tensor:
        """Return the gradient of a step's gates. After step 0, `cell_gradient` is that of the first cell."""
        hidden_to_cell, forget, output, cell_gates = self._steps
        cell_gradient = self.cell_gradient[: self._packing.sizes[step]].addcmul_(hidden_gradient, hidden_to_cell[step])
        output[step].mul_(hidden_gradient)
        cell_gates[step].mul_(cell_gradient.unsqueeze(-2))
        cell_gradient.mul_(forget[step])
        return self.gate_steps[step]
