"""Tokens for lines of text, with caches that make a call for each line nearly as quick as one call for all.

Each class is safe to share among threads without a lock: two that race only do the same work twice.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain, filterfalse, islice, repeat
from operator import itemgetter
from typing import Any

import numpy as np

from morphemb.context.lattice import LINE_END
from morphemb.kernels.viterbi import SIZE
from morphemb.languages.analyzer import Analyses
from morphemb.languages.candidates import Clitic, Tag
from morphemb.languages.language import Language
from morphemb.text.processor import Processor, Segments
from morphemb.text.spans import token_spans
from morphemb.text.tokens import Alternative, Token
from morphemb.text.word_lattice import WordLattice

# Strings that a cache holds before it starts afresh: a few hundred megabytes.
_CACHED_STRINGS = 1_000_000

# Token(*fields), without a call in Python.
_token = partial(tuple.__new__, Token)
_is_kept = itemgetter(0)
# The tokens that one analysis makes of a typed token. They have no place yet, and `text` is the piece as the analyser
# wrote it. A token that is dropped has no `word`.
_Reading = Sequence[Token]


def _missing(rows: Iterable[Iterable[Any]], cache: Mapping[Any, Any]) -> list[Any]:
    return list(dict.fromkeys(filterfalse(cache.__contains__, chain.from_iterable(rows))))


def _joined(row: Iterable[Any], cache: Mapping[Any, Sequence[Any]]) -> list[Any]:
    return list(chain.from_iterable(map(cache.__getitem__, row)))


def _readings(found: Segments, count: int, tags: Sequence[Tag | Clitic] | None = None) -> Iterable[_Reading]:
    grammar: list[Iterable[str]]
    grammar = [repeat(""), repeat("")] if tags is None else [[tag.pos for tag in tags], [tag.features for tag in tags]]
    columns: list[Iterable[Any]] = [found.words, found.lemmas, found.roots, found.analyzed, *grammar, found.typed]
    tokens = map(_token, zip(*columns, repeat(0), repeat(0), repeat(()), strict=False))
    if isinstance(found.owners, range):
        return zip(tokens, strict=True)
    groups: list[list[Token]] = [[] for _ in range(count)]
    for owner, token in zip(found.owners, tokens, strict=True):
        groups[owner].append(token)
    return groups


def _tags_of_pieces(form: str, tag: Tag, processor: Processor) -> Sequence[Tag | Clitic]:
    """A scheme splits off the outermost clitics. An ending that it splits off has the word's own tag."""
    pieces = form.split(" ")
    host = next((place for place, piece in enumerate(pieces) if not processor.is_clitic(piece)), 0)
    after = len(pieces) - host - 1
    before: list[Tag | Clitic] = [*tag.proclitics, *repeat(tag, host)]
    behind: list[Tag | Clitic] = [*repeat(tag, after), *tag.enclitics]
    return [*before[:host], tag, *behind[len(tag.enclitics) :]]


@lru_cache(maxsize=200_000)
def _spans(text: str, tokens: tuple[str, ...], language: Language) -> list[tuple[str, int, int]]:
    return [(text[start:end], start, end) for start, end in token_spans(text, tokens, language)]


def _placed(
    line: str, strings: list[str], typed: Mapping[str, Sequence[str]], readings: Iterator[_Reading], language: Language
) -> list[Token]:
    """`typed` has the typed tokens of each string that is not one itself."""
    tokens: list[Token] = []
    end = 0
    for string in strings:
        start = line.index(string, end)
        end = start + len(string)
        parts = typed.get(string)
        for text, first, last in ((string, 0, end - start),) if parts is None else _spans(string, parts, language):
            reading, offset = next(readings), start + first
            if len(reading) == 1:
                tokens.append(_token(reading[0][:6] + (text, offset, start + last, reading[0][9])))  # noqa: RUF005
                continue
            pieces = tuple([token.text.strip("+") for token in reading])
            for token, (piece, low, high) in zip(reading, _spans(text, pieces, language), strict=True):
                tokens.append(_token((*token[:6], piece, offset + low, offset + high, token[9])))
    return list(filter(_is_kept, tokens))


class LemmaCache:
    """Words and lemmas, each without its context. Nothing is spent on tags or places."""

    def __init__(self, processor: Processor) -> None:
        self._processor = processor
        # What each string becomes, and each typed token.
        self._caches: tuple[dict[str, _Reading], dict[str, _Reading]] = {}, {}

    def lemmatize(self, lines: Sequence[str]) -> list[list[Token]]:
        sentences, processor = [line.split() for line in lines], self._processor
        # Replaced, never cleared, as another thread may be reading them.
        by_string, by_token = self._caches = self._caches if len(self._caches[0]) < _CACHED_STRINGS else ({}, {})
        if strings := _missing(sentences, by_string):
            rows = [line.split() for line in processor.split(strings).split("\n")]
            typed = _missing(rows, by_token)
            found = processor.segments(typed, processor.analyze(typed))
            by_token.update(zip(typed, _readings(found, len(typed)), strict=True))
            for string, row in zip(strings, rows, strict=True):
                by_string[string] = by_token[row[0]] if len(row) == 1 else _joined(row, by_token)
        return [_joined(sentence, by_string) for sentence in sentences]


