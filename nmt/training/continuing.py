"""Adapting a trained translator to new text: its vocabularies grow, and its weights are the starting point."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import torch

from nmt.data.copying import Copier
from nmt.data.lemmas import lemma_table, word_of
from nmt.data.vocabulary import UnitVocabulary, distinct_units
from nmt.decoding.segments import with_lemmas
from nmt.folder import ModelSpec
from nmt.models.model import Model
from nmt.settings import Settings
from nmt.training.preparation import TranslatorInputs, tokens_of, training_pairs, with_record
from nmt.training.text import Pairs, source_vocabulary


def _extended(vocabulary: UnitVocabulary, more: Iterable[str]) -> UnitVocabulary:
    return UnitVocabulary([*vocabulary.units, *(unit for unit in more if unit not in vocabulary)])


def continued_spec(earlier: ModelSpec, settings: Settings, inputs: TranslatorInputs) -> tuple[ModelSpec, Pairs]:
    """Every unit keeps its number, and every word its lemmas and its BPE pieces."""
    tokens, source, copier = tokens_of(inputs.train, *inputs.pipelines), earlier.source, earlier.copier
    analysed = chain.from_iterable(with_lemmas(earlier, inputs.train.source, tokens.sources))
    lemmas = lemma_table((word, lemma) for word, _, lemma in (unit.partition(" ") for unit in analysed) if lemma)
    if source.lemmas is not None:
        source = replace(source, lemmas=lemmas | source.lemmas)
    if copier is not None:
        new = Copier.learn(tokens.sources, tokens.targets, source.pipeline.language)
        copier = replace(copier, spellings=copier.spellings | new.spellings, common=copier.common | new.common)
    tokens, target = tokens.marked(copier), earlier.target
    if target.words is not None:
        target = replace(target, words=_extended(UnitVocabulary(target.words), distinct_units(tokens.targets)).units)
    spec = replace(earlier, settings=settings, source=source, target=target, copier=copier)
    spec, pairs = training_pairs(spec, inputs, tokens)
    new_pairs = spec.inputs["pairs"]
    more_source = source_vocabulary(
        [list(map(word_of, units)) for units in pairs.sources[:new_pairs]], settings, lemmas
    )
    more_target = UnitVocabulary.most_frequent(pairs.targets[:new_pairs], settings.vocabulary_size)
    spec = replace(
        spec,
        source=replace(source, vocabulary=_extended(source.vocabulary, more_source.units)),
        target=replace(spec.target, vocabulary=_extended(spec.target.vocabulary, more_target.units)),
        line_shape=spec.line_shape.widened(earlier.line_shape),
    )
    sides = {"source": (spec.source, earlier.source), "target": (spec.target, earlier.target)}
    added = {name: len(now.vocabulary) - len(before.vocabulary) for name, (now, before) in sides.items()}
    return with_record(spec, inputs, coverage={}, added_units=added), pairs


@torch.no_grad()
def start_from(model: Model, earlier: Model, earlier_spec: ModelSpec) -> None:
    """Before its first step, an initialised model then reads every word as the earlier one did."""
    own = model.state_dict()
    for name, weight in earlier.state_dict().items():
        own[name][tuple(map(slice, weight.shape))] = weight
    model.source.start_new_rows(len(earlier_spec.source.vocabulary))
    # A new target unit starts as rare as the rarest.
    model.output.weight[-1, earlier.output.weight.shape[1] :] = earlier.output.weight[-1].min()
