"""What must reach a translation as it stands: numbers, dates, times, codes, addresses and words in a foreign script.

Tokenising would break these up and change their case. So each is taken out of the raw text first, and its index is left
in its place. Every digit belongs to a literal, so no other token can be taken for an index.
"""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from morphemb.languages.language import Language
from morphemb.text.normalization import clean
from morphemb.text.pipeline import Pipeline

_LATIN = "A-Za-zÀ-ÖØ-öø-ɏ"
_PATH = r"[^\s<>\"«»“”،؛]*[\w/=#]"
ADDRESS: str = (
    rf"(?i:https?://|ftp://|(?<![a-z])www\.){_PATH}"
    r"|(?<![A-Za-z0-9._+-])[A-Za-z0-9._+-]++@[A-Za-z0-9-]++(?:\.[A-Za-z0-9-]++)+"
    r"|(?<![A-Za-z0-9.-])(?:[A-Za-z0-9-]++\.){1,5}(?i:com|org|net|edu|gov|mil|int|info|io|co|ac|tv|ly)(?:\.[a-z]{2})?"
    rf"(?![A-Za-z0-9])(?:/{_PATH})?"
    r"|(?<![A-Za-z0-9])[@#][A-Za-z_][A-Za-z0-9_]*+(?![^\W\d_])"
)
_DIGITS = r"\d++(?:(?:[.,٫٬،:/–-]|--)\d++)*+"
# Telephone numbers, and thousands that are set off by spaces.
_SPACED = rf"(?<![^\s(])(?:(?:\+\d++|[0٠]\d++|\(\d{{3}}\))(?: {_DIGITS})++|\d{{1,3}}(?: [0٠]\d\d(?![\d,]))++)"
_PICTURES = "\u2600-\u27bf\U0001f1e6-\U0001faff"
_EMOJI = f"[{_PICTURES}][{_PICTURES}\u200d\ufe0f]*+"
_CURRENCY = "[$£€¥₹]"
# As in -3, .5, US$5, 20%, 4.5bn, H1N1 and SARS-CoV-2. Right-to-left text may have the percent sign first.
_NUMBER = (
    rf"(?:(?<![^\s(])[-−+.])?(?:(?<![{_LATIN}])[A-Z]{{1,3}}(?=\$))?(?:{_CURRENCY}|(?<!\d)[%٪])?"
    rf"(?:(?<![{_LATIN}])(?:[A-Z][A-Za-z]*+-){{0,3}}[{_LATIN}]*+)?{_DIGITS}(?:[{_LATIN}]++(?:{_DIGITS})?)*+"
    rf"(?: ?[%٪](?!\d)|{_CURRENCY}(?!\d))?"
)
_WORD = rf"[{_LATIN}]++(?:[-'’&._][{_LATIN}]++)*+(?:\+\+|#)?"
LITERAL = re.compile(f"{ADDRESS}|{_SPACED}|{_NUMBER}|{_EMOJI}")
_LITERAL_OR_LATIN = re.compile(f"{LITERAL.pattern}|{_WORD}(?: (?:{LITERAL.pattern}|{_WORD}))*+")
# Most lines have none of these, which is far quicker to see.
_SIGN, _SIGN_OR_LATIN = re.compile(rf"[\d@#{_PICTURES}]|\.\w|://"), re.compile(rf"[\d{_LATIN}{_PICTURES}]")
_HYPHENATED_BEFORE = re.compile(r"(?:[^\W\d_]++-)+\Z")
_HYPHENATED_AFTER = re.compile(r"(?:-[^\W\d_]+)+")
_LONGEST_WORD = 40
_DIGIT = re.compile(r"\d")
_SEPARATORS = str.maketrans("٫٬،٪", ".,,%")


class Literal(NamedTuple):
    """`text` is for the translation, and `read` is for the model."""

    text: str
    read: str


def western(text: str) -> str:
    """With ASCII digits and separators."""
    return _DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0])), text).translate(_SEPARATORS)


def take_literals(line: str, pipeline: Pipeline, knows: Callable[[str], bool]) -> tuple[str, list[Literal]]:
    """The line with an index for each literal, and the literals.

    A word that the model `knows`, such as 20-year-old, is read whole. One that it does not know is part of a code, as
    in covid-19. Pretokenised text may be a transliteration, so its Latin words are not foreign.
    """
    language, spaced = pipeline.language, pipeline.pretokenized
    is_latin = spaced or "LATIN" in (language.scripts or ["LATIN"])
    if not (_SIGN if is_latin else _SIGN_OR_LATIN).search(line):
        return line, []
    line, parts, done = line if spaced else clean([line]), [], 0
    literals: list[Literal] = []
    for found in (LITERAL if is_latin else _LITERAL_OR_LATIN).finditer(line):
        (start, stop), read, kept = found.span(), found[0], found[0]
        before = _HYPHENATED_BEFORE.search(line, max(done, start - _LONGEST_WORD), start)
        after = _HYPHENATED_AFTER.match(line, stop)
        first, last = before.start() if before else start, after.end() if after else stop
        if (before or after) and not _DIGIT.match(line, last) and knows(line[first:last]):
            start, stop, read = first, last, line[first:last]
        elif before and is_latin and before[0].isascii() and not knows(before[0][:-1]):
            start, stop = first, stop + bool(after)
            read = kept = line[first : found.end()]
        else:
            start, stop = start - bool(before), stop + bool(after)
        # A scheme that splits off every clitic must find them attached, to mark them as it did in training.
        text = line[done:start]
        is_attached = pipeline.scheme == language.gold_scheme and language.is_prefix(text.rstrip().rpartition(" ")[2])
        parts.append(f"{text.rstrip() if is_attached else text + ' '}{len(literals)} ")
        literals.append(Literal(_written(kept, language, spaced), read))
        done = max(stop, found.end())
    return "".join([*parts, line[done:]]), literals


def _written(literal: str, language: Language, spaced: bool) -> str:
    if re.match(ADDRESS, literal):
        return literal
    text = western(literal)
    if not spaced:
        text = f"{text[1:]}%" if text[0] == "%" else text.replace(" %", "%")
    number = re.fullmatch(r"([\d,]+)(\D+)", text)
    return number[1] if number and number[2].lower() in language.number_endings else text
