"""An analyser that was trained on annotated text: its stored form, and its candidates for a word."""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import islice, repeat
from math import log
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from morphemb.context.examples import Example, ExampleCounts, LemmaRule
from morphemb.context.model import ContextModel
from morphemb.context.proposals import Proposal, Proposer, base_rows
from morphemb.languages.analyzer import Analyses, Analyzer, Evidence
from morphemb.languages.candidates import Candidates, Clitic, Details, Tag
from morphemb.languages.language import UNSEGMENTED
from morphemb.languages.registry import get_language
from morphemb.runtime.ragged import offsets_of
from morphemb.runtime.storage import damaged, read_manifest, reading_artefact

KIND = "analyzer"
FORMAT_VERSION = 1
_TABLES = "analyzer_tables.json"
# Context chooses among so many candidates, within so many powers of ten of the best.
_MOST_CANDIDATES, _BEAM = 8, 3.0


@dataclass(frozen=True, eq=False)
class TrainedModel:
    lang: str
    # The underlying analyser, if the language has one.
    base: str | None
    base_fingerprint: str
    tags: list[Tag]
    examples: dict[Example, int]
    # Of the features of a single word's analyses, as natural logarithms.
    weights: dict[str, float]
    context: ContextModel

    def __reduce__(self) -> tuple[object, ...]:
        return TrainedModel, tuple(getattr(self, item.name) for item in fields(self))

    @cached_property
    def proposer(self) -> Proposer:
        language = get_language(self.lang)
        return Proposer(ExampleCounts(self.examples, [tag.pos for tag in self.tags], language), self.tags, language)

    @cached_property
    def _tables(self) -> bytes:
        rows = [(*example, count) for example, count in self.examples.items()]
        tables = {"tags": self.tags, "examples": rows, "weights": self.weights}
        return orjson.dumps(tables, default=list)

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self._tables + self.context.keys.tobytes() + self.context.weights.tobytes()).hexdigest()

    def save(self, folder: Path) -> dict[str, Any]:
        """Write its files into the folder, and return its record for the manifest."""
        (folder / _TABLES).write_bytes(self._tables)
        self.context.save(folder)
        identity = {"base": self.base, "base_fingerprint": self.base_fingerprint, "sha256": self.fingerprint}
        return {"lang": self.lang, **identity}

    @classmethod
    def load(cls, folder: Path, record: dict[str, Any]) -> "TrainedModel":
        with reading_artefact(folder):
            stored = (folder / _TABLES).read_bytes()
            tables = orjson.loads(stored)
            tags = [
                Tag(pos, features, *(tuple(map(Clitic._make, side)) for side in sides), fine_pos)  # type: ignore[call-arg, arg-type]
                for pos, features, *sides, fine_pos in tables["tags"]
            ]
            examples = {
                Example(word, lemma, tag, LemmaRule._make(rule), lexeme, base_tag): count
                for word, lemma, tag, rule, lexeme, base_tag, count in tables["examples"]
            }
            base = record["base"] and str(record["base"]), str(record["base_fingerprint"])
            model = cls(str(record["lang"]), *base, tags, examples, tables["weights"], ContextModel.load(folder))
            vars(model)["_tables"] = stored
            if model.fingerprint != record["sha256"]:
                raise damaged(folder, "its analyser's files have changed since they were written")
        return model

    @classmethod
    def open(cls, folder: Path) -> "TrainedModel":
        """From a folder that `train analyzer` wrote."""
        return cls.load(folder, read_manifest(folder, KIND, FORMAT_VERSION))


@dataclass(frozen=True)
class _TrainedCandidates(Candidates):
    base: Candidates
    # For each row: the underlying candidate that writes its tokens, and whether that has its lemma and so its root.
    base_rows: list[int]
    shares_lemma: list[bool]

    def analyses(self, rows: Sequence[int]) -> Analyses:
        found = self.base.analyses([self.base_rows[row] for row in rows])
        roots = [root if self.shares_lemma[row] else "" for root, row in zip(found.roots, rows, strict=True)]
        return Analyses([self.lemmas[row] for row in rows], roots, self.analyzed[list(rows)].tolist(), found.forms)

    def details(self, rows: Sequence[int]) -> list[Details]:
        return self.base.details([self.base_rows[row] for row in rows])


