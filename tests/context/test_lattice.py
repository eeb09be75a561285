"""The search, against one that tries every path."""

from itertools import product

import numpy as np
import pytest

from morphemb.context import lattice as lattice_module
from morphemb.context.lattice import LINE_END, Lattice
from morphemb.context.model import ContextModel
from morphemb.kernels import compiled_viterbi, viterbi
from morphemb.kernels.viterbi import SCORE, SIZE, TEMPLATES
from morphemb.languages.candidates import Analyses, Tag, only_candidates
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.ragged import offsets_of

TAGS = [Tag("NOUN", "Number=Sing"), Tag("NOUN", "Number=Plur"), Tag("VERB"), Tag("ADJ")]


@pytest.fixture(scope="module")
def problem():
    """Eight words with one to three candidates, and a small weight for most features of their pairs."""
    random, sizes = np.random.default_rng(0), [1, 2, 3, 2, 3, 1, 2, 3]
    count = sum(sizes)
    found = only_candidates(["x"] * count, Analyses.blank(count))
    columns = {"offsets": offsets_of(sizes), "costs": random.random(count) / 4, "tag_ids": random.integers(0, 4, count)}
    vars(found).update(columns, tags=TAGS, lexemes=list(random.choice(list("abcdef"), count)))
    lattice = Lattice()
    firsts = (found.offsets[:-1] + lattice.add(["x"] * len(sizes), found)).astype(np.int32)
    pairs = np.array(list(product(range(len(lattice)), repeat=2))).T
    keys = np.unique([lattice.feature_keys(*pairs, template) for template in range(TEMPLATES)])
    keys = keys[random.random(len(keys)) < 0.7]
    return lattice, firsts, ContextModel.of(keys, random.normal(0, 0.12, len(keys)))


def score(lattice, model, path):
    weights, path = dict(zip(model.keys.tolist(), model.weights.tolist(), strict=True)), np.array(path)
    keys = np.concatenate([lattice.feature_keys(path[:-1], path[1:], template) for template in range(TEMPLATES)])
    return lattice.rows[path, SCORE].sum() + sum(weights.get(key, 0) for key in keys.tolist())


def interpreted(*arguments):
    viterbi.best_path(*(item.data if isinstance(item, np.ndarray) else item for item in arguments))


@pytest.mark.parametrize("search", [interpreted, compiled_viterbi.best_path], ids=["interpreted", "compiled"])
def test_the_path_is_the_best_of_all(problem, search, monkeypatch):
    monkeypatch.setattr(lattice_module, "_best_path", search)
    (lattice, firsts, model), random, changed = problem, np.random.default_rng(1), 0
    for _ in range(12):
        words = np.array([LINE_END, *random.choice(firsts, 4), LINE_END], np.int32)
        every = product(*(range(word, word + lattice.rows[word, SIZE]) for word in words))
        found = lattice.best_path(words, model.table)
        assert score(lattice, model, found) == max(score(lattice, model, path) for path in every)
        changed += (found != words).any()
    assert changed > 6


@pytest.mark.parametrize("threads", [1, 2])
def test_blocks_may_be_cut_anywhere(problem, threads):
    (lattice, firsts, model), random = problem, np.random.default_rng(2)
    words = random.choice([LINE_END, *firsts], 300).astype(np.int32)
    whole = lattice.best_path(np.array([LINE_END, *words, LINE_END], np.int32), model.table)[1:-1]
    blocks = np.split(words, np.sort(random.integers(0, 300, 100)))
    assert np.concatenate(list(lattice.best_paths(blocks, model.table, threads))).tolist() == whole.tolist()


def test_a_run_without_end_is_cut(problem, monkeypatch):
    monkeypatch.setattr(lattice_module, "_LONGEST_RUN", 20)
    lattice, firsts, model = problem
    parts = list(lattice.best_paths([np.full(7, firsts[2])] * 30, model.table, 1))
    assert (sum(map(len, parts)), max(map(len, parts))) == (210, 21)


def test_a_word_alone_keeps_its_first_analysis(problem):
    lattice, firsts, model = problem
    words = np.insert(firsts, range(len(firsts) + 1), LINE_END)
    assert lattice.best_path(words, model.table).tolist() == words.tolist()


def test_keys_out_of_order_are_damage(problem, tmp_path):
    model = problem[2]
    ContextModel(model.keys[::-1], model.weights).save(tmp_path)
    with pytest.raises(MorphembError, match="out of order"):
        ContextModel.load(tmp_path)
