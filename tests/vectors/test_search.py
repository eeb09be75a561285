import numpy as np
import pytest

from morphemb.runtime.errors import MorphembError
from morphemb.vectors import cosine_index, projection, quantization
from morphemb.vectors.search import inverse_norms, top_k, unit_rows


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


def awkward_rows(kind, count, dim, generator):
    """Rows of very different lengths, with zero rows and near ties."""
    rows = generator.normal(size=(count, dim))
    if kind == "few directions":
        rows *= np.exp(-np.arange(dim) / 12)
    elif kind == "one large value":
        rows[:, 0] *= 60
    elif kind == "nearly alike":
        rows = 1 + rows / 100
    rows[1::2] = rows[::2] + rows[1::2] / 300
    rows[::500] = 0
    return (rows * np.exp(3 * generator.normal(size=(count, 1)))).astype(np.float32)


def assert_best(rankings, queries, matrix, k, bias):
    """The rows are distinct, their scores are true, and they are the highest that float64 finds."""
    units = matrix / np.maximum(np.linalg.norm(matrix.astype(float), axis=1, keepdims=True), 1e-300)
    every = queries @ units.T + (0 if bias is None else bias)
    rows, scores = (np.array(column) for column in zip(*rankings, strict=True))
    assert all(len(set(best)) == k for best in rows.tolist())
    np.testing.assert_allclose(scores, np.take_along_axis(every, rows, axis=1), atol=2e-6)
    np.testing.assert_allclose(scores, -np.sort(-every)[:, :k], atol=2e-6)


KINDS = ["even", "few directions", "one large value", "nearly alike"]


@pytest.mark.parametrize("kind", KINDS)
def test_the_8_bit_copy_keeps_within_its_bound(kind, monkeypatch):
    monkeypatch.setattr(quantization, "_THREAD_COST", 1000)
    monkeypatch.setattr(quantization, "_SHARD_VALUES", 20_000)
    monkeypatch.setattr(quantization, "_BLOCK_VALUES", 3000)
    monkeypatch.setattr(quantization, "thread_count", lambda _: 3)
    matrix = awkward_rows(kind, 1000, 131, np.random.default_rng(0))
    quantized = quantization.QuantizedRows(matrix, inverse_norms(matrix))
    for query, size in zip(unit_rows(matrix[:20]), [1, 160, 161, 998, 1000] * 4, strict=True):
        products, error = quantized.products(query, size)
        assert np.abs(products - unit_rows(matrix[:size]) @ query).max() <= error < 0.06


@pytest.mark.parametrize("kind", KINDS)
def test_a_single_query_is_exact_and_the_same_once_there_is_an_8_bit_copy(kind, monkeypatch):
    monkeypatch.setattr(cosine_index, "_MIN_QUANTIZED_VALUES", 1000)
    monkeypatch.setattr(cosine_index, "_MIN_GROUPED_SCORES", 2000)
    monkeypatch.setattr(cosine_index, "_FEW_CONTENDERS", 3)
    generator = np.random.default_rng(1)
    matrix, bias = awkward_rows(kind, 3000, 131, generator), generator.normal(0, 0.02, 3000).astype(np.float32)
    index, queries = cosine_index.CosineIndex(matrix), unit_rows(matrix[:20])
    first = [index.rank(query, 7) for query in queries]
    assert_best(first, queries, matrix, 7, None)
    assert_best([index.rank(query, 7, bias=bias) for query in queries], queries, matrix, 7, bias)
    assert_best([index.rank(query, 7, 900) for query in queries], queries, matrix[:900], 7, None)
    assert index._approximate is not None
    assert [index.rank(query, 7) for query in queries] == first


@pytest.mark.parametrize("kind", KINDS[1:])
@pytest.mark.parametrize("k", [1, projection.MAX_K])
def test_pruning_by_principal_directions_is_exact(kind, k, monkeypatch):
    # Otherwise a job this small would mostly go back to the plain search.
    monkeypatch.setattr(projection, "_GATHER_COST", 2)
    monkeypatch.setattr(projection, "_BOUNDS_PER_BLOCK", 1)
    generator = np.random.default_rng(2)
    matrix, bias = awkward_rows(kind, 1502, 100, generator), generator.normal(0, 0.02, 1502).astype(np.float32)
    bias[::3] = projection.EXCLUDED
    queries, scale = unit_rows(matrix[1:150]), inverse_norms(matrix)
    directions = projection.principal_directions(matrix, scale)
    for each in (None, bias):
        found = projection.pruned_top_k(queries, matrix, k, each, scale, directions)
        assert_best(zip(*found, strict=True), queries, matrix, k, each)
