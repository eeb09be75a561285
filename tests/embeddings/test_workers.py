"""Training vectors in two processes on loopback."""

import numpy as np
import pytest
from scipy.stats import spearmanr

import morphemb
from morphemb.embeddings.training.exchange import merged_change

OPTIONS = ["--epochs", 5, "--dim", 24, "--sample", 0, "--threads", 1]


def agreement_with_the_circle(vectors, words):
    pairs = [(first, (first + step) % len(words)) for first in range(len(words)) for step in range(1, 25)]
    unit = vectors[words] / np.linalg.norm(vectors[words], axis=1, keepdims=True)
    return spearmanr([unit[a] @ unit[b] for a, b in pairs], [-((b - a) % len(words)) for a, b in pairs]).statistic


def test_unrelated_changes_add_up_and_equal_ones_do_not():
    first, second = np.array([[3.0, 0], [1, 2], [0, 0]]), np.array([[0, 4.0], [1, 2], [0, 0]])
    merged = merged_change(first + second, (first**2 + second**2).sum(axis=1), 1.5)
    np.testing.assert_allclose(merged, [[3, 4], [1.5, 3], [0, 0]])


@pytest.mark.parametrize("model", ["word2vec", "fasttext"])
def test_two_workers_learn_as_well_as_one(model, topical_text, torchrun, tmp_path):
    path, words = topical_text
    torchrun("train", model, path, *OPTIONS, "-o", tmp_path / "shared")
    alone = [morphemb.train(model, path, dim=24, sample=0, epochs=5, threads=1, seed=seed) for seed in range(1, 7)]
    shared = morphemb.load(tmp_path / "shared")
    assert shared.digest != alone[0].digest
    scores = [agreement_with_the_circle(vectors, words) for vectors in alone]
    assert agreement_with_the_circle(shared, words) >= min(scores) - np.ptp(scores) > 0.9


def test_a_lost_worker_leaves_a_message_and_a_checkpoint(topical_text, lose_a_worker, cli, tmp_path):
    path, words = topical_text
    command = ["train", "word2vec", path, *OPTIONS, "--epochs", 20, "-o", tmp_path / "shared"]
    error = lose_a_worker(tmp_path / "shared.checkpoint", *command, "--checkpoint-minutes", 0)
    assert "lost another worker" in error and "--resume" in error and "Traceback" not in error
    assert not (tmp_path / "shared").exists()
    assert "Resuming" in cli(*command, "--resume").stderr
    unbroken = morphemb.train("word2vec", path, dim=24, sample=0, epochs=20, threads=1)
    resumed, expected = (agreement_with_the_circle(v, words) for v in (morphemb.load(tmp_path / "shared"), unbroken))
    assert resumed == pytest.approx(expected, abs=0.01)
