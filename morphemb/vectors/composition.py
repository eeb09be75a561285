"""How each model builds a vector for a token that is not in its vocabulary."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from morphemb.vectors.tables import LemmaTable, NgramTable

if TYPE_CHECKING:
    from morphemb.text.pipeline import Pipeline
    from morphemb.vectors.vectors import Vectors

# Below this many tokens, hashing in plain Python beats NumPy's cost per call.
_FEW_TOKENS = 8


def compose_unseen(vectors: Vectors, tokens: Sequence[str]) -> np.ndarray:
    """One row for each token; zeros where the model knows nothing of it."""
    if vectors.ngrams is None:
        composed = np.zeros((len(tokens), vectors.dim), np.float32)
    else:
        composed = ngram_means(vectors.ngrams, tokens)
    if vectors.lemmas is not None:
        composed[:, vectors.word_dim :] += lemma_rows(vectors.lemmas, vectors.pipeline, tokens)
    return composed


def ngram_means(table: NgramTable, tokens: Sequence[str]) -> np.ndarray:
    if len(tokens) == 1:
        return table.mean(tokens[0])[None]
    if 0 < len(tokens) < _FEW_TOKENS:
        return np.array([table.mean(token) for token in tokens])
    sums, counts = table.sums(tokens)
    sums /= np.maximum(counts, 1).astype(np.float32)[:, None]
    return sums


def lemma_rows(table: LemmaTable, pipeline: Pipeline, tokens: Sequence[str]) -> np.ndarray:
    """The row of the lemma that each token gets when it is analysed alone; zeros if that lemma was never seen."""
    rows = table.vocabulary.rows([token.lemma for token in pipeline.analyze_words(tokens)])
    result = np.zeros((len(tokens), table.matrix.shape[1]), np.float32)
    result[rows >= 0] = table.matrix[rows[rows >= 0]]
    return result
