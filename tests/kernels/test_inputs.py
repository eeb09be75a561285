import numpy as np

from morphemb.embeddings.models.weights import InputTable, Weights, one_row_each, update_chances
from morphemb.kernels.halves import narrow, widen
from morphemb.runtime.ragged import Ragged


def relatives(count, uses):
    """Words that each have a row of their own, and share five."""
    shared = Ragged.from_lengths([5] * count, np.tile(np.arange(5), count))
    tables = [InputTable(count, 16, one_row_each(np.arange(count)), 1 / 6), InputTable(5, 16, shared, 1 / 6)]
    return Weights(tables, *np.full((2, count), float(uses)), 1, np.random.default_rng(0))


def test_every_float16_converts_as_numpy_does():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    halves = halves[np.isfinite(halves)].reshape(-1, 16)
    np.testing.assert_array_equal(widen(halves), halves.astype(np.float32))
    back = np.empty_like(halves)
    narrow(widen(halves) * np.float32(1 + 2**-13), back)
    np.testing.assert_array_equal(back, halves)


def test_relatives_that_learnt_the_same_thing_do_not_add_it_up():
    weights, words = relatives(20, uses=100), np.arange(20)
    before = weights.compose(words)
    weights.inputs.cache[:] += 1
    weights.refresh()
    # The plain sum would move each by 1 + 19 * 5 / 6.
    np.testing.assert_allclose(weights.compose(words) - before, 1, atol=0.2)


def test_a_cached_word_ends_with_its_trained_vector_and_leaves_the_shared_rows():
    weights = relatives(20, uses=100)
    weights.inputs.cache[:] += np.random.default_rng(1).normal(size=(20, 16))
    trained, shared = weights.inputs.cache.copy(), weights.tables[1].copy()
    weights.end_cache()
    np.testing.assert_allclose(weights.compose(np.arange(20)), trained, atol=0.005)
    np.testing.assert_array_equal(weights.tables[1], shared)


def test_rare_words_are_not_cached_and_rare_rows_keep_every_update():
    assert len(relatives(20, uses=2).inputs.cache) == 0
    np.testing.assert_allclose(update_chances(np.array([5, 1e5, 1e7]), 1e8, 0.01), [1, 1, 0.1])
