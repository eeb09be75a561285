"""Lemmas and clitics from a camel-tools database, for each word without its context."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from morphemb.languages.analyzer import Analyses, Analyzer, AnalyzerState
from morphemb.languages.arabic.analysis.choices import Batch, Choice, Choices, Chooser
from morphemb.languages.arabic.analysis.costs import CARELESS, OmissionCosts
from morphemb.languages.arabic.analysis.evidence import HashCounts, TextEvidence
from morphemb.languages.arabic.analysis.frequencies import count_lemmas, with_frequencies
from morphemb.languages.arabic.analysis.style import OutputStyle
from morphemb.languages.arabic.analysis.writing import TagTable, Writer
from morphemb.languages.arabic.database.compiled import CompiledDatabase
from morphemb.languages.arabic.database.databases import load_database
from morphemb.languages.arabic.database.encoding import EncodedWords, encode_words
from morphemb.languages.candidates import Candidates, Details
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.threads import thread_count

# Small enough to stay in the cache, and large enough for NumPy to run mostly without the interpreter's lock.
_BATCH = 16_384
# Up to this many words, plain Python is done before NumPy has made its calls.
_FEW_WORDS = 150


class _Found(NamedTuple):
    """Columns with an item for each choice. Those of word i are offsets[i]:offsets[i + 1]."""

    offsets: Sequence[int]
    words: Sequence[str]
    choices: list[Choice]


@dataclass(frozen=True)
class _DatabaseCandidates(Candidates):
    _found: _Found
    _writer: Writer

    def _chosen(self, rows: Sequence[int]) -> tuple[list[str], list[Choice]]:
        rows = rows.tolist() if isinstance(rows, np.ndarray) else rows
        return list(map(self._found.words.__getitem__, rows)), list(map(self._found.choices.__getitem__, rows))

    def analyses(self, rows: Sequence[int]) -> Analyses:
        return self._writer.analyses(*self._chosen(rows))

    def details(self, rows: Sequence[int]) -> list[Details]:
        return list(map(self._writer.details, *self._chosen(rows)))


def open_database_analyzer(state: AnalyzerState, style: OutputStyle, normalization: str) -> "DatabaseAnalyzer":
    database = load_database(state.name, state.fingerprint)
    if style.scheme.splits and not database.can_segment:
        raise MorphembError(f"The database {state.name} does not mark clitics (it has no d3tok). Use --scheme D0.")
    # Whoever asks for spelling to be restored has a text that lacks it.
    default = TextEvidence(CARELESS if style.restores_spelling else OmissionCosts())
    evidence = state.evidence if isinstance(state.evidence, TextEvidence) else default
    return DatabaseAnalyzer(database, style, evidence, normalization == "full", TagTable(database))


@dataclass(frozen=True, eq=False)
class DatabaseAnalyzer(Analyzer):
    _database: CompiledDatabase
    _style: OutputStyle
    _evidence: TextEvidence
    _drops_hamzas: bool
    _tags: TagTable

    @cached_property
    def _chooser(self) -> Chooser:
        evidence = self._evidence
        return Chooser(with_frequencies(self._database, evidence.lemmas), evidence.omissions, evidence.words)

    @cached_property
    def _writer(self) -> Writer:
        return Writer(self._database, self._style)

    @cached_property
    def _for_tokens(self) -> "DatabaseAnalyzer":
        evidence = replace(self._evidence, omissions=CARELESS) if self._drops_hamzas else self._evidence
        return replace(self, _style=self._style.lemmas_only, _evidence=evidence)

    def analyze(self, words: Sequence[str], threads: int | None = None) -> Analyses:
        return self._writer.analyses(*self._find(words, threads, several=False)[1:])

    def candidates(self, words: Sequence[str], threads: int | None = None) -> Candidates:
        return self._as_candidates(self._find(words, threads, several=True))

    def analyze_tokens(self, tokens: Sequence[str]) -> Analyses:
        return self._for_tokens.analyze(tokens)

    def token_candidates(self, tokens: Sequence[str]) -> Candidates:
        return self._for_tokens.candidates(tokens)

    def learn(self, words: Sequence[str], counts: np.ndarray, threads: int) -> tuple[Analyses, TextEvidence]:
        found, evidence = self._learn(words, counts, threads, several=False)
        return self._writer.analyses(*found[1:]), evidence

    def learn_candidates(
        self, words: Sequence[str], counts: np.ndarray, threads: int
    ) -> tuple[Candidates, TextEvidence]:
        found, evidence = self._learn(words, counts, threads, several=True)
        return self._as_candidates(found), evidence

    def _choose(self, words: Sequence[str], threads: int | None, several: bool) -> Choices:
        chooser = self._chooser
        if len(words) <= _FEW_WORDS:
            return chooser.choose_each(words, several)
        return _joined(
            _map(lambda part: chooser.choose(chooser.match(encode_words(part), several)), _parts(words), threads)
        )

    def _find(self, words: Sequence[str], threads: int | None, several: bool) -> _Found:
        return self._finish(words, self._choose(words, threads, several), several)

    def _finish(self, words: Sequence[str], choices: Choices, several: bool) -> _Found:
        offsets, rows = choices
        if several:
            words = [
                word for word, (start, stop) in zip(words, pairwise(offsets), strict=True) for _ in range(stop - start)
            ]
        return _Found(offsets, words, rows)

    def _learn(
        self, words: Sequence[str], counts: np.ndarray, threads: int, several: bool
    ) -> tuple[_Found, TextEvidence]:
        encoded = _map(encode_words, _parts(words), threads)
        evidence = TextEvidence(_learn_omissions(encoded, counts))
        if len(self._database.lemma_hashes):
            evidence = replace(evidence, lemmas=count_lemmas(self._database, words, counts, evidence.omissions))
        match = replace(self, _evidence=evidence)._chooser.match
        batches = _map(lambda typed: match(typed, several), encoded, threads)
        evidence = replace(evidence, words=_count_doubtful(batches, counts))
        learnt = replace(self, _evidence=evidence)
        return learnt._finish(words, _joined(_map(learnt._chooser.choose, batches, threads)), several), evidence

    def _as_candidates(self, found: _Found) -> Candidates:
        (offsets, words, choices), writer = found, self._writer
        ids = writer.lemma_ids(choices)
        lexemes = writer.lemmas(words, choices, ids, vocalized=True)
        costs = [choices[start][3] - choice[3] for start, stop in pairwise(offsets) for choice in choices[start:stop]]
        return _DatabaseCandidates(
            offsets=np.array(offsets),
            costs=np.array(costs, np.float32),
            lemmas=lexemes if self._style.vocalizes_lemmas else writer.lemmas(words, choices, ids, vocalized=False),
            lexemes=lexemes,
            analyzed=np.array(ids) >= 0,
            tag_ids=np.array(self._tags.ids(choices), np.int32),
            tags=self._tags.tags,
            _found=found,
            _writer=writer,
        )


def _joined(parts: list[Choices]) -> Choices:
    offsets = [0]
    for part in parts:
        offsets += map(offsets[-1].__add__, part.offsets[1:])
    return Choices(offsets, list(chain.from_iterable(part.rows for part in parts)))


def _parts(words: Sequence[str]) -> list[Sequence[str]]:
    return [words[start : start + _BATCH] for start in range(0, max(len(words), 1), _BATCH)]


def _map(function: Callable[[Any], Any], items: Sequence[Any], threads: int | None) -> list[Any]:
    if len(items) == 1 or threads == 1:
        return list(map(function, items))
    with ThreadPoolExecutor(thread_count(threads)) as pool:
        return list(pool.map(function, items))


def _learn_omissions(encoded: list[EncodedWords], counts: np.ndarray) -> OmissionCosts:
    kinds = np.concatenate([(typed.arabic, typed.hamza, typed.maqsura) for typed in encoded], axis=1)
    return OmissionCosts.of_text(*(int(counts[chosen].sum()) for chosen in kinds))


def _count_doubtful(batches: list[Batch], counts: np.ndarray) -> HashCounts:
    hashes = np.concatenate([batch.typed.whole_hashes(batch.doubtful) for batch in batches])
    rows = np.concatenate([batch.doubtful + index * _BATCH for index, batch in enumerate(batches)])
    return HashCounts.summed(hashes, counts[rows])
