"""What the formats of analysed text share: a word with its tag, and word2vec_morph's word:lemma."""

import re
from collections.abc import Iterable
from typing import NamedTuple

# Joins a token's fields into one string. No text holds it, as the reader refuses it.
FIELD_SEPARATOR = "\0"

_WORD_AND_LEMMA = re.compile(r"\S[^:]*:(?!//)\S+")
# Times and verse numbers have colons too.
_NUMBERS = re.compile(r"[\d:.,-]+")


class TaggedWord(NamedTuple):
    """`tag` and `root` are empty where the text gives none."""

    word: str
    tag: str
    root: str = ""


def is_word_lemma(head: str) -> bool:
    """Nearly every token is a pair. Lines of one pair each, such as Name:Ahmad, are more likely a form's fields."""
    tokens = [token for token in head.split(None, 200)[:200] if not _NUMBERS.fullmatch(token)]
    pairs = [split_word_lemma(token) for token in tokens if _WORD_AND_LEMMA.fullmatch(token)]
    if len(pairs) < max(5, 0.8 * len(tokens)):
        return False
    alike = sum(2 * len(set(word.lower()) & set(lemma.lower())) > len(set(lemma)) for word, lemma, _ in pairs)
    return 2 * alike > len(pairs) or len(pairs) >= 3 * len(head.split("\n", 200)[:200])


def split_word_lemma(token: str) -> TaggedWord:
    """The first colon after the first character splits, unless the token is some text twice, as in 12:30:12:30."""
    middle = len(token) // 2
    if middle and token[middle] == ":" and token[:middle] == token[middle + 1 :]:
        return TaggedWord(token[:middle], token[:middle])
    rest, _, lemma = token[1:].partition(":")
    return TaggedWord(token[0] + rest, lemma)


def pack(fields: Iterable[str]) -> str:
    """One whitespace-free string for a token's fields. Spaces inside a field become underscores."""
    return "_".join(FIELD_SEPARATOR.join(fields).split())
