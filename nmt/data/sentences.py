"""Where the sentences of a raw line end.

In doubt the line is split: a model that reads two sentences as one drops the second, whereas a needless cut loses
only some context.
"""

import re
import unicodedata
from collections.abc import Collection
from functools import cache

from nmt.data.literals import ADDRESS

STOPS = ".!?؟۔…。！？।॥።։‼⁉"
# Addresses are matched only to be passed over.
_ADDRESS_OR_STOPS = re.compile(rf"{ADDRESS}|(?P<stops>[{STOPS}](?:\s*+[{STOPS}])*+)")
_QUOTES = "\"'«»“”‘’„"
_CLOSERS = ")]}»”’」』）"
_INVISIBLE = "\u200b-\u200f\u202a-\u202e\u2066-\u2069\u061c\ufeff"
_MARK = re.compile(rf"(?P<before>\s*+)[{_INVISIBLE}]*+(?P<mark>[{re.escape(_QUOTES + _CLOSERS)}])(?=(?P<after>\w?))")
_FOLLOWING = re.compile(rf"[\s{_INVISIBLE}]*+(?P<continues>[,;:،؛])?\W*+(?P<word>\w+)")
_LAST_WORD = re.compile(r"(?:(?<!\w)(?P<number>\d+)\s*)?(?<![\w'’])(?P<word>[\w.'’]*\w)\Z")
_WORD_CHARACTER = re.compile(r"\w")
_LOOK_BACK = 24


def split_sentences(line: str, lang: str, abbreviations: Collection[str] = ()) -> list[str]:
    """The sentences, which together are the line. No sentence ends with one of the `abbreviations` and a stop."""
    sentences, start, quotes, counted = [], 0, 0, 0
    first_word = _WORD_CHARACTER.search(line)
    following = None
    for found in _ADDRESS_OR_STOPS.finditer(line):
        if first_word is None or not found["stops"] or found.start() < first_word.start():
            continue
        # Of several stops between two words, the first decides.
        if following and found.start() < following.start("word"):
            continue
        quotes, counted = quotes + line.count('"', counted, found.end()), found.end()
        end = _after_closers(line, found.end(), in_quote=quotes % 2 == 1)
        if not (following := _FOLLOWING.match(line, end)):
            break
        before = line[max(start, found.start() - _LOOK_BACK) : found.start()]
        if following["continues"] or before.endswith(("(", "[")):
            continue
        word, glued = following["word"], following.start("word") == found.end()
        if found["stops"] == ".":
            ends = _full_stop_ends(before, word, glued, lang, abbreviations)
        else:
            # As in: "Why?" he asked. Well... maybe. page?id=3
            is_weak = end > found.end() or found["stops"][-1] in ".…" or (glued and before[-1:].isascii())
            ends = not (is_weak and word[0].islower())
        if ends:
            sentences.append(line[start:end])
            start = end
    return [*sentences, line[start:]]


def _after_closers(line: str, end: int, in_quote: bool) -> int:
    """Spacing tells whether a quotation mark closes. Where it does not, the mark's shape or the count so far does."""
    while found := _MARK.match(line, end):
        mark = found["mark"]
        if mark in _QUOTES and bool(found["before"]) == bool(found["after"]):
            closes = not found["before"]
        else:
            closes = in_quote if mark == '"' else mark in _CLOSERS
        if not closes:
            break
        end, in_quote = found.end(), in_quote and mark != '"'
    return end


def _full_stop_ends(before: str, following: str, glued: bool, lang: str, abbreviations: Collection[str]) -> bool:
    before = "".join(letter for letter in before if unicodedata.category(letter) != "Mn" and letter != "ـ")
    if not (found := _LAST_WORD.search(before)):
        return True
    word, first = found["word"], following[0]
    # 3.14, example.com, ASP.NET
    if glued and (first.islower() or (word[-1].isascii() and following[:2].isupper()) or (word[-1] + first).isdigit()):
        return False
    last = word.rpartition(".")[2]
    if last.isdigit():
        numbers_an_item = len(word) <= 2 and before.strip() == word
        return not (numbers_an_item or first.islower() or (len(word) <= 2 and word in _moses_prefixes(lang)[0]))
    if len(last) == 1:
        # An initial or a title, unless it is a unit after a number, or ends as "5 p.m." does.
        return bool(found["number"]) and not word.isupper() and not (glued or first.isdigit() or first.islower())
    if word in abbreviations:
        return False
    if word.lower() == word.upper():
        return True
    always, before_numbers = _moses_prefixes(lang)
    is_abbreviation = word in always or (first.isdigit() and word in before_numbers)
    # Before a small letter, a short word is taken for an abbreviation if the text has capitals at all.
    return not (is_abbreviation or (first.islower() and ("." in word or word.istitle() or word in ("etc", "approx"))))


@cache
def _moses_prefixes(lang: str) -> tuple[frozenset[str], frozenset[str]]:
    """Moses's abbreviations, and those that count only before a number. It falls back on the English ones."""
    from sacremoses.corpus import NonbreakingPrefixes

    rows = [row.split() for row in NonbreakingPrefixes().words(lang)]
    return frozenset(row[0] for row in rows if len(row) == 1), frozenset(row[0] for row in rows if len(row) > 1)
