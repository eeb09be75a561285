"""Every writing command is killed as it writes, runs out of room, and loses the reader of its messages."""

import errno
import hashlib
import os
import random
import re
import resource
import shlex
import subprocess
import sys
import time

import pytest

import morphemb

QUICK = "--dim 200 --epochs 1 --min-count 1 --threads 1"
COMMANDS = {
    "preprocess": "preprocess train.ar",
    "corpus": "corpus train.ar",
    "train": f"train fasttext train.ar {QUICK}",
    "bilbowa": f"train bilbowa --parallel train.ar train.en --preset paper {QUICK}",
    "export": "export words/source",
    "import": "import words.vec",
    "lexicon": "lexicon words",
}


@pytest.fixture(scope="module")
def inputs(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    for name in ("train.ar", "train.en"):
        (folder / name).symlink_to(sample / name)
    model = morphemb.train_bilbowa(folder / "train.ar", folder / "train.en", preset="paper", min_count=1, epochs=1)
    model.save(folder / "words")
    model.source.export(folder / "words.vec")
    return folder


def fingerprint(path):
    files = sorted(filter(lambda each: each.is_file(), [path, *path.rglob("*")]))
    return {file.relative_to(path): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


@pytest.mark.parametrize("name", COMMANDS)
def test_the_earlier_output_stays_whole(name, inputs, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(inputs)
    output = tmp_path / "output"
    command = [*shlex.split(COMMANDS[name]), "-o", str(output), "--force"]
    line = [sys.executable, "-m", "morphemb", *command]
    cli(*command)
    whole, rng = fingerprint(output), random.Random(name)

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    full = subprocess.run(line, preexec_fn=fill_the_disk, capture_output=True, text=True)
    assert full.returncode == 1
    assert re.search("Error: .+: (File too large|No space left)", full.stderr) and "Traceback" not in full.stderr
    assert list(tmp_path.iterdir()) == [output]
    assert fingerprint(output) == whole

    for _ in range(2):
        process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None and not list(tmp_path.glob(f".*.{process.pid}.*")):
            time.sleep(0.0005)
        time.sleep(rng.uniform(0, 0.004))
        process.kill()
        process.wait()
        # Between two renames the earlier output has a hidden name, from which the next command restores it.
        assert fingerprint(output if output.exists() else next(tmp_path.glob(".*.replaced"))) == whole
    cli(*command)
    assert list(tmp_path.iterdir()) == [output]


def run_unread(*args):
    """Run a command whose standard output and error go to a pipe that nobody reads, as after `2>&1 | head -1`."""
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        return subprocess.run([sys.executable, "-m", "morphemb", *map(str, args)], stdout=pipe, stderr=pipe).returncode


def test_with_a_closed_pipe_the_status_tells_whether_the_output_exists(sample, tmp_path):
    assert run_unread("train", "word2vec", sample / "dev.ar", *QUICK.split(), "-o", tmp_path / "model") == 0
    assert morphemb.load(tmp_path / "model").dim == 200
    assert run_unread("demo", "-o", tmp_path / "demo") == 1
    assert run_unread("preprocess", sample / "train.ar") == 0
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_broken_pipe_other_than_standard_output_is_a_failure(cli_error, monkeypatch, tmp_path):
    def lose_a_helper(*args, **keywords):
        raise BrokenPipeError(errno.EPIPE, "Broken pipe")

    monkeypatch.setattr("morphemb.cli.info._describe", lose_a_helper)
    assert "Broken pipe" in cli_error("info", tmp_path)
