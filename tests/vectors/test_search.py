import numpy as np
import pytest

from morphemb.runtime.errors import MorphembError
from morphemb.vectors.search import top_k, unit_rows


@pytest.mark.parametrize(("queries", "size", "k"), [(1, 50, 5), (530, 9000, 7), (3, 4, 10), (0, 5, 2), (2, 5, 0)])
def test_top_k_is_a_stable_sort_of_all_scores(queries, size, k):
    # Small whole numbers make scores exact, and ties common.
    generator = np.random.default_rng(size)
    left, right, bias, scale = (
        generator.integers(-4, 5, shape).astype(np.float32) for shape in [(queries, 5), (size, 5), size, size]
    )
    every = left @ right.T * scale + bias
    expected = np.argsort(-every, axis=1, kind="stable")[:, :k]
    indices, scores = top_k(left, right, k, bias, scale)
    np.testing.assert_array_equal(indices, expected)
    np.testing.assert_array_equal(scores, np.take_along_axis(every, expected, axis=1))


def test_zero_rows_stay_zero():
    np.testing.assert_allclose(unit_rows(np.array([[0.0, 0], [3, 4]])), [[0, 0], [0.6, 0.8]])


def test_nan_is_refused():
    with pytest.raises(MorphembError, match="NaN"):
        top_k(np.full((1, 2), np.nan), np.eye(2), 1)
