from functools import cache

import pytest

from morphemb.languages.analyzer import AnalyzerState
from morphemb.languages.arabic.database import ALMOR
from morphemb.languages.registry import get_language


@pytest.fixture(scope="session")
def analyzer(almor):
    """The default database's analyser, by language and scheme."""

    @cache
    def opened(lang="ar", scheme="D0"):
        language = get_language(lang)
        return language.open_analyzer(AnalyzerState(ALMOR, language.analyzer_fingerprint(ALMOR)), scheme, "full")

    return opened


@pytest.fixture(scope="session")
def wrong_lemmas(analyzer):
    """Takes "word>lemma word>lemma", where a word that is its own lemma needs no >. Returns the mistakes."""

    def check(pairs, lang="ar"):
        words, expected = zip(*((pair.split(">")[0], pair.split(">")[-1]) for pair in pairs.split()), strict=True)
        found = zip(words, analyzer(lang).analyze(words).lemmas, expected, strict=True)
        return {word: lemma for word, lemma, right in found if (lemma or word) != right}

    return check
