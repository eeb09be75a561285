"""The bidirectional LSTM encoder. The backward direction reads reversed sentences, so both share one loop."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from nmt.lstm import LstmLayerRun
from nmt.packing import Packing
from nmt.passes import Mode, run_pass
from nmt.products import PackedWeight, project, weight_gradient

_DIRECTIONS = (0, 1)


@dataclass
class _LayerPass:
    packing: Packing
    dtype: torch.dtype

    def forward(
        self, inputs: Tensor, input_weight: Tensor, recurrent_weight: Tensor, bias: Tensor
    ) -> tuple[Tensor, ...]:
        """Return each direction's hidden states in its own reading order, and the last cells."""
        self.inputs = [inputs, inputs.index_select(0, self.packing.reversal)]
        self.input_weight, self.recurrent_weight = input_weight.to(self.dtype), recurrent_weight.to(self.dtype)
        width = recurrent_weight.shape[1]
        gates = inputs.new_empty((len(inputs), 2, 4 * width))
        for side in _DIRECTIONS:
            torch.add(project(self.inputs[side], self.input_weight[side], self.dtype), bias[side], out=gates[:, side])
        self.zeros = inputs.new_zeros((self.packing.sizes[0], 2, width))
        self.run = LstmLayerRun(gates.view(-1, 2, 4, width), self.zeros, self.packing)
        recurrent = [PackedWeight(weight, self.dtype) for weight in self.recurrent_weight]
        hidden = self.run.forward_step(0)
        for step, step_gates in enumerate(gates.split(self.packing.sizes)[1:], 1):
            for side in _DIRECTIONS:
                step_gates[:, side].add_(recurrent[side](hidden[: self.packing.sizes[step], side]))
            hidden = self.run.forward_step(step)
        return self.run.hidden.detach(), self.run.cells.index_select(0, self.packing.last)

    def backward(self, hidden_gradient: Tensor, cell_gradient: Tensor) -> tuple[Tensor, ...]:
        sizes = self.packing.sizes
        recurrent = [PackedWeight(weight.T, self.dtype) for weight in self.recurrent_weight]
        self.run.start_backward(cell_gradient.clone())
        hidden_steps = hidden_gradient.clone().split(sizes)
        for step in range(len(sizes) - 1, 0, -1):
            gates = self.run.backward_step(step, hidden_steps[step]).flatten(2)
            for side in _DIRECTIONS:
                hidden_steps[step - 1][: sizes[step], side].add_(recurrent[side](gates[:, side]))
        self.run.backward_step(0, hidden_steps[0])

        gates = self.run.gates.flatten(2)
        previous = self.packing.shifted(self.zeros, self.run.hidden)
        ahead, behind = (project(gates[:, side], self.input_weight[side].T, self.dtype) for side in _DIRECTIONS)
        return (
            ahead.add_(behind.index_select(0, self.packing.reversal)),
            torch.stack([weight_gradient(self.inputs[side], gates[:, side], self.dtype) for side in _DIRECTIONS]),
            torch.stack([weight_gradient(previous[:, side], gates[:, side], self.dtype) for side in _DIRECTIONS]),
            gates.sum(0),
        )


class EncoderLayer(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.input_weight = nn.Parameter(torch.empty(2, inputs, 4 * width))
        self.recurrent_weight = nn.Parameter(torch.empty(2, width, 4 * width))
        # torch's LSTM, which the paper used, sums two biases. One would learn at half their pace.
        self.biases = nn.Parameter(torch.empty(2, 2, 4 * width))

    def forward(self, inputs: Tensor, packing: Packing, mode: Mode) -> tuple[Tensor, Tensor, Tensor]:
        """Return every token's state, and each sentence's last hidden state and cell, with the directions joined."""
        weights = self.input_weight, self.recurrent_weight, self.biases.sum(1)
        hidden, last_cell = run_pass(_LayerPass(packing, mode.dtype), inputs, *weights)
        ahead, behind = hidden.unbind(1)
        states = torch.cat([ahead, behind.index_select(0, packing.reversal)], 1)
        return states, hidden.index_select(0, packing.last).flatten(1), last_cell.flatten(1)
