"""Word vectors, queried with raw text."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from math import sqrt
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from morphemb.runtime.arguments import check_string
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.outputs import read_consistently, staged_folder
from morphemb.runtime.storage import StrPath
from morphemb.vectors.cosine_index import CosineIndex
from morphemb.vectors.folder import KIND, read_folder, stored_size, write_folder
from morphemb.vectors.lookup import VectorLookup
from morphemb.vectors.neighbors import Neighbors, NeighborSearch, Terms, WordOrVector, as_vector, own_rows
from morphemb.vectors.sentence_settings import PoolingSettings, SentenceMethod
from morphemb.vectors.sentences import SentenceEncoder
from morphemb.vectors.settings import (
    ExportFormat,
    ExportSettings,
    NeighborSettings,
    ShrinkSettings,
    VectorPart,
    ViewSettings,
)
from morphemb.vectors.tables import LemmaTable
from morphemb.vectors.word_index import WordIndex

if TYPE_CHECKING:
    import torch

    from morphemb.io.options import FileKeywords


class Vectors(VectorLookup):
    """Trained or imported word vectors. They can be shared among threads, pickled and copied."""

    def __repr__(self) -> str:
        return f"<Vectors: {self.model}, {len(self):,} words, {self.dim} dimensions>"

    @classmethod
    def load(cls, folder: StrPath) -> Vectors:
        """Open a saved model. Its matrices are memory-mapped, not read."""
        return read_consistently(folder, lambda: read_folder(cls, Path(folder)))

    def save(self, folder: StrPath, force: bool = False) -> None:
        """Store the model in a new folder. `force` replaces earlier vectors there, and nothing else."""
        with staged_folder(folder, force, kind=KIND, size=stored_size(self)) as staging:
            self.write(staging)

    def write(self, folder: Path) -> None:
        """Write into an existing folder that the caller has staged."""
        write_folder(self, folder)

    def export(
        self,
        path: StrPath,
        format: ExportFormat | None = None,
        force: bool = False,
        *,
        spellings: bool = ExportSettings.spellings,
        spellings_from: StrPath | Iterable[StrPath] | None = None,
        hashed_dim: int = ExportSettings.hashed_dim,
        **reading: Unpack[FileKeywords],
    ) -> int:
        """Write another tool's format, and return how many words it holds.

        `format` is vec, word2vec-bin, glove or fasttext-bin for a file, or sentence-transformers for a folder.
        `spellings` adds a row to a file for each common way to write a word, and `spellings_from` adds every
        other way that those files of raw text have. `hashed_dim` is as in `sentence_vectors`, for the folder.
        """
        from morphemb.vectors.exporting import export_vectors

        return export_vectors(self, path, ExportSettings(format, spellings, hashed_dim), force, spellings_from, reading)

    def shrink(self, max_mb: float = ShrinkSettings.max_mb) -> Vectors:
        """A copy whose saved folder takes at most `max_mb` million bytes. It still composes unseen words.

        Its rows are quantised, the least useful are dropped, and so is all that only training needs.
        """
        from morphemb.vectors.shrinking import shrink_vectors

        return shrink_vectors(self, ShrinkSettings(max_mb).max_mb)

    def to_gensim(self, compose: bool = True) -> Any:
        """A copy as gensim's KeyedVectors, which takes tokens, not raw text.

        fastText vectors become FastTextKeyedVectors, with every bucket in memory, unless `compose` is false.
        """
        from morphemb.vectors.adapters import as_gensim

        return as_gensim(self, compose)

    def to_torch(self, freeze: bool = True) -> torch.nn.Embedding:
        """A copy as an embedding layer whose row i is `words[i]`."""
        from morphemb.vectors.adapters import as_torch

        return as_torch(self, freeze)

    def sentence_vectors(
        self,
        sentences: Iterable[str],
        method: SentenceMethod = "mean",
        compose: bool = True,
        *,
        hashed_dim: int = PoolingSettings.hashed_dim,
    ) -> np.ndarray:
        """One row for each raw sentence.

        "mean" and "sif" give the plain and the SIF-weighted mean of its tokens' vectors. "tfidf" is better for
        similarity, search and classifiers. It gives unit vectors, with `hashed_dim` more columns than a word has.
        """
        return self.sentence_encoder.encode(sentences, PoolingSettings(method, hashed_dim), compose)

    def similarity(self, first: WordOrVector, second: WordOrVector) -> float:
        """The cosine of two words, phrases or vectors; 0 if either is a zero vector."""
        left = self[first] if isinstance(first, str) else as_vector(self, first, "The first argument")
        right = self[second] if isinstance(second, str) else as_vector(self, second, "The second argument")
        lengths = sqrt(left.dot(left)) * sqrt(right.dot(right))
        return float(left.dot(right)) / lengths if lengths else 0.0

    def most_similar(
        self,
        positive: Terms = (),
        negative: Terms = (),
        topn: int = NeighborSettings.topn,
        restrict_vocab: int | None = None,
        *,
        written: bool = True,
        forms: bool = NeighborSettings.forms,
    ) -> Neighbors:
        """The words nearest, by cosine, to the unit vectors of `positive` less those of `negative`.

        Each is a word, a vector, a list of those or of (word, weight) pairs, or a dict of weights. The given words are
        left out. `restrict_vocab` searches only that many of the most frequent words. The results are `spellings`,
        or `words` if `written` is false.

        A model with lemmas lists one word for each lemma, other than the query's, and no numbers or punctuation. With
        `forms`, it lists the nearest rows whatever they are.
        """
        return self._search.nearest_to_sum(positive, negative, topn, restrict_vocab, written, forms)

    def neighbors(
        self,
        words: Iterable[str] | ArrayLike,
        topn: int = NeighborSettings.topn,
        restrict_vocab: int | None = None,
        *,
        written: bool = True,
        forms: bool = NeighborSettings.forms,
    ) -> list[Neighbors]:
        """`most_similar` for each of many words, or each row of a matrix, in one pass over the vocabulary."""
        return self._search.nearest_to_each(words, topn, restrict_vocab, written, forms)

    def part(self, name: VectorPart) -> Vectors:
        """The word part or the lemma part of morph vectors, without a copy."""
        if name == "both":
            return self
        ViewSettings(part=name)
        if self.lemmas is None or self.ngrams is not None:
            raise MorphembError(f"Only morph vectors have a {name} part, and these are {self.model} vectors.")
        if name == "word" and self.word_dim == 0:
            raise MorphembError("These vectors are made of lemmas alone, so they have no word part.")
        return Vectors(
            self.vocabulary,
            self.counts,
            self.matrix[:, : self.word_dim] if name == "word" else self.matrix[:, self.word_dim :],
            pipeline=self.pipeline,
            model=self.model,
            settings={**self.settings, "part": name},
            lemmas=self.lemmas if name == "lemma" else None,
        )

    def lemma_vectors(self) -> Vectors:
        """Vectors whose vocabulary is the lemmas. Any other word gets the vector of its most frequent lemma."""
        table = self._lemma_table()
        rising = np.argsort(table.pair_counts, kind="stable")
        words = self.vocabulary.words_at(table.pair_words[rising].tolist())
        no_pairs = np.empty(0, np.int64)
        return Vectors(
            WordIndex(table.lemmas, aliases=dict(zip(words, table.pair_lemmas[rising].tolist(), strict=True))),
            table.counts,
            table.matrix,
            pipeline=self.pipeline,
            model="lemmas",
            settings=self.settings,
            lemmas=LemmaTable(table.vocabulary, table.counts, table.matrix, no_pairs, no_pairs, no_pairs),
        )

    def lemmas_of(self, word: str) -> dict[str, int]:
        """The lemmas that a word had in the training corpus, with their counts, most frequent first."""
        table, rows = self._lemma_table(), own_rows(self, check_string(word, "The word"))
        return {lemma: count for row in rows for lemma, count in table.of_word(row).items()}

    @property
    def cosine_index(self) -> CosineIndex:
        """What searches the rows. It is made on first use."""
        return self._search.cosine_index

    @cached_property
    def _search(self) -> NeighborSearch:
        return NeighborSearch(self)

    @cached_property
    def sentence_encoder(self) -> SentenceEncoder:
        """What pools tokens into sentence vectors."""
        return SentenceEncoder(self)

    def _lemma_table(self) -> LemmaTable:
        if self.lemmas is None:
            raise MorphembError(f"These {self.model} vectors have no lemmas. Train a morph model to get them.")
        return self.lemmas
