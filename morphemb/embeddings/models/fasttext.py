"""fastText (Bojanowski et al. 2017): a word's input vector is the mean of its own row and its n-grams' rows."""

from dataclasses import dataclass

import numpy as np

from morphemb.corpus.corpus import Corpus
from morphemb.embeddings.models.model import Layout, Learnt, Model, start_words, vocabulary
from morphemb.embeddings.models.settings import NGRAM_DEFAULTS, NgramSettings
from morphemb.embeddings.models.tables import Part, RowLists, Tables, copy_rows
from morphemb.embeddings.settings import Settings
from morphemb.kernels.inputs import compose_entries
from morphemb.vectors.ngrams import ngram_buckets
from morphemb.vectors.tables import NgramTable, TrainingRows
from morphemb.vectors.vectors import Vectors


@dataclass(frozen=True)
class FastText(NgramSettings, Model):
    name = "fasttext"
    defaults = NGRAM_DEFAULTS

    def lay_out(self, corpus: Corpus, settings: Settings) -> Layout:
        size, words = vocabulary(corpus, settings.min_count)
        offsets, buckets = ngram_buckets(corpus.words[:size], self.min_n, self.max_n, self.buckets)
        used, ngram_rows = np.unique(buckets, return_inverse=True)
        lengths = np.diff(offsets) + 1
        lists = RowLists(
            offsets + np.arange(size + 1),
            np.insert(size + ngram_rows, offsets[:-1], np.arange(size)),
            np.repeat(1 / lengths, lengths).astype(np.float32),
        )

        def finish(tables: Tables) -> Learnt:
            rows = tables.parts[0]
            an_entry_of_each_word = np.unique(corpus.entry_words, return_index=True)[1][:size]
            return Learnt(
                compose_entries(tables.inputs, an_entry_of_each_word)[:, : settings.dim],
                TrainingRows(rows[:size], tables.output_rows()),
                ngrams=NgramTable(self.min_n, self.max_n, self.buckets, used, rows[size:]),
            )

        def start_from(tables: Tables, earlier: Vectors, rows: TrainingRows) -> None:
            start_words(tables, corpus.words[:size], earlier, rows)
            if earlier.ngrams is not None:
                copy_rows(tables.parts[0][size:], bucket_places(used, earlier.ngrams), earlier.ngrams.matrix)

        return Layout([Part(settings.dim, size + len(used), lists.take(words), spread=1)], words, finish, start_from)


def bucket_places(used: np.ndarray, earlier: NgramTable) -> np.ndarray:
    return np.where(np.isin(earlier.bucket_ids, used), np.searchsorted(used, earlier.bucket_ids), -1)
