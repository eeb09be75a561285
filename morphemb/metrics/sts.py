"""Semantic textual similarity: how well the cosines of sentence vectors agree with people's ratings."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from morphemb.io.encodings import Encoding
from morphemb.io.tables import Columns
from morphemb.metrics.settings import SimilaritySettings
from morphemb.metrics.similarity import SimilarityScore, check_ratings, tied_cosines
from morphemb.metrics.similarity_pairs import RatedPairs, read_pairs
from morphemb.metrics.spearman import spearman
from morphemb.metrics.table_arguments import TableArgument
from morphemb.metrics.word_checks import check_coverage, known_share, mismatch
from morphemb.runtime.errors import MorphembError
from morphemb.vectors.bilingual import BilingualVectors
from morphemb.vectors.sentence_settings import PoolingSettings, SentenceMethod
from morphemb.vectors.vectors import Vectors

_PAIRS_PER_BATCH = 2048
_SAMPLE_SENTENCES = 200

_Encoder = Callable[[list[str]], np.ndarray]


def evaluate_sts(
    model: Vectors | BilingualVectors,
    pairs: TableArgument | RatedPairs,
    *,
    method: SentenceMethod = "tfidf",
    hashed_dim: int = PoolingSettings.hashed_dim,
    columns: Columns | None = None,
    encoding: Encoding = None,
    resamples: int = SimilaritySettings.resamples,
    seed: int = SimilaritySettings.seed,
) -> SimilarityScore:
    """Score a file of rated pairs of sentences, a DataFrame, or (sentence, sentence, rating) triples.

    With bilingual vectors, each column may be in either language. `method` and `hashed_dim` are those of
    `Vectors.sentence_vectors`, and apply where both sentences are in one language.
    """
    settings = SimilaritySettings(resamples=resamples, seed=seed)
    PoolingSettings(method, hashed_dim)
    if not isinstance(model, Vectors | BilingualVectors):
        raise MorphembError(f"Sentences are scored on Vectors, not on a {type(model).__name__}. Use morphemb.load.")
    lang = model.pipeline.lang if isinstance(model, Vectors) else None
    data = pairs if isinstance(pairs, RatedPairs) else read_pairs(pairs, lang, columns, encoding)
    check_ratings(data)
    first, second = (_side(model, data, column) for column in (0, 1))
    encoders: list[_Encoder]
    if isinstance(model, BilingualVectors) and first is not second:
        encoders = [partial(model.sentence_vectors, reverse=side is model.target) for side in (first, second)]
        pooling = "bilingual"
    else:
        encoders = [partial(first.sentence_vectors, method=method, hashed_dim=hashed_dim)] * 2
        pooling = f"tfidf+{hashed_dim}" if method == "tfidf" else method

    cosines, found = _pair_cosines(data, *encoders)
    covered = found[0] & found[1]
    check_coverage(covered, "pairs", data.name)
    correlation = spearman(np.array(data.ratings), cosines)
    if math.isnan(correlation):
        raise MorphembError(f"Every pair in {data.name} gets the same cosine, so there is no correlation.")
    sentences, pipeline = data.first + data.second, first.pipeline
    unknown = sorted({sentences[index] for index in np.flatnonzero(~found)})
    signed = (
        f"pooling:{pooling}|normalize:{pipeline.normalize}|scheme:{pipeline.scheme}"
        f"|case:{'lc' if pipeline.lowercase else 'mixed'}|bootstrap:{resamples}|seed:{seed}"
    )
    return SimilarityScore(correlation, data, cosines, covered, unknown, settings, signed)


def _side(model: Vectors | BilingualVectors, data: RatedPairs, column: int) -> Vectors:
    """The vectors for a column's language."""
    sentences = (data.first, data.second)[column]
    sample = " ".join(sentences[:: len(sentences) // _SAMPLE_SENTENCES + 1]).split()
    words = [word for word in sample if word.isalpha()] or sample
    if isinstance(model, BilingualVectors):
        model = max(model.source, model.target, key=lambda side: known_share(side, words))
    if words and (cause := mismatch(model, words)):
        raise MorphembError(
            f"Column {data.columns[column]} of {data.name} {cause}.\n"
            "Choose other --columns, or for pairs in two languages use a model from `train bilbowa`."
        )
    return model


def _pair_cosines(data: RatedPairs, first: _Encoder, second: _Encoder) -> tuple[np.ndarray, np.ndarray]:
    """Return each pair's cosine, and a mask [2, pairs] of the sentences that have a vector."""
    cosines, found = [], []
    for start in range(0, len(data.ratings), _PAIRS_PER_BATCH):
        batch = slice(start, start + _PAIRS_PER_BATCH)
        left, right = first(data.first[batch]), second(data.second[batch])
        cosines.append(tied_cosines(left, right))
        found.append([left.any(axis=1), right.any(axis=1)])
    return np.concatenate(cosines).astype(np.float64), np.concatenate(found, axis=1)
