"""What every analyser offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from morphemb.languages.arabic.analysis.evidence import Evidence
from morphemb.languages.arabic.segmentation.schemes import UNSEGMENTED, Scheme


@dataclass(frozen=True)
class Style:
    """How analyses are written out."""

    scheme: Scheme = UNSEGMENTED
    restores_spelling: bool = False
    vocalizes_lemmas: bool = False

    @property
    def rewrites(self) -> bool:
        return self.restores_spelling or self.scheme != UNSEGMENTED


@dataclass(frozen=True)
class Readings:
    """One item for each word. The first two are arrays of strings."""

    lemmas: np.ndarray  # empty for a word that is its own lemma
    roots: np.ndarray
    analyzed: np.ndarray
    # If the style rewrites words: each one's tokens, joined by spaces.
    forms: list[str] | None = None
    # What was learnt from the words, if they came with counts.
    evidence: Evidence | None = None

    @classmethod
    def blank(cls, count: int, forms: list[str] | None = None) -> "Readings":
        return cls(np.full(count, "", object), np.full(count, "", object), np.zeros(count, bool), forms)


class WordAnalyzer(Protocol):
    """Gives a word the same reading wherever it stands."""

    def analyze(
        self, words: Sequence[str], style: Style, evidence: Evidence, counts: np.ndarray | None, threads: int
    ) -> Readings: ...
