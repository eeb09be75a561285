"""Paradigms that are written out here as a grammar gives them, and analysed back."""

import random
import re

import numpy as np
import pytest

from morphemb.languages.arabic.analysis.costs import OmissionCosts
from morphemb.languages.arabic.analysis.matching import Pairs, matches
from morphemb.languages.arabic.database import ALMOR
from morphemb.languages.arabic.database.databases import database_sha256, load_database
from morphemb.languages.arabic.database.encoding import encode_words

# A class's forms, with digits for the radicals, and some roots that have it. The first form is the lemma.
VERBS = {
    "123 123ت 123ا 123تا 123وا 123ن 123تما 123تم 123تن 123نا 123تموه ي123 ت123ين ي123ان ت123ون ي123ن أ123 ن123ها "
    "ا123 ا123ي ا123ا ا123وا ا123وه ا123ني لي123ن لن123نهم ت123نان أت123ون أف123تم": "كتب ضرب فتح سمع قتل ذكر حمل",
    "1ا3 1ا3ت 1ا3وا 13ت 13تم 13نا ي1و3 ي13 ت1و3ين ي1و3ون 13 1و3ي 1و3وا 1ي3 ي1ا3 لي1و3ن": "قول زور ذوق قود لوم",
    "1ا3 13ت 13تما ي1ي3 ت13 ي1ي3ان 13 1ي3وا 1ي3ي": "بيع عيش سير طير",
    "12 12ت 12وا 122ت 122نا ي12 ي122 ي122ن ت12ين 12ي ا122 12وه": "مدد ردد شدد عدد",
    "12ا 12ت 12تا 12وا 12وت 12ونا 12اه ي12و ي12 ي12ون ت12ين ي12وان ا12 ا12ي ا12وا 12ي ي12ى": "دعو رجو تلو غزو",
    "12ى 12ت 12يا 12وا 12يت 12اها ي12ي ت12 ي12ون ي12يان ا12 ا12وا ا12ه ي12يك": "رمي هدي بنو قضي",
    "12ي 12يت 12وا 12ينا ي12ى ت12 ي12ون ت12ين ي12يان ي12اه ا12 ا12وا": "نسي خشي لقي",
    "و23 و23ت ي23 ت23ين ي23ون 23 23وا 23ي يو23": "وعد وصف وضع وجد",
    "12أ 12أت 12آ 12ؤوا 12أوا 12ءوا ي12أ ي12ؤون ت12ئين ي12آن ا12أ ا12ئي 12ئ": "قرء بدء ملء",
    "أ23 أ23ت يأ23 آ23 نأ23 23 23وا 23ي يؤ23": "ءخذ ءكل",
    "أ123 أ123تم ي123 ت123ون أ123وا أ123ي أ123ني": "رسل خرج كرم نزل",
    "أ1ا3 أ13ت ي1ي3 ي13 أ13 أ1ي3وا أ1ي3 ي1ا3": "قوم طوع جوب عود",
    "1ا23 ي1ا23 1ا23وا 1و23 1و23ت": "قتل عقب شرك",
    "است1ا3 است13نا يست1ي3 نست13 است13 است1ي3وا است1ي3ت": "عون فيد طوع",
    "ا1ت2ى ا1ت2وا ا1ت2يت ي1ت2ي ي1ت2ون ا1ت2 ا1ت2ي": "شري هدي لقي",
}


def _filled(form, root):
    return form.translate(dict(zip(b"123", root, strict=True)))


@pytest.fixture(scope="module")
def every_lemma(almor):
    database = load_database(ALMOR, database_sha256(ALMOR))

    def of(words):
        found = matches(database, encode_words(words), np.arange(len(words)), OmissionCosts(), Pairs.BEST)
        # Not those that cost a wrong hamza or belong to a dialect.
        found = found.take(found.scores > -16)
        return {
            (words[word], database.lemmas[database.lemma_ids[stem]])
            for word, stem in zip(found.words, found.stems, strict=True)
        }

    return of


@pytest.mark.parametrize("paradigm", VERBS, ids=lambda paradigm: paradigm.split()[0])
def test_every_form_of_a_verb_has_its_lemma(paradigm, every_lemma):
    forms = paradigm.split()
    pairs = {(_filled(form, root), _filled(forms[0], root)) for root in VERBS[paradigm].split() for form in forms}
    assert pairs - every_lemma([word for word, _ in pairs]) == set()


