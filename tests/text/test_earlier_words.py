"""Artefacts from before the present text rules."""

import pickle

import numpy as np
import pytest

from morphemb import Pipeline


def earlier(folder, files, **settings):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        if name.endswith(".txt"):
            (folder / name).write_text("".join(f"{line}\n" for line in content), encoding="utf-8")
        else:
            np.save(folder / name, np.array(content, np.int64))
    record = Pipeline(**settings).save(folder) | {"rules_version": 1}
    del record["context"]
    return Pipeline.load(folder, record)


def test_known_words_keep_their_tokens_and_new_ones_get_the_new_rules(tmp_path):
    turkish = earlier(tmp_path / "tr", {"words.txt": ["İzmir", "'", "de"]}, lang="tr")
    assert turkish.tokens("İzmir'de Bursa'da") == ["İzmir", "'", "de", "Bursa'da"]
    persian = earlier(tmp_path / "fa", {"words.txt": ["كتاب"]}, lang="fa")
    assert persian.tokens("كتاب كوه") == ["كتاب", "کوه"]


def test_known_words_keep_their_lemmas_through_saving_and_pickling(tmp_path):
    files = {"words.txt": ["المفاتيح"], "lemmas.txt": ["نادر", "قديم"], "word_lemmas.npy": [[0, 0], [0, 1], [1, 5]]}
    first = earlier(tmp_path / "old", files, analyzer="almor-msa-r13")
    saved = Pipeline.load(tmp_path, first.save(tmp_path))
    for pipeline in (first, saved, pickle.loads(pickle.dumps(first))):
        assert not pipeline.context
        assert [token.lemma for token in pipeline.analyze("المفاتيح بالمفاتيح")] == ["قديم", "مفتاح"]
        assert pipeline.analyze_word("المفاتيح").lemma == "قديم"


@pytest.mark.parametrize("lemma", ["كتاب", "كتب"])
def test_a_translators_word_gets_a_lemma_that_has_a_row(tmp_path, lemma):
    pipeline = earlier(tmp_path, {"vocabulary.txt": ["كتب", f"lemma {lemma}"]}, analyzer="almor-msa-r13")
    assert pipeline.lemmatize_words(["كتب"]) == [lemma]
