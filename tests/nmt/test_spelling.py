"""The cost of made-up and doubled words, against a count made on the strings themselves."""

from itertools import pairwise

import numpy as np
import pytest
import torch

import nmt
from morphemb.text.pipeline import Pipeline
from nmt.data.vocabulary import END, RESERVED, UNKNOWN, Side, UnitVocabulary
from nmt.decoding.spelling import SpellingGuard, Spellings

PIECES = ["▁", "▁a", "▁A", "▁ab", "▁ك", "a", "b", "ba", "ß", "😀"]
WORDS = ["a", "Ab", "abba", "bß", "ك😀", "aba" * 30]
DEFAULT = {"preset": "default", "lemmas": False, "target_dim": 0, "bpe_merges": 6, "layers": 1}


def charged(sentences, may_loop):
    """The hypotheses change places at each step, as they do in a beam."""
    spellings = Spellings(Side(Pipeline("en"), UnitVocabulary(PIECES), words=WORDS), torch.device("cpu"))
    guard, totals = SpellingGuard(spellings, torch.tensor(may_loop), 2.0), torch.zeros(len(sentences))
    order, random = torch.arange(len(sentences)), torch.Generator().manual_seed(0)
    for units in torch.tensor([[*sentence, END] for sentence in sentences]).T:
        scores = torch.zeros(len(order), 1)
        guard.adjust(units[order, None], scores, None)
        totals[order] -= scores[:, 0] / 2
        parents = torch.randperm(len(order), generator=random)
        order = order[parents]
        guard.extend(parents, units[order])
    return totals.tolist()


def faults(units, may_loop):
    text = "".join(" copy" if unit == UNKNOWN else PIECES[unit - RESERVED].replace("▁", " ") for unit in units)
    words, known = text.casefold().split(" ")[1:], [word.casefold() for word in WORDS]
    doubled = sum(first == second and second in known for first, second in pairwise(words))
    return sum(word not in [*known, "copy"] for word in words) + (0 if may_loop else doubled)


def test_each_made_up_or_doubled_word_costs_once_however_it_is_split():
    random = np.random.default_rng(0)
    sentences = random.choice([UNKNOWN, *range(RESERVED, RESERVED + len(PIECES))], (3000, 6))
    sentences[:, 0] = random.integers(RESERVED, RESERVED + 5, len(sentences))
    may_loop = (random.random(len(sentences)) < 0.5).tolist()
    expected = list(map(faults, sentences.tolist(), may_loop))
    assert charged(sentences.tolist(), may_loop) == expected and {0, 1, 2, 3} <= set(expected)


@pytest.fixture(scope="module")
def half_trained(tmp_path_factory, train_toy, toy_text):
    folder = tmp_path_factory.mktemp("spelling") / "model"
    train_toy(folder, toy_text(300), **DEFAULT, epochs=4, warmup=0)
    return folder


def test_a_stored_translator_makes_up_fewer_words(half_trained, toy_text):
    translator, sources = nmt.Translator.load(half_trained), toy_text(40, seed=2)[0]
    known = set(" ".join(toy_text(300)[1]).split())

    def made_up(**search):
        return sum(word not in known for word in " ".join(translator.translate(sources, **search)).split())

    assert set(translator.spec.target.words) == known
    assert made_up() < made_up(new_word_penalty=0) / 2


def test_adapting_adds_the_new_words(half_trained, tmp_path):
    text = ["شمس قمر"] * 8, ["sunbook moon"] * 8
    nmt.train(text, text, tmp_path / "adapted", continue_from=half_trained, epochs=1)
    before, after = (nmt.Translator.load(folder).spec.target.words for folder in (half_trained, tmp_path / "adapted"))
    assert after == [*before, "sunbook"]


def test_without_copying_the_pieces_spell_freely(train_toy, tmp_path):
    assert train_toy(tmp_path / "model", target_units="bpe", epochs=1).spec.target.words is None