class _Known:
    """What a LineAnalyzer has worked out so far."""

    def __init__(self, processor: Processor) -> None:
        self.words = WordLattice(processor)
        # The first row of each typed token, and those of each string's typed tokens.
        self.by_token: dict[str, int] = {}
        self.by_string: dict[str, Sequence[int]] = {}
        self.typed: dict[str, tuple[str, ...]] = {}
        self.readings: dict[int, _Reading] = {LINE_END: ()}

    def add_strings(self, strings: list[str]) -> None:
        rows = [line.split() for line in self.words.processor.split(strings).split("\n")]
        if typed := _missing(rows, self.by_token):
            self.by_token.update(zip(typed, self.words.add_tokens(typed).tolist(), strict=True))
        first_row = self.by_token.__getitem__
        for string, row in zip(strings, rows, strict=True):
            if row != [string]:
                self.typed[string] = tuple(row)
            self.by_string[string] = tuple(map(first_row, row))

    def add_readings(self, wanted: Iterable[int]) -> None:
        if not (rows := sorted(set(filterfalse(self.readings.__contains__, wanted)))):
            return
        processor = self.words.processor
        typed, analyses = self.words.analyses(rows)
        found = processor.segments(typed, analyses, keep_places=True)
        own = self.words.lattice.tags_of(rows)
        tags: Sequence[Tag | Clitic] = own
        if analyses.forms:
            tags = list(chain.from_iterable(map(_tags_of_pieces, analyses.forms, own, repeat(processor))))
        self.readings.update(zip(rows, _readings(found, len(rows), tags), strict=True))


class LineAnalyzer:
    """Tokens with their tags and places, chosen in context if the Processor has a context model."""

    def __init__(self, processor: Processor) -> None:
        self._processor, self._known = processor, _Known(processor)

    def _choose(self, sentences: list[list[str]]) -> tuple[_Known, list[int], list[int]]:
        """The first row and the chosen row of each typed token, with line ends around each line."""
        # Replaced, never cleared, as another thread may be reading it.
        known = self._known = self._known if len(self._known.by_string) < _CACHED_STRINGS else _Known(self._processor)
        if strings := _missing(sentences, known.by_string):
            known.add_strings(strings)
        firsts = chosen = [LINE_END]
        for sentence in sentences:
            firsts += chain.from_iterable(map(known.by_string.__getitem__, sentence))
            firsts.append(LINE_END)
        if model := self._processor.context_model:
            chosen = known.words.lattice.best_path(np.array(firsts, np.int32), model.table).tolist()
        known.add_readings(chosen)
        return known, firsts, chosen

    def lemmatize(self, lines: Sequence[str]) -> list[list[Token]]:
        known, _, chosen = self._choose([line.split() for line in lines])
        next_row = iter(chosen[1:]).__next__
        return [list(filter(_is_kept, _joined(iter(next_row, LINE_END), known.readings))) for _ in lines]

    def analyze(self, lines: Sequence[str], alternatives: int = 0) -> list[list[Token]]:
        sentences, language = [line.split() for line in lines], self._processor.language
        known, firsts, chosen = self._choose(sentences)
        readings: Iterator[_Reading] = map(known.readings.__getitem__, filter(None, chosen))
        if alternatives:
            pairs = list(zip(filter(None, firsts), filter(None, chosen), strict=True))
            readings = map(self._with_alternatives(known, set(pairs), alternatives).__getitem__, pairs)
        return [
            _placed(line, strings, known.typed, readings, language)
            for line, strings in zip(lines, sentences, strict=True)
        ]

    def _with_alternatives(
        self, known: _Known, pairs: set[tuple[int, int]], most: int
    ) -> dict[tuple[int, int], _Reading]:
        """The reading for each first row and chosen row. The alternatives go with the token that is no clitic."""
        sizes, is_clitic = known.words.lattice.rows[:, SIZE], self._processor.is_clitic
        rivals = {first: range(first, first + int(sizes[first])) for first, _ in pairs}
        known.add_readings(chain.from_iterable(rivals.values()))

        def host(row: int) -> Token:
            return min(known.readings[row], key=lambda token: is_clitic(token.text))

        result: dict[tuple[int, int], _Reading] = {}
        for first, chosen in pairs:
            hosts = own, *_ = [host(row) for row in (chosen, *rivals[first])]
            others = list(dict.fromkeys(Alternative(h.lemma, h.root, h.pos, h.features) for h in hosts))[1 : 1 + most]
            result[first, chosen] = [
                token._replace(alternatives=tuple(others)) if token is own else token
                for token in known.readings[chosen]
            ]
        return result


class SentenceAnalyzer:
    """LineAnalyzer's methods for an analyser that reads whole sentences itself. It gives no tags or alternatives."""

    def __init__(self, processor: Processor) -> None:
        self._processor = processor

    def analyze(self, lines: Sequence[str], alternatives: int = 0) -> list[list[Token]]:
        sentences, processor = [line.split() for line in lines], self._processor
        strings = _missing(sentences, {})
        rows = (tuple(line.split()) for line in processor.split(strings).split("\n"))
        typed = dict(zip(strings, rows, strict=False))
        words = [_joined(sentence, typed) for sentence in sentences]
        analyses: Analyses = processor.analyzer.analyze_sentences(list(map(processor.recognizable, words)))
        count = sum(map(len, words))
        readings = iter(_readings(processor.segments(list(chain(*words)), analyses, keep_places=True), count))
        return [
            _placed(line, sentence, typed, islice(readings, len(own)), processor.language)
            for line, sentence, own in zip(lines, sentences, words, strict=True)
        ]

    lemmatize = analyze
