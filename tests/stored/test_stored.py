"""Artefacts as the first release stored them. Never write them again: every later release must open these files."""

import json
from pathlib import Path

import pytest

import morphemb
import nmt

V1 = Path(__file__).parent / "v1"
EXPECTED = json.loads((V1 / "expected.json").read_text(encoding="utf-8"))
UNSEEN = "مفتاحهم"


def test_corpus():
    sentences = list(morphemb.Corpus.load(V1 / "corpus").sentences(lemmas=True))
    assert (len(sentences), sentences[1], sentences[4]) == (5, ["ال+", "مفتاح", "على", "ال+", "طاولة"], [])


def test_vectors():
    assert morphemb.load(V1 / "vectors")[UNSEEN].tolist() == EXPECTED["vectors"]


def test_bilingual_vectors():
    found = morphemb.load(V1 / "bilingual").translate(UNSEEN, 2, retrieval="csls")
    assert dict(found) == pytest.approx(dict(EXPECTED["bilingual"]), abs=1e-5)


def test_translator():
    translator = nmt.Translator.load(V1 / "translator")
    assert translator.translate(["أين المفاتيح؟", "الكتاب على الطاولة"]) == [
        "where are the keys?",
        "the book is on the table",
    ]
