"""`train`: from the user's text, settings and vectors to a translator in a folder."""

from dataclasses import asdict
from typing import Any

from morphemb.runtime.interrupts import deferred_interrupts
from morphemb.runtime.progress import note
from morphemb.runtime.storage import StrPath
from morphemb.runtime.workers import WorkerLostError, Workers, join_workers
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.vectors import Vectors
from nmt.data import Lines, Pairs, ParallelText, hold_out, read_pairs
from nmt.devices import check_memory, choose_device, computing, worker_device
from nmt.folder import read_design, rewrite_settings, write_design
from nmt.preparation import Inputs, dev_set, initialize, new_design, resumed_design, with_vector_widths
from nmt.pretrained import coverage_note
from nmt.settings import Settings, choose_settings, read_config
from nmt.trainer import DevSet, Trainer
from nmt.translator import Translator
from nmt.weights import build_network
from nmt.workspace import Workspace


def train(
    train: ParallelText,
    dev: ParallelText | None,
    output: StrPath,
    *,
    preset: str | None = None,
    config: StrPath | None = None,
    embeddings: Vectors | StrPath | None = None,
    target_embeddings: Vectors | StrPath | None = None,
    source_pipeline: Pipeline | None = None,
    target_pipeline: Pipeline | None = None,
    encoding: str | None = None,
    device: str | None = None,
    threads: int | None = None,
    distributed: bool = False,
    resume: bool = False,
    force: bool = False,
    progress: bool = False,
    **settings: Any,
) -> Translator:
    """Train in the folder `output`, and return the translator of the best epoch.

    A text is two files, two lists of lines, or one file of `source TAB target`. With no `dev`, some pairs are set
    aside. The other keywords are the fields of `Settings`; they override the TOML file `config`, which overrides the
    preset. `resume` goes on from the folder's checkpoint, if there is one.

    With `distributed`, the workers that torchrun starts share each batch. Only the first has the folder; the others
    return the last weights.
    """
    chosen_device = choose_device(device)
    workers = join_workers(cuda=chosen_device.type == "cuda") if distributed else Workers()
    if workers.size > 1:
        chosen_device = worker_device(chosen_device, workers.local_rank)
        threads = workers.threads(threads)
    workspace = Workspace(output, resume, force) if workers.is_first else None
    stored = read_design(workspace.folder) if workspace and workspace.resuming else None
    earlier = workers.gather(stored and asdict(stored.settings))[0]
    overrides = {**(read_config(config) if config else {}), **settings}
    preset_in_file = overrides.pop("preset", None)
    chosen = choose_settings(preset or preset_in_file, overrides, earlier and Settings(**earlier))
    lines = read_pairs(train, "training", encoding)
    texts = hold_out(lines) if dev is None else (lines, read_pairs(dev, "dev", encoding))
    inputs = Inputs(*texts, (_open(embeddings), _open(target_embeddings)), (source_pipeline, target_pipeline))
    chosen = with_vector_widths(chosen, overrides, inputs)

    design, pairs = resumed_design(stored, chosen, inputs) if stored else new_design(chosen, inputs)
    if workers.size > 1:
        vocabularies = Lines(design.source.vocabulary.units, design.target.vocabulary.units).digest()
        workers.check_agreement({**asdict(design.settings), **design.inputs["digests"], "vocabularies": vocabularies})
    scored = dev_set(design, inputs.dev)
    with computing(threads):
        check_memory(build_network(design, "meta").size, chosen_device)
        network = build_network(design)
        if not stored:
            initialize(network, design, inputs)
        trainer = Trainer(design, network.to(chosen_device), workers)
        if workspace is None:
            with deferred_interrupts() as interrupted:
                trainer.run(pairs, scored, None, interrupted, progress=False)
            return Translator(design, trainer.result, threads)
        if progress:
            _introduce(trainer, held_out=dev is None)
        _train_in(workspace, trainer, pairs, scored, progress)
    del trainer, network
    return Translator.load(output, device, threads)


def _train_in(workspace: Workspace, trainer: Trainer, pairs: Pairs, dev: DevSet, progress: bool) -> None:
    if workspace.resuming:
        trainer.load_checkpoint(workspace.folder)
    else:
        with workspace.creating() as staging:
            write_design(staging, trainer.design)
            trainer.save_checkpoint(staging)
    with workspace.training() as folder, deferred_interrupts() as interrupted:
        rewrite_settings(folder, trainer.settings)
        advice = f"The same command with --resume goes on from the checkpoint in {folder}."
        try:
            trainer.run(pairs, dev, folder, interrupted, progress)
        except KeyboardInterrupt:
            note(f"Stopped. {advice}")
            raise
        except WorkerLostError as error:
            raise WorkerLostError(f"{error}\n{advice}") from error


def _open(vectors: Vectors | StrPath | None) -> Vectors | None:
    return vectors if vectors is None or isinstance(vectors, Vectors) else Vectors.load(vectors)


def _introduce(trainer: Trainer, held_out: bool) -> None:
    design, inputs = trainer.design, trainer.design.inputs
    left_out = f" ({inputs['left_out']:,} more are empty or over {design.settings.max_length} units long)"
    note(
        f"{inputs['pairs']:,} training pairs{left_out * bool(inputs['left_out'])}; "
        f"{inputs['dev_pairs']:,} dev pairs{', set aside from the training text' * held_out}."
    )
    for side, report in inputs["coverage"].items():
        note(coverage_note(side, report))
    note(
        f"Vocabularies of {len(design.source.vocabulary.units):,} and {len(design.target.vocabulary.units):,}; "
        f"{trainer.network.size / 1e6:.1f}M weights; {trainer.arithmetic()}."
    )
