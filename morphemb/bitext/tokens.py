"""Raw lines as numbered tokens, each with what the alignment kernel needs. A distinct string is processed once."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress, count, filterfalse

import numpy as np

from morphemb.kernels.alignment import SHARPNESS, TokenTypes
from morphemb.kernels.halves import narrow
from morphemb.runtime.ragged import Ragged, offsets_of
from morphemb.text.expansion import hash_words
from morphemb.text.strings import StringTable
from morphemb.vectors.link_counts import Lemmas
from morphemb.vectors.rows import take_rows
from morphemb.vectors.shared_space import Projection
from morphemb.vectors.sounds import sound_signatures
from morphemb.vectors.vectors import Vectors

_STRINGS_AT_ONCE = 8192
# A word of this relative frequency has half the rarity of an unseen one.
_HALF_RARE = 1e-4
_SIF_SMOOTHING = 1e-3


class _Column:
    """An array that grows at its end."""

    def __init__(self, dtype: type, *shape: int) -> None:
        self._array: np.ndarray = np.zeros((0, *shape), dtype)
        self._size = 0

    @property
    def values(self) -> np.ndarray:
        return self._array[: self._size]

    def extend(self, rows: np.ndarray) -> None:
        size = self._size + len(rows)
        if size > len(self._array):
            larger = np.empty((2 * size, *self._array.shape[1:]), self._array.dtype)
            larger[: self._size] = self.values
            self._array = larger
        self._array[self._size : size], self._size = rows, size


@dataclass(frozen=True)
class EncodedLines:
    strings: Ragged  # each line's whitespace-separated strings
    tokens: Ragged  # each line's tokens


class TokenTable:
    """The distinct tokens of one side's text so far. Only one thread may add to it, while others read what it had."""

    def __init__(self, vectors: Vectors, projection: Projection) -> None:
        self.vectors, self.lemmas, self._projection = vectors, Lemmas(vectors), projection
        self.words: list[str] = []
        self._ids: dict[str, int] = {}
        self._strings = StringTable()
        # String 0 is the line end, which has no tokens.
        self._string_starts, self._string_tokens = _Column(np.int64), _Column(np.int32)
        self._string_starts.extend(np.zeros(2))
        self._units, self._traits = _Column(np.uint16, projection.width), _Column(np.float32, 3)
        self._sounds, self._rows, self._is_word = _Column(np.uint64), _Column(np.int64), _Column(np.bool_)
        self._scripts, self._hashes, self._lemma_rows = _Column(np.int8), _Column(np.uint64), _Column(np.int64)
        self._lengths = _Column(np.int32)
        self._frequencies = np.append(vectors.counts / max(1, vectors.counts.sum()), 0).astype(np.float32)

    @property
    def types(self) -> TokenTypes:
        return TokenTypes(self._units.values, self._traits.values, self._sounds.values)

    @property
    def rows(self) -> np.ndarray:
        """Each token's row in the model's vocabulary, or -1."""
        return self._rows.values

    @property
    def lemma_rows(self) -> np.ndarray:
        return self._lemma_rows.values

    @property
    def is_word(self) -> np.ndarray:
        """Whether each token has a letter or a digit."""
        return self._is_word.values

    @property
    def weights(self) -> np.ndarray:
        """Each token's weight in a sentence's vector: the square root of SIF's."""
        return np.asarray(np.sqrt(_SIF_SMOOTHING / (_SIF_SMOOTHING + self._frequencies[self.rows])))

    @property
    def scripts(self) -> np.ndarray:
        """For each token: 1 if it is in the script of the side's language, -1 if in another, and 0 with no letters."""
        return self._scripts.values

    @property
    def hashes(self) -> np.ndarray:
        """A hash of each token, which is the same on either side."""
        return self._hashes.values

    @property
    def tokens_of_strings(self) -> Ragged:
        return Ragged(self._string_starts.values, self._string_tokens.values)

    def characters(self, tokens: Ragged) -> np.ndarray:
        """Each line's length as its tokens with a space after each, which leaves out diacritics."""
        return np.asarray(np.diff(offsets_of(self._lengths.values[tokens.values] + 1)[tokens.offsets]))

    def strings(self, ids: np.ndarray) -> list[str]:
        return self._strings.strings(ids)

    def encode(self, lines: Sequence[str]) -> EncodedLines:
        known = len(self._strings)
        ids = self._strings.add("\n".join([*lines, ""]).encode())
        for start in range(known, len(self._strings), _STRINGS_AT_ONCE):
            self._add_strings(self.strings(np.arange(start, min(start + _STRINGS_AT_ONCE, len(self._strings)))))
        strings = Ragged(np.append(0, np.flatnonzero(ids == 0) + 1), ids).where(ids != 0)
        return EncodedLines(strings, strings.through(self.tokens_of_strings))

    def add_tokens(self, words: list[str], lemmas: list[str] | None = None) -> None:
        """Number new tokens. An unseen one is analysed, unless `lemmas` gives each token's lemma."""
        for start in range(0, len(words), _STRINGS_AT_ONCE):
            some = slice(start, start + _STRINGS_AT_ONCE)
            self._add_tokens(words[some], lemmas and lemmas[some])

    def _add_strings(self, strings: list[str]) -> None:
        token_lists = self.vectors.pipeline.without_context.tokenize_lines(strings)
        tokens = list(chain.from_iterable(token_lists))
        self.add_tokens(list(dict.fromkeys(filterfalse(self._ids.__contains__, tokens))))
        lengths = np.fromiter(map(len, token_lists), np.int64, len(strings))
        self._string_starts.extend(offsets_of(lengths)[1:] + len(self._string_tokens.values))
        self._string_tokens.extend(np.fromiter(map(self._ids.__getitem__, tokens), np.int32, len(tokens)))

    def _add_tokens(self, words: list[str], lemmas: list[str] | None) -> None:
        self._ids.update(zip(words, count(len(self.words))))
        self.words += words
        rows = self.vectors.vocabulary.rows(words)
        unseen = list(compress(words, rows < 0))
        lemmas = list(compress(lemmas, rows < 0)) if lemmas else self.lemmas.analyze(unseen)
        matrix = take_rows(self.vectors.stored_rows, rows)
        matrix[rows < 0] = self.vectors.token_vectors(unseen, lemmas=lemmas)[0]
        self._lemma_rows.extend(self.lemmas.rows(rows, lemmas))
        units = self._projection.units(matrix)
        sounds, is_number = sound_signatures(words, self.vectors.pipeline.language)
        rarities = np.where(is_number, 1, _HALF_RARE / (_HALF_RARE + self._frequencies[rows]))
        halves = np.empty(units.shape, np.uint16)
        narrow(units, halves)
        self._units.extend(halves)
        self._traits.extend(np.column_stack([self._projection.means(units, SHARPNESS) ** -0.5, rarities, is_number]))
        self._sounds.extend(sounds)
        self._rows.extend(rows)
        self._lengths.extend(np.fromiter(map(len, words), np.int32, len(words)))
        self._hashes.extend(hash_words(words))
        firsts = [word[0] for word in words]
        shares = {first: self.vectors.pipeline.language.script_share(first) for first in set(firsts)}
        scripts = {first: first.isalpha() * (-1 if share == 0 else 1) for first, share in shares.items()}
        self._scripts.extend(np.array(list(map(scripts.__getitem__, firsts))))
        self._is_word.extend(np.array([word.isalnum() or any(map(str.isalnum, word)) for word in words]))
