"""Pretrained vectors as a translator's embeddings."""

import copy
from collections import Counter
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import torch

from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.vectors import Vectors
from nmt.embeddings import RowTable
from nmt.network import Sentences
from nmt.vocabulary import RESERVED, Vocabulary

_DEFAULT_LANGUAGES = {"source": "ar", "target": "en"}
_TOKENIZING_FIELDS = ("lang", "normalize", "pretokenized", "lowercase", "scheme")


def tokenizing_difference(given: Pipeline, own: Pipeline) -> str | None:
    """The first setting by which the two would split text differently, in words."""
    for name in _TOKENIZING_FIELDS:
        if getattr(given, name) != getattr(own, name):
            return f"{name}={getattr(own, name)}, not {getattr(given, name)}"
    return None


def side_pipeline(given: Pipeline | None, vectors: Vectors | None, side: str, lines: list[str]) -> Pipeline:
    """The vectors' own Pipeline, if there are vectors, but with every word kept."""
    if given is not None and given.stop_words:
        raise MorphembError(f"A translator needs every word, so the {side} side cannot drop stop words.")
    if vectors is None:
        return (given or Pipeline(_DEFAULT_LANGUAGES[side])).learn(lines)
    if given is not None and (difference := tokenizing_difference(given, vectors.pipeline)):
        raise MorphembError(
            f"The {side} vectors were made with {difference}. Leave out that side's preprocessing options: "
            "the translator takes the vectors' own."
        )
    return replace(vectors.pipeline, stop_words=None)


def fill_table(table: RowTable, vocabulary: Vocabulary, vectors: Vectors) -> None:
    """A word takes its vector, or else a composed one, or else keeps its random row."""
    matrix, found = vectors.token_vectors(vocabulary.units)
    rows = table.weight.detach()[RESERVED:]
    np.copyto(rows.numpy(), matrix, where=found[:, None])
    if not torch.isfinite(rows.sum()):
        raise MorphembError("The pretrained vectors hold values that are not finite. Train or import them again.")


def coverage(vocabulary: Vocabulary, sentences: Sentences, vectors: Vectors) -> dict[str, Any]:
    """How many of the vocabulary's words, and of their tokens, start from each kind of row."""
    counts = Counter(chain.from_iterable(sentences))
    weights = np.array([counts[word] for word in vocabulary.units])
    stored = vectors.token_vectors(vocabulary.units, compose=False)[1]
    composed = np.zeros_like(stored)
    composed[~stored] = vectors.token_vectors([vocabulary.units[index] for index in np.flatnonzero(~stored)])[1]
    kinds = {"pretrained": stored, "composed": composed, "random": ~(stored | composed)}
    return {kind: {"words": int(mask.sum()), "tokens": int(weights[mask].sum())} for kind, mask in kinds.items()}


def coverage_note(side: str, report: dict[str, Any]) -> str:
    tokens = sum(kind["tokens"] for kind in report.values())
    parts = (f"{kind['words']:,} {name} ({kind['tokens'] / tokens:.1%} of tokens)" for name, kind in report.items())
    return f"{side.capitalize()} embeddings: {', '.join(parts)}."


def for_translation(vectors: Vectors, compose: bool) -> Vectors:
    """Without the tables, often the largest part, that translation will never read."""
    kept = copy.copy(vectors)
    kept.training = None
    if not compose:
        kept.lemmas = kept.ngrams = None
    return kept
