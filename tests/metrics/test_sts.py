import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.metrics.pairwise import paired_cosine_distances

import morphemb


@pytest.fixture(scope="module")
def model(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sts") / "model"
    morphemb.train("hybrid", sample / "train.ar", dim=24, epochs=6, threads=1, output=folder)
    return folder


@pytest.fixture(scope="module")
def frame(sample):
    return pd.read_csv(sample / "sts.tsv", sep="\t")


@pytest.mark.parametrize("method", ["mean", "sif", "tfidf"])
def test_the_score_is_scipys_on_the_vectors_that_a_user_gets(method, model, frame, sample, cli):
    options = [] if method == "tfidf" else ["--method", method]
    record = json.loads(cli("eval", "sts", model, sample / "sts.tsv", "--json", *options).stdout)
    sides = (morphemb.load(model).sentence_vectors(frame[name], method) for name in ("sentence1", "sentence2"))
    assert record["spearman"] == pytest.approx(spearmanr(-paired_cosine_distances(*sides), frame["score"])[0])
    assert (record["pairs"], record["coverage"]) == (20, 1)


def test_any_layout_gives_the_same_score(model, frame, tmp_path, cli):
    vectors = morphemb.load(model)
    quoted = frame.assign(sentence1='"' + frame["sentence1"].str.replace(" ", ", ", n=1))
    quoted.assign(genre="captions").to_csv(tmp_path / "quoted.csv")
    frame[["score", "sentence1", "sentence2"]].to_csv(tmp_path / "bare.tsv", sep="\t", header=False, index=False)
    given = [frame, list(frame.itertuples(index=False, name=None)), tmp_path / "quoted.csv", tmp_path / "bare.tsv"]
    assert np.ptp([morphemb.evaluate_sts(vectors, pairs).spearman for pairs in given]) == 0
    assert "Difference +0.000" in cli("eval", "sts", model, tmp_path / "bare.tsv", "--baseline", model).stdout


def test_another_language_is_refused_with_advice(model, sample, tmp_path, cli_error):
    english, arabic = ((sample / name).read_text(encoding="utf-8").splitlines() for name in ("dev.en", "dev.ar"))
    pd.DataFrame({"a": english, "b": arabic, "score": np.arange(150) % 5 + 0.5}).to_csv(tmp_path / "p.csv", index=False)
    message = cli_error("eval", "sts", model, tmp_path / "p.csv")
    assert "Column a" in message
    assert "train bilbowa" in message


def test_each_column_of_a_bilingual_model_finds_its_side():
    stored = Path(__file__).parents[1] / "stored" / "v1" / "defaults"
    arabic, english = ((stored / f"train.{lang}").read_text(encoding="utf-8").splitlines() for lang in ("ar", "en"))
    pairs = [(arabic[i], english[(i + shift) % 72], float(not shift)) for i in range(72) for shift in (0, 31)]
    model = morphemb.load(stored / "bilingual")
    score = morphemb.evaluate_sts(model, pairs)
    assert score.spearman > 0.3
    assert morphemb.evaluate_sts(model, [(b, a, rating) for a, b, rating in pairs]).spearman == score.spearman
