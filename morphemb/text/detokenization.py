"""Joining tokens into a line with the spacing that edited text has.

Tokens do not record the spaces around them, so each mark gets the spacing that is usual between such neighbours.
"""

import operator
import re
import unicodedata
from collections.abc import Sequence

from morphemb.languages.language import Language
from morphemb.text.quotation import QUOTES, Sticks, quote_sides

_STOPS = ",.?!:;%،؛؟٪"
_PLAIN_SENTENCE = re.compile(rf"(?:(?:[^\W\u2e80-\U0010ffff_][\w\u064b-\u0652-]*+(?<!-)|[{_STOPS}](?<!\d :))(?: |$))*+")
_SPACE_BEFORE_STOP = re.compile(f" (?=[{_STOPS}])")
_CLOSING = frozenset(f"{_STOPS})]}}…‰®™۔।﴾")
_OPENING = frozenset("([{¿¡﴿`")
_CONNECTING = frozenset("/\\_—\u05be，。、；：！？（）「」")
# What may stand before a dollar sign to say whose dollar it is.
_DOLLARS = frozenset({"US", "U.S.", "AU", "AUD", "CA", "CAD", "C", "NZ", "HK", "NT", "R", "S"})
_ROOT_FOLDERS = frozenset({"bin", "boot", "dev", "etc", "mnt", "opt", "proc", "srv", "tmp", "usr", "var"})
_ENTITIES = frozenset({"amp", "lt", "gt", "quot", "apos", "nbsp"})
_ENDINGS = re.compile("c?k|c?k?(?:ing|ed|ers?)|[dhnst]|ch")

_NEITHER, _LEFT, _RIGHT, _BOTH = Sticks


def _is_number(token: str) -> bool:
    return token[:1].isdigit()


def _is_ideograph(char: str) -> bool:
    """Chinese and Japanese put no spaces between their characters."""
    return char >= "\u2e80" and unicodedata.name(char, "").startswith(("CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC"))


def _symbol_sides(before: str, token: str, after: str) -> Sticks:
    """For a token of one character that is no letter, digit or quotation mark."""
    after_number, before_number = before[-1:].isdigit() or before == "%", _is_number(after)
    if token == ":" and after_number and before_number and not re.fullmatch(r"\d{4}|%", before):
        return _BOTH  # 10:30
    if token in _CLOSING:
        return _LEFT
    if token in _OPENING:
        return _RIGHT
    if token in _CONNECTING:
        return _BOTH
    if unicodedata.category(token) == "Sc":
        if before_number:
            return _BOTH if token == "$" and before in _DOLLARS else _RIGHT
        return _LEFT if after_number and token == "$" else _NEITHER
    match token:
        case "–" | "~" | "^" if after_number and (before_number or after in ("$", "£", "€")):
            return _BOTH
        case "~" | "≥" | "≤" | "±" | "−" | "+" | "<" | ">" if before_number and not after_number:
            return _RIGHT
        case "+" if before.isupper() or before == "+" or (after_number and not before_number):
            return _LEFT  # C++
        case "#" | "@" if after[:1].isalnum():
            return _RIGHT
        case "&" if after in _ENTITIES:
            return _RIGHT
        case "&" if (before + after).isupper() and len(before) <= 2 and len(after) <= 2:
            return _BOTH  # R&D
        case "°":
            return _BOTH if after.rstrip(".") in ("C", "F", "N", "S", "E", "W") else _LEFT
        case "*" if "*" in (before, after) or len(before) == 1:
            # Letters that are starred out: f***ing.
            return _BOTH if _ENDINGS.fullmatch(after) else _LEFT if 0 < len(before) <= 2 else _NEITHER
        case "½" | "¼" | "¾" | "²" | "³" if after_number or token in "²³":
            return _LEFT
    return _NEITHER


def _sides(before: str, token: str, after: str, language: Language) -> Sticks:
    first, last = token[0], token[-1]
    if first.isalnum() and last.isalnum() and token.isascii():
        return _NEITHER
    if token in language.spaced_punctuation and not (token == ":" and _is_number(before) and _is_number(after)):
        return _NEITHER
    if len(token) == 1 and not token.isalpha() and not token.isdecimal():
        return _symbol_sides(before, token, after)
    if not token.strip(_STOPS + ")]}"):
        return _LEFT
    if not token.strip("`"):
        return _RIGHT
    # Moses leaves an apostrophe or a hyphen on one side of its cut: John 's, l' homme, 5 % -10 %, $ 5- $ 10.
    left = (first == "'" and before[-1:].isalnum()) or (first == "-" and last != "-" and before in ("%", ")", "٪"))
    right = (last == "'" and after[:1].isalpha()) or (last == "-" and first != "-" and after in ("$", "£", "€"))
    left = left or (_is_ideograph(first) and _is_ideograph(before[-1:]))
    return Sticks(left + 2 * right)


def detokenize(tokens: Sequence[str], language: Language) -> str:
    text = " ".join(tokens)
    if not language.spaced_punctuation and _PLAIN_SENTENCE.fullmatch(text):
        return _SPACE_BEFORE_STOP.sub("", text)
    # Moses's aggressive mode, which other tools use, writes a hyphen so.
    padded = ["", *text.replace(" @-@ ", "-").split(), ""]
    sides = [_NEITHER] * len(padded)
    # Most tokens are plain words, which stick to nothing.
    marks = [index for index, token in enumerate(padded) if token and not (token.isalpha() and token < "\u2e80")]
    for index in marks:
        if padded[index] not in QUOTES:
            sides[index] = _sides(padded[index - 1], padded[index], padded[index + 1], language)
    for index, side in quote_sides(padded, language).items():
        sides[index] = _NEITHER if padded[index] in language.spaced_punctuation else side

    spaces = ["", "", *" " * (len(padded) - 3), ""]
    ellipses = ("…",) if language.right_to_left else ("…", "...")
    for index in sorted({*marks, *(index + 1 for index in marks)} - {len(padded) - 1}):
        before, token, after = padded[index - 1 : index + 2]
        opens = sides[index] == _RIGHT and (token in QUOTES or token in _OPENING)
        if token == "/" and after in _ROOT_FOLDERS and padded[index - 2] != "/":
            sides[index] = _RIGHT
        follows_opening = index == 1 or sides[index - 1] == _RIGHT
        if token in ("...", "…") and follows_opening:
            sides[index] = _RIGHT
        elif token in ellipses and before[-1].isalnum() and after[:1].isalnum() and not after[0].isupper():
            sides[index] = _NEITHER  # it stands for words left out, and is spaced as they would be
        if (
            sides[index - 1] & _RIGHT
            or sides[index] & _LEFT
            or (opens and index > 1 and (language.is_prefix(before) or (before[-1] == "-" and before[0] != "-")))
            or (token == "(" and padded[index + 1 : index + 3] == ["s", ")"])
            or (before in QUOTES and sides[index - 1] == _LEFT and re.match(r"-\w", token))
        ):
            spaces[index] = ""
    return "".join(map(operator.add, spaces, padded))
