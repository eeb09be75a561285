"""Starting a model from vectors that it cannot simply continue: imported ones, or those of another kind of model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from morphemb.corpus.corpus import Corpus
from morphemb.embeddings.models.weights import Weights
from morphemb.languages.registry import UNDETERMINED
from morphemb.runtime.progress import note, warn
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.rows import row_blocks
from morphemb.vectors.tables import LemmaTable
from morphemb.vectors.vectors import Vectors
from morphemb.vectors.word_index import WordIndex

# What the rarest of the given words counts as. It is above any min-count that follows the size of the text.
_LEAST_COUNT = 10
# Skipgram's own vectors are about this long. At another scale, new words would not match the given ones.
_LENGTHS = 2, 5
_SAMPLE_WORDS = 20_000
_LEAST_KNOWN_SHARE = 0.05
# An output row starts as this much of its words' centred input vector.
_OUTPUT_START = 0.3


def seeded_pipeline(seed: Vectors, given: Pipeline | None, changes: Mapping[str, Any]) -> Pipeline | None:
    """The seed's preprocessing, under the caller's. Words that were imported as they are typed get the usual one."""
    if given is None and not (seed.is_imported and seed.pipeline.pretokenized):
        given = seed.pipeline
    elif given is None and (changes or seed.pipeline.lang not in (UNDETERMINED, Pipeline.lang)):
        return Pipeline(**{**({} if seed.pipeline.lang == UNDETERMINED else {"lang": seed.pipeline.lang}), **changes})
    return given and replace(given, **changes)


def seed_vocabulary(seed: Vectors, corpus: Corpus, needs_lemmas: bool) -> Vectors:
    """The seed's words as the corpus's Pipeline makes them, with counts and lemmas, but with no columns.

    Words that become one token are merged. A phrase, or a word that the Pipeline splits or drops, is left out.
    """
    pipeline, written = corpus.pipeline.without_context, seed.spellings
    # Most files give no counts but list words by frequency, so Zipf's law stands in.
    counts = seed.counts if seed.counts.any() else _LEAST_COUNT * len(seed) // np.arange(1, len(seed) + 1)
    if needs_lemmas:
        analyses = [[(token.word, token.lemma) for token in line] for line in pipeline.lemmatize_lines(written)]
    else:
        analyses = [[(token, token) for token in line] for line in pipeline.tokenize_lines(written)]
    firsts: dict[str, tuple[str, str]] = {}
    totals: dict[str, int] = {}
    for spelling, count, tokens in zip(written, counts.clip(_LEAST_COUNT).tolist(), analyses, strict=True):
        if len(tokens) == 1:
            word, lemma = tokens[0]
            firsts.setdefault(word, (spelling, lemma))
            totals[word] = totals.get(word, 0) + count
    words, word_counts = list(firsts), np.array(list(totals.values()), np.int64)
    names = WordIndex(list(dict.fromkeys(lemma for _, lemma in firsts.values())))
    lemmas = names.rows([lemma for _, lemma in firsts.values()])
    lemma_counts = np.bincount(lemmas, word_counts, len(names)).astype(np.int64)
    _report(len(seed), WordIndex(words), corpus)
    return Vectors(
        words,
        word_counts,
        np.empty((len(words), 0)),
        spellings=[spelling for spelling, _ in firsts.values()],
        pipeline=pipeline,
        model=seed.model,
        settings={},
        lemmas=LemmaTable(names, lemma_counts, np.empty((len(names), 0)), np.arange(len(words)), lemmas, word_counts),
    )


def _report(given: int, words: WordIndex, corpus: Corpus) -> None:
    share = corpus.word_counts[words.rows(corpus.words) >= 0].sum() / corpus.word_counts.sum()
    note(f"Starting from {given:,} vectors, which give {len(words):,} words and cover {share:.0%} of the text.")
    if share < _LEAST_KNOWN_SHARE:
        warn("The vectors to start from have hardly any word of the text. Are they in its language?")


def seed_weights(
    weights: Weights, seed: Vectors, words: list[str], input_words: np.ndarray, input_targets: np.ndarray
) -> None:
    """Set the rows so that each input composes to its word's vector in the seed, wherever that has one.

    `words` are as they are written. Input i is of word `input_words[i]`, and is predicted by row `input_targets[i]`.
    """
    vectors, found = seed.entry_vectors(words)
    vectors = _fitted(vectors, found, weights.dim)
    has_vector = np.append(found, False)[input_words.clip(max=len(words))]
    known, inputs, width = np.flatnonzero(has_vector), weights.inputs, vectors.shape[1]
    # The lemma and n-gram rows come first, since unseen words are composed of those.
    for number, table in enumerate(weights.tables):
        starts, column = inputs.starts[number], inputs.tables[number, 2]
        owners = np.repeat(np.arange(len(input_words)), np.diff(starts))
        rows = inputs.rows[starts[0] : starts[-1]][has_vector[owners]]
        _set_means(table, rows, input_words[owners[has_vector[owners]]], vectors[:, column : column + table.shape[1]])

    # What is still missing goes to the first table's row. Of inputs that share one, the first is the commonest.
    known = known[np.diff(inputs.starts[0])[known] > 0]
    rows, firsts = np.unique(inputs.rows[inputs.starts[0, known]], return_index=True)
    table = weights.tables[0][:, :width]
    for block in row_blocks(table[: len(rows)]):
        chosen = known[firsts[block]]
        gaps = vectors[input_words[chosen]] - weights.compose(chosen)[:, :width]
        table[rows[block]] += gaps[:, : table.shape[1]] / inputs.weights[0, chosen, None]

    vectors -= vectors[:_SAMPLE_WORDS][found[:_SAMPLE_WORDS]].sum(axis=0) / max(1, found[:_SAMPLE_WORDS].sum())
    vectors *= _OUTPUT_START
    _set_means(weights.output_rows(), input_targets[has_vector], input_words[has_vector], vectors)
    weights.fill_cache()


def _fitted(vectors: np.ndarray, found: np.ndarray, dim: int) -> np.ndarray:
    """At a length that skipgram can work with, and with no more than their `dim` strongest directions."""
    sample = vectors[np.flatnonzero(found)[:_SAMPLE_WORDS]]
    if vectors.shape[1] > dim:
        directions = np.linalg.eigh(sample.T.astype(float) @ sample)[1][:, ::-1][:, :dim].astype(np.float32)
        vectors, sample = vectors @ directions, sample @ directions
    if length := float(np.linalg.norm(sample, axis=1).sum()) / max(1, len(sample)):
        vectors *= np.clip(length, *_LENGTHS) / length
    return vectors


def _set_means(table: np.ndarray, rows: np.ndarray, words: np.ndarray, vectors: np.ndarray) -> None:
    """Make each of `rows` the mean vector of the `words` listed with it. Other rows and columns stay."""
    used, places, sizes = np.unique(rows, return_inverse=True, return_counts=True)
    shares = sparse.csr_array((1 / sizes[places], (places, words)), (len(used), len(vectors)), np.float32)
    vectors = np.ascontiguousarray(vectors)
    for block in row_blocks(table[: len(used)]):
        table[used[block], : vectors.shape[1]] = shares[block] @ vectors
