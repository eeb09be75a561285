"""The Pipeline: everything that turns raw text into tokens and lemmas, as one value that artefacts store."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from morphemb.languages import analyzers as registry
from morphemb.languages.arabic.analysis.evidence import Evidence
from morphemb.languages.arabic.script import ARABIC_LANGUAGES
from morphemb.languages.arabic.segmentation.joining import join_clitics
from morphemb.languages.arabic.segmentation.schemes import SCHEMES, UNSEGMENTED, scheme_name
from morphemb.languages.language import GIVEN
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import reading_artefact
from morphemb.runtime.threads import thread_count
from morphemb.text.moses import moses
from morphemb.text.normalization import normalization_name
from morphemb.text.processor import Processor, Token
from morphemb.text.settings import PipelineSettings
from morphemb.text.stop_words import stop_word_list

__all__ = ["GIVEN", "RULES_VERSION", "Expansion", "Pipeline", "Token"]

# Raise this with any change to what a text becomes, and keep the earlier rules for the artefacts that name them.
RULES_VERSION = 1


class _Automatic(str):
    """A normalisation that nobody asked for. Unlike a flag beside it, this mark follows dataclasses.replace."""


class Memory(NamedTuple):
    """The analyser's data as it was when a corpus was read, and what it learnt there."""

    analyzer: str
    fingerprint: str
    evidence: Evidence | None


