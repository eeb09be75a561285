"""Word vectors, queried with raw text."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import StrPath, staged_folder
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.composition import compose_unseen
from morphemb.vectors.entries import UnknownWordError, entry_tokens
from morphemb.vectors.folder import read_folder, write_folder
from morphemb.vectors.neighbors import Key, Keys, Neighbors, nearest_to_each, nearest_to_sum, own_rows
from morphemb.vectors.search import inverse_norms
from morphemb.vectors.sentences import SentenceMethod, SifWeights, embed_sentences
from morphemb.vectors.tables import LemmaTable, NgramTable, TrainingRows, segment_counts, sum_rows
from morphemb.vectors.word_index import WordIndex

if TYPE_CHECKING:
    import torch

    from morphemb.vectors.exporting import FileFormat

Part = Literal["word", "lemma", "both"]


class Vectors:
    """Row i of `matrix` is the vector of `words[i]`. A morph vector is its word part, then its lemma part."""

    def __init__(
        self,
        words: list[str] | WordIndex,
        counts: np.ndarray,
        matrix: np.ndarray,
        *,
        pipeline: Pipeline,
        model: str,
        settings: Mapping[str, Any],
        losses: Iterable[float] = (),
        lemmas: LemmaTable | None = None,
        ngrams: NgramTable | None = None,
        training: TrainingRows | None = None,
        spellings: Sequence[str] | None = None,
    ) -> None:
        if matrix.ndim != 2 or not len(words) == len(counts) == len(matrix):
            raise MorphembError(f"{len(words):,} words and {len(counts):,} counts do not fit a {matrix.shape} matrix.")
        self.vocabulary = WordIndex.of(words)
        if spellings is not None:
            self.vocabulary = self.vocabulary.with_spellings(spellings)
        self.counts = np.asarray(counts, np.int64)
        # Lookups return views, through which a caller's `vector /= norm` must not change the model.
        self.matrix = np.asarray(matrix, np.float32).view()
        self.matrix.flags.writeable = False
        self.pipeline = pipeline
        self.model = model
        self.settings = dict(settings)
        self.losses = [float(loss) for loss in losses]
        self.lemmas = lemmas
        self.ngrams = ngrams
        self.training = training

    @classmethod
    def load(cls, folder: StrPath) -> Vectors:
        """Open a saved model. Its matrices are memory-mapped, not read."""
        return read_folder(cls, Path(folder))

    def save(self, folder: StrPath, force: bool = False) -> None:
        with staged_folder(folder, force) as staging:
            self.write(staging)

    def write(self, folder: Path) -> None:
        """Write into an existing folder that the caller has staged."""
        write_folder(self, folder)

    def export(self, path: StrPath, format: FileFormat | None = None, force: bool = False) -> None:
        """Write another tool's format: vec, word2vec-bin, glove or fasttext-bin."""
        from morphemb.vectors.exporting import export_vectors

        export_vectors(self, path, format, force)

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

    @property
    def dim(self) -> int:
        return int(self.matrix.shape[1])

    @property
    def word_dim(self) -> int:
        """The width before the lemma part."""
        return self.dim - (0 if self.lemmas is None else int(self.lemmas.matrix.shape[1]))

    @property
    def words(self) -> list[str]:
        return self.vocabulary.words

    @property
    def spellings(self) -> list[str]:
        """How each of `words` was most often written. Models that do not record this give the words themselves."""
        return self.vocabulary.spellings

    @property
    def index(self) -> dict[str, int]:
        """The row of each vocabulary word."""
        return self.vocabulary.index

    # gensim's names, so that code written for KeyedVectors runs.
    vector_size = dim
    key_to_index = property(lambda self: self.index)
    index_to_key = property(lambda self: self.words)
    vectors = property(lambda self: self.matrix)

    @property
    def digest(self) -> str:
        """Tells one model from another by a sample of its rows."""
        return hashlib.sha256(self.matrix[:: len(self) // 1000 + 1].tobytes()).hexdigest()

    @cached_property
    def sif(self) -> SifWeights:
        return SifWeights(self.counts, self.matrix)

    @cached_property
    def inverse_norms(self) -> np.ndarray:
        return inverse_norms(self.matrix)

    def __len__(self) -> int:
        return len(self.matrix)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __repr__(self) -> str:
        return f"<Vectors: {self.model}, {len(self):,} words, {self.dim} dimensions>"

    def __contains__(self, word: object) -> bool:
        """Whether `self[word]` gives a vector, be it a composed one."""
        return isinstance(word, str) and (word in self.vocabulary or self._find(word) is not None)

    def __getitem__(self, word: str | Iterable[str]) -> np.ndarray:
        """The vector of a raw word or phrase, or a matrix for several."""
        if not isinstance(word, str):
            entries = list(word)
            matrix, found = self.entry_vectors(entries)
            if not found.all():
                raise self.why_unknown(entries[found.argmin()])
            return matrix
        row = self.vocabulary.row(word)
        vector = self._find(word) if row is None else self.matrix[row]
        if vector is None:
            raise self.why_unknown(word)
        return vector

    def tokens(self, entry: str) -> list[str]:
        """The tokens whose mean is the vector of a raw word or phrase."""
        return [entry] if entry in self.vocabulary else entry_tokens([entry], self.pipeline, self.vocabulary)[0]

    def token_vectors(self, tokens: Sequence[str], compose: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Return (matrix, found) for tokens that already went through the Pipeline; zeros where not found."""
        rows = self.vocabulary.rows(tokens)
        found = rows >= 0
        matrix = self.matrix[rows]
        if not found.all():
            unseen = np.flatnonzero(~found)
            matrix[unseen] = compose_unseen(self, [tokens[i] for i in unseen.tolist()]) if compose else 0
            found[unseen] = matrix[unseen].any(axis=1)
        return matrix, found

    def entry_vectors(self, entries: Sequence[str], compose: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Return (matrix, found) for raw words or phrases.

        An entry is found if all its tokens are. A token that is not counts as zeros in the entry's mean.
        """
        rows = self.vocabulary.rows(entries)
        if (known := rows >= 0).all():
            return self.matrix[rows], known
        token_lists = entry_tokens(entries, self.pipeline, self.vocabulary)
        matrix, found = self.token_vectors([token for tokens in token_lists for token in tokens], compose)
        lengths = np.fromiter(map(len, token_lists), np.int64, len(entries))
        if (lengths == 1).all():
            return matrix, found
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        means = sum_rows(matrix, offsets, np.arange(len(matrix)))
        means /= np.maximum(lengths, 1).astype(np.float32)[:, None]
        return means, (lengths > 0) & (segment_counts(found, offsets) == lengths)

    def sentence_vectors(
        self, sentences: Iterable[str], method: SentenceMethod = "mean", compose: bool = True
    ) -> np.ndarray:
        """One row for each raw sentence: the plain or the SIF-weighted mean of its tokens that have vectors."""
        return embed_sentences(self, sentences, method, compose)

    def similarity(self, first: Key, second: Key) -> float:
        """The cosine of two words, phrases or vectors; 0 if either is a zero vector."""
        left, right = self.vector(first), self.vector(second)
        lengths = (float(left.dot(left)) * float(right.dot(right))) ** 0.5
        return float(left.dot(right)) / lengths if lengths else 0.0

    def most_similar(
        self,
        positive: Keys = (),
        negative: Keys = (),
        topn: int = 10,
        restrict_vocab: int | None = None,
        *,
        written: bool = True,
    ) -> Neighbors:
        """The words nearest, by cosine, to the unit vectors of `positive` less those of `negative`.

        Each is a word, a vector, or a list of those or of (word, weight) pairs. The given words are left out.
        `restrict_vocab` searches only that many of the most frequent words.
        """
        return nearest_to_sum(self, positive, negative, topn, restrict_vocab, written)

    def neighbors(
        self,
        words: Sequence[str] | np.ndarray,
        topn: int = 10,
        restrict_vocab: int | None = None,
        *,
        written: bool = True,
    ) -> list[Neighbors]:
        """`most_similar` for each of many words, or each row of a matrix, in one pass over the vocabulary."""
        return nearest_to_each(self, words, topn, restrict_vocab, written)

    def part(self, name: Part) -> Vectors:
        """The word part or the lemma part of morph vectors, without a copy."""
        if name == "both":
            return self
        if name not in ("word", "lemma"):
            raise MorphembError(f"The part must be word, lemma or both, not {name!r}.")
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
        lemmas = WordIndex(table.lemmas, aliases=dict(zip(words, table.pair_lemmas[rising].tolist(), strict=True)))
        no_pairs = np.empty(0, np.int64)
        return Vectors(
            lemmas,
            table.counts,
            table.matrix,
            pipeline=self.pipeline,
            model="lemmas",
            settings=self.settings,
            lemmas=LemmaTable(table.lemmas, table.counts, table.matrix, no_pairs, no_pairs, no_pairs),
        )

    def lemmas_of(self, word: str) -> dict[str, int]:
        """The lemmas that a word had in the training corpus, with their counts, most frequent first."""
        table = self._lemma_table()
        return {lemma: count for row in own_rows(self, word) for lemma, count in table.of_word(row).items()}

    def _lemma_table(self) -> LemmaTable:
        if self.lemmas is None:
            raise MorphembError(f"These {self.model} vectors have no lemmas. Train a morph model to get them.")
        return self.lemmas

    def _find(self, entry: str) -> np.ndarray | None:
        [tokens] = entry_tokens([entry], self.pipeline, self.vocabulary)
        if len(tokens) != 1:
            matrix, found = self.token_vectors(tokens)
            return matrix.mean(axis=0) if tokens and found.all() else None
        row = self.vocabulary.row(tokens[0])
        vector: np.ndarray = compose_unseen(self, tokens)[0] if row is None else self.matrix[row]
        return vector if row is not None or np.count_nonzero(vector) else None

    def why_unknown(self, entry: str) -> UnknownWordError:
        """The error to raise for an entry that has no vector."""
        tokens = self.tokens(entry)
        if not tokens:
            return UnknownWordError(f"{entry!r} has no vector: this model's preprocessing leaves nothing of it.")
        token = tokens[self.token_vectors(tokens)[1].argmin()]
        reason = f"{'it' if token == entry else repr(token)} is not in the vocabulary"
        if self.ngrams is not None:
            reason += ", nor is any of its n-grams"
        elif self.lemmas is not None:
            reason += ", nor is its lemma"
        return UnknownWordError(f"{entry!r} has no vector: {reason}.")

    def vector(self, key: Key) -> np.ndarray:
        """The vector of a raw word or phrase, or the given vector once its shape is checked."""
        if isinstance(key, str):
            return self[key]
        if np.shape(key) != (self.dim,):
            raise MorphembError(f"Expected a word or a vector of {self.dim} values, not shape {np.shape(key)}.")
        return np.asarray(key, np.float32)
