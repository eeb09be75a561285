"""fastText (Bojanowski et al. 2017): a word's input vector is the mean of its own row and its n-grams' rows."""

from dataclasses import dataclass

import numpy as np

from morphemb.corpus.corpus import Corpus
from morphemb.embeddings.models.model import (
    Layout,
    Model,
    TrainedArrays,
    start_words,
    vocabulary,
)
from morphemb.embeddings.models.settings import NGRAM_DEFAULTS, NgramSettings
from morphemb.embeddings.models.weights import InputTable, Weights, copy_rows, one_row_each
from morphemb.embeddings.settings import SkipgramSettings
from morphemb.runtime.ragged import Ragged
from morphemb.vectors.ngrams import ngram_buckets
from morphemb.vectors.tables import NgramTable, TrainingRows
from morphemb.vectors.vectors import Vectors


@dataclass(frozen=True)
class FastText(NgramSettings, Model):
    name = "fasttext"
    defaults = NGRAM_DEFAULTS

    def lay_out(self, corpus: Corpus, settings: SkipgramSettings) -> Layout:
        size, words = vocabulary(corpus, settings.min_count)
        index, ngrams, counts = index_ngrams(self, corpus.first_words(size), size)
        shares = 1 / (counts + 1)
        tables = [
            InputTable(size, settings.dim, one_row_each(np.arange(size)), shares),
            InputTable(len(index.bucket_ids), settings.dim, ngrams, shares),
        ]

        def finish(weights: Weights) -> TrainedArrays:
            matrix = weights.compose(np.arange(size))[:, : settings.dim]
            index.matrix = weights.tables[1]
            return TrainedArrays(matrix, TrainingRows(weights.tables[0], weights.output_rows()), ngrams=index)

        def start_from(weights: Weights, earlier: Vectors, rows: TrainingRows) -> None:
            start_words(weights, corpus.first_words(size), earlier, rows)
            if earlier.ngrams is not None:
                copy_rows(weights.tables[1], index.rows_of(earlier.ngrams.bucket_ids), earlier.ngrams.matrix)

        return Layout(tables, words, words, finish, start_from)


def index_ngrams(settings: NgramSettings, words: list[str], size: int) -> tuple[NgramTable, Ragged, np.ndarray]:
    """A table, still without its matrix, of the buckets that the first `size` words use.

    Also returns each word's rows in it, and its number of n-grams, which includes those with no row.
    """
    offsets, buckets = ngram_buckets(words, settings.min_n, settings.max_n, settings.buckets)
    ordered = np.sort(buckets[: offsets[size]])
    used = ordered[np.diff(ordered, prepend=np.int32(-1)) > 0]
    table = NgramTable(settings.min_n, settings.max_n, settings.buckets, used, np.empty((0, 0)))
    rows = table.rows_of(buckets).astype(np.int32, copy=False)
    return table, Ragged(offsets, rows).where(rows >= 0), np.diff(offsets)
