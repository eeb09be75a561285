"""The keywords of `train` and `train_bilbowa`, for editors and type checkers. Tests tie them to the settings."""

from collections.abc import Mapping
from typing import Any, TypedDict

from morphemb.embeddings.training.checkpoints import Checkpoints
from morphemb.io.options import InputKeywords, ParallelKeywords
from morphemb.runtime.storage import StrPath
from morphemb.text.settings import PipelineKeywords


class RunKeywords(TypedDict, total=False):
    output: StrPath | None
    force: bool
    resume: bool
    checkpoint: StrPath | Checkpoints | None
    checkpoint_minutes: float | None
    distributed: bool
    threads: int | None
    progress: bool


class SkipgramKeywords(TypedDict, total=False):
    dim: int
    epochs: int | None
    min_count: int | None
    sample: float | None
    window: int
    negative: int
    lr: float
    noise_exponent: float
    seed: int


class TrainKeywords(RunKeywords, SkipgramKeywords, InputKeywords, PipelineKeywords, total=False):
    # with continue_from
    retain: float
    # morph
    word_dim: int | None
    lemma_dim: int | None
    # fasttext and hybrid
    min_n: int
    max_n: int
    buckets: int
    # hybrid
    word_weight: float
    lemma_weight: float
    ngram_weight: float
    word_retention: float
    output_weight: float
    root_weight: float
    feature_weight: float
    centre: bool
    damp: bool


class BilingualKeywords(RunKeywords, SkipgramKeywords, ParallelKeywords, total=False):
    source_model: str
    target_model: str
    mean_passes: float
    mean_weight: float
    contrast_passes: float
    contrast_weight: float
    pair_sample: float
    retrieval: str
    min_length: int
    max_length: int | None
    max_ratio: float | None
    keep_case: bool


def split_run_keywords(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords that say how to run, and the settings."""
    names = RunKeywords.__optional_keys__
    return {n: v for n, v in options.items() if n in names}, {n: v for n, v in options.items() if n not in names}
