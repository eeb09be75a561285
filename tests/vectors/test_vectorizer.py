import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from morphemb import MorphembError, SentenceVectorizer

TEXTS = ["أحمد في بيت", "في الكتاب"]


def test_a_grid_search_finds_a_classifier_of_raw_text(trained_hybrid, sample):
    texts, english = (pd.Series((sample / f"train.{x}").read_text("utf-8").splitlines()[:900]) for x in ("ar", "en"))
    pipeline = make_pipeline(SentenceVectorizer(trained_hybrid), RidgeClassifier(class_weight="balanced"))
    search = GridSearchCV(pipeline, {"sentencevectorizer__hashed_dim": [0, 512]}, scoring="f1", cv=2)
    search.fit(texts, english.str.contains("teacher|doctor"))
    assert search.best_params_ == {"sentencevectorizer__hashed_dim": 512}
    assert search.best_score_ > 0.6
    assert search.best_estimator_[0].model is trained_hybrid, "clones share the vectors"


def test_a_folder_is_pickled_by_name_and_can_be_changed(word2vec, morph, tmp_path):
    word2vec.save(tmp_path / "first")
    morph.save(tmp_path / "second")
    vectorizer = SentenceVectorizer(tmp_path / "first")
    np.testing.assert_array_equal(vectorizer.transform(TEXTS), word2vec.sentence_vectors(TEXTS, "tfidf"))
    stored = pickle.dumps(vectorizer)
    assert len(stored) < 1000
    np.testing.assert_array_equal(pickle.loads(stored).transform(TEXTS), vectorizer.transform(TEXTS))
    fitted = pickle.loads(stored).fit(TEXTS)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).transform(TEXTS), fitted.transform(TEXTS))
    changed = clone(vectorizer).set_params(model=tmp_path / "second", method="sif")
    np.testing.assert_array_equal(changed.fit_transform(TEXTS), morph.sentence_vectors(TEXTS, "sif"))


def test_a_column_of_a_frame_comes_back_as_a_frame(word2vec):
    frame, vectorizer = pd.DataFrame({"text": TEXTS, "n": 1}, index=[7, 3]), SentenceVectorizer(word2vec, hashed_dim=4)
    expected = vectorizer.fit_transform(frame[["text"]].to_numpy())
    for columns in "text", ["text"]:
        result = make_column_transformer((vectorizer, columns)).set_output(transform="pandas").fit_transform(frame)
        assert result.index.tolist() == [7, 3]
        np.testing.assert_array_equal(result, expected)


def test_fit_counts_each_lemma_once_a_text_as_scikit_learn_does(word2vec, trained_hybrid):
    texts = ["في بيت في بيت ،", "", "Xylo في", "؟"] * 1500
    counter = CountVectorizer(binary=True, lowercase=False)
    expected = dict(zip(counter.fit(texts).get_feature_names_out(), counter.transform(texts).sum(0).A1, strict=True))
    assert SentenceVectorizer(word2vec).fit(texts).document_frequencies_ == expected
    assert list(SentenceVectorizer(trained_hybrid).fit(["مفتاح المفاتيح"]).document_frequencies_.values()) == [1]
    assert not SentenceVectorizer(word2vec).fit(["", "؟"]).document_frequencies_


def test_a_word_that_fills_the_fitted_texts_weighs_less(trained_hybrid):
    def likeness(vectorizer):
        first, second = vectorizer.transform(["Zaragoza مفتاح", "Zaragoza طبيب"])
        return first @ second

    texts = [f"Zaragoza {number}" for number in range(2000)]
    fitted = SentenceVectorizer(trained_hybrid)
    np.testing.assert_array_equal(fitted.fit_transform(iter(texts)), fitted.transform(texts))
    assert likeness(clone(fitted)) == likeness(clone(fitted).set_params(fit_idf=False).fit(texts))
    assert likeness(fitted) < likeness(clone(fitted)) - 0.1


def test_fit_names_a_bad_model_or_setting(word2vec):
    for vectorizer in SentenceVectorizer(3), SentenceVectorizer("no such folder"), SentenceVectorizer(word2vec, "max"):
        with pytest.raises(MorphembError):
            vectorizer.fit(TEXTS)
