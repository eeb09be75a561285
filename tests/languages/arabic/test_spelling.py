"""Text as people type it."""

import random

import pytest

from morphemb.languages.arabic.script import standardize
from morphemb.languages.arabic.spaces import split_words
from morphemb.text.pipeline import Pipeline


@pytest.mark.parametrize(
    "pairs",
    [
        "المدرسه>مدرسة الجامعه>جامعة حكومه>حكومة كتابه>كتاب أمه>أم",
        "جمييييل>جميل الكتااااب>كتاب واللللله>الله رااائعة>رائع ميسيييي>ميسي",
        "مايحدث>حدث لايمكن>أمكن ولاتوجد>وجد",
        "و2020>2020 ب50>50 الBBC>BBC للCIA>CIA",
        "مسئول>مسؤول شىء>شيء مبادىء>مبدأ موظفوا>موظف",
        "الڛلام>سلام الڪتاب>كتاب صبٱح>صباح",
        "فيمصر>مصر لاشريك>شريك فيليبي لامارك ماما",
        "الصلحت>صالح السموت>سماء الصلوة>صلاة يأيها>أيها الشيطن>شيطان الفسقون>فاسق إبرهيم>إبراهيم هدىكم>هدى",
        "خمسة>خمس المشركين>مشرك كتب هاملت ماركت",
    ],
    ids=[
        "ha for ta marbuta",
        "stretched",
        "joined negation",
        "foreign hosts",
        "hamza and alef",
        "other letters",
        "joined words",
        "Uthmani without marks",
        "not Uthmani",
    ],
)
def test_lemmas_of_slips(pairs, wrong_lemmas):
    assert wrong_lemmas(standardize(pairs)) == {}


def test_a_text_that_never_dots_ta_marbuta_is_recognised(lemmas, sample):
    lines = (sample / "train.ar").read_text(encoding="utf-8").splitlines()
    careful, careless = (Pipeline(context=False).learn(line.replace("ة", end) for line in lines) for end in "ةه")
    assert (lemmas("مكتبه قدره", careful), lemmas("مكتبه قدره", careless)) == ("مكتب قدر", "مكتبة قدرة")


@pytest.mark.usefixtures("almor")
def test_clitics_split_off_numbers_foreign_words_and_stretched_words():
    assert " ".join(Pipeline(scheme="D3").tokens("و2020 بالـBBC وكتاااابهم")) == "و+ 2020 ب+ ال+ BBC و+ كتااااب +هم"


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("مدرسةالبنات علىالطاولة غيرالمباشر", "مدرسة البنات على الطاولة غير المباشر"),
        ("ذهبتإلى قالإنه منالبيت علىمصر", "ذهبت إلى قال إنه من البيت على مصر"),
        ("هذاالكتاب علماءالدين الكتابالذي رجلآخر", "هذا الكتاب علماء الدين الكتاب الذي رجل آخر"),
        ("وبالإضافة للإمام عبدالإله اللاإرادي وبآخر قرآن", "وبالإضافة للإمام عبدالإله اللاإرادي وبآخر قرآن"),
        ("فيالقها منالهما علىهم باالسلامة وبالذي", "فيالقها منالهما علىهم باالسلامة وبالذي"),
        ("عام2020 5ملايين و2020", "عام 2020 5 ملايين و2020"),
        ("#اليوم_الوطني #my_tag", "#اليوم الوطني #my_tag"),
        ("معالجتها منال شىء الىوم مدرسةها حلوةةة", "معالجتها منال شىء الىوم مدرسةها حلوةةة"),
    ],
)
def test_missing_spaces(typed, expected):
    assert split_words(typed) == expected


def test_splitting_words_loses_no_letter():
    generator = random.Random(1)
    text = "".join(
        generator.choices(["ة", "ى", "ال", "في", "كتب", "إ", "ا", "ء", "3", "#", "_", " ", "\n", "و"], k=20_000)
    )
    assert split_words(text).replace(" ", "").replace("_", "") == text.replace(" ", "").replace("_", "")


@pytest.mark.parametrize(
    ("uthmani", "modern"),
    [
        ("ٱلۡكِتَٰبُ ٱلۡعَٰلَمِينَ ٱلصَّلَوٰةَ ٱلتَّوۡرَىٰةَ", "الكتاب العالمين الصلاة التوراة"),
        ("ذَٰلِكَ هَٰذَا أُوْلَٰٓئِكَ ٱلرَّحۡمَٰنِ إِلَٰهَ مُوسَىٰ", "ذلك هذا أولئك الرحمن إله موسى"),
        ("ءَامَنُواْ ٱلۡقُرۡءَانَ بِـَٔايَٰتِنَا يَسۡـَٔلُونَكَ شَيۡـࣰٔا إِسۡرَٰٓءِيلَ", "آمنوا القرآن بآياتنا يسألونك شيئا إسرائيل"),
        ("جَآءَ بِمَآ فِى شَىْءٍ لَهُۥ إِبۡرَٰهِـۧمَ ٱلنَّبِيِّـۧنَ ٱلَّيۡلِ", "جاء بما في شيء له إبراهيم النبيين الليل"),
        ("هُدًى مَآثِر قِرَاءَات هٰذا", "هدى مآثر قراءات هذا"),
    ],
    ids=["long vowels", "short spellings", "hamzas", "small letters", "modern text"],
)
def test_uthmani_spelling_keeps_every_letter(uthmani, modern):
    assert Pipeline(normalize="diacritics").tokens(uthmani) == modern.split()


def test_decorations_are_dropped():
    assert Pipeline().tokens("م\u0332ر\u0332ح\u0336ب\u0336ا café") == ["مرحبا", "café"]
