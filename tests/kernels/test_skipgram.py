import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from numba import njit
from oracles import skipgram as oracle
from scipy.stats import chisquare

from morphemb.embeddings.models.weights import InputTable, Weights, one_row_each
from morphemb.embeddings.objectives.skipgram import read_only
from morphemb.kernels.examples import (
    BLOCK,
    KeptTokens,
    Sampling,
    TokenStream,
    bound_contexts,
    draw_negatives,
    draws_until,
    subsample,
)
from morphemb.kernels.jobs import Jobs
from morphemb.kernels.sampling import CERTAIN, alias_table, below, random_bits
from morphemb.kernels.skipgram import Outputs, make_workspace, train_jobs
from morphemb.runtime.ragged import Ragged

KEY = np.uint64(12345)


def make_text(tokens, starts, keep):
    chances = (np.asarray(keep) * CERTAIN).astype(np.uint32)
    return TokenStream(
        read_only(np.asarray(tokens, np.int32)),
        read_only(np.asarray(starts, np.int64)),
        chances,
        np.arange(len(keep), dtype=np.int32),
    )


@njit
def choose_examples(text, targets, noise, start, stop, window, kept, draws):
    begin, own_stop, end = subsample(text, targets, KEY, start, stop, window, kept)
    if own_stop > window:
        bound_contexts(text, begin, end, window, kept)
    draw_negatives(noise, random_bits(KEY, -1 - start), len(draws), draws)
    return own_stop


@njit
def margin_of(block, window):
    return 1 + below(random_bits(random_bits(KEY, -1), -1 - block), window)


