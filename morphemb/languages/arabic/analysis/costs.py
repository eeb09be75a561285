"""What an analysis loses, in powers of ten, for going against the hamzas and diacritics that the writer typed.

The arguments are bit masks (see database/encoding.py): arrays for many analyses at once, or ints for a single one.
"""

from collections.abc import Callable, Sequence
from math import log10
from typing import Any, NamedTuple

import numpy as np

Mask = Any

_WRONG_HAMZA = np.float32(3.5)
_MAQSURA_FOR_YA = np.float32(1.3)  # usual in Egypt
_TA_MARBUTA_FOR_HA = np.float32(4.0)
_HAMZA_ON_BARE_ALEF = np.float32(2.0)
_WRONG_DIACRITIC = 2.5
# Well below the share of words that have these in edited text.
_HAMZA_RATE, _MAQSURA_RATE = 0.06, 0.015
# Words after the article that end in ه for each that ends in ة, in edited text: الله, الاتجاه, المياه.
_HA_AFTER_ARTICLE = 0.03
_HIGHEST_HA_COST = 3.0


class OmissionCosts(NamedTuple):
    """The cost of each mark that the writer left out. It is low in a text that always leaves them out."""

    missing_hamza: float = 1.3
    missing_final: float = 2.5  # ya for alef maqsura
    missing_dots: float = 1.8  # ha for ta marbuta

    def of_text(self, words: int, with_hamza: int, with_maqsura: int, with_ta: int, with_ha: int) -> "OmissionCosts":
        """A text with few hamzas or maqsuras was normalised or carelessly typed, so their absence there says little.

        The last two count the words that have the article, where a last ه is no pronoun. Until there are some, a
        writer's habit is taken to be this one.
        """
        careful, usual = OmissionCosts(), 10**-self.missing_dots
        slips = max(with_ha - _HA_AFTER_ARTICLE * with_ta, 0)
        return OmissionCosts(
            careful.missing_hamza * _care(with_hamza, _HAMZA_RATE * words),
            careful.missing_final * _care(with_maqsura, _MAQSURA_RATE * words),
            round(min(-log10((slips + 3 * usual) / (slips + with_ta + 3)), _HIGHEST_HA_COST), 2) + 0.0,
        )


# For a text that has been normalised, which leaves ة alone; and for a dialect, which has no standard spelling.
CARELESS, INFORMAL = OmissionCosts(0.1, 0.1), OmissionCosts(0.2, 0.8, 0.6)


def _care(seen: int, expected: float) -> float:
    """From 0 to 1. A few lines are too few to tell, and count as careful."""
    return round(min(1.0, float((seen + 3) / (expected + 3))) ** 2, 2)


def letter_costs(
    typed: Sequence[Mask],
    expected: Sequence[Mask],
    ends_in_ya: Any,
    omissions: OmissionCosts,
    count: Callable[..., Any],
) -> Any:
    """`typed` is VARIANT_A, VARIANT_B and ALEF, and `expected` the first two. `count` counts a mask's bits."""
    (a, b, alefs), (expected_a, expected_b) = typed, expected
    differs = (a ^ expected_a) | (b ^ expected_b)
    missing, wrong = differs & ~(a | b), differs & (a | b)
    # Writers often put a hamza under the alef of words such as استخدام.
    added = wrong & b & ~a & ~(expected_a | expected_b)
    costs = np.float32(omissions.missing_hamza) * count(missing & alefs)
    finals = count(missing & ~alefs)
    costs += np.float32(omissions.missing_final) * (finals * ends_in_ya)
    costs += np.float32(omissions.missing_dots) * (finals - finals * ends_in_ya)
    costs += _HAMZA_ON_BARE_ALEF * count(added) + _WRONG_HAMZA * count(wrong & alefs & ~added)
    finals = count(wrong & ~alefs)
    return costs + (_MAQSURA_FOR_YA * (finals * ends_in_ya) + _TA_MARBUTA_FOR_HA * (finals - finals * ends_in_ya))


def diacritic_costs(
    typed: Sequence[Mask], expected: Sequence[Mask], stem_start: Mask, last: Mask, count: Callable[..., Any]
) -> Any:
    """`typed` and `expected` run from VOWEL_A to TANWIN. `stem_start` has a bit if the stem follows ل."""
    a, b, sukun, shadda, tanwin = typed
    their_a, their_b, their_sukun, their_shadda, their_tanwin = expected
    vowels, their_vowels = a | b, their_a | their_b
    wrong = vowels & their_vowels & ((a ^ their_a) | (b ^ their_b))
    wrong |= (vowels & their_sukun) | (sukun & their_vowels)
    # A shadda there is the article's, and one on the word's first letter joins it to the word before.
    extra_shadda = shadda & ~their_shadda & ~(stem_start | 1)
    errors = count((wrong & ~last) | extra_shadda) + ((tanwin != 0) & (their_tanwin == 0))
    # The last vowel follows the syntax and the next word, so it is weak evidence.
    doubts = count(wrong & last) + count(vowels & their_shadda & ~shadda)
    unmatched = count(vowels & last & ~their_vowels) + ((tanwin == 0) & (their_tanwin != 0))
    return _WRONG_DIACRITIC * (errors + 0.4 * doubts + 0.02 * unmatched)