def likeliest(proposals: list[Proposal], scores: Sequence[float]) -> list[tuple[float, Proposal]]:
    """Each with its cost in powers of ten. The scores are natural logarithms."""
    best = max(scores)
    ranked = sorted(
        zip(((best - score) / log(10) for score in scores), proposals, strict=True), key=lambda pair: pair[0]
    )
    return [pair for pair in ranked[:_MOST_CANDIDATES] if pair[0] <= _BEAM]


class TrainedAnalyzer(Analyzer):
    def __init__(self, model: TrainedModel, base: Analyzer, keeps_marks: bool) -> None:
        self._model, self._base, self._keeps_marks = model, base, keeps_marks
        self._tags: list[Tag] = []
        self._tag_ids: dict[tuple[int, int], int] = {}
        self._lock = threading.Lock()

    def _tag_id(self, own: int, base: int, base_tags: Sequence[Tag]) -> int:
        """The underlying analyser supplies what the annotation lacks: the clitics, or the whole tag."""
        if (own, base) not in self._tag_ids:
            tag, other = self._model.tags[own], base_tags[base]
            if not (tag.proclitics or tag.enclitics):
                tag = tag._replace(proclitics=other.proclitics, enclitics=other.enclitics)
            with self._lock:
                self._tags.append(tag if tag.pos else other)
                self._tag_ids[own, base] = len(self._tags) - 1
        return self._tag_ids[own, base]

    def ranked(self, base: Candidates, choices: Sequence[list[tuple[float, Proposal]]]) -> Candidates:
        """`choices` has the `likeliest` proposals for each of the underlying candidates' words."""
        flat = [proposal for each in choices for _, proposal in each]
        rows = [
            first if proposal.base_row is None else proposal.base_row
            for first, each in zip(base.offsets.tolist(), choices, strict=False)
            for _, proposal in each
        ]
        lexemes, language = [proposal.lemma for proposal in flat], self._model.proposer.language
        tags = map(self._tag_id, (proposal.tag for proposal in flat), base.tag_ids[rows].tolist(), repeat(base.tags))
        return _TrainedCandidates(
            offsets=offsets_of(list(map(len, choices))),
            costs=np.array([cost for each in choices for cost, _ in each], np.float32),
            lemmas=lexemes if self._keeps_marks else [language.strip_marks(lemma, UNSEGMENTED) for lemma in lexemes],
            lexemes=lexemes,
            analyzed=np.array([proposal.is_known for proposal in flat], bool),
            tag_ids=np.fromiter(tags, np.int32, len(flat)),
            tags=self._tags,
            base=base,
            base_rows=rows,
            shares_lemma=[proposal.base_row is not None for proposal in flat],
        )

    def _propose(self, words: Sequence[str], base: Candidates) -> Candidates:
        choices = []
        for proposals in map(self._model.proposer, words, base_rows(words, base)):
            weights = map(self._model.weights.get, proposals.features, repeat(0.0))
            choices.append(likeliest(proposals.items, [sum(islice(weights, size)) for size in proposals.sizes]))
        return self.ranked(base, choices)

    def candidates(self, words: Sequence[str], threads: int | None = None) -> Candidates:
        return self._propose(words, self._base.candidates(words, threads))

    def token_candidates(self, tokens: Sequence[str]) -> Candidates:
        return self._propose(tokens, self._base.token_candidates(tokens))

    def learn_candidates(
        self, words: Sequence[str], counts: np.ndarray, threads: int
    ) -> tuple[Candidates, Evidence | None]:
        base, evidence = self._base.learn_candidates(words, counts, threads)
        return self._propose(words, base), evidence

    def analyze(self, words: Sequence[str], threads: int | None = None) -> Analyses:
        return _first(self.candidates(words, threads))

    def analyze_tokens(self, tokens: Sequence[str]) -> Analyses:
        return _first(self.token_candidates(tokens))

    def learn(self, words: Sequence[str], counts: np.ndarray, threads: int) -> tuple[Analyses, Evidence | None]:
        found, evidence = self.learn_candidates(words, counts, threads)
        return _first(found), evidence


def _first(found: Candidates) -> Analyses:
    return found.analyses(found.offsets[:-1].tolist())


class NoAnalyzer(Analyzer):
    """What a trained analyser rests on in a language that has none."""

    def analyze(self, words: Sequence[str], threads: int | None = None) -> Analyses:
        return Analyses.blank(len(words))
