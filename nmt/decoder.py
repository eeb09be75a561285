"""The LSTM decoder with Luong's "general" attention and input feeding, over a packed batch.

    scores = top . (state @ key_weight)
    attentional = tanh(sum(softmax(scores) * (state @ value_weight)) + top @ query_weight)

`top` is the top layer's hidden state and `state` an encoder state. Luong's two matrices are applied to the encoder's
states once, before the loop. Each weight's gradient is one large product after it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from nmt.lstm import LstmLayerRun, tanh
from nmt.packing import Packing
from nmt.passes import Mode, linear, run_pass
from nmt.private_ops import softmax_backward
from nmt.products import PackedWeight, weight_gradient


class AttentionMemory(NamedTuple):
    """What the decoder reads of the source: [sentences, positions, hidden], and -inf at padded positions."""

    keys: Tensor
    values: Tensor
    padding: Tensor

    def attend(self, queries: Tensor) -> tuple[Tensor, Tensor]:
        """Return (context, weights) for the queries of the first sentences, [sentences, queries, hidden]."""
        rows = queries.shape[0]
        weights = torch.baddbmm(self.padding[:rows], queries, self.keys[:rows].mT).softmax(2)
        return torch.bmm(weights, self.values[:rows]), weights


class Encoded(NamedTuple):
    """`hidden` and `cells` are the decoder's first state, [layers, sentences, hidden]."""

    memory: AttentionMemory
    hidden: Tensor
    cells: Tensor


