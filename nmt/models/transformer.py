"""A pre-norm Transformer with sinusoidal positions and no biases, which learns well from little text.

Training and search run the same decoder layers. They differ only in where self-attention finds the earlier positions.
"""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from nmt.data.vocabulary import PADDING
from nmt.models.embeddings.source import SourceEmbedding, Sources
from nmt.models.model import DecoderState, Model, padding_scores
from nmt.ops.attention import attend, attention_weights, join_heads, split_heads
from nmt.ops.mode import Mode
from nmt.ops.packing import Packing
from nmt.settings import ModelSettings

# A matrix starts with a deviation of this over the root of its inputs.
_INITIAL_DEVIATION = 0.6
# The last gains start lower, which keeps the first logits small.
_OUTPUT_GAIN = 0.5
_LARGEST_NORMALIZED = 4.5

# From a layer's queries, keys and values, side by side, to its contexts.
SelfAttention = Callable[[Tensor], Tensor]


def _matrix(inputs: int, outputs: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(inputs, outputs))


def _normalized(values: Tensor, gain: Tensor | None = None) -> Tensor:
    return nn.functional.layer_norm(values, values.shape[-1:], gain)


def _self_attention(projected: Tensor, packing: Packing, heads: int, padding: Tensor | None) -> Tensor:
    """With no `padding` it is causal, and the padding, which comes last, is hidden by that."""
    queries, keys, values = split_heads(packing.pad(projected), heads, 3)
    return packing.pack(join_heads(attend(queries, keys, values, padding), projected.dtype))


class Layer(nn.Module):
    """Self-attention, then attention to the source if it is a decoder's, then a feed-forward network."""

    def __init__(self, settings: ModelSettings, reads_source: bool) -> None:
        super().__init__()
        hidden, self.dropout = settings.hidden, settings.dropout
        self.gains = nn.ParameterList(torch.empty(hidden) for _ in range(2 + reads_source))
        self.attention_in, self.attention_out = _matrix(hidden, 3 * hidden), _matrix(hidden, hidden)
        inner = settings.feed_forward * hidden
        self.expanding, self.contracting = _matrix(hidden, inner), _matrix(inner, hidden)
        if reads_source:
            self.query_weight, self.key_weight, self.value_weight, self.source_out = (
                _matrix(hidden, hidden) for _ in range(4)
            )

    def forward(
        self, states: Tensor, attend_self: SelfAttention, attend_source: Callable[[Tensor], Tensor] | None, mode: Mode
    ) -> Tensor:
        blocks = [(self.attention_in, attend_self, self.attention_out)]
        if attend_source is not None:
            blocks.append((self.query_weight, attend_source, self.source_out))
        blocks.append((self.expanding, torch.relu_, self.contracting))
        for gain, (first, between, second) in zip(self.gains, blocks, strict=True):
            change = mode.linear(between(mode.linear(_normalized(states, gain), first)), second)
            states = states + mode.dropout(change, self.dropout)
        return states


