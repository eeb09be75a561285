import copy
import json
import multiprocessing
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from morphemb.runtime.errors import MorphembError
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
    assert Pipeline("ur").tokens("کتابی آب ۱۲") == ["کتابی", "آب", "۱۲"]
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
    assert (
        pipeline.with_lemmas().analyze("كتب")
        == [pipeline.analyze_word("كتب")]
        == [Token("كتب", "كتب", "", False, text="كتب", end=3)]
    )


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
    pipeline = Pipeline(**settings, context=False)
    found = pipeline.expand(strings, np.ones(len(strings), np.int64), threads=2, learn=False)
    entries = list(zip(found.words, found.lemmas, strict=True))
    bulk = [[entries[e] for e in found.entry_ids[a:b]] for a, b in zip(found.offsets, found.offsets[1:], strict=False)]

    single = pipeline if pipeline.has_lemmas else replace(pipeline, analyzer=GIVEN)
    assert len(set(entries)) == len(entries) == len(set(found.entry_ids.tolist()))
    assert all(text.split() == [text] for text in found.words + found.lemmas)
    assert [[word for word, _ in pairs] for pairs in bulk] == pipeline.tokenize_lines(strings)
    assert bulk[:60] == [[token[:2] for token in single.analyze(text)] for text in strings[:60]]
    assert list(map(pipeline.tokens, strings)) == pipeline.tokenize_lines(strings)
    assert pipeline.expand([], np.zeros(0, np.int64), threads=1).offsets.tolist() == [0]


@pytest.mark.parametrize("unit", ["ب", "بَ", ".", "a.", "1,", "a@", "'", "www.", "٣٫", "😀", "ب.", "-"])
def test_a_huge_string_loses_nothing(unit):
    text = unit * 30_000
    assert "".join(Pipeline(normalize="none", scheme="D3").tokens(text)) == text


@pytest.mark.parametrize("settings", SETTINGS)
def test_a_pipeline_survives_saving_and_copying(settings, tmp_path):
    pipeline = Pipeline(**settings).with_lemmas().learn(["في الكتاب"])
    loaded = Pipeline.load(tmp_path, json.loads(json.dumps(pipeline.save(tmp_path))))
    assert loaded == pipeline == Pipeline(**settings).with_lemmas() == copy.deepcopy(pipeline)
    assert hash(loaded) == hash(pipeline)
    assert loaded.analyze("The وبالكتاب في") == pipeline.analyze("The وبالكتاب في")


@pytest.mark.parametrize(
    ("edit", "message"),
    [({"rules_version": 99}, "Upgrade"), ({"lang": 3}, "damaged"), ({"learnt": {"habits": {}, "words": 7}}, "damaged")],
)
def test_a_record_that_is_newer_or_damaged(tmp_path, edit, message):
    with pytest.raises(MorphembError, match=message):
        Pipeline.load(tmp_path, Pipeline().save(tmp_path) | edit)


def test_changing_the_analyser_forgets_what_the_other_learnt():
    learnt = Pipeline().with_lemmas().learn(["كتاب"])
    assert replace(learnt, scheme="D3").evidence is learnt.evidence is not None
    assert replace(learnt, analyzer=GIVEN).evidence is None


def test_a_long_string_is_composed_like_a_short_one():
    assert Pipeline("fr").tokens("ae\u0301" * 700 + " e\u0301") == ["aé" * 700, "é"]


def test_analyze_uses_the_default_analyser_and_changes_nothing_that_is_stored(tmp_path):
    pipeline = Pipeline()
    assert pipeline.analyze("وبالمفاتيح")[0].lemma == pipeline.analyze_word("وبالمفاتيح").lemma == "مفتاح"
    assert pipeline.save(tmp_path)["analyzer"] is None
    assert Pipeline("qaa").analyze("books") == [Token("books", "books", "", False, text="books", end=5)]
    assert pipeline.learn(["تشيمبونغا " * 20]).analyze("كتشيمبونغا")[0].lemma == "تشيمبونغا"


def test_contractions_stay_whole_only_where_asked(tmp_path):
    line = "I won't, and John's DON’T at five o'clock"
    pipeline = Pipeline("en", lowercase=True, keep_contractions=True)
    assert " ".join(pipeline.tokens(line)) == "i won't , and john 's don't at five o'clock"
    assert replace(pipeline, stop_words="builtin").tokens("We won't say who won") == ["say", "won"]
    record = pipeline.save(tmp_path)
    del record["keep_contractions"]
    assert Pipeline.load(tmp_path, record).tokens("won't") == ["won", "'t"]
    assert Pipeline(keep_contractions=True) == Pipeline()


@pytest.mark.parametrize("method", ["tokenize_lines", "analyze_lines", "analyze_words", "detokenize"])
def test_collections_as_python_users_hold_them(method):
    pd = pytest.importorskip("pandas")
    call, items = getattr(Pipeline(), method), ["المفاتيح", "كتب", "."]
    for given in (pd.Series(items, index=[2, 0, 1]), np.array(items), iter(items), pd.DataFrame({"a": items})):
        assert call(given) == call(items)
    assert call("كتب") == call(["كتب"])
    for given, cause in [(pd.Series(["a", None]), "missing"), ({"a": "b"}, "dict"), (None, "list"), ([1], "not text")]:
        with pytest.raises(MorphembError, match=cause):
            call(given)


@pytest.mark.parametrize("method", ["tokens", "analyze", "analyze_word"])
@pytest.mark.parametrize(("given", "cause"), [(float("nan"), "missing"), (["a", "b"], "not text"), (b"a", "not text")])
def test_what_is_not_one_string_is_named(method, given, cause):
    with pytest.raises(MorphembError, match=cause):
        getattr(Pipeline(), method)(given)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_copies_and_forks_give_the_same_answers(sample):
    lines = (sample / "dev.ar").read_text(encoding="utf-8").splitlines()
    pipeline = Pipeline(scheme="D3", stop_words="builtin").learn(lines)
    expected = copy.copy(pipeline).analyze_lines(lines)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(pipeline.analyze, lines)) == expected
    for other in (pickle.loads(pickle.dumps(pipeline)), copy.deepcopy(pipeline)):
        assert other.analyze_lines(lines) == expected
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(pipeline.analyze, lines) == expected


def test_changing_a_result_changes_no_later_one():
    pipeline = Pipeline()
    pipeline.analyze("كتب").clear()
    assert len(pipeline.analyze("كتب")) == 1
