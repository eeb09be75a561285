"""The annotated words of a trained analyser, and the counts that are derived from them."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from morphemb.languages.language import Language

LONGEST_AFFIX, LONGEST_WORD = 8, 100
_LONGEST_ENDING = 6
_MOST_VALUES = 9


class LemmaRule(NamedTuple):
    """A lemma is a word with its prefix and suffix replaced."""

    prefix: str
    suffix: str
    new_prefix: str
    new_suffix: str
    keeps_capital: bool

    @classmethod
    def between(cls, word: str, lemma: str, keeps_capital: bool) -> "LemmaRule":
        """The rule that keeps the longest run of letters that the two share."""
        new_start = size = 0
        for place in range(len(lemma)):
            while place + size < min(len(lemma), LONGEST_WORD) and lemma[place : place + size + 1] in word:
                new_start, size = place, size + 1
        start = word.find(lemma[new_start : new_start + size])
        return cls(word[:start], word[start + size :], lemma[:new_start], lemma[new_start + size :], keeps_capital)

    def applied(self, word: str) -> str:
        return self.new_prefix + word[len(self.prefix) : len(word) - len(self.suffix)] + self.new_suffix


class Example(NamedTuple):
    """A word with one of its analyses. The word has neither capitals nor diacritics."""

    word: str
    lemma: str
    tag: int
    rule: LemmaRule
    # What the underlying analyser makes of the word.
    base_lexeme: str
    base_tag: str


def endings(word: str, least: int = 0) -> list[str]:
    """Longest first."""
    return [word[len(word) - size :] for size in range(min(len(word), max(least, _LONGEST_ENDING)), least - 1, -1)]


class ExampleCounts:
    """How often each value goes with each key, such as ("word", "went") with a lemma and a tag.

    A word's analyses are counted by tokens, and all else by distinct examples, as new words are more like rare ones.
    """

    def __init__(self, examples: dict[Example, int], pos: Sequence[str], language: Language) -> None:
        self._examples, self._pos = examples, pos
        self.fold = lru_cache(maxsize=200_000)(lambda text: language.fold(language.unify_letters(text)))
        counts: defaultdict[Hashable, Counter[Any]] = defaultdict(Counter)
        for example, count in examples.items():
            for key, value in self._by_token(example):
                counts[key][value] += count
            for key, value in self._by_example(example):
                counts[key][value] += 1
        self._ranked = {key: _ranked(values) for key, values in counts.items()}
        rules = [example.rule for example in examples]
        self.prefixes, self.suffixes = {rule.prefix for rule in rules}, {rule.suffix for rule in rules}

    def _by_token(self, example: Example) -> Iterator[tuple[Hashable, Any]]:
        yield ("word", example.word), (example.lemma, example.tag)
        yield ("folded word", self.fold(example.word)), (example.lemma, example.tag)

    def _by_example(self, example: Example) -> Iterator[tuple[Hashable, Any]]:
        rule, word = example.rule, self.fold(example.word)
        yield ("pos", example.lemma), self._pos[example.tag]
        yield ("folded lemma", self.fold(example.lemma)), example.lemma
        yield ("base lexeme", example.base_lexeme), example.lemma
        yield ("base tag", example.base_tag), example.tag
        yield ("affixes", rule.prefix, rule.suffix), rule
        yield ("prefix", rule.prefix), example.tag
        yield ("rule", rule), example.tag
        yield ("rule and pos", rule, self._pos[example.tag]), example.tag
        if len(rule.suffix) <= LONGEST_AFFIX:
            for ending in endings(word[len(rule.prefix) :], len(rule.suffix)):
                yield ("ending", rule.prefix, ending), (rule, example.tag)

    def share_of(self, example: Example) -> dict[Hashable, Any]:
        """What one token of the example adds to the counts. Training leaves it out when it analyses that token."""
        return dict([*self._by_token(example), *(self._by_example(example) if self._examples[example] == 1 else ())])

    def commonest(self, left_out: dict[Hashable, Any], *key: Hashable, most: int) -> Sequence[tuple[Any, int, int]]:
        """Each value with its count and the key's total."""
        values = self._ranked.get(key, ())
        if key not in left_out:
            return values[:most]
        own = left_out[key]
        counted = [(value, count - (value == own), total - 1) for value, count, total in values[: most + 1]]
        # Of equal counts, the one that was left out must not stay ahead.
        return sorted((item for item in counted if item[1]), key=lambda item: (-item[1], item[0] == own))[:most]


def _ranked(counts: Counter[Any]) -> list[tuple[Any, int, int]]:
    total = counts.total()
    return [(value, count, total) for value, count in counts.most_common(_MOST_VALUES)]
