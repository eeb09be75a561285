"""Artefacts that release 0.1.0 made with its defaults, from model-written text. Never write them again.

A word that one was trained on keeps its tokens, lemma and vector, whatever becomes of the rules.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import morphemb
import nmt

STORED = Path(__file__).parent / "v1" / "defaults"
EXPECTED = json.loads((STORED / "expected.json").read_text(encoding="utf-8"))
PAIRS = STORED / "train.ar", STORED / "train.en"
ARABIC, ENGLISH = (path.read_text(encoding="utf-8").splitlines() for path in PAIRS)


def test_corpus_holds_its_text_and_analyses_it_the_same_way_again():
    corpus = morphemb.Corpus.load(STORED / "corpus")
    assert [" ".join(words) for words in corpus.sentences()] == EXPECTED["corpus_words"]
    assert [" ".join(lemmas) for lemmas in corpus.sentences(lemmas=True)] == EXPECTED["corpus_lemmas"]
    again = corpus.pipeline.analyze_lines(ARABIC)
    assert [" ".join(token.word for token in line) for line in again] == EXPECTED["corpus_words"]
    assert [" ".join(token.lemma for token in line) for line in again] == EXPECTED["corpus_lemmas"]


def test_corpus_trains_alone_and_with_new_text():
    text = [STORED / "corpus", morphemb.Sentences(["رأينا الزرافة", "نامت الزرافة"])]
    assert "زرافة" not in morphemb.train("morph", text[0], dim=8, min_count=2, sample=0).index
    assert "زرافة" in morphemb.train("morph", text, dim=8, min_count=2, sample=0).index


@pytest.mark.parametrize("folder", ["hybrid", "bilingual/source", "bilingual/target"])
def test_words_as_they_were_typed_keep_their_vectors(folder):
    vectors, expected = morphemb.load(STORED / folder), EXPECTED[Path(folder).name]
    np.testing.assert_allclose(vectors[list(expected)], list(expected.values()), atol=2e-6)


def test_hybrid_keeps_its_lemmas_and_composes_unseen_words():
    vectors = morphemb.load(STORED / "hybrid")
    assert {word: vectors.lemmas_of(word) for word in EXPECTED["hybrid_lemmas"]} == EXPECTED["hybrid_lemmas"]
    assert vectors.similarity("وبالمستشفيات", "المستشفى") > 0.5


@pytest.mark.parametrize("folder", ["hybrid", "bilingual/source"])
def test_vectors_train_further(folder):
    earlier = morphemb.load(STORED / folder)
    text = morphemb.Sentences(["رأينا الزرافة في المستشفى", "نامت الزرافة اليوم"])
    later = morphemb.train("hybrid", text, continue_from=earlier, epochs=1, lr=1e-5, sample=0, threads=1)
    assert set(later.words) >= {*earlier.words, "الزرافة"}
    before, after = (np.corrcoef(model[earlier.words]).ravel() for model in (earlier, later))
    assert np.corrcoef(before, after)[0, 1] > 0.9


def test_bilingual_vectors_translate_as_they_did():
    model = morphemb.load(STORED / "bilingual")
    for word, scores in EXPECTED["translation_scores"].items():
        assert [score for _, score in model.translate(word, 2)] == pytest.approx(scores, abs=1e-5)


def test_translator_writes_what_it_did():
    """Spacing is left out, as it follows today's rules. So does copying, which took the wrong words in two lines."""
    found = nmt.Translator.load(STORED / "translator").translate(ARABIC)
    expected = [line.replace("Arf's", "Musa's").replace("Qal «Yasl", "«10:30»") for line in EXPECTED["translations"]]
    assert [line.replace(" ", "") for line in found] == [line.replace(" ", "") for line in expected]


def test_translator_trains_further(tmp_path):
    folder = shutil.copytree(STORED / "translator", tmp_path / "translator")
    translator = nmt.train(PAIRS, PAIRS, folder, embeddings=STORED / "hybrid", resume=True, epochs=102, threads=1)
    assert nmt.describe_translator(folder)["epochs"] == 102
    assert translator.translate([ARABIC[-6]]) == [ENGLISH[-6]]
