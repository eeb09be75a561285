"""Words as arrays, so that a whole vocabulary is matched against a database at once.

Letters that writers confuse (the alefs, ya and alef maqsura, ha and ta marbuta) are folded for hashing. What was
really typed, diacritics included, is kept apart as bit masks in which bit i speaks of letter i.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul
from struct import Struct
from typing import NamedTuple

import numpy as np

from morphemb.languages.arabic.script import fold_letters, strip_diacritics

# The masks have 32 bits, and no Arabic word comes near.
MAX_LETTERS = 30

# Two masks tell a folded letter's variants apart, two give its short vowel, and three its other marks.
VARIANT_A, VARIANT_B, VOWEL_A, VOWEL_B, SUKUN, SHADDA, TANWIN, ALEF = range(8)
DIACRITIC_MASKS = range(VOWEL_A, TANWIN + 1)
_MARKED_BY = ("أآىة", "إآ", "\u064e\u0650", "\u064f\u0650", "\u0652", "\u0651", "\u064b\u064c\u064d", "اأإآٱ")

_LETTERS = [*map(chr, [*range(0x621, 0x63B), *range(0x641, 0x64B)]), *"ٱپچڤگ"]
_MARKS = [*map(chr, range(0x64B, 0x653)), "\u0670"]

# Letters are numbered from 1.
_FOREIGN = len(_LETTERS) + 1
_MARK, _END = _FOREIGN + 1, _FOREIGN + 2
ALPHABET_SIZE = _FOREIGN + 1
_CODES = np.full(0x700, _FOREIGN, np.uint8)
_CODES[[ord(letter) for letter in _LETTERS]] = [1 + _LETTERS.index(fold_letters(c)) for c in _LETTERS]
_CODES[[ord(mark) for mark in _MARKS]] = _MARK
_CODES[ord("\n")] = _END
_FLAGS = np.array(
    [sum(1 << i for i, chars in enumerate(_MARKED_BY) if chr(c) in chars) for c in range(0x700)], np.uint8
)

# A polynomial hash modulo 2**64. The multiplier is odd, so it has an inverse, which moves a substring to position 0.
_MULTIPLIER = 0x9E3779B97F4A7C15
_POWERS = np.array([pow(_MULTIPLIER, i + 1, 2**64) for i in range(MAX_LETTERS + 1)], np.uint64)
_INVERSES = np.array([pow(_MULTIPLIER, -i, 2**64) for i in range(MAX_LETTERS + 1)], np.uint64)


@dataclass(frozen=True)
class EncodedWords:
    arabic: np.ndarray  # whether the word holds only Arabic letters and marks, and not too many
    lengths: np.ndarray  # letters, without marks
    marks: np.ndarray  # uint32 [mask, word]
    # Word i is letters[starts[i]:starts[i] + lengths[i]], folded.
    letters: np.ndarray
    starts: np.ndarray
    _sums: np.ndarray

    @property
    def vocalized(self) -> np.ndarray:
        return np.asarray(self.marks[VOWEL_A : TANWIN + 1].any(axis=0))

    @property
    def hamza(self) -> np.ndarray:
        return np.asarray((self.marks[VARIANT_A] | self.marks[VARIANT_B]) & self.marks[ALEF] != 0)

    def ends_in(self, letter: str) -> np.ndarray:
        """Whether each word's last folded letter is this."""
        return np.asarray(np.append(self.letters, 0)[self.starts + self.lengths - 1] == LETTER_CODES[letter])

    @property
    def marked_end(self) -> np.ndarray:
        """Whether the word ends in an alef maqsura or a ta marbuta."""
        return np.asarray((self.marks[VARIANT_A] & ~self.marks[ALEF]) >> np.maximum(self.lengths - 1, 0) != 0)

    def starts_with(self, letters: str) -> np.ndarray:
        words, sizes = np.arange(len(self.lengths)), np.minimum(self.lengths, len(letters))
        return np.asarray(self.hashes(words, 0, sizes) == np.uint64(word_hash(letters)))

    def hashes(self, words: np.ndarray, start: np.ndarray | int, stop: np.ndarray | int) -> np.ndarray:
        """The hash of the folded letters [start:stop] of each of these words."""
        first = self.starts[words]
        return np.asarray((self._sums[first + stop] - self._sums[first + start]) * _INVERSES[start])

    def whole_hashes(self, words: np.ndarray | None = None) -> np.ndarray:
        words = np.arange(len(self.lengths)) if words is None else words
        return self.hashes(words, 0, self.lengths[words])


