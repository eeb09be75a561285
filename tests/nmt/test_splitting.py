"""Every sentence of a line is translated. The text here is model-written."""

import json
import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import nmt
from morphemb.languages.registry import get_language
from nmt.data.sentences import split_sentences
from nmt.data.splitting import LineShape, group_sentences, split_long
from nmt.data.vocabulary import UNKNOWN
from nmt.decoding.omissions import search_whole
from nmt.decoding.search import Hypothesis
from nmt.decoding.segments import Segment

# | marks the end of a sentence.
ARABIC = [
    "ذهب الولد.| أين هو؟| عاد!| ثم نام",
    "انتهى الدرس.|ثم خرجنا؟|نعم!|حسنا",
    "قال: «سأعود غدا.»| ثم خرج.",
    '"هل أنت بخير؟"| "نعم، أنا بخير."| (ثم نام.)| انتهى.',
    'قال " لا . "| ثم خرج .| " لماذا ؟ "',
    "حقا؟!| لا أصدق...| ربما…| نعم . . .| لا",
    "قابلت د. أحمد و أ.د. سعاد ود. علي.| قرأت ص. 25 عن جون إف. كينيدي.",
    "ولد عام 1950 م.| عاش حتى 1420هـ.| بني عام 300 ق.م.| زاره أ.ب.ت. في مصر.",
    "بلغ 3.5 مليون و١٫٥ و٢.٧ في 1.2.2020.| كان ذلك عام 2020.|ثم انتهى.|300 شخص حضروا.",
    "زر www.example.com/a.B?x=1 أو https://x.org/a.Html.| راسل a.B@x.Org أو موقع example.com.| شكرا",
    "1. افتح الباب.| 2. ادخل.",
    "اتصل بِي.| هَذَا بَيْتٌ.| قال (؟) شيئا.| أحقا؟، لا أظن. 😀",
    "!مرحبا.|\u200f كيف حالك؟",
    "",
    "...",
]
ENGLISH = [
    "Dr. Smith met Mr. J. K. Jones of the U.S. Army.| He left at 5 p.m.| Then it rained.",
    '"Why?" he asked.| Well... maybe, e.g. on Jan. 5, No. 7, etc. and so on.|It works.| No.| He didn\'t.| Fine',
    "i went home.| then i slept?| yes",
    "Use ASP.NET or Node.js 3.14.| See file.txt.",
]


@pytest.mark.parametrize(
    ("lang", "marked"),
    [*(("ar", line) for line in ARABIC), *(("en", line) for line in ENGLISH), ("de", "Am 3. Mai kam er.| Gut.")],
)
def test_sentence_ends(lang, marked):
    assert split_sentences(marked.replace("|", ""), lang, get_language(lang).abbreviations) == marked.split("|")


def test_sentences_always_make_up_the_line_and_each_has_a_word():
    random = np.random.default_rng(0)
    for _ in range(500):
        line = "a" + "".join(random.choice([*'.؟!"»«() ,5dAد@/\u200f', "كلمة", " ", "www."], 25))
        sentences = split_sentences(line, "ar")
        assert "".join(sentences) == line
        assert all(any(map(str.isalnum, sentence)) for sentence in sentences)


@pytest.mark.parametrize(
    "marked",
    [
        "a b c ، d e",
        "a b c d e f g h",
        "a b c ،| d e f g",
        "a ، b c .| d e f g h",
        "a b c| d e f| g h i j",
        "a b c| why d e f g h",
        "why why a b c d e",
        "a b c d| و+ e +ه g h",
        "",
    ],
)
def test_long_sentences_are_cut_at_clauses_and_then_between_words(marked):
    tokens, shape = marked.replace("|", "").split(), LineShape(4, long=6, longest=8, openers=("why",))
    parts = split_long(tokens, [1] * len(tokens), shape, get_language("ar").is_clitic)
    assert "| ".join(" ".join(tokens[part]) for part in parts) == marked


