"""hybrid: a token's input vector is a weighted mean of word, lemma and n-gram rows, and it predicts lemmas.

A form under min-count has no row of its own, but still trains its lemma and n-grams.
"""

from dataclasses import dataclass

import numpy as np

from morphemb.corpus.corpus import Corpus
from morphemb.embeddings.models.fasttext import bucket_places
from morphemb.embeddings.models.model import Layout, Learnt, Model, vocabulary
from morphemb.embeddings.models.morph import average_lemmas, lemma_places, lemma_table
from morphemb.embeddings.models.settings import NGRAM_DEFAULTS, HybridSettings
from morphemb.embeddings.models.tables import Part, RowLists, Tables, copy_rows
from morphemb.embeddings.settings import Settings
from morphemb.runtime.errors import MorphembError
from morphemb.vectors.composition import ngram_means
from morphemb.vectors.ngrams import ngram_buckets
from morphemb.vectors.spectrum import damping, transform
from morphemb.vectors.tables import NgramTable, TrainingRows, row_blocks
from morphemb.vectors.vectors import Vectors
from morphemb.vectors.vocabulary import Vocabulary


@dataclass(frozen=True)
class Hybrid(HybridSettings, Model):
    """After training, `output_weight` of each lemma's output row is added to it.

    Then `centre` removes the mean vector, and `damp` shrinks the directions of more than average variance.
    """

    name = "hybrid"
    needs_lemmas = True
    defaults = NGRAM_DEFAULTS

    def lay_out(self, corpus: Corpus, settings: Settings) -> Layout:
        size, words = vocabulary(corpus, settings.min_count)
        is_frequent = corpus.lemma_counts >= settings.min_count
        is_frequent[corpus.entry_lemmas[words >= 0]] = True
        used_lemmas = np.flatnonzero(is_frequent)
        trained = is_frequent[corpus.entry_lemmas]
        lemmas = np.where(trained, np.searchsorted(used_lemmas, corpus.entry_lemmas), -1)
        used_buckets, ngrams = self._ngram_means(corpus, size, np.where(trained, corpus.entry_words, -1))

        weights = np.array([self.word_weight, self.lemma_weight, self.ngram_weight])
        weights /= weights.sum()
        bounds = np.cumsum([0, size, len(used_lemmas), len(used_buckets)])
        kinds = zip((RowLists.single(words), RowLists.single(lemmas), ngrams), bounds, weights, strict=False)
        lists = RowLists.join([lists.placed(first, weight) for lists, first, weight in kinds if weight])

        def finish(tables: Tables) -> Learnt:
            # The stored rows carry their weights, so any word's vector is the plain sum of what it has of the three.
            word_rows, lemma_rows, ngram_rows = pieces = np.split(tables.parts[0], bounds[1:-1])
            for rows, weight in zip(pieces, weights, strict=True):
                rows *= weight
            outputs = tables.output_rows()
            for block in row_blocks(lemma_rows):
                lemma_rows[block] += self.output_weight * outputs[block]
            lemma_part = lemma_table(corpus, words, lemmas, used_lemmas, lemma_rows)
            ngram_part = NgramTable(self.min_n, self.max_n, self.buckets, used_buckets, ngram_rows)

            sums = ngram_means(ngram_part, corpus.words[:size])
            averages = average_lemmas(lemma_part, corpus.word_counts[:size])
            means = np.array([rows.mean(axis=0, dtype=float) for rows in (word_rows, averages, sums)], np.float32)
            sums += averages
            sums += word_rows
            undo = self._adjust(sums, pieces, means * self.centre)
            return Learnt(sums, TrainingRows(word_rows, outputs, undo), lemma_part, ngram_part)

        def start_from(tables: Tables, earlier: Vectors, rows: TrainingRows) -> None:
            if rows.undo is None or earlier.lemmas is None or earlier.ngrams is None:
                raise MorphembError("The model to continue is damaged: it lacks one of a hybrid's tables.")
            places = (
                Vocabulary.of(corpus.words[:size]).rows(earlier.words),
                lemma_places(corpus, used_lemmas, earlier.lemmas),
                bucket_places(used_buckets, earlier.ngrams),
            )
            tables.set_outputs(places[1], rows.output_rows)
            stored = rows.word_rows, earlier.lemmas.matrix, earlier.ngrams.matrix
            for kind, table in enumerate(np.split(tables.parts[0], bounds[1:-1])):
                for block in row_blocks(stored[kind]) if weights[kind] else ():
                    trained = stored[kind][block] @ rows.undo[3:] + rows.undo[kind]
                    if kind == 1:
                        trained -= self.output_weight * rows.output_rows[block]
                    copy_rows(table, places[kind][block], trained / weights[kind])

        return Layout([Part(settings.dim, int(bounds[-1]), lists, spread=1)], lemmas, finish, start_from)

    def _adjust(self, matrix: np.ndarray, tables: list[np.ndarray], means: np.ndarray) -> np.ndarray:
        """Centre and damp the vectors, and the tables so that they still sum to them. Returns `TrainingRows.undo`."""
        for rows, mean in zip([matrix, *tables], [means.sum(axis=0), *means], strict=True):
            rows -= mean
        if not self.damp:
            return np.vstack([means, np.eye(matrix.shape[1], dtype=np.float32)])
        square = damping(matrix)
        for rows in (matrix, *tables):
            transform(rows, square)
        return np.vstack([means, np.linalg.inv(square)])

    def _ngram_means(self, corpus: Corpus, size: int, words: np.ndarray) -> tuple[np.ndarray, RowLists]:
        """The buckets of the vocabulary's n-grams, and each entry's mean over them. Any other n-gram counts as zero."""
        needed = np.unique(words[words >= 0])
        spellings = [corpus.words[word] for word in needed.tolist()]
        offsets, buckets = ngram_buckets(spellings, self.min_n, self.max_n, self.buckets)
        used = np.unique(buckets[: offsets[size]])
        known = np.isin(buckets, used)
        lengths = np.diff(offsets)
        shares = np.repeat(1 / np.maximum(lengths, 1).astype(np.float32), lengths)
        known_offsets = np.concatenate([[0], np.cumsum(known)])[offsets]
        means = RowLists(known_offsets, np.searchsorted(used, buckets[known]).astype(np.int32), shares[known])
        return used, means.take(np.where(words >= 0, np.searchsorted(needed, words), -1))
