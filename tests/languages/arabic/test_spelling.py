"""Text as people type it."""

import random
import re

import pytest

from morphemb.languages.arabic.mending import mend_words
from morphemb.languages.arabic.script import standardize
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
    assert " ".join(Pipeline(scheme="D3").tokens("و2020 بالـBBC وكتاااابهم")) == "و+ 2020 ب+ ال+ BBC و+ كتاب +هم"


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("مدرسةالبنات علىالطاولة غيرالمباشر", "مدرسة البنات على الطاولة غير المباشر"),
        ("ذهبتإلى قالإنه منالبيت علىمصر", "ذهبت إلى قال إنه من البيت على مصر"),
        ("هذاالكتاب علماءالدين الكتابالذي رجلآخر", "هذا الكتاب علماء الدين الكتاب الذي رجل آخر"),
        ("وبالإضافة للإمام عبدالإله اللاإرادي وبآخر قرآن", "وبالإضافة للإمام عبدالإله اللاإرادي وبآخر قرآن"),
        ("فيالقها منالهما علىهم باالسلامة وبالذي", "فيالقها منالهما علىهم باالسلامة وبالذي"),
        ("عام2020 5ملايين و2020", "عام 2020 5 ملايين و2020"),
        ("الدرس.ثم .وصل لذيذ.والخدمة د.محمد ق.م.وكان", "الدرس. ثم . وصل لذيذ. والخدمة د. محمد ق.م. وكان"),
        ("انتهى.2020 وق.م بي.بي.سي إتش.بي.أو ملف.pdf", "انتهى. 2020 وق.م بي.بي.سي إتش.بي.أو ملف.pdf"),
        ("معالجتها منال شىء الىوم مدرسةها", "معالجتها منال شىء الىوم مدرسةها"),
    ],
)
def test_missing_spaces(typed, expected):
    assert mend_words(typed) == expected


def test_splitting_words_loses_no_letter():
    generator = random.Random(1)
    text = "".join(generator.choices(["ة", "ى", "ال", "في", "كتب", "إ", "ا", "ء", "3", ".", " ", "\n", "و"], k=20_000))
    text = re.sub(r"(.)\1+", r"\1\1", text)
    assert mend_words(text).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize(
    ("typed", "tokens"),
    [
        ("انتهى الدرس.ثم خرجنا .وصل", "انتهى الدرس . ثم خرجنا . وصل"),
        ("#يوم_جميل مع @user_1 #مدرسةالبنات2020! #my_tag #1", "#يوم_جميل مع @user_1 #مدرسةالبنات2020 ! #my_tag # 1"),
        ("رااااائع جمييييل حلوةةة مبروككك ههههههه", "رائع جميل حلوة مبروك ههه"),
        ("تغييير الليبييين تتتبع الللله", "تغيير الليبيين تتتبع الللله"),
        ("اﷲ ﷲ ال\u0332ل\u0332غ\u0332ة", "الله الله اللغة"),
        ("شَيْـًٔا يَسْـَٔلُونَ مَآءً", "شيئا يسألون ماء"),
    ],
    ids=["glued stops", "hashtags", "stretched", "not stretched", "decorated", "Uthmani hamzas"],
)
def test_tokens_of_informal_text(typed, tokens):
    assert Pipeline(normalize="diacritics").tokens(typed) == tokens.split()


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
