"""Settings that follow the size of the text."""

import json

import numpy as np
import pytest

import morphemb
from morphemb.embeddings.models.settings import HYBRID_AS_COMPOSED
from morphemb.embeddings.settings import SIZED, SkipgramSettings
from morphemb.embeddings.training.sizing import RULES, fit_to_size

MODELS = ["word2vec", "morph", "fasttext", "hybrid"]
# Hybrid's vectors as training left them, since centring makes any vectors look well spread.
UNADJUSTED = {"hybrid": HYBRID_AS_COMPOSED}


def median_cosine(vectors):
    unit = vectors.matrix[:: len(vectors) // 300 + 1].copy()
    unit /= np.linalg.norm(unit, axis=1, keepdims=True)
    return np.median((unit @ unit.T)[np.triu_indices(len(unit), 1)])


def chosen(settings):
    return settings["epochs"], settings["min_count"], settings["sample"]


@pytest.mark.parametrize("model", MODELS)
def test_default_vectors_of_a_small_text_differ_from_each_other(model, sample):
    options = {"dim": 48, "threads": 1, **UNADJUSTED.get(model, {})}
    assert median_cosine(morphemb.train(model, sample / "train.ar", **options)) < 0.4
    assert median_cosine(morphemb.train(model, sample / "train.ar", epochs=5, min_count=2, **options)) > 0.6


@pytest.mark.parametrize("model", RULES)
def test_more_text_never_gets_more_epochs_or_a_lower_min_count(model):
    sizes = np.unique(10 ** np.random.default_rng(0).uniform(0, 11, 300)).astype(int)
    fitted = [vars(fit_to_size(SkipgramSettings(), SIZED, model, size)) for size in sizes.tolist()]
    epochs, min_counts, samples = np.diff([chosen(settings) for settings in fitted], axis=0).T
    assert epochs.max() <= 0 <= min_counts.min() and samples.max() <= 0


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("tokens", [9_200_000, 10**10])
def test_a_large_text_gets_the_papers_settings(model, tokens):
    epochs = 3 if model == "hybrid" and tokens > 10**8 else 5
    assert chosen(vars(fit_to_size(SkipgramSettings(epochs=1), SIZED, model, tokens))) == (epochs, 5, 1e-4)


def test_the_run_says_what_it_chose_and_keeps_what_was_given(sample, tmp_path, cli):
    result = cli("train", "word2vec", sample / "dev.ar", "-o", tmp_path / "m", "--dim", 8, "--sample", 0, "--json")
    settings = json.loads(result.stdout)["settings"]
    assert (settings["chosen_by_size"], settings["sample"]) == (["epochs", "min_count"], 0)
    assert f"tokens: --epochs {settings['epochs']} --min-count 1\n" in result.stderr
    assert 5 <= result.stderr.count("Epoch") < 10 < settings["epochs"]
    assert morphemb.load(tmp_path / "m").settings == settings
    assert "chosen by size" in cli("info", tmp_path / "m").stdout


def test_the_papers_presets_ignore_the_size(sample):
    text = sample / "dev.ar", sample / "dev.en"
    assert chosen(morphemb.train("morph", text[0], preset="paper", dim=8).settings) == (5, 5, 1e-4)
    assert chosen(morphemb.train_bilbowa(*text, preset="paper", dim=8).target.settings) == (12, 4, 1e-4)


def test_bilingual_vectors_of_a_few_pairs_translate_a_word_seen_once(sample):
    source, target = morphemb.read_parallel(sample / "dev.ar", sample / "dev.en")
    model = morphemb.train_bilbowa([*source, "أين الزرافة؟"], [*target, "Where is the giraffe?"], dim=48, threads=1)
    assert model.translate("الزرافة", k=1)[0][0] == "giraffe"


def test_training_further_chooses_for_both_texts_and_loses_no_word(sample):
    first = morphemb.train("word2vec", sample / "dev.ar", dim=8, sample=1e-3)
    second = morphemb.train("word2vec", sample / "train.ar", continue_from=first)
    assert second.settings["epochs"] < first.settings["epochs"]
    assert (second.settings["sample"], second.settings["chosen_by_size"]) == (1e-3, ["epochs"])
    assert set(first.words) < set(second.words)
    by_paper = morphemb.train("word2vec", sample / "train.ar", continue_from=first, preset="paper")
    for vectors in (by_paper, morphemb.train("word2vec", sample / "dev.ar", continue_from=by_paper)):
        assert chosen(vectors.settings) == (5, 5, 1e-4)