@dataclass(frozen=True)
class Expansion:
    """String i is the entries entry_ids[offsets[i]:offsets[i + 1]]. An entry is a distinct (word, lemma) pair."""

    pipeline: "Pipeline"
    offsets: np.ndarray
    entry_ids: np.ndarray
    words: list[str]
    lemmas: list[str]
    roots: list[str]
    analyzed: np.ndarray
    # If asked for: the commonest written spelling of each word for which that is not the word itself.
    spellings: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Pipeline(PipelineSettings):
    """Normalisation, tokenisation, segmentation and lemmas. docs/preprocessing.md describes each setting.

    Pipelines are equal when their settings are, whatever they have learnt.
    """

    memory: Memory | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        lang, scheme = self.language.code, scheme_name(self.scheme)
        as_typed = self.pretokenized or SCHEMES[scheme].diacritizes
        normalize = normalization_name(self.normalize, default="none" if as_typed else "full")
        if self.normalize == "auto" or isinstance(self.normalize, _Automatic):
            normalize = _Automatic(normalize)
        analyzer = None if self.analyzer is None else registry.analyzer_name(self.analyzer, lang)
        if SCHEMES[scheme] != UNSEGMENTED or normalize == "enr":
            setting = "--normalize enr" if normalize == "enr" else f"--scheme {scheme}"
            if lang not in ARABIC_LANGUAGES:
                raise MorphembError(f"{setting} is for Arabic, not --lang {lang}.")
            if analyzer in (GIVEN, registry.SIMPLEMMA):
                raise MorphembError(f"{setting} needs a camel-tools analyser, not {analyzer} lemmas.")
            analyzer = analyzer or registry.default_analyzer(lang)
        stop_words = stop_word_list(self.stop_words, lang) or None if self.stop_words else None
        memory = self.memory if self.memory and self.memory.analyzer == analyzer else None
        settled = {"lang": lang, "normalize": normalize, "scheme": scheme, "analyzer": analyzer}
        vars(self).update(settled, stop_words=stop_words, memory=memory)
        vars(self).update(keep_contractions=self.keep_contractions and lang == "en")

    def __getstate__(self) -> dict[str, Any]:
        return {setting.name: getattr(self, setting.name) for setting in fields(self)}

    @cached_property
    def _processor(self) -> Processor:
        return Processor(self)

    @cached_property
    def fingerprint(self) -> str:
        """The SHA-256 of the analyser's database, or the like."""
        return self.memory.fingerprint if self.memory else registry.fingerprint(self.analyzer or GIVEN)

    @property
    def evidence(self) -> Evidence | None:
        return self.memory.evidence if self.memory else None

    @property
    def has_lemmas(self) -> bool:
        return self.analyzer is not None

    @property
    def needs_context(self) -> bool:
        """Whether the analyser reads whole sentences, so that expand() does not apply."""
        return self.analyzer in registry.BERT_VARIETIES

    def with_lemmas(self) -> "Pipeline":
        """With the language's default analyser, unless one is named."""
        return self if self.analyzer else replace(self, analyzer=registry.default_analyzer(self.lang))

    def for_target(self) -> "Pipeline":
        """For text that a translator learns to write: its spelling is kept, unless a normalisation was asked for."""
        is_default = isinstance(self.normalize, _Automatic) and self.normalize == "full"
        return replace(self, normalize=self.language.target_normalization) if is_default else self

    @property
    def splits_clitics(self) -> bool:
        return self.language.splits_clitics(self.scheme)

    def tokens(self, line: str) -> list[str]:
        return self.tokenize_lines([line])[0]

    def tokenize_lines(self, lines: Iterable[str]) -> list[list[str]]:
        """With an analyser, many lines in one call are much faster than a call for each."""
        return self._processor.tokenize_lines(lines)

    def analyze(self, line: str) -> list[Token]:
        """A token with no analysis is its own lemma."""
        return self.analyze_lines([line])[0]

    def analyze_lines(self, lines: Iterable[str]) -> list[list[Token]]:
        return self._processor.analyze_lines(lines)

    def analyze_word(self, word: str) -> Token:
        """For a token that is already this Pipeline's output."""
        return self.analyze_words([word])[0]

    def analyze_words(self, words: Sequence[str]) -> list[Token]:
        return self._processor.analyze_words(words)

    def detokenize(self, tokens: Sequence[str]) -> str:
        if SCHEMES[self.scheme].splits:
            tokens = join_clitics(tokens)
        return " ".join(tokens) if self.pretokenized else moses(self.lang).join(tokens)

    def expand(
        self, strings: Sequence[str], counts: np.ndarray, threads: int, learn: bool = True, spellings: bool = False
    ) -> Expansion:
        """Process a corpus's distinct whitespace-separated strings in bulk, learning from their counts first."""
        if self.needs_context:
            raise MorphembError(f"The analyser {self.analyzer} reads sentences. Use analyze_lines().")
        entries, evidence = self._processor.expand(strings, counts, threads, learn, spellings)
        pipeline = replace(self, memory=Memory(str(self.analyzer), self.fingerprint, evidence)) if evidence else self
        rows = entries.rows
        return Expansion(
            pipeline,
            rows.offsets,
            rows.values,
            entries.words,
            entries.lemmas,
            entries.roots,
            entries.analyzed,
            entries.spellings,
        )

    def learn(self, lines: Iterable[str]) -> "Pipeline":
        """This Pipeline, knowing the names and spelling habits of a text, as a corpus's does."""
        if self.analyzer in (None, GIVEN, registry.SIMPLEMMA) or self.needs_context:
            return self
        counts = Counter(chain.from_iterable(map(str.split, lines)))
        unsegmented = replace(self, scheme="D0", stop_words=None)
        expansion = unsegmented.expand(list(counts), np.fromiter(counts.values(), np.int64), thread_count(None))
        return replace(self, memory=expansion.pipeline.memory)

    def save(self, folder: Path) -> dict[str, Any]:
        """Return the record for a manifest. What was learnt goes into files in the folder."""
        record = {setting.name: getattr(self, setting.name) for setting in fields(self) if setting.compare}
        record["normalize"] = str(record["normalize"])
        record["stop_words"] = record["stop_words"] and list(record["stop_words"])
        learnt = self.evidence.save(folder) if self.evidence else None
        return {**record, "rules_version": RULES_VERSION, "fingerprint": self.fingerprint, "learnt": learnt}

    @classmethod
    def load(cls, folder: Path, record: dict[str, Any]) -> "Pipeline":
        with reading_artefact(folder):
            record = {"keep_contractions": False, **record}
            if record["rules_version"] > RULES_VERSION:
                raise MorphembError(f"{folder} was built with a later release's text rules. Upgrade morphemb.")
            for name, kinds in _RECORD_TYPES.items():
                if not isinstance(record[name], kinds):
                    raise ValueError(f"its Pipeline's {name} is {record[name]!r}")
            evidence = record["learnt"] and Evidence.load(folder, record["learnt"])
            memory = Memory(record["analyzer"], record["fingerprint"], evidence)
            return cls(
                **{setting.name: record[setting.name] for setting in fields(cls) if setting.compare}, memory=memory
            )


_RECORD_TYPES: dict[str, Any] = {
    **dict.fromkeys(("lang", "normalize", "scheme", "fingerprint"), str),
    **dict.fromkeys(("pretokenized", "lowercase"), bool),
    "analyzer": str | None,
    "stop_words": list | None,
}
