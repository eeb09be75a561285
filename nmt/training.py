"""`train`: from the user's text, settings and vectors to a translator in a folder."""

import os
from contextlib import nullcontext
from dataclasses import asdict
from typing import Any, Unpack

import torch

from morphemb.io.config import read_config
from morphemb.io.options import ParallelKeywords, ParallelOptions
from morphemb.io.parallel import ParallelInput
from morphemb.runtime.progress import hiding_notes, note, showing_notes, warn
from morphemb.runtime.resumable import resumable
from morphemb.runtime.settings import sort_settings
from morphemb.runtime.storage import StrPath, artefact_kind
from morphemb.runtime.workers import Workers, join_workers
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.vectors import Vectors
from nmt.data import Pairs, digest
from nmt.devices import check_memory, choose_device, computing, worker_device
from nmt.folder import KIND, ModelSpec, read_spec, update_manifest, write_spec
from nmt.preparation import (
    TranslatorInputs,
    dev_set,
    initialize,
    new_spec,
    read_inputs,
    resumed_spec,
    with_vector_widths,
)
from nmt.pretrained import coverage_note
from nmt.settings import Settings, SettingsKeywords, choose_settings
from nmt.trainer import DevSet, TranslatorTrainer
from nmt.training_folder import TrainingFolder
from nmt.translator import Translator
from nmt.weights import build_network

CHECKPOINT_MINUTES = 10
_MOST_LEFT_OUT = 0.2


class TranslatorKeywords(SettingsKeywords, ParallelKeywords, total=False):
    """The fields of `Settings`, and how to read the text."""


def train(
    train: ParallelInput,
    dev: ParallelInput | None,
    output: StrPath,
    *,
    preset: str | None = None,
    config: StrPath | None = None,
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

    With `distributed`, the workers that torchrun starts share each batch. Only the first has the folder; the others
    return the last weights.
    """
    given, reading = sort_settings(options, Settings, ParallelOptions)
    overrides = {**(read_config(config) if config else {}), **given}
    preset_in_file = overrides.pop("preset", None)
    chosen_device = choose_device(device)
    workers = join_workers(cuda=chosen_device.type == "cuda") if distributed else Workers()
    if workers.size > 1:
        chosen_device, threads = worker_device(chosen_device, workers), workers.threads(threads)
    run_folder = TrainingFolder(output, resume, force) if workers.is_first else None
    files = _files(train, dev, config, embeddings, target_embeddings, source_pipeline and source_pipeline.analyzer)
    with (
        showing_notes(progress),
        hiding_notes(not workers.is_first),
        run_folder.claimed(files) if run_folder else nullcontext(),
    ):
        stored = _stored_spec(run_folder, workers)
        earlier = workers.gather(stored and asdict(stored.settings))[0]
        settings = choose_settings(preset or preset_in_file, overrides, earlier and Settings(**earlier))
        vectors, pipelines = (embeddings, target_embeddings), (source_pipeline, target_pipeline)
        inputs = read_inputs(train, dev, vectors, pipelines, stored, reading)
        settings = with_vector_widths(settings, overrides, inputs)
        spec, pairs = resumed_spec(stored, settings, inputs) if stored else new_spec(settings, inputs)
        if workers.size > 1:
            vocabularies = digest(spec.source.vocabulary.units, spec.target.vocabulary.units)
            workers.check_agreement({**asdict(spec.settings), **spec.inputs["digests"], "vocabularies": vocabularies})
        scored = dev_set(spec, inputs.dev)
        with computing(threads), torch.inference_mode(False), torch.enable_grad():
            trainer = _trainer(spec, None if stored else inputs, chosen_device, workers)
            _introduce(trainer, held_out=dev is None)
            if run_folder is None:
                with resumable(None, workers, CHECKPOINT_MINUTES, "") as loop:
                    trainer.run(pairs, scored, None, loop, progress=False)
                    loop.done()
                return Translator(spec, trainer.result, threads)
            _train_in(run_folder, trainer, pairs, scored, progress)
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


def _trainer(
    spec: ModelSpec, inputs: TranslatorInputs | None, device: torch.device, workers: Workers
) -> TranslatorTrainer:
    check_memory(build_network(spec, "meta").size, device)
    network = build_network(spec)
    if inputs is not None:
        initialize(network, spec, inputs)
    return TranslatorTrainer(spec, network.to(device), workers)


def _train_in(
    run_folder: TrainingFolder, trainer: TranslatorTrainer, pairs: Pairs, dev: DevSet, progress: bool
) -> None:
    folder = run_folder.folder
    if run_folder.resuming:
        trainer.load_checkpoint(folder)
    else:
        # The first checkpoint, and the weights beside their successor.
        with run_folder.creating(size=4 * 4 * trainer.network.size) as staging:
            write_spec(staging, trainer.spec)
            trainer.save_checkpoint(staging)
    advice = f"The same command with --resume goes on from the checkpoint in {folder}."
    with resumable(lambda: trainer.save_checkpoint(folder), trainer.workers, CHECKPOINT_MINUTES, advice) as loop:
        with run_folder.training():
            if run_folder.resuming:
                update_manifest(folder, trainer.spec)
            trainer.run(pairs, dev, folder, loop, progress)
        loop.done()


def _introduce(trainer: TranslatorTrainer, held_out: bool) -> None:
    spec, inputs = trainer.spec, trainer.spec.inputs
    left_out = f" ({inputs['left_out']:,} more are empty or over {spec.settings.max_length} units long)"
    note(
        f"{inputs['pairs']:,} training pairs{left_out * bool(inputs['left_out'])}; "
        f"{inputs['dev_pairs']:,} dev pairs{', set aside from the training text' * held_out}."
    )
    if inputs["left_out"] > _MOST_LEFT_OUT * inputs["pairs"]:
        warn("Many pairs are left out. If they are too long, give one sentence a line, or raise --max-length.")
    for side, report in inputs["coverage"].items():
        note(coverage_note(side, report))
    note(
        f"Vocabularies of {len(spec.source.vocabulary.units):,} and {len(spec.target.vocabulary.units):,}; "
        f"{trainer.network.size / 1e6:.1f}M weights; {trainer.arithmetic()}."
    )
