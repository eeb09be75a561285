import random
import re

import pytest

from morphemb.languages.arabic.script import strip_diacritics
from morphemb.languages.arabic.segmentation.joining import join_clitics
from morphemb.languages.arabic.segmentation.schemes import SCHEMES
from morphemb.text.buckwalter import from_buckwalter, to_buckwalter
from morphemb.text.pipeline import Pipeline

pytestmark = pytest.mark.usefixtures("almor")

# Alqaisi and O'Keefe's Table 3, with the first word's w+ split as their Table 2 requires.
TABLE_3 = {
    "D0": "wtAvrt Tfwlty bAlryf ldrjp qd AEjz En $rHhA kmA tmyzt bAlfkr bmA yfwq twqEAtkm",
    "ATB": "w+ tAvrt Tfwlp +y b+ Alryf l+ drjp qd AEjz En $rH +hA k+ mA tmyzt b+ Alfkr b+ mA yfwq twqEAt +km",
    "D3": "w+ tAvrt Tfwlp +y b+ Al+ ryf l+ drjp qd AEjz En $rH +hA k+ mA tmyzt b+ Al+ fkr b+ mA yfwq twqEAt +km",
}
EXPECTED = {
    "D0 UT": "wllmElmyn fsyktbhA bmktbth",
    "D1": "w+ llmElmyn f+ syktbhA bmktbth",
    "D2": "w+ l+ AlmElmyn f+ s+ yktbhA b+ mktbth",
    "D3 S1 S5": "w+ l+ Al+ mElmyn f+ s+ yktb +hA b+ mktbp +h",
    "ATB S4": "w+ l+ AlmElmyn f+ s+ yktb +hA b+ mktbp +h",
    "S0": "w+ llmElmyn fsyktbhA bmktbth",
    "S0PR": "w+ llmElmyn fsyktb +hA bmktbp +h",
    "S2 S5ST": "wlAl+ mElmyn fs+ yktb +hA b+ mktbp +h",
    "S3": "w+ l+ AlmElmyn f+ syktb +hA b+ mktbp +h",
    "S3T": "wl+ AlmElmyn f+ syktb +hA b+ mktbp +h",
    "S4SF": "w+ l+ AlmElm +yn f+ s+ yktb +hA b+ mktb +p +h",
    "S5SF": "w+ l+ Al+ mElm +yn f+ s+ yktb +hA b+ mktb +p +h",
}
BY_SCHEME = {name: text for names, text in EXPECTED.items() for name in names.split()}


def segmented(text, **settings):
    return to_buckwalter(" ".join(Pipeline(**settings).tokens(from_buckwalter(text))))


@pytest.mark.parametrize("scheme", TABLE_3)
def test_the_papers_sentence(scheme):
    assert segmented(TABLE_3["D0"], scheme=scheme) == TABLE_3[scheme]
    assert to_buckwalter(" ".join(join_clitics(from_buckwalter(TABLE_3[scheme]).split()))) == TABLE_3["D0"]


@pytest.mark.parametrize("scheme", sorted(SCHEMES.keys() - {"DIAC"}))
def test_each_scheme_splits_what_it_names_and_joins_again(scheme):
    assert segmented(BY_SCHEME["D0"], scheme=scheme) == BY_SCHEME[scheme]
    assert Pipeline(scheme=scheme).detokenize(from_buckwalter(BY_SCHEME[scheme]).split()) == from_buckwalter(
        BY_SCHEME["D0"]
    )


@pytest.mark.parametrize(
    ("word", "tokens"),
    [
        ("للغة", "ل+ ال+ لغة"),
        ("لله", "ل+ الله"),
        ("للذين", "ل+ الذين"),
        ("لالتزام", "ل+ التزام"),
        ("عليهم", "على +هم"),
        ("مستواه", "مستوى +ه"),
        ("أعضائها", "أعضاء +ها"),
        ("كتبوه", "كتبوا +ه"),
        ("مما", "من +ما"),
        ("إنني", "إن +ني"),
        ("له", "ل +ه"),
        ("لأخيه", "ل+ أخي +ه"),
        ("للاسلام", "ل+ ال+ اسلام"),
        ("والديناصور", "و+ ال+ ديناصور"),
    ],
)
def test_spelling_changes_at_the_seams(word, tokens):
    assert Pipeline(scheme="D3", normalize="diacritics").tokens(word) == tokens.split()
    assert join_clitics(tokens.split()) == [word]


