"""Text in, vectors out."""

from dataclasses import replace
from typing import Any

import numpy as np

from morphemb.corpus.build import Sources, open_corpus
from morphemb.embeddings.models.catalog import model_class, sort_options
from morphemb.embeddings.objectives.skipgram import Skipgram
from morphemb.embeddings.settings import PRESETS, Settings, with_preset
from morphemb.embeddings.training.checkpoints import Checkpoints
from morphemb.embeddings.training.continuing import inherited_options, with_earlier_counts
from morphemb.embeddings.training.loop import Means, optimize
from morphemb.io.formats import InputOptions
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import StrPath
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.vectors import Vectors


def train(
    model: str,
    text: Sources,
    *,
    pipeline: Pipeline | None = None,
    preset: str = "default",
    continue_from: Vectors | StrPath | None = None,
    checkpoint: StrPath | Checkpoints | None = None,
    distributed: bool = False,
    threads: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Vectors:
    """Train the model of that name on files, folders, corpora or Sentences.

    `options` are the fields of Settings (dim, window, ...), the model's own (word_dim, min_n, ...), and how to read
    the text (encoding, ...). Those of Pipeline (lang, scheme, ...) may stand in for `pipeline`.

    `continue_from` is a model to train further, whose settings and Pipeline then apply. Training saves itself in the
    folder `checkpoint`, and goes on from what is there. With `distributed`, the workers that torchrun starts share it.
    """
    kind = model_class(model)
    options = with_preset(PRESETS, preset, options)
    earlier = continue_from if isinstance(continue_from, Vectors | None) else Vectors.load(continue_from)
    if earlier is not None:
        options = inherited_options(earlier, kind, options)
    common, own, reading, preprocessing = sort_options(options, Settings, kind, InputOptions, Pipeline)
    chosen = kind(**own)
    settings, means = chosen.settings(common), Means.of(threads, progress, distributed, checkpoint)
    if preprocessing:
        pipeline = replace(pipeline, **preprocessing) if pipeline else Pipeline(**preprocessing)
    if earlier is not None:
        if pipeline is not None and earlier.pipeline != replace(pipeline, analyzer=earlier.pipeline.analyzer):
            raise MorphembError("The model to continue has other preprocessing. Leave out the text options to use its.")
        pipeline = earlier.pipeline
    reading |= {"threads": means.threads, "progress": means.progress, "learn": earlier is None}
    with open_corpus(text, pipeline, lemmas=kind.needs_lemmas, **reading) as corpus:
        if earlier is not None:
            corpus = replace(with_earlier_counts(corpus, earlier), pipeline=earlier.pipeline)
        skipgram = Skipgram(chosen, corpus, settings, means.threads, np.random.default_rng(settings.seed))
        if earlier is not None and earlier.training is not None:
            skipgram.layout.start_from(skipgram.tables, earlier, earlier.training)
        facts = {**skipgram.facts, "continue_from": None if earlier is None else earlier.digest}
        (losses,) = optimize([skipgram], settings.epochs, means, facts)
        return skipgram.vectors(losses)
