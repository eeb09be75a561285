"""Lemmas and clitics from a camel-tools database, chosen for each word without its context."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from morphemb.languages.analyzer import Analyses, Analyzer, AnalyzerState
from morphemb.languages.arabic.analysis.costs import CARELESS, OmissionCosts
from morphemb.languages.arabic.analysis.evidence import HashCounts, TextEvidence
from morphemb.languages.arabic.analysis.frequencies import count_lemmas, with_frequencies
from morphemb.languages.arabic.analysis.guessing import PREFIXES, SUFFIXES, WordGuesser, guess
from morphemb.languages.arabic.analysis.matching import Candidates, best_analyses
from morphemb.languages.arabic.analysis.single import word_matcher
from morphemb.languages.arabic.analysis.style import OutputStyle
from morphemb.languages.arabic.database.compiled import CompiledDatabase
from morphemb.languages.arabic.database.databases import load_database
from morphemb.languages.arabic.database.encoding import EncodedWords, encode_word, encode_words
from morphemb.languages.arabic.database.priors import StemKind
from morphemb.languages.arabic.script import bare, strip_diacritics, tidy_vocalization
from morphemb.languages.arabic.segmentation.joining import ENDINGS
from morphemb.languages.arabic.segmentation.schemes import Splits
from morphemb.languages.arabic.segmentation.splitting import segment
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.threads import thread_count

# Small enough to stay in the cache, and large enough for NumPy to run mostly without the interpreter's lock.
_BATCH = 16_384
# Up to this many words, plain Python is done before NumPy has made its calls.
_FEW_WORDS = 150
# No guess scores higher, so better analyses need no rival.
_DOUBTFUL = -6.0
# Diacritics choose among analyses, but the databases have too many odd ones to give up on a word for them.
_DIACRITIC_ALLOWANCE = 1.5
# The lists of lemmas and roots end with an empty one.
_NO_LEMMA = -1
_SUN_LETTERS = "تثدذرزسشصضطظلن"

# A word's position with its stem, prefix and suffix rows; or with its guessed prefix and suffix.
_Rows = Iterable[tuple[int, ...]]


@dataclass(frozen=True)
class _Batch:
    words: Sequence[str]
    typed: EncodedWords
    best: Candidates
    # Each word's best score, or minus infinity.
    scores: np.ndarray

    @property
    def doubtful(self) -> np.ndarray:
        return np.flatnonzero(self.typed.arabic & (self.scores < _DOUBTFUL))


def open_database_analyzer(state: AnalyzerState, style: OutputStyle, normalization: str) -> Analyzer:
    database = load_database(state.name, state.fingerprint)
    if style.scheme.splits and not database.can_segment:
        raise MorphembError(f"The database {state.name} does not mark clitics (it has no d3tok). Use --scheme D0.")
    # Whoever asks for spelling to be restored has a text that lacks it.
    default = TextEvidence(CARELESS if style.restores_spelling else OmissionCosts())
    evidence = state.evidence if isinstance(state.evidence, TextEvidence) else default
    return DatabaseAnalyzer(database, style, evidence, drops_hamzas=normalization == "full")


class DatabaseAnalyzer(Analyzer):
    def __init__(
        self, database: CompiledDatabase, style: OutputStyle, evidence: TextEvidence, drops_hamzas: bool = False
    ) -> None:
        self._as_compiled, self._database = database, with_frequencies(database, evidence.lemmas)
        self._style, self._evidence, self._drops_hamzas = style, evidence, drops_hamzas

    @cached_property
    def _for_tokens(self) -> "DatabaseAnalyzer":
        evidence = replace(self._evidence, omissions=CARELESS) if self._drops_hamzas else self._evidence
        return DatabaseAnalyzer(self._as_compiled, self._style.lemmas_only, evidence)

    @cached_property
    def _one_word(self) -> tuple[Callable[..., Any], WordGuesser]:
        return word_matcher(self._database).best, WordGuesser(self._database, self._evidence.words)

    def analyze_tokens(self, tokens: Sequence[str]) -> Analyses:
        return self._for_tokens.analyze(tokens)

    def analyze(self, words: Sequence[str], threads: int | None = None) -> Analyses:
        if len(words) <= _FEW_WORDS:
            return self._analyze_each(words)
        return self._joined(
            _map(lambda part: self._choose(self._match(part, encode_words(part))), _parts(words), threads)
        )

    def learn(self, words: Sequence[str], counts: np.ndarray, threads: int) -> tuple[Analyses, TextEvidence]:
        parts = _parts(words)
        encoded = _map(encode_words, parts, threads)
        evidence = TextEvidence(_learn_omissions(encoded, counts))
        if len(self._as_compiled.lemma_hashes):
            evidence = replace(evidence, lemmas=count_lemmas(self._as_compiled, words, counts, evidence.omissions))
        with_evidence = partial(DatabaseAnalyzer, self._as_compiled, self._style)
        match = with_evidence(evidence)._match
        batches = _map(lambda pair: match(*pair), list(zip(parts, encoded, strict=True)), threads)
        evidence = replace(evidence, words=_count_doubtful(batches, counts))
        return self._joined(_map(with_evidence(evidence)._choose, batches, threads)), evidence

    def _joined(self, parts: list[Analyses]) -> Analyses:
        names = ["lemmas", "roots", "analyzed"] + ["forms"] * self._style.rewrites
        return Analyses(*(list(chain.from_iterable(getattr(part, name) for part in parts)) for name in names))

    def _match(self, words: Sequence[str], typed: EncodedWords) -> _Batch:
        best = best_analyses(self._database, typed, self._evidence.omissions)
        scores = np.full(len(words), -np.inf)
        scores[best.words] = best.scores + _DIACRITIC_ALLOWANCE * typed.vocalized[best.words]
        return _Batch(words, typed, best, scores)

    def _choose(self, batch: _Batch) -> Analyses:
        """Between each word's best analysis and its best guess."""
        guesses = guess(self._database.letter_model, batch.typed, batch.doubtful, self._evidence.words)
        wins = guesses.scores > batch.scores[guesses.words]
        best = batch.best
        lemma_ids = np.full(len(batch.words), _NO_LEMMA)
        lemma_ids[best.words] = self._database.lemma_ids[best.stems]
        lemma_ids[guesses.words[wins]] = _NO_LEMMA
        matches: _Rows = ()
        if self._style.rewrites:
            best = best.take(lemma_ids[best.words] != _NO_LEMMA)
            matches = _rows(best.words, best.stems, best.prefixes, best.suffixes)
        wins &= guesses.prefixes + guesses.suffixes > 0
        guessed = _rows(guesses.words[wins], guesses.prefixes[wins], guesses.suffixes[wins])
        return self._write(batch.words, lemma_ids.tolist(), matches, guessed)

    def _analyze_each(self, words: Sequence[str]) -> Analyses:
        """`_match` and `_choose`, one word at a time."""
        match, guesser = self._one_word
        lemma_ids, lemma_of_stem = [_NO_LEMMA] * len(words), self._database.lemma_ids.data
        matches, guesses = [], []
        for row, word in enumerate(map(encode_word, words)):
            if word is None:
                continue
            score, rows = match(word, self._evidence.omissions)
            score += _DIACRITIC_ALLOWANCE * word.vocalized
            if score < _DOUBTFUL and (affixes := guesser.beating(word, score)):
                if any(affixes):
                    guesses.append((row, *affixes))
            elif rows:
                lemma_ids[row] = lemma_of_stem[rows[0]]
                matches.append((row, *rows))
        return self._write(words, lemma_ids, matches, guesses)

    def _write(self, words: Sequence[str], lemma_ids: list[int], matches: _Rows, guesses: _Rows) -> Analyses:
        database, style = self._database, self._style
        lemma_of = database.vocalized_lemmas if style.vocalizes_lemmas else database.lemmas
        lemmas, roots = list(map(lemma_of.__getitem__, lemma_ids)), list(map(database.roots.__getitem__, lemma_ids))
        forms = list(words) if style.rewrites else None
        analyses = Analyses(lemmas, roots, [lemma != _NO_LEMMA for lemma in lemma_ids], forms)
        if forms:
            for row, stem_row, prefix_row, suffix_row in matches:
                forms[row] = self._rewritten(words[row], prefix_row, stem_row, suffix_row)
        for row, prefix_index, suffix_index in guesses:
            prefix, suffix, letters = PREFIXES[prefix_index], SUFFIXES[suffix_index], strip_diacritics(words[row])
            stem = letters[len(prefix.written) : len(letters) - len(suffix.written)]
            lemmas[row] = stem + suffix.lemma_ending
            if forms:
                ending = _ending(suffix.segments) if self._splits_endings else ""
                forms[row] = segment(words[row], prefix.segments + stem + suffix.segments, style.scheme, ending)
        return analyses

    @cached_property
    def _splits_endings(self) -> bool:
        return Splits.ENDING in self._style.scheme.splits

    def _rewritten(self, word: str, prefix: int, stem: int, suffix: int) -> str:
        """The word's tokens in this style, joined by spaces."""
        database, scheme = self._database, self._style.scheme
        before, after = database.prefixes.segments[prefix], database.suffixes.segments[suffix]
        if scheme.diacritizes or self._style.restores_spelling:
            middle = database.stems.spellings[stem]
            if before.endswith("ال+_") and middle[0] in _SUN_LETTERS:
                middle = f"{middle[0]}\u0651{middle[1:]}"
            spelling = database.prefixes.spellings[prefix] + middle + database.suffixes.spellings[suffix]
            word = tidy_vocalization(spelling) if scheme.diacritizes else bare(spelling)
        d3 = before + database.stems.segments[stem] + after
        if self._splits_endings and database.kinds.data[stem] not in (StemKind.VERB, StemKind.FUNCTION_WORD):
            return segment(word, d3, scheme, _ending(after))
        return segment(word, d3, scheme) if "+" in d3 else word


