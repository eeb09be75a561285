"""Accuracies, their deviations and the comparisons between them, from each word's hits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from morphemb.compare import published
from morphemb.compare.claims import Claim, Lead, judge
from morphemb.compare.maps import WordMap
from morphemb.compare.settings import PAPER_PRESET, Length
from morphemb.metrics.bootstrap import Interval, bootstrap, percentile_interval, two_sided_p_value
from morphemb.metrics.lexicon import RANKS, LexiconScore
from morphemb.metrics.settings import BOOTSTRAP_SAMPLES, DrawSettings


class Setup(NamedTuple):
    preset: str
    dim: int
    length: Length
    scheme: str

    def __str__(self) -> str:
        return f"{self.preset} {self.dim}, {self.length[0]}-{self.length[1]} tokens, {self.scheme}"


@dataclass(frozen=True)
class ChosenPairs:
    """The pairs of one length and scheme. `all_source` and `all_target` count the tokens that skipgram reads."""

    length: Length
    scheme: str
    available: int
    pairs: int
    source_tokens: int
    all_source: int
    target_tokens: int
    all_target: int
    paper_tokens: int | None


@dataclass(frozen=True)
class Accuracy:
    """In percent, at one rank: on all words with its interval, and the draws' mean and deviations."""

    all: float
    interval: Interval
    mean: float
    ssd: float
    psd: float
    paper: float | None


@dataclass(frozen=True)
class SetupScore:
    """`accuracy` is by rank, and `runs` has each seed's at rank 1."""

    preset: str
    dim: int
    length: Length
    scheme: str
    accuracy: dict[str, Accuracy]
    words: int
    coverage: float
    draw_size: int
    signature: str
    seeds: list[int]
    runs: list[float]


@dataclass(frozen=True)
class BilingualResults:
    texts: list[ChosenPairs]
    scores: list[SetupScore]
    claims: list[Claim]
    curves: Mapping[str, Mapping[str, list[float]]]
    maps: list[WordMap]


def chosen_pairs(length: Length, scheme: str, counts: Mapping[str, int]) -> ChosenPairs:
    printed = published.LONG_PAIR_TOKENS.get(scheme) if length == (17, 80) else None
    return ChosenPairs(length, scheme, **counts, paper_tokens=printed and 1000 * printed)


def score_setups(runs: Mapping[Setup, Mapping[int, LexiconScore]]) -> tuple[list[SetupScore], list[Claim]]:
    """`runs` has, for every setup, the score of each seed that is finished."""
    means = {setup: _mean_score(list(scores.values())) for setup, scores in runs.items() if scores}
    return [_setup_score(setup, score, runs[setup]) for setup, score in means.items()], _claims(list(runs), means)


def _mean_score(runs: list[LexiconScore]) -> LexiconScore:
    """A word's hit is the share of the seeds that got it right."""
    return replace(runs[0], hits=np.mean([run.hits for run in runs], axis=0))


def _resampled(score: LexiconScore, seed: int) -> np.ndarray:
    """The accuracies [resamples, ranks]."""
    return bootstrap(lambda drawn: 100 * score.hits[drawn].mean(axis=1), score.words, BOOTSTRAP_SAMPLES, seed)


def _setup_score(setup: Setup, score: LexiconScore, runs: Mapping[int, LexiconScore]) -> SetupScore:
    # A draw from a short dictionary takes half of it.
    size = min(DrawSettings.size, max(1, score.words // 2))
    draws, intervals = score.draws(size=size), map(percentile_interval, _resampled(score, 1).T)
    printed = published.ACCURACY.get((setup.dim, setup.length), {}).get(setup.scheme, ())
    paper = dict(zip(RANKS, printed if setup.preset == PAPER_PRESET else (), strict=False))
    accuracy = {
        str(rank): Accuracy(score.precision[rank], interval, **draws[rank], paper=paper.get(rank))
        for rank, interval in zip(RANKS, intervals, strict=True)
    }
    at_one = [run.precision[1] for run in runs.values()]
    return SetupScore(*setup, accuracy, score.words, score.coverage, size, score.signature, list(runs), at_one)


def _claims(setups: list[Setup], scores: Mapping[Setup, LexiconScore]) -> list[Claim]:
    def lead(first: Setup, second: Setup) -> Lead | None:
        """At rank 1. Schemes may drop different words as stop words, so the test is paired only within a scheme."""
        if first not in scores or second not in scores:
            return None
        ours, theirs = scores[first], scores[second]
        paired = first.scheme == second.scheme and ours.words == theirs.words
        differences = (_resampled(ours, 1) - _resampled(theirs, 1 if paired else 2))[:, 0]
        difference = ours.precision[1] - theirs.precision[1]
        return Lead(f"{first} - {second}", difference, percentile_interval(differences), two_sided_p_value(differences))

    def claim(text: str, pairs: Iterable[tuple[Setup, Setup]], ours: bool = False) -> Claim:
        return judge(text, "better", (lead(*pair) for pair in pairs), ours)

    dims, lengths = sorted({setup.dim for setup in setups}), sorted({setup.length for setup in setups})
    smaller = {large: small for small, large in pairwise(dims)}
    shorter = {long: short for short, long in pairwise(lengths)}
    paper = [setup for setup in setups if setup.preset == PAPER_PRESET]
    default = [setup for setup in setups if setup.preset != PAPER_PRESET]
    d3 = [setup for setup in paper if setup.scheme == "D3"]
    long = [setup for setup in paper if setup.dim == dims[-1] and setup.length in shorter]
    return [
        claim("Larger vectors are better", ((s, s._replace(dim=smaller[s.dim])) for s in paper if s.dim in smaller)),
        claim("D3 beats D0", ((s, s._replace(scheme="D0")) for s in d3)),
        claim("D3 beats ATB", ((s, s._replace(scheme="ATB")) for s in d3)),
        claim(
            "Long pairs beat short ones at the largest size", ((s, s._replace(length=shorter[s.length])) for s in long)
        ),
        claim(
            "The default preset beats plain BilBOWA", ((s, s._replace(preset=PAPER_PRESET)) for s in default), ours=True
        ),
    ]