def joined_hashes(first: np.ndarray, first_lengths: np.ndarray | int, second: np.ndarray) -> np.ndarray:
    return np.asarray(first + second * _POWERS[first_lengths] * _INVERSES[1])


def best_rows(words: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Where each word has its highest score; the first place, of equals. A word's rows are consecutive."""
    firsts = np.flatnonzero(np.diff(words, prepend=-1))
    highest = np.repeat(np.maximum.reduceat(scores, firsts), np.diff(firsts, append=len(words)))
    winners = np.flatnonzero(scores == highest)
    return np.asarray(winners[np.diff(words[winners], prepend=-1) != 0])


def encode_words(words: Sequence[str]) -> EncodedWords:
    text = "\n".join([*words, ""]).encode("utf-32-le", "surrogatepass")
    points = np.minimum(np.frombuffer(text, np.uint32), len(_CODES) - 1)
    codes = _CODES[points]
    is_end = codes == _END
    word_of = np.cumsum(is_end, dtype=np.int32) - is_end
    is_letter = codes <= _FOREIGN
    letters_so_far = np.cumsum(is_letter, dtype=np.int32)
    stops = letters_so_far[is_end]
    lengths = np.diff(stops, prepend=np.int32(0))
    starts = stops - lengths
    # A mark has the position of the letter before it.
    positions = np.clip(letters_so_far - 1 - starts[word_of], 0, MAX_LETTERS)

    letters = codes[is_letter]
    sums = np.zeros(len(letters) + 1, np.uint64)
    np.cumsum(letters * _POWERS[positions[is_letter]], out=sums[1:])
    arabic = lengths <= MAX_LETTERS
    arabic[word_of[codes == _FOREIGN]] = False

    flags = _FLAGS[points]
    flagged = np.flatnonzero(flags)
    flags, owners, bits = flags[flagged], word_of[flagged], np.uint32(1) << positions[flagged].astype(np.uint32)
    marks = np.zeros((len(_MARKED_BY), len(words)), np.uint32)
    for index, mask in enumerate(marks):
        chosen = np.flatnonzero(flags & (1 << index))
        np.bitwise_or.at(mask, owners[chosen], bits[chosen])
    return EncodedWords(arabic, lengths, marks, letters, starts, sums)


def packed_bits(*masks: int) -> int:
    """A single word's masks are packed in one int, 32 bits to each. These are the bits of the given masks."""
    return sum(0xFFFFFFFF << 32 * mask for mask in masks)


def unpack_masks(packed: int) -> tuple[int, ...]:
    return _MASKS.unpack(packed.to_bytes(_MASKS.size, "little"))


_MASKS = Struct(f"<{len(_MARKED_BY)}I")
_DIACRITIC_BITS = packed_bits(*DIACRITIC_MASKS)
_PACKED_FLAGS = {
    char: sum(1 << 32 * mask for mask, chars in enumerate(_MARKED_BY) if char in chars) for char in "".join(_MARKED_BY)
}
_FOLDED = {ord(letter): fold_letters(letter) for letter in _LETTERS}
_MARK_SET, _ALPHABET = frozenset(_MARKS), frozenset(_LETTERS + _MARKS)
LETTER_CODES = {letter: int(_CODES[ord(letter)]) for letter in _LETTERS}
_POWER_LIST = _POWERS.tolist()


class EncodedWord(NamedTuple):
    """One word, with what `EncodedWords` holds for many."""

    letters: str
    folded: str
    marks: int
    vocalized: bool


def encode_word(word: str) -> EncodedWord | None:
    """None unless the word holds only Arabic letters and marks, and not too many."""
    if not _ALPHABET.issuperset(word):
        return None
    letters = word if word.isalpha() else strip_diacritics(word)
    if not 0 < len(letters) <= MAX_LETTERS:
        return None
    marks, position = 0, -1
    for char in word:
        if char not in _MARK_SET:
            position += 1
        if char in _PACKED_FLAGS:
            marks |= _PACKED_FLAGS[char] << position if position > 0 else _PACKED_FLAGS[char]
    return EncodedWord(letters, letters.translate(_FOLDED), marks, marks & _DIACRITIC_BITS != 0)


def word_hash(letters: str) -> int:
    return int(sum(map(mul, map(LETTER_CODES.__getitem__, letters), _POWER_LIST))) % 2**64
