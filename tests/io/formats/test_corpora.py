"""The formats in which corpora are distributed. The samples are model-written."""

import json
import random

import pytest

from morphemb.io.formats.conllu import read_conllu, tag_conllu
from morphemb.io.formats.mada import tag_mada
from morphemb.io.formats.tagged import split_word_lemma
from morphemb.io.options import INPUT_FORMATS, InputOptions
from morphemb.io.parallel import read_parallel
from morphemb.io.reading import OpenFile, detect_format, read_sentences
from morphemb.runtime.errors import MorphembError

CONLLU = """\
# sent_id = 1
# text = وكتب 100 000
1-2	وكتب	_	_	_	_	_	_	_	_
1	و	وَ	CCONJ	C	_	2	cc	_	_
2	كتب	كَتَب	VERB	V	Aspect=Perf|Voice=Act	0	root	_	Gloss=write|Root=k_t_b
2.1	هو	هُوَ	PRON	_	_	_	_	2:nsubj	_
3	100 000	_	NUM	Q	_	2	obj	_	_

1	#	#	SYM	G	_	0	root	_	_
"""
MADA = """\
;;; SENTENCE_ID 7
;;; SENTENCE كتب @@LAT@@CNN :
;;WORD كتب
;;LENGTH 3
;;OFFSET 0
;;SVM_PREDICTIONS: كتب diac:kutub lex:kitAb asp:na pos:noun
*0.893910 diac:كَتَبَ lex:كَتَب-ُ_1 bw:katab/PV+a/PVSUFF_SUBJ:3MS gloss:write pos:verb source:lex stem:كَتَب
^0.893910 diac:كُتُب lex:كِتاب_1 bw:kutub/NOUN gloss:books pos:noun
_0.512000 diac:كُتِبَ lex:كَتَب-ُ_1 bw:kutib/PV_PASS gloss:be_written pos:verb
--------------
;;WORD @@LAT@@CNN
;;NO-ANALYSIS
;;PASS @@LAT@@CNN
--------------
;;WORD :
*1.000000 diac:: lex::_0 bw::/PUNC gloss:: pos:punc
--------------
SENTENCE BREAK
--------------
;;; SENTENCE
;;; BLANK-LINE
--------------
SENTENCE BREAK
--------------
"""
WIKI = """\
<doc id="7" url="https://ar.wikipedia.org/wiki?curid=7" title="ماء">
ماء

الماء &amp; الثلج &lt;3 a.org/?x=1&copy=2

</doc>
"""
WIKI_LINES = ["ماء", "الماء & الثلج <3 a.org/?x=1&copy=2"]
TAGGED = """\
<url>http://www.ted.com/talks/example</url>
<keywords>talks, water</keywords>
<speaker>A Speaker</speaker>
<talkid>1</talkid>
<title>{}</title>
<description>About water.</description>
{}
<reviewer href="http://www.ted.com/profiles/1">A Reviewer</reviewer>
<translator></translator>
"""
SEGMENTS = """\
<?xml version="1.0" encoding="UTF-8"?>
<mteval>
<srcset setid="dev" srclang="arabic">
<doc docid="69" genre="lectures">
<url>http://www.ted.com/talks/example</url>
<description>Not a segment.</description>
<talkid>69</talkid>
<seg id="1"> R&D &amp; more </seg>
<seg id="2"/><seg id="3">on two
lines</seg>
</doc>
</srcset>
</mteval>
"""
CAPTIONS = """\
<?xml version="1.0" encoding="UTF-8"?>
<xml language="en"><file id="1"><head><transcription>
  <seekvideo id="0">Hello,</seekvideo>
  <seekvideo id="900">world.</seekvideo>
</transcription></head><content>Hello, world.</content></file></xml>
"""


@pytest.fixture
def saved(saved):
    return lambda text, name="text": saved(name, text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CONLLU, "conllu"),
        (MADA, "mada"),
        (";; MADA OUTPUT FILE  -- VERSION 3.2\n;;Feature Weights:  asp = 1\n;;=====\n" + MADA, "mada"),
        (";; a header of another kind\n" + MADA, "mada"),
        (WIKI, "wikiextractor"),
        (TAGGED, "wit3"),
        ('<doc docid="1" genre="lectures">\n' + TAGGED, "wit3"),
        (SEGMENTS, "wit3"),
        (CAPTIONS, "wit3"),
        ("the:the keys:key were:be lost:lose .:. again:again\n", "word-lemma"),
        ("قال: 12:30 1:1 2:2 3:3 4:4 5:5 6:6\n", "text"),
        ("http://a.org\n" * 9, "text"),
        ("# a hashtag\n1\tone\n", "text"),
        ("<b>bold</b> {text}\n", "text"),
        ("", "text"),
    ],
    ids=range(15),
)
def test_detection(text, expected):
    assert detect_format(text, "name") == expected


def test_a_wikipedia_dump_is_sent_to_wikiextractor(saved):
    with pytest.raises(MorphembError, match="Run wikiextractor"):
        list(read_sentences(saved('<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/">\n')))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[Script Info]\nTitle: x\n\n[Events]\n", "Save it as SRT"),
        ("0:00:01.000,0:00:02.500\nوصل القطار\n", "Save it as SRT"),
        ("{25}{60}وصل القطار\n", "Save it as SRT"),
        ("{\\rtf1\\ansi \\u1575?}", "an RTF document"),
        ("2 3\nكتاب 0.25 -12.5 1e-05 \r\nقلم 0 1 -0.5 \r\n", "word vectors"),
        (("كتاب" + " -0.418" * 50 + "\n") * 2, "word vectors"),
    ],
)
def test_formats_that_would_pass_for_prose_are_refused(saved, text, cause):
    with pytest.raises(MorphembError, match=cause):
        list(read_sentences(saved(text)))


