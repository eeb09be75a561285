"""Epochs, subsampling and min-count for a text of a given size.

The usual settings were made for many millions of words. On less, each word gets too few updates to move away from the
one direction in which negative sampling first pushes them all, and every cosine is near 1. The tables below come from
grids on Arabic news and on parallel text; eval/defaults.py checks them on Wikipedia.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from morphemb.embeddings.settings import SkipgramSettings
from morphemb.runtime.progress import note

# From this many tokens, the usual settings apply, though hybrid then needs ever fewer epochs.
_LARGE = 8_000_000


class Rule(NamedTuple):
    """Each setting as {tokens: value}.

    Epochs and `sample` are interpolated between sizes, on logarithmic scales. `min_count` holds from its size upwards.
    """

    epochs: Mapping[int, float]
    min_count: Mapping[int, int]
    sample: Mapping[int, float] = {1_000: 1e-2, 20_000: 1e-3, 1_000_000: 1e-3, _LARGE: 1e-4}


_MIN_COUNT = {0: 1, 500_000: 2, 4_000_000: 3, _LARGE: 5}
RULES = {
    # With no lemma or n-gram to share, a word that occurs once learns its one sentence and nothing else.
    "word2vec": Rule(
        {1_000: 300, 50_000: 70, 1_000_000: 24, 4_000_000: 11, _LARGE: 5}, {0: 1, 20_000: 2, 2_000_000: 3, 5_000_000: 5}
    ),
    "morph": Rule({1_000: 200, 50_000: 50, 1_000_000: 20, _LARGE: 5}, _MIN_COUNT),
    # An n-gram's row is updated by many words, and at twice the rate, so fewer epochs do.
    "fasttext": Rule({1_000: 100, 50_000: 28, 1_000_000: 11, _LARGE: 5}, _MIN_COUNT),
    # It predicts lemmas, which are fewer than words, and overfits sooner.
    "hybrid": Rule(
        {1_000: 100, 50_000: 28, 200_000: 19, 1_000_000: 7, _LARGE: 5, 100_000_000: 3},
        _MIN_COUNT,
        {1_000: 1e-2, 50_000: 1e-4},
    ),
    # One pair can be enough to translate a word, and more epochs only overfit the pairs.
    "bilbowa": Rule(
        {2_000: 16, 25_000: 4, 150_000: 2}, {0: 1, 4_000_000: 2, _LARGE: 5}, {500_000: 1e-3, 1_500_000: 1e-4}
    ),
}


def _interpolated(values: Mapping[int, float], tokens: int) -> float:
    return float(np.exp(np.interp(np.log(tokens), np.log(list(values)), np.log(list(values.values())))))


def fit_to_size(settings: SkipgramSettings, names: Collection[str], model: str, tokens: int) -> SkipgramSettings:
    """The settings, with those in `names` chosen for so many tokens."""
    rule = RULES[model]
    chosen: dict[str, Any] = {
        "epochs": round(_interpolated(rule.epochs, tokens)),
        "min_count": max(count for size, count in rule.min_count.items() if tokens >= size),
        "sample": float(f"{_interpolated(rule.sample, tokens):.0e}"),
    }
    return replace(settings, **{name: chosen[name] for name in names})


def report_choice(settings: SkipgramSettings, names: Sequence[str], tokens: int, unit: str = "tokens") -> None:
    if names:
        options = " ".join(f"--{name.replace('_', '-')} {getattr(settings, name):g}" for name in names)
        note(f"Chosen for {tokens:,} {unit}: {options}")
