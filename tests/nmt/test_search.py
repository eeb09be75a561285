"""Beam search against exhaustive search and against a plain, one-sentence beam search."""

from itertools import product

import numpy as np
import pytest
import torch
from oracles.translator import plain_translator

from nmt.data.batches import as_matrix, number_units
from nmt.data.vocabulary import END
from nmt.decoding.loops import LoopGuard, repeats_itself
from nmt.decoding.scoring import UnitScorer
from nmt.decoding.search import Beam, BeamSearch
from nmt.models.embeddings.source import Sources
from nmt.ops.mode import Mode


@pytest.fixture(autouse=True)
def no_autograd():
    with torch.no_grad():
        yield


def search(model, sources, limits, *beam, margin=np.inf, exact=True, padded=False, loops=True):
    units, numbered = number_units(sources)
    batch = Sources(model.source.describe(units), torch.from_numpy(as_matrix(numbered)))
    mode, guard = Mode(model.output.weight.dtype, padded=padded), LoopGuard(torch.full((len(sources),), loops))
    scorer = UnitScorer(model, exact)
    return BeamSearch(model, scorer, batch, torch.tensor(limits), Beam(*beam, margin=margin), mode, guard).run()


def penalized(score, units, penalty):
    return score / ((5 + len(units) + 1) / 6) ** penalty


@pytest.mark.parametrize(("penalty", "kind"), [(0.0, "paper"), (3.0, "paper"), (1.0, "ours"), (1.0, "transformer")])
def test_a_wide_beam_equals_exhaustive_search(random_model, random_sentences, recipe, penalty, kind):
    settings = {"paper": {}, "ours": recipe, "transformer": {**recipe, "architecture": "transformer", "heads": 2}}
    model = random_model(target_words=2, scale=12, **settings[kind]).double()
    sources, limits = random_sentences(3, longest=4)[0], [3, 1, 4]
    plain = plain_translator(model)
    for source, limit, found in zip(sources, limits, search(model, sources, limits, 120, 6, penalty), strict=True):
        every = [list(units) for length in range(1, limit + 1) for units in product([0, 2, 3], repeat=length)]
        scored = [(penalized(plain.log_probability(source, units).item(), units, penalty), units) for units in every]
        expected = sorted(scored, reverse=True)[:6]
        assert [hypothesis.units for hypothesis in found] == [units for _, units in expected]
        assert [hypothesis.score for hypothesis in found] == pytest.approx([score for score, _ in expected])
        for hypothesis in found:
            assert hypothesis.attended == plain.predict(source, hypothesis.units)[1][:-1].argmax(1).tolist()


def plain_beam_search(plain, source, limit, beam):
    """Never stops early."""
    live, finished = [(0.0, [])], []
    while live:
        extended = [
            (score + step, [*units, unit])
            for score, units in live
            for unit, step in enumerate(plain.predict(source, units)[0][-1].tolist())
            if (len(units) > 0 if unit == END else len(units) < limit)
        ]
        best = sorted(extended, reverse=True)[:beam]
        finished += [(score, units[:-1]) for score, units in best if units[-1] == END]
        live = [(score, units) for score, units in best if units[-1] != END]
    return [units for _, units in sorted(finished, reverse=True)]


@pytest.mark.parametrize(("beam", "n_best"), [(1, 1), (3, 1), (4, 3)])
def test_a_narrow_beam_equals_plain_beam_search(random_model, random_sentences, beam, n_best):
    model = random_model(target_words=400, scale=14).double()
    model.output.weight[-1, END] += 4
    sources = random_sentences(6, seed=beam)[0]
    found = search(model, sources, [6] * 6, beam, n_best)
    on_a_gpus_path = search(model, sources, [6] * 6, beam, n_best, padded=True)
    assert [[each[1:] for each in best] for best in on_a_gpus_path] == [[each[1:] for each in best] for best in found]
    expected = [plain_beam_search(plain_translator(model), source, 6, beam)[:n_best] for source in sources]
    assert [[hypothesis.units for hypothesis in best] for best in found] == expected
    assert len({len(best[0]) for best in expected}) > 1


