"""The whole encoder-decoder: source embedding, encoder, decoder and output layer."""

from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from morphemb.vectors.vectors import Vectors
from nmt.characters import CharacterEmbedding
from nmt.composed import ComposedEmbedding
from nmt.decoder import AttentionMemory, Decoder, Encoded
from nmt.embeddings import RowTable, UnitEmbedding
from nmt.encoder import EncoderLayer
from nmt.output import OutputLayer
from nmt.packing import Packing
from nmt.passes import Mode, linear
from nmt.settings import Settings
from nmt.vocabulary import END, Side, UnitLists, UnitVocabulary

INITIAL_RANGE = 0.1
# A batch with more tokens times hidden units goes through in parts, which bounds its activations to about 400 MB.
_CPU_PART_VALUES = 4_500_000


def _source_embedding(
    settings: Settings, side: Side, vectors: Vectors | None
) -> CharacterEmbedding | ComposedEmbedding | UnitEmbedding:
    if settings.source_units == "characters":
        return CharacterEmbedding(side.vocabulary, settings.char_kernels, settings.optimizer == "adam")
    if settings.source_units == "composed":
        return ComposedEmbedding(side.vocabulary, settings.source_dim, vectors)
    return UnitEmbedding(side.vocabulary, settings.source_dim, settings.freeze, vectors, settings.compose_unseen)


class Network(nn.Module):
    """Sentences are lists of units, and a source is never empty. Weights are unset until initialised or loaded."""

    def __init__(self, settings: Settings, source: Side, target: UnitVocabulary, vectors: Vectors | None) -> None:
        super().__init__()
        self.settings, self.target_vocabulary = settings, target
        self.attention_scale = settings.hidden**-0.5 if settings.scaled_attention else 1
        self.source = _source_embedding(settings, source, vectors)
        tied = not settings.target_dim
        self.target = None if tied else RowTable(len(target), settings.target_dim, settings.freeze_target)
        widths = [self.source.dim] + [settings.hidden] * (settings.layers - 1)
        self.encoder = nn.ModuleList(EncoderLayer(width, settings.hidden // 2) for width in widths)
        self.decoder = Decoder(
            settings.target_dim or settings.hidden, settings.hidden, settings.layers, settings.dropout
        )
        self.output = OutputLayer(settings.hidden, len(target), tied)
        if settings.lexical_shortcut:
            self.lexical_weight = nn.Parameter(torch.empty(self.source.dim, settings.hidden))

    @property
    def device(self) -> torch.device:
        return self.output.weight.device

    @property
    def size(self) -> int:
        return sum(weight.numel() for weight in self.parameters())

    @torch.no_grad()
    def initialize(self) -> None:
        generator = torch.Generator().manual_seed(self.settings.seed)
        for parameter in self.parameters():
            parameter.uniform_(-INITIAL_RANGE, INITIAL_RANGE, generator=generator)

    def embed_target(self, units: Tensor) -> Tensor:
        embedded: Tensor = self.output.embed(units) if self.target is None else self.target(units)
        return embedded

    def _drop_words(self, embedded: Tensor, mode: Mode) -> Tensor:
        mask = mode.mask((len(embedded), 1), self.settings.word_dropout, embedded)
        return mode.dropout(embedded if mask is None else embedded * mask, self.settings.embedding_dropout)

    def encode(self, sources: UnitLists, mode: Mode) -> Encoded:
        lengths = np.array([len(sentence) for sentence in sources])
        packing = Packing(lengths, self.device)
        distinct: dict[str, int] = {}
        numbers = np.array([distinct.setdefault(unit, len(distinct)) for unit in chain.from_iterable(sources)])
        embedded = self.source(list(distinct), mode).index_select(0, packing.tensor(packing.pack(numbers)))
        states = embedded = self._drop_words(embedded, mode)
        hidden, cells = [], []
        for index, layer in enumerate(self.encoder):
            inputs = mode.dropout(states, self.settings.dropout) if index else states
            outputs, last_hidden, last_cell = layer(inputs, packing, mode)
            if self.settings.layer_norm:
                outputs = nn.functional.layer_norm(outputs, outputs.shape[1:])
            states = (states + outputs) * 0.5**0.5 if self.settings.layer_norm and index else outputs
            hidden.append(last_hidden)
            cells.append(last_cell)
        weights = self.decoder.key_weight * self.attention_scale, self.decoder.value_weight
        keys, values = (linear(states, weight, mode) for weight in weights)
        if self.settings.lexical_shortcut:
            values = values + linear(embedded, self.lexical_weight, mode)
        keys, values = (packing.pad(part, packing.order) for part in (keys, values))
        padding = np.where(np.arange(lengths.max()) < lengths[:, None, None], 0, -np.inf)
        memory, given_order = (
            AttentionMemory(keys, values, torch.from_numpy(padding).to(keys)),
            packing.tensor(packing.rank),
        )
        return Encoded(memory, *(torch.stack(state).index_select(1, given_order) for state in (hidden, cells)))

    def _teacher_force(self, sources: UnitLists, targets: UnitLists, mode: Mode) -> tuple[Tensor, Tensor]:
        """Return the decoder's outputs when it is fed the references, and the units that they should predict."""
        lengths = np.array([len(sentence) for sentence in targets])
        packing = Packing(lengths + 1, self.device)
        wanted = np.insert(self.target_vocabulary.numbers(chain.from_iterable(targets)), np.cumsum(lengths), END)
        encoded = self.encode([sources[index] for index in packing.order], mode)
        # The inputs are the targets shifted by one, so each sentence starts with the END of the one before.
        words = self.embed_target(packing.tensor(packing.pack(np.roll(wanted, 1))))
        outputs = self.decoder(self._drop_words(words, mode), encoded, packing, mode)
        return outputs, packing.tensor(packing.pack(wanted))

    def learn(self, sources: UnitLists, targets: UnitLists, mode: Mode, scale: float | None = None) -> Tensor:
        """Add the gradients of the loss per sentence, or of `scale` times the summed loss, and return that sum."""
        scale = 1 / len(sources) if scale is None else scale
        values = sum(map(len, chain(sources, targets))) * self.settings.hidden
        parts = min(len(sources), -(-values // _CPU_PART_VALUES)) if self.device.type == "cpu" else 1
        losses = []
        for part in range(parts):
            outputs, wanted = self._teacher_force(sources[part::parts], targets[part::parts], mode)
            smoothing = self.settings.label_smoothing
            losses.append(self.output.learn(outputs, wanted, scale, smoothing, mode.dtype))
        return torch.stack(losses).sum()

    @torch.no_grad()
    def score(self, sources: UnitLists, targets: UnitLists, mode: Mode) -> tuple[float, int]:
        """Return the summed loss, and how many target units are predicted."""
        return self.output.score(*self._teacher_force(sources, targets, mode), mode.dtype)
