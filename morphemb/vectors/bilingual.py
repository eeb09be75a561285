"""Two languages' vectors in one space, and translating words with them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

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
from morphemb.vectors.folder import read_folder, stored_size
from morphemb.vectors.neighbors import Neighbors, WordOrVector, as_vector
from morphemb.vectors.retrieval import Retriever
from morphemb.vectors.settings import LexiconSettings
from morphemb.vectors.vectors import Vectors

KIND = "bilingual"
FORMAT_VERSION = 1
SIDES = ("source", "target")

_WORDS_PER_BATCH = 4096
# A spreadsheet would run a cell that begins with one of these as a formula.
_FORMULA_SIGNS = ("=", "+", "-", "@")


class BilingualVectors:
    """Two Vectors in one space. `training` records how they were made."""

    def __init__(
        self, source: Vectors, target: Vectors, retrieval: str = "csls", training: Mapping[str, Any] | None = None
    ) -> None:
        LexiconSettings(retrieval=retrieval or "")
        if source.dim != target.dim:
            raise MorphembError(f"The sides have {source.dim} and {target.dim} dimensions, so they share no space.")
        self.retrieval = retrieval
        self.training = dict(training or {})
        self._retriever = Retriever(source, target)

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

    @classmethod
    def load(cls, folder: StrPath) -> BilingualVectors:
        """Open a saved model. Its matrices are memory-mapped, not read."""
        return read_consistently(folder, lambda: cls._read(Path(folder)))

    @classmethod
    def _read(cls, folder: Path) -> BilingualVectors:
        manifest = read_manifest(folder, KIND, FORMAT_VERSION)
        source, target = (read_folder(Vectors, folder / side) for side in SIDES)
        with reading_artefact(folder):
            model = cls(source, target, manifest["retrieval"], manifest["training"])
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
            write_manifest(staging, KIND, FORMAT_VERSION, fields)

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
        rows = side.vocabulary.rows([word]) if isinstance(word, str) else np.array([-1])
        return self._rank(vector[None], rows, settings, written)[0]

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
        self, k: int = LexiconSettings.k, reverse: bool = False, retrieval: str | None = None, top: int | None = None
    ) -> Iterator[tuple[str, Neighbors]]:
        """Each word with its translations, most frequent first, or only the `top` most frequent.

        Punctuation, numbers and tokens that a spreadsheet would take for a formula are left out on both sides.
        """
        settings = LexiconSettings(k, reverse, retrieval or self.retrieval, top)
        side, into = self.direction(reverse)
        words = list(islice(filter(_is_dictionary_word, side.spellings), top))
        allowed = np.fromiter(map(_is_dictionary_word, into.spellings), bool, len(into))
        return zip(words, self._translate_each(iter(words), settings, True, allowed), strict=True)

    def _translate_each(
        self, words: Iterator[str], settings: LexiconSettings, written: bool, allowed: np.ndarray | None = None
    ) -> Iterator[Neighbors]:
        side = self.direction(settings.reverse)[0]
        while batch := list(islice(words, _WORDS_PER_BATCH)):
            queries, found = side.entry_vectors(batch)
            ranked = iter(self._rank(queries[found], side.vocabulary.rows(batch)[found], settings, written, allowed))
            yield from (next(ranked) if has_vector else [] for has_vector in found.tolist())

    def _rank(
        self,
        queries: np.ndarray,
        rows: np.ndarray,
        settings: LexiconSettings,
        written: bool,
        allowed: np.ndarray | None = None,
    ) -> list[Neighbors]:
        words_at = self.direction(settings.reverse)[1].vocabulary.words_at
        rankings = self._retriever.rank(queries, rows, settings, allowed)
        return [list(zip(words_at(best, written), scores, strict=True)) for best, scores in rankings]


def _is_dictionary_word(token: str) -> bool:
    return any(map(str.isalpha, token)) and not token.startswith(_FORMULA_SIGNS)


def load(folder: StrPath) -> Any:
    """Open a saved model: Vectors, or BilingualVectors if it has two languages."""
    return read_consistently(folder, lambda: _read_either(Path(folder)))


def _read_either(folder: Path) -> Vectors | BilingualVectors:
    return BilingualVectors._read(folder) if artefact_kind(folder) == KIND else read_folder(Vectors, folder)