@pytest.mark.parametrize("seed", range(20))
def test_cutting_keeps_every_token_and_the_limit(seed):
    random = np.random.default_rng(seed)
    tokens = random.choice(["a", ".", "،", ")"], 200, p=[0.85, 0.03, 0.07, 0.05]).tolist()
    sizes, limit = random.integers(1, 4, 200).tolist(), int(random.integers(3, 40))
    parts = split_long(tokens, sizes, LineShape(limit / 3, limit // 2, limit), lambda token: False)
    assert [token for part in parts for token in tokens[part]] == tokens
    assert all(0 < sum(sizes[part]) <= limit for part in parts)


def test_sentences_are_grouped_evenly():
    assert group_sentences(list("abcdefg"), 3) == ["ab", "cd", "efg"]


@pytest.fixture(scope="module")
def train_on_sentences(train_toy, toy_text, eager, tmp_path_factory):
    @cache
    def train(in_a_line):
        words = toy_text(300 * in_a_line, longest=1)
        text = [[". ".join(side[i : i + in_a_line]) + "." for i in range(0, len(side), in_a_line)] for side in words]
        folder = tmp_path_factory.mktemp("sentences") / "model"
        nmt.train(text, [side[:20] for side in text], folder, **{**eager, "lr": 0.02, "batch_size": 16, "threads": 1})
        return folder

    return train


def as_format_1(folder, copy):
    path = shutil.copytree(folder, copy) / "manifest.json"
    manifest = json.loads(path.read_text())
    del manifest["line_shape"], manifest["checksums"], manifest["settings"]["lemmas"]
    path.write_text(json.dumps(manifest | {"format_version": 1}))
    return copy


def test_every_route_translates_every_sentence(train_on_sentences, cli, tmp_path):
    folder, line, expected = train_on_sentences(1), "كتاب. قلم.شمس. قمر.", "book. pen. sun. moon."
    for translator in map(nmt.Translator.load, (folder, as_format_1(folder, tmp_path / "old"))):
        assert translator.translate(line) == translator.n_best([line], 3)[0][0].text == expected
        source, target, weights = translator.align(line)
        assert (len(source), "".join(target)) == (8, expected.replace(" ", ""))
        assert weights[:2, :2].sum() == pytest.approx(2) == weights[6:, 6:].sum()
        assert translator.translate(line, whole_lines=True) != expected
    assert json.loads(cli("nmt", "translate", folder, "--json", stdin=line).stdout)["translations"] == [expected]


def test_a_sentence_that_was_cut_gets_no_stop_in_its_middle(train_on_sentences):
    assert nmt.Translator.load(train_on_sentences(1)).translate("كتاب، قلم، شمس.", split_at=2) == "book pen sun."


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a b c d e f g h", ["abc", "def", "gh"]),
        ("a b c d", ["abcd"]),
        ("a b c d e .", ["abcde."]),
        ("a b x x c", ["abxxc"]),
    ],
)
def test_skipped_words_are_translated_apart_if_that_says_more(train_on_sentences, line, expected):
    def search(segments):
        """Translates three words at most, and never an x."""
        read = [[place for place, unit in enumerate(segment.units[:3]) if unit != "x"] for segment in segments]
        return [[Hypothesis(0.0, [UNKNOWN] * len(places), places)] for places in read]

    spec = replace(nmt.Translator.load(train_on_sentences(1)).spec, line_shape=LineShape(3, 8, 12))
    (parts,) = search_whole(spec, [Segment(line.split(), line.split())], search)
    assert ["".join(segment.tokens) for segment, _ in parts] == expected


def test_a_model_of_two_sentences_a_line_gets_two_at_a_time(train_on_sentences, tmp_path):
    folder = train_on_sentences(2)
    for translator in map(nmt.Translator.load, (folder, as_format_1(folder, tmp_path / "old"))):
        assert translator.translate(["كتاب. قلم.", "كتاب. قلم. شمس. قمر."]) == ["book. pen.", "book. pen. sun. moon."]
