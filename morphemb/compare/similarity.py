"""Table 1 of Shapiro and Duh (2018): word similarity for each model and normalisation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from morphemb.compare.cells import Cache, Cell, Record, digest
from morphemb.compare.embeddings import Embeddings
from morphemb.compare.experiment import Experiment, choose, choose_seeds
from morphemb.compare.inputs import File, Paths, Text, as_list
from morphemb.compare.maps import MAP_WORDS, map_cell
from morphemb.languages.arabic.script import ARABIC_LANGUAGES
from morphemb.metrics.similarity import Oov, evaluate_similarity
from morphemb.metrics.similarity_pairs import RatedPairs, read_pairs
from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.entries import entry_tokens
from morphemb.vectors.vectors import Part, Vectors


class Row(NamedTuple):
    model: str
    half: bool = False
    parts: tuple[Part, ...] = ("both",)
    lemmas_alone: bool = False


ROWS = {
    "word2vec-half": Row("word2vec", half=True),
    "word2vec": Row("word2vec"),
    "fasttext-half": Row("fasttext", half=True),
    "fasttext": Row("fasttext"),
    "morph": Row("morph", parts=("word", "both", "lemma")),
    "lemma-only": Row("morph", half=True, lemmas_alone=True),
    "hybrid": Row("hybrid"),
}
PAPER_NORMALIZATIONS = ("diacritics", "full")


class SimilarityExperiment(Experiment):
    """Train each of `rows` on `text` for each normalisation and seed, and score it on each file of `pairs`.

    `vectors` holds settings of `morphemb.train`. `words` are shown with their neighbours.
    """

    name = "similarity"

    def __init__(
        self,
        text: Paths,
        pairs: Paths,
        *,
        rows: Sequence[str] | None = None,
        seeds: Sequence[int] = (1,),
        normalizations: Sequence[str] | None = None,
        words: Sequence[str] | None = None,
        vectors: Mapping[str, Any] | None = None,
        pipeline: Pipeline | None = None,
        columns: Sequence[str | int] | None = None,
        encoding: str | None = None,
    ) -> None:
        self.rows, self.seeds, pipeline = choose("row", rows, ROWS), choose_seeds(seeds), pipeline or Pipeline()
        training, files = Text.of(text, encoding), [File.hashed(path) for path in dict.fromkeys(as_list(pairs))]
        if not training.parts or not files:
            raise MorphembError("Give at least one file of text and one of rated pairs.")
        self.pairs = [read_pairs(file.path, pipeline.lang, columns, encoding) for file in files]
        usual = PAPER_NORMALIZATIONS if pipeline.lang in ARABIC_LANGUAGES else [pipeline.normalize]
        pipelines = [replace(pipeline, normalize=name) for name in normalizations or usual]
        self.embeddings = {each.normalize: Embeddings(training, each, vectors) for each in pipelines}
        self.words = list(words or _most_similar_pairs(self.pairs[0]))
        self.data = training.records("text") + [file.record("rated pairs") for file in files]
        self.options = {"rows": self.rows, "seeds": self.seeds, "normalizations": list(self.embeddings)}
        self.options |= {"vectors": dict(vectors or {})}

    def vectors_cell(self, row: str, normalization: str, seed: int) -> Cell:
        embeddings, (model, half, _, lemmas_alone) = self.embeddings[normalization], ROWS[row]
        overrides: dict[str, Any] = {"dim": max(1, embeddings.dim // 2)} if half else {}
        if lemmas_alone:
            overrides |= {"word_dim": 0, "lemma_dim": None}
        return embeddings.cell(model, seed, **overrides)

    def score_cell(self, row: str, normalization: str, seed: int, pairs: RatedPairs) -> Cell:
        trained = self.vectors_cell(row, normalization, seed)

        def compute(cache: Cache, cell: Cell) -> Record:
            vectors = Vectors.load(cache.model(trained))
            return {part: _scores(vectors.part(part), pairs) for part in ROWS[row].parts}

        label = f"similarity: {row}, normalize {normalization}, seed {seed}, on {pairs.name}"
        return Cell(
            "similarity", label, {"pairs": digest([pairs.first, pairs.second, pairs.ratings])}, compute, [trained]
        )

    def map_cells(self) -> dict[str, Cell]:
        """For each row, with the first seed and the last normalisation."""
        trained = {row: self.vectors_cell(row, list(self.embeddings)[-1], self.seeds[0]) for row in self.rows}
        return {row: map_cell(cell, self.words) for row, cell in trained.items()}

    def cells(self) -> list[Cell]:
        grid = product(self.seeds, self.embeddings, self.rows, self.pairs)
        scores = [self.score_cell(row, normalization, seed, pairs) for seed, normalization, row, pairs in grid]
        return [*(embeddings.corpus for embeddings in self.embeddings.values()), *scores, *self.map_cells().values()]

    def figures(self, cache: Cache) -> Record:
        from morphemb.compare.similarity_results import similarity_figures

        return similarity_figures(self, cache)


def _most_similar_pairs(pairs: RatedPairs) -> list[str]:
    """A word from each of the pairs that people rated highest."""
    order = np.argsort(-np.array(pairs.ratings), kind="stable").tolist()
    return list(dict.fromkeys(pairs.first[index] for index in order))[:MAP_WORDS]


def _scores(vectors: Vectors, pairs: RatedPairs) -> Record:
    """For each way to treat unseen words, the cosines of the vectors as they are, and centred."""
    ways: list[Oov] = ["zero"] if vectors.ngrams is None and vectors.lemmas is None else ["zero", "compose"]
    scores: Record = {}
    for oov in ways:
        plain = evaluate_similarity(vectors, pairs, oov=oov)
        centred = evaluate_similarity(centred_vectors(vectors, pairs, oov == "compose"), pairs, oov="zero")
        scores[oov] = {"coverage": plain.coverage, "plain": plain.cosines.tolist(), "centred": centred.cosines.tolist()}
    return scores


def centred_vectors(vectors: Vectors, pairs: RatedPairs, compose: bool) -> Vectors:
    """The vectors of the pairs' tokens, less the mean over the vocabulary."""
    entries = entry_tokens(pairs.first + pairs.second, vectors.pipeline, vectors.vocabulary)
    tokens = sorted({token for entry in entries for token in entry})
    matrix, found = vectors.token_vectors(tokens, compose)
    kept = [token for token, has_vector in zip(tokens, found, strict=True) if has_vector]
    centred = matrix[found] - vectors.matrix.mean(axis=0, dtype=np.float64)
    return Vectors(kept, np.ones(len(kept)), centred, pipeline=vectors.pipeline, model=vectors.model, settings={})