@pytest.mark.parametrize(
    ("architecture", "units"), [("lstm", "words"), ("lstm", "characters"), ("transformer", "composed")]
)
@pytest.mark.parametrize(("exact", "margin"), [(True, np.inf), (False, 3.0)])
def test_a_translation_does_not_depend_on_its_batch(random_model, random_sentences, architecture, units, exact, margin):
    model = random_model(target_words=300, hidden=32, scale=6, source_units=units, architecture=architecture)
    sources = random_sentences(40, longest=20)[0]
    limits = [3 + len(source) // 2 for source in sources]
    together = search(model, sources, limits, 5, margin=margin, exact=exact)
    assert len({tuple(best[0].units) for best in together}) > 12
    for source, limit, (expected,) in zip(sources, limits, together, strict=True):
        ((alone,),) = search(model, [source], [limit], 5, margin=margin, exact=exact)
        assert alone.units == expected.units


def test_the_default_search_is_close_to_the_exact_one(random_model, random_sentences):
    model, sources = random_model(target_words=300, hidden=32, scale=10), random_sentences(60)[0]
    exact, fast = (search(model, sources, [6] * 60, 5, exact=exact) for exact in (True, False))
    assert sum(first[0].units == second[0].units for first, second in zip(exact, fast, strict=True)) >= 57
    assert [best[0].score for best in fast] == pytest.approx([best[0].score for best in exact], abs=0.1)


def test_a_margin_of_nothing_is_greedy_search(random_model, random_sentences):
    model, sources = random_model(target_words=50, scale=8), random_sentences(20)[0]
    greedy, pruned, full = (
        [best[0].units for best in search(model, sources, [5] * 20, beam, margin=margin)]
        for beam, margin in [(1, np.inf), (5, 0.0), (5, np.inf)]
    )
    assert greedy == pruned != full


def test_with_a_margin_a_distant_limit_does_not_prolong_the_search(random_model, random_sentences, monkeypatch):
    model, sources, rows = random_model(target_words=50, scale=8), random_sentences(20)[0], []
    model.output.weight[-1, END] += 1
    step = model.step
    monkeypatch.setattr(model, "step", lambda *args: rows.append(len(args[1])) or step(*args))

    def work(limit):
        rows.clear()
        search(model, sources, [limit] * 20, 5, 1, 1.0, margin=3.0)
        return sum(rows)

    assert work(120) == work(60)


def has_a_loop(units):
    return any(
        all(units[end - back] == units[end - back - period] != 0 for back in range(max(3, period)))
        for period in range(1, 13)
        for end in range(period + max(3, period) - 1, len(units))
    )


@pytest.mark.parametrize("beam", [1, 4])
def test_only_loops_are_stopped(random_model, random_sentences, beam):
    model, sources = random_model(target_words=40, hidden=16, scale=8), random_sentences(40)[0]
    model.output.weight[-1, END] -= 5
    free, guarded = (search(model, sources, [3, 14] * 20, beam, loops=loops) for loops in (True, False))
    assert sum(has_a_loop(best[0].units) for best in free) > 3
    assert not any(has_a_loop(best[0].units) for best in guarded)
    assert [best[0].units for best in free[::2]] == [best[0].units for best in guarded[::2]]


@pytest.mark.parametrize(
    ("line", "repeats"),
    [
        ("a , a b", True),
        ("c a b d ! a b d !", True),
        ("a b , c , a", False),
        # A fifth of real sentences have a year, or some pair of words or clitics twice.
        ("ل+ ال+ بيت و+ ل+ ال+ ولد", False),
        ("a 2020", False),
    ],
)
def test_a_source_that_repeats_itself_may_be_translated_so(line, repeats):
    assert repeats_itself(line.split()) == repeats
