"""The alignment kernel, against an HMM that lists every path."""

from itertools import product

import numpy as np
import pytest

from morphemb.kernels import alignment
from morphemb.kernels.alignment import Chances, TokenTypes, link_pairs, make_workspace, score_pairs

CHANCES, WIDTH = Chances(0.2, 0.05), 16


def jump(start, end):
    if end == start:
        return alignment._STAY + alignment._ANYWHERE
    return alignment._DECAY ** (abs(end - start) - 1) * (1 if end > start else alignment._BACK) + alignment._ANYWHERE


def every_path(emissions):
    """The total ratio, and the posterior of each link."""
    n, m = emissions.shape
    total, posteriors = 0, np.zeros((n, m + 1))
    for path in product([*range(m), -1], repeat=n):
        weight, place = 1, -1
        for i, j in enumerate(path):
            if j < 0:
                weight *= CHANCES.unexplained
            else:
                chance = jump(place, j) / sum(jump(place, other) for other in range(m))
                weight, place = weight * (1 - CHANCES.unexplained) * chance * emissions[i, j], j
        total += weight
        posteriors[range(n), path] += weight
    return total, posteriors[:, :m] / total


def side(rng, count):
    units = rng.normal(size=(count, WIDTH))
    units = (units / np.linalg.norm(units, axis=1, keepdims=True)).astype(np.float16)
    traits = np.zeros((count, 3), np.float32)
    traits[:, alignment.FACTOR] = rng.uniform(0.3, 1, count)
    return TokenTypes(units.view(np.uint16), traits, np.zeros(count, np.uint64))


@pytest.mark.parametrize(("n", "m"), [(1, 1), (1, 7), (3, 4), (4, 4), (5, 2)])
def test_scores_and_links_match_the_sum_over_paths(n, m):
    rng = np.random.default_rng(10 * n + m)
    source, target = side(rng, n), side(rng, m)
    xs, ys = (own.units.view(np.float16).astype(float) for own in (source, target))
    factors = source.traits[:, :1] * target.traits[:, 0]
    emissions = np.exp(alignment.SHARPNESS * xs @ ys.T) * factors + CHANCES.floor
    (forward_total, forward), (backward_total, backward) = every_path(emissions), every_path(emissions.T)
    arguments = (
        source,
        target,
        (np.arange(n, dtype=np.int32), np.arange(m, dtype=np.int32)),
        np.array([[[0, n], [0, m]]]),
    )

    scores = np.zeros((1, 2), np.float32)
    score_pairs(*arguments, CHANCES, make_workspace(WIDTH), scores)
    np.testing.assert_allclose(scores[0], np.log([forward_total, backward_total]), atol=2e-3)

    weights = [alignment._AGREEMENT * (other.T + alignment._DOUBT) for other in (backward, forward)]
    agreed = (every_path(emissions * weights[0])[1] + every_path(emissions.T * weights[1])[1].T) / 2
    for threshold in (0.1, 0.3, 0.7):
        links = np.zeros((n * m, 2), np.int64)
        count = link_pairs(*arguments, CHANCES, threshold, make_workspace(WIDTH), links)
        assert links[:count].tolist() == np.argwhere(agreed > threshold).tolist()
