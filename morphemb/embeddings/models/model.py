"""What a model says: how a token's input vector is composed, and what its neighbours predict."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from morphemb.corpus.corpus import Corpus
from morphemb.embeddings.models.tables import Part, Tables, copy_rows
from morphemb.embeddings.settings import Settings
from morphemb.runtime.errors import MorphembError
from morphemb.vectors.tables import LemmaTable, NgramTable, TrainingRows
from morphemb.vectors.vectors import Vectors
from morphemb.vectors.vocabulary import Vocabulary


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
    # Puts the rows of a model of this kind in the tables. Those of new words, lemmas and n-grams stay as they are.
    start_from: Callable[[Tables, Vectors, TrainingRows], None]


class Model(ABC):
    """A frozen dataclass whose fields are the model's own options."""

    name: ClassVar[str]
    needs_lemmas: ClassVar[bool] = False
    defaults: ClassVar[Mapping[str, Any]] = {}

    def settings(self, given: Mapping[str, Any]) -> Settings:
        return Settings(**{**self.defaults, **given})

    @abstractmethod
    def lay_out(self, corpus: Corpus, settings: Settings) -> Layout: ...


def start_words(tables: Tables, words: list[str], earlier: Vectors, rows: TrainingRows) -> None:
    """For a model whose first rows, if it has rows for words, are those of the words that it predicts."""
    places = Vocabulary.of(words).rows(earlier.words)
    if len(rows.output_rows) != len(places):
        raise MorphembError("The model to continue is damaged: it does not have an output row for each word.")
    tables.set_outputs(places, rows.output_rows)
    if rows.word_rows.shape[1]:
        copy_rows(tables.parts[0], places, rows.word_rows)


def vocabulary(corpus: Corpus, min_count: int) -> tuple[int, np.ndarray]:
    """How many of the corpus's words reach `min_count`, and each entry's word row or -1."""
    size = int(np.count_nonzero(corpus.word_counts >= min_count))
    if size == 0:
        raise MorphembError(
            f"No word occurs {min_count:,} times; the most frequent occurs {corpus.word_counts.max(initial=0):,}. "
            "Lower --min-count, or give more text."
        )
    return size, np.where(corpus.entry_words < size, corpus.entry_words, -1)
