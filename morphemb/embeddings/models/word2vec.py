"""word2vec (Mikolov et al. 2013): a word's input vector is its own row."""

from dataclasses import dataclass

from morphemb.corpus.corpus import Corpus
from morphemb.embeddings.models.model import Layout, Learnt, Model, start_words, vocabulary
from morphemb.embeddings.models.tables import Part, RowLists, Tables
from morphemb.embeddings.settings import Settings
from morphemb.vectors.tables import TrainingRows
from morphemb.vectors.vectors import Vectors


@dataclass(frozen=True)
class Word2Vec(Model):
    name = "word2vec"

    def lay_out(self, corpus: Corpus, settings: Settings) -> Layout:
        size, words = vocabulary(corpus, settings.min_count)

        def finish(tables: Tables) -> Learnt:
            return Learnt(tables.parts[0], TrainingRows(tables.parts[0], tables.output_rows()))

        def start_from(tables: Tables, earlier: Vectors, rows: TrainingRows) -> None:
            start_words(tables, corpus.words[:size], earlier, rows)

        return Layout([Part(settings.dim, size, RowLists.single(words), spread=0.5)], words, finish, start_from)
