"""A Pipeline's steps in order, with the analyser and the cache that they need.

Text is handled as distinct whitespace-separated strings, joined by line feeds, so that each step is one call.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import chain, compress, count, filterfalse, islice, repeat
from operator import is_, not_
from typing import NamedTuple

import numpy as np

from morphemb.languages.analyzer import Analyses, Analyzer, AnalyzerState, Evidence
from morphemb.languages.candidates import Candidates, only_candidates
from morphemb.languages.language import GIVEN
from morphemb.runtime.ragged import Ragged
from morphemb.text.expansion import Entries, chunks, commonest_spellings, hash_words, number_hashes, number_tokens
from morphemb.text.moses import moses
from morphemb.text.normalization import clean
from morphemb.text.settings import PipelineSettings

# Strings that the cache holds before it starts afresh: a few hundred megabytes.
_CACHED_STRINGS = 1_000_000
_LINES_AT_ONCE = 1000


class Token(NamedTuple):
    word: str
    lemma: str
    root: str
    analyzed: bool


_Cache = dict[str, Sequence[Token]]
# Token(*fields), without a call in Python.
_token = partial(tuple.__new__, Token)


def _missing(rows: list[list[str]], cache: _Cache) -> list[str]:
    return list(dict.fromkeys(filterfalse(cache.__contains__, chain.from_iterable(rows))))


def _joined(row: list[str], cache: _Cache) -> list[Token]:
    return list(chain.from_iterable(map(cache.__getitem__, row)))


class _Segments(NamedTuple):
    """Columns with an item for each output token. A scheme makes several of one typed token, and a stop word none."""

    owners: Sequence[int]  # the typed token that each came from; a range if each gave exactly one
    typed: list[str]
    words: list[str]
    lemmas: list[str]
    roots: list[str]
    analyzed: list[bool]


class Processor:
    """Safe to share among threads without a lock: two that race only do the same work twice."""

    def __init__(self, settings: PipelineSettings, state: AnalyzerState | None) -> None:
        self._settings, self._state = settings, state
        self._language = language = settings.language
        self._moses = moses(settings.lang)
        self._analyzes = settings.analyzer not in (None, GIVEN)
        self._reads_context = settings.analyzer in language.contextual_analyzers
        self._rewrites = language.rewrites_words(settings.scheme, settings.normalize)
        self._is_stop_word = None
        if isinstance(settings.stop_words, tuple):
            listed = language.standardize(clean(settings.stop_words)).split()
            self._is_stop_word = language.stop_word_test(listed, settings.keep_contractions)
        self._is_plain_word = re.compile(f"[A-Za-z0-9{language.plain_letters}]+").fullmatch
        self._is_clitic = lru_cache(maxsize=1000)(language.is_clitic)
        self._opened: Analyzer | None = None
        # What each string becomes, and each typed token.
        self._caches: tuple[_Cache, _Cache] = {}, {}

    @property
    def _analyzer(self) -> Analyzer:
        if self._opened is None:
            name = str(self._settings.analyzer)
            state = self._state or AnalyzerState(name, self._language.analyzer_fingerprint(name))
            self._opened = self._language.open_analyzer(state, self._settings.scheme, self._settings.normalize)
        return self._opened

    def _tokenize(self, strings: Sequence[str]) -> str:
        """A line of tokens for each string, still with the hamzas and diacritics that guide the analyser."""
        settings, exact = self._settings, self._settings.normalize == "none"
        if settings.pretokenized and exact:
            return "\n".join(strings)
        text = clean(strings) if exact else self._language.standardize(clean(strings))
        if settings.pretokenized:
            return text
        text = self._language.split_words(text)
        if settings.keep_contractions:
            return self._language.rejoin_contractions(self._moses.split(text if exact else _straighten(text)))
        return self._moses.split(text)

    def _as_written(self, text: str) -> str:
        """The first half of normalising, which leaves a spelling that people can read."""
        return text if self._settings.normalize == "none" else self._language.strip_marks(text, self._settings.scheme)

    def _unify(self, text: str) -> str:
        """The second half, which makes one word of several spellings."""
        if self._settings.normalize == "full":
            text = self._language.unify_letters(text)
        return self._language.lowercase(text) if self._settings.lowercase else text

    def _normalize_each(self, tokens: Sequence[str]) -> list[str]:
        words: list[str] = []
        for chunk in chunks(tokens):
            words += self._unify(self._as_written("\n".join(chunk))).split("\n")
        return words

    def _recognizable(self, tokens: list[str]) -> list[str]:
        """The analyser must recognise words even in text that is not normalised."""
        if not (self._settings.normalize == "none" and self._language.normalizations and tokens):
            return tokens
        cleaned = self._language.standardize(clean(tokens)).split("\n")
        return [
            plain if plain != token and self._language.is_word(plain) else token
            for plain, token in zip(cleaned, tokens, strict=True)
        ]

    def tokens(self, line: str) -> list[str]:
        # Most queries are one word, which has nothing to clean or split.
        if not (self._rewrites or self._is_stop_word) and self._is_plain_word(line):
            return [self._unify(line)]
        return self.tokenize_lines([line])[0]

    def tokenize_lines(self, lines: Sequence[str]) -> list[list[str]]:
        if self._rewrites:
            return [[token.word for token in tokens] for tokens in self.analyze_lines(lines)]
        result = []
        for chunk in chunks(lines, _LINES_AT_ONCE):
            typed = self._tokenize_sentences(chunk)
            if self._is_stop_word:
                typed = [" ".join(filterfalse(self._is_stop_word, line.split())) for line in typed]
            result += [line.split() for line in self._normalize_each(typed)]
        return result

    def _tokenize_sentences(self, lines: Sequence[str]) -> list[str]:
        sentences = [line.split() for line in lines]
        strings = iter(self._tokenize(list(chain.from_iterable(sentences))).split("\n"))
        return [" ".join(islice(strings, len(sentence))) for sentence in sentences]

    def analyze_lines(self, lines: Sequence[str]) -> list[list[Token]]:
        if self._reads_context:
            return self._analyze_in_context([line.split() for line in self._tokenize_sentences(lines)])
        sentences = [line.split() for line in lines]
        # Replaced, never cleared, as another thread may be reading them.
        by_string, by_token = self._caches = self._caches if len(self._caches[0]) < _CACHED_STRINGS else ({}, {})
        if strings := _missing(sentences, by_string):
            rows = [line.split() for line in self._tokenize(strings).split("\n")]
            typed = _missing(rows, by_token)
            by_token.update(zip(typed, self._grouped(typed, self._analyze(typed)), strict=True))
            for string, row in zip(strings, rows, strict=True):
                by_string[string] = by_token[row[0]] if len(row) == 1 else _joined(row, by_token)
        return [_joined(sentence, by_string) for sentence in sentences]

    def _analyze(self, typed: list[str], threads: int | None = None) -> Analyses:
        if self._analyzes:
            return self._analyzer.analyze(self._recognizable(typed), threads)
        return Analyses.blank(len(typed))

    def _analyze_in_context(self, sentences: list[list[str]]) -> list[list[Token]]:
        analyses = self._analyzer.analyze_sentences(list(map(self._recognizable, sentences)))
        groups = iter(self._grouped(list(chain.from_iterable(sentences)), analyses))
        return [list(chain.from_iterable(islice(groups, len(sentence)))) for sentence in sentences]

    def _grouped(self, typed: list[str], analyses: Analyses) -> Iterable[Sequence[Token]]:
        """What each typed token becomes."""
        owners, _, *columns = self._segments(typed, analyses)
        tokens = map(_token, zip(*columns, strict=True))
        if isinstance(owners, range):
            return zip(tokens, strict=True)
        groups: list[list[Token]] = [[] for _ in typed]
        for owner, token in zip(owners, tokens, strict=True):
            groups[owner].append(token)
        return groups

    def analyze_words(self, words: list[str]) -> list[Token]:
        """For a Pipeline's own tokens, which are not split, dropped or changed again."""
        found = (
            self._analyzer.analyze_tokens(self._recognizable(words)) if self._analyzes else Analyses.blank(len(words))
        )
        lemmas = [lemma or word for lemma, word in zip(self._lemmas(found), words, strict=True)]
        return list(map(Token, words, lemmas, found.roots, found.analyzed))

    def word_candidates(self, words: list[str]) -> Candidates:
        if self._analyzes:
            return self._analyzer.token_candidates(self._recognizable(words))
        return only_candidates(words, Analyses.blank(len(words)))

    def _lemmas(self, analyses: Analyses) -> list[str]:
        """A dictionary's lemma keeps its spelling. A guessed one is the writer's, so it is normalised as words are."""
        lemmas, analyzed = analyses.lemmas, analyses.analyzed
        if guessed := [row for row in compress(count(), map(not_, analyzed)) if lemmas[row]]:
            for row, lemma in zip(guessed, self._normalize_each([lemmas[row] for row in guessed]), strict=True):
                lemmas[row] = lemma
        if self._settings.lowercase and lemmas:
            return self._language.lowercase("\n".join(lemmas)).split("\n")
        return lemmas

    def _segments(self, typed: list[str], analyses: Analyses) -> _Segments:
        owners: Sequence[int] = range(len(typed))
        lemmas, roots, analyzed = self._lemmas(analyses), analyses.roots, analyses.analyzed
        if analyses.forms:
            typed = " ".join(analyses.forms).split(" ")
            owners = list(chain.from_iterable(map(repeat, owners, [form.count(" ") + 1 for form in analyses.forms])))
            # A clitic is its own lemma, so it reads an extra row at the end in place of its word's.
            is_clitic = self._is_clitic
            rows = [-1 if "+" in token and is_clitic(token) else row for token, row in zip(typed, owners, strict=True)]
            lemmas, roots = (list(map([*column, ""].__getitem__, rows)) for column in (lemmas, roots))
            analyzed = list(map([*analyzed, True].__getitem__, rows))

        words = self._normalize_each(typed)
        lemmas = [lemma or word for lemma, word in zip(lemmas, words, strict=True)]
        found = _Segments(owners, typed, words, lemmas, roots, analyzed)
        dropped = set(filter(self._is_stop_word, set(typed))) if self._is_stop_word else ()
        if not dropped and all(words):
            return found
        kept = [word != "" and token not in dropped for token, word in zip(typed, words, strict=True)]
        return _Segments._make(list(compress(column, kept)) for column in found)

    def expand(
        self, strings: Sequence[str], counts: np.ndarray, threads: int, *, learn: bool, spellings: bool
    ) -> tuple[Entries, Evidence | None]:
        texts = map(self._tokenize, chunks(strings))
        if not self._analyzes and not self._is_stop_word:
            return self._expand_words(list(map(self._as_written, texts)), counts, threads, spellings), None
        rows, typed = number_tokens(texts, threads)
        counts = np.bincount(rows.values, np.repeat(counts, rows.lengths), len(typed))
        evidence = None
        if learn and self._analyzes:
            analyses, evidence = self._analyzer.learn(self._recognizable(typed), counts, threads)
        else:
            analyses = self._analyze(typed, threads)

        found = self._segments(typed, analyses)
        word_hashes = hash_words(found.words)
        # Hashing is slow, and many tokens are their own lemmas.
        own = bytes(map(is_, found.words, found.lemmas))
        lemma_hashes = word_hashes.copy()
        lemma_hashes[~np.frombuffer(own, bool)] = hash_words(list(compress(found.lemmas, map(not_, own))))
        # Squared, as a plain sum of hashes would let a word and its lemma trade letters.
        entry_ids, is_first = number_hashes(word_hashes + lemma_hashes * (lemma_hashes >> 1))
        if isinstance(found.owners, range):
            rows = Ragged(rows.offsets, entry_ids[rows.values])
        else:
            owners = np.array(found.owners, np.int64)
            rows = rows.through(Ragged.from_lengths(np.bincount(owners, minlength=len(typed)), entry_ids))
            counts = counts[owners]
        firsts = is_first.tolist()
        words, lemmas, roots = (list(compress(column, firsts)) for column in (found.words, found.lemmas, found.roots))
        written = {}
        if spellings:
            parts = [self._as_written("\n".join(chunk)) for chunk in chunks(found.typed)]
            written = self._spellings(parts, list(map(self._unify, parts)), number_hashes(word_hashes)[0], counts)
        analyzed = np.frombuffer(bytes(found.analyzed), bool)[is_first]
        return Entries(rows.offsets, rows.values, words, lemmas, roots, analyzed, written), evidence

    def _expand_words(self, texts: list[str], counts: np.ndarray, threads: int, spellings: bool) -> Entries:
        """With no analyser and no stop words, the distinct tokens of the normalised text are the entries."""
        unified = list(map(self._unify, texts))
        rows, words = number_tokens(unified, threads)
        written = self._spellings(texts, unified, rows.values, np.repeat(counts, rows.lengths)) if spellings else {}
        return Entries(rows.offsets, rows.values, words, words, [""] * len(words), np.zeros(len(words), bool), written)

    def _spellings(self, texts: list[str], unified: list[str], ids: np.ndarray, counts: np.ndarray) -> dict[str, str]:
        """Each word's commonest spelling, which comes last and so replaces the others."""
        written = commonest_spellings(texts, unified, ids, counts)
        return dict(zip(self._unify(" ".join(written)).split(), written, strict=True))


_INNER_APOSTROPHE = re.compile("’(?<=[A-Za-z]’)(?=[A-Za-z])")


def _straighten(text: str) -> str:
    """don’t and don't are one word."""
    return _INNER_APOSTROPHE.sub("'", text)
