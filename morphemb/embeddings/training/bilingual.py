"""BilBOWA (Gouws et al. 2015): skipgram in each language, trained jointly with steps on sentence pairs."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from morphemb.corpus.build import Sources, open_corpus
from morphemb.corpus.corpus import KIND as CORPUS_KIND
from morphemb.corpus.corpus import Corpus
from morphemb.embeddings.models.catalog import model_class
from morphemb.embeddings.models.fasttext import FastText
from morphemb.embeddings.models.hybrid import Hybrid
from morphemb.embeddings.models.model import Model
from morphemb.embeddings.objectives.crosslingual import Contrast, SentenceMeans
from morphemb.embeddings.objectives.skipgram import Skipgram
from morphemb.embeddings.settings import CrossLingualSettings, bilingual_settings
from morphemb.embeddings.training.checkpoints import Checkpoints
from morphemb.embeddings.training.loop import Means, Objective, optimize
from morphemb.io.parallel import check_languages, check_line_counts, read_parallel, within_length
from morphemb.io.sources import Sentences, list_inputs
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import note
from morphemb.runtime.storage import StrPath, artefact_kind
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.bilingual import BilingualVectors


def train_bilbowa(
    source: StrPath | Sentences,
    target: StrPath | Sentences | None = None,
    *,
    mono_source: Sources | None = None,
    mono_target: Sources | None = None,
    source_pipeline: Pipeline | None = None,
    target_pipeline: Pipeline | None = None,
    keep_case: bool = False,
    preset: str = "default",
    checkpoint: StrPath | Checkpoints | None = None,
    distributed: bool = False,
    threads: int | None = None,
    encoding: str | None = None,
    progress: bool = False,
    **options: Any,
) -> BilingualVectors:
    """Train on two files line for line, one file of source TAB target, or two Sentences.

    `options` are the fields of Settings and CrossLingualSettings. The sides default to Arabic and English.
    Raw text is lower-cased unless `keep_case` is set. `checkpoint` and `distributed` are as in `train`.
    """
    settings, cross = bilingual_settings(preset, options)
    means = Means.of(threads, progress, distributed, checkpoint)
    threads, progress, rng = means.threads, means.progress, np.random.default_rng(settings.seed)
    source_lines, target_lines = _read_pairs(source, target, encoding)
    reading: dict[str, Any] = {"threads": threads, "encoding": encoding, "progress": progress}
    source_inputs, source_pipeline = _side_inputs(source_lines, mono_source, source_pipeline, "ar", keep_case)
    target_inputs, target_pipeline = _side_inputs(target_lines, mono_target, target_pipeline, "en", keep_case)
    check_languages(source_lines, target_lines, source_pipeline.lang, target_pipeline.lang)

    with (
        _open_side(source_inputs, source_pipeline, cross.source_model, reading) as (source_model, source_corpus),
        _open_side(target_inputs, target_pipeline, cross.target_model, reading) as (target_model, target_corpus),
    ):
        spans, pair_counts = _choose_pairs(source_corpus, target_corpus, len(source_lines), cross)
        if progress:
            note(
                "Pairs: {used:,} used, {empty:,} with an empty side, {filtered:,} outside the length limits.".format(
                    **pair_counts
                )
            )
        sides = (
            Skipgram(source_model, source_corpus, settings, threads, rng, name="source loss"),
            Skipgram(target_model, target_corpus, settings, threads, rng, name="target loss"),
        )
        steps = (
            (SentenceMeans, cross.mean_passes, cross.mean_weight),
            (Contrast, cross.contrast_passes, cross.contrast_weight),
        )
        ties: list[Objective] = [
            kind(sides, spans, passes * settings.epochs, weight * settings.lr, cross.pair_sample, rng)
            for kind, passes, weight in steps
            if passes
        ]
        facts = {**sides[0].facts, **asdict(cross), "target text or preprocessing": target_corpus.digest}
        losses = optimize([*sides, *ties], settings.epochs, means, facts)
        if not losses[2:].any():
            raise MorphembError(
                "No pair kept a word on both sides, so nothing ties the languages together. "
                "For very short text, use --pair-sample 0 --min-count 1."
            )
        record = {
            "settings": {"preset": preset, **asdict(settings), **asdict(cross)},
            "pairs": pair_counts,
            "losses": {tie.name: row.tolist() for tie, row in zip(ties, losses[2:], strict=True)},
        }
        return BilingualVectors(sides[0].vectors(losses[0]), sides[1].vectors(losses[1]), cross.retrieval, record)


def _read_pairs(
    source: StrPath | Sentences, target: StrPath | Sentences | None, encoding: str | None
) -> tuple[list[str], list[str]]:
    if not isinstance(source, Sentences) and not isinstance(target, Sentences):
        return read_parallel(source, target, encoding)
    if not isinstance(source, Sentences) or not isinstance(target, Sentences):
        raise MorphembError("Give both sides as files, or both as Sentences.")
    source_lines, target_lines = list(source.lines()), list(target.lines())
    check_line_counts("The source", len(source_lines), "the target", len(target_lines))
    return source_lines, target_lines


def _side_inputs(
    lines: Sequence[str], mono: Sources | None, pipeline: Pipeline | None, lang: str, keep_case: bool
) -> tuple[list[Any], Pipeline]:
    """The pairs come first, so that pair i is sentence i of both corpora, whatever follows."""
    inputs: list[Any] = [Sentences(lines)]
    for item in list_inputs(mono) if mono else []:
        is_folder = isinstance(item, str | os.PathLike) and artefact_kind(item) == CORPUS_KIND
        inputs.append(Corpus.load(item) if is_folder else item)
    for item in inputs:
        if isinstance(item, Corpus):
            return inputs, pipeline or item.pipeline
    pipeline = pipeline or Pipeline(lang)
    return inputs, pipeline if keep_case or pipeline.pretokenized else replace(pipeline, lowercase=True)


@contextmanager
def _open_side(
    inputs: list[Any], pipeline: Pipeline, name: str, reading: dict[str, Any]
) -> Iterator[tuple[Model, Corpus]]:
    kind = None if name == "auto" else model_class(name)
    with open_corpus(inputs, pipeline, lemmas=None if kind is None else kind.needs_lemmas, **reading) as corpus:
        kind = kind or (Hybrid if corpus.pipeline.has_lemmas else FastText)
        # The pairs align the vectors as they are composed in training, so nothing may be added afterwards.
        yield Hybrid(output_weight=0, centre=False, damp=False) if kind is Hybrid else kind(), corpus


def _choose_pairs(
    source: Corpus, target: Corpus, count: int, cross: CrossLingualSettings
) -> tuple[np.ndarray, dict[str, int]]:
    """The spans [pair, side, (start, stop)] of the pairs to train on, and how many were used and left out."""
    starts = np.column_stack([corpus.sentence_starts[: count + 1] for corpus in (source, target)])
    lengths = np.diff(starts, axis=0)
    kept = within_length(lengths[:, 0], lengths[:, 1], cross.max_length, cross.min_length, cross.max_ratio)
    used, empty = int(kept.sum()), int((lengths.min(axis=1) == 0).sum())
    counts = {"used": used, "empty": empty, "filtered": count - used - empty}
    if not used:
        raise MorphembError(
            f"No pair is left to train on: of {count:,}, {empty:,} have an empty side and {count - empty:,} are "
            "outside the length limits."
        )
    return np.stack([starts[:-1], starts[1:]], axis=2)[kept], counts
