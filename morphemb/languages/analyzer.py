"""What every analyser offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    import numpy as np


class Evidence(Protocol):
    """What an analyser has learnt from unlabelled text."""

    def save(self, folder: Path) -> dict[str, Any]:
        """Write its arrays into the folder, and return its record for the manifest."""


class AnalyzerState(NamedTuple):
    """An analyser as an artefact knows it: its name, what identifies its data, and what it has learnt."""

    name: str
    fingerprint: str
    evidence: Evidence | None = None


class Tag(NamedTuple):
    """What an analysis says of a word's grammar. All but the clitics describe the word without them."""

    pos: str = ""  # Universal Dependencies' part of speech, such as NOUN
    features: str = ""  # as in CoNLL-U's FEATS: Definite=Def|Gender=Fem|Number=Sing
    fine_pos: str = ""  # the analyser's own part of speech, as in CoNLL-U's XPOS
    # Each in its standard spelling, joined by spaces: "و+ ال+" and "+ها".
    proclitics: str = ""
    enclitics: str = ""


NO_TAG = Tag()


@dataclass
class Analyses:
    """Columns with one item for each word. An analyser that has no tags or patterns leaves those out."""

    lemmas: list[str]  # empty for a word that is its own lemma
    roots: list[str]
    analyzed: list[bool]
    # If the scheme or the normalisation rewrites words: each word's tokens, joined by spaces.
    forms: list[str] | None = None
    tags: list[Tag] | None = None
    # The stem with digits in place of its radicals, such as مَ1ْ2ُو3. Empty for a word with no root.
    patterns: list[str] | None = None

    @classmethod
    def blank(cls, count: int, forms: list[str] | None = None) -> "Analyses":
        return cls([""] * count, [""] * count, [False] * count, forms)

    def take(self, rows: Sequence[int]) -> "Analyses":
        columns: list[Any] = [column and list(map(column.__getitem__, rows)) for column in vars(self).values()]
        return Analyses(*columns)


@dataclass
class Candidates:
    """The analyses among which context chooses. Each word has one or more rows in turn, likeliest first."""

    sizes: "Sequence[int] | np.ndarray"  # how many rows each word has
    scores: "Sequence[float] | np.ndarray"  # log10 of the probability of the word with this analysis
    # What tells lemmas apart, whatever the output's style: in Arabic, the lemma with its diacritics.
    lexemes: list[str]
    analyses: Analyses

    @classmethod
    def only(cls, analyses: Analyses) -> "Candidates":
        count = len(analyses.lemmas)
        return cls([1] * count, [0.0] * count, list(analyses.lemmas), analyses)


class Analyzer(ABC):
    """Safe to share among threads."""

    @abstractmethod
    def analyze(self, words: Sequence[str], threads: int | None = None) -> Analyses:
        """Analyse each word alone, as it was typed."""

    def analyze_sentences(self, sentences: Sequence[Sequence[str]]) -> Analyses:
        """The analyses of all the words, in order. Only an analyser that reads context needs the sentences."""
        return self.analyze(list(chain.from_iterable(sentences)))

    def analyze_tokens(self, tokens: Sequence[str]) -> Analyses:
        """Find the lemmas of tokens that a Pipeline has already segmented and normalised."""
        return self.analyze(tokens)

    def learn(self, words: Sequence[str], counts: "np.ndarray", threads: int) -> tuple[Analyses, Evidence | None]:
        """Learn from a text's words and their counts, and analyse the words with what was learnt."""
        return self.analyze(words, threads), None

    def candidates(self, words: Sequence[str], threads: int | None = None) -> Candidates:
        """Each word's likely analyses, which differ in lexeme or tag. The first is the one that `analyze` gives."""
        return Candidates.only(self.analyze(words, threads))

    def learn_candidates(
        self, words: Sequence[str], counts: "np.ndarray", threads: int
    ) -> tuple[Candidates, Evidence | None]:
        """`learn`, with each word's candidates."""
        analyses, evidence = self.learn(words, counts, threads)
        return Candidates.only(analyses), evidence
