"""Turkish, Persian and Hebrew, from raw text."""

import pytest

from morphemb import Pipeline
from morphemb.languages.registry import get_language


@pytest.mark.parametrize(
    ("lang", "line", "tokens"),
    [
        ("tr", "İstanbul’daki ABD'NİN 1990'lı A.Ş.'nin", "İstanbul'daki ABD'NİN 1990'lı A.Ş.'nin"),
        ("tr", "'güzel' dedi, Ankara'ya.", "' güzel ' dedi , Ankara'ya ."),
        ("fa", "كتابي ﻛﺘﺎﺏ کتابِ ۱۲٫۵ خانۀ", "کتابی کتاب کتاب 12.5 خانه"),
        ("fa", "کتاب‌ها، روز‌ها‌ آب", "کتاب‌ها ، روزها آب"),
        ("he", 'צה"ל בצה״ל, ח"כים שָׁלוֹם', 'צה"ל בצה"ל , ח"כים שלום'),
        ("he", "ב\"הארץ\" 'שלום עולם'", "ב \" הארץ \" ' שלום עולם '"),
        ("he", "ג'ורג' צ׳ק וכו' א'", "ג'ורג' צ'ק וכו' א'"),
        ("he", "בית-ספר בית־ספר ב-1990", "בית ־ ספר בית ־ ספר ב ־ 1990"),
        ("en", "@some_one, a@b.org x@y", "@some_one , a@b.org x @ y"),
    ],
)
def test_tokens(lang, line, tokens):
    assert Pipeline(lang).tokens(line) == tokens.split()


@pytest.mark.parametrize(
    ("lang", "word", "lemma"),
    [
        ("tr", "İstanbul'daki", "İstanbul"),
        ("tr", "Irmak", "ırmak"),
        ("tr", "kitabımızdakiler", "kitap"),
        ("fa", "کتاب‌هایمان", "کتاب"),
        ("fa", "توییت‌ها", "توییت"),
        ("fa", "نمیروم", "رفتن"),
        ("he", "וכשבספר", "ספר"),
        ("he", "ספרד", ""),
    ],
)
def test_words_that_the_dictionary_lacks_lose_their_affixes(lang, word, lemma):
    known = {"ırmak": "ırmak", "kitap": "kitap", "کتاب": "کتاب", "می‌روم": "رفتن", "ספר": "ספר"}
    assert get_language(lang).lemma_of(word, lambda form: known.get(form, "")) == lemma


@pytest.mark.parametrize(("lang", "line"), [("tr", "Ve BU kitap İÇİN"), ("fa", "و اين kitap را"), ("he", "של kitap")])
def test_stop_words(lang, line):
    assert Pipeline(lang, stop_words="builtin").tokens(line) == ["kitap"]
