"""What mining and filtering both ask of sentences: whether they repeat, are translated, and have fitting lengths."""

import numpy as np

from morphemb.bitext.tokens import TokenTable
from morphemb.runtime.ragged import Ragged

# A translation may keep names and commands, but more of its words than this are in its own script.
_LEAST_OWN_SCRIPT = 0.15
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def line_sums(tokens: Ragged, values: np.ndarray) -> np.ndarray:
    """The sum, for each line, of its tokens' values."""
    totals = np.append(values.dtype.type(0), values.cumsum(dtype=values.dtype))
    return np.asarray(np.diff(totals[tokens.offsets]))


def fingerprints(table: TokenTable, tokens: Ragged) -> np.ndarray:
    """A hash of each line's words in order, which ignores punctuation and whatever the preprocessing does."""
    words = tokens.where(table.is_word[tokens.values])
    places = np.arange(len(words.values)) - words.offsets[words.owners]
    mixed = table.hashes[words.values] + places.astype(np.uint64) * _MIXER
    return line_sums(words, (mixed ^ mixed >> np.uint64(29)) ** 2 * _MIXER + mixed)


def in_another_script(table: TokenTable, tokens: Ragged) -> np.ndarray:
    scripts = table.scripts[tokens.values]
    own, other = (line_sums(tokens, (scripts == sign).astype(np.int64)) for sign in (1, -1))
    return np.asarray(own < _LEAST_OWN_SCRIPT * (own + other))


def length_gaps(lengths: np.ndarray, usual_ratio: float) -> np.ndarray:
    """For [pair, side] numbers of characters: how much longer the source is than expected, in rough deviations.

    As in Gale and Church (1993), the variance grows with the length. `usual_ratio` is the source's over the target's.
    """
    source, target = lengths[:, 0] / np.sqrt(usual_ratio), lengths[:, 1] * np.sqrt(usual_ratio)
    mean = (source + target) / 2 + 1
    return np.asarray((source - target) / np.sqrt(2 * mean + 0.02 * mean**2))


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))
