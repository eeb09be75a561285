"""Table 1's scores, intervals and comparisons, from the stored cosines."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from itertools import product
from statistics import mean
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from morphemb.compare import published
from morphemb.compare.cells import Cache, Record
from morphemb.compare.claims import Expectation, judge
from morphemb.compare.maps import placed_maps
from morphemb.metrics.similarity import SimilarityScore, compare_similarity
from morphemb.metrics.similarity_pairs import RatedPairs
from morphemb.metrics.similarity_statistics import resampled_spearman, spearman

if TYPE_CHECKING:
    from morphemb.compare.similarity import SimilarityExperiment

_RESAMPLES = 1000
_OURS = "hybrid"
_WORD2VEC, _FASTTEXT, _LEMMA = ("word2vec", "both"), ("fasttext", "both"), ("morph", "lemma")
_ALONE = ("lemma-only", "both")
# Each claim compares one (row, part) with others.
_CLAIMS: list[tuple[str, Expectation, tuple[str, str], list[tuple[str, str]]]] = [
    ("morph's lemma part beats word2vec", "better", _LEMMA, [_WORD2VEC]),
    ("morph's lemma part beats fastText", "better", _LEMMA, [_FASTTEXT]),
    ("morph's lemma part beats its word part and the whole", "better", _LEMMA, [("morph", "word"), ("morph", "both")]),
    ("The lemma alone beats word2vec and fastText", "better", _ALONE, [_WORD2VEC, _FASTTEXT]),
    ("The lemma alone does not beat morph's lemma part", "no better", _ALONE, [_LEMMA]),
]


@dataclass(frozen=True, eq=False)
class _MeanScore(SimilarityScore):
    """`cosines` has a row for each seed. Every seed is scored on the same resamples."""

    def resample(self, resamples: int, seed: int) -> np.ndarray:
        ratings = np.array(self.data.ratings)
        runs = [np.nan_to_num(resampled_spearman(ratings, cosines, resamples, seed)) for cosines in self.cosines]
        return np.asarray(np.mean(runs, axis=0))


class _Scored(NamedTuple):
    label: str
    plain: _MeanScore
    centred: _MeanScore


def _correlations(pairs: RatedPairs, cosines: np.ndarray) -> list[float]:
    return [float(np.nan_to_num(spearman(np.array(pairs.ratings), run))) for run in cosines]


def _mean_score(pairs: RatedPairs, runs: list[list[float]]) -> _MeanScore:
    cosines = np.array(runs)
    correlation = mean(_correlations(pairs, cosines))
    return _MeanScore(correlation, pairs, cosines, np.empty(0), [], "both", "zero", "", _RESAMPLES, seed=1)


def _label(row: str, part: str, dim: int) -> str:
    if row == "morph":
        return f"morph {dim}, {'both parts' if part == 'both' else f'{part} part'}"
    return f"{row.removesuffix('-half').replace('fasttext', 'fastText').replace('lemma-only', 'lemma alone')} {dim}"


def _table(
    experiment: SimilarityExperiment, cache: Cache, pairs: RatedPairs, normalization: str
) -> tuple[list[Record], dict[tuple[str, str], _Scored]]:
    """The scores as JSON, and by (row, part) those that are compared: composed, where the model can compose."""
    records, compared = [], {}
    for row in experiment.rows:
        cells = {seed: experiment.score_cell(row, normalization, seed, pairs) for seed in experiment.seeds}
        runs = {seed: cache.result(cell) for seed, cell in cells.items() if cache.finished(cell)}
        dim = experiment.vectors_cell(row, normalization, experiment.seeds[0]).settings["dim"]
        for part, ways in next(iter(runs.values()), {}).items():
            printed = published.SIMILARITY.get((row, part), {}).get(normalization, ())
            for oov in ways:
                found = [run[part][oov] for run in runs.values()]
                plain, centred = (_mean_score(pairs, [run[kind] for run in found]) for kind in ("plain", "centred"))
                scored = compared[row, part] = _Scored(_label(row, part, dim), plain, centred)
                record = {"row": row, "part": part, "label": scored.label, "normalization": normalization, "oov": oov}
                record |= {"spearman": plain.spearman, "interval": plain.interval, "centred": centred.spearman}
                record |= {"seeds": list(runs), "runs": _correlations(pairs, plain.cosines)}
                paper = dict(zip(("zero", "compose"), printed, strict=False)).get(oov)
                records.append({**record, "coverage": mean(run["coverage"] for run in found), "paper": paper})
    return records, compared


def _compare(first: _Scored | None, second: _Scored | None, normalization: str, centre: bool = False) -> Record | None:
    if first is None or second is None:
        return None
    difference = compare_similarity(first.plain, second.centred if centre else second.plain)
    return {"name": f"{first.label} - {second.label}{', centred' * centre} ({normalization})", **asdict(difference)}


def _claims(tables: dict[str, dict[tuple[str, str], _Scored]]) -> list[Record]:
    claims = []
    for text, expected, first, others in _CLAIMS:
        grid = product(others, tables.items())
        claims.append(judge(text, expected, (_compare(t.get(first), t.get(other), name) for other, (name, t) in grid)))
    for centre in (False, True):
        comparisons = []
        for name, table in tables.items():
            baselines = [scored for (row, _), scored in table.items() if row != _OURS]
            best = max(baselines, key=lambda each: (each.centred if centre else each.plain).spearman, default=None)
            comparisons.append(_compare(table.get((_OURS, "both")), best, name, centre))
        text = f"hybrid beats the best other row{', with those rows centred too' * centre}"
        claims.append(judge(text, "better", comparisons, ours=True))
    return claims


def similarity_figures(experiment: SimilarityExperiment, cache: Cache) -> Record:
    tests = []
    for pairs in experiment.pairs:
        tables = {name: _table(experiment, cache, pairs, name) for name in experiment.embeddings}
        test: Record = {"name": pairs.name, "pairs": len(pairs.ratings), "digest": pairs.digest}
        test["scores"] = [record for records, _ in tables.values() for record in records]
        tests.append({**test, "claims": _claims({name: compared for name, (_, compared) in tables.items()})})
    corpora = {name: each.corpus for name, each in experiment.embeddings.items()}
    shown = list(experiment.embeddings)[-1], experiment.seeds[0]
    trained = {row: experiment.vectors_cell(row, *shown) for row in experiment.rows}
    return {
        "tests": tests,
        "corpora": {name: cache.result(cell) for name, cell in corpora.items() if cache.finished(cell)},
        "curves": {row: cache.result(cell)["losses"] for row, cell in trained.items() if cache.finished(cell)},
        "maps": placed_maps(cache, experiment.map_cells()),
    }
