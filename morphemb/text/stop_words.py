"""Stop words: the built-in lists, a user's list, and the test of a token against either."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal

import numpy as np

from morphemb.io.lines import read_lines
from morphemb.languages.arabic.script import ARABIC_LANGUAGES, reduce_letters, standardize, strip_diacritics
from morphemb.languages.registry import get_language
from morphemb.runtime.errors import MorphembError
from morphemb.text.normalization import clean, lowercase

BUILTIN = "builtin"
StopWordSource = Literal[True] | str | os.PathLike[str] | Iterable[str]

_ACRONYMS = frozenset({"US", "IT", "WHO", *"STDM"})


def stop_word_list(source: StopWordSource, lang: str) -> tuple[str, ...]:
    """The words themselves, so that an artefact keeps them when the file or the built-in list changes."""
    if source is True or source == BUILTIN:
        if not get_language(lang).stop_words:
            raise MorphembError(f"Stop words are built in for Arabic and English, not --lang {lang}. Give a file.")
        return tuple(sorted(get_language(lang).stop_words))
    if not isinstance(source, str | os.PathLike):
        return tuple(sorted({word for entry in source for word in entry.split()}))
    # As in the Snowball lists, | starts a comment too.
    lines = (re.split(r"(?:^|\s)(?:#|\|)", line)[0] for line in read_lines(Path(source)))
    words = {word.strip('"') for line in lines for word in re.split(r"[\s,;،؛]+", line)} - {""}
    if not words:
        raise MorphembError(f"{source} has no stop words. List them one a line.")
    return tuple(sorted(words))


class StopWords:
    """Ignores case, diacritics, and hamzas that the text or the list leaves out."""

    def __init__(self, words: Collection[str], lang: str) -> None:
        self._lang, self._arabic = lang, lang in ARABIC_LANGUAGES
        listed = set(self._plain(clean(words, self._arabic)).split())
        reduced = set(map(reduce_letters, listed))
        without_hamza = {re.sub("[أإآ]", "ا", word) for word in listed}
        # على may be typed علي, but the name is commoner than the slip.
        self._typed, self._reduced = listed | without_hamza | (reduced - {"علي"}), listed & reduced

    def _plain(self, text: str) -> str:
        return lowercase(strip_diacritics(standardize(text)) if self._arabic else text, self._lang).replace("’", "'")

    def find(self, tokens: list[str]) -> np.ndarray:
        plain = self._plain("\n".join(tokens))
        forms = zip(tokens, plain.split("\n"), reduce_letters(plain).split("\n"), strict=False)
        found = ((a in self._typed or b in self._reduced) and token not in _ACRONYMS for token, a, b in forms)
        return np.fromiter(found, bool)
