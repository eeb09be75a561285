"""A bidirectional LSTM encoder, and an LSTM decoder with Luong's "general" attention and input feeding.

    scores = top . (state @ key_weight)
    attentional = tanh(sum(softmax(scores) * (state @ value_weight)) + top @ query_weight)

`top` is the top layer's hidden state and `state` an encoder state. Luong's two matrices are applied to the encoder's
states once, before the loop. Gates are stored in the order output, input, forget, candidate.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from nmt.data.vocabulary import PADDING
from nmt.models.embeddings.source import SourceEmbedding, Sources
from nmt.models.embeddings.units import UnitEmbedding
from nmt.models.model import DecoderState, Model, padding_scores
from nmt.ops.mode import Mode
from nmt.ops.packing import Packing
from nmt.ops.reused import ReusedMatrix
from nmt.settings import ModelSettings

# Added to a gate, this opens it fully, and subtracted it shuts it.
_SATURATED = 100.0


def _tanh(values: Tensor) -> Tensor:
    # On a CPU, torch's sigmoid is four times as fast as its tanh.
    return (values * 2).sigmoid() * 2 - 1 if values.is_cpu else values.tanh()


class EncoderLayer(nn.Module):
    """Both directions, by torch's own LSTM, which is cuDNN's or oneDNN's.

    A packed sequence would have shapes that depend on the data, and oneDNN takes none. So the padding goes in too, with
    an extra input that shuts the input gate and opens the forget gate. The cell then passes over it unchanged.
    """

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.input_weight = nn.Parameter(torch.empty(2, inputs, 4 * width))
        self.recurrent_weight = nn.Parameter(torch.empty(2, width, 4 * width))
        # torch's LSTM, which the paper used, sums two biases. One would learn at half their pace.
        self.biases = nn.Parameter(torch.empty(2, 2, 4 * width))

    def _torch_weights(self, extra: int, dtype: torch.dtype) -> list[Tensor]:
        width = self.recurrent_weight.shape[1]
        holding = self.biases.new_zeros((2, extra, 4, width))
        holding[:, 0, 1], holding[:, 0, 2] = -_SATURATED, _SATURATED
        parts = torch.cat([self.input_weight, holding.flatten(2)], 1), self.recurrent_weight
        rolled = (part.to(dtype).roll(-width, 2).flatten(1) for part in parts)
        # One at a time, since only a single matrix is transposed in blocks, which is four times as fast.
        matrices = [own.view(-1, 4 * width).T.flatten() for side in zip(*rolled, strict=True) for own in side]
        # cuDNN wants one buffer, with the matrices of both directions before the biases.
        flat = torch.cat([*matrices, self.biases.to(dtype).roll(-width, 2).flatten()])
        shapes = [part.mT.shape[1:] for part in parts] * 2 + [self.biases.shape[2:]] * 4
        pieces = flat.split([shape.numel() for shape in shapes])
        return [pieces[index].view(shapes[index]) for index in (0, 1, 4, 5, 2, 3, 6, 7)]

    def forward(self, inputs: Tensor, is_padding: Tensor, mode: Mode) -> tuple[Tensor, Tensor, Tensor]:
        """Return every position's state, and each sentence's last hidden state and cell, with the directions joined."""
        # Tensor cores want a multiple of eight inputs.
        width, extra = self.recurrent_weight.shape[1], 8 - inputs.shape[2] % 8
        marks = is_padding.unsqueeze(2).expand(-1, -1, extra)
        marked = torch.cat([inputs.to(mode.dtype), marks.to(mode.dtype)], 2)
        weights = mode.derived(self, lambda: self._torch_weights(extra, mode.dtype))
        zeros = marked.new_zeros((2, len(inputs), width))
        found = torch.lstm(marked, (zeros, zeros), weights, True, 1, 0.0, torch.is_grad_enabled(), True, True)
        states, hidden, cells = (part.to(inputs.dtype) for part in found)
        last = (~is_padding).sum(1).sub_(1).view(-1, 1, 1).expand(-1, 1, width)
        return states, torch.cat([states.gather(1, last).squeeze(1), hidden[1]], 1), torch.cat(cells.unbind(), 1)


class Decoder(nn.Module):
    def __init__(self, word_dim: int, hidden: int, layers: int) -> None:
        super().__init__()
        self.word_weight = nn.Parameter(torch.empty(word_dim, 4 * hidden))
        # Rows: the layer below (for the first layer, the last attentional output), then the layer's own state.
        self.weights = nn.Parameter(torch.empty(layers, 2 * hidden, 4 * hidden))
        self.biases = nn.Parameter(torch.empty(layers, 2, 4 * hidden))
        self.key_weight = nn.Parameter(torch.empty(hidden, hidden))
        self.value_weight = nn.Parameter(torch.empty(hidden, hidden))
        self.query_weight = nn.Parameter(torch.empty(hidden, hidden))


class _StepWeights(NamedTuple):
    layers: list[ReusedMatrix]
    biases: Sequence[Tensor]
    query: ReusedMatrix


class _Memory(NamedTuple):
    keys: ReusedMatrix
    values: ReusedMatrix
    padding: Tensor

    @classmethod
    def of(cls, state: DecoderState) -> "_Memory":
        keys, values, padding = state.memory
        return cls(ReusedMatrix(keys.mT), ReusedMatrix(values), padding)


def _cell(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """Return the new hidden state and cell."""
    output, input_, forget, candidate = gates.chunk(4, 1)
    cell = torch.addcmul(forget.sigmoid() * cell, input_.sigmoid(), _tanh(candidate))
    return output.sigmoid() * _tanh(cell), cell


class LstmModel(Model):
    """A hypothesis holds its attentional output, and then the hidden state and the cell of each layer."""

    def __init__(self, settings: ModelSettings, source: SourceEmbedding, target_units: int) -> None:
        super().__init__(settings, source, target_units)
        self.attention_scale = settings.hidden**-0.5 if settings.scaled_attention else 1
        # The scale is for a table's small rows. A word that is built from parts is large, and would saturate the gates.
        self._source_scale = settings.embedding_scale if isinstance(source, UnitEmbedding) else 1
        widths = [source.dim] + [settings.hidden] * (settings.layers - 1)
        self.encoder = nn.ModuleList(EncoderLayer(width, settings.hidden // 2) for width in widths)
        self.decoder = Decoder(settings.target_dim or settings.hidden, settings.hidden, settings.layers)
        if settings.lexical_shortcut:
            self.lexical_weight = nn.Parameter(torch.empty(source.dim, settings.hidden))

    def state_bound(self) -> float:
        return 1.0

    def _words(self, embedded: Tensor, scale: float, mode: Mode) -> Tensor:
        return self.drop_words(embedded if scale == 1 else embedded * scale, mode)

    def encode(self, sources: Sources, mode: Mode) -> DecoderState:
        settings, is_padding, lasts = self.settings, sources.numbers == PADDING, []
        embedded, packing = self.embed_source(sources, mode)
        states = embedded = self._words(embedded, self._source_scale, mode)
        for index, layer in enumerate(self.encoder):
            inputs = mode.dropout(states, settings.dropout) if index else states
            padded, *last = layer(packing.pad(inputs), is_padding, mode)
            outputs = packing.pack(padded)
            if settings.layer_norm:
                outputs = nn.functional.layer_norm(outputs, outputs.shape[1:])
            states = (states + outputs) * 0.5**0.5 if settings.layer_norm and index else outputs
            lasts += last
        weights = self.decoder.key_weight * self.attention_scale, self.decoder.value_weight
        keys, values = (mode.linear(states, weight).to(states.dtype) for weight in weights)
        if settings.lexical_shortcut:
            values = values + mode.linear(embedded, self.lexical_weight)
        memory = [
            packing.pad(keys),
            packing.pad(values + self.lexical_prior(sources, packing, mode)),
            padding_scores(sources, keys),
        ]
        return DecoderState(memory, [torch.zeros_like(lasts[0]), *lasts], Packing(packing.sentences, 1))

    def forward(self, sources: Sources, previous: Tensor, mode: Mode) -> Tensor:
        state, running = self.encode(sources, mode), previous.T != PADDING
        # The sentences still running at a step are the first ones, as the longest come first.
        by_step = Packing.of(running, mode.padded)
        sizes = [len(previous)] * len(running) if mode.padded else running.sum(1).tolist()
        words = self._word_gates(by_step.pack(previous.T).clamp(min=0), mode)
        shape = self.settings.layers, len(words), self.settings.hidden
        masks = mode.mask(shape, self.settings.dropout, state.hypotheses[0])
        step_masks = [None] * len(sizes) if masks is None else masks.split(sizes, 1)
        weights, memory, outputs = self._step_weights(mode), _Memory.of(state), []
        for gates, step_mask in zip(words.split(sizes), step_masks, strict=True):
            if len(gates) < state.packing.sentences:
                state.hypotheses = [part[: len(gates)] for part in state.hypotheses]
                state.packing = Packing(len(gates), 1)
            outputs.append(self._advance(state, gates, weights, memory, step_mask)[0])
        return by_step.pad(torch.cat(outputs)).transpose(0, 1)

    def step(self, state: DecoderState, units: Tensor, mode: Mode) -> tuple[Tensor, Tensor]:
        if mode.padded:
            gates = self._word_gates(units, mode)
        else:
            # Most hypotheses end in one of a few units.
            distinct, places = units.unique(return_inverse=True)
            gates = self._word_gates(distinct, mode).index_select(0, places)
        return self._advance(state, gates, self._step_weights(mode), _Memory.of(state), None)

    def _word_gates(self, units: Tensor, mode: Mode) -> Tensor:
        """The part of the first layer's gates that needs no recurrence."""
        words = self._words(self.embed_target(units, mode), self.settings.embedding_scale, mode)
        return mode.linear(words, self.decoder.word_weight) + self.decoder.biases[0].sum(0)

    def _step_weights(self, mode: Mode) -> _StepWeights:
        def make() -> _StepWeights:
            layers = list(map(ReusedMatrix, self.decoder.weights.to(mode.dtype).unbind()))
            query = ReusedMatrix(self.decoder.query_weight.to(mode.dtype))
            return _StepWeights(layers, self.decoder.biases.sum(1).unbind(), query)

        return mode.derived(self.decoder, make)

    def _advance(
        self, state: DecoderState, word_gates: Tensor, weights: _StepWeights, memory: _Memory, masks: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """One step, of training or of search. `masks` is the dropout on what each layer passes on."""
        below, *earlier = state.hypotheses
        later: list[Tensor] = []
        for layer, (weight, bias) in enumerate(zip(weights.layers, (word_gates, *weights.biases[1:]), strict=True)):
            if layer:
                below = later[-2] if masks is None else later[-2] * masks[layer - 1]
            later += _cell(weight(torch.cat([below, earlier[2 * layer]], 1)) + bias, earlier[2 * layer + 1])
        top, packing = later[-2], state.packing
        attention = (memory.keys(packing.pad(top)) + memory.padding[: packing.sentences]).softmax(2)
        attentional = _tanh(packing.pack(memory.values(attention)) + weights.query(top))
        state.hypotheses = [attentional if masks is None else attentional * masks[-1], *later]
        return state.hypotheses[0], packing.pack(attention.detach())
