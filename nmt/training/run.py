"""`train`: from the user's text, settings and vectors to a translator in a folder."""

import os
from contextlib import nullcontext
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Unpack

import numpy as np
import torch

from morphemb.io.config import read_config
from morphemb.io.options import ParallelKeywords, ParallelOptions
from morphemb.io.parallel import ParallelInput
from morphemb.io.sources import TextInput
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import hiding_notes, note, showing_notes, warn
from morphemb.runtime.resumable import resumable
from morphemb.runtime.settings import sort_settings
from morphemb.runtime.storage import StrPath, artefact_kind
from morphemb.runtime.workers import Workers, join_workers
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.vectors import Vectors
from nmt.devices import check_memory, choose_device, computing, worker_device
from nmt.folder import KIND, ModelSpec, read_spec, update_manifest, write_spec
from nmt.models.embeddings.pretrained import coverage_note
from nmt.settings import MAX_SENTENCE_TOKENS, Settings, SettingsKeywords, adapting_settings, choose_settings
from nmt.training.back_translation import BackTranslation, Running, write_pairs
from nmt.training.continuing import continued_spec, start_from
from nmt.training.folder import TrainingFolder
from nmt.training.preparation import (
    BackTranslated,
    dev_set,
    initialize,
    new_spec,
    read_inputs,
    resumed_spec,
    with_vector_widths,
)
from nmt.training.text import digest
from nmt.training.trainer import DevSet, TranslatorTrainer
from nmt.training.word_alignment import learn_lexicon
from nmt.translator import Translator
from nmt.weights import build_model

CHECKPOINT_MINUTES = 10
_MOST_LEFT_OUT = 0.05


class TranslatorKeywords(SettingsKeywords, ParallelKeywords, total=False):
    """The fields of `Settings`, and how to read the text."""


def train(
    train: ParallelInput,
    dev: ParallelInput | None,
    output: StrPath,
    *,
    preset: str | None = None,
    config: StrPath | None = None,
    continue_from: StrPath | None = None,
    replay: ParallelInput | None = None,
    mono_tgt: TextInput | None = None,
    embeddings: Vectors | StrPath | None = None,
    target_embeddings: Vectors | StrPath | None = None,
    source_pipeline: Pipeline | None = None,
    target_pipeline: Pipeline | None = None,
    device: str | torch.device | None = None,
    threads: int | None = None,
    distributed: bool = False,
    resume: bool = False,
    force: bool = False,
    progress: bool = False,
    **options: Unpack[TranslatorKeywords],
) -> Translator:
    """Train in the folder `output`, and return the translator of the best epoch.

    A text is two files, two collections of lines, or one table or TMX file. With no `dev`, some pairs are set aside.
    The fields of `Settings` override the TOML file `config`, which overrides the preset. `resume` goes on from the
    folder's checkpoint, if there is one.

    `continue_from` is the folder of a translator to adapt to this text. `replay` is the text that it learnt from, of
    which each epoch then has a sample, so that it is not forgotten.

    `mono_tgt` is more text in the target language, to be back-translated: paths, or `morphemb.Sentences`.

    With `distributed`, the workers that torchrun starts share each batch. Only the first has the folder; the others
    return the last weights.
    """
    given, reading = sort_settings(options, Settings, ParallelOptions)
    overrides = {**(read_config(config) if config else {}), **given}
    preset_in_file = overrides.pop("preset", None)
    preset = preset or preset_in_file
    if continue_from is not None and any(item is not None for item in (preset, embeddings, target_embeddings)):
        raise MorphembError("--continue-from keeps the translator's network and vectors. Give no preset or embeddings.")
    chosen_device = choose_device(device)
    workers = join_workers(cuda=chosen_device.type == "cuda") if distributed else Workers()
    if workers.size > 1:
        chosen_device, threads = worker_device(chosen_device, workers), workers.threads(threads)
    if mono_tgt is not None and (continue_from is not None or replay is not None or workers.size > 1):
        raise MorphembError(
            "--mono-tgt trains a new translator in one process. Leave out --continue-from and torchrun."
        )
    mono = BackTranslation(output, mono_tgt, resume, force)
    run_folder = (
        TrainingFolder(output, resume and not mono.is_replacing, force or mono.is_replacing)
        if workers.is_first
        else None
    )
    analyzer = source_pipeline and source_pipeline.analyzer
    files = _files(train, dev, replay, config, continue_from, embeddings, target_embeddings, analyzer, *mono.inputs)
    with (
        showing_notes(progress),
        hiding_notes(not workers.is_first),
        run_folder.claimed(files) if run_folder else nullcontext(),
    ):
        stored = _stored_spec(run_folder, workers)
        if stored and workers.size > 1 and "back_translation" in stored.inputs:
            raise MorphembError("A run with --mono-tgt trains in one process. Resume it without torchrun.")
        resumed = workers.gather(stored and asdict(stored.settings))[0]
        earlier = None if continue_from is None or stored else Translator.load(continue_from, "cpu", threads)
        if earlier and not resumed:
            settings = adapting_settings(earlier.spec.settings, overrides)
        else:
            settings = choose_settings(preset, overrides, resumed and Settings(**resumed))
        vectors, pipelines = (embeddings, target_embeddings), (source_pipeline, target_pipeline)
        inputs = read_inputs(train, dev, replay, vectors, pipelines, earlier.spec if earlier else stored, reading)
        settings = with_vector_widths(settings, overrides, inputs)
        if stored and run_folder:
            inputs = replace(inputs, back_translated=mono.resumed(run_folder.folder, stored, reading))
        elif not stored:
            inputs = replace(
                inputs, back_translated=mono.made(inputs, settings, reading, _running(device, threads, progress))
            )
        if stored:
            spec, pairs = resumed_spec(stored, settings, inputs)
        else:
            spec, pairs = continued_spec(earlier.spec, settings, inputs) if earlier else new_spec(settings, inputs)
        if workers.size > 1:
            vocabularies = digest(spec.source.vocabulary.units, spec.target.vocabulary.units)
            workers.check_agreement({**asdict(spec.settings), **spec.inputs["digests"], "vocabularies": vocabularies})
        numbered = pairs.numbered(spec.target)
        if spec.settings.lexical_prior and not stored:
            new = numbered.take(np.arange(spec.inputs["pairs"]))
            spec = replace(spec, lexicon=learn_lexicon(new, len(spec.target.vocabulary), spec.lexicon))
        scored = dev_set(spec, inputs.dev)
        with computing(threads), torch.inference_mode(False), torch.enable_grad():
            check_memory(build_model(spec, "meta").size, chosen_device)
            model = build_model(spec)
            if not stored:
                initialize(model, spec, inputs)
            if earlier:
                start_from(model, earlier.model, earlier.spec)
            trainer = TranslatorTrainer(spec, model.to(chosen_device), numbered, workers)
            del pairs, model, earlier
            _introduce(trainer, held_out=dev is None)
            if run_folder is None:
                with resumable(None, workers, CHECKPOINT_MINUTES, "") as loop:
                    trainer.run(scored, None, loop, progress=False)
                    loop.done()
                return Translator(spec, trainer.result, threads)
            if not run_folder.resuming:
                _create(run_folder, trainer, inputs.back_translated)
            mono.clear()
            _train_in(run_folder, trainer, scored, progress)
        del trainer
        return Translator.load(output, chosen_device, threads)


