"""Two languages' vectors in one space, and translating words with them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import compress, islice
from pathlib import Path
from typing import Any

import numpy as np

from morphemb.io.spreadsheets import FORMULA_SIGNS
from morphemb.runtime.arguments import each_string
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.outputs import read_consistently, staged_folder
from morphemb.runtime.storage import (
    StrPath,
    artefact_kind,
    damaged,
    load_array,
    read_manifest,
    reading_artefact,
    write_array,
    write_manifest,
)
from morphemb.vectors.bilingual_sentences import BilingualSentenceEncoder
from morphemb.vectors.cosine_index import TopRows
from morphemb.vectors.folder import read_folder, stored_size
from morphemb.vectors.link_counts import LinkCounts
from morphemb.vectors.neighbors import Neighbors, WordOrVector, as_vector
from morphemb.vectors.retrieval import Queries, Retriever
from morphemb.vectors.settings import ALIGNED, LexiconSettings
from morphemb.vectors.vectors import Vectors

KIND = "bilingual"
FORMAT_VERSION = 1
SIDES = ("source", "target")

_LINKS = "links.npy"
_WORDS_PER_BATCH = 4096


class BilingualVectors:
    """Two Vectors in one space. `training` records how they were made."""

    def __init__(
        self,
        source: Vectors,
        target: Vectors,
        retrieval: str = "csls",
        training: Mapping[str, Any] | None = None,
        links: LinkCounts | None = None,
    ) -> None:
        LexiconSettings(retrieval=retrieval or "")
        if source.dim != target.dim:
            raise MorphembError(f"The sides have {source.dim} and {target.dim} dimensions, so they share no space.")
        self.retrieval = retrieval
        self.training = dict(training or {})
        self._retriever = Retriever(source, target, links)

    def __repr__(self) -> str:
        sides = (f"{len(side):,} {side.pipeline.lang} words" for side in (self.source, self.target))
        return f"<BilingualVectors: {', '.join(sides)}, {self.source.dim} dimensions>"

    @property
    def source(self) -> Vectors:
        """The first language's vectors."""
        return self._retriever.sides[0]

    @property
    def target(self) -> Vectors:
        """The second language's vectors."""
        return self._retriever.sides[1]

    @property
    def links(self) -> LinkCounts | None:
        """How often words were aligned in the training pairs, if the model has that."""
        return self._retriever.links

    @classmethod
    def load(cls, folder: StrPath) -> BilingualVectors:
        """Open a saved model. Its matrices are memory-mapped, not read."""
        return read_consistently(folder, lambda: cls._read(Path(folder)))

    @classmethod
    def _read(cls, folder: Path) -> BilingualVectors:
        manifest = read_manifest(folder, KIND, FORMAT_VERSION)
        source, target = (read_folder(Vectors, folder / side) for side in SIDES)
        with reading_artefact(folder):
            links = LinkCounts.load(folder / _LINKS, source, target) if manifest.get("links") else None
            model = cls(source, target, manifest["retrieval"], manifest["training"], links)
            for number, vectors in enumerate((source, target) if manifest["closeness"] else ()):
                path = folder / f"{SIDES[number]}_closeness.npy"
                model._retriever.stored_closeness[number] = closeness = load_array(path, "<f4", (len(vectors),))
                if not np.isfinite(closeness).all():
                    raise damaged(path, "it holds values that are not numbers")
        return model

    def save(self, folder: StrPath, force: bool = False) -> None:
        """Store the model in a new folder. `force` replaces earlier bilingual vectors there, and nothing else."""
        uses_closeness, size = self.retrieval != "cosine", stored_size(self.source) + stored_size(self.target)
        with staged_folder(folder, force, kind=KIND, size=size) as staging:
            for number, (side, vectors) in enumerate(zip(SIDES, (self.source, self.target), strict=True)):
                (staging / side).mkdir()
                vectors.write(staging / side)
                if uses_closeness:
                    write_array(staging / f"{side}_closeness.npy", self._retriever.closeness(number), "<f4")
            fields = {"retrieval": self.retrieval, "closeness": uses_closeness, "training": self.training}
            if self.links is not None:
                write_array(staging / _LINKS, self.links.table, "<i4")
            write_manifest(staging, KIND, FORMAT_VERSION, {**fields, "links": self.links is not None})

    def direction(self, reverse: bool) -> tuple[Vectors, Vectors]:
        """The side that is translated, and the side that it is translated into."""
        return (self.target, self.source) if reverse else (self.source, self.target)

    def translate(
        self,
        word: WordOrVector,
        k: int = LexiconSettings.k,
        reverse: bool = False,
        retrieval: str | None = None,
        *,
        written: bool = True,
    ) -> Neighbors:
        """The best translations of a raw word, with their scores: `spellings`, or `words` if `written` is false."""
        settings = LexiconSettings(k, reverse, retrieval or self.retrieval)
        side = self.direction(reverse)[0]
        vector = as_vector(side, word, "The word")
        queries = self._queries([word if isinstance(word, str) else ""], vector[None], settings)
        return self._named(self._retriever.rank(queries, settings), reverse, written)[0]

    def translate_words(
        self,
        words: Iterable[str],
        k: int = LexiconSettings.k,
        reverse: bool = False,
        retrieval: str | None = None,
        *,
        written: bool = True,
    ) -> Iterator[Neighbors]:
        """`translate` for each of many words, a batch at a time. A word with no vector gets an empty list."""
        if isinstance(words, str):
            raise MorphembError("translate_words takes a list of words. For one word, use translate.")
        settings = LexiconSettings(k, reverse, retrieval or self.retrieval)
        return self._translate_each(each_string(words, "words"), settings, written)

    def lexicon(
        self,
        k: int = LexiconSettings.k,
        reverse: bool = False,
        retrieval: str | None = None,
        top: int | None = None,
        *,
        lemmas: bool = False,
    ) -> Iterator[tuple[str, Neighbors]]:
        """Each word with its translations, most frequent first, or only the `top` most frequent.

        Punctuation, numbers and tokens that a spreadsheet would take for a formula are left out on both sides. With
        `lemmas`, so are all the forms of a lemma but one.
        """
        settings = LexiconSettings(k, reverse, retrieval or self.retrieval, top)
        rows, into = (self._dictionary_rows(side, lemmas) for side in (int(reverse), 1 - reverse))
        words = self.direction(reverse)[0].vocabulary.words_at(rows[:top].tolist(), True)
        allowed = np.bincount(into, minlength=len(self.direction(reverse)[1])) > 0
        return zip(words, self._translate_each(iter(words), settings, True, allowed), strict=True)

    def sentence_vectors(self, sentences: Iterable[str], reverse: bool = False) -> np.ndarray:
        """One row for each raw sentence of the source language or, with `reverse`, of the target language.

        The rows have unit length, and those of the two languages can be compared by their products.
        """
        if isinstance(sentences, str):
            raise MorphembError("sentence_vectors takes a list of sentences. Put a single sentence in a list.")
        return self._sentence_encoder.encode(sentences, int(reverse))

    @cached_property
    def _sentence_encoder(self) -> BilingualSentenceEncoder:
        return BilingualSentenceEncoder(self.source, self.target)

    def _dictionary_rows(self, side: int, lemmas: bool) -> np.ndarray:
        vectors = self._retriever.sides[side]
        rows = self._retriever.lemmas[side].headwords() if lemmas else np.arange(len(vectors))
        spellings = vectors.vocabulary.words_at(rows.tolist(), True)
        return np.asarray(rows[np.fromiter(map(is_dictionary_word, spellings), bool)])

    def _translate_each(
        self, words: Iterator[str], settings: LexiconSettings, written: bool, allowed: np.ndarray | None = None
    ) -> Iterator[Neighbors]:
        side = self.direction(settings.reverse)[0]
        while batch := list(islice(words, _WORDS_PER_BATCH)):
            vectors, found = side.entry_vectors(batch)
            queries = self._queries(list(compress(batch, found)), vectors[found], settings)
            ranked = iter(self._named(self._retriever.rank(queries, settings, allowed), settings.reverse, written))
            yield from (next(ranked) if has_vector else [] for has_vector in found.tolist())

    def _queries(self, words: list[str], vectors: np.ndarray, settings: LexiconSettings) -> Queries:
        side, lemmas = self.direction(settings.reverse)[0], self._retriever.lemmas[settings.reverse]
        rows = side.vocabulary.rows(words)
        if settings.retrieval != ALIGNED:
            return Queries(vectors, words, rows, np.full(len(words), -1))
        tokens, others = words.copy(), np.flatnonzero(rows < 0).tolist()
        for index, own in zip(others, side.tokens_of([words[index] for index in others]), strict=True):
            tokens[index] = own[0] if len(own) == 1 else ""
        rows, is_token = side.vocabulary.rows(tokens), np.array(list(map(bool, tokens)), bool)
        lemma_rows = np.full(len(words), -1)
        lemma_rows[is_token] = lemmas.rows(
            rows[is_token], lemmas.analyze(list(compress(tokens, is_token & (rows < 0))))
        )
        return Queries(vectors, tokens, rows, lemma_rows)

    def _named(self, rankings: list[TopRows], reverse: bool, written: bool) -> list[Neighbors]:
        words_at = self.direction(reverse)[1].vocabulary.words_at
        return [list(zip(words_at(best, written), scores, strict=True)) for best, scores in rankings]


def is_dictionary_word(token: str) -> bool:
    return any(map(str.isalpha, token)) and not token.startswith(FORMULA_SIGNS)


def load(folder: StrPath) -> Any:
    """Open a saved model: Vectors, or BilingualVectors if it has two languages."""
    return read_consistently(folder, lambda: _read_either(Path(folder)))


def _read_either(folder: Path) -> Vectors | BilingualVectors:
    return BilingualVectors._read(folder) if artefact_kind(folder) == KIND else read_folder(Vectors, folder)
