"""What a model says: how a token's input vector is composed, and what its neighbours predict."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from morphemb.corpus.corpus import Corpus
from morphemb.errors import MorphembError
from morphemb.models.settings import Settings
from morphemb.models.tables import Part, Tables
from morphemb.vectors.tables import LemmaTable, NgramTable, TrainingRows


class Learnt(NamedTuple):
    """The trained arrays of Vectors."""

    matrix: np.ndarray
    training: TrainingRows
    lemmas: LemmaTable | None = None
    ngrams: NgramTable | None = None


@dataclass(frozen=True)
class Layout:
    """A model applied to one corpus."""

    parts: list[Part]
    targets: np.ndarray  # for each entry, the output row that its neighbours predict; -1 drops it from training
    finish: Callable[[Tables], Learnt]


class Model(ABC):
    """A frozen dataclass whose fields are the model's own options."""

    name: ClassVar[str]
    needs_lemmas: ClassVar[bool] = False
    defaults: ClassVar[Mapping[str, Any]] = {}

    def settings(self, given: Mapping[str, Any]) -> Settings:
        return Settings(**{**self.defaults, **given})

    @abstractmethod
    def lay_out(self, corpus: Corpus, settings: Settings) -> Layout: ...


def vocabulary(corpus: Corpus, min_count: int) -> tuple[int, np.ndarray]:
    """How many of the corpus's words reach `min_count`, and each entry's word row or -1."""
    size = int(np.count_nonzero(corpus.word_counts >= min_count))
    if size == 0:
        raise MorphembError(
            f"No word occurs {min_count:,} times; the most frequent occurs {corpus.word_counts.max(initial=0):,}. "
            "Lower --min-count, or give more text."
        )
    return size, np.where(corpus.entry_words < size, corpus.entry_words, -1)
