"""Lemmas from simplemma's dictionaries, for some fifty languages."""

from collections.abc import Callable, Sequence
from importlib.metadata import version

from simplemma.strategies import DefaultStrategy
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from morphemb.languages.analyzer import Analyses, Analyzer
from morphemb.runtime.errors import MorphembError

_DICTIONARY_OF = {"no": "nb", "bs": "hbs", "hr": "hbs", "sr": "hbs"}
_LANGUAGES = frozenset({*SUPPORTED_LANGUAGES, *_DICTIONARY_OF})


def check_dictionary(lang: str) -> None:
    if lang not in _LANGUAGES:
        raise MorphembError(
            f"There is no analyser for --lang {lang}: train one, give CoNLL-U text, or train word2vec or fasttext."
            f"\nsimplemma has {' '.join(sorted(_LANGUAGES))}."
        )


def dictionary_version() -> str:
    return version("simplemma")


class SimplemmaAnalyzer(Analyzer):
    def __init__(self, lang: str, lemma_of: Callable[[str, Callable[[str], str]], str]) -> None:
        self._lang, self._lemma_of = _DICTIONARY_OF.get(lang, lang), lemma_of
        self._strategy = DefaultStrategy()

    def analyze(self, words: Sequence[str], threads: int | None = None) -> Analyses:
        lemmas = list(map(self._lemma, words))
        return Analyses(lemmas, [""] * len(words), list(map(bool, lemmas)))

    def _lemma(self, word: str) -> str:
        # Numbers and punctuation are their own lemmas, and no word is this long.
        if len(word) > 100 or not any(map(str.isalpha, word)):
            return ""
        return "_".join(self._lemma_of(word, self._look_up).split())

    def _look_up(self, word: str) -> str:
        return (word and self._strategy.get_lemma(word, self._lang)) or ""
