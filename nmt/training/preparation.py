"""From the user's text, settings and vectors to a model's specification, its training pairs and its first weights."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import torch

from morphemb.io.parallel import ParallelInput, ParallelLines, read_parallel
from morphemb.languages.language import UNSEGMENTED
from morphemb.metrics.bleu import Bleu
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import StrPath
from morphemb.text.pipeline import Pipeline
from morphemb.text.settings import is_automatic
from morphemb.vectors.vectors import Vectors
from nmt.data.copying import Copier
from nmt.data.lemmas import learn_lemmas, word_of
from nmt.data.splitting import LineShape
from nmt.data.vocabulary import distinct_units
from nmt.decoding.segments import sentences_of, with_lemmas
from nmt.folder import ModelSpec
from nmt.models.embeddings.composed import ComposedEmbedding
from nmt.models.embeddings.pretrained import coverage, fill_table, for_translation, side_pipeline, tokenizing_difference
from nmt.models.embeddings.units import UnitEmbedding
from nmt.models.model import Model
from nmt.settings import CHANGEABLE_SETTINGS, MAX_SENTENCE_TOKENS, Settings
from nmt.training.text import Pairs, digest, hold_out, learn_sides, tokenize, too_long, usable_pairs
from nmt.training.trainer import DevSet

_SIDES = ("source", "target")
# So many training lines show how many sentences a line has.
_SAMPLED_LINES = 5000
RESUMING_FIX = "Repeat the first run's command with --resume, or start again with --force."
# It opens each back-translation, so that the model can tell those from real sources (Caswell et al. 2019).
TAG = "\u27f2"


class BackTranslated(NamedTuple):
    """`record` says how the pairs were made."""

    lines: ParallelLines
    record: dict[str, Any]


@dataclass(frozen=True)
class TranslatorInputs:
    """Each pair of values is (source, target)."""

    train: ParallelLines
    dev: ParallelLines
    vectors: tuple[Vectors | None, Vectors | None]
    pipelines: tuple[Pipeline, Pipeline]
    replay: ParallelLines | None = None
    # Whether the user chose the source's segmentation.
    scheme_is_given: bool = False
    back_translated: BackTranslated | None = None

    def all_lines(self) -> ParallelLines:
        """The training text, and then any back-translations."""
        if self.back_translated is None:
            return self.train
        sources, targets = self.back_translated.lines
        return ParallelLines([*self.train.source, *(f"{TAG} {line}" for line in sources)], self.train.target + targets)

    def digests(self) -> dict[str, str | None]:
        source, target = (None if side is None else side.digest for side in self.vectors)
        texts = {"training text": digest(*self.train), "dev text": digest(*self.dev)}
        texts |= {"replayed text": digest(*self.replay)} if self.replay else {}
        return {**texts, "source vectors": source, "target vectors": target}


def read_inputs(
    train: ParallelInput,
    dev: ParallelInput | None,
    replay: ParallelInput | None,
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
            asked = replace(asked, scheme=own.scheme) if asked and is_automatic(asked.scheme) else asked
            if asked and tokenizing_difference(asked.for_target(), own) and (how := tokenizing_difference(asked, own)):
                raise MorphembError(f"The stored translator prepares its {name} with {how}. Leave that option out.")
    # Text that is taken as it stands may be transliterated.
    reading = {
        **reading,
        "languages": (source.lang, target.lang),
        "any_script": source.pretokenized or target.pretokenized,
    }
    lines = read_parallel(train, role="training", **reading)
    texts = hold_out(lines) if dev is None else (lines, read_parallel(dev, role="dev", **reading))
    replayed = None if replay is None else read_parallel(replay, role="replayed", **reading)
    scheme_is_given = given[0] is not None and not is_automatic(given[0].scheme)
    return TranslatorInputs(*texts, (source_vectors, target_vectors), (source, target), replayed, scheme_is_given)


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
    """If there are to be lemma rows: with an analyser, with clitics split off, and with what it learns of the text."""
    pipeline, vectors = inputs.pipelines[0], inputs.vectors[0]
    has_learnt = vectors is not None and pipeline.has_lemmas
    if settings.source_units == "composed" and settings.lemmas:
        pipeline, scheme = pipeline.with_lemmas(required=False), pipeline.language.gold_scheme
        is_open = pipeline.scheme == UNSEGMENTED and not (inputs.scheme_is_given or pipeline.pretokenized)
        if scheme and is_open and pipeline.can_segment:
            pipeline = replace(pipeline, scheme=scheme, earlier_words=None)
    return pipeline.learn(inputs.train.source) if pipeline.has_lemmas and not has_learnt else pipeline


def new_spec(settings: Settings, inputs: TranslatorInputs) -> tuple[ModelSpec, Pairs]:
    (source_vectors, target_vectors), lines = inputs.vectors, inputs.all_lines()
    if inputs.replay is not None:
        raise MorphembError("--replay is the old text of a translator that is adapted. Name that with --continue-from.")
    _check_vectors_are_given(settings, source_vectors, target_vectors)
    composed = settings.source_units == "composed"
    composes = composed or settings.compose_unseen
    kept = None if source_vectors is None else for_translation(source_vectors, composes, settings.vectors_mb)
    if kept is not None and kept.is_shrunk:
        # Shrinking also prunes what the Pipeline has learnt, which the source side would otherwise keep whole.
        inputs = replace(inputs, pipelines=(side_pipeline(None, kept, "source"), inputs.pipelines[1]))
    source_pipeline, target_pipeline = _source_pipeline(settings, inputs), inputs.pipelines[1]
    if target_vectors is None and target_pipeline.has_lemmas:
        target_pipeline = target_pipeline.learn(lines.target)
    needs_lemmas = composed or (source_vectors is not None and source_vectors.lemmas is not None)
    lemmas = learn_lemmas(lines.source, source_pipeline) if needs_lemmas and source_pipeline.has_lemmas else None
    tokens = tokens_of(lines, source_pipeline, target_pipeline)
    copier = Copier.learn(tokens.sources, tokens.targets, source_pipeline.language) if settings.copy else None
    tokens = tokens.marked(copier)
    source, target = learn_sides(tokens, settings, source_pipeline, target_pipeline, lemmas)
    spec, pairs = training_pairs(ModelSpec(settings, source, target, kept, {}, copier), inputs, tokens)

    covered = {}
    if source_vectors is not None:
        sentences = [list(map(word_of, units)) for units in pairs.sources]
        words = distinct_units(sentences) if composed else source.vocabulary.units
        covered["source"] = coverage(words, sentences, source_vectors, source)
    if target_vectors is not None:
        covered["target"] = coverage(target.vocabulary.units, pairs.targets, target_vectors, target)
    for name, report in covered.items():
        if not report["pretrained"]["words"]:
            raise MorphembError(f"The {name} vectors have no word of the {name} text. Are they of its language?")
    return with_record(spec, inputs, coverage=covered), pairs


def with_record(spec: ModelSpec, inputs: TranslatorInputs, **more: Any) -> ModelSpec:
    return replace(
        spec, inputs={**spec.inputs, "dev_pairs": len(inputs.dev.source), **more, "digests": inputs.digests()}
    )


def resumed_spec(stored: ModelSpec, settings: Settings, inputs: TranslatorInputs) -> tuple[ModelSpec, Pairs]:
    before = asdict(stored.settings)
    for name, value in asdict(settings).items():
        if value != before[name] and name not in CHANGEABLE_SETTINGS:
            raise MorphembError(f"The run to resume has {name}={before[name]}, not {value}. {RESUMING_FIX}")
    for name, found in inputs.digests().items():
        if found not in (None, stored.inputs.get("digests", {}).get(name)):
            raise MorphembError(f"The run to resume was not given this {name}. {RESUMING_FIX}")
    tokens = tokens_of(inputs.all_lines(), *inputs.pipelines).marked(stored.copier)
    if stored.inputs.get("replay_pairs") and inputs.replay is None and inputs.back_translated is None:
        raise MorphembError(f"The run to resume was given --replay. {RESUMING_FIX}")
    spec, pairs = training_pairs(replace(stored, settings=settings), inputs, tokens)
    shape = stored.line_shape if "added_units" in stored.inputs else spec.line_shape
    return replace(spec, inputs=stored.inputs, line_shape=shape), pairs


def tokens_of(lines: ParallelLines, source: Pipeline, target: Pipeline) -> Pairs:
    return Pairs(tokenize(lines.source, source), tokenize(lines.target, target))


def _units(spec: ModelSpec, lines: ParallelLines, tokens: Pairs, max_length: int, role: str) -> Pairs:
    analysed = Pairs(with_lemmas(spec, lines.source, tokens.sources), tokens.targets)
    return usable_pairs(analysed, spec.source, spec.target, max_length, role)


def training_pairs(spec: ModelSpec, inputs: TranslatorInputs, tokens: Pairs) -> tuple[ModelSpec, Pairs]:
    """The pairs as units, with replayed or synthetic ones last, and the specification with their counts and shape."""
    lines, most, real = inputs.train, spec.settings.max_length, len(inputs.train.source)
    tokens, synthetic = (Pairs(tokens.sources[part], tokens.targets[part]) for part in (slice(real), slice(real, None)))
    pairs = _units(spec, lines, tokens, most, "training")
    short = [line for line, words in zip(lines.source, tokens.sources, strict=True) if 0 < len(words) <= most]
    sentences = [len(sentences_of(spec, line)) for line in short[:: len(short) // _SAMPLED_LINES + 1]]
    shape, replayed = LineShape.measure(tokens.sources, pairs.lengths()[0], sentences), Pairs([], [])
    counts: dict[str, Any] = {
        "pairs": len(pairs),
        "left_out": len(tokens) - len(pairs),
        "too_long": too_long(tokens, spec.source, spec.target, most),
    }
    if inputs.replay is not None:
        old = tokens_of(inputs.replay, *inputs.pipelines).marked(spec.copier)
        replayed = _units(spec, inputs.replay, old, most, "replayed")
        counts["replay_pairs"] = len(replayed)
    if inputs.back_translated is not None:
        tagged = ParallelLines(*(side[real:] for side in inputs.all_lines()))
        replayed = _units(spec, tagged, synthetic, most, "back-translated")
        counts |= {"replay_pairs": len(replayed), "back_translation": inputs.back_translated.record}
    pairs = Pairs(pairs.sources + replayed.sources, pairs.targets + replayed.targets)
    return replace(spec, inputs=counts, line_shape=shape), pairs


def dev_set(spec: ModelSpec, lines: ParallelLines) -> DevSet:
    target = spec.target.pipeline
    tokens = tokens_of(lines, spec.source.pipeline, target)
    pairs = _units(spec, lines, tokens.marked(spec.copier), MAX_SENTENCE_TOKENS, "dev")
    # The model cannot write what its Pipeline takes away, such as Arabic diacritics, so the references lose that too.
    references = list(map(target.detokenize, tokens.targets))
    return DevSet(pairs.numbered(spec.target), lines.source, Bleu(lowercase=target.lowercase).scorer([references]))


def initialize(model: Model, spec: ModelSpec, inputs: TranslatorInputs) -> None:
    model.initialize(torch.Generator().manual_seed(spec.settings.seed))
    source_vectors, target_vectors = inputs.vectors
    if source_vectors is not None and isinstance(model.source, UnitEmbedding):
        fill_table(model.source.table, spec.source, source_vectors)
    if source_vectors is not None and isinstance(model.source, ComposedEmbedding):
        model.source.table.weight.detach().zero_()
    if target_vectors is not None and model.target is not None:
        fill_table(model.target, spec.target, target_vectors)
