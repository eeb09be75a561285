import copy
import json
import random
import string
from dataclasses import replace

import numpy as np
import pytest

from morphemb.runtime.errors import MorphembError
from morphemb.text.buckwalter import from_buckwalter, to_buckwalter
from morphemb.text.expansion import number_tokens
from morphemb.text.pipeline import GIVEN, Pipeline, Token


@pytest.mark.parametrize(
    ("normalize", "expected"),
    [
        ("full", "الي اخر مستشفي"),
        ("RED", "الي اخر مستشفي"),
        ("diacritics", "إلى آخر مستشفى"),
        ("none", "إِلَى آخـر مستشفى"),
    ],
)
def test_normalisations(normalize, expected):
    assert Pipeline(normalize=normalize).tokens("إِلَى آخـر مستشفى") == expected.split()


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("الْكِتَابُ الكـــتاب ٱلكتاب", "الكتاب الكتاب الكتاب"),
        ("ﺍﻟﻜﺘﺎﺏ ﻷن ﷲ", "الكتاب لان الله"),
        ("محمدﷺ", "محمد صلي الله عليه وسلم"),
        ("کتابی", "كتابي"),
        ("١٢٣ ۴۵ ٣٫١٤ ١٬٠٠٠", "123 45 3.14 1,000"),
        ("\u202bك\u200fتا\u200dب\u202c \u200e \ufeffفي\x00", "كتاب في"),
        ("ا\u0654ب و\u0654 ي\u0654", "اب ؤ ئ"),
        ("ٱلرَّحْمَٰنِ ۚ ـ َ", "الرحمن"),
        ("شركةGoogle،iPhone😀", "شركةGoogle ، iPhone 😀"),
        ("أ\xa0ب\u2028ت\x85ث", "ا ب ت ث"),
    ],
)
def test_text_as_it_really_comes(typed, expected):
    assert Pipeline().tokens(typed) == expected.split()


def test_arabic_rules_leave_other_languages_alone():
    assert Pipeline("fa").tokens("کتابی آب ۱۲") == ["کتابی", "آب", "۱۲"]
    assert Pipeline("fr").tokens("cafe\u0301") == ["café"]


def test_lowercase_follows_the_language():
    assert Pipeline("en", lowercase=True).tokens("Mr. IT İz") == ["mr.", "it", "iz"]
    assert Pipeline("tr", lowercase=True).tokens("IRMAK İzmir") == ["ırmak", "izmir"]


def test_pretokenized_text_is_taken_as_it_is():
    line = "إِلَى, a.b\u200f (x) \x00"
    assert Pipeline(pretokenized=True).tokens(line) == line.split()
    assert Pipeline(pretokenized=True, normalize="full").tokens(line) == ["الي,", "a.b", "(x)"]


def test_given_lemmas_need_no_analyser():
    pipeline = Pipeline(analyzer=GIVEN)
    assert pipeline.has_lemmas
    assert pipeline.with_lemmas().analyze("كتب") == [pipeline.analyze_word("كتب")] == [Token("كتب", "كتب", "", False)]


SETTINGS = [
    {},
    {"pretokenized": True},
    {"lang": "en", "lowercase": True, "stop_words": "builtin"},
    {"normalize": "none", "analyzer": "almor-msa-r13"},
    {"scheme": "D3", "stop_words": "builtin"},
    {"scheme": "S5SF", "normalize": "none"},
    {"scheme": "DIAC", "pretokenized": True},
    {"normalize": "enr"},
]


@pytest.mark.parametrize("settings", SETTINGS)
def test_bulk_and_single_lines_agree_on_any_string(settings):
    generator = random.Random(1)
    pieces = [*"وبالكتاهمىةأءًَِّـﷺﹰﻻی٣.,'+_#\x00\u200f\u200d\ud800😀İ", "كتاب", "ال", "في", "The", "NO", "http://"]
    strings = ["".join(generator.choices(pieces, k=generator.randint(1, 7))) for _ in range(1500)] + ["ب" * 40, "ّ"]
    pipeline = Pipeline(**settings)
    found = pipeline.expand(strings, np.ones(len(strings), np.int64), threads=2, learn=False)
    entries = list(zip(found.words, found.lemmas, strict=True))
    bulk = [[entries[e] for e in found.entry_ids[a:b]] for a, b in zip(found.offsets, found.offsets[1:], strict=False)]

    assert len(set(entries)) == len(entries) == len(set(found.entry_ids.tolist()))
    assert all(text.split() == [text] for text in found.words + found.lemmas)
    assert [[word for word, _ in pairs] for pairs in bulk] == pipeline.tokenize_lines(strings)
    assert bulk[:60] == [[token[:2] for token in Pipeline(**settings).analyze(text)] for text in strings[:60]]
    assert pipeline.expand([], np.zeros(0, np.int64), threads=1).offsets.tolist() == [0]


