"""A Pipeline's steps in order, with the analyser that they need.

Text is handled as distinct whitespace-separated strings, joined by line feeds, so that each step is one call. A string
is split into typed tokens, which keep the writer's spelling. Analysing and normalising make the final tokens.
"""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import chain, compress, count, filterfalse, islice, repeat
from operator import is_, not_
from typing import NamedTuple

import numpy as np

from morphemb.context.model import ContextModel, shipped_model
from morphemb.languages.analyzer import Analyses, Analyzer, AnalyzerState, Evidence
from morphemb.languages.candidates import Candidates, only_candidates
from morphemb.languages.language import GIVEN
from morphemb.runtime.ragged import Ragged
from morphemb.text.expansion import Entries, chunks, commonest_spellings, hash_words, number_hashes, number_tokens
from morphemb.text.moses import moses
from morphemb.text.normalization import clean
from morphemb.text.settings import PipelineSettings

_LINES_AT_ONCE = 1000


class Segments(NamedTuple):
    """Columns with an item for each output token. A scheme makes several of one typed token, and a stop word none."""

    owners: Sequence[int]  # the typed token that each came from; a range if each gave exactly one
    typed: list[str]
    words: list[str]
    lemmas: list[str]
    roots: list[str]
    analyzed: list[bool]


class Processor:
    """Safe to share among threads."""

    def __init__(self, settings: PipelineSettings, state: AnalyzerState | None) -> None:
        self._settings, self._state = settings, state
        self.language = language = settings.language
        self._moses = moses(settings.lang)
        self._analyzes = settings.analyzer not in (None, GIVEN)
        self.rewrites = language.rewrites_words(settings.scheme, settings.normalize)
        self._is_stop_word = None
        if isinstance(settings.stop_words, tuple):
            listed = language.standardize(clean(settings.stop_words)).split()
            self._is_stop_word = language.stop_word_test(listed, settings.keep_contractions)
        self._is_plain_word = re.compile(f"[A-Za-z0-9{language.plain_letters}]+").fullmatch
        self.is_clitic = lru_cache(maxsize=1000)(language.is_clitic)

    @cached_property
    def analyzer(self) -> Analyzer:
        name = str(self._settings.analyzer)
        state = self._state or AnalyzerState(name, self.language.analyzer_fingerprint(name))
        return self.language.open_analyzer(state, self._settings.scheme, self._settings.normalize)

    @cached_property
    def context_model(self) -> ContextModel | None:
        if not (self._settings.context and self._analyzes):
            return None
        folder = self.language.context_folder(str(self._settings.analyzer))
        return None if folder is None else shipped_model(folder)

    def split(self, strings: Sequence[str]) -> str:
        """A line of typed tokens for each string, still with the hamzas and diacritics that guide the analyser."""
        settings, exact = self._settings, self._settings.normalize == "none"
        if settings.pretokenized and exact:
            return "\n".join(strings)
        text = clean(strings) if exact else self.language.standardize(clean(strings))
        if settings.pretokenized:
            return text
        text = self.language.split_words(text)
        if settings.keep_contractions:
            return self.language.rejoin_contractions(self._moses.split(text if exact else _straighten(text)))
        return self._moses.split(text)

    def _as_written(self, text: str) -> str:
        """The first half of normalising, which leaves a spelling that people can read."""
        return text if self._settings.normalize == "none" else self.language.strip_marks(text, self._settings.scheme)

    def _unify(self, text: str) -> str:
        """The second half, which makes one word of several spellings."""
        if self._settings.normalize == "full":
            text = self.language.unify_letters(text)
        return self.language.lowercase(text) if self._settings.lowercase else text

    def _normalize_each(self, tokens: Sequence[str]) -> list[str]:
        words: list[str] = []
        for chunk in chunks(tokens):
            words += self._unify(self._as_written("\n".join(chunk))).split("\n")
        return words

    def recognizable(self, tokens: list[str]) -> list[str]:
        """The analyser must recognise words even in text that is not normalised."""
        if not (self._settings.normalize == "none" and self.language.normalizations and tokens):
            return tokens
        cleaned = self.language.standardize(clean(tokens)).split("\n")
        return [
            plain if plain != token and self.language.is_word(plain) else token
            for plain, token in zip(cleaned, tokens, strict=True)
        ]

    def tokens(self, line: str) -> list[str]:
        """This and `tokenize_lines` are for settings under which no analyser `rewrites` words."""
        # Most queries are one word, which has nothing to clean or split.
        if not self._is_stop_word and self._is_plain_word(line) and self.language.split_words(line) == line:
            return [self._unify(line)]
        return self.tokenize_lines([line])[0]

    def tokenize_lines(self, lines: Sequence[str]) -> list[list[str]]:
        result = []
        for chunk in chunks(lines, _LINES_AT_ONCE):
            sentences = [line.split() for line in chunk]
            strings = iter(self.split(list(chain.from_iterable(sentences))).split("\n"))
            typed = [" ".join(islice(strings, len(sentence))) for sentence in sentences]
            if self._is_stop_word:
                typed = [" ".join(filterfalse(self._is_stop_word, line.split())) for line in typed]
            result += [line.split() for line in self._normalize_each(typed)]
        return result

    def analyze(self, typed: list[str], threads: int | None = None) -> Analyses:
        if self._analyzes:
            return self.analyzer.analyze(self.recognizable(typed), threads)
        return Analyses.blank(len(typed))

    def candidates(self, typed: list[str], threads: int | None = None) -> Candidates:
        if self._analyzes:
            return self.analyzer.candidates(self.recognizable(typed), threads)
        return only_candidates(typed, Analyses.blank(len(typed)))

    def analyze_words(self, words: list[str]) -> Analyses:
        """For a Pipeline's own tokens, which are not split, dropped or changed again."""
        return self.analyzer.analyze_tokens(self.recognizable(words)) if self._analyzes else self.analyze(words)

    def word_candidates(self, words: list[str]) -> Candidates:
        return self.analyzer.token_candidates(self.recognizable(words)) if self._analyzes else self.candidates(words)

    def word_lemmas(self, words: list[str], found: Analyses) -> list[str]:
        return [lemma or word for lemma, word in zip(self._lemmas(found), words, strict=True)]

    def _lemmas(self, analyses: Analyses) -> list[str]:
        """A dictionary's lemma keeps its spelling. A guessed one is the writer's, so it is normalised as words are."""
        lemmas, analyzed = analyses.lemmas, analyses.analyzed
        if guessed := [row for row in compress(count(), map(not_, analyzed)) if lemmas[row]]:
            for row, lemma in zip(guessed, self._normalize_each([lemmas[row] for row in guessed]), strict=True):
                lemmas[row] = lemma
        if self._settings.lowercase and lemmas:
            return self.language.lowercase("\n".join(lemmas)).split("\n")
        return lemmas

    def segments(self, typed: list[str], analyses: Analyses, keep_places: bool = False) -> Segments:
        """With `keep_places`, a token that is dropped stays as an empty word."""
        owners: Sequence[int] = range(len(typed))
        lemmas, roots, analyzed = self._lemmas(analyses), analyses.roots, analyses.analyzed
        if analyses.forms:
            typed = " ".join(analyses.forms).split(" ")
            owners = list(chain.from_iterable(map(repeat, owners, [form.count(" ") + 1 for form in analyses.forms])))
            # A clitic is its own lemma, so it reads an extra row at the end in place of its word's.
            is_clitic = self.is_clitic
            rows = [-1 if "+" in token and is_clitic(token) else row for token, row in zip(typed, owners, strict=True)]
            lemmas, roots = (list(map([*column, ""].__getitem__, rows)) for column in (lemmas, roots))
            analyzed = list(map([*analyzed, True].__getitem__, rows))

        words = self._normalize_each(typed)
        lemmas = [lemma or word for lemma, word in zip(lemmas, words, strict=True)]
        found = Segments(owners, typed, words, lemmas, roots, analyzed)
        dropped = set(filter(self._is_stop_word, set(typed))) if self._is_stop_word else ()
        if not dropped and all(words):
            return found
        kept = [word != "" and token not in dropped for token, word in zip(typed, words, strict=True)]
        if keep_places:
            return found._replace(words=[word if keep else "" for word, keep in zip(words, kept, strict=True)])
        return Segments._make(list(compress(column, kept)) for column in found)

    def expand(
        self, strings: Sequence[str], counts: np.ndarray, threads: int, *, learn: bool, spellings: bool
    ) -> tuple[Entries, Evidence | None]:
        texts = map(self.split, chunks(strings))
        if not self._analyzes and not self._is_stop_word:
            return self._expand_words(list(map(self._as_written, texts)), counts, threads, spellings), None
        rows, typed = number_tokens(texts, threads)
        counts = np.bincount(rows.values, np.repeat(counts, rows.lengths), len(typed))
        evidence = None
        if learn and self._analyzes:
            analyses, evidence = self.analyzer.learn(self.recognizable(typed), counts, threads)
        else:
            analyses = self.analyze(typed, threads)
        return self.entries(rows, typed, analyses, counts, spellings), evidence

    def entries(
        self, rows: Ragged, typed: list[str], analyses: Analyses, counts: np.ndarray, spellings: bool
    ) -> Entries:
        """`rows` has the typed tokens of each string, and `counts` says how often each typed token occurs."""
        found = self.segments(typed, analyses)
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
        return Entries(rows.offsets, rows.values, words, lemmas, roots, analyzed, written)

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
