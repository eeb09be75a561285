"""Table 1's scores, intervals and comparisons, from each run's cosines."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from statistics import mean

import numpy as np

from morphemb.compare import published
from morphemb.compare.claims import Claim, Expectation, Lead, judge
from morphemb.compare.maps import WordMap
from morphemb.compare.settings import SIMILARITY_ROWS
from morphemb.metrics.bootstrap import Interval, percentile_interval, two_sided_p_value
from morphemb.metrics.settings import SimilaritySettings
from morphemb.metrics.similarity_pairs import RatedPairs
from morphemb.metrics.spearman import resampled_spearman, spearman

_HYBRID, _WORD2VEC, _FASTTEXT, _ALONE = ((row, "both") for row in ("hybrid", "word2vec", "fasttext", "lemma-only"))
_LEMMA = ("morph", "lemma")
# Each claim compares one (row, part) with others.
_CLAIMS: list[tuple[str, Expectation, tuple[str, str], list[tuple[str, str]]]] = [
    ("morph's lemma part beats word2vec", "better", _LEMMA, [_WORD2VEC]),
    ("morph's lemma part beats fastText", "better", _LEMMA, [_FASTTEXT]),
    ("morph's lemma part beats its word part and the whole", "better", _LEMMA, [("morph", "word"), ("morph", "both")]),
    ("The lemma alone beats word2vec and fastText", "better", _ALONE, [_WORD2VEC, _FASTTEXT]),
    ("The lemma alone does not beat morph's lemma part", "no better", _ALONE, [_LEMMA]),
]


@dataclass(frozen=True)
class RowScore:
    """`spearman` and `centred` are means over the seeds, and `runs` has each seed's."""

    row: str
    part: str
    label: str
    normalization: str
    oov: str
    spearman: float
    interval: Interval
    centred: float
    seeds: list[int]
    runs: list[float]
    coverage: float
    paper: float | None


@dataclass(frozen=True)
class SimilarityTest:
    """`causes` say why scores are missing."""

    name: str
    pairs: int
    digest: str
    scores: list[RowScore]
    claims: list[Claim]
    causes: list[str] = field(repr=False)


@dataclass(frozen=True)
class SimilarityResults:
    tests: list[SimilarityTest]
    corpora: Mapping[str, Mapping[str, float]]
    curves: Mapping[str, list[float]]
    maps: list[WordMap]


@dataclass(frozen=True, eq=False)
class Runs:
    """The cosines [seeds, pairs] of one model, as its vectors are and centred."""

    row: str
    dim: int
    part: str
    normalization: str
    oov: str
    seeds: list[int]
    coverage: float
    plain: np.ndarray
    centred: np.ndarray

    @property
    def label(self) -> str:
        part = "" if self.row != "morph" else ", both parts" if self.part == "both" else f", {self.part} part"
        return f"{SIMILARITY_ROWS[self.row].label} {self.dim}{part}"


class _MeanScore:
    """The mean correlation over seeds. Every seed is scored on the same resamples."""

    def __init__(self, label: str, ratings: np.ndarray, cosines: np.ndarray) -> None:
        self.label, self._ratings, self._cosines = label, ratings, cosines
        self.runs = [float(np.nan_to_num(spearman(ratings, run))) for run in cosines]
        self.value = mean(self.runs)

    @cached_property
    def resampled(self) -> np.ndarray:
        usual = SimilaritySettings()
        runs = [resampled_spearman(self._ratings, run, usual.resamples, usual.seed) for run in self._cosines]
        return np.asarray(np.mean(runs, axis=0))


# By normalisation, and then by (row, part).
_Scores = dict[str, dict[tuple[str, str], _MeanScore]]


def score_test(
    pairs: RatedPairs, normalizations: Sequence[str], models: Sequence[Runs], causes: list[str]
) -> SimilarityTest:
    ratings, scores = np.array(pairs.ratings), []
    plain: _Scores = {name: {} for name in normalizations}
    centred: _Scores = {name: {} for name in normalizations}
    for runs in models:
        # Composed vectors come last, and so are those that the claims compare.
        key, name = (runs.row, runs.part), runs.normalization
        score = plain[name][key] = _MeanScore(runs.label, ratings, runs.plain)
        centred[name][key] = _MeanScore(f"{runs.label}, centred", ratings, runs.centred)
        printed = dict(zip(("zero", "compose"), published.SIMILARITY.get(key, {}).get(name, ()), strict=False))
        scores.append(
            RowScore(
                row=runs.row,
                part=runs.part,
                label=runs.label,
                normalization=name,
                oov=runs.oov,
                spearman=score.value,
                interval=percentile_interval(score.resampled),
                centred=centred[name][key].value,
                seeds=runs.seeds,
                runs=score.runs,
                coverage=runs.coverage,
                paper=printed.get(runs.oov),
            )
        )
    return SimilarityTest(pairs.name, len(ratings), pairs.digest, scores, list(_claims(plain, centred)), causes)


def _lead(first: _MeanScore | None, second: _MeanScore | None, normalization: str) -> Lead | None:
    if first is None or second is None:
        return None
    name, differences = f"{first.label} - {second.label} ({normalization})", first.resampled - second.resampled
    return Lead(name, first.value - second.value, percentile_interval(differences), two_sided_p_value(differences))


def _claims(plain: _Scores, centred: _Scores) -> Iterator[Claim]:
    for text, expected, first, others in _CLAIMS:
        grid = product(others, plain.items())
        yield judge(text, expected, (_lead(table.get(first), table.get(other), name) for other, (name, table) in grid))
    for baselines, how in ((plain, ""), (centred, ", with those rows centred too")):
        leads = []
        for name, table in baselines.items():
            best = max((table[key] for key in table if key != _HYBRID), key=lambda score: score.value, default=None)
            leads.append(_lead(plain[name].get(_HYBRID), best, name))
        yield judge(f"hybrid beats the best other row{how}", "better", leads, ours=True)
