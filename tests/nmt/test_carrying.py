"""What a translation carries over from its source: literals, names and a glossary's terms. And capitals."""

import pickle
import re
from dataclasses import replace

import pytest
import torch

import nmt
from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline
from nmt.data.casing import Truecaser
from nmt.data.literals import take_literals
from nmt.data.vocabulary import UNKNOWN, Side, UnitVocabulary
from nmt.decoding.copies import CopyGuard
from nmt.decoding.glossary import Glossary
from nmt.decoding.reading import Reader
from nmt.decoding.search import Hypothesis
from nmt.decoding.writing import written_words

ARABIC_LETTER = re.compile("[\u0620-\u06ff]")


@pytest.fixture(scope="module", params=["D0", "D3"])
def untrained(request, train_toy, tmp_path_factory):
    """A default translator that has learnt nothing, and that writes a copy whenever it may."""
    folder, pipeline = tmp_path_factory.mktemp("untrained") / "model", Pipeline(scheme=request.param)
    translator = train_toy(folder, preset="default", source_pipeline=pipeline, epochs=1, lr=1e-6)
    with torch.no_grad():
        translator.model.output.weight[-1, UNKNOWN] = 6
    return translator


@pytest.fixture(scope="module")
def toy(toy_model):
    return nmt.Translator.load(toy_model)


@pytest.mark.parametrize(
    ("lang", "line", "left", "literals"),
    [
        ("ar", "في ١٩٨٧/٠٥/٢٣ و15 بـ٣٫٥٪.", "في 0 و 1 بـ 2 .", ["1987/05/23", "15", "3.5%"]),
        ("ar", "كوفيد-19 %20 1،000 5 %", "كوفيد 0 1 2 3", ["19", "20%", "1,000", "5%"]),
        ("ar", "لـNew York Times (bbc.co.uk/a_b).", "لـ 0 ( 1 ).", ["New York Times", "bbc.co.uk/a_b"]),
        (
            "ar",
            "https://ar.wikipedia.org/wiki/قمر، a.b@c.org.",
            "0 ، 1 .",
            ["https://ar.wikipedia.org/wiki/قمر", "a.b@c.org"],
        ),
        ("en", "US$4.5bn, -3 or .5 at 10:30.", "0 , 1 or 2 at 3 .", ["US$4.5bn", "-3", ".5", "10:30"]),
        ("en", "The 3rd SARS-CoV-2 20-year-old @who", "The 0 1 2 year-old 3", ["3", "SARS-CoV-2", "20", "@who"]),
        (
            "en",
            "Call +20 100 555-1234 😀 in 2020 15 or 1 000",
            "Call 0 1 in 2 3 or 4",
            ["+20 100 555-1234", "😀", "2020", "15", "1 000"],
        ),
        ("en", "It ended.Then came mid-2019–20", "It ended.Then came mid 0", ["2019–20"]),
        ("en", "covid-19 and sars-cov-2-like", "0 and 1 like", ["covid-19", "sars-cov-2"]),
    ],
)
def test_literals_are_taken_whole(lang, line, left, literals):
    text, found = take_literals(line, Pipeline(lang), {"mid"}.__contains__)
    assert (text.split(), [each.text for each in found]) == (left.split(), literals)


def test_the_clitics_of_a_literal_are_split_as_in_training():
    pipeline = Pipeline(scheme="D3")
    text, _ = take_literals("و15 بـ ٩ لـGoogle", pipeline, lambda word: False)
    assert pipeline.tokens(text) == ["و+", "0", "ب+", "1", "ل+", "2"]


def test_a_hyphenated_word_that_the_model_knows_is_read_whole():
    assert take_literals("ضد كوفيد-19", Pipeline(), bool) == ("ضد  0 ", [("19", "كوفيد-19")])


@pytest.mark.parametrize("search", [{}, {"beam": 1}, {"split_at": 2}])
def test_every_literal_arrives_once_whatever_the_model_writes(untrained, toy, search):
    literals = ["1987/05/23", "15", "999", "10:30", "https://example.org/a?b=1", "info@example.org", "4.5%", "iPad Pro"]
    line = "كتاب 1987/05/23 و15 بـ999، قلم ١٠:٣٠ https://example.org/a?b=1 info@example.org. شمس 4.5% والـiPad Pro"
    for translator in (untrained, toy):
        for text, _ in translator.n_best([line], search.get("beam", 2), **search)[0]:
            assert [text.count(literal) for literal in literals] == [1] * len(literals)
            assert not ARABIC_LETTER.search(text)


