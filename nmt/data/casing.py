"""Truecasing. A model knows words as its training text wrote them, so it cannot read a line in capitals."""

import re
from collections.abc import Iterable

from nmt.data.literals import LITERAL
from nmt.data.vocabulary import WORD_START

_LITERAL_OR_WORD = re.compile(rf"{LITERAL.pattern}|(?P<word>(?<!\w['’])[^\W\d_]++)|[^\W\d_]++")
_FIRST_WORD = re.compile(r"\W*+([^\W\d_]++)(?![\d@]|[.:]\S)")
# Most lines open so and have no word in capitals, which is quick to see.
_PLAIN_OPENING, _CAPITALS = re.compile(r"\W*[A-Z][ ']?[a-z]+[ ,']"), re.compile(r"[^\W\d_a-z]{4}")
# "Where" is commoner than "where" in short sentences, but not by as much as "God" is than "god".
_MOST_RANKS = 10


class Truecaser:
    def __init__(self, units: Iterable[str], bpe: bool) -> None:
        """`units` is a vocabulary, with the commonest word first."""
        words = (unit.removeprefix(WORD_START) for unit in units if not bpe or unit.startswith(WORD_START))
        self._ranks = {word: rank for rank, word in enumerate(dict.fromkeys(filter(str.isalpha, words)), _MOST_RANKS)}
        commonest = {word.lower(): word for word in reversed(self._ranks)}
        self._usual = {
            small: small if 0 < self._ranks.get(small, 0) < _MOST_RANKS * self._ranks[word] else word
            for small, word in commonest.items()
        }

    def line(self, line: str) -> tuple[str, bool]:
        """The line with its words in their usual case, and whether it was all in one case.

        In a line that has both cases, only a word in capitals changes, unless it may be an acronym.
        """
        if _PLAIN_OPENING.match(line) and not _CAPITALS.search(line):
            return line, False
        words = LITERAL.sub("", line)
        has_one_case = words.isupper() or words.islower()

        def usual(found: re.Match[str]) -> str:
            text = found[0]
            if not text.isalpha():
                return text
            if has_one_case:
                return self._usual.get(text.lower(), text.lower()) if found["word"] else text.lower()
            is_shouted = text.isupper() and len(text) > 3 and text not in self._ranks
            return self._usual.get(text.lower(), text) if is_shouted else text

        return _LITERAL_OR_WORD.sub(usual, line), has_one_case

    def opening(self, sentence: str) -> str:
        """With a capital, if the model knows the first word so."""
        first = _FIRST_WORD.match(sentence)
        if not (first and first[1].islower() and first[1].capitalize() in self._ranks):
            return sentence
        return sentence[: first.start(1)] + first[1].capitalize() + sentence[first.end(1) :]
