"""Rare forms of frequent lemmas: the test sentences that lemmas should help with (Shapiro and Duh 2018, Table 4)."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice
from operator import attrgetter
from typing import NamedTuple

from morphemb.languages.language import UNSEGMENTED
from morphemb.metrics.sentences import Lines, each_line
from morphemb.metrics.settings import SentenceSettings
from morphemb.text.pipeline import Pipeline

_LINES_AT_ONCE = 20_000


class CountedWord(NamedTuple):
    """A word of a test sentence as it is written, with how often it and its lemma occur in the training source."""

    word: str
    lemma: str
    word_count: int
    lemma_count: int

    def is_rare_variant(self, ratio: float) -> bool:
        return self.word_count > 0 and self.lemma_count > ratio * self.word_count


def count_words(training: Lines, test: Lines, pipeline: Pipeline) -> list[list[CountedWord]]:
    """The words of each test line. Both texts are raw."""
    pipeline, lines, test_lines = pipeline.with_lemmas(), each_line(training, "training"), list(each_line(test, "test"))
    words: Counter[str] = Counter()
    lemmas: Counter[str] = Counter()
    while block := list(islice(lines, _LINES_AT_ONCE)):
        tokens = list(chain.from_iterable(pipeline.analyze_lines(block)))
        words.update(map(attrgetter("word"), tokens))
        lemmas.update(map(attrgetter("lemma"), tokens))
    return [
        [CountedWord(written.get(t.word, t.word), t.lemma, words[t.word], lemmas[t.lemma]) for t in tokens]
        for tokens, written in zip(pipeline.analyze_lines(test_lines), spellings(pipeline, test_lines), strict=True)
    ]


def spellings(pipeline: Pipeline, lines: list[str]) -> list[dict[str, str]]:
    """For each line, how its tokens were written before normalisation."""
    whole = replace(pipeline, scheme=UNSEGMENTED, stop_words=None)
    written = replace(whole, lowercase=False, normalize=pipeline.language.target_normalization)
    pairs = zip(whole.tokenize_lines(lines), written.tokenize_lines(lines), strict=True)
    return [dict(zip(tokens, forms, strict=True)) if len(tokens) == len(forms) else {} for tokens, forms in pairs]


def rare_variant_lines(sentences: Iterable[Iterable[CountedWord]], ratio: float = SentenceSettings.ratio) -> list[int]:
    """The sentences, numbered from 0, with a word seen in training whose lemma is over `ratio` times as frequent."""
    ratio = SentenceSettings(ratio=ratio).ratio
    return [index for index, words in enumerate(sentences) if any(word.is_rare_variant(ratio) for word in words)]


def rarest_words(words: Iterable[CountedWord], count: int) -> list[CountedWord]:
    """Among equally rare words, those with the more frequent lemma come first."""
    return sorted(dict.fromkeys(words), key=lambda word: (word.word_count, -word.lemma_count))[:count]