class TransformerModel(Model):
    """The memory is each decoder layer's keys and values, and the padding. A hypothesis holds each layer's cache."""

    def __init__(self, settings: ModelSettings, source: SourceEmbedding, target_units: int) -> None:
        super().__init__(settings, source, target_units)
        hidden = settings.hidden
        self.source_weight = None if source.dim == hidden else _matrix(source.dim, hidden)
        self.target_weight = None if settings.target_dim in (0, hidden) else _matrix(settings.target_dim, hidden)
        self.encoder = nn.ModuleList(Layer(settings, False) for _ in range(settings.layers))
        self.decoder = nn.ModuleList(Layer(settings, True) for _ in range(settings.decoder_layers or settings.layers))
        self.memory_gain, self.output_gain = (nn.Parameter(torch.empty(hidden)) for _ in range(2))

    @torch.no_grad()
    def initialize(self, generator: torch.Generator) -> None:
        super().initialize(generator)
        for name, weight in self.named_parameters():
            if "gain" in name:
                weight.fill_(_OUTPUT_GAIN if weight is self.output_gain else 1)
            elif not name.startswith(("source.", "target.", "output.")):
                weight.normal_(0, _INITIAL_DEVIATION / math.sqrt(len(weight)), generator=generator)

    def state_bound(self) -> float:
        return _LARGEST_NORMALIZED * float(self.output_gain.detach().abs().max())

    def _words(self, embedded: Tensor, weight: Tensor | None, mode: Mode) -> Tensor:
        """Any kind of embedding, at the model's width and unit variance."""
        projected = embedded if weight is None else mode.linear(embedded, weight).to(embedded.dtype)
        return self.drop_words(_normalized(projected), mode)

    def positions(self, start: int, stop: int, like: Tensor) -> Tensor:
        half = self.settings.hidden // 2
        steps, waves = (torch.arange(*ends, dtype=like.dtype, device=like.device) for ends in ((start, stop), (half,)))
        angles = steps[:, None] * (waves * (-math.log(10_000) / half)).exp()
        return torch.cat([angles.sin(), angles.cos()], 1)

    def _placed(self, words: Tensor, packing: Packing) -> Tensor:
        return words + self.positions(0, packing.width, words).index_select(0, packing.places(words.device))

    def encode(self, sources: Sources, mode: Mode) -> DecoderState:
        heads, (embedded, packing) = self.settings.heads, self.embed_source(sources, mode)
        words = self._words(embedded, self.source_weight, mode)
        states, padding = self._placed(words, packing), padding_scores(sources, words).unsqueeze(1)
        attend_self = partial(_self_attention, packing=packing, heads=heads, padding=padding)
        for layer in self.encoder:
            states = layer(states, attend_self, None, mode)
        states = _normalized(states, self.memory_gain)
        contents, memory = states + words if self.settings.lexical_shortcut else states, []
        contents = contents + self.lexical_prior(sources, packing, mode)
        for layer in self.decoder:
            assert isinstance(layer, Layer)
            for inputs, weight in ((states, layer.key_weight), (contents, layer.value_weight)):
                memory.append(split_heads(packing.pad(mode.linear(inputs, weight)), heads)[0].contiguous())
        caches = [padding.new_empty((packing.sentences, 0, 2, heads, words.shape[1] // heads)) for _ in self.decoder]
        return DecoderState([*memory, padding], caches, Packing(packing.sentences, 1))

    def forward(self, sources: Sources, previous: Tensor, mode: Mode) -> Tensor:
        heads, (*memory, padding) = self.settings.heads, self.encode(sources, mode).memory
        packing = Packing.of(previous != PADDING, mode.padded)
        embedded = self.embed_target(packing.pack(previous).clamp(min=0), mode)
        states = self._placed(self._words(embedded, self.target_weight, mode), packing)

        def attend_source(index: int, queries: Tensor) -> Tensor:
            keys, values = memory[2 * index : 2 * index + 2]
            contexts = attend(split_heads(packing.pad(queries), heads)[0], keys, values, padding)
            return packing.pack(join_heads(contexts, queries.dtype))

        attend_self = partial(_self_attention, packing=packing, heads=heads, padding=None)
        for index, layer in enumerate(self.decoder):
            states = layer(states, attend_self, partial(attend_source, index), mode)
        return packing.pad(_normalized(states, self.output_gain))

    def step(self, state: DecoderState, units: Tensor, mode: Mode) -> tuple[Tensor, Tensor]:
        heads, packing, (*memory, padding), attention = self.settings.heads, state.packing, state.memory, []
        words = self._words(self.embed_target(units, mode), self.target_weight, mode)
        states = words + self.positions(state.steps, state.steps + 1, words)

        def attend_cache(index: int, projected: Tensor) -> Tensor:
            query, new = projected.view(len(units), 1, 3, heads, -1).tensor_split([1], 2)
            state.hypotheses[index] = torch.cat([state.hypotheses[index], new], 1)
            keys, values = state.hypotheses[index].transpose(1, 3).unbind(2)
            return nn.functional.scaled_dot_product_attention(query[:, 0].transpose(1, 2), keys, values).flatten(1)

        def attend_source(index: int, queries: Tensor) -> Tensor:
            # Fused attention would not give its weights, which copying needs.
            attention.append(attention_weights(split_heads(packing.pad(queries), heads)[0], memory[2 * index], padding))
            return packing.pack(join_heads(attention[-1] @ memory[2 * index + 1], queries.dtype))

        for index, layer in enumerate(self.decoder):
            states = layer(states, partial(attend_cache, index), partial(attend_source, index), mode)
        state.steps += 1
        return _normalized(states, self.output_gain), packing.pack(torch.stack(attention).mean((0, 2)))
