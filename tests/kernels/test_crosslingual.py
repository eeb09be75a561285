import numpy as np
import pytest

from morphemb.embeddings.models.weights import InputTable, Weights, one_row_each
from morphemb.embeddings.objectives.skipgram import read_only
from morphemb.kernels.contrast import BATCH_TOKENS, DIAGONAL, SHARPNESS, contrast_pairs, make_batches
from morphemb.kernels.examples import TokenStream
from morphemb.kernels.jobs import Jobs
from morphemb.kernels.sampling import CERTAIN
from morphemb.kernels.sentence_means import pull_means
from morphemb.runtime.ragged import cut_spans

WORDS = 24
# Sides whose parts are cut at different places must still line up.
SHAPES = [([16], [16]), ([21], [21]), ([7, 14], [21]), ([3, 18], [17, 4])]


class Pairs:
    """Sentences of distinct words, so that each token has a row of its own."""

    def __init__(self, widths, lengths, keep=1):
        rng, own_rows = np.random.default_rng(0), one_row_each(np.arange(WORDS))
        self.tables = [
            Weights(
                [InputTable(WORDS, w, own_rows, 1, sum(side[:i]), w) for i, w in enumerate(side)],
                *np.zeros((2, WORDS)),
                1,
                rng,
            )
            for side in widths
        ]
        starts = np.cumsum([(0, 0), *lengths], axis=0)
        self.spans = np.stack([starts[:-1], starts[1:]], axis=2)
        tokens, everything = read_only(np.arange(WORDS, dtype=np.int32)), read_only(np.array([0, WORDS]))
        self.texts = tuple(
            TokenStream(tokens, everything, np.full(WORDS, CERTAIN * k, np.uint32), np.array(tokens)) for k in (1, keep)
        )
        self.inputs = tuple(tables.inputs for tables in self.tables)

    def rows(self):
        return np.array([np.hstack(tables.tables) for tables in self.tables], float)

    def jobs(self, rate):
        return Jobs(np.array([0]), np.array([len(self.spans)]), np.float32([rate]), np.uint64([7]))

    def padding_is_zero(self):
        return not any(side.padded_tables[-1][:, side.tables[-1].shape[1] :].any() for side in self.tables)


def gradient_of(loss, rows):
    nudges = np.eye(rows.size).reshape(-1, *rows.shape) * 1e-6
    return np.reshape([loss(rows + nudge) - loss(rows - nudge) for nudge in nudges], rows.shape) / 2e-6


@pytest.mark.parametrize("widths", SHAPES)
def test_mean_step_is_the_papers_gradient_times_half_the_sentence_length(widths):
    pairs = Pairs(widths, [(3, 5), (8, 1)])
    before = pairs.rows()

    def loss(rows):
        return sum(((rows[0, a:b].mean(0) - rows[1, c:d].mean(0)) ** 2).sum() for (a, b), (c, d) in pairs.spans)

    scale = np.zeros((2, WORDS, 1))
    for pair in pairs.spans:
        for side, (start, stop) in enumerate(pair):
            scale[side, start:stop] = (stop - start) / 2

    ((total, count),) = pull_means(pairs.texts, pairs.inputs, pairs.spans, pairs.jobs(0.1), 1)

    assert (total, count) == (pytest.approx(loss(before), rel=1e-5), 2)
    np.testing.assert_allclose(pairs.rows() - before, -0.1 * scale * gradient_of(loss, before), atol=1e-3)
    assert pairs.padding_is_zero()


@pytest.mark.parametrize("widths", SHAPES)
def test_contrast_step_is_the_gradient_times_the_norm(widths):
    pairs = Pairs(widths, [(3, 5), (8, 1), (4, 7)])
    weights = tuple(np.random.default_rng(side).uniform(0.2, 1, WORDS).astype(np.float32) for side in range(2))
    before = pairs.rows()
    lengths = np.diff(pairs.spans)[:, :, 0].T
    pair_of = [np.repeat(range(3), side) for side in lengths]
    place = [np.concatenate([(np.arange(n) + 0.5) / n for n in side]) for side in lengths]
    near = (pair_of[0][:, None] == pair_of[1]) / (1 + (DIAGONAL * (place[0][:, None] - place[1])) ** 2)

    def loss(rows):
        units = rows / np.linalg.norm(rows, axis=2, keepdims=True)
        links = np.exp(SHARPNESS * units[0, :15] @ units[1, :13].T) * np.outer(weights[0][:15], weights[1][:13])
        return -sum(np.log((near * links).sum(axis) / links.sum(axis)).sum() for axis in (0, 1))

    batches = make_batches(1, pairs.inputs)
    ((total, count),) = contrast_pairs(pairs.texts, pairs.inputs, weights, pairs.spans, pairs.jobs(0.5), batches)

    assert (total, count) == (pytest.approx(loss(before), rel=1e-4), 28)
    expected = -0.5 * gradient_of(loss, before) * np.linalg.norm(before, axis=2, keepdims=True) / SHARPNESS
    np.testing.assert_allclose(pairs.rows() - before, expected, atol=0.01 * np.abs(expected).max())
    assert pairs.padding_is_zero()


def test_a_pair_that_subsampling_empties_on_one_side_moves_nothing():
    pairs = Pairs(SHAPES[0], [(3, 5), (8, 1)], keep=0)
    before, weights = pairs.rows(), (np.ones(WORDS, np.float32),) * 2
    pull_means(pairs.texts, pairs.inputs, pairs.spans, pairs.jobs(0.1), 1)
    contrast_pairs(pairs.texts, pairs.inputs, weights, pairs.spans, pairs.jobs(0.1), make_batches(1, pairs.inputs))
    np.testing.assert_array_equal(pairs.rows(), before)


@pytest.mark.parametrize("threads", [2, 5])
def test_pairs_stay_aligned_at_any_thread_count(threads):
    lengths = [(1, 4), (5, 1), (2, 2), (6, 3), (3, 7), (4, 4)]
    one, many = Pairs(SHAPES[1], lengths), Pairs(SHAPES[1], lengths)
    pull_means(one.texts, one.inputs, one.spans, one.jobs(0.1), 1)
    a_job_a_pair = Jobs(np.arange(6), np.arange(1, 7), np.full(6, 0.1, np.float32), np.full(6, 7, np.uint64))
    pull_means(many.texts, many.inputs, many.spans, a_job_a_pair, threads)
    np.testing.assert_array_equal(one.rows(), many.rows())


@pytest.mark.parametrize("seed", range(5))
def test_cutting_long_pairs_loses_no_token(seed):
    lengths = np.random.default_rng(seed).integers(1, 5 * BATCH_TOKENS, (40, 2))
    starts = np.cumsum([(0, 0), *lengths], axis=0)
    pieces = cut_spans(np.stack([starts[:-1], starts[1:]], axis=2), BATCH_TOKENS)[0]
    assert np.diff(pieces).max() <= BATCH_TOKENS
    np.testing.assert_array_equal(pieces[1:, :, 0], pieces[:-1, :, 1])
    assert set(map(tuple, starts)) <= {(0, 0), *map(tuple, pieces[:, :, 1])}
