"""`nmt train` and `nmt translate`, and the Translator behind them, as a user meets them."""

import json
import shutil
import subprocess
import sys
import threading

import pytest
import torch

import nmt
from morphemb.runtime.errors import MorphembError
from nmt.data.vocabulary import UNKNOWN

SMALL = ["--hidden", 8, "--epochs", 1, "--threads", 1]


@pytest.fixture
def text(toy_text, tmp_path):
    """--train and --dev, in files."""
    for lang, lines in zip(("ar", "en"), toy_text(30), strict=True):
        (tmp_path / f"text.{lang}").write_text("\n".join(lines) + "\n")
    both = tmp_path / "text.ar", tmp_path / "text.en"
    return ["--train", *both, "--dev", *both]


def test_one_line_out_for_each_line_in(toy_model, cli):
    lines = "\ufeffكِتَاب\r\n\r\n  \nقلم\u2028باب\nشمس"
    assert cli("nmt", "translate", toy_model, stdin=lines).stdout == "book\n\n\npen door\nsun\n"
    assert cli("nmt", "translate", toy_model, stdin="").stdout == ""


def test_a_line_with_no_letters_is_copied_and_nothing_is_made_up(toy_model):
    translator = nmt.Translator.load(toy_model)
    lines = ["١٢٣", "كتاب", " * * * ", "😀", "12/03/2020"]
    assert translator.translate(lines) == ["123", "book", "* * *", "😀", "12/03/2020"]
    assert translator.align("123").target == []


def test_batch_size_changes_nothing(toy_model, toy_text):
    translator, (sources, targets) = nmt.Translator.load(toy_model), toy_text(40, seed=5)
    assert translator.translate(sources) == translator.translate(sources, batch_size=1) == targets
    assert translator.translate(iter(sources), exact=True, batch_size=7) == targets
    assert translator.translate("كتاب\n\nقلم") == "book\n\npen"


@pytest.mark.parametrize(
    "line", ["الاسم:أحمد", '{"text": "كتاب"}', "1\tكتاب\tقلم", "# sent_id = 1", '<doc id="1" url="">', "WEBVTT"]
)
def test_translate_never_guesses_a_format(toy_model, cli, tmp_path, line):
    (tmp_path / "text.csv").write_text(f"{line}\n" * 6)
    assert len(cli("nmt", "translate", toy_model, tmp_path / "text.csv").stdout.splitlines()) == 6


