import numpy as np
import pytest

import morphemb
from morphemb.vectors.search import unit_rows

PLAIN = {"dim": 24, "epochs": 4, "threads": 1, "centre": False, "damp": False, "feature_weight": 0}


@pytest.fixture(scope="module")
def text(sample):
    lines = (sample / "train.ar").read_text("utf-8").splitlines()
    return morphemb.Sentences([*lines, *["سافر الطبيب إلى الرباط", "ربط الطبيب الحبل"] * 5])


@pytest.fixture(scope="module")
def with_and_without(text):
    return [morphemb.train("hybrid", text, root_weight=weight, **PLAIN) for weight in (1, 0)]


def test_a_lemma_moves_towards_the_others_of_its_root(with_and_without):
    rooted, plain = (each.lemma_vectors() for each in with_and_without)
    assert rooted.similarity("مدرسة", "درس") > plain.similarity("مدرسة", "درس")
    moves = unit_rows(rooted[["مدرسة"]] - plain[["مدرسة"]])
    pulls = unit_rows(plain[["درس", "طبيب", "مفتاح", "سيارة"]] - plain.matrix.mean(axis=0)) @ moves[0]
    assert pulls.argmax() == 0


def test_names_and_words_with_no_root_stay_where_they_were(with_and_without):
    rooted, plain = with_and_without
    np.testing.assert_array_equal(rooted[["الرباط", "في", "؟"]], plain[["الرباط", "في", "؟"]])


def test_training_further_adds_the_roots_only_once(with_and_without, text, tmp_path):
    with_and_without[0].save(tmp_path / "m")
    further = morphemb.train("hybrid", text, continue_from=tmp_path / "m", epochs=1, lr=1e-6)
    words = ["مدرسة", "درس", "كتاب", "وبمدارسهم"]
    np.testing.assert_allclose(further[words], with_and_without[0][words], atol=0.02)