def _ending(suffix_segments: str) -> str:
    ending = suffix_segments.partition("_+")[0]
    return ending if ending in ENDINGS else ""


def _parts(words: Sequence[str]) -> list[Sequence[str]]:
    return [words[start : start + _BATCH] for start in range(0, max(len(words), 1), _BATCH)]


def _rows(*columns: np.ndarray) -> Iterator[Any]:
    return zip(*(column.tolist() for column in columns), strict=True)


def _map(function: Callable[[Any], Any], items: Sequence[Any], threads: int | None) -> list[Any]:
    if len(items) == 1 or threads == 1:
        return list(map(function, items))
    with ThreadPoolExecutor(thread_count(threads)) as pool:
        return list(pool.map(function, items))


def _learn_omissions(encoded: list[EncodedWords], counts: np.ndarray) -> OmissionCosts:
    kinds = np.concatenate([(typed.arabic, typed.hamza, typed.maqsura) for typed in encoded], axis=1)
    return OmissionCosts.of_text(*(int(counts[chosen].sum()) for chosen in kinds))


def _count_doubtful(batches: list[_Batch], counts: np.ndarray) -> HashCounts:
    hashes = np.concatenate([batch.typed.whole_hashes(batch.doubtful) for batch in batches])
    rows = np.concatenate([batch.doubtful + index * _BATCH for index, batch in enumerate(batches)])
    return HashCounts.summed(hashes, counts[rows])
