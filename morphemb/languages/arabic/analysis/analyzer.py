"""Lemmas and clitics from a camel-tools database, for each word without its context."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import chain, repeat
from typing import Any

import numpy as np

from morphemb.languages.analyzer import Analyses, Analyzer, AnalyzerState
from morphemb.languages.arabic.analysis.choices import Batch, Choice, Choices, Chooser
from morphemb.languages.arabic.analysis.costs import CARELESS, INFORMAL, OmissionCosts
from morphemb.languages.arabic.analysis.evidence import HashCounts, TextEvidence
from morphemb.languages.arabic.analysis.frequencies import count_lemmas, with_frequencies
from morphemb.languages.arabic.analysis.respelling import SUSPECT, respelt, worth_respelling
from morphemb.languages.arabic.analysis.style import OutputStyle
from morphemb.languages.arabic.analysis.writing import TagTable, Writer, guessed_lemmas
from morphemb.languages.arabic.database.compiled import CompiledDatabase
from morphemb.languages.arabic.database.databases import load_database
from morphemb.languages.arabic.database.encoding import EncodedWords, encode_words
from morphemb.languages.arabic.script import DIALECT_OF
from morphemb.languages.candidates import Candidates, Details
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.threads import thread_count

# Small enough to stay in the cache, and large enough for NumPy to run mostly without the interpreter's lock.
_BATCH = 16_384
# Up to this many words, plain Python is done before NumPy has made its calls.
_FEW_WORDS = 150
# In powers of ten: the database lacks far more of a dialect's words.
_DIALECT_GUESS_GAIN = 0.8


@dataclass(frozen=True)
class _DatabaseCandidates(Candidates):
    # For each row.
    _words: Sequence[str]
    _morphemes: np.ndarray
    _writer: Writer

    def _chosen(self, rows: Sequence[int]) -> tuple[list[str], np.ndarray]:
        chosen = np.asarray(rows, np.intp)
        return list(map(self._words.__getitem__, chosen.tolist())), self._morphemes[chosen]

    def analyses(self, rows: Sequence[int]) -> Analyses:
        return self._writer.analyses(*self._chosen(rows))

    def details(self, rows: Sequence[int]) -> list[Details]:
        words, morphemes = self._chosen(rows)
        return list(map(self._writer.details, words, morphemes.tolist()))


@lru_cache(maxsize=4)
def _in_dialect(database: CompiledDatabase, dialect: str) -> CompiledDatabase:
    return database.in_dialect(dialect) if dialect else database


def _usual_omissions(dialect: str) -> OmissionCosts:
    return INFORMAL if dialect else OmissionCosts()


def open_database_analyzer(
    state: AnalyzerState, style: OutputStyle, normalization: str, code: str
) -> "DatabaseAnalyzer":
    dialect = DIALECT_OF[code]
    database = _in_dialect(load_database(state.name, state.fingerprint), dialect)
    if style.scheme.splits and not database.can_segment:
        raise MorphembError(f"The database {state.name} does not mark clitics (it has no d3tok). Use --scheme D0.")
    # Whoever asks for spelling to be restored has a text that lacks it.
    default = TextEvidence(CARELESS if style.restores_spelling else _usual_omissions(dialect))
    evidence = state.evidence if isinstance(state.evidence, TextEvidence) else default
    return DatabaseAnalyzer(database, style, evidence, dialect, normalization == "full", TagTable(database))


@dataclass(frozen=True, eq=False)
class DatabaseAnalyzer(Analyzer):
    _database: CompiledDatabase
    _style: OutputStyle
    _evidence: TextEvidence
    _dialect: str
    _drops_hamzas: bool
    _tags: TagTable

    @cached_property
    def _chooser(self) -> Chooser:
        evidence = self._evidence
        return Chooser(
            with_frequencies(self._database, evidence.lemmas),
            evidence.omissions,
            evidence.words,
            _DIALECT_GUESS_GAIN * bool(self._dialect),
        )

    @cached_property
    def _writer(self) -> Writer:
        return Writer(self._database, self._style)

    @cached_property
    def _for_tokens(self) -> "DatabaseAnalyzer":
        omissions = CARELESS._replace(missing_dots=self._evidence.omissions.missing_dots)
        evidence = replace(self._evidence, omissions=omissions) if self._drops_hamzas else self._evidence
        return replace(self, _style=self._style.lemmas_only, _evidence=evidence)

    def analyze(self, words: Sequence[str], threads: int | None = None) -> Analyses:
        return self._writer.analyses(words, self._find(words, False, threads).morphemes)

    def candidates(self, words: Sequence[str], threads: int | None = None) -> Candidates:
        return self._as_candidates(words, self._find(words, True, threads))

    def analyze_tokens(self, tokens: Sequence[str]) -> Analyses:
        return self._for_tokens.analyze(tokens)

    def token_candidates(self, tokens: Sequence[str]) -> Candidates:
        return self._for_tokens.candidates(tokens)

    def learn(self, words: Sequence[str], counts: np.ndarray, threads: int) -> tuple[Analyses, TextEvidence]:
        found, evidence = self._learn(words, counts, threads, several=False)
        return self._writer.analyses(words, found.morphemes), evidence

    def learn_candidates(
        self, words: Sequence[str], counts: np.ndarray, threads: int
    ) -> tuple[Candidates, TextEvidence]:
        found, evidence = self._learn(words, counts, threads, several=True)
        return self._as_candidates(words, found), evidence

    def _choose_in_bulk(self, words: Sequence[str], several: bool, threads: int | None) -> Choices:
        chooser = self._chooser
        parts = _map(lambda part: chooser.choose(chooser.match(encode_words(part), several)), _parts(words), threads)
        return Choices.joined(parts)

    def _choose(self, words: Sequence[str], several: bool) -> list[list[Choice]]:
        if len(words) <= _FEW_WORDS:
            return self._chooser.choose_each(words, several)
        return self._choose_in_bulk(words, several, 1).by_word()

    def _respelt(self, words: Sequence[str], choices: list[list[Choice]], several: bool) -> list[list[Choice]]:
        return respelt(words, choices, several, self._dialect, partial(self._choose, several=several))

    def _find(self, words: Sequence[str], several: bool, threads: int | None) -> Choices:
        if len(words) > _FEW_WORDS:
            return self._with_respellings(words, self._choose_in_bulk(words, several, threads), several)
        choices = self._chooser.choose_each(words, several)
        for index, word in enumerate(words):
            if choices[index][0][3] < SUSPECT and worth_respelling(word, self._dialect):
                [choices[index]] = self._respelt([word], [choices[index]], several)
        return Choices.of(choices)

    def _with_respellings(self, words: Sequence[str], found: Choices, several: bool) -> Choices:
        suspects = np.flatnonzero(found.scores[found.offsets[:-1]] < SUSPECT).tolist()
        suspects = [index for index in suspects if worth_respelling(words[index], self._dialect)]
        own = found.take(np.array(suspects, np.intp)).by_word()
        better = Choices.of(self._respelt([words[index] for index in suspects], own, several))
        order = np.arange(len(words))
        order[suspects] = len(words) + np.arange(len(suspects))
        return Choices.joined([found, better]).take(order)

    def _learn(
        self, words: Sequence[str], counts: np.ndarray, threads: int, several: bool
    ) -> tuple[Choices, TextEvidence]:
        encoded = _map(encode_words, _parts(words), threads)
        evidence = TextEvidence(_learn_omissions(_usual_omissions(self._dialect), encoded, counts))
        if len(self._database.lemma_hashes):
            evidence = replace(evidence, lemmas=count_lemmas(self._database, words, counts, evidence.omissions))
        match = replace(self, _evidence=evidence)._chooser.match
        batches = _map(lambda typed: match(typed, several), encoded, threads)
        evidence = replace(evidence, words=_count_doubtful(batches, counts))
        learnt = replace(self, _evidence=evidence)
        found = Choices.joined(_map(learnt._chooser.choose, batches, threads))
        return learnt._with_respellings(words, found, several), evidence

    def _as_candidates(self, words: Sequence[str], found: Choices) -> Candidates:
        (offsets, morphemes, scores), writer = found, self._writer
        sizes, ids = offsets[1:] - offsets[:-1], writer.lemma_ids(morphemes)
        words = list(chain.from_iterable(map(repeat, words, sizes.tolist())))
        guessed = guessed_lemmas(words, morphemes, ids)
        return _DatabaseCandidates(
            offsets=offsets,
            costs=(scores[offsets[:-1]].repeat(sizes) - scores).astype(np.float32),
            lemmas=writer.lemmas(ids, guessed, self._style.vocalizes_lemmas),
            lexemes=writer.lemmas(ids, guessed, vocalized=True),
            analyzed=morphemes[:, 0] >= 0,
            tag_ids=self._tags.ids(morphemes),
            tags=self._tags.tags,
            _words=words,
            _morphemes=morphemes,
            _writer=writer,
        )


def _parts(words: Sequence[str]) -> list[Sequence[str]]:
    return [words[start : start + _BATCH] for start in range(0, max(len(words), 1), _BATCH)]


def _map(function: Callable[[Any], Any], items: Sequence[Any], threads: int | None) -> list[Any]:
    if len(items) == 1 or threads == 1:
        return list(map(function, items))
    with ThreadPoolExecutor(thread_count(threads)) as pool:
        return list(pool.map(function, items))


def _learn_omissions(usual: OmissionCosts, encoded: list[EncodedWords], counts: np.ndarray) -> OmissionCosts:
    def kinds(typed: EncodedWords) -> list[np.ndarray]:
        marked, definite = typed.marked_end, typed.ends_in("ه") & typed.starts_with("ال") & (typed.lengths > 4)
        return [typed.arabic, typed.hamza, marked & typed.ends_in("ي"), definite & marked, definite & ~marked]

    return usual.of_text(*(int(counts[chosen].sum()) for chosen in np.concatenate(list(map(kinds, encoded)), axis=1)))


def _count_doubtful(batches: list[Batch], counts: np.ndarray) -> HashCounts:
    hashes = np.concatenate([batch.typed.whole_hashes(batch.doubtful) for batch in batches])
    rows = np.concatenate([batch.doubtful + index * _BATCH for index, batch in enumerate(batches)])
    return HashCounts.summed(hashes, counts[rows])
