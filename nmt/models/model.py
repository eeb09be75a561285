"""The interface of a translation model. Training, search and copying know nothing else of one.

A model takes tensors. `forward` reads whole targets, for training. `encode`, `step` and `reorder` write one unit at a
time, for search. Both give states, from which the output layer predicts the next unit.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from nmt.data.vocabulary import PADDING
from nmt.models.embeddings.source import RowTable, SourceEmbedding, Sources
from nmt.models.output import OutputLayer
from nmt.ops.mode import Mode
from nmt.ops.packing import Packing
from nmt.settings import ModelSettings

INITIAL_RANGE = 0.1
_PRIOR_DROPOUT = 0.1


@dataclass
class DecoderState:
    """Each tensor of `memory` has a row for each sentence, and each of `hypotheses` one for each row of `packing`."""

    memory: list[Tensor]
    hypotheses: list[Tensor]
    packing: Packing
    steps: int = 0


class Model(nn.Module, ABC):
    """Weights are unset until initialised or loaded. Every source has at least one unit."""

    def __init__(self, settings: ModelSettings, source: SourceEmbedding, target_units: int) -> None:
        super().__init__()
        self.settings, self.source = settings, source
        tied = not settings.target_dim
        self.target = None if tied else RowTable(target_units, settings.target_dim, settings.freeze_target)
        self.output = OutputLayer(settings.hidden, target_units, tied)

    @abstractmethod
    def forward(self, sources: Sources, previous: Tensor, mode: Mode) -> Tensor:
        """The state after each unit of `previous`, which is [sentences, positions], longest first, with PADDING."""

    @abstractmethod
    def encode(self, sources: Sources, mode: Mode) -> DecoderState:
        """The state before the first step, with one hypothesis for each sentence."""

    @abstractmethod
    def step(self, state: DecoderState, units: Tensor, mode: Mode) -> tuple[Tensor, Tensor]:
        """Add a unit to each hypothesis, in place. Return their states, and their attention over the source."""

    def reorder(self, state: DecoderState, parents: Tensor, packing: Packing, sentences: Tensor | None = None) -> None:
        """Replace the hypotheses by copies of `parents`, laid out by `packing`. Keep only `sentences`, if given."""
        state.hypotheses, state.packing = [part.index_select(0, parents) for part in state.hypotheses], packing
        if sentences is not None:
            state.memory = [part.index_select(0, sentences) for part in state.memory]

    @abstractmethod
    def state_bound(self) -> float:
        """Hardly any value of a state is larger than this."""

    @torch.no_grad()
    def initialize(self, generator: torch.Generator) -> None:
        for _, weight in sorted(self.named_parameters(), key=lambda item: item[0].startswith("output.")):
            weight.uniform_(-INITIAL_RANGE, INITIAL_RANGE, generator=generator)

    @property
    def device(self) -> torch.device:
        return self.output.weight.device

    @property
    def size(self) -> int:
        return sum(weight.numel() for weight in self.parameters())

    def embed_source(self, sources: Sources, mode: Mode) -> tuple[Tensor, Packing]:
        """A row for each unit, and their packing."""
        packing = Packing.of(sources.numbers != PADDING, mode.padded)
        numbers = packing.pack(sources.numbers).clamp(min=0)
        if mode.padded:
            return self.source(sources.features, numbers, mode), packing
        distinct, places = numbers.unique(return_inverse=True)
        return self.source(sources.features, distinct, mode).index_select(0, places), packing

    def embed_target(self, units: Tensor, mode: Mode) -> Tensor:
        embedded: Tensor = self.output.embed(units, mode) if self.target is None else self.target(units, mode)
        return embedded

    def lexical_prior(self, sources: Sources, packing: Packing, mode: Mode) -> Tensor | float:
        """For each source unit, the output layer's vectors of its likely translations, summed.

        Attention adds this to a state, and so raises those units' logits, at no cost in the output layer.
        """
        if sources.translations is None:
            return 0.0
        numbers = sources.numbers.clamp(min=0)
        folds = (numbers.sum(1, keepdim=True) % sources.translations.shape[1]).expand_as(numbers)
        units, chances = sources.translations[packing.pack(numbers), packing.pack(folds)].unbind(1)
        # The root keeps a second or third translation from vanishing beside the first.
        weights = mode.dropout(chances.sqrt(), _PRIOR_DROPOUT).mul_(self.settings.lexical_prior)
        if mode.padded:
            distinct, places = torch.arange(self.output.weight.shape[1], device=self.device), units.long()
        else:
            distinct, places = units.long().unique(return_inverse=True)
        vectors = self.output.embed(distinct, mode)
        return nn.functional.embedding_bag(places, vectors, mode="sum", per_sample_weights=weights.to(vectors.dtype))

    def drop_words(self, embedded: Tensor, mode: Mode) -> Tensor:
        mask = mode.mask((len(embedded), 1), self.settings.word_dropout, embedded)
        return mode.dropout(embedded if mask is None else embedded * mask, self.settings.embedding_dropout)


def padding_scores(sources: Sources, like: Tensor) -> Tensor:
    """What attention adds to its scores, [sentences, 1, positions]: -inf at the padding."""
    return like.new_zeros(sources.numbers.shape).masked_fill_(sources.numbers == PADDING, -torch.inf).unsqueeze(1)
