"""Training one model on one text."""

from dataclasses import asdict, replace
from typing import Unpack

import numpy as np

from morphemb.corpus.build import Sources, input_paths, open_corpus
from morphemb.embeddings.models.catalog import model_class
from morphemb.embeddings.objectives.skipgram import Skipgram
from morphemb.embeddings.settings import (
    DEFAULT_PRESET,
    PRESETS,
    FurtherSettings,
    SkipgramSettings,
    given_options,
    left_to_size,
    with_preset,
)
from morphemb.embeddings.training.continuing import (
    can_continue,
    continued_pipeline,
    inherited_options,
    with_earlier_counts,
)
from morphemb.embeddings.training.further import FurtherSkipgram
from morphemb.embeddings.training.keywords import TrainKeywords, split_run_keywords
from morphemb.embeddings.training.run import open_run
from morphemb.embeddings.training.seeding import seed_vocabulary, seeded_pipeline
from morphemb.embeddings.training.sizing import fit_to_size, report_choice
from morphemb.io.options import InputOptions
from morphemb.io.sources import list_inputs
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.settings import sort_settings
from morphemb.runtime.storage import StrPath
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.folder import KIND
from morphemb.vectors.vectors import Vectors


def train(
    model: str,
    text: Sources,
    *,
    pipeline: Pipeline | None = None,
    preset: str | None = None,
    config: StrPath | None = None,
    continue_from: Vectors | StrPath | None = None,
    **options: Unpack[TrainKeywords],
) -> Vectors:
    """Train word2vec, morph, fasttext or hybrid vectors on files, folders, corpora or sentences in memory.

    `options` are the settings of training, of the model, of reading the text and of its Pipeline. They override those
    of the TOML file `config`. Epochs, `min_count` and `sample` follow the size of the text unless they are given, or
    `preset` is "paper". `continue_from` is a model to train further, whose settings and Pipeline then apply. Imported
    vectors, or those of another kind of model, seed the new one instead.

    With `output`, the folder is checked before the work and the model is saved in it. A run that is stopped then leaves
    a checkpoint beside it, from which `resume` goes on. `checkpoint` names another folder for that, which is always
    resumed from and never deleted. With `distributed`, the workers that torchrun starts share the work.
    """
    running, given = split_run_keywords(options)
    kind, given = model_class(model), given_options({**given, "preset": preset}, config)
    preset = given.pop("preset", DEFAULT_PRESET)
    given = with_preset(PRESETS, preset, given)
    earlier = continue_from if isinstance(continue_from, Vectors | None) else Vectors.load(continue_from)
    is_continued = earlier is not None and can_continue(earlier, kind)
    if earlier is not None and is_continued:
        given = inherited_options(earlier, kind, given)
    common, own, further, reading, preprocessing = sort_settings(
        given, SkipgramSettings, kind, FurtherSettings, InputOptions, Pipeline
    )
    if further and earlier is None:
        raise MorphembError("--retain applies only to a model that is given with --continue-from.")
    fallback = dict(kind.preferred if preset == DEFAULT_PRESET else {})
    if earlier is not None and not is_continued:
        fallback["dim"], own = earlier.dim, {**kind.when_seeded, **own}
    composition, sized, retain = kind(**own), left_to_size(given), FurtherSettings(**further).retain
    settings = composition.settings(common, fallback)
    if earlier is not None:
        pipeline = (continued_pipeline if is_continued else seeded_pipeline)(earlier, pipeline, preprocessing)
    elif preprocessing:
        pipeline = replace(pipeline, **preprocessing) if pipeline else Pipeline(**preprocessing)

    inputs = list_inputs(text)
    with (
        open_run(KIND, [input_paths(inputs), continue_from, config], **running) as run,
        open_corpus(
            inputs,
            pipeline,
            lemmas=kind.needs_lemmas,
            threads=run.threads,
            progress=run.progress,
            learn=not is_continued,
            **reading,
        ) as corpus,
    ):
        new_counts = corpus.entry_counts
        if earlier is not None and is_continued:
            corpus = replace(with_earlier_counts(corpus, earlier), pipeline=pipeline or corpus.pipeline)
        elif earlier is not None:
            corpus = with_earlier_counts(corpus, seed_vocabulary(earlier, corpus, kind.needs_lemmas))
        tokens = int(corpus.entry_counts.sum())
        settings = fit_to_size(settings, sized, kind.name, tokens)
        report_choice(settings, sized, tokens)
        arguments = composition, corpus, settings, run.threads, np.random.default_rng(settings.seed)
        if earlier is None:
            skipgram = Skipgram(*arguments)
        else:
            skipgram = FurtherSkipgram(*arguments)
            (skipgram.continue_from if is_continued else skipgram.seed_from)(earlier, new_counts, retain)

        def finish(losses: np.ndarray) -> Vectors:
            vectors = skipgram.vectors(losses[0])
            vectors.settings["chosen_by_size"] = sized
            return vectors

        signature = {
            "text or preprocessing": corpus.digest,
            "model": kind.name,
            **asdict(settings),
            **vars(composition),
            "continue_from": None if earlier is None else earlier.digest,
            "retain": retain,
        }
        return run.train([skipgram], settings.epochs, signature, skipgram.saved_bytes, Vectors, finish, _check_learnt)


def _check_learnt(losses: np.ndarray) -> None:
    if not losses.any():
        raise MorphembError(
            "Nothing was learnt: no line kept two words. Give running text, a sentence or a paragraph a line."
        )
