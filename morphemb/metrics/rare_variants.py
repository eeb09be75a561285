"""Rare forms of frequent lemmas: the test sentences that lemmas should help with (Shapiro and Duh 2018, Table 4)."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from morphemb.runtime.errors import check_range
from morphemb.text.pipeline import Pipeline

PAPER_RATIO = 50
_LINES_AT_ONCE = 20_000


class CountedWord(NamedTuple):
    """A word of a test sentence, with how often it and its lemma occur in the training source."""

    word: str
    lemma: str
    word_count: int
    lemma_count: int

    def is_rare_variant(self, ratio: float) -> bool:
        return self.word_count > 0 and self.lemma_count > ratio * self.word_count


def count_words(training: Iterable[str], test: Sequence[str], pipeline: Pipeline) -> list[list[CountedWord]]:
    """The words of each test line. Both texts are raw."""
    pipeline = pipeline.with_lemmas()
    words: Counter[str] = Counter()
    lemmas: Counter[str] = Counter()
    lines = iter(training)
    while block := list(islice(lines, _LINES_AT_ONCE)):
        for token, count in Counter(chain.from_iterable(pipeline.analyze_lines(block))).items():
            words[token.word] += count
            lemmas[token.lemma] += count
    return [
        [CountedWord(token.word, token.lemma, words[token.word], lemmas[token.lemma]) for token in tokens]
        for tokens in pipeline.analyze_lines(test)
    ]


def rare_variant_lines(sentences: Sequence[Sequence[CountedWord]], ratio: float = PAPER_RATIO) -> list[int]:
    """The sentences, numbered from 0, with a word seen in training whose lemma is over `ratio` times as frequent."""
    check_range("The ratio", ratio, 1, 1_000_000)
    return [index for index, words in enumerate(sentences) if any(word.is_rare_variant(ratio) for word in words)]
