"""The Pipeline: everything that turns raw text into tokens and lemmas, as one value that artefacts store."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from morphemb.context.lattice import Lattice
from morphemb.context.trained import TrainedModel
from morphemb.languages.analyzer import AnalyzerState, Evidence
from morphemb.languages.candidates import Candidates
from morphemb.languages.language import GIVEN, SIMPLEMMA, TRAINED, UNSEGMENTED
from morphemb.languages.registry import get_language
from morphemb.runtime.arguments import check_string, each_string, string_list
from morphemb.runtime.errors import MorphembError, check_range
from morphemb.runtime.settings import declared
from morphemb.runtime.storage import MANIFEST, reading_artefact
from morphemb.runtime.threads import thread_count
from morphemb.text.detokenization import detokenize
from morphemb.text.earlier_words import EarlierWords
from morphemb.text.expansion import Entries
from morphemb.text.line_analysis import LemmaCache, LineAnalyzer, SentenceAnalyzer
from morphemb.text.processor import Processor
from morphemb.text.settings import PipelineSettings, is_automatic
from morphemb.text.stop_words import stop_word_list
from morphemb.text.tokens import Token

__all__ = ["GIVEN", "RULES_VERSION", "Expansion", "Pipeline", "Token"]

# Raise this with any change to the tokens or lemmas that given settings make of a text.
RULES_VERSION = 3
# Settings that release 0.1.0 did not store. Its artefacts have their defaults.
_LATER_SETTINGS = {"keep_contractions": False, "context": False}


@dataclass(frozen=True)
class Expansion(Entries):
    """A text's entries, with the Pipeline that has learnt from the text."""

    pipeline: "Pipeline" = field(kw_only=True)


