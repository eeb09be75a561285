import os
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from oracles.skipgram import train_sentence, window_loss
from scipy.stats import chisquare

from morphemb.embeddings.models.tables import Part, RowLists, Tables
from morphemb.embeddings.objectives.skipgram import read_only
from morphemb.kernels.examples import Plan, Text, choose_negatives, choose_targets, choose_windows, subsample
from morphemb.kernels.sampling import CERTAIN, alias_table
from morphemb.kernels.skipgram import Jobs, Outputs, make_workspace, train_jobs

KEY = np.uint64(12345)


def make_text(tokens, starts, keep):
    chances = (np.asarray(keep) * CERTAIN).astype(np.uint32)
    return Text(read_only(np.asarray(tokens, np.int32)), read_only(np.asarray(starts, np.int64)), chances)


def plan_job(text, noise, start, stop, window, negatives):
    """The job's plan, and the indices of its own tokens in it."""
    size = stop - start + 2 * window + 1
    plan = Plan(*np.zeros((5, size), np.int64), np.zeros((size, 1 + negatives), np.int32))
    begin, own_stop, end = subsample(text, KEY, start, stop, window, plan)
    if own_stop > window:
        choose_windows(text, KEY, begin, end, window, plan)
        choose_targets(np.arange(len(text.keep), dtype=np.int32), begin, end, window, plan)
        choose_negatives(noise, ~KEY, window, own_stop, plan)
    return plan, range(window, own_stop)


def random_model(rng, entries, widths, most_rows):
    recipes, parts = [[] for _ in range(entries)], []
    for width in widths:
        lengths = rng.integers(1, most_rows + 1, entries)
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        rows, weights = rng.integers(9, size=offsets[-1]), np.repeat(1 / lengths, lengths).astype(np.float32)
        parts.append(Part(width, 9, RowLists(offsets, rows, weights), spread=width**0.5))
        for recipe, start, stop in zip(recipes, offsets, offsets[1:], strict=False):
            recipe.append(list(zip(rows[start:stop], weights[start:stop].astype(float), strict=True)))
    tables = Tables(parts, entries, rng)
    for column, width in zip(tables.inputs.columns, widths, strict=False):
        tables.outputs[:, column : column + width] = rng.normal(size=(entries, width))
    return tables, recipes


def run_one_job(tables, text, noise, window, negatives, rate):
    size = len(text.tokens)
    outputs = Outputs(tables.outputs, np.arange(len(text.keep), dtype=np.int32), noise)
    jobs = Jobs(np.array([0]), np.array([size]), np.float32([rate]), np.array([KEY]))
    space = make_workspace(1, tables.outputs.shape[1], window, negatives, size)
    return train_jobs(text, tables.inputs, outputs, jobs, space)[0]


@pytest.mark.parametrize(
    ("widths", "most_rows", "window", "negatives"),
    [
        ([1], 1, 1, 1),
        ([16], 1, 5, 5),
        ([37], 1, 3, 6),
        ([300], 1, 5, 5),
        ([7, 21], 1, 2, 11),
        ([150, 150], 1, 5, 5),
        ([33], 6, 4, 3),
        ([5], 80, 1, 2),
        ([19, 3], 3, 12, 17),
    ],
)
def test_kernel_matches_the_numpy_oracle(widths, most_rows, window, negatives):
    # With seven words, negatives repeat and hit the target all the time.
    rng = np.random.default_rng(sum(widths))
    tables, recipes = random_model(rng, 7, widths, most_rows)
    text = make_text(rng.integers(7, size=60), [0, 60], [1, 1, 0.5, 1, 0, 1, 1])
    noise = alias_table(np.arange(1.0, 8))
    expected_tables, expected_outputs = [t.astype(float) for t in tables.parts], tables.output_rows().astype(float)
    plan, own = plan_job(text, noise, 0, 60, window, negatives)
    radii = [max(i - plan.first[i], plan.last[i] - i) for i in own]
    drawn = plan.outputs[own].tolist()
    expected_loss = train_sentence(
        expected_tables, recipes, expected_outputs, plan.entries[own], radii, drawn, window, 0.01
    )

    loss, pairs = run_one_job(tables, text, noise, window, negatives, 0.01)

    assert loss == pytest.approx(expected_loss, rel=1e-4)
    assert pairs == (plan.last - plan.first)[own].sum()
    for actual, expected in zip(
        [*tables.parts, tables.output_rows()], [*expected_tables, expected_outputs], strict=True
    ):
        np.testing.assert_allclose(actual, expected, atol=1e-4)
    assert np.count_nonzero(tables.outputs) == expected_outputs.size, "the padding must stay zero"


