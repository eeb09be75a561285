"""What every analyser offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from morphemb.languages.candidates import Analyses, Candidates, only_candidates

if TYPE_CHECKING:
    import numpy as np

__all__ = ["Analyses", "Analyzer", "AnalyzerState", "Evidence"]


class Evidence(Protocol):
    """What an analyser has learnt from unlabelled text."""

    def save(self, folder: Path) -> dict[str, Any]:
        """Write its arrays into the folder, and return its record for the manifest."""

    def pruned(self, size: int) -> "Evidence":
        """A copy whose files take at most about `size` bytes, as it forgets the rarest words."""


class AnalyzerState(NamedTuple):
    """An analyser as an artefact knows it: its name, what identifies its data, and what it has learnt."""

    name: str
    fingerprint: str
    evidence: Evidence | None = None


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
        """The likely analyses of each word, among which its context can choose."""
        return only_candidates(words, self.analyze(words, threads))

    def token_candidates(self, tokens: Sequence[str]) -> Candidates:
        return only_candidates(tokens, self.analyze_tokens(tokens))

    def learn_candidates(
        self, words: Sequence[str], counts: "np.ndarray", threads: int
    ) -> tuple[Candidates, Evidence | None]:
        return self.candidates(words, threads), None