def test_an_open_pipe_gets_an_answer_for_each_line(toy_model):
    command = [sys.executable, "-m", "morphemb", "nmt", "translate", toy_model, "--threads", "1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        try:
            for word, translation in (("كتاب", "book"), ("", ""), ("قلم", "pen")):
                print(word, file=process.stdin, flush=True)
                assert process.stdout.readline() == f"{translation}\n"
        finally:
            watchdog.cancel()


def test_no_output_replaces_an_input(toy_model, text, toy_vectors, cli_error, tmp_path):
    model, source = shutil.copytree(toy_model, tmp_path / "model"), tmp_path / "text.ar"
    toy_vectors.save(tmp_path / "vectors")
    shutil.copy(source, model / "mine.ar")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert "also an input" in cli_error("nmt", "translate", model, source, "-o", source, "--force")
    assert "part of" in cli_error("nmt", "translate", model, source, "-o", model / "target/vocabulary.txt", "--force")
    train = ["nmt", "train", *text, *SMALL, "--force", "-o"]
    assert "mine.ar" in cli_error(*train, model)
    assert "vectors folder" in cli_error(*train, tmp_path / "vectors")
    assert "holds the input" in cli_error(*train, tmp_path)
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


def test_training_text_in_a_table(toy_text, cli, tmp_path):
    rows = [
        f'{number},"{english}",{arabic}' for number, (arabic, english) in enumerate(zip(*toy_text(30), strict=True))
    ]
    (tmp_path / "pairs.csv").write_text("\n".join(["id,english,arabic", *rows]), "windows-1256")
    both = [tmp_path / "pairs.csv"] * 2
    options = ["--encoding", "windows-1256", "--src-column", "arabic", "--tgt-column", 2, "--preset", "small"]
    cli("nmt", "train", "--train", *both, "--dev", *both, *SMALL, *options, "-o", tmp_path / "model")
    described = nmt.describe_translator(tmp_path / "model")
    assert (described["inputs"]["pairs"], described["source"]["units"], described["target"]["units"]) == (30, 8, 8)


def test_a_long_line_is_split_and_nothing_is_lost(toy_model):
    translator = nmt.Translator.load(toy_model)
    assert translator.translate("كتاب قلم " * 150, split_at=2) == ("book pen " * 150).strip()
    (whole,), parts = translator.n_best(["كتاب قلم"], 3, split_at=1), translator.n_best(["كتاب", "قلم"], 3)
    combined = sorted(((a.score + b.score, f"{a.text} {b.text}") for a in parts[0] for b in parts[1]), reverse=True)
    assert [translation.text for translation in whole] == [text for _, text in combined[:3]]


def test_n_best_json_and_output_file(toy_model, cli, cli_error, tmp_path):
    rows = [
        row.split("\t")
        for row in cli("nmt", "translate", toy_model, "--n-best", 7, stdin="قمر\nبحر").stdout.splitlines()
    ]
    assert [row[0] for row in rows] == ["1"] * 7 + ["2"] * 7
    assert (rows[0][2], rows[7][2]) == ("moon", "sea")
    assert sorted(rows[:7], key=lambda row: -float(row[1])) == rows[:7]
    assert json.loads(cli("nmt", "translate", toy_model, "--json", stdin="قمر").stdout)["translations"] == ["moon"]
    cli("nmt", "translate", toy_model, "-o", tmp_path / "out", stdin="قمر")
    assert "--force" in cli_error("nmt", "translate", toy_model, "-o", tmp_path / "out", stdin="بحر")
    assert (tmp_path / "out").read_text() == "moon\n"
    assert "beam of at least 4" in cli_error("nmt", "translate", toy_model, "--n-best", 4, "--beam", 2, stdin="بحر")


def test_unknown_words_are_copied_by_attention(toy_model):
    translator = nmt.Translator.load(toy_model)
    (book,), output = translator.spec.target.vocabulary.numbers(["book"]), translator.model.output.weight
    with torch.no_grad():
        output[:, [UNKNOWN, book]] = output[:, [book, UNKNOWN]]
    assert translator.translate(["كتاب", "قلم"], keep_unknown=True) == ["<unk>", "pen"]
    assert translator.translate(["كتاب", "قلم"]) == ["Katab", "pen"]


def test_options_override_the_file_which_overrides_the_preset(text, cli, tmp_path):
    (tmp_path / "settings.toml").write_text('preset = "paper"\r\nhidden = 64\r\nsource-dim = 6\r\n', "utf-16")
    result = cli("nmt", "train", *text, *SMALL, "--config", tmp_path / "settings.toml", "-o", tmp_path / "m", "--json")
    settings = json.loads(result.stdout)["settings"]
    assert [settings[name] for name in ("hidden", "source_dim", "optimizer")] == [8, 6, "adadelta"]
    assert "Epoch 1/1" in result.stderr


@pytest.mark.parametrize(
    ("options", "word"), [(["ar"], "إلى"), (["arz"], "إلى"), (["ar", "--tgt-normalize", "full"], "الي")]
)
def test_an_arabic_target_keeps_its_hamzas(cli, tmp_path, options, word):
    (tmp_path / "pairs.tsv").write_text("to\tإلَى\n")
    both = [tmp_path / "pairs.tsv"] * 2
    command = ["nmt", "train", "--train", *both, "--dev", *both, *SMALL, "--preset", "small", "--src-lang", "en"]
    cli(*command, "--tgt-lang", *options, "-o", tmp_path / "model")
    assert nmt.Translator.load(tmp_path / "model").spec.target.vocabulary.units == [word]


def test_coverage_is_reported(text, toy_vectors, cli, tmp_path):
    toy_vectors.save(tmp_path / "vectors")
    result = cli("nmt", "train", *text, *SMALL, "--embeddings", tmp_path / "vectors", "--freeze", "-o", tmp_path / "m")
    assert "7 pretrained" in result.stderr
    assert "1 random" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--hidden", 7], "even"),
        (["--architecture", "transformer", "--heads", 3], "multiple"),
        (["--decoder-layers", 1], "as many layers"),
        (["--dropout", 1], "between"),
        (["--lr", "nan"], "between"),
        (["--preset", "paper", "--optimizer", "adam"], "0.002"),
        (["--freeze"], "--embeddings"),
        (["--hidden", 8192, "--layers", 16], "GB of memory"),
        (["--device", "tpu"], "no device"),
        (["--src-lang", "en", "--tgt-lang", "ar"], "swapped"),
        (["--src-stop-words", "builtin"], "every word"),
        (["--embeddings", "vectors", "--source-dim", 9], "8 dimensions"),
        (["--embeddings", "vectors", "--source-units", "bpe"], "for words"),
        (["--embeddings", "vectors", "--src-normalize", "none"], "normalize=full"),
        (["--embeddings", "vectors", "--compose-unseen"], "n-grams or lemmas"),
        (["--config", "typo.toml"], "Did you mean hidden"),
        (["--config", "type.toml"], "whole number"),
        (["--config", "text.en"], "not TOML"),
        (["--dev", "text.ar", "typo.toml"], "30 lines"),
        (["--train", "blank", "blank2"], "None of the"),
    ],
)
def test_mistakes_get_a_message_and_leave_nothing(
    text, toy_vectors, cli_error, tmp_path, monkeypatch, options, message
):
    monkeypatch.chdir(tmp_path)
    toy_vectors.save("vectors")
    for name, content in {"typo.toml": "hiden = 4", "type.toml": "layers = 1.5", "blank": "\n", "blank2": "\n"}.items():
        (tmp_path / name).write_text(content)
    assert message in cli_error("nmt", "train", *text, *SMALL, "-o", "model", *options)
    assert not list(tmp_path.glob("*model*"))


