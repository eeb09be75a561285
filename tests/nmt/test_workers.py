"""Data-parallel training in two processes on loopback."""

import json

import pytest
import torch
from safetensors.torch import load_file

import nmt

# Without dropout, sharing a batch changes only the rounding. The last batch of an epoch has one pair.
OPTIONS = ["--preset", "small", "--scaled-attention", "--hidden", "16", "--source-dim", "8", "--target-dim", "8"]
OPTIONS += ["--dropout", "0", "--embedding-dropout", "0", "--precision", "float32", "--batch-size", "4"]
OPTIONS += ["--average", "--threads", "1"]


@pytest.fixture
def command(toy_text, tmp_path):
    for lang, lines in zip(("ar", "en"), toy_text(41), strict=True):
        (tmp_path / lang).write_text("\n".join(lines))
    both = [str(tmp_path / "ar"), str(tmp_path / "en")]
    return ["nmt", "train", "--train", *both, "--dev", *both, *OPTIONS]


def assert_close_runs(first, second):
    tensors = [load_file(folder / "checkpoint.safetensors") for folder in (first, second)]
    torch.testing.assert_close(*tensors, atol=2e-4, rtol=1e-3)
    losses = [nmt.describe_translator(folder)["best"]["train_loss"] for folder in (first, second)]
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)


def test_torchrun_resumes_to_the_weights_of_one_process(command, cli, torchrun, tmp_path):
    cli(*command, "--epochs", 3, "-o", tmp_path / "alone")
    cli(*command, "--epochs", 1, "-o", tmp_path / "shared")
    result = torchrun(*command, "--epochs", 3, "--resume", "--json", "-o", tmp_path / "shared")
    assert json.loads(result.stdout)["epochs"] == 3
    assert "2 workers" in result.stderr
    assert_close_runs(tmp_path / "alone", tmp_path / "shared")


def test_a_lost_worker_leaves_a_message_and_a_checkpoint(command, cli, lose_a_worker, tmp_path):
    error = lose_a_worker(tmp_path / "shared" / "metrics.jsonl", *command, "--epochs", 1000, "-o", tmp_path / "shared")
    assert "lost another worker" in error and "--resume" in error and "Traceback" not in error
    epochs = nmt.describe_translator(tmp_path / "shared")["epochs"] + 1
    cli(*command, "--epochs", epochs, "-o", tmp_path / "shared", "--resume")
    cli(*command, "--epochs", epochs, "-o", tmp_path / "alone")
    assert_close_runs(tmp_path / "alone", tmp_path / "shared")
