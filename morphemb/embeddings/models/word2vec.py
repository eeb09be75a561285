"""word2vec (Mikolov et al. 2013): a word's input vector is its own row."""

from dataclasses import dataclass

import numpy as np

from morphemb.corpus.corpus import Corpus
from morphemb.embeddings.models.model import Layout, Model, TrainedArrays, start_words, vocabulary
from morphemb.embeddings.models.weights import InputTable, Weights, one_row_each
from morphemb.embeddings.settings import SkipgramSettings
from morphemb.kernels.halves import narrow, widen
from morphemb.vectors.rows import row_blocks
from morphemb.vectors.tables import TrainingRows
from morphemb.vectors.vectors import Vectors


@dataclass(frozen=True)
class Word2Vec(Model):
    name = "word2vec"

    def lay_out(self, corpus: Corpus, settings: SkipgramSettings) -> Layout:
        size, words = vocabulary(corpus, settings.min_count)

        def finish(weights: Weights) -> TrainedArrays:
            # The input and output rows trade tables, so that the float32 vectors need no memory of their own.
            halves, floats = weights.padded_tables[0], weights.outputs
            for block in row_blocks(floats):
                vectors = widen(halves[block])
                narrow(floats[block], halves[block])
                floats[block] = vectors
            matrix = floats[:, : settings.dim]
            return TrainedArrays(matrix, TrainingRows(matrix, weights.tables[0]))

        def start_from(weights: Weights, earlier: Vectors, rows: TrainingRows) -> None:
            start_words(weights, corpus.first_words(size), earlier, rows)

        table = InputTable(size, settings.dim, one_row_each(np.arange(size)), spread=0.5)
        return Layout([table], words, words, finish, start_from)
