"""Lemmas from simplemma's dictionaries, for some fifty languages."""

from collections.abc import Sequence

import numpy as np
import simplemma
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from morphemb.languages.analyzer import Readings, Style
from morphemb.languages.arabic.analysis.evidence import Evidence

_DICTIONARY_OF = {"no": "nb", "bs": "hbs", "hr": "hbs", "sr": "hbs"}
LANGUAGES = frozenset({*SUPPORTED_LANGUAGES, *_DICTIONARY_OF})


class SimplemmaAnalyzer:
    def __init__(self, lang: str) -> None:
        self._lang = _DICTIONARY_OF.get(lang, lang)
        self._strategy = simplemma.strategies.DefaultStrategy()

    def analyze(
        self, words: Sequence[str], style: Style, evidence: Evidence, counts: np.ndarray | None, threads: int
    ) -> Readings:
        lemmas = np.array([self._lemma(word) for word in words], object)
        return Readings(lemmas, np.full(len(words), "", object), lemmas != "")

    def _lemma(self, word: str) -> str:
        # Numbers and punctuation are their own lemmas, and no word is this long.
        if len(word) > 100 or not any(map(str.isalpha, word)):
            return ""
        return "_".join((self._strategy.get_lemma(word, self._lang) or "").split())
