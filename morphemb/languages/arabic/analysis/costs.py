"""What an analysis loses, in powers of ten, for going against the hamzas and diacritics that the writer typed.

The arguments are bit masks (see database/encoding.py): arrays for many analyses at once, or ints for a single one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Mask = Any

_WRONG_HAMZA = np.float32(3.5)
_MAQSURA_FOR_YA = np.float32(1.8)  # usual in Egypt
_TA_MARBUTA_FOR_HA = np.float32(6.0)
_HAMZA_ON_BARE_ALEF = np.float32(2.0)
_WRONG_DIACRITIC = 2.5
# Well below the share of words that have these in edited text.
_HAMZA_RATE, _MAQSURA_RATE = 0.06, 0.015


@dataclass(frozen=True)
class OmissionCosts:
    """The cost of each mark that the writer left out. It is low in a text that always leaves them out."""

    missing_hamza: float = 1.3
    missing_final: float = 2.5  # ya for alef maqsura, or ha for ta marbuta

    @classmethod
    def of_text(cls, words: int, with_hamza: int, with_maqsura: int) -> "OmissionCosts":
        """A text with few hamzas or maqsuras was normalised or carelessly typed, so their absence there says little."""
        careful = cls()
        return cls(
            careful.missing_hamza * _care(with_hamza, _HAMZA_RATE * words),
            careful.missing_final * _care(with_maqsura, _MAQSURA_RATE * words),
        )


CARELESS = OmissionCosts(0.1, 0.1)


def _care(seen: int, expected: float) -> float:
    """From 0 to 1. A few lines are too few to tell, and count as careful."""
    return round(min(1.0, float((seen + 3) / (expected + 3))) ** 2, 2)


def letter_costs(
    typed: Sequence[Mask], expected: Sequence[Mask], maqsura: Any, omissions: OmissionCosts, count: Callable[..., Any]
) -> Any:
    """`typed` is VARIANT_A, VARIANT_B and ALEF, and `expected` the first two. `count` counts a mask's bits."""
    (a, b, alefs), (expected_a, expected_b) = typed, expected
    differs = (a ^ expected_a) | (b ^ expected_b)
    missing, wrong = differs & ~(a | b), differs & (a | b)
    # Writers often put a hamza under the alef of words such as استخدام.
    added = wrong & b & ~a & ~(expected_a | expected_b)
    costs = np.float32(omissions.missing_hamza) * count(missing & alefs)
    costs += np.float32(omissions.missing_final) * count(missing & ~alefs)
    costs += _HAMZA_ON_BARE_ALEF * count(added) + _WRONG_HAMZA * count(wrong & alefs & ~added)
    finals = count(wrong & ~alefs)
    return costs + (_MAQSURA_FOR_YA * (finals * maqsura) + _TA_MARBUTA_FOR_HA * (finals - finals * maqsura))


def diacritic_costs(
    typed: Sequence[Mask], expected: Sequence[Mask], stem_start: Mask, last: Mask, count: Callable[..., Any]
) -> Any:
    """`typed` and `expected` run from VOWEL_A to TANWIN. The next two have the bit of one letter each."""
    a, b, sukun, shadda, tanwin = typed
    their_a, their_b, their_sukun, their_shadda, their_tanwin = expected
    vowels, their_vowels = a | b, their_a | their_b
    wrong = vowels & their_vowels & ((a ^ their_a) | (b ^ their_b))
    wrong |= (vowels & their_sukun) | (sukun & their_vowels)
    # After the article, a shadda on the stem's first letter is the article's.
    extra_shadda = shadda & ~their_shadda & ~stem_start
    errors = count((wrong & ~last) | extra_shadda) + ((tanwin != 0) & (their_tanwin == 0))
    # The last vowel follows the syntax and the next word, so it is weak evidence.
    doubts = count(wrong & last) + count(vowels & their_shadda & ~shadda)
    unmatched = count(vowels & last & ~their_vowels) + ((tanwin == 0) & (their_tanwin != 0))
    return _WRONG_DIACRITIC * (errors + 0.4 * doubts + 0.02 * unmatched)