@dataclass(frozen=True)
class Pipeline(PipelineSettings):
    """Normalisation, tokenisation, segmentation and lemmas.

    A Pipeline never changes, and is safe to share among threads, to pickle and to copy. Two are equal when their
    settings are, whatever they have learnt.
    """

    analyzer_state: AnalyzerState | None = field(default=None, compare=False, repr=False, kw_only=True)

    # What a trained analyser has learnt. It travels with the Pipeline, so its folder may go.
    trained: TrainedModel | None = field(default=None, compare=False, repr=False, kw_only=True)
    earlier_words: EarlierWords | None = field(default=None, compare=False, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        if not (self.trained and self.analyzer_state and self.analyzer_state.name == self.analyzer):
            self._open_trained()
        super().__post_init__()
        vars(self)["stop_words"] = stop_word_list(self.stop_words, self.language)
        if self.analyzer_state and self.analyzer_state.name != self.analyzer:
            vars(self)["analyzer_state"] = None
        if self.trained:
            own, language = get_language(self.trained.lang), self.language
            if own != language and language.code not in own.codes:
                raise MorphembError(f"This analyser was trained for --lang {own.code}, not {language.code}.")
            if language.rewrites_words(self.scheme, self.normalize) and not self.can_segment:
                raise MorphembError("This analyser was built on one that finds no clitics. Leave out --scheme and enr.")

    def _open_trained(self) -> None:
        """If the analyser is a folder from `train analyzer`, read it. Its language replaces a default one."""
        vars(self)["trained"] = None
        name = os.fspath(self.analyzer) if isinstance(self.analyzer, str | os.PathLike) else ""
        folder = Path(name.removeprefix(TRAINED)).expanduser()
        is_built_in = name in ("", GIVEN, SIMPLEMMA)
        if name.startswith(TRAINED) or (not is_built_in and os.path.isfile(folder / MANIFEST)):  # noqa: PTH113
            model, name = TrainedModel.open(folder), f"{TRAINED}{folder.absolute()}"
            vars(self).update(analyzer=name, trained=model, analyzer_state=AnalyzerState(name, model.fingerprint))
            if is_automatic(self.lang):
                vars(self)["lang"] = model.lang

    def __getstate__(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def __repr__(self) -> str:
        shown = {item.name: repr(getattr(self, item.name)) for item in declared(Pipeline)}
        if isinstance(self.stop_words, tuple):
            shown["stop_words"] = f"<{len(self.stop_words)} words>"
        return f"Pipeline({', '.join(map('='.join, shown.items()))})"

    @cached_property
    def processor(self) -> Processor:
        return Processor(self, self.analyzer_state, self.trained, self.earlier_words)

    @cached_property
    def _with_lemmas(self) -> "Pipeline":
        return self.with_lemmas(required=False)

    @cached_property
    def _lines(self) -> LineAnalyzer | SentenceAnalyzer:
        return (SentenceAnalyzer if self.needs_context else LineAnalyzer)(self.processor)

    @cached_property
    def _lemmatizer(self) -> LemmaCache | LineAnalyzer | SentenceAnalyzer:
        return self._lines if self.needs_context or self.processor.context_model else LemmaCache(self.processor)

    @cached_property
    def fingerprint(self) -> str:
        """What identifies the analyser's data, such as the SHA-256 of its database."""
        if self.analyzer_state:
            return self.analyzer_state.fingerprint
        return "" if self.analyzer in (None, GIVEN) else self.language.analyzer_fingerprint(str(self.analyzer))

    @property
    def evidence(self) -> Evidence | None:
        """What the analyser has learnt from a text, if anything."""
        return self.analyzer_state.evidence if self.analyzer_state else None

    @property
    def has_lemmas(self) -> bool:
        """Whether a corpus built with this Pipeline stores lemmas."""
        return self.analyzer is not None

    @property
    def needs_context(self) -> bool:
        """Whether the analyser reads whole sentences, so that `expand` does not apply."""
        return self.analyzer in self.language.contextual_analyzers

    @cached_property
    def without_context(self) -> "Pipeline":
        """For queries, which have no sentence around them. It never loads Numba."""
        return replace(self, context=False) if self.context else self

    @property
    def can_segment(self) -> bool:
        """Whether the analyser can find clitics."""
        analyzer = (self.trained.base or GIVEN) if self.trained else self.analyzer
        return bool(self.language.schemes) and analyzer not in (GIVEN, SIMPLEMMA)

    @property
    def splits_clitics(self) -> bool:
        return self.language.splits_clitics(self.scheme)

    def with_lemmas(self, required: bool = True) -> "Pipeline":
        """This Pipeline with the language's default analyser, unless one is named.

        A language that has no analyser is an error if lemmas are `required`, and otherwise changes nothing.
        """
        try:
            return self if self.analyzer else replace(self, analyzer=self.language.default_analyzer)
        except MorphembError:
            if required:
                raise
            return self

    def for_target(self) -> "Pipeline":
        """For text that a translator learns to write: its spelling is kept, unless a normalisation was asked for."""
        is_default = is_automatic(self.normalize) and self.normalize == "full"
        return replace(self, normalize=self.language.target_normalization) if is_default else self

    def tokens(self, line: str) -> list[str]:
        """A line's tokens. The analyser is loaded only if the scheme or the normalisation needs it."""
        if self.processor.rewrites:
            return [token.word for token in self._lemmatizer.lemmatize([check_string(line, "The line")])[0]]
        return self.processor.tokens(check_string(line, "The line"))

    def tokenize_lines(self, lines: Iterable[str]) -> list[list[str]]:
        """The tokens of each line."""
        if self.processor.rewrites:
            return [[token.word for token in tokens] for tokens in self.lemmatize_lines(lines)]
        return self.processor.tokenize_lines(string_list(lines, "lines"))

    def analyze(self, line: str, alternatives: int = 0) -> list[Token]:
        """A line's tokens with their analyses and places, from the language's default analyser unless one is named.

        A token with no analysis is its own lemma. Each also lists up to `alternatives` other analyses, likeliest first.
        """
        return self._analyze([check_string(line, "The line")], alternatives)[0]

    def analyze_lines(self, lines: Iterable[str], alternatives: int = 0) -> list[list[Token]]:
        """`analyze` for each line."""
        return self._analyze(string_list(lines, "lines"), alternatives)

    def _analyze(self, lines: list[str], alternatives: int) -> list[list[Token]]:
        if alternatives:
            check_range("alternatives", alternatives, 0, 100)
        return self._with_lemmas._lines.analyze(lines, alternatives)

    def lemmatize_lines(self, lines: Iterable[str]) -> list[list[Token]]:
        """A quicker `analyze_lines`, for a caller that reads only `word`, `lemma`, `root` and `analyzed`."""
        return self._with_lemmas._lemmatizer.lemmatize(string_list(lines, "lines"))

    def analyze_word(self, word: str) -> Token:
        """The lemma of a token that is already this Pipeline's output. For raw text, use `analyze`."""
        return self.analyze_words([check_string(word, "The word")])[0]

    def analyze_words(self, words: Iterable[str]) -> list[Token]:
        """`analyze_word` for each token."""
        tokens = string_list(words, "words")
        if "\n" in "".join(tokens):
            raise MorphembError("A word holds a line break. Strip it, or use analyze_lines() for lines of text.")
        processor = self._with_lemmas.processor
        candidates = processor.word_candidates(tokens)
        rows = candidates.offsets[:-1]
        found, lattice = candidates.analyses(rows.tolist()), Lattice()
        tags = lattice.tags_of(rows + lattice.add(tokens, candidates))
        columns = tokens, processor.word_lemmas(tokens, found), found.roots, found.analyzed, tags
        return [
            Token(word, lemma, root, analyzed, tag.pos, tag.features, word, 0, len(word))
            for word, lemma, root, analyzed, tag in zip(*columns, strict=True)
        ]

    def lemmatize_words(self, words: Iterable[str]) -> list[str]:
        """Only the lemmas of `analyze_words`, which is quicker."""
        tokens, processor = string_list(words, "words"), self._with_lemmas.processor
        return processor.word_lemmas(tokens, processor.analyze_words(tokens))

    def word_candidates(self, words: Sequence[str]) -> Candidates:
        """The likely analyses of tokens that are already this Pipeline's output, as columns."""
        return self._with_lemmas.processor.word_candidates(list(words))

    def detokenize(self, tokens: Iterable[str]) -> str:
        """Join tokens into a line: clitics to their words, and punctuation with its usual spacing."""
        words = " ".join(string_list(tokens, "tokens")).split()
        if self.splits_clitics:
            words = self.language.join_clitics(words)
        return " ".join(words) if self.pretokenized else detokenize(words, self.language)

    def expand(
        self, strings: Sequence[str], counts: np.ndarray, threads: int, learn: bool = True, spellings: bool = False
    ) -> Expansion:
        """Process a corpus's distinct whitespace-separated strings without context, learning from them first."""
        if self.needs_context:
            raise MorphembError(f"The analyser {self.analyzer} reads sentences. Use analyze_lines().")
        entries, evidence = self.processor.expand(strings, counts, threads, learn=learn, spellings=spellings)
        return Expansion(**vars(entries), pipeline=self.with_evidence(evidence))

    def with_evidence(self, evidence: Evidence | None) -> "Pipeline":
        if not evidence:
            return self
        return replace(self, analyzer_state=AnalyzerState(str(self.analyzer), self.fingerprint, evidence))

    def learn(self, lines: Iterable[str]) -> "Pipeline":
        """A Pipeline whose analyser has learnt the names and spelling of a text, as a corpus's has."""
        if not self.can_segment or self.needs_context:
            return self
        counts = Counter(chain.from_iterable(map(str.split, each_string(lines, "lines"))))
        unsegmented = replace(self.with_lemmas(), scheme=UNSEGMENTED, stop_words=None)
        learnt = unsegmented.expand(list(counts), np.fromiter(counts.values(), np.int64), thread_count(None)).pipeline
        return replace(self, analyzer=learnt.analyzer, analyzer_state=learnt.analyzer_state)

    def save(self, folder: Path) -> dict[str, Any]:
        """Return the record for a manifest. What was learnt goes into files in the folder."""
        record = {item.name: getattr(self, item.name) for item in declared(Pipeline)}
        record |= {"normalize": str(self.normalize), "stop_words": record["stop_words"] and list(record["stop_words"])}
        learnt = self.evidence.save(folder) if self.evidence else None
        if self.trained:
            record["trained"] = self.trained.save(folder)
        if self.earlier_words:
            self.earlier_words.save(folder)
            record["earlier_words"] = True
        return {**record, "rules_version": RULES_VERSION, "fingerprint": self.fingerprint, "learnt": learnt}

    @classmethod
    def load(cls, folder: Path, record: dict[str, Any]) -> "Pipeline":
        with reading_artefact(folder):
            if record["rules_version"] > RULES_VERSION:
                raise MorphembError(f"{folder} was built with a later release's text rules. Upgrade morphemb.")
            record = _LATER_SETTINGS | record
            for name, kinds in _RECORD_TYPES.items():
                if not isinstance(record[name], kinds):
                    raise ValueError(f"its Pipeline's {name} is {record[name]!r}")
            trained = TrainedModel.load(folder, dict(record["trained"])) if "trained" in record else None
            earlier = EarlierWords.load(folder) if record.get("earlier_words") else None
            language = get_language(record["lang"])
            if record["rules_version"] < RULES_VERSION and record["analyzer"] != GIVEN:
                earlier = earlier or EarlierWords.of_artefact(folder, language.splits_clitics(record["scheme"]))
            evidence = language.load_evidence(folder, record["learnt"]) if record["learnt"] else None
            state = AnalyzerState(record["analyzer"], record["fingerprint"], evidence)
            settings = {item.name: record[item.name] for item in declared(cls)}
            return cls(**settings, analyzer_state=state, trained=trained, earlier_words=earlier)


_RECORD_TYPES: dict[str, Any] = {
    **dict.fromkeys(("lang", "normalize", "scheme", "fingerprint"), str),
    **dict.fromkeys(("pretokenized", "lowercase", "keep_contractions", "context"), bool),
    "analyzer": str | None,
    "stop_words": list | None,
}
