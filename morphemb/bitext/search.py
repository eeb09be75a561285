"""Each sentence's nearest sentences in the other text: exactly where that is quick, and otherwise with faiss."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from morphemb.bitext.aligner import Aligner, Sides
from morphemb.bitext.approximate import ApproximateIndex, spread, training_rows
from morphemb.runtime.progress import progress_bar
from morphemb.vectors.search import top_k, unit_rows
from morphemb.vectors.shared_space import whitening

NEIGHBORS = 8
# From queries to the lines and the cosines of their nearest sentences.
Search = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

# An index repays its training only if both texts have more sentences than this.
_MOST_EXACT = 20_000
_BLOCK = 1 << 15
_SAMPLED_SENTENCES = 20_000
# The mean and the variances of fewer sentences would be mostly those of the sentences' own topics.
_PRIOR_SENTENCES = 50
_PROBES = 48


class SentenceSpace:
    """The two texts' sentence vectors, less what all of a text's sentences share. They are computed when needed."""

    def __init__(self, aligner: Aligner, tokens: Sides) -> None:
        self._aligner, self._tokens = aligner, tokens
        self.sizes = len(tokens[0]), len(tokens[1])
        samples = [self._pooled(side, spread(size, _SAMPLED_SENTENCES)) for side, size in enumerate(self.sizes)]
        self._means = [sample.sum(axis=0) / (len(sample) + _PRIOR_SENTENCES) for sample in samples]
        self._whitening = whitening(np.vstack([own - mean for own, mean in zip(samples, self._means, strict=True)]))

    def vectors(self, side: int, lines: np.ndarray) -> np.ndarray:
        return unit_rows((self._pooled(side, lines) - self._means[side]) @ self._whitening)

    def blocks(self, side: int) -> Iterator[np.ndarray]:
        size = self.sizes[side]
        return (self.vectors(side, np.arange(start, min(start + _BLOCK, size))) for start in range(0, size, _BLOCK))

    def _pooled(self, side: int, lines: np.ndarray) -> np.ndarray:
        return self._aligner.sentence_vectors(side, self._tokens[side].take(lines))


def nearest(space: SentenceSpace, side: int, threads: int, progress: bool) -> tuple[np.ndarray, np.ndarray]:
    """For each sentence of a side, the NEIGHBORS nearest of the other side and their cosines. A missing one is -1."""
    found, is_small = [], min(space.sizes) <= _MOST_EXACT
    with progress_bar("Searching", space.sizes[side], "sentences", progress) as advance:
        search = exact_search(space, 1 - side) if is_small else approximate_search(space, 1 - side, threads)
        for queries in space.blocks(side):
            found.append(search(queries))
            advance(len(queries))
    return np.vstack([lines for lines, _ in found]), np.vstack([cosines for _, cosines in found])


def exact_search(space: SentenceSpace, side: int) -> Search:
    def search(queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found = [top_k(queries, block, NEIGHBORS) for block in space.blocks(side)]
        lines = np.hstack([own + number * _BLOCK for number, (own, _) in enumerate(found)])
        cosines = np.hstack([own for _, own in found])
        best = np.argsort(-cosines, axis=1, kind="stable")[:, :NEIGHBORS]
        return np.take_along_axis(lines, best, 1), np.take_along_axis(cosines, best, 1)

    return search


def approximate_search(space: SentenceSpace, side: int, threads: int) -> Search:
    size = space.sizes[side]
    index = ApproximateIndex(space.vectors(side, training_rows(size)), space.blocks(side), size, _PROBES, threads)
    return partial(index.search, k=NEIGHBORS)
