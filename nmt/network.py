"""The whole encoder-decoder: source embedding, encoder, decoder and output layer."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from morphemb.vectors.vectors import Vectors
from nmt.characters import CharacterEmbedding
from nmt.decoder import Decoder, Encoded, Memory
from nmt.embeddings import RowTable, UnitEmbedding
from nmt.encoder import EncoderLayer
from nmt.output import OutputLayer
from nmt.packing import Packing
from nmt.passes import Mode, linear
from nmt.settings import Settings
from nmt.vocabulary import END, Vocabulary

INITIAL_RANGE = 0.1
# A batch with more tokens times hidden units goes through in parts, which bounds its activations to about 400 MB.
_CPU_PART_VALUES = 4_500_000

Sentences = Sequence[Sequence[str]]


class Network(nn.Module):
    """Sentences are lists of units, and a source is never empty. Weights are unset until initialised or loaded."""

    def __init__(self, settings: Settings, source: Vocabulary, target: Vocabulary, vectors: Vectors | None) -> None:
        super().__init__()
        self.settings, self.target_vocabulary = settings, target
        self.attention_scale = settings.hidden**-0.5 if settings.scaled_attention else 1
        self.source: CharacterEmbedding | UnitEmbedding
        if settings.source_units == "characters":
            self.source = CharacterEmbedding(source, settings.char_kernels)
        else:
            self.source = UnitEmbedding(source, settings.source_dim, settings.freeze, vectors, settings.compose_unseen)
        self.target = RowTable(len(target), settings.target_dim, settings.freeze_target)
        widths = [self.source.dim] + [settings.hidden] * (settings.layers - 1)
        self.encoder = nn.ModuleList(EncoderLayer(width, settings.hidden // 2) for width in widths)
        self.decoder = Decoder(settings.target_dim, settings.hidden, settings.layers, settings.dropout)
        self.output = OutputLayer(settings.hidden, len(target))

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

    def encode(self, sources: Sentences, mode: Mode) -> Encoded:
        lengths = np.array([len(sentence) for sentence in sources])
        packing = Packing(lengths, self.device)
        distinct: dict[str, int] = {}
        numbers = np.array([distinct.setdefault(unit, len(distinct)) for unit in chain.from_iterable(sources)])
        states = self.source(list(distinct), mode).index_select(0, packing.tensor(packing.pack(numbers)))
        hidden, cells = [], []
        for index, layer in enumerate(self.encoder):
            states = mode.dropout(states, self.settings.dropout if index else self.settings.embedding_dropout)
            states, last_hidden, last_cell = layer(states, packing, mode)
            hidden.append(last_hidden)
            cells.append(last_cell)
        weights = self.decoder.key_weight * self.attention_scale, self.decoder.value_weight
        keys, values = (packing.pad(linear(states, weight, mode), packing.order) for weight in weights)
        padding = np.where(np.arange(lengths.max()) < lengths[:, None, None], 0, -np.inf)
        memory, given_order = Memory(keys, values, torch.from_numpy(padding).to(keys)), packing.tensor(packing.rank)
        return Encoded(memory, *(torch.stack(state).index_select(1, given_order) for state in (hidden, cells)))

    def _teach(self, sources: Sentences, targets: Sentences, mode: Mode) -> tuple[Tensor, Tensor]:
        """Feed the decoder the references. Return its outputs, and the units that they should predict."""
        lengths = np.array([len(sentence) for sentence in targets])
        packing = Packing(lengths + 1, self.device)
        wanted = np.insert(self.target_vocabulary.numbers(chain.from_iterable(targets)), np.cumsum(lengths), END)
        encoded = self.encode([sources[index] for index in packing.order], mode)
        # Shifted by one, each sentence starts with the END of the one before.
        words = self.target(packing.tensor(packing.pack(np.roll(wanted, 1))))
        outputs = self.decoder(mode.dropout(words, self.settings.embedding_dropout), encoded, packing, mode)
        return outputs, packing.tensor(packing.pack(wanted))

    def learn(self, sources: Sentences, targets: Sentences, mode: Mode) -> Tensor:
        """Add the gradients of the loss per sentence, and return the summed loss."""
        values = sum(map(len, chain(sources, targets))) * self.settings.hidden
        parts = min(len(sources), -(-values // _CPU_PART_VALUES)) if self.device.type == "cpu" else 1
        losses = []
        for part in range(parts):
            outputs, wanted = self._teach(sources[part::parts], targets[part::parts], mode)
            loss, gradient = self.output.learn(outputs, wanted, 1 / len(sources), mode.dtype)
            outputs.backward(gradient)
            losses.append(loss)
        return torch.stack(losses).sum()

    @torch.no_grad()
    def score(self, sources: Sentences, targets: Sentences, mode: Mode) -> tuple[float, int]:
        """Return the summed loss, and how many target units are predicted."""
        return self.output.score(*self._teach(sources, targets, mode), mode.dtype)