@dataclass
class _DecoderPass:
    packing: Packing
    dtype: torch.dtype
    padding: Tensor
    # Dropout on what each layer passes on; the top layer passes on the attentional output.
    masks: Tensor | None

    def _masked(self, values: Tensor, layer: int, step: int | None = None) -> Tensor:
        if self.masks is None:
            return values
        return values * (self.masks[layer] if step is None else self.mask_steps[layer][step])

    def forward(self, word_gates: Tensor, *rest: Tensor) -> Tensor:
        """`word_gates` is overwritten."""
        keys, values, self.first_hidden, first_cells, weights, biases, query_weight = rest
        sizes, (layers, _, width) = self.packing.sizes, first_cells.shape
        self.memory = AttentionMemory(keys, values, self.padding)
        self.weights, self.query_weight = weights.to(self.dtype), query_weight.to(self.dtype)
        self.mask_steps = [] if self.masks is None else [mask.split(sizes) for mask in self.masks]
        gates = [word_gates.detach().add_(biases[0]), *(bias.repeat(len(word_gates), 1) for bias in biases[1:])]
        self.runs = [LstmLayerRun(gates[i].view(-1, 4, width), first_cells[i], self.packing) for i in range(layers)]
        recurrent = [PackedWeight(weight, self.dtype) for weight in self.weights]
        query = PackedWeight(self.query_weight, self.dtype)
        self.attentional = word_gates.new_empty((len(word_gates), width))
        self.attention = []

        hidden, below = list(self.first_hidden), torch.zeros_like(first_cells[0])
        for step, attentional in enumerate(self.attentional.split(sizes)):
            rows = sizes[step]
            for layer, run in enumerate(self.runs):
                below = self._masked(hidden[layer - 1], layer - 1, step) if layer else below[:rows]
                run.gate_steps[step].add_(recurrent[layer](below, hidden[layer][:rows]).view(rows, 4, width))
                hidden[layer] = run.forward_step(step)
            context, attention = self.memory.attend(hidden[-1].unsqueeze(1))
            self.attention.append(attention)
            below = self._masked(tanh(query(hidden[-1]).add_(context.squeeze(1)), attentional), -1, step)
        self.outputs = self._masked(self.attentional, -1)
        return self.outputs.detach()

    def backward(self, output_gradient: Tensor) -> tuple[Tensor, ...]:
        combined, scores, first_hidden = self._back_through_time(output_gradient.clone())
        pad, shifted, top = self.packing.pad, self.packing.shifted, self.runs[-1].hidden
        gates = [run.gates.flatten(1) for run in self.runs]
        weights = torch.empty_like(self.weights, dtype=top.dtype)
        for layer, run in enumerate(self.runs):
            if layer:
                below = self._masked(self.runs[layer - 1].hidden, layer - 1)
            else:
                below = shifted(torch.zeros_like(first_hidden[0]), self.outputs)
            inputs = torch.cat([below, shifted(self.first_hidden[layer], run.hidden)], 1)
            weights[layer] = weight_gradient(inputs, gates[layer], self.dtype)
        return (
            gates[0],
            torch.bmm(pad(scores).mT, pad(top)),
            torch.bmm(pad(torch.cat(self.attention).squeeze(1)).mT, pad(combined)),
            first_hidden,
            torch.stack([run.cell_gradient for run in self.runs]),
            weights,
            torch.stack([gate.sum(0) for gate in gates]),
            weight_gradient(top, combined, self.dtype),
        )

    def _back_through_time(self, combined: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the gradients of the input of the last tanh, of the attention scores and of the first hidden state."""
        sizes, width = self.packing.sizes, combined.shape[1]
        recurrent = [PackedWeight(weight.T, self.dtype) for weight in self.weights]
        query = PackedWeight(self.query_weight.T, self.dtype)
        for run in self.runs:
            run.start_backward(torch.zeros_like(self.first_hidden[0]))
        slopes = self._masked(1 - self.attentional.square(), -1).split(sizes)
        hidden, steps, scores = torch.zeros_like(self.first_hidden), combined.split(sizes), []
        for step in reversed(range(len(sizes))):
            rows, gradient, attention = sizes[step], steps[step].mul_(slopes[step]), self.attention[step]
            by_position = torch.bmm(gradient.unsqueeze(1), self.memory.values[:rows].mT)
            scores.append(softmax_backward(by_position, attention))
            above = query(gradient).add_(torch.bmm(scores[-1], self.memory.keys[:rows]).squeeze(1))
            for layer in reversed(range(len(self.runs))):
                own = hidden[layer, :rows]
                both = recurrent[layer](self.runs[layer].backward_step(step, own.add_(above)).flatten(1))
                own.copy_(both[:, width:])
                above = self._masked(both[:, :width], layer - 1, step) if layer else both[:, :width]
            if step:
                steps[step - 1][:rows].add_(above)
        return combined, torch.cat(scores[::-1]).squeeze(1), hidden


class Decoder(nn.Module):
    def __init__(self, word_dim: int, hidden: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.dropout = dropout
        self.word_weight = nn.Parameter(torch.empty(word_dim, 4 * hidden))
        # Rows: the layer below (for the first layer, the last attentional output), then the layer's own state.
        self.weights = nn.Parameter(torch.empty(layers, 2 * hidden, 4 * hidden))
        self.biases = nn.Parameter(torch.empty(layers, 2, 4 * hidden))
        self.key_weight = nn.Parameter(torch.empty(hidden, hidden))
        self.value_weight = nn.Parameter(torch.empty(hidden, hidden))
        self.query_weight = nn.Parameter(torch.empty(hidden, hidden))

    def forward(self, words: Tensor, encoded: Encoded, packing: Packing, mode: Mode) -> Tensor:
        """The attentional output after each embedded word. `encoded` is in the order of `packing`."""
        memory = encoded.memory
        masks = mode.mask((len(self.weights), len(words), len(self.query_weight)), self.dropout, words)
        outputs: Tensor = run_pass(
            _DecoderPass(packing, mode.dtype, memory.padding, masks),
            linear(words, self.word_weight, mode),
            *(memory.keys, memory.values, encoded.hidden, encoded.cells),
            *(self.weights, self.biases.sum(1), self.query_weight),
        )
        return outputs
