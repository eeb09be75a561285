"""The steps of the similarity experiment."""

import os
from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import product
from typing import Any, Unpack

import numpy as np

from morphemb.compare.embeddings import VectorSteps
from morphemb.compare.experiment import Experiment
from morphemb.compare.inputs import TrainingText, data_files
from morphemb.compare.maps import map_step, word_maps
from morphemb.compare.settings import (
    MAP_WORDS,
    PAPER_NORMALIZATIONS,
    SIMILARITY_ROWS,
    SimilarityPlan,
    SimilarityPlanKeywords,
)
from morphemb.compare.similarity.report import similarity_document
from morphemb.compare.similarity.results import Runs, SimilarityResults, SimilarityTest, score_test
from morphemb.compare.steps import Json, Step, StepStore, digest
from morphemb.io.encodings import Encoding
from morphemb.io.options import InputOptions
from morphemb.io.sources import TextInput
from morphemb.io.tables import Columns
from morphemb.metrics.similarity import check_ratings, evaluate_similarity, pair_cosines
from morphemb.metrics.similarity_pairs import RatedPairs, read_pairs
from morphemb.metrics.table_arguments import TableArgument
from morphemb.metrics.word_checks import in_script
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.settings import sort_settings
from morphemb.text.pipeline import Pipeline
from morphemb.text.settings import is_automatic
from morphemb.vectors.settings import VectorPart
from morphemb.vectors.vectors import Vectors


