"""Fitting a trained analyser's two sets of weights: those of single words, and then those of adjacent words."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count, pairwise

import numpy as np
from scipy.sparse import csr_array

from morphemb.context.lattice import LINE_END, Lattice
from morphemb.context.model import ContextModel
from morphemb.context.proposals import Proposal, Proposals
from morphemb.kernels.viterbi import SCORE_UNIT, SIZE, TEMPLATES
from morphemb.runtime.ragged import Ragged, offsets_of

# Chosen on held-out parts of Arabic, Hebrew and Turkish training files.
_STEPS, _RATE, _PENALTY = 60, 0.5, 4.0
_EPOCHS, _BATCH_TOKENS, _CONTEXT_RATE = 8, 400, 0.1
_SMALLEST_WEIGHT = 0.02


class WordRanker:
    """L2-regularised logistic regression over each word's proposals, fitted by AdaGrad."""

    def __init__(self, words: Iterable[Proposals]) -> None:
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self.proposals: list[list[Proposal]] = []
        ids, lengths = array("i"), array("i")
        for word in words:
            ids.extend(map(self._numbers.__getitem__, word.features))
            lengths.extend(word.sizes)
            self.proposals.append(word.items)
        offsets = offsets_of(lengths).astype(np.int32)
        self._matrix = csr_array((np.ones(len(ids), np.float32), np.frombuffer(ids, np.int32), offsets))

    def fit(self, right: Iterable[list[bool]], counts: np.ndarray) -> tuple[dict[str, float], list[list[float]]]:
        """The features' weights, and each word's scores. Several of a word's proposals may count as right."""
        sizes = np.fromiter(map(len, self.proposals), np.intp)
        weights = _regress(self._matrix, sizes, np.fromiter(chain.from_iterable(right), bool), counts).round(3)
        weights[np.abs(weights) < _SMALLEST_WEIGHT] = 0
        scores = (self._matrix @ weights.astype(np.float32)).tolist()
        named = {name: weight for name, weight in zip(self._numbers, weights.tolist(), strict=True) if weight}
        return named, [scores[start:stop] for start, stop in pairwise(offsets_of(sizes).tolist())]


def _regress(matrix: csr_array, sizes: np.ndarray, is_right: np.ndarray, counts: np.ndarray) -> np.ndarray:
    firsts = offsets_of(sizes)[:-1]
    # A word with no right proposal teaches nothing.
    importance = np.repeat(counts * np.logical_or.reduceat(is_right, firsts), sizes)

    def shares(values: np.ndarray) -> np.ndarray:
        return np.asarray(values / np.repeat(np.add.reduceat(values, firsts) + 1e-300, sizes))

    weights, squares = np.zeros(matrix.shape[1]), np.ones(matrix.shape[1])
    for _ in range(_STEPS):
        scores = (matrix @ weights.astype(np.float32)).astype(float)
        chances = np.exp(scores - np.repeat(np.maximum.reduceat(scores, firsts), sizes))
        errors = importance * (shares(chances * is_right) - shares(chances))
        gradient = matrix.T @ errors.astype(np.float32) - _PENALTY * weights
        squares += gradient**2
        weights += _RATE * gradient / np.sqrt(squares)
    return weights


def sampled_path(lattice: Lattice, words: np.ndarray, model: ContextModel, random: np.random.Generator) -> np.ndarray:
    """A likely row for each word: the best path after Gumbel noise is added to the scores, known as perturb-and-MAP."""

    def noise(each: Ragged) -> np.ndarray:
        return random.gumbel(0, SCORE_UNIT / np.log(10), len(each.values))

    return lattice.best_path_with(words, model.table, noise)


def _keys(lattice: Lattice, path: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Those of the pairs that begin at these places."""
    return np.concatenate([lattice.feature_keys(path[places], path[places + 1], k) for k in range(TEMPLATES)])


def fit_context(lattice: Lattice, words: np.ndarray, right: np.ndarray) -> ContextModel:
    """A linear-chain CRF on top of the rows' scores, by averaged AdaGrad, with a sampled path for the expectations.

    `words` begins and ends with a line end. `right` has each word's right row, or -1 if it has none.
    """
    random, is_ambiguous = np.random.default_rng(0), lattice.rows[words, SIZE] > 1
    empty = ContextModel(np.zeros(0, np.uint32), np.zeros(0, np.int16))
    # The model has the features of the right path, and of the wrong ones that are likely without it.
    places = np.flatnonzero(is_ambiguous[:-1] | is_ambiguous[1:])
    paths = [np.where(right < 0, words, right), *(sampled_path(lattice, words, empty, random) for _ in range(2))]
    keys = np.unique(np.concatenate([_keys(lattice, path, places) for path in paths]))
    if not len(keys):
        return empty
    model = ContextModel(keys, np.zeros(len(keys), np.int16))
    weights, squares, lateness = np.zeros(len(keys)), np.ones(len(keys)), np.zeros(len(keys))

    cuts = np.flatnonzero(~is_ambiguous)
    cuts = np.append(cuts[np.flatnonzero(np.diff(cuts // _BATCH_TOKENS, prepend=-1))], len(words) - 1)
    batches = list(pairwise(cuts.tolist()))
    order = np.concatenate([random.permutation(len(batches)) for _ in range(_EPOCHS)])
    for step, (start, stop) in enumerate(map(batches.__getitem__, order.tolist())):
        drawn = sampled_path(lattice, words[start : stop + 1], model, random)
        wanted = np.where(right[start : stop + 1] < 0, drawn, right[start : stop + 1])
        differs = wanted != drawn
        places = np.flatnonzero(differs[:-1] | differs[1:])
        found = np.concatenate([_keys(lattice, path, places) for path in (wanted, drawn)])
        ids = keys.searchsorted(found).clip(max=len(keys) - 1)
        signs = np.repeat([1.0, -1.0], len(found) // 2) * (keys[ids] == found)
        ids, owners = np.unique(ids, return_inverse=True)
        gradient = np.bincount(owners, signs, len(ids))
        squares[ids] += gradient**2
        change = _CONTEXT_RATE * gradient / np.sqrt(squares[ids])
        weights[ids] += change
        lateness[ids] += step * change
        model.table.weights[model.slots[ids]] = (SCORE_UNIT * weights[ids]).round()
    return ContextModel.of(keys, weights - lateness / len(order))


def with_line_ends(rows: np.ndarray, lengths: Sequence[int]) -> np.ndarray:
    return np.insert(rows, offsets_of(lengths), LINE_END).astype(np.int32)