def test_a_line_of_nothing_but_literals_is_copied(untrained):
    assert untrained.translate(["https://a.org/b.", "(٣٫٥٪)؟", "New York"]) == [
        "https://a.org/b.",
        "(3.5%)?",
        "New York",
    ]


def test_only_names_are_romanised(untrained):
    found = untrained.translate(["بلغت أرباحها الشرف", "بلغت وبوسطن أرباحها", "ڭۆڵ ٹ"])
    assert [re.findall(r"[A-Z]\w+", line) for line in found[:2]] == [[], ["Bostan"]]
    assert not ARABIC_LETTER.search(found[2])


def test_a_word_is_copied_once():
    guard, candidates = CopyGuard(torch.tensor([[0.0, 1.0]])), torch.tensor([[UNKNOWN, 5]] * 2)
    guard.adjust(candidates[:1], first := torch.zeros(1, 2), torch.tensor([[0.5, 0.5]]))
    guard.extend(torch.tensor([0, 0]), candidates[0])
    guard.adjust(candidates, second := torch.zeros(2, 2), torch.tensor([[0.5, 0.5]] * 2))
    assert (torch.cat([first, second]) < -5).tolist() == [[False, False], [True, False], [False, False]]


def rewritten(spec, line, written, glossary=None):
    """`written` has each word that a model wrote, or ? for a copy, with the source word that it looked at."""
    words, positions = zip(*(each.split("@") for each in written.split()), strict=True)
    vocabulary = UnitVocabulary(sorted(set(words) - {"?"}))
    spec = replace(spec, target=Side(spec.target.pipeline, vocabulary), line_shape=replace(spec.line_shape, long=50))
    terms = glossary and Glossary(glossary, spec)
    ((segment,),) = Reader(spec).segments([[line]], nmt.Search(), terms)
    stems = [place for place, token in enumerate(segment.tokens) if "+" not in token]
    hypothesis = Hypothesis(0.0, vocabulary.numbers(words).tolist(), [stems[int(each)] for each in positions])
    return spec.target.pipeline.detokenize([word.text for word in written_words(spec, segment, hypothesis)])


@pytest.mark.parametrize(
    ("line", "written", "expected"),
    [
        ("من 3 إلى 15", "from@0 ?@1 to@2 ?@2", "from 3 to 15"),
        ("معي 3 كتب.", "have@0 three@1 books@2 .@3", "have 3 books."),
        ("معي 3 كتب أو 5", "have@0 three@2 books@2 or@3 ?@2", "have 3 books or 5"),
        ("معي 3 كتب.", "have@0 books@2 .@3", "have 3 books."),
        ("ولدت عام 1987.", "born@0 in@1 1978@2 .@3", "born in 1987."),
        ("ولدت عام 1987.", "born@0 in@2 .@1", "born in 1987."),
        ("خمسون كتابا في عام 7", "50@0 books@1 in@2 7@4 7@4", "50 books in 7"),
        ("ضد كوفيد-19", "against@0 COVID-19@1", "against COVID-19"),
    ],
)
def test_a_number_takes_the_place_of_what_was_written_for_it(untrained, line, written, expected):
    assert rewritten(untrained.spec, line, written) == expected


TERMS = {
    "مفتاح": "passkey",
    "كلمة السر": "secret phrase",
    "كلمة": "lexeme",
    "غلاف الكتاب": "jacket",
    "ريمديسيفير": "Remdesivir",
    "كوفيد-19": "COVID-19",
    "ماكرون": "Macron",
}


@pytest.mark.parametrize(
    ("line", "written", "expected"),
    [
        ("وبمفتاحهم", "and@0 with@0 their@0 key@0", "and with their passkey"),
        ("ضاعت المفاتيح", "the@1 keys@1 vanished@0", "the passkeys vanished"),
        ("ضاعت المفاتيح", "Passkeys@0 vanished@0", "Passkeys vanished"),
        ("نسيت كلمات السر", "Code@2 words@1 forgotten@0", "Secret phrases forgotten"),
        ("نسيت كلمة سرك", "forgot@0 your@2 word@1", "forgot your secret phrase"),
        ("نسيت غلاف كتابي", "forgot@0 my@2 cover@1", "forgot my jacket"),
        ("وماكرون رجل ماكر", "and@0 ?@0 is@1 sly@2", "and Macron is sly"),
        ("نسيت الكلمة", "forgot@0", "forgot lexeme"),
        ("عولج وبالريمديسيفير", "treated@0 with@1 ?@1", "treated with Remdesivir"),
        ("عولج بريمديسيفير", "treated@0 with@1 remdesivir@1", "treated with Remdesivir"),
        ("لقاح لكوفيد-19", "vaccine@0 for@1 ?@1 ?@2", "vaccine for COVID-19"),
    ],
)
def test_a_term_is_found_in_any_form(untrained, line, written, expected):
    assert rewritten(untrained.spec, line, written, TERMS) == expected


