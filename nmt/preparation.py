"""From the user's text, settings and vectors to a design, its training pairs and its first weights."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from morphemb.io.parallel import check_languages
from morphemb.metrics.bleu import Bleu
from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.vectors import Vectors
from nmt.composed import ComposedEmbedding
from nmt.copying import Copier
from nmt.data import Lines, Pairs, learn_sides, tokenize, usable_pairs
from nmt.embeddings import UnitEmbedding
from nmt.folder import Design
from nmt.network import Network
from nmt.pretrained import (
    coverage,
    fill_table,
    for_translation,
    side_pipeline,
    tokenizing_difference,
)
from nmt.settings import MAX_SENTENCE_TOKENS, STOPPING_SETTINGS, Settings
from nmt.trainer import DevSet
from nmt.vocabulary import Vocabulary


@dataclass(frozen=True)
class Inputs:
    """Each pair of values is (source, target)."""

    train: Lines
    dev: Lines
    vectors: tuple[Vectors | None, Vectors | None]
    pipelines: tuple[Pipeline | None, Pipeline | None]

    def digests(self) -> dict[str, str | None]:
        source, target = (None if side is None else side.digest for side in self.vectors)
        texts = {"training text": self.train.digest(), "dev text": self.dev.digest()}
        return {**texts, "source vectors": source, "target vectors": target}


def with_vector_widths(settings: Settings, overrides: dict[str, Any], inputs: Inputs) -> Settings:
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


def new_design(settings: Settings, inputs: Inputs) -> tuple[Design, Pairs]:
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


def resumed_design(stored: Design, settings: Settings, inputs: Inputs) -> tuple[Design, Pairs]:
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


def dev_set(design: Design, lines: Lines) -> DevSet:
    target = design.target.pipeline
    tokens = _tokens(lines, design.source.pipeline, target)
    pairs = usable_pairs(tokens.marked(design.copier), design.source, design.target, MAX_SENTENCE_TOKENS, "dev")
    # The model cannot write what its Pipeline takes away, such as Arabic diacritics, so the references lose that too.
    references = [target.detokenize(sentence) for sentence in tokens.targets] if target.lang == "ar" else lines.target
    return DevSet(pairs, tokens.sources, Bleu(lowercase=target.lowercase).scorer([references]))


def initialize(network: Network, design: Design, inputs: Inputs) -> None:
    network.initialize()
    source_vectors, target_vectors = inputs.vectors
    if source_vectors is not None and isinstance(network.source, UnitEmbedding):
        fill_table(network.source.table, design.source.vocabulary, source_vectors)
    if source_vectors is not None and isinstance(network.source, ComposedEmbedding):
        network.source.table.weight.detach().zero_()
    if target_vectors is not None and network.target is not None:
        fill_table(network.target, design.target.vocabulary, target_vectors)
