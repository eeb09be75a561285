"""Text in, vectors out."""

from dataclasses import replace
from typing import Any

import numpy as np

from morphemb.corpus.build import Sources, open_corpus
from morphemb.models.catalog import model_class, sort_options
from morphemb.models.loop import optimize
from morphemb.models.settings import Settings
from morphemb.models.skipgram import Skipgram
from morphemb.text.formats import InputOptions
from morphemb.text.pipeline import Pipeline
from morphemb.threads import thread_count
from morphemb.vectors.vectors import Vectors


def train(
    model: str,
    text: Sources,
    *,
    pipeline: Pipeline | None = None,
    threads: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Vectors:
    """Train the model of that name on files, folders, corpora or Sentences.

    `options` are the fields of Settings (dim, window, ...), the model's own (word_dim, min_n, ...), and how to read
    the text (encoding, ...). Those of Pipeline (lang, scheme, ...) may stand in for `pipeline`.
    """
    kind = model_class(model)
    common, own, reading, preprocessing = sort_options(options, Settings, kind, InputOptions, Pipeline)
    chosen = kind(**own)
    settings, threads = chosen.settings(common), thread_count(threads)
    if preprocessing:
        pipeline = replace(pipeline, **preprocessing) if pipeline else Pipeline(**preprocessing)
    with open_corpus(text, pipeline, lemmas=kind.needs_lemmas, threads=threads, progress=progress, **reading) as corpus:
        skipgram = Skipgram(chosen, corpus, settings, threads, np.random.default_rng(settings.seed))
        (losses,) = optimize([skipgram], settings.epochs, threads, progress)
        return skipgram.vectors(losses)
