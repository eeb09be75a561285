"""Signatures by which names, numbers and loanwords match across two languages, even if neither has a useful vector.

A word's signature has a bit for each pair of adjacent consonants in its Latin spelling. A number's has bits that only
the same number shares.
"""

import re
import unicodedata
import zlib

import numpy as np

from morphemb.languages.language import Language
from morphemb.runtime.ragged import offsets_of

# Vowels are dropped, and consonants that spellings of one name exchange become one letter.
_ALIKE = str.maketrans("pvcqgjz", "bfkkkks", "aeiouwyh'-")
_DIGRAPHS = {"c(?=[eiy])": "s", "ph": "f", "x": "ks"}
_DIGIT_GROUPING = str.maketrans("", "", ",.٬٫")
_FEWEST_CONSONANTS = 2
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def _in_latin(text: str, language: Language) -> str:
    if (romanizer := language.romanizer) is not None:
        letters = [letter for letter in set(text) if romanizer.accepts(letter)]
        text = text.translate({ord(letter): romanizer.romanize(letter) for letter in letters})
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.lower()))


def _consonants(text: str) -> str:
    for digraph, sound in _DIGRAPHS.items():
        text = re.sub(digraph, sound, text)
    return text.translate(_ALIKE)


def _exact(word: str) -> int:
    bits = zlib.crc32(word.encode()) * int(_MIXER)
    return sum({1 << (bits >> shift & 63) for shift in range(16, 64, 6)})


def number_value(token: str) -> str | None:
    """A number's digits, in whatever script they are written; None if the token is no number."""
    digits = token.translate(_DIGIT_GROUPING)
    return "".join(str(int(digit)) for digit in digits) if digits.isdecimal() else None


def sound_signatures(words: list[str], language: Language) -> tuple[np.ndarray, np.ndarray]:
    """Each word's signature, and whether it is a number."""
    text = _consonants(_in_latin("\n".join(["", *words, ""]), language))
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.uint64)
    codes = codes[np.append(True, (codes[1:] != codes[:-1]) | (codes[1:] == ord("\n")))]
    bits = np.uint64(1) << ((codes[:-1] * np.uint64(0x110003) + codes[1:]) ** 2 * _MIXER >> np.uint64(58))
    bigrams = np.diff(np.flatnonzero(codes == ord("\n")))
    signatures = np.bitwise_or.reduceat(bits, offsets_of(bigrams)[:-1])
    for index in np.flatnonzero(bigrams <= _FEWEST_CONSONANTS).tolist():
        signatures[index] = _exact(words[index].lower())
    is_number = np.zeros(len(words), bool)
    for index, word in enumerate(words):
        if word[0].isdecimal() and (value := number_value(word)) is not None:
            signatures[index], is_number[index] = _exact(value), True
    return signatures, is_number