def plan_job(text, noise, start, stop, sampling):
    """The job's kept tokens, the indices of its own among them, and its draws."""
    window = sampling.window
    kept = KeptTokens(*np.zeros((5, stop - start + 2 * window + 1), np.int64))
    draws = np.zeros(draws_until((stop - start) // BLOCK + 1, sampling), np.int32)
    own_stop = choose_examples(text, np.arange(len(text.keep)), noise, start, stop, window, kept, draws)
    return kept, range(window, own_stop), draws


def planned_blocks(text, noise, sampling):
    """Each block's entries, output rows and weights, for one job over the whole text."""
    kept, own, draws = plan_job(text, noise, 0, len(text.tokens), sampling)
    entries, sentences = kept.input_ids[own], np.searchsorted(text.sentence_starts, kept.positions[own], "right")
    for number, start in enumerate(range(0, len(own), oracle.BLOCK)):
        block, drawn = range(len(own))[start : start + oracle.BLOCK], draws[: draws_until(number, sampling)]
        examples = oracle.block_examples(entries, sentences, block, margin_of(number, sampling.window), sampling, drawn)
        yield entries[block], *examples


def random_model(rng, entries, places, most_rows, cached=()):
    """`places` has each table's first column and width. Returns our weights and the oracle's copy."""
    recipes, tables, size = [[] for _ in range(entries)], [], 5 + 4 * most_rows
    for number, (column, width) in enumerate(places):
        lengths = rng.integers(1 + (most_rows > 1), most_rows + 1, entries)
        rows, shares = Ragged.from_lengths(lengths, rng.integers(size, size=lengths.sum())), 1 / lengths / len(places)
        tables.append(InputTable(size, width, rows, shares, column, spread=width**0.5))
        for entry, row in zip(rows.owners, rows.values, strict=True):
            recipes[entry].append((number, row, shares[entry], column))
    weights = Weights(tables, np.zeros(entries), 500.0 * np.isin(range(entries), cached), entries, rng)
    assert np.flatnonzero(weights.inputs.slots >= 0).tolist() == list(cached)
    weights.inputs.refresh_chances[:] = CERTAIN * (np.array(cached) % 2)
    weights.output_rows()[:] = rng.normal(size=weights.output_rows().shape) * 3 / weights.dim**0.5
    copies = [table.astype(float) for table in weights.tables], weights.output_rows().astype(float)
    return weights, oracle.Model(*copies, recipes, cached, [entry for entry in cached if entry % 2])


def run_one_job(weights, text, noise, sampling, rate, frozen=0):
    size, chances = len(text.tokens), np.uint32([0] * frozen + [CERTAIN])
    outputs = Outputs(weights.outputs, np.arange(len(text.keep), dtype=np.int32), noise, chances)
    jobs = Jobs(np.array([0]), np.array([size]), np.float32([rate]), np.array([KEY]))
    space = make_workspace(1, weights.inputs, sampling, size)
    return train_jobs(text, weights.inputs, outputs, sampling, jobs, space)[0]


@pytest.mark.parametrize(
    ("places", "most_rows", "window", "negative", "cached", "frozen"),
    [
        ([(0, 1)], 1, 1, 1, (), 0),
        ([(0, 16)], 1, 5, 5, (), 0),
        ([(0, 37)], 1, 3, 6, (), 2),
        ([(0, 300)], 1, 5, 5, (), 0),
        ([(0, 7), (7, 21)], 1, 2, 11, (), 0),
        ([(0, 150), (150, 150)], 1, 5, 5, (), 1),
        ([(0, 33)], 6, 4, 3, (), 0),
        ([(0, 5)], 80, 1, 2, (), 0),
        ([(0, 19), (19, 3)], 3, 12, 17, (), 0),
        ([(0, 40), (0, 40)], 5, 5, 5, (0, 1, 2, 5), 0),
    ],
)
def test_kernel_matches_the_numpy_oracle(places, most_rows, window, negative, cached, frozen):
    # With seven words, a block's inputs and outputs repeat all the time.
    rng, rate = np.random.default_rng(sum(places[-1])), 0.1 / negative / window
    weights, expected = random_model(rng, 7, places, most_rows, cached)
    text = make_text(rng.integers(7, size=70), [0, 1, 3, 44, 45, 70], [1, 1, 0.5, 1, 0, 1, 1])
    noise, sampling = alias_table(np.arange(1.0, 8)), Sampling(window, negative, 1 + window % 2)
    before = [table.copy() for table in (*expected.tables, expected.outputs)]
    blocks = list(planned_blocks(text, noise, sampling))
    expected_loss = sum(oracle.train_block(expected, *block, rate, range(frozen)) for block in blocks)
    for entry in cached:
        expected.refresh(entry)

    loss, pairs = run_one_job(weights, text, noise, sampling, rate, frozen)
    weights.refresh()

    assert loss == pytest.approx(expected_loss, rel=2e-3)
    assert pairs == pytest.approx(sum(block_weights.clip(0).sum() for *_, block_weights in blocks))
    actual = [*weights.tables, weights.output_rows()]
    for table, wanted, start in zip(actual, [*expected.tables, expected.outputs], before, strict=True):
        # What float16 rounds away is small beside what was learnt.
        np.testing.assert_allclose(table, wanted, atol=0.02 * np.abs(wanted - start).max())
    assert np.count_nonzero(weights.outputs) == expected.outputs.size, "the padding must stay zero"


@pytest.mark.parametrize(("dim", "negative"), [(3, 5), (17, 9)])
def test_a_small_step_is_the_gradient_by_finite_differences(dim, negative):
    rng, rate = np.random.default_rng(dim), 5e-4
    weights = Weights([InputTable(4, dim, one_row_each(np.arange(4)), spread=dim / 32)], *np.zeros((2, 4)), 4, rng)
    weights.output_rows()[:] = rng.normal(size=(4, dim)) / 2
    text, noise = make_text([0, 1, 2, 1, 3, 0, 2], [0, 4, 7], [1] * 4), alias_table(np.ones(4))
    blocks = list(planned_blocks(text, noise, Sampling(2, negative, 2)))
    before = np.array([weights.tables[0], weights.output_rows()], float)

    def total_loss(rows):
        return sum(oracle.pair_losses(rows[1][outputs] @ rows[0][inputs].T, w).sum() for inputs, outputs, w in blocks)

    nudges = np.eye(before.size).reshape(-1, *before.shape) * 1e-5
    gradient = np.reshape([total_loss(before + d) - total_loss(before - d) for d in nudges], before.shape) / 2e-5
    run_one_job(weights, text, noise, Sampling(2, negative, 2), rate)
    step = (np.array([weights.tables[0], weights.output_rows()]) - before) / rate
    step[1] /= oracle.OUTPUT_GAIN
    np.testing.assert_allclose(step, -gradient, atol=0.02 * np.abs(gradient).max())


def test_steps_under_the_precision_of_float16_add_up():
    rng = np.random.default_rng(0)
    weights = Weights([InputTable(2, 16, one_row_each(np.arange(2)))], *np.zeros((2, 2)), 3, rng)
    weights.tables[0][:], weights.outputs[:2] = np.tile([1, -1], 8), 1
    text = make_text(np.arange(20_000) % 2, range(0, 20_001, 2), [1, 1, 0])
    # Each token has one context, at a score of 0, and a negative that is zero.
    run_one_job(weights, text, alias_table(np.array([0, 0, 1.0])), Sampling(1, 1, 1), 6e-5, frozen=3)
    moved = weights.tables[0] - np.tile([1, -1], 8)
    # d(score)/dt = 16 * sigmoid(-score) integrates to score + exp(score) - 1 = 16 t.
    score = 16 * moved.mean(dtype=float)
    assert score + np.exp(score) - 1 == pytest.approx(16 * 10_000 * 6e-5 * 6 / 9, rel=0.2)


@pytest.mark.parametrize("features", ["", "+avx,+avx2,+fma,+f16c"])
def test_narrower_vector_units_give_the_same_results(features, tmp_path):
    from llvmlite.binding import get_host_cpu_features

    host = get_host_cpu_features()
    if not host.get("avx512f" if features else "avx"):
        pytest.skip("this processor has no wider unit than that")
    target = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "-k",
        "oracle or float16",
        Path(__file__).parent,
    ]
    result = subprocess.run(command, env={**os.environ, **target}, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("seed", range(5))
def test_contexts_are_the_kept_neighbours_in_the_sentence_wherever_jobs_end(seed):
    rng = np.random.default_rng(seed)
    starts = np.concatenate([[0], np.sort(rng.integers(500, size=30)), [500]])
    text, noise = make_text(rng.integers(4, size=500), starts, [1, 0.6, 0.1, 0]), alias_table(np.ones(4))
    kept, own, _ = plan_job(text, noise, 0, 500, Sampling(4, 1, 1))
    survivors, seen = kept.positions[own], []
    sentences = np.searchsorted(starts, survivors, "right")
    assert set(np.flatnonzero(text.tokens == 0)) <= set(survivors) <= set(np.flatnonzero(text.tokens != 3))

    for start, stop in pairwise([*range(0, 500, 1 + 7 * seed), 500]):
        kept, own, _ = plan_job(text, noise, start, stop, Sampling(4, 1, 1))
        for i in own:
            distances = np.abs(np.arange(len(survivors)) - len(seen))
            expected = survivors[(distances <= 4) & (sentences == sentences[len(seen)])]
            assert kept.positions[kept.first[i] : kept.last[i] + 1].tolist() == expected.tolist()
            seen.append(kept.positions[i])
    assert seen == survivors.tolist()


@pytest.mark.parametrize(("window", "negative"), [(1, 1), (5, 5), (9, 2)])
def test_expected_gradient_is_that_of_word2vecs_random_windows_and_negatives(window, negative):
    # With one-hot output rows and zero inputs, a token's step shows the weight that it gave to each word.
    size, lines, rate = 31, 3000, 1e-4
    weights = Weights(
        [InputTable(size, size + 1, one_row_each(np.arange(size)), spread=0)],
        *np.zeros((2, size)),
        size + 1,
        np.random.default_rng(0),
    )
    weights.output_rows()[:] = np.eye(size + 1) / 100
    text = make_text(np.tile(np.arange(size), lines), np.arange(lines + 1) * size, [1] * size)
    run_one_job(
        weights, text, alias_table(np.eye(size + 1)[-1]), Sampling(window, negative, 2), rate * 100, frozen=size + 1
    )
    given = weights.tables[0].astype(float) / (rate / 2 * lines)

    distances = np.abs(np.arange(size) - np.arange(size)[:, None])
    chances = np.mean([(distances > 0) & (distances <= radius) for radius in range(1, window + 1)], axis=0)
    np.testing.assert_allclose(given[:, :size], chances, atol=0.04)
    np.testing.assert_allclose(given[:, size], -negative * chances.sum(axis=1), rtol=0.05)


def test_draws_follow_their_distributions():
    size, weights = 60_000, np.array([50, 20, 10, 10, 5, 3, 1.5, 0.5])
    text = make_text(np.arange(size) % 2, [0, size], [1, 0.25, *[0] * 6])
    kept, own, draws = plan_job(text, alias_table(weights), 0, size, Sampling(5, 5, 2))

    assert np.count_nonzero(kept.input_ids[own]) / (size / 2) == pytest.approx(0.25, abs=0.01)
    assert chisquare(np.bincount(draws), weights / 100 * len(draws)).pvalue > 0.001


@pytest.mark.parametrize("seed", range(20))
def test_alias_table_holds_exactly_the_given_weights(seed):
    rng = np.random.default_rng(seed)
    weights = rng.zipf(1.5, rng.integers(1, 300)) ** 0.75
    chance, alias = alias_table(weights).T
    mass = chance / CERTAIN + np.bincount(alias, 1 - chance / CERTAIN, len(weights))
    np.testing.assert_allclose(mass / len(weights), weights / weights.sum(), rtol=1e-4, atol=1e-9)
