"""Arabic in context, by every route, and the tags and places of tokens."""

import json
import random
import unicodedata

import pytest

import morphemb
from morphemb import MorphembError, Pipeline, Sentences
from morphemb.languages.candidates import UNIVERSAL_POS
from morphemb.text import rendering

LINES = ["كتب الطالب رسالة", "قرأت في كتب التاريخ", "", "ذهب الولد إلى السوق", "اشترى خاتما من ذهب", "ـ"]


@pytest.mark.parametrize(
    ("line", "place", "lemma", "pos"),
    [
        (LINES[0], 0, "كتب", "VERB"),
        (LINES[1], 2, "كتاب", "NOUN"),
        (LINES[3], 0, "ذهب", "VERB"),
        (LINES[4], 3, "ذهب", "NOUN"),
        ("قرأت ثلاثة كتب", 2, "كتاب", "NOUN"),
        ("أنا نمت مبكرا أمس", 1, "نام", "VERB"),
        ("نمت الصادرات بسرعة", 0, "نما", "VERB"),
        ("هل لديك قلم", 1, "لدى", "ADP"),
        ("أعلنت وزاره الصحه الخبر", 1, "وزارة", "NOUN"),
        ("كان على وشك السفر", 2, "وشك", "NOUN"),
        ("سأبقى مهما حدث", 1, "مهما", "SCONJ"),
        ("كان الاجتماع مهما", 2, "مهم", "ADJ"),
        ("عمره 66 عاما", 2, "عام", "NOUN"),
        ("زار العائلة الملكية", 2, "ملكي", "ADJ"),
        ("وثيقة نقل ملكية الأرض", 2, "ملكية", "NOUN"),
    ],
)
def test_neighbours_choose_the_analysis(line, place, lemma, pos):
    token = Pipeline().analyze(line)[place]
    assert (token.lemma, token.pos) == (lemma, pos)


def test_without_context_a_word_has_one_analysis():
    first, second = Pipeline(context=False).analyze_lines(LINES[:2])
    assert first[0][:6] == second[2][:6] == Pipeline().analyze("كتب")[0][:6]


def test_diacritics_follow_the_context():
    first, second = Pipeline(scheme="DIAC").tokenize_lines(LINES[:2])
    assert first[0].startswith("كَتَب") and second[2].startswith("كُتُب")


@pytest.mark.parametrize("settings", [{}, {"scheme": "D3", "stop_words": "builtin"}], ids=["D0", "D3"])
def test_every_route_gives_the_same_lemmas(settings, sample, tmp_path, monkeypatch):
    lines = [*LINES, *(sample / "dev.ar").read_text(encoding="utf-8").splitlines()]
    corpus = morphemb.build_corpus(Sentences(lines), tmp_path / "corpus", Pipeline(**settings), threads=2)
    pipeline = corpus.pipeline
    expected = [[token.lemma for token in pipeline.analyze(line)] for line in lines]
    assert list(corpus.sentences(lemmas=True)) == expected
    assert list(corpus.sentences()) == pipeline.tokenize_lines(lines)
    assert [[token.lemma for token in tokens] for tokens in pipeline.lemmatize_lines(lines)] == expected
    assert [line.split() for line in morphemb.preprocess(Sentences(lines), pipeline, output="lemmas")] == expected
    monkeypatch.setattr(rendering, "_SMALL_BYTES", 3)
    monkeypatch.setattr(rendering, "_ANSWER_BYTES", 3)
    assert [line.split() for line in morphemb.preprocess(Sentences(lines), pipeline, output="lemmas")] == expected


def test_a_model_keeps_both_lemmas_of_a_word():
    vectors = morphemb.train("morph", Sentences(LINES[:2] * 5), dim=8, min_count=1, epochs=1, threads=1)
    assert set(vectors.lemmas_of("كتب")) == {"كتب", "كتاب"}


def test_alternatives_leave_out_the_choice():
    token = Pipeline().analyze(LINES[1], alternatives=2)[2]
    assert (token.lemma, token.alternatives[0].lemma, token.alternatives[0].pos) == ("كتاب", "كتب", "VERB")
    assert len(token.alternatives) <= 2 and not Pipeline().analyze(LINES[1])[2].alternatives


