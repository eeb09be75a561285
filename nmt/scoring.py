"""The decoder run one step at a time, for search.

The recurrence is always float32. Rounding there would be fed back and grow, and a translation could then depend on
its batch. Only the output layer, which feeds nothing back, has an 8-bit form.
"""

import copy

import numpy as np
import torch
from torch import Tensor, nn

from nmt.decoder import AttentionMemory
from nmt.lstm import cell_step, tanh
from nmt.network import Network
from nmt.passes import Mode
from nmt.products import PackedWeight, QuantizedWeight, uses_onednn
from nmt.search import Extensions, places_in_runs
from nmt.vocabulary import END, UnitLists

# The likeliest words lie in the blocks with the largest maxima, which are far cheaper to find than a top k.
_BLOCK = 64
# Rescored beyond those needed, as 8-bit logits may rank close units wrongly.
_SPARE_UNITS = 2
# So many rows of logits stay in a CPU's cache between the passes over them.
_CPU_ROWS, _GPU_ROWS = 128, 2048


class SearchWeights:
    """A network's decoder, laid out for search."""

    @torch.no_grad()
    def __init__(self, network: Network, exact: bool) -> None:
        self.network = network
        decoder, output = network.decoder, network.output.matrix()
        self.dtype = output.dtype
        weights = [torch.cat([decoder.word_weight, decoder.weights[0]]), *decoder.weights[1:]]
        biases = decoder.biases.sum(1)
        self.layers = [PackedWeight(weight, self.dtype, bias) for weight, bias in zip(weights, biases, strict=True)]
        self.query = PackedWeight(decoder.query_weight, self.dtype)
        self._vocabulary = output.shape[1]
        whole_blocks = nn.functional.pad(output, (0, -self._vocabulary % _BLOCK))
        weight, self._bias = whole_blocks[:-1], whole_blocks[-1].clone()
        self._bias[self._vocabulary :] = -1e30
        self._output: PackedWeight | QuantizedWeight
        if exact or not uses_onednn(weight):
            self._output = PackedWeight(weight, self.dtype, self._bias, _CPU_ROWS)
        else:
            self._unit_rows = weight.T.contiguous()
            self._output = QuantizedWeight(self._unit_rows.T, self._bias, _CPU_ROWS)

    def with_own_buffers(self) -> "SearchWeights":
        """A copy that shares the weights, for one search to use while others run."""
        other = copy.copy(self)
        other.layers, other.query = [layer.with_own_buffer() for layer in self.layers], self.query.with_own_buffer()
        if isinstance(self._output, PackedWeight):
            other._output = self._output.with_own_buffer()
        return other

    def likeliest(self, attentional: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Return at least `count` of the likeliest units, their log-probabilities, and that of END."""
        logits = self._output(attentional)
        if isinstance(self._output, QuantizedWeight):
            # These few hold most of the probability, so with their exact logits little error is left.
            units = self._largest(logits, count + _SPARE_UNITS)
            rows = nn.functional.embedding(units, self._unit_rows)
            logits.scatter_(1, units, rows.mul_(attentional.unsqueeze(1)).sum(2).add_(self._bias[units]))
        else:
            units = self._largest(logits, count)
        scores = torch.log_softmax(logits, 1, out=logits)
        return units, scores.gather(1, units), scores[:, END].clone()

    def _largest(self, logits: Tensor, count: int) -> Tensor:
        blocks = logits.unflatten(1, (-1, _BLOCK))
        chosen = blocks.amax(2).topk(min(count, blocks.shape[1])).indices
        candidates = blocks.gather(1, chosen.unsqueeze(2).expand(-1, -1, _BLOCK)).flatten(1)
        places = candidates.topk(min(count, self._vocabulary)).indices
        units: Tensor = chosen.gather(1, places // _BLOCK) * _BLOCK + places % _BLOCK
        return units


class BatchScorer:
    """The states of a batch's live hypotheses. `attention` is that of the last step. Use it without autograd."""

    def __init__(self, weights: SearchWeights, sources: UnitLists) -> None:
        self._weights = weights.with_own_buffers()
        self._memory, hidden, cells = weights.network.encode(sources, Mode(weights.dtype))
        self._in_memory = np.arange(len(sources))
        # The attentional output, then each layer's hidden state, then each layer's cell.
        self._states = [torch.zeros_like(hidden[0]), *hidden, *cells]

    def _tensor(self, indices: np.ndarray) -> Tensor:
        return torch.from_numpy(indices).to(self._memory.keys.device)

    def extend(self, parents: np.ndarray, units: np.ndarray, sentences: np.ndarray, count: int) -> Extensions:
        weights, rows = self._weights, self._tensor(parents)
        self._states = feed, *states = [state.index_select(0, rows) for state in self._states]
        below = [weights.network.embed_target(self._tensor(units)), feed]
        for layer, hidden, cell in zip(weights.layers, states, states[len(weights.layers) :], strict=False):
            cell_step(layer(*below, hidden).unflatten(1, (4, -1)), cell, cell, hidden, hidden)
            below = [hidden]
        context, self.attention = self._attend(below[0], sentences)
        tanh(weights.query(below[0]).add_(context), feed)
        parts = [weights.likeliest(part, count) for part in feed.split(_CPU_ROWS if feed.is_cpu else _GPU_ROWS)]
        columns = [*map(torch.cat, zip(*parts, strict=True)), self.attention.argmax(1)]
        return Extensions(*(column.cpu().numpy() for column in columns))

    def _attend(self, top: Tensor, sentences: np.ndarray) -> tuple[Tensor, Tensor]:
        starts, _, places = places_in_runs(sentences)
        if len(starts) < 0.75 * len(self._in_memory):
            kept = self._tensor(np.searchsorted(self._in_memory, sentences[starts]))
            self._memory = AttentionMemory(*(part.index_select(0, kept) for part in self._memory))
            self._in_memory = sentences[starts]
        width = int(places.max()) + 1
        slots = self._tensor(np.searchsorted(self._in_memory, sentences) * width + places)
        queries = top.new_zeros((len(self._in_memory) * width, top.shape[1])).index_copy_(0, slots, top)
        context, attention = self._memory.attend(queries.unflatten(0, (-1, width)))
        return context.flatten(0, 1).index_select(0, slots), attention.flatten(0, 1).index_select(0, slots)
