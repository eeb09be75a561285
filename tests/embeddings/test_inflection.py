import numpy as np
import pytest

import morphemb
from morphemb import MorphembError, Pipeline
from morphemb.embeddings.models.inflection import _ending

QUICK = {"dim": 48, "epochs": 12, "threads": 1}


@pytest.fixture(scope="module")
def with_and_without(sample, tmp_path_factory):
    corpus = morphemb.build_corpus(sample / "train.ar", tmp_path_factory.mktemp("corpus") / "sample")
    return [morphemb.train("hybrid", corpus, feature_weight=weight, **QUICK) for weight in (0.3, 0)]


def test_feature_rows_answer_analogies_of_inflection(with_and_without, sample):
    inflected, plain = (morphemb.evaluate_analogy(each, sample / "analogies.txt") for each in with_and_without)
    assert inflected.accuracy > plain.accuracy + 15


def test_dictionary_forms_and_unseen_words_stay_where_they_were(with_and_without):
    inflected, plain = with_and_without
    words = ["مفتاح", "طبيب", "مدرسة", "وبمدارسهم"]
    np.testing.assert_array_equal(inflected[words], plain[words])
    assert inflected.similarity("مفتاح", "المفاتيح") < plain.similarity("مفتاح", "المفاتيح")


def test_a_language_without_tags_gets_a_row_for_each_ending(sample):
    inflected, plain = (
        morphemb.train("hybrid", sample / "train.en", lang="en", feature_weight=weight, **QUICK) for weight in (0.3, 0)
    )
    moves = inflected[["books", "teachers", "walked"]] - plain[["books", "teachers", "walked"]]
    cosines = moves @ moves[0] / np.linalg.norm(moves, axis=1) / np.linalg.norm(moves[0])
    assert cosines[1] == pytest.approx(1, abs=1e-4)
    assert cosines[2] < 0.9
    assert np.linalg.norm(moves[0]) == pytest.approx(0.3 * np.linalg.norm(plain["books"]), rel=1e-4)


@pytest.mark.parametrize(
    ("word", "lemma", "ending"),
    [("cities", "city", "y>ies"), ("evler", "ev", ">ler"), ("книг", "книга", "а>"), ("Paris", "paris", "")],
)
def test_an_ending_is_what_replaces_the_end_of_the_lemma(word, lemma, ending):
    assert _ending(word, lemma) == ending


def test_a_text_in_which_no_lemma_has_two_forms_trains():
    assert len(morphemb.train("hybrid", morphemb.Sentences(["قلم بحر شمس"] * 9), dim=8, epochs=1, sample=0)) == 3


def test_a_corpus_trains_where_its_analyser_cannot_be_opened(sample, monkeypatch, caplog):
    def fail(*_):
        raise MorphembError("No database.")

    monkeypatch.setattr(Pipeline, "word_candidates", fail)
    morphemb.train("hybrid", sample / "dev.ar", dim=8, epochs=1)
    assert "no rows for inflection. No database." in caplog.text