@pytest.mark.parametrize(
    "text", ["2019 2020\nارتفع السعر 1.5 2.5 في المئة\n", "درجات 1.5 2.5 3.5\nأطوال 1.5 2.5 3.5\n"]
)
def test_prose_with_numbers_is_not_taken_for_vectors(saved, text):
    assert list(read_sentences(saved(text))) == text.splitlines()


def test_wikiextractor_in_both_forms(saved):
    assert list(read_sentences(saved(WIKI * 2))) == WIKI_LINES * 2
    article = {"id": "7", "url": "u", "title": "ماء", "text": "\n".join(WIKI.split("\n")[1:4])}
    assert list(read_sentences(saved(json.dumps(article) + "\n"))) == WIKI_LINES
    with pytest.raises(MorphembError, match="line 2: not a whole JSON object"):
        list(read_sentences(saved(json.dumps(article) + '\n{"id": "8", "te')))


def test_markup_can_be_read_as_text(saved):
    assert list(read_sentences(saved(WIKI), input_format="text")) == WIKI.splitlines()


def test_wit3_sides_stay_aligned_where_a_title_is_empty(saved):
    sides = saved(TAGGED.format("", "ماء\n\nثلج"), "ar"), saved(TAGGED.format("Water", "water\n-\nice"), "en")
    assert read_parallel(*sides) == (
        ["", "About water.", "ماء", "", "ثلج"],
        ["Water", "About water.", "water", "-", "ice"],
    )


def test_wit3_xml(saved):
    assert list(read_sentences(saved(SEGMENTS))) == ["R&D & more", "", "on two lines"]
    assert list(read_sentences(saved(CAPTIONS))) == ["Hello,", "world."]
    with pytest.raises(MorphembError, match="truncated"):
        list(read_sentences(saved(SEGMENTS[: SEGMENTS.index("lines")])))


def test_conllu_words_and_written_tokens(saved):
    assert [[row.form for row in rows] for rows in read_conllu(saved(CONLLU))] == [["و", "كتب", "100 000"], ["#"]]
    assert [row.id for row in next(read_conllu(saved(CONLLU), multiword=True))] == ["1-2", "1", "2", "3"]


@pytest.mark.parametrize("multiword", [False, True])
def test_joined_conllu_files_with_no_blank_line_between(saved, multiword):
    assert len(list(read_conllu(saved(CONLLU * 2), multiword=multiword))) == 4


@pytest.mark.parametrize(
    ("tag", "values"),
    [
        ("lemma", ["وَ", "كَتَب", ""]),
        ("POS", ["CCONJ", "VERB", "NUM"]),
        ("5", ["C", "V", "Q"]),
        ("root", ["", "k_t_b", ""]),
        ("Voice", ["", "Act", ""]),
    ],
)
def test_any_conllu_column_is_a_tag(tag, values):
    assert [word.tag for word in next(tag_conllu(CONLLU.splitlines(), "name", tag))] == values


def test_a_conllu_row_with_a_column_missing(saved):
    with pytest.raises(MorphembError, match=r"line 4: not a CoNLL-U row.*9 in all"):
        list(read_conllu(saved(CONLLU.replace("\tCCONJ", ""))))


@pytest.mark.parametrize(
    ("tag", "values"),
    [
        ("lemma", ["كَتَب-ُ_1", "", ":_0"]),
        ("pos", ["verb", "", "punc"]),
        ("bw", ["katab/PV+a/PVSUFF_SUBJ:3MS", "", ":/PUNC"]),
    ],
)
def test_mada_takes_the_starred_analysis(tag, values):
    assert [[word.tag for word in words] for words in tag_mada(MADA.splitlines(), "name", tag)] == [values, []]


def test_truncated_mada():
    with pytest.raises(MorphembError, match="truncated"):
        list(tag_mada(MADA.splitlines()[:8], "name", "lemma"))


@pytest.mark.parametrize(
    ("token", "word", "lemma"),
    [
        ("keys:key", "keys", "key"),
        ("keys", "keys", ""),
        (":", ":", ""),
        (":::", ":", ":"),
        ("::punc", ":", "punc"),
        ("12:30:12:30", "12:30", "12:30"),
    ],
)
def test_word_lemma(token, word, lemma):
    assert split_word_lemma(token)[:2] == (word, lemma)


def test_mangled_files_give_text_or_a_message():
    generator = random.Random(0)
    outcomes = set()
    for _ in range(3000):
        text = generator.choice([CONLLU, MADA, WIKI, TAGGED, SEGMENTS, CAPTIONS, '{"text": "a\\nb \\ud83d\\udd11"}\n'])
        for _ in range(3):
            start = generator.randrange(len(text) + 1)
            junk = generator.choice(["", "\n", "\t", "<", '"', "&#0;", "&#xD800;", "²", text[:20]])
            text = text[:start] + junk + text[start + generator.randrange(8) :]
        try:
            options = InputOptions(input_format=generator.choice(INPUT_FORMATS))
            outcomes.add(
                type(
                    b"".join(
                        OpenFile.of_blocks(iter([f"{text}\n".encode()]), "name", options.input_format).text(
                            options, None
                        )
                    ).decode()
                )
            )
        except MorphembError:
            outcomes.add(MorphembError)
    assert outcomes == {str, MorphembError}
