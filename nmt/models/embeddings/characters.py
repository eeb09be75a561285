"""Words from their characters: a convolution, the maximum over positions, and highway layers (Kim et al. 2016)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from nmt.data.vocabulary import END, UNKNOWN, UnitVocabulary
from nmt.models.embeddings.source import SourceEmbedding, UnitFeatures
from nmt.ops.mode import Mode

CHARACTER_DIM = 25
KERNEL_WIDTH = 6
HIGHWAY_LAYERS = 2
# Gates start mostly shut, so that a highway layer starts near the identity.
GATE_BIAS = -2.0
# Words are cut or padded to this many symbols, the start and end marks included.
WORD_SYMBOLS = 35


class CharacterEmbedding(SourceEmbedding):
    def __init__(self, alphabet: UnitVocabulary, kernels: int, under_adam: bool) -> None:
        super().__init__()
        # Adam moves every weight about equally far. Over so many inputs of one sign, that would saturate the layer.
        self.highway_scale = kernels**-0.5 if under_adam else 1
        self.dim, self.alphabet = kernels, alphabet
        # The last row is the start mark.
        self.symbols = nn.Parameter(torch.empty(len(alphabet) + 1, CHARACTER_DIM))
        self.kernels = nn.Parameter(torch.empty(KERNEL_WIDTH * CHARACTER_DIM, kernels))
        self.kernel_bias = nn.Parameter(torch.empty(kernels))
        # Columns: the transform, then the gate.
        self.highway_weights = nn.Parameter(torch.empty(HIGHWAY_LAYERS, kernels, 2 * kernels))
        self.highway_biases = nn.Parameter(torch.empty(HIGHWAY_LAYERS, 2 * kernels))

    def _describe(self, units: Sequence[str], training: bool) -> list[np.ndarray]:
        """Each word's symbols, and how many of them matter."""
        words = [word[: WORD_SYMBOLS - 2] for word in units]
        lengths = np.array([len(word) for word in words])
        # One window of pure padding gives the same maximum as the many that a full-width word would have.
        widths = np.minimum(WORD_SYMBOLS, lengths + 2 + KERNEL_WIDTH)
        width = widths.max()
        start, padding = len(self.alphabet), len(self.alphabet) + 1
        spelled = np.full((len(words), width), padding, np.int32)
        spelled[:, 0] = start
        spelled[:, 1:][np.arange(width - 1) < lengths[:, None]] = self.alphabet.numbers("".join(words))
        spelled[np.arange(len(words)), lengths + 1] = END
        return [spelled, widths]

    def forward(self, features: UnitFeatures, numbers: Tensor, mode: Mode) -> Tensor:
        spelled, widths = (part[numbers] for part in features)
        if not mode.padded:
            spelled = spelled[:, : int(widths.max())]
        with_padding = nn.functional.pad(self.symbols, (0, 0, 0, 1))
        windows = nn.functional.embedding(spelled.unfold(1, KERNEL_WIDTH, 1), with_padding)
        responses = mode.linear(windows.view(-1, len(self.kernels)), self.kernels).view(len(numbers), -1, self.dim)
        words = (responses.max(1).values + self.kernel_bias).tanh()
        for weight, bias in zip(self.highway_weights, self.highway_biases, strict=True):
            transform, gate = (mode.linear(words * self.highway_scale, weight) + bias).chunk(2, 1)
            words = words.lerp(transform.relu(), (gate + GATE_BIAS).sigmoid())
        return words

    def start_new_rows(self, known: int) -> None:
        self.symbols[-1] = self.symbols[known]
        self.symbols[known:-1] = self.symbols[UNKNOWN]
