"""Pretrained vectors as a translator's embeddings."""

import copy
from collections import Counter
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import torch

from morphemb.languages.registry import DEFAULT_SOURCE, DEFAULT_TARGET
from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.folder import stored_size
from morphemb.vectors.vectors import Vectors
from nmt.data.vocabulary import RESERVED, Side, UnitLists
from nmt.models.embeddings.source import RowTable

_TOKENIZING_FIELDS = ("lang", "normalize", "pretokenized", "lowercase", "scheme")


def tokenizing_difference(given: Pipeline, own: Pipeline) -> str | None:
    """The first setting by which the two would split text differently, in words."""
    for name in _TOKENIZING_FIELDS:
        if getattr(given, name) != getattr(own, name):
            return f"{name}={getattr(own, name)}, not {getattr(given, name)}"
    return None


def side_pipeline(given: Pipeline | None, vectors: Vectors | None, side: str) -> Pipeline:
    """The vectors' own Pipeline, if there are vectors, but with every word kept."""
    if given is not None and not isinstance(given, Pipeline):
        raise MorphembError(f"{side}_pipeline must be a Pipeline, such as Pipeline('ar'), not {given!r}.")
    if given is not None and given.stop_words:
        raise MorphembError(f"A translator needs every word, so the {side} side cannot drop stop words.")
    if vectors is None:
        return (
            (given or Pipeline(DEFAULT_TARGET)).for_target() if side == "target" else given or Pipeline(DEFAULT_SOURCE)
        )
    if given is not None and (difference := tokenizing_difference(given, vectors.pipeline)):
        raise MorphembError(
            f"The {side} vectors were made with {difference}. Leave out that side's preprocessing options: "
            "the translator takes the vectors' own."
        )
    pipeline = replace(vectors.pipeline, stop_words=None)
    if side == "source":
        return pipeline
    # The target keeps its spelling and case, unless asked not to. Its words are normalised only to look vectors up.
    written = (given or Pipeline(pipeline.lang)).for_target()
    normalize = str(written.normalize) if pipeline.normalize == "full" else pipeline.normalize
    return replace(pipeline, normalize=normalize, lowercase=written.lowercase)


def _word_vectors(
    vectors: Vectors, words: list[str], side: Side, compose: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    lemmas = [side.lemmas[word][0] for word in words] if side.lemmas else None
    if tokenizing_difference(side.pipeline, theirs := vectors.pipeline):
        normalizing = Pipeline(theirs.lang, theirs.normalize, pretokenized=True, lowercase=theirs.lowercase)
        words = list(map("".join, normalizing.tokenize_lines(words)))
    return vectors.token_vectors(words, compose, lemmas)


def fill_table(table: RowTable, side: Side, vectors: Vectors) -> None:
    """A word takes its vector, or else a composed one, or else keeps its random row."""
    matrix, found = _word_vectors(vectors, side.vocabulary.units, side)
    rows = table.weight.detach()[RESERVED:]
    np.copyto(rows.numpy(), matrix, where=found[:, None])
    if not torch.isfinite(rows.sum()):
        raise MorphembError("The pretrained vectors hold values that are not finite. Train or import them again.")


def coverage(words: list[str], sentences: UnitLists, vectors: Vectors, side: Side) -> dict[str, Any]:
    """How many of the words, and of their tokens, start from each kind of row."""
    counts = Counter(chain.from_iterable(sentences))
    weights = np.array([counts[word] for word in words])
    stored = _word_vectors(vectors, words, side, compose=False)[1]
    composed = np.zeros_like(stored)
    composed[~stored] = _word_vectors(vectors, [words[index] for index in np.flatnonzero(~stored)], side)[1]
    kinds = {"pretrained": stored, "composed": composed, "random": ~(stored | composed)}
    return {kind: {"words": int(mask.sum()), "tokens": int(weights[mask].sum())} for kind, mask in kinds.items()}


def coverage_note(side: str, report: dict[str, Any]) -> str:
    tokens = sum(kind["tokens"] for kind in report.values())
    parts = (f"{kind['words']:,} {name} ({kind['tokens'] / tokens:.1%} of tokens)" for name, kind in report.items())
    return f"{side.capitalize()} embeddings: {', '.join(parts)}."


def for_translation(vectors: Vectors, compose: bool, most_mb: float = 0) -> Vectors:
    """Without the tables, often the largest part, that translation will never read, and within `most_mb`."""
    kept = copy.copy(vectors)
    kept.training = None
    if not compose:
        kept.lemmas = kept.ngrams = None
    return kept.shrink(most_mb) if 0 < most_mb * 1e6 < stored_size(kept) else kept
