"""What a set of word vectors consists of. Lookup, search, storage and export all build on this."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from morphemb.runtime.arguments import string_list
from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.coding import CodedRows
from morphemb.vectors.rows import Rows, RowStore
from morphemb.vectors.tables import LemmaTable, NgramTable, TrainingRows
from morphemb.vectors.word_index import WordIndex


class VectorData(RowStore):
    """Row i of `matrix` is the vector of `words[i]`. A morph vector is its word part, then its lemma part."""

    def __init__(
        self,
        words: Iterable[str] | WordIndex,
        counts: ArrayLike,
        matrix: ArrayLike | Rows,
        *,
        pipeline: Pipeline,
        model: str,
        settings: Mapping[str, Any],
        losses: Iterable[float] = (),
        lemmas: LemmaTable | None = None,
        ngrams: NgramTable | None = None,
        training: TrainingRows | None = None,
        spellings: Iterable[str] | None = None,
    ) -> None:
        self.vocabulary = words if isinstance(words, WordIndex) else WordIndex(string_list(words, "words"))
        if spellings is not None:
            self.vocabulary = self.vocabulary.with_spellings(string_list(spellings, "spellings"))
        self.counts = np.asarray(counts, np.int64)
        self.stored_rows = _read_only(matrix)
        shape = self.stored_rows.shape
        if len(shape) != 2 or not (len(self.vocabulary),) == self.counts.shape == shape[:1]:
            raise MorphembError(
                f"{len(self.vocabulary):,} words and {self.counts.size:,} counts do not fit a {shape} matrix."
            )
        self.pipeline = pipeline
        self.model = model
        self.settings = dict(settings)
        self.losses = [float(loss) for loss in losses]
        self.lemmas = lemmas
        self.ngrams = ngrams
        self.training = training

    def __getstate__(self) -> dict[str, Any]:
        """Copies leave the caches behind."""
        return {
            name: value
            for name, value in vars(self).copy().items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, stored_rows=_read_only(state["stored_rows"]))

    def __len__(self) -> int:
        return len(self.stored_rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    @property
    def dim(self) -> int:
        """The width of a vector."""
        return int(self.stored_rows.shape[1])

    @property
    def word_dim(self) -> int:
        """The width before the lemma part."""
        return self.dim - (0 if self.lemmas is None else int(self.lemmas.stored_rows.shape[1]))

    @property
    def words(self) -> list[str]:
        """The vocabulary, as the tokens that the Pipeline makes."""
        return self.vocabulary.words

    @property
    def spellings(self) -> list[str]:
        """How each of `words` was most often written. Models that do not record this give the words themselves."""
        return self.vocabulary.spellings

    @property
    def index(self) -> dict[str, int]:
        """The row of each of `words`. It also answers for their `spellings`, but does not list them."""
        return self.vocabulary.index

    @property
    def is_imported(self) -> bool:
        """Whether the vectors come from another tool's file."""
        return "format" in self.settings

    @property
    def is_shrunk(self) -> bool:
        """Whether the rows are quantised, as `shrink` leaves them."""
        return isinstance(self.stored_rows, CodedRows)

    # gensim's names, so that code written for KeyedVectors runs.
    vector_size = dim
    key_to_index = property(lambda self: self.index)
    index_to_key = property(lambda self: self.words)
    vectors = property(lambda self: self.matrix)

    @property
    def digest(self) -> str:
        """Tells one model from another by a sample of its rows."""
        return hashlib.sha256(self.stored_rows[:: len(self) // 1000 + 1].tobytes()).hexdigest()


def _read_only(matrix: ArrayLike | Rows) -> Rows:
    """Lookups return views, through which a caller's `vector /= norm` must not change the model."""
    if isinstance(matrix, CodedRows):
        return matrix
    view = np.asarray(matrix, np.float32).view()
    view.flags.writeable = False
    return view
