"""What a model says: how a token's input vector is composed, and what its neighbours predict."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from morphemb.corpus.corpus import Corpus
from morphemb.embeddings.models.weights import InputTable, Weights, copy_rows
from morphemb.embeddings.settings import SkipgramSettings
from morphemb.runtime.errors import MorphembError
from morphemb.vectors.tables import LemmaTable, NgramTable, TrainingRows
from morphemb.vectors.vectors import Vectors
from morphemb.vectors.word_index import WordIndex


class TrainedArrays(NamedTuple):
    """What Vectors holds of a trained model."""

    matrix: np.ndarray
    training: TrainingRows
    lemmas: LemmaTable | None = None
    ngrams: NgramTable | None = None


@dataclass(frozen=True)
class Layout:
    """A model applied to one corpus."""

    tables: list[InputTable]
    # For each entry of the corpus: the number of its input vector in those tables, and the output row by which its
    # neighbours predict it. -1 in both drops it from training.
    input_ids: np.ndarray
    targets: np.ndarray
    finish: Callable[[Weights], TrainedArrays]
    # Puts the rows of a model of this kind in the weights. Those of new words, lemmas and n-grams stay as they are.
    start_from: Callable[[Weights, Vectors, TrainingRows], None]


class Model(ABC):
    """A frozen dataclass whose fields are the model's own settings."""

    name: ClassVar[str]
    needs_lemmas: ClassVar[bool] = False
    defaults: ClassVar[Mapping[str, Any]] = {}
    # Further defaults, which the "paper" preset and bilingual training leave out.
    preferred: ClassVar[Mapping[str, Any]] = {}
    # The defaults of its own settings when it starts from other vectors.
    when_seeded: ClassVar[Mapping[str, Any]] = {}

    def settings(self, given: Mapping[str, Any], fallback: Mapping[str, Any] | None = None) -> SkipgramSettings:
        return SkipgramSettings(**{**self.defaults, **(fallback or {}), **given})

    @abstractmethod
    def lay_out(self, corpus: Corpus, settings: SkipgramSettings) -> Layout: ...


def start_words(weights: Weights, words: list[str], earlier: Vectors, rows: TrainingRows) -> None:
    """For a model that predicts words, and whose first table, if it has rows for words, is theirs."""
    places = WordIndex.of(words).rows(earlier.words)
    if len(rows.output_rows) != len(places):
        raise MorphembError("The model to continue is damaged: it does not have an output row for each word.")
    copy_rows(weights.output_rows(), places, rows.output_rows)
    if rows.word_rows.shape[1]:
        copy_rows(weights.tables[0], places, rows.word_rows)


def vocabulary(corpus: Corpus, min_count: int) -> tuple[int, np.ndarray]:
    """How many of the corpus's words reach `min_count`, and each entry's word row or -1."""
    size = int(np.count_nonzero(corpus.word_counts >= min_count))
    if size == 0:
        raise MorphembError(
            f"No word occurs {min_count:,} times; the most frequent occurs {corpus.word_counts.max(initial=0):,}. "
            "Lower --min-count, or give more text."
        )
    return size, np.where(corpus.entry_words < size, corpus.entry_words, -1)


def number_chosen(is_chosen: np.ndarray) -> np.ndarray:
    """0, 1, 2... for the chosen items, and -1 for the others."""
    return np.where(is_chosen, np.cumsum(is_chosen) - 1, -1)