def test_clitics_and_signs_have_tags_and_places():
    tokens = Pipeline(scheme="D3").analyze("\u200fوللكتـــاب، بمكتبتِه ٣٫٥%")
    assert [(token.text, token.pos) for token in tokens] == [
        *[("و", "CCONJ"), ("ل", "ADP"), ("ل", "DET"), ("كتـــاب", "NOUN"), ("،", "PUNCT")],
        *[("ب", "ADP"), ("مكتبتِ", "NOUN"), ("ه", "PRON"), ("٣٫٥", "NUM"), ("%", "SYM")],
    ]
    assert "Gender=Fem" in tokens[6].features
    assert [token.text for token in Pipeline().analyze("#يوم_جميل:راااائع!")] == ["#يوم_جميل", ":", "راااائع", "!"]


def odd_lines():
    generator = random.Random(3)
    pieces = [*"وبالكتاهمىةأًَِّـﷺﻻی٣.,'\"+_#@\x00\u200f\u200d\u0301😀İ \t\xa0", "كتاب", "ال", "في", "The", "ٱلصَّلَوٰةَ", " "]
    return ["".join(generator.choices(pieces, k=generator.randint(0, 12))) for _ in range(400)] + ["ﻻ،ل" * 300]


SETTINGS = [{}, {"scheme": "S5SF", "stop_words": "builtin"}, {"scheme": "DIAC"}, {"lang": "he", "analyzer": "given"}]


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_places_hold_on_any_line(settings):
    lines, pipeline = odd_lines(), Pipeline(**settings)
    for line, tokens, words in zip(lines, pipeline.analyze_lines(lines), pipeline.tokenize_lines(lines), strict=True):
        assert [token.word for token in tokens] == words
        assert all(0 <= t.start <= t.end <= len(line) and line[t.start : t.end] == t.text for t in tokens)
        assert [token.start for token in tokens] == sorted(token.start for token in tokens)
        if tokens and not pipeline.stop_words:
            covered = {place for token in tokens for place in range(token.start, token.end)}
            assert all(place in covered for place, char in enumerate(line) if char in "كتبThe")


def test_jsonl_has_a_record_for_each_line():
    records = list(map(json.loads, morphemb.preprocess(Sentences(LINES), output="jsonl", alternatives=1)))
    assert [record["text"] for record in records] == LINES
    token = records[1]["tokens"][2]
    assert (token["lemma"], token["start"], token["end"], token["alternatives"][0]["lemma"]) == ("كتاب", 8, 11, "كتب")


@pytest.mark.parametrize("scheme", ["D0", "D3"])
def test_conllu_spells_its_text(scheme):
    lines = [line.replace("\x00", "") for line in odd_lines()]
    output = "\n".join(morphemb.preprocess(Sentences(lines), Pipeline(scheme=scheme), output="conllu"))
    assert unicodedata.is_normalized("NFC", output)
    for sentence in output.strip().split("\n\n"):
        _, text, *rows = sentence.split("\n")
        spelt, covered, words = "", 0, 0
        for number, form, lemma, pos, *_, misc in (row.split("\t") for row in rows):
            if "-" in number or int(number) > covered:
                spelt += form + " " * ("SpaceAfter=No" not in misc)
                covered = int(number.rpartition("-")[2])
            assert " " not in form
            if "-" not in number:
                words += 1
                assert int(number) == words and form and lemma and pos in UNIVERSAL_POS
        assert text == f"# text = {spelt.strip()}"


def test_conllu_reads_back_as_a_corpus(cli, tmp_path):
    (tmp_path / "raw.txt").write_text("وبمفاتيحها.\n", encoding="utf-8")
    cli("preprocess", tmp_path / "raw.txt", "--scheme", "ATB", "--output", "conllu", "-o", tmp_path / "a.conllu")
    assert "1-4\tوبمفاتيحها\t" in (tmp_path / "a.conllu").read_text(encoding="utf-8")
    assert list(morphemb.preprocess(tmp_path / "a.conllu", output="lemmas")) == ["و ب مفتاح ها ."]


@pytest.mark.parametrize(
    ("pipeline", "options", "cause"),
    [
        (Pipeline(stop_words=["في"]), {"output": "conllu"}, "every word"),
        (None, {"alternatives": 2}, "jsonl"),
        (None, {"output": "jsonl", "to_buckwalter": True}, "as it is written"),
    ],
)
def test_options_that_contradict_the_output(pipeline, options, cause):
    with pytest.raises(MorphembError, match=cause):
        list(morphemb.preprocess(Sentences(LINES), pipeline, **options))