def test_joining_fully_normalised_tokens_restores_a_maqsura():
    line = "مستواه يراها أعطاني وبمعناها يتولاه قاضيه يعطيه عليه لآلة"
    pipeline = Pipeline(scheme="D3")
    assert pipeline.detokenize(pipeline.tokens(line)).split() == Pipeline().tokens(line)


def test_clitics_are_their_own_lemmas():
    assert [token.lemma for token in Pipeline(scheme="D3").analyze("وبمفاتيحها")] == ["و+", "ب+", "مفتاح", "+ها"]


def test_typed_diacritics_stay_on_their_segments():
    pipeline = Pipeline(scheme="D3", normalize="none")
    assert pipeline.tokens("وَبِمَكْتَبَتِهِ") == ["وَ+", "بِ+", "مَكْتَبَةِ", "+هِ"]
    assert pipeline.detokenize(pipeline.tokens("وَبِمَكْتَبَتِهِ وَلِلْكِتَابِ")) == "وَبِمَكْتَبَتِهِ وَلِلْكِتَابِ"


def test_diac_adds_diacritics_and_guesses_no_case():
    assert segmented("Almdrsp Al$ms dynASwr", scheme="DIAC") == "Almadorasap Al$a~mos dynASwr"
    assert segmented("kutub kataba", scheme="DIAC") == "kutub kataba"


def test_enr_restores_hamzas_and_final_letters():
    assert Pipeline(normalize="enr").tokens("الي الاسلام فى مستشفي") == ["إلى", "الإسلام", "في", "مستشفى"]
    assert Pipeline(normalize="enr", scheme="D3").tokens("للاسلام") == ["ل+", "ال+", "إسلام"]


@pytest.mark.parametrize("scheme", ["D3", "ATB", "S2", "S5SF"])
def test_no_word_is_lost(scheme, sample_words):
    """Joining gives each word back, but for the seat of a hamza and a doubled ن."""
    generator = random.Random(scheme)
    invented = ["".join(generator.choices("ابتثسلمنهويكفقةى", k=generator.randint(1, 9))) for _ in range(3000)]
    pipeline, words = Pipeline(scheme=scheme, normalize="diacritics", pretokenized=True), sample_words + invented
    joined = [join_clitics(tokens) for tokens in pipeline.tokenize_lines(words)]
    assert {len(tokens) for tokens in joined} == {1}
    assert not any(re.search("[A-Za-z_#+]", tokens[0]) for tokens in joined)
    changed = [
        word
        for word, (back,) in zip(words, joined, strict=True)
        if re.sub("[ءؤئ]", "", word) != re.sub("[ءؤئ]", "", back)
    ]
    assert len(changed) < len(words) / 500, changed


def test_diac_changes_no_letter_but_a_misspelt_one(sample_words):
    vocalized = Pipeline(scheme="DIAC", normalize="full").tokenize_lines(sample_words)
    plain = Pipeline().tokenize_lines(sample_words)
    assert [strip_diacritics(a).replace("ة", "ه") for (a,) in vocalized] == [b.replace("ة", "ه") for (b,) in plain]


@pytest.mark.parametrize(
    ("tokens", "words"),
    [("+ه و+", "ه و"), ("و+ Google +1 C++ + .", "وGoogle +1 C++ + ."), (". +ها", ". ها"), ("ب+ +ه", "به"), ("", "")],
)
def test_joining_stray_clitics_and_other_pluses(tokens, words):
    assert join_clitics(tokens.split()) == words.split()
