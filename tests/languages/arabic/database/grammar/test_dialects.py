import pytest

from morphemb.text.pipeline import Pipeline

DIALECTS = {
    "arz": "عشان مش دلوقتي بيكتب>كتب هنروح>راح مابعرفش>عرف ماقلتلوش>قال "
    "معنديش>عند اتكلمت>تكلم كتير>كثير عايزين>عايز حبيت>حب",
    "apc": "هيك ليش بدي>بد بتحكي>حكى منشوف>شاف حنسافر>سافر عالبيت>بيت "
    "بهالوقت>وقت عليكي>على بيتو>بيت قلتلك>قال خايفين>خايف",
    "afb": "شلونك>شلون وايد وينج>وين بنروح>راح هالسالفة>سالفة يحبونج>حب يبون>بغى "
    "وياكم>ويا قريت>قرا يديدة>جديد ماعندي>عند",
    "ary": "بزاف دابا ديالي>ديال كنكتب>كتب كيلعبو>لعب غنمشيو>مشى ماعرفتش>عرف فالدار>دار بغيت>بغى مزيانة>مزيان",
}


@pytest.mark.parametrize("lang", DIALECTS)
def test_a_dialects_words_prefixes_and_negation(lang, wrong_lemmas):
    assert wrong_lemmas(DIALECTS[lang], lang) == {}


@pytest.mark.parametrize("lang", DIALECTS)
def test_a_dialects_verbs_do_not_hide_standard_pronouns_and_adverbs(lang, wrong_lemmas):
    assert wrong_lemmas("انتم>أنتم أبدا>أبد ابدا>أبد عفوا>عفو", lang) == {}


def test_standard_text_knows_unmistakable_dialect_words(wrong_lemmas):
    assert wrong_lemmas("عشان علشان اللي ليش دلوقتي كده هيك بزاف كويس بيقولوا>قال يشوف>شاف") == {}


def test_standard_text_does_not_read_its_own_words_as_a_dialects(wrong_lemmas):
    assert wrong_lemmas("دول>دولة بحال>حال عليا>أعلى بكتب>كتاب ريال كانو نابليون") == {}


@pytest.mark.usefixtures("almor")
def test_a_dialects_clitics_split_off_and_join_again():
    pipeline, line = Pipeline("arz", scheme="D3"), "وماقلتلهاش هنروح عالبيت"
    tokens = pipeline.tokens(line)
    assert " ".join(tokens) == "و+ ما+ قلت +ل +ها +ش ه+ نروح ع+ ال+ بيت"
    assert pipeline.detokenize(tokens) == line
