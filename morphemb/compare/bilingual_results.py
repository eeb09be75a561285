"""Accuracies, their deviations and the comparisons between them, from each word's stored hits."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise, product
from typing import TYPE_CHECKING

import numpy as np

from morphemb.compare import published
from morphemb.compare.cells import Cache, Record
from morphemb.compare.claims import judge
from morphemb.compare.maps import placed_maps
from morphemb.metrics.lexicon import RANKS, LexiconScore
from morphemb.metrics.significance import BOOTSTRAP_SAMPLES
from morphemb.metrics.similarity_statistics import percentile_interval, two_sided_p_value

if TYPE_CHECKING:
    from morphemb.compare.bilingual import BilingualExperiment, Setup

_DRAW_SIZE = 500


def _mean_score(runs: list[Record]) -> LexiconScore:
    """A word's hit is the share of the seeds that got it right."""
    hits, first = np.mean([run["hits"] for run in runs], axis=0), runs[0]
    covered, counts = np.array(first["covered"]), np.array(first["counts"])
    return LexiconScore(hits, covered, counts, first["dropped_entries"], first["signature"])


def _resampled(score: LexiconScore, seed: int) -> np.ndarray:
    """The accuracies [samples, ranks] on resampled dictionaries. The same seed draws the same words."""
    random = np.random.default_rng(seed)
    return np.array([100 * random.choice(score.hits, score.words).mean(axis=0) for _ in range(BOOTSTRAP_SAMPLES)])


def _record(setup: Setup, score: LexiconScore) -> Record:
    # A short dictionary is drawn from by halves.
    size = min(_DRAW_SIZE, max(1, score.words // 2))
    draws, resampled = score.draws(size=size), _resampled(score, 1)
    printed = published.ACCURACY.get((setup.dim, setup.length), {}).get(setup.scheme, ())
    paper = dict(zip(RANKS, printed if setup.preset == "paper" else (), strict=False))
    accuracy = {
        str(rank): {"all": score.precision[rank], "interval": percentile_interval(resampled[:, column]), **draws[rank]}
        | {"paper": paper.get(rank)}
        for column, rank in enumerate(RANKS)
    }
    sizes = {"words": score.words, "coverage": score.coverage, "draw_size": size, "signature": score.signature}
    return {**setup._asdict(), "accuracy": accuracy, **sizes}


def _compare(scores: dict[Setup, LexiconScore], first: Setup, second: Setup) -> Record | None:
    """At k = 1. Schemes may drop different entries as stop words, so the test is paired only within a scheme."""
    if first not in scores or second not in scores:
        return None
    ours, theirs = scores[first], scores[second]
    paired = first.scheme == second.scheme and ours.words == theirs.words
    differences = (_resampled(ours, 1) - _resampled(theirs, 1 if paired else 2))[:, 0]
    return {
        "name": f"{first} - {second}",
        "difference": ours.precision[1] - theirs.precision[1],
        "interval": percentile_interval(differences),
        "p_value": two_sided_p_value(differences),
    }


def _claims(experiment: BilingualExperiment, scores: dict[Setup, LexiconScore]) -> list[Record]:
    def claim(text: str, pairs: Iterable[tuple[Setup, Setup]], ours: bool = False) -> Record:
        return judge(text, "better", (_compare(scores, *pair) for pair in pairs), ours)

    paper = [setup for setup in experiment.setups() if setup.preset == "paper"]
    default = [setup for setup in experiment.setups() if setup.preset == "default"]
    smaller = {large: small for small, large in pairwise(experiment.dims)}
    shorter = {long: short for short, long in pairwise(experiment.lengths)}
    d3 = [setup for setup in paper if setup.scheme == "D3"]
    long = [setup for setup in paper if setup.dim == experiment.dims[-1] and setup.length in shorter]
    return [
        claim("Larger vectors are better", ((s, s._replace(dim=smaller[s.dim])) for s in paper if s.dim in smaller)),
        claim("D3 beats D0", ((s, s._replace(scheme="D0")) for s in d3)),
        claim("D3 beats ATB", ((s, s._replace(scheme="ATB")) for s in d3)),
        claim(
            "Long pairs beat short ones at the largest size", ((s, s._replace(length=shorter[s.length])) for s in long)
        ),
        claim("The default preset beats plain BilBOWA", ((s, s._replace(preset="paper")) for s in default), ours=True),
    ]


def bilingual_figures(experiment: BilingualExperiment, cache: Cache) -> Record:
    texts = []
    for length, scheme in product(experiment.lengths, experiment.sources):
        if cache.finished(cell := experiment.pairs_cell(scheme, length)):
            printed = published.LONG_PAIR_TOKENS.get(scheme) if length == (17, 80) else None
            counts = cache.result(cell)["counts"]
            texts.append({"length": length, "scheme": scheme, **counts, "paper_tokens": printed and 1000 * printed})
    scores, records, curves = {}, [], {}
    for setup in experiment.setups():
        cells = {seed: experiment.score_cell(setup, seed) for seed in experiment.seeds}
        runs = {seed: cache.result(cell) for seed, cell in cells.items() if cache.finished(cell)}
        if runs:
            scores[setup] = _mean_score(list(runs.values()))
            at_one = [100 * float(np.mean(run["hits"], axis=0)[0]) for run in runs.values()]
            records.append({**_record(setup, scores[setup]), "seeds": list(runs), "runs": at_one})
        if cache.finished(trained := experiment.model_cell(setup, experiment.seeds[0])):
            curves[str(setup)] = cache.result(trained)["losses"]
    maps = placed_maps(cache, experiment.map_cells())
    return {"texts": texts, "scores": records, "claims": _claims(experiment, scores), "curves": curves, "maps": maps}