@pytest.mark.parametrize(
    ("line", "written", "expected"),
    [
        ("and with the computers", "وبالحواسيب@3", "وبالكمبيوتر"),
        ("for the password", "للرمز@2", "لكلمة السر"),
        ("who is WHO", "من@0 هي@1 ?@2", "من هي منظمة الصحة"),
    ],
)
def test_an_arabic_term_takes_the_proclitics_of_the_word_that_it_replaces(toy, line, written, expected):
    source, target = (
        replace(toy.spec.source, pipeline=Pipeline("en")),
        Side(Pipeline().for_target(), UnitVocabulary([])),
    )
    terms = [("كمبيوتر", "computer"), ("كلمة السر", "password"), ("منظمة الصحة", "WHO")]
    assert rewritten(replace(toy.spec, source=source, target=target), line, written, terms) == expected


@pytest.mark.parametrize(
    "table",
    [
        "كتاب\ttome\n",
        "كتاب\ttome\t0.9\nكتاب\tvolume\t0.5\nقلم\tquill\t0.4\nقلم\tpen\t0.3\n",
        "كتاب\ttome\t0.9\t4\tهذا كتاب\tA tome, I think\nشمس\tstar\t0.5\t2\tهذه شمس\tThis is a star\n",
        "\ufeffen,ar,score\ntome,كتاب,1\n",
    ],
)
def test_the_command_reads_what_lexicon_writes(toy_model, cli, tmp_path, table):
    (tmp_path / "terms").write_text(table, encoding="utf-8")
    assert cli("nmt", "translate", toy_model, "--glossary", tmp_path / "terms", stdin="قلم كتاب").stdout == "pen tome\n"


def test_a_glossary_serves_every_method_of_its_own_translator(toy, untrained):
    glossary = toy.glossary({"كتاب": "old tome"})
    assert toy.translate("كتاب قلم", glossary=glossary) == "old tome pen"
    source, target, weights = toy.align("كتاب قلم 12", glossary=glossary)
    assert (source, target[0], target[-1]) == (["كتاب", "قلم", "12"], "old tome", "12")
    assert weights.sum(1) == pytest.approx([1] * len(target), abs=1e-5)
    assert pickle.loads(pickle.dumps(toy)).translate("كتاب") == "book"
    with pytest.raises(MorphembError, match="another translator"):
        untrained.translate("كتاب", glossary=glossary)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("WHERE IS TOM? I DON'T KNOW, SEE A.ORG/B", "where is Tom? I don't know, see A.ORG/B"),
        ("where is tom? i don't know, see A.ORG/B", "where is Tom? I don't know, see A.ORG/B"),
        ("I KNOW the WHO and NASA", "I know the WHO and NASA"),
        ("Where is tom?", "Where is tom?"),
    ],
)
def test_truecasing(line, expected):
    caser = Truecaser(
        ["I", "Tom", "Where", "is", "T", "where", "know", "who", *("x" * n for n in range(1, 200)), "i"], bpe=False
    )
    assert caser.line(line)[0] == expected


def test_capitals_translate_as_small_letters_do(train_toy, toy_text, eager, tmp_path):
    arabic, english = toy_text(400)
    pipelines = {"source_pipeline": Pipeline("en"), "target_pipeline": Pipeline("ar")}
    text = [line.capitalize() for line in english], arabic
    translator = nmt.train(
        text,
        [side[:8] for side in text],
        tmp_path / "model",
        **{**eager, "epochs": 4},
        **pipelines,
        lr=0.02,
        batch_size=16,
    )
    assert translator.translate(["BOOK PEN", "book pen", "Book MOON"]) == ["كتاب قلم", "كتاب قلم", "كتاب قمر"]
    line = "Book 50th ss19 covid-19 pen https://example.org"
    upper, lower = (translator.align(case(line)) for case in (str.upper, str.lower))
    assert upper.source == lower.source
    assert "covid-19" in lower.target
