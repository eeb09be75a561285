import numpy as np
import pytest

import morphemb
from morphemb.vectors.word_forms import FormAgreement, affixes


@pytest.fixture(scope="module")
def model(sample):
    source, target = morphemb.read_parallel(sample / "train.ar", sample / "train.en")
    return morphemb.train_bilbowa([*source, "وصل"], [*target, "Bernard arrived."], dim=24, epochs=2, threads=1)


def test_affixes():
    words = [("books", "book"), ("book", "book"), ("men", "man"), ("والكتابان", "كتاب")]
    assert [affixes(*pair) for pair in words] == ["_s", "_", "_e_*", "وال_ان"]


@pytest.mark.parametrize("side", [0, 1])
def test_a_plural_prefers_a_plural(side, model):
    sides, lemmas = (model.source, model.target), model._retriever.lemmas
    words = ["السيارة", "السيارات"], ["car", "cars"]
    rows = [vectors.vocabulary.rows(own) for vectors, own in zip(sides, words, strict=True)]
    agreement = FormAgreement(sides, lemmas, model.links)
    bonuses = agreement.bonuses(side, words[side], lemmas[side].of_words[rows[side]], np.tile(rows[1 - side], (2, 1)))
    assert bonuses.argmax(axis=1).tolist() == [0, 1]


def test_an_unseen_name_favours_the_word_that_sounds_like_it(model):
    def score(retrieval):
        return dict(model.translate("برنارد", len(model.target), retrieval=retrieval, written=False))

    plain, full = score("csls-frequency"), score("aligned")
    assert max(full, key=lambda word: full[word] - plain[word]) == "bernard"
