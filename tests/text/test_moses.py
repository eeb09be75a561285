import random
import re
import subprocess
import sys

import pytest
from sacremoses import MosesTokenizer

from morphemb.text import moses
from morphemb.text.pipeline import Pipeline

PIECES = [
    "كتاب",
    "ق",
    "وَلَد",
    "Mr",
    "No",
    "s",
    "it",
    "e",
    "U",
    "Élan",
    "слово",
    "3",
    "14",
    "2010",
    "中",
    "हिंदी",
    "$",
    "€",
]
PIECES += [*".....,,,''-`\"()«»،؟!:/%&"]


def mid_sentence(tokenizer, string):
    return tokenizer.tokenize(f"X {string} X", escape=False)[1:-1]


@pytest.mark.parametrize("lang", ["ar", "en", "fr", "cs"])
def test_random_strings_split_as_sacremoses_splits_them(lang):
    generator, oracle = random.Random(lang), MosesTokenizer(lang)
    strings = ["".join(generator.choices(PIECES, k=generator.randint(1, 6))) for _ in range(1500)]
    ours = moses.moses(lang).split("\n".join(strings)).split("\n")
    assert [line.split() for line in ours] == [mid_sentence(oracle, string) for string in strings]


def test_the_fast_path_classifies_every_character_as_sacremoses_does():
    oracle = MosesTokenizer("ar")
    everything = "".join(map(chr, range(0x21, 0x2100)))
    for char in re.findall(f"[{moses._WORD}]", everything):
        assert mid_sentence(oracle, f"a{char}a") == [f"a{char}a"]
    for char in re.findall(f"[{moses._SYMBOLS}]", everything):
        assert mid_sentence(oracle, f"a{char}a") == ["a", char, "a"]


@pytest.mark.parametrize("lang", ["ar", "en"])
def test_the_sample_splits_as_sacremoses_splits_it(sample, lang):
    strings = sorted(set((sample / f"dev.{lang}").read_text(encoding="utf-8").split()))
    oracle = MosesTokenizer(lang)
    assert [moses.moses(lang).split(s).split() for s in strings] == [mid_sentence(oracle, s) for s in strings]


@pytest.mark.parametrize(
    "whole",
    [
        "https://ar.wikipedia.org/wiki/مصر?a=1&b=2",
        "http://localhost/x",
        "www.example.com/a",
        "a.b@c-d.org",
        "👨‍👩‍👧",
        "👍🏽",
        "🇪🇬",
        "❤️",
        "٣٫١٤",
    ],
)
def test_addresses_emoji_and_numbers_stay_whole(whole):
    assert Pipeline(normalize="none").tokens(f"({whole})، و {whole}.") == ["(", whole, ")", "،", "و", whole, "."]


def test_a_persian_word_keeps_its_joiner():
    assert Pipeline("fa").tokens("می\u200cخواهم.") == ["می\u200cخواهم", "."]


def test_plain_words_import_nothing_heavy():
    code = "import sys; from morphemb.text.pipeline import Pipeline; Pipeline().with_lemmas().tokens('قال: نعم، hello')"
    code += "; heavy = {'sacremoses', 'camel_tools', 'numba', 'morphemb.languages.arabic.database.compiled'}"
    code += "; print(heavy & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
