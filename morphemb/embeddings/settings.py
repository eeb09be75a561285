"""The settings that every model shares, those of bilingual training, and the presets."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from morphemb.runtime.errors import MorphembError, check_range
from morphemb.runtime.settings import Validated, setting, sort_settings
from morphemb.vectors.settings import RETRIEVALS

MAX_DIM = 10_000
_BY_SIZE = "by the text's size"
_SIDE_MODELS = ("auto", "word2vec", "morph", "fasttext", "hybrid")
_MAX_LENGTH = 10**9


@dataclass(frozen=True)
class SkipgramSettings(Validated):
    """The defaults are those of Shapiro and Duh (2018). `training.sizing` replaces some of them on a small text."""

    dim: int = setting(300, "Dimensions of a vector.", 1, MAX_DIM)
    epochs: int = setting(5, "Passes over the text.", 1, 10_000, automatic=_BY_SIZE)
    min_count: int = setting(5, "Words rarer than this get no row.", 1, 10**12, automatic=_BY_SIZE)
    sample: float = setting(1e-4, "Subsample words more frequent than this; 0 keeps all.", 0, 1, automatic=_BY_SIZE)
    window: int = setting(5, "The farthest context word on each side.", 1, 1000)
    negative: int = setting(5, "Negative samples for each pair of words.", 1, 1000)
    lr: float = setting(0.025, "The first learning rate, which falls linearly.", 1e-6, 10)
    noise_exponent: float = setting(0.75, "Negatives are drawn by their count to this power.", -1, 1)
    seed: int = setting(1, "With one thread, a seed always gives the same bytes.", 0, 2**63 - 1)


@dataclass(frozen=True)
class CrossLingualSettings(Validated):
    """The passes are over the pairs, for each epoch of skipgram, and so set the ratio of the two kinds of work."""

    source_model: str = setting(
        "auto", "The source side's model; auto is hybrid, or fasttext with no lemmas.", *_SIDE_MODELS, flag="src-model"
    )
    target_model: str = setting("auto", "The target side's model.", *_SIDE_MODELS, flag="tgt-model")
    mean_passes: float = setting(2.0, "Passes of BilBOWA's step over the pairs, for each epoch.", 0, 1000)
    mean_weight: float = setting(1.0, "The rate of BilBOWA's step, as a multiple of --lr.", 1e-6, 1000)
    contrast_passes: float = setting(2.0, "Passes of the contrastive (InfoNCE) step, for each epoch.", 0, 1000)
    contrast_weight: float = setting(10.0, "The rate of the contrastive step, as a multiple of --lr.", 1e-6, 1000)
    pair_sample: float = setting(1e-3, "As --sample, for the two steps on pairs.", 0, 1)
    retrieval: str = setting("aligned", "How translations are ranked.", *RETRIEVALS)
    min_length: int = setting(1, "Leave out pairs with fewer tokens on either side.", 1, _MAX_LENGTH)
    max_length: int | None = setting(None, "Leave out pairs with more tokens on either side.", 1, _MAX_LENGTH)
    max_ratio: float | None = setting(None, "Leave out pairs with one side over this many times as long.", 1, 10**9)
    keep_case: bool = setting(False, "Do not lower-case raw text.")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("max_length", self.max_length or _MAX_LENGTH, self.min_length, _MAX_LENGTH)
        if self.mean_passes == self.contrast_passes == 0:
            raise MorphembError("Nothing would tie the languages together: raise --mean-passes or --contrast-passes.")


@dataclass(frozen=True)
class FurtherSettings(Validated):
    retain: float = setting(1.0, "The weight of an earlier token against a new one; 0 lets the model forget.", 0, 10**6)


@dataclass(frozen=True)
class CheckpointSettings(Validated):
    checkpoint_minutes: float = setting(10.0, "Save a checkpoint this often.", 0, 10**6)


Presets = Mapping[str, Mapping[str, Any]]

DEFAULT_PRESET = "default"
# In a preset, None stands for a value that follows the size of the text.
SIZED = dict.fromkeys(("epochs", "min_count", "sample"))
PRESETS: Presets = {DEFAULT_PRESET: SIZED, "paper": {name: getattr(SkipgramSettings, name) for name in SIZED}}
BILINGUAL_PRESETS: Presets = {
    DEFAULT_PRESET: {**SIZED, "lr": 0.05},
    "paper": {
        "lr": 0.1,
        "epochs": 12,
        "min_count": 4,
        "source_model": "word2vec",
        "target_model": "word2vec",
        "mean_passes": 4.0,
        "contrast_passes": 0.0,
        "pair_sample": 1e-4,
        "retrieval": "cosine",
    },
}


def given_options(options: Mapping[str, Any], config: str | os.PathLike[str] | None = None) -> dict[str, Any]:
    """The options that have a value, over those of the TOML file `config`."""
    given = {name: value for name, value in options.items() if value is not None}
    if config is None:
        return given
    from morphemb.io.config import read_config

    return read_config(config) | given


def with_preset(presets: Presets, preset: object, options: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(preset, str) or preset not in presets:
        raise MorphembError(f"There is no preset {preset!r}. Choose from {', '.join(presets)}.")
    return {**presets[preset], **given_options(options)}


def left_to_size(options: Mapping[str, Any]) -> list[str]:
    """Of a preset with the given options over it, the settings that are still to be chosen."""
    return [name for name in SIZED if name in options and options[name] is None]


def bilingual_settings(preset: str, options: Mapping[str, Any]) -> tuple[SkipgramSettings, CrossLingualSettings]:
    """The checked settings, before any are fitted to the size of the text."""
    given = with_preset(BILINGUAL_PRESETS, preset, options)
    skipgram, cross = sort_settings(given, SkipgramSettings, CrossLingualSettings)
    return SkipgramSettings(**skipgram), CrossLingualSettings(**cross)
