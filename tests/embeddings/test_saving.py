"""Training checks its output before the work, and finished work is never lost."""

import errno
import re
import shutil
import signal
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

import morphemb
from morphemb import MorphembError, Vectors
from morphemb.embeddings.objectives.skipgram import Skipgram
from morphemb.embeddings.training.loop import JobRunner

SMALL = {"dim": 8, "epochs": 3, "threads": 1}
OPTIONS = ["--dim", 8, "--epochs", 3, "--threads", 1]


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture(scope="module")
def text(sample):
    return sample / "dev.ar"


@pytest.fixture(scope="module")
def unbroken(text, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken") / "m"
    morphemb.train("hybrid", text, output=folder, **SMALL)
    return folder


@pytest.fixture
def before(monkeypatch):
    """Makes `action` happen, with the same arguments, whenever a method is called."""

    def patch(owner, name, action):
        method = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args, **kwargs: (action(*args), method(*args, **kwargs))[1])

    return patch


def test_no_input_is_replaced(text, unbroken, tmp_path, cli, cli_error, before):
    model = shutil.copytree(unbroken, tmp_path / "m")
    cli("corpus", text, "-o", tmp_path / "corpus")
    holder = shutil.copytree(unbroken, tmp_path / "holder")
    only_copy = shutil.copy(text, holder / "only-copy.ar")
    stored = contents(tmp_path)
    before(JobRunner, "step", lambda *args: pytest.fail("trained before the output was refused"))
    for arguments in (
        ["hybrid", only_copy, "-o", holder],
        ["bilbowa", "--parallel", only_copy, text.with_suffix(".en"), "-o", holder],
        ["hybrid", tmp_path / "corpus", "-o", tmp_path / "corpus"],
        ["hybrid", text, "--continue-from", model, "-o", model],
    ):
        assert "input" in cli_error("train", *arguments, "--force")
    assert contents(tmp_path) == stored


def test_a_second_run_to_one_output_is_refused_at_once(text, tmp_path, before):
    refusals = []

    def second_run():
        with pytest.raises(MorphembError, match="Another run") as refusal:
            morphemb.train("word2vec", "no such file", output=tmp_path / "m", force=True)
        refusals.append(refusal)

    before(Skipgram, "vectors", lambda *args: ((thread := threading.Thread(target=second_run)).start(), thread.join()))
    morphemb.train("word2vec", text, output=tmp_path / "m", **SMALL)
    assert len(refusals) == 1 and names(tmp_path) == ["m"]


def with_free_space(monkeypatch, free):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(total=10**12, free=free))


@pytest.mark.parametrize("model", ["word2vec", "morph", "fasttext", "hybrid"])
def test_a_disk_too_small_is_refused_before_training(model, text, tmp_path, monkeypatch, before):
    options = {**SMALL, "dim": 300, "epochs": 1}
    morphemb.train(model, text, output=tmp_path / "first", **options)
    size = sum(map(len, contents(tmp_path / "first").values()))
    with_free_space(monkeypatch, 1.1 * size)
    morphemb.train(model, text, output=tmp_path / "second", **options)
    with_free_space(monkeypatch, 0.8 * size)
    before(JobRunner, "step", lambda *args: pytest.fail("trained before the output was refused"))
    with pytest.raises(MorphembError, match="MB free"):
        morphemb.train(model, text, output=tmp_path / "third", **options)


def test_training_goes_on_when_a_checkpoint_would_leave_no_room(text, unbroken, tmp_path, monkeypatch, cli):
    with_free_space(monkeypatch, sum(map(len, contents(unbroken).values())) * 1.2)
    result = cli("train", "hybrid", text, *OPTIONS, "--checkpoint-minutes", 0, "-o", tmp_path / "m")
    assert "No checkpoint" in result.stderr
    assert names(tmp_path) == ["m"] and contents(tmp_path / "m") == contents(unbroken)


@pytest.mark.parametrize(("owner", "method"), [(Skipgram, "vectors"), (Vectors, "write")])
def test_a_signal_after_the_last_epoch_lets_the_model_be_saved(owner, method, text, unbroken, tmp_path, cli, before):
    before(owner, method, lambda *args: signal.raise_signal(signal.SIGTERM))
    cli("train", "hybrid", text, *OPTIONS, "-o", tmp_path / "m")
    assert names(tmp_path) == ["m"] and contents(tmp_path / "m") == contents(unbroken)


def test_a_late_signal_with_no_output_leaves_the_model_in_the_checkpoint(text, unbroken, tmp_path, before):
    before(Skipgram, "vectors", lambda *args: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        morphemb.train("hybrid", text, checkpoint=tmp_path / "c", **SMALL)
    assert morphemb.train("hybrid", text, checkpoint=tmp_path / "c", **SMALL).digest == morphemb.load(unbroken).digest


def test_resume_saves_a_model_whose_output_was_taken_meanwhile(text, unbroken, tmp_path, cli, cli_error, before):
    command = ["train", "hybrid", text, *OPTIONS, "-o", tmp_path / "m"]
    before(Skipgram, "vectors", lambda *args: (tmp_path / "m").write_text("precious"))
    assert "--resume" in cli_error(*command)
    assert (tmp_path / "m").read_text() == "precious"
    (tmp_path / "m").unlink()
    before(JobRunner, "step", lambda *args: pytest.fail("trained again"))
    cli(*command, "--resume")
    assert names(tmp_path) == ["m"] and contents(tmp_path / "m") == contents(unbroken)


def test_a_model_whose_disk_filled_up_is_put_on_another(text, unbroken, tmp_path, monkeypatch, cli_error, before):
    full, other = tmp_path / "full", tmp_path / "other"
    full.mkdir(), other.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(other))

    def fail_on_the_full_disk(vectors, folder):
        if folder.is_relative_to(full):
            raise OSError(errno.ENOSPC, "No space left on device")

    before(Vectors, "write", fail_on_the_full_disk)
    message = cli_error("train", "hybrid", text, *OPTIONS, "-o", full / "m")
    assert "No space left" in message and not names(full)
    assert morphemb.load(re.search(r"model is in (\S+)", message)[1]).digest == morphemb.load(unbroken).digest


def test_a_run_inside_its_input_folder_does_not_read_itself(
    text, unbroken, tmp_path, cli, cli_error, monkeypatch, before
):
    shutil.copy(text, tmp_path)
    command = ["train", "hybrid", tmp_path, *OPTIONS, "-o", tmp_path / "m"]
    before(JobRunner, "step", lambda *args: signal.raise_signal(signal.SIGINT))
    with pytest.raises(AssertionError, match="--resume"):
        cli(*command)
    monkeypatch.undo()
    for option in ("--resume", "--force"):
        cli(*command, option)
        assert contents(tmp_path / "m") == contents(unbroken)


def test_the_model_is_saved_though_nobody_reads_the_notes(text, unbroken, tmp_path):
    line = [sys.executable, "-m", "morphemb", "train", "hybrid", text, *map(str, OPTIONS), "-o", tmp_path / "m"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.close()
    assert contents(tmp_path / "m") == contents(unbroken)
