"""Adapting a trained translator to new text."""

import json
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import nmt
from morphemb.runtime.errors import MorphembError

NEW = ["دواء", "طبيب", "كتاب"] * 8, ["drug", "doctor", "letter"] * 8
STORED = Path(__file__).parents[1] / "stored" / "v1"


def adapt(earlier, folder, **options):
    return nmt.train(NEW, NEW, folder, continue_from=earlier, threads=1, **options)


def test_new_words_are_learnt_and_replay_keeps_the_old_ones(toy_model, toy_text, tmp_path):
    before = {path: path.read_bytes() for path in toy_model.rglob("*") if path.is_file()}
    old = [[line for line in side if "كتاب" not in line and "book" not in line] for side in toy_text(100)]
    translator = adapt(toy_model, tmp_path / "model", replay=tuple(old), lr=0.02, epochs=12, batch_size=12)
    assert translator.translate(NEW[0][:3]) == NEW[1][:3]
    assert sum(map(str.__eq__, translator.translate(old[0]), old[1])) > 0.8 * len(old[0])
    assert translator.spec.inputs["added_units"] == {"source": 2, "target": 3}
    assert before == {path: path.read_bytes() for path in toy_model.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "options",
    [
        {"source_units": "characters", "char_kernels": 8},
        {"source_units": "bpe", "target_units": "bpe"},
        {"preset": "default", "architecture": "transformer", "layers": 1, "lemmas": False},
        {"embeddings": True},
    ],
    ids=["characters", "bpe", "composed", "pretrained"],
)
def test_at_first_every_word_is_read_as_before(train_toy, toy_vectors, embedded, tmp_path, options):
    options = {name: toy_vectors if name == "embeddings" else value for name, value in options.items()}
    earlier, text = train_toy(tmp_path / "earlier", epochs=1, **options), (["دواء مجلد كتاب"] * 4, ["éclair"] * 4)
    later = nmt.train(text, text, tmp_path / "later", continue_from=tmp_path / "earlier", epochs=1, lr=1e-9)
    (units,) = later.spec.source.units([["دواء", "مجلد", "كتاب", "غريب"]])
    torch.testing.assert_close(embedded(later, units), embedded(earlier, units))
    assert min(later.spec.inputs["added_units"].values()) > 0
    assert all(unit in later.spec.target.vocabulary for unit in later.spec.target.units([["éclair"]])[0])


@pytest.mark.parametrize("name", ["defaults/translator", "translator"])
def test_a_translator_of_the_first_release_is_adapted(tmp_path, name):
    line = "أين المفاتيح؟"
    later = adapt(STORED / name, tmp_path / "model", epochs=1, lr=1e-9)
    assert later.translate(line) == nmt.Translator.load(STORED / name).translate(line)


def test_an_adapting_run_resumes_exactly(toy_model, toy_text, tmp_path):
    options = {"replay": toy_text(50), "cooldown": 0}
    adapt(toy_model, tmp_path / "whole", epochs=2, **options)
    adapt(toy_model, tmp_path / "broken", epochs=1, **options)
    with pytest.raises(MorphembError, match="--replay"):
        adapt(toy_model, tmp_path / "broken", resume=True)
    adapt(toy_model, tmp_path / "broken", epochs=2, resume=True, **options)
    runs = (load_file(tmp_path / name / "checkpoint.safetensors") for name in ("whole", "broken"))
    torch.testing.assert_close(*runs, atol=0, rtol=0)


def test_the_command_and_its_mistakes(toy_model, cli, cli_error, tmp_path):
    (tmp_path / "new.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in zip(*NEW, strict=True)))
    both = [tmp_path / "new.tsv"] * 2
    command = ["nmt", "train", "--train", *both, "--dev", *both, "--epochs", 1, "-o", tmp_path / "model"]
    assert "--continue-from" in cli_error(*command, "--replay", *both)
    command += ["--continue-from", toy_model]
    assert "hidden=32" in cli_error(*command, "--hidden", 64)
    assert "no preset" in cli_error(*command, "--preset", "paper")
    assert "lang=ar" in cli_error(*command, "--src-lang", "fa")
    assert "input" in cli_error(*command, "-o", toy_model, "--force")
    assert json.loads(cli(*command, "--replay", *both, "--json").stdout)["inputs"]["replay_pairs"] == 24