@pytest.mark.parametrize("unit", ["ب", "بَ", ".", "a.", "1,", "a@", "'", "www.", "٣٫", "😀", "ب.", "-"])
def test_a_huge_string_loses_nothing(unit):
    text = unit * 30_000
    assert "".join(Pipeline(normalize="none", scheme="D3").tokens(text)) == text


def test_numbering_agrees_with_a_dict():
    generator = random.Random(1)
    lines = [
        " ".join("".join(generator.choices("ab\0ب", k=generator.randint(0, 5))) for _ in range(3)) for _ in range(999)
    ]
    rows, tokens = number_tokens(["\n".join(lines[:500]), "\n".join(lines[500:])], threads=2)
    assert tokens == list(dict.fromkeys(" ".join(lines).split()))
    assert [[tokens[i] for i in ids] for ids in np.split(rows.values, rows.offsets[1:-1])] == [
        line.split() for line in lines
    ]


@pytest.mark.parametrize("settings", SETTINGS)
def test_a_pipeline_survives_saving_and_copying(settings, tmp_path):
    pipeline = Pipeline(**settings).learn(["في الكتاب"])
    loaded = Pipeline.load(tmp_path, json.loads(json.dumps(pipeline.save(tmp_path))))
    assert loaded == pipeline == Pipeline(**settings) == copy.deepcopy(pipeline)
    assert hash(loaded) == hash(pipeline)
    assert loaded.analyze("The وبالكتاب في") == pipeline.analyze("The وبالكتاب في")


@pytest.mark.parametrize(
    ("edit", "message"),
    [({"rules_version": 2}, "Upgrade"), ({"lang": 3}, "damaged"), ({"learnt": {"habits": {}, "words": 7}}, "damaged")],
)
def test_a_record_that_is_newer_or_damaged(tmp_path, edit, message):
    with pytest.raises(MorphembError, match=message):
        Pipeline.load(tmp_path, Pipeline().save(tmp_path) | edit)


def test_changing_the_analyser_forgets_what_the_other_learnt():
    learnt = Pipeline().with_lemmas().learn(["كتاب"])
    assert replace(learnt, scheme="D3").evidence is learnt.evidence is not None
    assert replace(learnt, analyzer=GIVEN).evidence is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"scheme": "D9"}, "Choose from D0"),
        ({"normalize": "nfc"}, "Choose from full"),
        ({"lang": "en", "scheme": "D3"}, "for Arabic"),
        ({"lang": "en", "normalize": "enr"}, "for Arabic"),
        ({"lang": "en", "analyzer": "bert"}, "for Arabic"),
        ({"lang": "zz", "analyzer": "simplemma"}, "no analyser"),
        ({"lang": "Czech"}, "ISO 639"),
        ({"scheme": "D3", "analyzer": GIVEN}, "camel-tools"),
        ({"lang": "cs", "stop_words": "builtin"}, "Give a file"),
    ],
)
def test_settings_that_cannot_work(settings, message):
    with pytest.raises(MorphembError, match=message):
        Pipeline(**settings)


def test_buckwalter():
    assert to_buckwalter("أَثَّرَ ذلك في شؤون آسيا، 12") == ">ava~ra *lk fy $&wn |syA، 12"
    ascii_letters = to_buckwalter("".join(map(chr, [*range(0x621, 0x63B), *range(0x640, 0x653)])))
    assert set(ascii_letters) <= set(string.printable)
    assert to_buckwalter(from_buckwalter(string.printable)) == string.printable


def test_a_long_string_is_composed_like_a_short_one():
    assert Pipeline("fr").tokens("ae\u0301" * 700 + " e\u0301") == ["aé" * 700, "é"]
