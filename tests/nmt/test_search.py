"""Beam search against exhaustive search and against a plain, one-sentence beam search."""

from itertools import product

import numpy as np
import pytest
import torch
from oracles.translator import PlainTranslator

from nmt.scoring import BatchScorer, SearchWeights
from nmt.search import beam_search
from nmt.vocabulary import END


@pytest.fixture(autouse=True)
def no_autograd():
    with torch.no_grad():
        yield


def search(network, sources, limits, beam, n_best=1, penalty=0.0, margin=np.inf, exact=True):
    scorer = BatchScorer(SearchWeights(network, exact), sources)
    return beam_search(scorer, np.array(limits), beam, n_best, penalty, margin)


def penalized(score, units, penalty):
    return score / ((5 + len(units) + 1) / 6) ** penalty


@pytest.mark.parametrize(("penalty", "ours"), [(0.0, False), (3.0, False), (1.0, True)])
def test_a_wide_beam_equals_exhaustive_search(random_network, random_sentences, recipe, penalty, ours):
    network = random_network(target_words=2, scale=12, **recipe if ours else {}).double()
    sources, limits = random_sentences(3, longest=4)[0], [3, 1, 4]
    plain = PlainTranslator(network)
    for source, limit, found in zip(sources, limits, search(network, sources, limits, 120, 6, penalty), strict=True):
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
def test_a_narrow_beam_equals_plain_beam_search(random_network, random_sentences, beam, n_best):
    network = random_network(target_words=400, scale=14).double()
    network.output.weight[-1, END] += 4
    sources = random_sentences(6, seed=beam)[0]
    found = search(network, sources, [6] * 6, beam, n_best)
    expected = [plain_beam_search(PlainTranslator(network), source, 6, beam)[:n_best] for source in sources]
    assert [[hypothesis.units for hypothesis in best] for best in found] == expected
    assert len({len(best[0]) for best in expected}) > 1


@pytest.mark.parametrize("units", ["words", "characters", "composed"])
@pytest.mark.parametrize(("exact", "margin"), [(True, np.inf), (False, 3.0)])
def test_a_translation_does_not_depend_on_its_batch(random_network, random_sentences, units, exact, margin):
    network = random_network(target_words=300, hidden=32, scale=6, source_units=units)
    sources = random_sentences(40, longest=20)[0]
    limits = [3 + len(source) // 2 for source in sources]
    together = search(network, sources, limits, 5, margin=margin, exact=exact)
    assert len({tuple(best[0].units) for best in together}) > 12
    for source, limit, (expected,) in zip(sources, limits, together, strict=True):
        ((alone,),) = search(network, [source], [limit], 5, margin=margin, exact=exact)
        assert alone.units == expected.units


def test_the_default_search_is_close_to_the_exact_one(random_network, random_sentences):
    network, sources = random_network(target_words=300, hidden=32, scale=10), random_sentences(60)[0]
    exact, fast = (search(network, sources, [6] * 60, 5, exact=exact) for exact in (True, False))
    assert sum(first[0].units == second[0].units for first, second in zip(exact, fast, strict=True)) >= 57
    assert [best[0].score for best in fast] == pytest.approx([best[0].score for best in exact], abs=0.1)


def test_a_margin_of_nothing_is_greedy_search(random_network, random_sentences):
    network, sources = random_network(target_words=50, scale=8), random_sentences(20)[0]
    greedy, pruned, full = (
        [best[0].units for best in search(network, sources, [5] * 20, beam, margin=margin)]
        for beam, margin in [(1, np.inf), (5, 0.0), (5, np.inf)]
    )
    assert greedy == pruned != full
