"""Which quotation marks open, which close, and which are apostrophes.

Counting marks is not enough, as a line often holds only one end of a quotation. Each reading of a mark has a cost that
depends on its neighbours, and the Viterbi algorithm finds the cheapest readings that mostly alternate.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any

from morphemb.languages.language import Language


class Sticks(IntEnum):
    """The neighbours that a token is written against."""

    NEITHER = 0
    LEFT = 1
    RIGHT = 2
    BOTH = 3


# Marks of one kind pair with each other.
_KINDS = ('"“”„', "'‘’‚", "«»", "‹›")
QUOTES = frozenset("".join(_KINDS))
_USUALLY_OPEN, _USUALLY_CLOSE, _ALWAYS_OPEN = "“‘«‹", "”’»›", "„‚"
_STOPS = frozenset({*".,;:?!)]،؛؟"})
_SENTENCE_ENDS = frozenset({*".?!؟…", "..."})
_CONTRACTED = re.compile("(?i)s|t|d|m|re|ve|ll")
_ELIDED = re.compile(r"(?i)\d\ds?|em|til|till|tis|twas|cause|bout")
_NEVER = 20.0
_REACH = 12
# For a quotation that goes on from the line before or into the next, and for two marks in a row that do the same.
_UNOPENED, _UNCLOSED, _REPEATED = 1.5, 1.0, 3.0


def _is_reported(tokens: Sequence[str], index: int, step: int, language: Language) -> float:
    """From 0 to 2: how near, on one side and before the next double mark, there is a verb such as "said"."""
    for distance in range(1, _REACH):
        if not (token := tokens[index + step * distance]) or token in _KINDS[0]:
            break
        if token in language.reporting_verbs:
            return 2 - distance / _REACH
    return 0


def _quote_costs(tokens: Sequence[str], index: int, language: Language) -> tuple[float, float]:
    """The costs of opening and of closing here. The tokens have an empty one at each end."""
    before, mark, after = tokens[index - 1 : index + 2]
    opening = closing = 0.0
    if not before or before in ("(", "["):
        closing += _NEVER
    elif not after or after in _STOPS or (after in QUOTES and not tokens[index + 2]):
        opening += _NEVER
    elif before == ":" or (language.is_prefix(before) and tokens[index - 2] not in QUOTES):
        closing += 4
    elif before in ("’", "'") and tokens[index - 2] in _SENTENCE_ENDS:
        opening += 2  # two quotations end together
    elif before in (",", "،") or before in _SENTENCE_ENDS:
        # The words that say who spoke stand outside the quotation.
        reported_before, reported_after = (_is_reported(tokens, index, step, language) for step in (-1, 1))
        closing += reported_before
        opening += reported_after + (0.8 if before in (",", "،") else 2) * after[0].islower()
    elif before.lower() in language.stop_words or before.lower() in language.reporting_verbs:
        closing += 1
    if after == "(" or language.resumes_narration(after):
        opening += 0.9
    # Right-to-left text is often typed with the curly marks the other way round.
    reversal = 1.5 if language.right_to_left and mark in "“”‘’" else 6
    if mark in _ALWAYS_OPEN:
        closing += 2 * _NEVER
    elif mark in _USUALLY_OPEN and not (mark in "“‘" and not set(_ALWAYS_OPEN).isdisjoint(tokens)):
        closing += reversal
    elif mark in _USUALLY_CLOSE:
        opening += reversal
    return opening, closing


def _apostrophe(tokens: Sequence[str], index: int, language: Language) -> tuple[float, Sticks]:
    """The cost of reading a single quotation mark as an apostrophe, and how that one would be written."""
    before, mark, after = tokens[index - 1 : index + 2]
    # Where Moses keeps a straight apostrophe on a word, one that stands alone was not between letters.
    may_be_inside = before[-1:].isalnum() and after[:1].isalnum() and not (mark == "'" and language.contractions)
    if mark in _USUALLY_OPEN + _ALWAYS_OPEN:
        return _NEVER, Sticks.BOTH
    if before and _CONTRACTED.fullmatch(after) and (may_be_inside or after == "s"):
        return -5, Sticks.BOTH
    if before.isdigit() and after.isdigit() and len(before) == 1:
        return -1, Sticks.BOTH  # 5'11
    if _ELIDED.fullmatch(after):
        return 0.3, Sticks.RIGHT
    if may_be_inside and (len(before) == 1 or language.joins_at_apostrophes):
        return -0.1, Sticks.BOTH  # O’Brien
    if before[-1:] in ("s", "S") or (before.endswith("in") and len(before) > 3):
        return (0.3 if before in language.stop_words else -0.1), Sticks.LEFT  # the workers' union; nothin'
    return (1.2 if may_be_inside and before.isascii() else _NEVER), Sticks.BOTH


def _readings(
    tokens: Sequence[str], index: int, language: Language, inside: bool, is_first: bool
) -> Iterator[tuple[float, Sticks, bool]]:
    """Each reading's cost, its spacing, and whether a quotation is open after it."""
    opening, closing = _quote_costs(tokens, index, language)
    yield opening + _REPEATED * inside, Sticks.RIGHT, True
    yield closing + (0 if inside else _UNOPENED if is_first else _REPEATED), Sticks.LEFT, False
    if tokens[index] in _KINDS[1]:
        yield *_apostrophe(tokens, index, language), inside


def quote_sides(tokens: Sequence[str], language: Language) -> dict[int, Sticks]:
    """The spacing of each quotation mark, by position. The tokens have an empty one at each end."""
    found: dict[int, Sticks] = {}
    positions = [index for index, token in enumerate(tokens) if token in QUOTES]
    for kind in _KINDS:
        # For each state, the cheapest way to it: its cost, and its readings as a linked list from the last.
        paths: dict[bool, tuple[float, tuple[Any, ...]]] = {False: (0.0, ())}
        for count, index in enumerate(index for index in positions if tokens[index] in kind):
            earlier, paths = paths, {}
            for inside, (total, path) in earlier.items():
                for cost, side, state in _readings(tokens, index, language, inside, is_first=not count):
                    if state not in paths or total + cost < paths[state][0]:
                        paths[state] = total + cost, (index, side, path)
        path = paths[min(paths, key=lambda inside: paths[inside][0] + _UNCLOSED * inside)][1]
        while path:
            index, found[index], path = path
    return found
