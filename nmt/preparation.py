"""From the user's text, settings and vectors to a model's specification, its training pairs and its first weights."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from morphemb.io.parallel import ParallelInput, ParallelLines, read_parallel
from morphemb.metrics.bleu import Bleu
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import StrPath
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.vectors import Vectors
from nmt.composed import ComposedEmbedding
from nmt.copying import Copier
from nmt.data import Pairs, digest, hold_out, learn_sides, tokenize, usable_pairs
from nmt.embeddings import UnitEmbedding
from nmt.folder import ModelSpec
from nmt.lemmas import learn_lemmas, word_of
from nmt.network import Network
from nmt.pretrained import coverage, fill_table, for_translation, side_pipeline, tokenizing_difference
from nmt.segments import sentences_of, with_lemmas
from nmt.settings import MAX_SENTENCE_TOKENS, STOPPING_SETTINGS, Settings
from nmt.splitting import LineShape
from nmt.trainer import DevSet
from nmt.vocabulary import UnitVocabulary

_SIDES = ("source", "target")
# So many training lines show how many sentences a line has.
_SAMPLED_LINES = 5000
_RESUMING_FIX = "Repeat the first run's command with --resume, or start again with --force."


@dataclass(frozen=True)
class TranslatorInputs:
    """Each pair of values is (source, target)."""

    train: ParallelLines
    dev: ParallelLines
    vectors: tuple[Vectors | None, Vectors | None]
    pipelines: tuple[Pipeline, Pipeline]

    def digests(self) -> dict[str, str | None]:
        source, target = (None if side is None else side.digest for side in self.vectors)
        texts = {"training text": digest(*self.train), "dev text": digest(*self.dev)}
        return {**texts, "source vectors": source, "target vectors": target}


def read_inputs(
    train: ParallelInput,
    dev: ParallelInput | None,
    embeddings: tuple[Vectors | StrPath | None, Vectors | StrPath | None],
    given: tuple[Pipeline | None, Pipeline | None],
    stored: ModelSpec | None,
    reading: Mapping[str, Any],
) -> TranslatorInputs:
    source_vectors, target_vectors = vectors = [
        side if side is None or isinstance(side, Vectors) else Vectors.load(side) for side in embeddings
    ]
    if stored is None:
        source, target = map(side_pipeline, given, vectors, _SIDES)
    else:
        source, target = stored.source.pipeline, stored.target.pipeline
        for name, asked, own in zip(_SIDES, given, (source, target), strict=True):
            if asked and tokenizing_difference(asked.for_target(), own) and (how := tokenizing_difference(asked, own)):
                raise MorphembError(f"The run to resume prepares its {name} with {how}. {_RESUMING_FIX}")
    # Text that is taken as it stands may be transliterated.
    reading = {
        **reading,
        "languages": (source.lang, target.lang),
        "any_script": source.pretokenized or target.pretokenized,
    }
    lines = read_parallel(train, role="training", **reading)
    texts = hold_out(lines) if dev is None else (lines, read_parallel(dev, role="dev", **reading))
    return TranslatorInputs(*texts, (source_vectors, target_vectors), (source, target))


def with_vector_widths(settings: Settings, overrides: dict[str, Any], inputs: TranslatorInputs) -> Settings:
    for side, vectors in zip(_SIDES, inputs.vectors, strict=True):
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


def _source_pipeline(settings: Settings, inputs: TranslatorInputs) -> Pipeline:
    """With an analyser if there are to be lemma rows, and with what that learns from the text."""
    pipeline, vectors = inputs.pipelines[0], inputs.vectors[0]
    if vectors is not None and pipeline.has_lemmas:
        return pipeline
    if settings.source_units == "composed" and settings.lemmas:
        pipeline = pipeline.with_lemmas(required=False)
    return pipeline.learn(inputs.train.source) if pipeline.has_lemmas else pipeline


def new_spec(settings: Settings, inputs: TranslatorInputs) -> tuple[ModelSpec, Pairs]:
    (source_vectors, target_vectors), lines = inputs.vectors, inputs.train
    _check_vectors_are_given(settings, source_vectors, target_vectors)
    source_pipeline, target_pipeline = _source_pipeline(settings, inputs), inputs.pipelines[1]
    if target_vectors is None and target_pipeline.has_lemmas:
        target_pipeline = target_pipeline.learn(lines.target)
    composed = settings.source_units == "composed"
    needs_lemmas = composed or (source_vectors is not None and source_vectors.lemmas is not None)
    lemmas = learn_lemmas(lines.source, source_pipeline) if needs_lemmas and source_pipeline.has_lemmas else None
    tokens = _tokens(lines, source_pipeline, target_pipeline)
    copier = Copier.learn(tokens.sources, tokens.targets, source_pipeline.language) if settings.copy else None
    tokens = tokens.marked(copier)
    source, target = learn_sides(tokens, settings, source_pipeline, target_pipeline, lemmas)
    composes = composed or settings.compose_unseen
    kept = None if source_vectors is None else for_translation(source_vectors, composes)
    spec, pairs = _with_pairs(ModelSpec(settings, source, target, kept, {}, copier), lines, tokens)

    covered = {}
    if source_vectors is not None:
        sentences = [list(map(word_of, units)) for units in pairs.sources]
        words = UnitVocabulary.most_frequent(sentences, 0) if composed else source.vocabulary
        covered["source"] = coverage(words.units, sentences, source_vectors, source)
    if target_vectors is not None:
        covered["target"] = coverage(target.vocabulary.units, pairs.targets, target_vectors, target)
    for name, report in covered.items():
        if not report["pretrained"]["words"]:
            raise MorphembError(f"The {name} vectors have no word of the {name} text. Are they of its language?")
    counts = {"pairs": len(pairs), "left_out": len(tokens) - len(pairs), "dev_pairs": len(inputs.dev.source)}
    return replace(spec, inputs={**counts, "coverage": covered, "digests": inputs.digests()}), pairs


def resumed_spec(stored: ModelSpec, settings: Settings, inputs: TranslatorInputs) -> tuple[ModelSpec, Pairs]:
    before = asdict(stored.settings)
    for name, value in asdict(settings).items():
        if value != before[name] and name not in STOPPING_SETTINGS:
            raise MorphembError(f"The run to resume has {name}={before[name]}, not {value}. {_RESUMING_FIX}")
    for name, found in inputs.digests().items():
        if found not in (None, stored.inputs.get("digests", {}).get(name)):
            raise MorphembError(f"The run to resume was not given this {name}. {_RESUMING_FIX}")
    tokens = _tokens(inputs.train, *inputs.pipelines).marked(stored.copier)
    return _with_pairs(replace(stored, settings=settings), inputs.train, tokens)


def _tokens(lines: ParallelLines, source: Pipeline, target: Pipeline) -> Pairs:
    return Pairs(tokenize(lines.source, source), tokenize(lines.target, target))


def _units(spec: ModelSpec, lines: ParallelLines, tokens: Pairs, max_length: int, role: str) -> Pairs:
    analysed = Pairs(with_lemmas(spec, lines.source, tokens.sources), tokens.targets)
    return usable_pairs(analysed, spec.source, spec.target, max_length, role)


def _with_pairs(spec: ModelSpec, lines: ParallelLines, tokens: Pairs) -> tuple[ModelSpec, Pairs]:
    """The training pairs as units, and the specification with the shape of their lines."""
    most = spec.settings.max_length
    pairs = _units(spec, lines, tokens, most, "training")
    short = [line for line, words in zip(lines.source, tokens.sources, strict=True) if 0 < len(words) <= most]
    sentences = [len(sentences_of(spec, line)) for line in short[:: len(short) // _SAMPLED_LINES + 1]]
    return replace(spec, line_shape=LineShape.measure(tokens.sources, pairs.lengths()[0], sentences)), pairs


def dev_set(spec: ModelSpec, lines: ParallelLines) -> DevSet:
    target = spec.target.pipeline
    tokens = _tokens(lines, spec.source.pipeline, target)
    pairs = _units(spec, lines, tokens.marked(spec.copier), MAX_SENTENCE_TOKENS, "dev")
    # The model cannot write what its Pipeline takes away, such as Arabic diacritics, so the references lose that too.
    references = list(map(target.detokenize, tokens.targets))
    return DevSet(pairs, lines.source, Bleu(lowercase=target.lowercase).scorer([references]))


def initialize(network: Network, spec: ModelSpec, inputs: TranslatorInputs) -> None:
    network.initialize()
    source_vectors, target_vectors = inputs.vectors
    if source_vectors is not None and isinstance(network.source, UnitEmbedding):
        fill_table(network.source.table, spec.source, source_vectors)
    if source_vectors is not None and isinstance(network.source, ComposedEmbedding):
        network.source.table.weight.detach().zero_()
    if target_vectors is not None and network.target is not None:
        fill_table(network.target, spec.target, target_vectors)