class SimilarityExperiment(Experiment[SimilarityResults]):
    """Train each of `rows` on `text` for each normalisation and seed, and score it on each table of `pairs`.

    `columns` are those of the pairs. `vectors` holds settings of `morphemb.train`, which replace the paper's.
    """

    name = "similarity"
    document = staticmethod(similarity_document)

    def __init__(
        self,
        text: TextInput,
        pairs: TableArgument,
        *,
        pipeline: Pipeline | None = None,
        columns: Columns | None = None,
        **options: Unpack[SimilarityPlanKeywords],
    ) -> None:
        chosen, reading = sort_settings(options, SimilarityPlan, InputOptions)
        plan, pipeline, tables = SimilarityPlan(**chosen), pipeline or Pipeline(), _tables(pairs)
        self.rows, self.seeds = plan.rows, plan.seeds
        training = TrainingText.of("text", text, pipeline.lang, InputOptions(**reading))
        if not training.parts:
            raise MorphembError("No text was given.")
        self.data = training.files + data_files("rated pairs", *tables)
        self.pairs = [_checked_pairs(table, pipeline, columns, reading.get("encoding")) for table in tables]
        has_choice = is_automatic(pipeline.normalize) and pipeline.language.normalizations
        normalizations = plan.normalizations or (PAPER_NORMALIZATIONS if has_choice else [pipeline.normalize])
        pipelines = [replace(pipeline, normalize=name) for name in normalizations]
        self.vectors = {str(each.normalize): VectorSteps(training, each, plan.vectors) for each in pipelines}
        self.words = plan.words or _most_similar_pairs(self.pairs[0])
        self.options = {
            "rows": self.rows,
            "seeds": self.seeds,
            "normalizations": list(self.vectors),
            "vectors": plan.vectors,
        }

    def vectors_step(self, row: str, normalization: str, seed: int) -> Step:
        vectors, (_, model, half, lemmas_alone) = self.vectors[normalization], SIMILARITY_ROWS[row]
        overrides: dict[str, Any] = {"dim": max(1, vectors.dim // 2)} if half else {}
        if lemmas_alone:
            overrides |= {"word_dim": 0, "lemma_dim": overrides["dim"]}
        return vectors.step(model, seed, overrides)

    def score_step(self, row: str, normalization: str, seed: int, pairs: RatedPairs) -> Step:
        trained = self.vectors_step(row, normalization, seed)
        parts: list[VectorPart] = ["word", "both", "lemma"] if row == "morph" else ["both"]

        def compute(store: StepStore, step: Step) -> Json:
            vectors = Vectors.load(store.model(trained))
            return {"scores": [score for part in parts for score in _scores(vectors, part, pairs)]}

        label = f"similarity: {row}, normalize {normalization}, seed {seed}, on {pairs.name}"
        settings = {"pairs": digest([pairs.first, pairs.second, pairs.ratings]), "parts": parts}
        return Step("similarity", label, settings, compute, [trained])

    def _shown_steps(self) -> dict[str, Step]:
        """The vectors whose curves and neighbours are shown: those of the first seed and the last normalisation."""
        return {row: self.vectors_step(row, list(self.vectors)[-1], self.seeds[0]) for row in self.rows}

    def _map_steps(self) -> dict[str, Step]:
        return {row: map_step(step, self.words) for row, step in self._shown_steps().items()}

    def steps(self) -> list[Step]:
        grid = product(self.seeds, self.vectors, self.rows, self.pairs)
        scores = [self.score_step(row, normalization, seed, pairs) for seed, normalization, row, pairs in grid]
        return [*(vectors.corpus for vectors in self.vectors.values()), *scores, *self._map_steps().values()]

    def gather(self, store: StepStore) -> SimilarityResults:
        return SimilarityResults(
            tests=[self._test(store, pairs) for pairs in self.pairs],
            corpora=store.results({name: vectors.corpus for name, vectors in self.vectors.items()}),
            curves={row: result["losses"] for row, result in store.results(self._shown_steps()).items()},
            maps=word_maps(store.results(self._map_steps())),
        )

    def _test(self, store: StepStore, pairs: RatedPairs) -> SimilarityTest:
        found, causes = [], []
        for normalization, row in product(self.vectors, self.rows):
            results = store.results({seed: self.score_step(row, normalization, seed, pairs) for seed in self.seeds})
            dim = self.vectors_step(row, normalization, self.seeds[0]).settings["dim"]
            for by_seed in zip(*(result["scores"] for result in results.values()), strict=True):
                if refused := [score["cause"] for score in by_seed if "cause" in score]:
                    causes.append(refused[0])
                    continue
                plain, centred = (np.array([score[kind] for score in by_seed]) for kind in ("plain", "centred"))
                part, oov, coverage = (by_seed[0][name] for name in ("part", "oov", "coverage"))
                found.append(Runs(row, dim, part, normalization, oov, list(results), coverage, plain, centred))
        if causes and not found:
            raise MorphembError(causes[-1])
        return score_test(pairs, list(self.vectors), found, causes)


def _tables(pairs: Any) -> list[TableArgument]:
    """One table, or a list of files and DataFrames."""
    is_several = isinstance(pairs, list | tuple) and len(pairs) > 0
    if is_several and all(isinstance(item, str | os.PathLike) for item in pairs):
        return list(dict.fromkeys(pairs))
    if is_several and any(hasattr(item, "columns") for item in pairs):
        return list(pairs)
    return _tables(list(pairs)) if isinstance(pairs, Generator | map | filter) else [pairs]


def _checked_pairs(table: TableArgument, pipeline: Pipeline, columns: Columns | None, encoding: Encoding) -> RatedPairs:
    pairs = read_pairs(table, pipeline.lang, columns, encoding)
    check_ratings(pairs)
    if not pipeline.pretokenized and not all(
        in_script(words, pipeline.language) for words in (pairs.first, pairs.second)
    ):
        raise MorphembError(
            f"The words of {pairs.name} are in another language than the text's ({pipeline.lang}). "
            "Use another list, or give --lang or --columns."
        )
    return pairs


def _most_similar_pairs(pairs: RatedPairs) -> list[str]:
    """A word from each of the pairs that people rated highest."""
    order = np.argsort(-np.array(pairs.ratings), kind="stable").tolist()
    return list(dict.fromkeys(pairs.first[index] for index in order))[:MAP_WORDS]


def _scores(whole: Vectors, part: VectorPart, pairs: RatedPairs) -> Iterator[Json]:
    """For each way to treat unseen words, the cosines of the vectors as they are, and centred."""
    vectors = whole.part(part)
    for oov in ["zero"] if vectors.ngrams is None and vectors.lemmas is None else ["zero", "compose"]:
        try:
            score = evaluate_similarity(vectors, pairs, oov=oov)
        except MorphembError as error:
            # A model that covers too few pairs must not cost the other rows their scores.
            yield {"cause": str(error)}
            continue
        centred = centred_vectors(vectors, pairs, oov == "compose")
        cosines = {"plain": score.cosines.tolist(), "centred": pair_cosines(centred, pairs, False)[0].tolist()}
        yield {"part": part, "oov": oov, "coverage": score.coverage, **cosines}


def centred_vectors(vectors: Vectors, pairs: RatedPairs, compose: bool) -> Vectors:
    """The vectors of the pairs' words and phrases, less the mean over the vocabulary."""
    words = sorted({" ".join(word.split()) for word in pairs.first + pairs.second})
    matrix = vectors.entry_vectors(words, compose)[0]
    # A phrase is the mean of its tokens, of which those with no vector stay zero.
    shares = [
        vectors.token_vectors(tokens, compose)[1].mean() if len(tokens) > 1 else 1
        for tokens in vectors.tokens_of(words)
    ]
    centred, found = matrix - np.outer(shares, vectors.matrix.mean(axis=0, dtype=np.float64)), matrix.any(axis=1)
    kept = [words[index] for index in np.flatnonzero(found)]
    return Vectors(
        kept, np.ones(len(kept)), centred[found], pipeline=vectors.pipeline, model=vectors.model, settings={}
    )
