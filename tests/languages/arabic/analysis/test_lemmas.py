import random

import numpy as np
import pytest

from morphemb.languages.arabic.analysis import analyzer
from morphemb.text.pipeline import Pipeline

pytestmark = pytest.mark.usefixtures("almor")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("المفاتيح للتدخلات ابعادا وسيكتبونها توقعاتكم", "مفتاح تدخل بعد كتب توقع"),
        ("لكن ولكنه كل بكل بعض معه أنا لدينا عليهم التي هذه", "لكن لكن كل كل بعض مع أنا لدى على الذي هذا"),
        ("الأخرى الكبرى قبائل يرى بريطانيا أفضل", "آخر أكبر قبيلة رأى بريطانيا أفضل"),
        ("أن إن آمن أمن أعلام إعلام على علي", "أن إن آمن أمن علم إعلام على علي"),
        ("كُتُب كَتَبَ الكُتَّاب الكِتَاب", "كتاب كتب كاتب كتاب"),
        ("الى فى إستخدام الاسلام", "إلى في استخدام إسلام"),
    ],
    ids=["inflection", "function words", "corrections", "hamza", "diacritics", "misspellings"],
)
def test_lemmas(lemmas, line, expected):
    assert lemmas(line) == expected


KINDS = {
    "a rare reading wins": "لديكِ>لدى والديك>والد عينيك>عين أرني>أرى يؤلمني>آلم أهواءهم>هوى",
    "weak verb or imperative": "دعني>ودع ضع>وضع",
    "verb form not analysed": "يوقنون>أيقن أقيموا>أقام تحبين>أحب ليقولن>قال",
    "interrogative hamza": "أهذا>هذا أأنت>أنت أيمكنني>أمكن أفلا>لا",
    "broken plural stays plural": "آباؤهم>أب",
    "lemma is another word or an odd spelling": "الشباب>شاب الزلازل>زلزال التكلفة>تكلفة ماكينة "
    "المناعي>مناعي الكعكة>كعكة الخمسين>خمسون عائشة واشنطن",
    "final ha typed for ta marbuta": "روعه>روعة حلوه>حلو",
    "joined vocative": "ياحبيبي>حبيب",
    "Uthmani spelling": "ٱلْعَٰلَمِينَ>عالم ٱلسَّمَٰوَٰتِ>سماء ءَامَنُوا۟>آمن جَنَّٰتٍ>جنة",
    "dialect word forced into MSA": "مين اللي كده وين",
    "filed under another word": "الكهربائية>كهربائي حاجب الجمهوريات>جمهورية الميكانيكي>ميكانيكي",
    "relative adjectives by rule": "الاحترازية>احترازي معارضي>معارض",
    "a rare plural or a misfiled participle": "الغيب>غيب المعتدين>معتدي الاستبسال>استبسال",
    "Uthmani letters without their marks": "آيت>آية وأطيعون>أطاع يمريم>مريم",
    "the energetic": "لأقتلنك>قتل فلنولينك>ولى",
}


@pytest.mark.parametrize("kind", KINDS)
def test_everyday_words_have_their_own_lemmas(lemmas, kind):
    pairs = [pair.split(">") for pair in KINDS[kind].split()]
    assert [lemmas(pair[0]) for pair in pairs] == [pair[-1] for pair in pairs]


def test_elatives_and_adverbial_accusatives_are_tagged_as_in_the_treebanks():
    tokens = Pipeline(context=False).analyze("أفضل حاليا خصوصا أيضا")
    assert [token.pos for token in tokens] == ["ADJ", "ADJ", "NOUN", "ADV"]
    assert "Degree=Cmp" in tokens[0].features and "Case=Acc" in tokens[1].features


def test_adjectives_that_the_database_calls_nouns_are_adjectives():
    assert {token.pos for token in Pipeline(context=False).analyze("صغير فخم مرير آسف أقوى أسوأ العظمى")} == {"ADJ"}


def test_a_token_has_its_root_and_an_unknown_one_is_its_own_lemma():
    assert [token[:4] for token in Pipeline().analyze("المفاتيح ديناصور Paris 12 ،")] == [
        ("المفاتيح", "مفتاح", "ف.ت.ح", True),
        *((word, word, "", False) for word in ("ديناصور", "Paris", "12", "،")),
    ]


def test_text_that_is_not_normalised_gets_vocalised_lemmas_and_keeps_its_words():
    tokens = Pipeline(normalize="none").with_lemmas().analyze("عَلَمٌ عِلْمٌ الکتـاب")
    assert [token[:2] for token in tokens] == [("عَلَمٌ", "عَلَم"), ("عِلْمٌ", "عِلْم"), ("الکتـاب", "كِتاب")]


def test_a_name_loses_its_clitics_where_the_corpus_has_it_bare(lemmas):
    text = "بتشيمبونغا لتشيمبونغا كتشيمبونغا وتشيمبونغا"
    assert set(lemmas(text).split()) != {"تشيمبونغا"}
    learnt = Pipeline().with_lemmas().learn([text, "تشيمبونغا " * 20])
    assert set(lemmas(text, learnt).split()) == {"تشيمبونغا"}


def test_a_name_keeps_a_first_letter_that_the_corpus_always_gives_it(lemmas):
    assert lemmas("وزانغفيل") == "زانغفيل"
    learnt = Pipeline().with_lemmas().learn(["وزانغفيل " * 30, "لوزانغفيل"])
    assert lemmas("وزانغفيل لوزانغفيل", learnt) == "وزانغفيل وزانغفيل"


def test_normalised_text_is_recognised_as_such(lemmas, sample):
    lines = (sample / "train.ar").read_text(encoding="utf-8").splitlines()
    normalised = map(" ".join, Pipeline().tokenize_lines(lines))
    assert lemmas("علي", Pipeline().with_lemmas().learn(lines)) == "علي"
    assert lemmas("علي", Pipeline().with_lemmas().learn(normalised)) == "على"
    assert Pipeline().with_lemmas().analyze_word("علي").lemma == "على"


def test_what_was_learnt_is_stored(lemmas, tmp_path):
    learnt = Pipeline().with_lemmas().learn(["تشيمبونغا " * 20])
    loaded = Pipeline.load(tmp_path, learnt.save(tmp_path))
    assert lemmas("كتشيمبونغا", loaded) == "تشيمبونغا" != lemmas("كتشيمبونغا")


@pytest.mark.parametrize("scheme", ["D0", "D3"])
def test_results_depend_on_neither_threads_nor_batches_nor_order(scheme, sample_words, monkeypatch):
    def result(words, threads):
        found = Pipeline(scheme=scheme).with_lemmas().expand(words, np.array([len(w) for w in words]), threads)
        pairs = [(found.words[entry], found.lemmas[entry]) for entry in found.entry_ids]
        return {word: pairs[found.offsets[index] : found.offsets[index + 1]] for index, word in enumerate(words)}

    expected = result(sample_words, 1)
    monkeypatch.setattr(analyzer, "_BATCH", 500)
    assert result(random.Random(1).sample(sample_words, len(sample_words)), 3) == expected


def test_other_languages_get_lemmas_from_simplemma():
    assert [token[:4] for token in Pipeline("cs").analyze("Psi běželi qwxz 3")] == [
        ("Psi", "pes", "", True),
        ("běželi", "běžet", "", True),
        ("qwxz", "qwxz", "", False),
        ("3", "3", "", False),
    ]
    assert Pipeline("tr", lowercase=True).with_lemmas().analyze("KİTAPLAR kitapları")[1][:2] == ("kitapları", "kitap")