@pytest.mark.parametrize("name", ["weights.safetensors", "target/vocabulary.txt", "manifest.json"])
@pytest.mark.parametrize("removed", [False, True])
def test_a_damaged_folder_is_named(toy_model, tmp_path, cli_error, name, removed):
    path = shutil.copytree(toy_model, tmp_path / "model") / name
    path.write_bytes(path.read_bytes()[:-9])
    if removed:
        path.unlink()
    assert "damaged" in cli_error("nmt", "translate", tmp_path / "model", stdin="كتاب")


def test_text_files_with_other_line_ends_translate_alike_and_other_edits_are_damage(toy_model, tmp_path):
    folder = shutil.copytree(toy_model, tmp_path / "model")
    for path in (*folder.rglob("*.txt"), *folder.glob("*.json*")):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert nmt.Translator.load(folder).translate("كتاب قلم") == "book pen"
    vocabulary = folder / "target" / "vocabulary.txt"
    vocabulary.write_text("".join(sorted(vocabulary.read_text().splitlines(keepends=True))))
    with pytest.raises(MorphembError, match=r"damaged: target/vocabulary\.txt"):
        nmt.Translator.load(folder)


def test_edited_settings_are_damage(toy_model, tmp_path):
    manifest = shutil.copytree(toy_model, tmp_path / "model") / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"hidden": 32', '"hidden": 64'))
    with pytest.raises(MorphembError, match="does not fit"):
        nmt.Translator.load(tmp_path / "model")


def test_help_needs_no_torch_and_translation_no_analyser_or_environment(toy_model):
    script = f"""
import sys
sys.modules["camel_tools"] = sys.modules["numba"] = None
import os
os.environ.pop("THP_MEM_ALLOC_ENABLE", None)
environment = dict(os.environ)
import morphemb.cli.nmt, nmt
assert "torch" not in sys.modules
assert nmt.Translator.load({str(toy_model)!r}).translate(["كتاب"]) == ["book"]
assert dict(os.environ) == environment
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
