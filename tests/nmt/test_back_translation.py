"""--mono-tgt: choosing, sampling, mixing in, and going on after a stop in any stage."""

import io
import json
import shutil
from collections import Counter

import pytest
import torch

import nmt
from morphemb import Sentences
from morphemb.runtime.errors import MorphembError
from nmt.data.selection import nearest_sentences
from nmt.decoding.sampling import SamplingScorer
from nmt.training import back_translation
from nmt.training.back_translation import PAIRS, BackTranslation
from nmt.training.preparation import TAG
from nmt.training.trainer import TranslatorTrainer


class Stopped(BaseException):
    pass


@pytest.fixture(scope="module")
def mono(toy_text):
    """Longer lines than the parallel text's, with a word that it lacks."""
    return [f"{line} river" for line in toy_text(150, seed=5, longest=4)[1]]


@pytest.fixture(scope="module")
def run(train_toy, mono):
    def train(folder, text=mono, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(back_translation, "_PART", 25)
            return train_toy(folder, mono_tgt=text and Sentences(text), **{"mono_ratio": 1, **options})

    return train


@pytest.fixture(scope="module")
def unbroken(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken") / "model"
    run(folder)
    return folder


def test_the_nearest_sentences_are_chosen_once_each():
    text = ["the cat sat", "shares fell sharply", "the cat sat", "rates rose", "my cat ate the fish", "the rates fell"]
    found = nearest_sentences(text, ["The cat ate.", "My cat sat."], 2, str.casefold, io.BytesIO())
    assert sorted(found) == ["my cat ate the fish", "the cat sat"]


def test_units_are_drawn_in_proportion_to_their_probability():
    class Fixed:
        def likeliest(self, states, count):
            return None, torch.tensor([0.1, 0.0, 0.6, 0.3]).log().expand(len(states), -1)

    _, scores = SamplingScorer(Fixed(), torch.Generator().manual_seed(0)).likeliest(torch.zeros(5000), 2)
    assert (scores.argmax(1).bincount() / 5000).tolist() == pytest.approx([0.1, 0, 0.6, 0.3], abs=0.02)


def test_a_seed_repeats_its_samples_and_leaves_search_alone(unbroken):
    translator, lines = nmt.Translator.load(unbroken), ["كتاب قلم"] * 20
    first = translator.sample(lines, seed=1)
    assert first == translator.sample(lines, seed=1) != translator.sample(lines, seed=2)
    assert len(set(first)) > 1 == len(set(translator.translate(lines)))


def test_the_pairs_are_tagged_and_mixed_in(unbroken, mono):
    sources, targets = json.loads((unbroken / PAIRS).read_bytes())
    assert len(sources) == len(set(targets) & set(mono)) == 64
    spec, described = nmt.Translator.load(unbroken).spec, nmt.describe_translator(unbroken)
    assert TAG in spec.source.vocabulary
    assert "river" in spec.target.vocabulary
    assert (described["inputs"]["pairs"], described["inputs"]["replay_pairs"]) == (64, 64)
    assert described["best"]["step"] / described["best"]["epoch"] > 64 / 16
    assert [path.name for path in unbroken.parent.iterdir() if path.name[0] != "."] == ["model"]


def stop_at(patch, owner, name, call):
    original, calls = getattr(owner, name), Counter()

    def stopping(*arguments, **keywords):
        calls[name] += 1
        if calls[name] == call:
            raise Stopped
        return original(*arguments, **keywords)

    patch.setattr(owner, name, stopping)


@pytest.mark.parametrize(
    "stop",
    [
        (back_translation, "nearest_sentences", 1),
        (TranslatorTrainer, "step", 6),
        (nmt.Translator, "sample", 2),
        (BackTranslation, "clear", 2),
        (TranslatorTrainer, "step", 17),
    ],
    ids=["choosing", "reverse model", "sampling", "between the stages", "last stage"],
)
def test_a_stopped_run_ends_as_an_unbroken_one(run, unbroken, monkeypatch, tmp_path, stop):
    with monkeypatch.context() as patch, pytest.raises(Stopped):
        stop_at(patch, *stop)
        run(tmp_path / "model")
    run(tmp_path / "model", resume=True)
    for name in (PAIRS, "weights.safetensors"):
        assert (tmp_path / "model" / name).read_bytes() == (unbroken / name).read_bytes()
    assert not (tmp_path / "model.back-translation").exists()


def test_only_the_same_run_goes_on_and_it_still_replaces_the_earlier_model(run, mono, toy_model, monkeypatch, tmp_path):
    folder = shutil.copytree(toy_model, tmp_path / "model")
    with monkeypatch.context() as patch, pytest.raises(Stopped):
        stop_at(patch, nmt.Translator, "sample", 1)
        run(folder, force=True)
    assert nmt.Translator.load(folder).translate("كتاب") == "book"
    for options, message in [
        ({"resume": False}, "unfinished run"),
        ({"text": mono[1:]}, "not given this --mono-tgt"),
        ({"text": None}, "was given --mono-tgt"),
        ({"mono_ratio": 2}, "mono_ratio=1.0, not 2.0"),
    ]:
        with pytest.raises(MorphembError, match=message):
            run(folder, **{"resume": True, **options})
    assert "river" in run(folder, resume=True).spec.target.vocabulary


def test_a_finished_run_is_extended_without_its_text(run, unbroken, mono, tmp_path):
    folder = shutil.copytree(unbroken, tmp_path / "model")
    with pytest.raises(MorphembError, match="not given this --mono-tgt"):
        run(folder, mono[1:], resume=True)
    run(folder, None, resume=True, epochs=3)
    assert nmt.describe_translator(folder)["epochs"] == 3


def test_minutes_bound_every_stage(run, tmp_path):
    run(tmp_path / "model", epochs=50, minutes=1e-6)
    described = nmt.describe_translator(tmp_path / "model")
    assert (described["epochs"], described["inputs"]["replay_pairs"]) == (1, 25)
    assert described["seconds"] > described["inputs"]["back_translation"]["seconds"] > 0


def test_text_with_nothing_to_use_is_refused_before_any_training(cli_error, toy_text, tmp_path):
    source, target = toy_text(64)
    for name, lines in {"ar": source, "en": target, "mono": [*source, target[0].upper() + "!", "12 34", ""]}.items():
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
    arguments = "--train", tmp_path / "ar", tmp_path / "en", "--mono-tgt", tmp_path / "mono", "-o", tmp_path / "model"
    assert "no new sentence" in cli_error("nmt", "train", *arguments)
    assert not list(tmp_path.glob("model*"))
