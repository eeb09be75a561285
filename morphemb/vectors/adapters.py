"""Vectors as gensim's and torch's own objects. Neither library is imported before it is asked for."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from morphemb.runtime.errors import MorphembError
from morphemb.vectors.data import VectorData
from morphemb.vectors.formats.fasttext_binary import input_rows, keeps_ngrams

if TYPE_CHECKING:
    import torch


def as_gensim(vectors: VectorData, compose: bool) -> Any:
    try:
        from gensim.models import KeyedVectors
        from gensim.models.fasttext import FastTextKeyedVectors
    except ImportError:
        raise MorphembError("to_gensim() needs gensim. Run: pip install gensim") from None

    if compose and (ngrams := vectors.ngrams) is not None and keeps_ngrams(vectors):
        keyed = FastTextKeyedVectors(vectors.dim, ngrams.min_n, ngrams.max_n, ngrams.buckets)
        keyed.vectors_vocab = np.array(input_rows(vectors, ngrams, slice(None)), np.float32)
        keyed.vectors_ngrams = np.zeros((ngrams.buckets, vectors.dim), np.float32)
        keyed.vectors_ngrams[ngrams.bucket_ids] = ngrams.matrix
    else:
        keyed = KeyedVectors(vectors.dim)
    keyed.index_to_key, keyed.key_to_index = list(vectors.words), dict(vectors.index)
    keyed.next_index = len(vectors)
    keyed.vectors = np.array(vectors.matrix, order="C")
    keyed.expandos["count"] = np.array(vectors.counts)
    return keyed


def as_torch(vectors: VectorData, freeze: bool) -> torch.nn.Embedding:
    import torch

    weights = torch.from_numpy(np.array(vectors.matrix, order="C"))
    embedding: torch.nn.Embedding = torch.nn.Embedding.from_pretrained(weights, freeze=freeze)
    return embedding
