"""The lexicon against IBM Model 1 in plain Python, and what the model makes of it."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch

import nmt
from morphemb.runtime.errors import MorphembError
from nmt.data.batches import NumberedPairs
from nmt.data.vocabulary import PADDING, UnitVocabulary
from nmt.models.embeddings.source import Sources
from nmt.ops.mode import Mode
from nmt.ops.packing import Packing
from nmt.training.word_alignment import FOLDS, held_out_translations, learn_lexicon

TARGET = UnitVocabulary(["book", "pen", "house", "door", "my", "the", "rare"])
FORMS = {"كتاب": "book", "قلم": "pen", "بيت": "house", "باب": "door"}


def text(count=200, seed=0):
    """Each lemma has a bare form, and a form that adds "my"."""
    random, sources, targets = np.random.default_rng(seed), [], []
    for _ in range(count):
        words = [(lemma, random.random() < 0.3) for lemma in random.choice(list(FORMS), random.integers(1, 4))]
        sources.append([f"{lemma}{'ي' * mine} {lemma}" for lemma, mine in words])
        targets.append([unit for lemma, mine in words for unit in ("my" if mine else "the", FORMS[lemma])])
    return sources, targets


def learnt(sources, targets, earlier=None):
    pairs = NumberedPairs.of(sources, targets, TARGET)
    return learn_lexicon(pairs, len(TARGET), earlier), pairs


def spelled(translations):
    return {TARGET.spelling(int(unit)): value for unit, value in translations.T if value}


def plain_model_1(sources, targets):
    """The links of each word and of each lemma, after five rounds of EM from the Dice coefficients."""
    lemmas = [[unit.split()[1] for unit in units] for units in sources]
    holds = Counter(item for side in (lemmas, targets) for items in side for item in set(items))
    both = Counter((a, b) for own, units in zip(lemmas, targets, strict=True) for a in set(own) for b in set(units))
    counts = Counter({(f"lemma {a}", b): 2 * n * n / (holds[a] + holds[b]) for (a, b), n in both.items()})
    unigrams = Counter(unit for units in targets for unit in units)
    for _ in range(5):
        totals, earlier, counts = Counter(), counts, Counter()
        for (key, _), n in earlier.items():
            totals[key] += n
        for source, target in zip(sources, targets, strict=True):
            keys = [(word, f"lemma {lemma}") for word, lemma in map(str.split, source)]
            for unit in target:
                chances = [earlier[lemma, unit] / (totals[lemma] + 3) for _, lemma in keys]
                for own, chance in zip(keys, chances, strict=True):
                    for key in own:
                        counts[key, unit] += chance / (sum(chances) + unigrams[unit] / unigrams.total())
    return counts


def test_the_counts_are_those_of_model_1():
    lexicon, _ = learnt(*text())
    rows = lexicon.table[lexicon.keys.numbers(lexicon.keys.units)]
    found = {
        (key, unit): n for key, row in zip(lexicon.keys.units, rows, strict=True) for unit, n in spelled(row).items()
    }
    assert found == pytest.approx(dict(plain_model_1(*text())), rel=1e-3)


def test_a_word_is_smoothed_with_its_lemma_and_an_unseen_form_has_the_lemma_alone():
    lexicon, _ = learnt(*text())
    word, lemma = (spelled(lexicon.table[lexicon.keys.numbers([key])[0]]) for key in ("كتابي", "lemma كتاب"))
    shares = {unit: n / (sum(lemma.values()) + 1) for unit, n in lemma.items()}
    mixed = {unit: (word.get(unit, 0) + 6 * share) / (sum(word.values()) + 6) for unit, share in shares.items()}
    seen, unseen, unknown = map(spelled, lexicon.translations(["كتابي كتاب", "كتابهم كتاب", "جبل جبل"])[:, 0])
    assert (seen, unseen, unknown) == (pytest.approx(mixed, rel=1e-4), pytest.approx(shares, rel=1e-4), {})
    assert max(unseen, key=unseen.get) == "book" and seen["my"] > unseen["my"]


def test_no_pair_is_shown_its_own_links(random_model):
    sources, targets = text()
    sources, targets = [*sources, ["قلم قلم", "نادر نادر"]], [*targets, ["the", "pen", "rare"]]
    lexicon, pairs = learnt(sources, targets)
    translations = held_out_translations(lexicon, pairs, len(TARGET))
    assert sorted("rare" in spelled(fold) for fold in translations[-1]) == [False] + [True] * (FOLDS - 1)

    model = random_model(lexical_prior=1.0)
    numbers = torch.from_numpy(pairs.take(np.array([len(pairs) - 1])).matrices()[0])
    given = Sources((), numbers, torch.from_numpy(translations))
    common, rare = model.lexical_prior(given, Packing(1, 2), Mode())
    assert common.any() and not rare.any()


def test_adapting_keeps_the_earlier_counts_and_holds_out_only_the_new():
    earlier, _ = learnt(*text())
    lexicon, pairs = learnt([["قلم قلم", "نادر نادر"]], [["pen", "rare"]], earlier)
    assert np.array_equal(lexicon.translations(["باب باب"]), earlier.translations(["باب باب"]))
    new = spelled(lexicon.translations(["نادر نادر"])[0, 0])
    assert new["rare"] > 2 * new["pen"]
    known, rare = held_out_translations(lexicon, pairs, len(TARGET))
    assert all(spelled(fold)["pen"] > 0.4 for fold in known) and not all(map(spelled, rare))


@pytest.mark.parametrize("padded", [False, True])
def test_the_prior_is_the_weighted_sum_of_output_vectors(random_model, random_sentences, batch_of, padded):
    model, random = random_model(lexical_prior=0.5, target_dim=0), np.random.default_rng(0)
    sources = batch_of(model, *random_sentences(4)).sources
    count = int(sources.numbers.max()) + 1
    table = np.stack([random.integers(0, 10, (count, 1, 3)), random.random((count, 1, 3))], 2).astype(np.float32)
    sources, own = sources._replace(translations=torch.from_numpy(table)), sources.numbers != PADDING
    packing = Packing.of(own, padded)
    found = packing.pad(model.lexical_prior(sources, packing, Mode(padded=padded)))[own]
    vectors = model.output.weight[:-1].T.detach().numpy()
    vectors = vectors / np.sqrt((vectors**2).mean(1, keepdims=True))
    wanted = [0.5 * np.sqrt(chances) @ vectors[units.astype(int)] for units, chances in table[sources.numbers[own], 0]]
    np.testing.assert_allclose(found.detach(), wanted, atol=1e-5)


@pytest.mark.parametrize("architecture", ["lstm", "transformer"])
def test_a_stored_translator_searches_with_its_lexicon(train_toy, tmp_path, architecture):
    folder = tmp_path / "model"
    translator = train_toy(folder, architecture=architecture, lexical_prior=1.0, target_dim=0, layers=1, epochs=1)
    without = nmt.Translator(replace(translator.spec, lexicon=None), translator.model)
    assert translator.n_best("كتاب", 1)[0][0].score != without.n_best("كتاب", 1)[0][0].score
    np.save(folder / "source" / "lexicon.npy", np.array(translator.spec.lexicon.table) + 100)
    with pytest.raises(MorphembError, match="damaged"):
        nmt.Translator.load(folder)