def test_nouns_take_every_pronoun_with_every_proclitic(every_lemma):
    bound = {"أصدقائ": "صديق", "أصدقاؤ": "صديق", "مفاتيح": "مفتاح", "آيات": "آية", "مدارس": "مدرسة", "معلمي": "معلم"}
    bound |= {"كتابا": "كتاب", "غرفتي": "غرفة", "ذكرا": "ذكرى", "قضايا": "قضية", "أسئلت": "سؤال", "مستشفا": "مستشفى"}
    generator, pronouns = random.Random(1), ["ه", "ها", "هما", "هم", "هن", "ك", "كما", "كم", "كن", "نا"]
    pairs = {
        (generator.choice(["", "و", "ف", "أ"]) + stem + pronoun, lemma)
        for stem, lemma in bound.items()
        for pronoun in pronouns
    }
    assert pairs - every_lemma([word for word, _ in pairs]) == set()


@pytest.mark.parametrize(
    "pairs",
    [
        "لديك>لدى لديكم>لدى والديك>والد يديه>يد عينيك>عين ربك>رب",
        "اكتبوا>كتب اجلسي>جلس قولوا>قال خذوها>أخذ أقيموا>أقام استعينوا>استعان اهدنا>هدى",
        "ليقولن>قال لنكونن>كان أتقولون>قال أفلا>لا أليس>ليس أكانوا>كان",
        "قل>قال قم>قام كن>كان نم>نام عش>عاش أضف>أضاف أجب>أجاب صل>صلى وعد نبت السن>سن",
        "أحبك>أحب سامحني>سامح أرجوك>رجا حالك>حال صديقي>صديق أبيك>أب يحميكي>حمى عليكي>على زوجتي>زوجة الملكة>ملكة",
        "رع ده أفسس بيرث هيجل ماهايانا حتحور",
        "يارب>رب ياقوم>قوم يامحمد>محمد ياأيها>أيها",
        "دعيت>دعا قوبلت>قابل نوقشت>ناقش بيعت>باع",
        "يرى>رأى أوروبا واشنطن إسطنبول أولئك مقبرة بقرة بيوتهم>بيت الضرائب>ضريبة الستين>ستون",
    ],
    ids=[
        "pronouns",
        "imperatives",
        "energetic and questions",
        "short imperatives",
        "everyday words",
        "names that are no verbs",
        "vocatives",
        "passives",
        "odd lemmas",
    ],
)
def test_the_likeliest_analysis_is_the_everyday_one(pairs, wrong_lemmas):
    assert wrong_lemmas(pairs) == {}


def test_roots_have_their_real_radicals(analyzer):
    roots = {
        "و.ص.ل": "وصل اتصال يصل",
        "ء.ص.ل": "أصل الأصول",
        "ق.و.ل": "قال مقال أقوال",
        "ب.ي.ع": "باع البيع",
        "ر.م.ي": "رمى",
    }
    roots |= {
        "د.ع.و": "دعا دعوة",
        "ق.ر.ء": "قرأ قراءة",
        "ء.م.ن": "آمن إيمان مؤمن",
        "ق.و.م": "قام استقام إقامة",
        "خ.ر.ج": "الخارجية",
        "ء.ر.خ": "تاريخ مؤرخ",
        "ف.ع.ل": "بالفعل",
        "ش.ط.ر": "الانشطار",
        "ر.ي.ف": "الريف",
        "": "هذا باريس أو إلى الكويت",
    }
    assert {root: set(analyzer().analyze(words.split()).roots) for root, words in roots.items()} == {
        root: {root} for root in roots
    }


def test_no_root_has_an_impossible_shape(almor):
    roots = set(load_database(ALMOR, database_sha256(ALMOR)).roots) - {""}
    assert [root for root in roots if not re.fullmatch(r"[ءب-غف-وي](\.[ءب-غف-وي]){2,4}", root) or "ة" in root] == []


def test_a_candidate_has_its_tag_clitics_pattern_and_diacritics(analyzer):
    found = analyzer().candidates(["وسيكتبونها", "اجلسي", "بالمفاتيح"])
    first = found.offsets[:-1]
    verb, command, noun = (found.tags[tag] for tag in found.tag_ids[first])
    assert verb[:2] == ("VERB", "Aspect=Imp|Gender=Masc|Mood=Ind|Number=Plur|Person=3|Voice=Act")
    assert [clitic[:3] for clitic in verb.proclitics + verb.enclitics] == [
        ("و", "و", "CCONJ"),
        ("س", "س", "AUX"),
        ("ها", "هي", "PRON"),
    ]
    assert command.features == "Gender=Fem|Mood=Imp|Number=Sing|Person=2|Voice=Act"
    assert (noun.pos, "Number=Plur" in noun.features) == ("NOUN", True)
    assert found.details(first)[2] == ("مَ1ا2ِي3", "بِالمَفاتِيح", ("ب", "ال", "مفاتيح"))