@pytest.mark.parametrize(("dim", "negatives"), [(3, 5), (17, 9)])
def test_a_small_step_is_the_gradient_by_finite_differences(dim, negatives):
    rng, rate = np.random.default_rng(dim), 2e-4
    tables = Tables([Part(dim, 4, RowLists.single(np.arange(4)), spread=dim / 2)], 4, rng)
    tables.outputs[:, :dim] = rng.normal(size=(4, dim)) / 2
    text, noise = make_text([0, 1, 2, 1, 3, 0, 2], [0, 4, 7], [1] * 4), alias_table(np.ones(4))
    plan, own = plan_job(text, noise, 0, 7, 2, negatives)
    before = np.array([tables.parts[0], tables.output_rows()], float)

    def total_loss(weights):
        total = 0
        for i in own:
            near = [plan.entries[j] for j in range(plan.first[i], plan.last[i] + 1) if j != i]
            target, *drawn = plan.outputs[i]
            rows = [target] + [row for row in drawn if row != target]
            total += window_loss(weights[0][near], weights[1][rows], np.arange(len(rows)) == 0)
        return total

    nudges = np.eye(before.size).reshape(-1, *before.shape) * 1e-5
    gradient = np.reshape([total_loss(before + d) - total_loss(before - d) for d in nudges], before.shape) / 2e-5
    run_one_job(tables, text, noise, 2, negatives, rate)
    step = (np.array([tables.parts[0], tables.output_rows()]) - before) / rate
    np.testing.assert_allclose(step, -gradient, atol=0.01 * np.abs(gradient).max())


@pytest.mark.parametrize("features", ["", "+avx,+avx2,+fma"])
def test_narrower_vector_units_give_the_same_results(features, tmp_path):
    from llvmlite.binding import get_host_cpu_features

    if not all(get_host_cpu_features().get(name[1:]) for name in features.split(",") if name):
        pytest.skip("this processor cannot run that code")
    target = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__, "-k", "numpy_oracle"]
    result = subprocess.run(command, env={**os.environ, **target}, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("seed", range(5))
def test_windows_stay_in_their_sentence_wherever_jobs_end(seed):
    rng = np.random.default_rng(seed)
    starts = np.concatenate([[0], np.sort(rng.integers(500, size=30)), [500]])
    text, noise = make_text(rng.integers(4, size=500), starts, [1, 0.6, 0.1, 0]), alias_table(np.ones(4))

    def windows(bounds):
        found = {}
        for start, stop in pairwise(bounds):
            plan, own = plan_job(text, noise, start, stop, 4, 1)
            found |= {plan.positions[i]: plan.positions[plan.first[i] : plan.last[i] + 1].tolist() for i in own}
        return found

    whole = windows([0, 500])
    assert whole == windows([*range(0, 500, 1 + 7 * seed), 500])
    assert all(len(set(np.searchsorted(starts, window, "right"))) == 1 for window in whole.values())
    assert set(np.flatnonzero(text.tokens == 0)) <= set(whole) <= set(np.flatnonzero(text.tokens != 3))


def test_draws_follow_their_distributions():
    size, weights = 60_000, np.array([50, 20, 10, 10, 5, 3, 1.5, 0.5])
    text = make_text(np.arange(size) % 2, [0, size], [1, 0.25, *[0] * 6])
    plan, own = plan_job(text, alias_table(weights), 0, size, 5, 5)

    assert np.count_nonzero(plan.entries[own]) / (size / 2) == pytest.approx(0.25, abs=0.01)
    assert chisquare(np.bincount((plan.last[own] - own)[:-5])[1:]).pvalue > 0.001
    shares = np.bincount(plan.outputs[own, 1:].ravel()) / (5 * len(own))
    np.testing.assert_allclose(shares, weights / 100, atol=0.008)


def test_a_token_does_not_meet_one_draw_twice():
    text = make_text(np.zeros(2000), [0, 2000], [1])
    plan, own = plan_job(text, alias_table(np.ones(2_000_000)), 0, 2000, 20, 3)
    met = [plan.outputs[i : i + 41, 1:].ravel() for i in own[:-41:41]]
    assert sum(len(rows) - len(set(rows)) for rows in met) <= 1


@pytest.mark.parametrize("seed", range(20))
def test_alias_table_holds_exactly_the_given_weights(seed):
    rng = np.random.default_rng(seed)
    weights = rng.zipf(1.5, rng.integers(1, 300)) ** 0.75
    chance, alias = alias_table(weights).T
    mass = chance / CERTAIN + np.bincount(alias, 1 - chance / CERTAIN, len(weights))
    np.testing.assert_allclose(mass / len(weights), weights / weights.sum(), rtol=1e-4, atol=1e-9)
