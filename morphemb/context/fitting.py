"""Fitting a trained analyser's two sets of weights: those of single words, and then those of adjacent words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count, pairwise

import numpy as np

from morphemb.context.lattice import LINE_END, Lattice
from morphemb.context.model import ContextModel
from morphemb.context.proposals import Proposal
from morphemb.kernels.viterbi import SCORE_UNIT, SIZE, TEMPLATES
from morphemb.runtime.ragged import Ragged, offsets_of

# Chosen on held-out parts of Arabic, Hebrew and Turkish training files.
_STEPS, _RATE, _PENALTY = 60, 0.5, 1.0
_EPOCHS, _BATCH_TOKENS, _CONTEXT_RATE = 8, 400, 0.1
_SMALLEST_WEIGHT = 0.02


def fit_word_weights(
    words: Sequence[list[Proposal]], right: Iterable[list[bool]], counts: np.ndarray
) -> dict[str, float]:
    """L2-regularised logistic regression over each word's proposals, by AdaGrad. Several may count as right."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    features = [proposal.features for proposals in words for proposal in proposals]
    ids = np.fromiter(map(numbers.__getitem__, chain.from_iterable(features)), np.intp)
    lengths, sizes = np.fromiter(map(len, features), np.intp), np.fromiter(map(len, words), np.intp)
    starts, firsts = offsets_of(lengths)[:-1], offsets_of(sizes)[:-1]
    is_right = np.fromiter(chain.from_iterable(right), bool)
    # A word with no right proposal teaches nothing.
    importance = np.repeat(counts * np.logical_or.reduceat(is_right, firsts), sizes)

    def shares(values: np.ndarray) -> np.ndarray:
        return np.asarray(values / np.repeat(np.add.reduceat(values, firsts) + 1e-300, sizes))

    weights, squares = np.zeros(len(numbers)), np.ones(len(numbers))
    for _ in range(_STEPS):
        scores = np.add.reduceat(weights[ids], starts)
        chances = np.exp(scores - np.repeat(np.maximum.reduceat(scores, firsts), sizes))
        errors = importance * (shares(chances * is_right) - shares(chances))
        gradient = np.bincount(ids, np.repeat(errors, lengths), len(weights)) - _PENALTY * weights
        squares += gradient**2
        weights += _RATE * gradient / np.sqrt(squares)
    return {name: round(w, 3) for name, w in zip(numbers, weights.tolist(), strict=True) if abs(w) >= _SMALLEST_WEIGHT}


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
