"""`train`: from the user's text, settings and vectors to a translator in a folder."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from morphemb.errors import MorphembError
from morphemb.metrics.bleu import Bleu
from morphemb.progress import note
from morphemb.storage import StrPath
from morphemb.text.parallel import check_languages
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.vectors import Vectors
from nmt.composed import ComposedEmbedding
from nmt.copying import Copier
from nmt.data import Lines, Pairs, ParallelText, hold_out, learn_sides, read_pairs, tokenize, usable_pairs
from nmt.devices import check_memory, choose_device, computing
from nmt.embeddings import UnitEmbedding
from nmt.folder import Design, read_design, rewrite_settings, write_design
from nmt.network import Network
from nmt.pretrained import (
    coverage,
    coverage_note,
    fill_table,
    for_translation,
    side_pipeline,
    tokenizing_difference,
    vectors_digest,
)
from nmt.settings import MAX_SENTENCE_TOKENS, STOPPING_SETTINGS, Settings, choose_settings, read_config
from nmt.trainer import DevSet, Trainer
from nmt.translator import Translator
from nmt.vocabulary import Vocabulary
from nmt.weights import build_network
from nmt.workspace import Workspace, deferred_interrupts


@dataclass(frozen=True)
class _Inputs:
    """Each pair of values is (source, target)."""

    train: Lines
    dev: Lines
    vectors: tuple[Vectors | None, Vectors | None]
    pipelines: tuple[Pipeline | None, Pipeline | None]

    def digests(self) -> dict[str, str | None]:
        source, target = map(vectors_digest, self.vectors)
        texts = {"training text": self.train.digest(), "dev text": self.dev.digest()}
        return {**texts, "source vectors": source, "target vectors": target}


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
    resume: bool = False,
    force: bool = False,
    progress: bool = False,
    **settings: Any,
) -> Translator:
    """Train in the folder `output`, and return the translator of the best epoch.

    A text is two files, two lists of lines, or one file of `source TAB target`. With no `dev`, some pairs are set
    aside. The other keywords are the fields of `Settings`; they override the TOML file `config`, which overrides the
    preset. `resume` goes on from the folder's checkpoint, if there is one.
    """
    workspace, chosen_device = Workspace(output, resume, force), choose_device(device)
    stored = read_design(workspace.folder) if workspace.resuming else None
    overrides = {**(read_config(config) if config else {}), **settings}
    preset_in_file = overrides.pop("preset", None)
    chosen = choose_settings(preset or preset_in_file, overrides, stored.settings if stored else None)
    lines = read_pairs(train, "training", encoding)
    texts = hold_out(lines) if dev is None else (lines, read_pairs(dev, "dev", encoding))
    inputs = _Inputs(*texts, (_open(embeddings), _open(target_embeddings)), (source_pipeline, target_pipeline))
    chosen = _with_vector_widths(chosen, overrides, inputs)

    design, pairs = _resumed_design(stored, chosen, inputs) if stored else _new_design(chosen, inputs)
    dev_set = _dev_set(design, inputs.dev)
    with computing(threads):
        check_memory(build_network(design, "meta").size, chosen_device)
        network = build_network(design)
        if not stored:
            _initialize(network, design, inputs)
        trainer = Trainer(design, network.to(chosen_device))
        if progress:
            _introduce(trainer, held_out=dev is None)
        if not stored:
            with workspace.creating() as staging:
                write_design(staging, design)
                trainer.save_checkpoint(staging)
        else:
            trainer.load_checkpoint(workspace.folder)
        with workspace.training() as folder, deferred_interrupts() as interrupted:
            rewrite_settings(folder, design.settings)
            try:
                trainer.run(pairs, dev_set, folder, interrupted, progress)
            except KeyboardInterrupt:
                note(f"Stopped. The same command with --resume goes on from the checkpoint in {folder}.")
                raise
    del trainer, network
    return Translator.load(output, device, threads)


def _open(vectors: Vectors | StrPath | None) -> Vectors | None:
    return vectors if vectors is None or isinstance(vectors, Vectors) else Vectors.load(vectors)


def _with_vector_widths(settings: Settings, overrides: dict[str, Any], inputs: _Inputs) -> Settings:
    for side, vectors in zip(("source", "target"), inputs.vectors, strict=True):
        if vectors is None:
            continue
        if side == "target" and "target_units" not in overrides:
            settings = replace(settings, target_units="words")
        if (units := getattr(settings, f"{side}_units")) not in ("words", "composed"):
            raise MorphembError(
                f"Pretrained vectors are for words, so {side}_units cannot be {units}. Drop one of them."
            )
        if (dim := overrides.get(f"{side}_dim", vectors.dim)) != vectors.dim:
            raise MorphembError(f"The {side} vectors have {vectors.dim} dimensions, not {dim}. Leave out {side}_dim.")
        widths: dict[str, Any] = {f"{side}_dim": vectors.dim}
        settings = replace(settings, **widths)
    return settings


def _check_vectors_are_given(settings: Settings, source: Vectors | None, target: Vectors | None) -> None:
    if source is None and (settings.freeze or settings.compose_unseen):
        raise MorphembError("--freeze and --compose-unseen need pretrained vectors. Give them with --embeddings.")
    if target is None and settings.freeze_target:
        raise MorphembError("--freeze-target needs pretrained vectors. Give them with --target-embeddings.")
    if source is not None and settings.compose_unseen and source.ngrams is None and source.lemmas is None:
        raise MorphembError(f"--compose-unseen needs vectors with n-grams or lemmas, and these are {source.model}.")


def _new_design(settings: Settings, inputs: _Inputs) -> tuple[Design, Pairs]:
    source_vectors, target_vectors = inputs.vectors
    _check_vectors_are_given(settings, source_vectors, target_vectors)
    source_pipeline = side_pipeline(inputs.pipelines[0], source_vectors, "source", inputs.train.source)
    target_pipeline = side_pipeline(inputs.pipelines[1], target_vectors, "target", inputs.train.target)
    for lines in (inputs.train, inputs.dev):
        check_languages(*lines, source_pipeline.lang, target_pipeline.lang)
    tokens = _tokens(inputs.train, source_pipeline, target_pipeline)
    copier = Copier.learn(tokens.sources, tokens.targets) if settings.copy else None
    tokens = tokens.marked(copier)
    source, target = learn_sides(tokens, settings, source_pipeline, target_pipeline)
    pairs = usable_pairs(tokens, source, target, settings.max_length, "training")
    record: dict[str, Any] = {
        "pairs": len(pairs),
        "left_out": len(tokens) - len(pairs),
        "dev_pairs": len(inputs.dev[0]),
    }
    words = Vocabulary.most_frequent(pairs.sources, 0) if settings.source_units == "composed" else source.vocabulary
    sides = {
        "source": (words, pairs.sources, source_vectors),
        "target": (target.vocabulary, pairs.targets, target_vectors),
    }
    record["coverage"] = {
        name: coverage(vocabulary, sentences, vectors)
        for name, (vocabulary, sentences, vectors) in sides.items()
        if vectors is not None
    }
    for name, report in record["coverage"].items():
        if not report["pretrained"]["words"]:
            raise MorphembError(f"The {name} vectors have no word of the {name} text. Are they of its language?")
    record["digests"] = inputs.digests()
    composes = settings.compose_unseen or settings.source_units == "composed"
    kept = None if source_vectors is None else for_translation(source_vectors, composes)
    return Design(settings, source, target, kept, record, copier), pairs


def _resumed_design(stored: Design, settings: Settings, inputs: _Inputs) -> tuple[Design, Pairs]:
    fix = "Repeat the first run's command with --resume, or start again with --force."
    before = asdict(stored.settings)
    for name, value in asdict(settings).items():
        if value != before[name] and name not in STOPPING_SETTINGS:
            raise MorphembError(f"The run to resume has {name}={before[name]}, not {value}. {fix}")
    for name, digest in inputs.digests().items():
        if digest not in (None, stored.inputs.get("digests", {}).get(name)):
            raise MorphembError(f"The run to resume was not given this {name}. {fix}")
    for name, given, side in zip(("source", "target"), inputs.pipelines, (stored.source, stored.target), strict=True):
        if given is not None and (difference := tokenizing_difference(given, side.pipeline)):
            raise MorphembError(f"The run to resume prepares its {name} with {difference}. {fix}")
    tokens = _tokens(inputs.train, stored.source.pipeline, stored.target.pipeline).marked(stored.copier)
    pairs = usable_pairs(tokens, stored.source, stored.target, settings.max_length, "training")
    return replace(stored, settings=settings), pairs


def _tokens(lines: Lines, source: Pipeline, target: Pipeline) -> Pairs:
    return Pairs(tokenize(lines.source, source), tokenize(lines.target, target))


def _dev_set(design: Design, lines: Lines) -> DevSet:
    target = design.target.pipeline
    tokens = _tokens(lines, design.source.pipeline, target)
    pairs = usable_pairs(tokens.marked(design.copier), design.source, design.target, MAX_SENTENCE_TOKENS, "dev")
    # The model cannot write what its Pipeline takes away, such as Arabic diacritics, so the references lose that too.
    references = [target.detokenize(sentence) for sentence in tokens.targets] if target.lang == "ar" else lines.target
    return DevSet(pairs, tokens.sources, Bleu(lowercase=target.lowercase).scorer([references]))


def _initialize(network: Network, design: Design, inputs: _Inputs) -> None:
    network.initialize()
    source_vectors, target_vectors = inputs.vectors
    if source_vectors is not None and isinstance(network.source, UnitEmbedding):
        fill_table(network.source.table, design.source.vocabulary, source_vectors)
    if source_vectors is not None and isinstance(network.source, ComposedEmbedding):
        network.source.table.weight.detach().zero_()
    if target_vectors is not None and network.target is not None:
        fill_table(network.target, design.target.vocabulary, target_vectors)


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