def _stored_spec(run_folder: TrainingFolder | None, workers: Workers) -> ModelSpec | None:
    """That of the run to resume. A worker that cannot see the first one's folder makes its own from the text."""
    folder = workers.gather(str(run_folder.folder) if run_folder and run_folder.resuming else None)[0]
    return read_spec(folder) if folder and artefact_kind(folder) == KIND else None


def _files(*arguments: Any) -> list[Any]:
    """Those of the arguments, and of the two sides in any, that may be files."""
    sides = [side for item in arguments if isinstance(item, tuple | list) and len(item) == 2 for side in item]
    return [item for item in (*arguments, *sides) if isinstance(item, str | os.PathLike) or hasattr(item, "fileno")]


def _running(device: str | torch.device | None, threads: int | None, progress: bool) -> Running:
    here: dict[str, Any] = {"device": device, "threads": threads}
    return Running(partial(train, **here), partial(Translator.load, **here), progress)


def _create(run_folder: TrainingFolder, trainer: TranslatorTrainer, pairs: BackTranslated | None) -> None:
    # The first checkpoint, and the weights beside their successor.
    with run_folder.creating(size=4 * 4 * trainer.model.size) as staging:
        write_spec(staging, trainer.spec)
        write_pairs(staging, pairs)
        trainer.save_checkpoint(staging)


def _train_in(run_folder: TrainingFolder, trainer: TranslatorTrainer, dev: DevSet, progress: bool) -> None:
    folder = run_folder.folder
    if run_folder.resuming:
        trainer.load_checkpoint(folder)
    advice = f"The same command with --resume goes on from the checkpoint in {folder}."
    with resumable(lambda: trainer.save_checkpoint(folder), trainer.workers, CHECKPOINT_MINUTES, advice) as loop:
        with run_folder.training():
            if run_folder.resuming:
                update_manifest(folder, trainer.spec)
            trainer.run(dev, folder, loop, progress)
        loop.done()


def _introduce(trainer: TranslatorTrainer, held_out: bool) -> None:
    spec, inputs = trainer.spec, trainer.spec.inputs
    left_out = f" ({inputs['left_out']:,} more are empty or over {spec.settings.max_length} units long)"
    note(
        f"{inputs['pairs']:,} training pairs{left_out * bool(inputs['left_out'])}; "
        f"{inputs['dev_pairs']:,} dev pairs{', set aside from the training text' * held_out}."
    )
    if (lost := inputs.get("too_long")) and lost["share"] > _MOST_LEFT_OUT:
        enough = f", or use --max-length {lost['enough']}" * (lost["enough"] <= MAX_SENTENCE_TOKENS)
        warn(f"The pairs that are too long hold {lost['share']:.0%} of the text. Give one sentence a line{enough}.")
    if added := inputs.get("added_units"):
        note(f"The vocabularies grow by {added['source']:,} and {added['target']:,}.")
    if replayed := inputs.get("replay_pairs"):
        kind = "back-translated" if "back_translation" in inputs else "old"
        note(f"Each epoch has a sample of the {replayed:,} {kind} pairs too.")
    for side, report in inputs["coverage"].items():
        note(coverage_note(side, report))
    note(
        f"Vocabularies of {len(spec.source.vocabulary.units):,} and {len(spec.target.vocabulary.units):,}; "
        f"{trainer.model.size / 1e6:.1f}M weights; {trainer.arithmetic()}."
    )
