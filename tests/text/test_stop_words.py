import numpy as np
import pytest

from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline


def test_english_keeps_content_words():
    line = "The computer of the world isn't in May, and it’s a US system"
    assert Pipeline("en", stop_words="builtin").tokens(line) == ["computer", "world", "May", ",", "US", "system"]


def test_arabic_keeps_content_words_that_look_like_stop_words():
    line = "وَفِي العالم الى علي على فهم التي لها حاسوب"
    assert Pipeline(stop_words="builtin").tokens(line) == ["العالم", "علي", "فهم", "حاسوب"]


@pytest.mark.parametrize("scheme", ["D3", "S2"])
def test_clitics_are_stop_words(scheme):
    assert Pipeline(scheme=scheme, stop_words="builtin").tokens("وبالكتاب عليهم قلمه") == ["كتاب", "قلم"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("إلى\nقَلَم\nthe\n", "utf-8"),
        ("# my list\r\nالي \r\n\r\nقلم\t| a pen\r\nThe", "utf-8-sig"),
        ('"إلى"، قلم; the,', "utf-16"),
    ],
)
def test_a_users_list_is_stored_with_the_pipeline(tmp_path, text, encoding):
    path = tmp_path / "stop.txt"
    path.write_text(text, encoding=encoding, newline="")
    record = Pipeline(stop_words=path).save(tmp_path)
    path.unlink()
    assert Pipeline.load(tmp_path, record).tokens("إلى الى قلم في THE pen list") == ["في", "pen", "list"]


def test_a_listed_word_is_not_taken_for_the_header(tmp_path):
    (tmp_path / "stop.csv").write_text("the,5\nword,3\nof,2\n")
    assert Pipeline("en", stop_words=tmp_path / "stop.csv").stop_words == ("of", "the", "word")


def test_an_empty_list_is_refused(tmp_path):
    (tmp_path / "stop.txt").write_text("\n# nothing\n")
    with pytest.raises(MorphembError, match="no stop words"):
        Pipeline(stop_words=tmp_path / "stop.txt")


@pytest.mark.parametrize(
    "text",
    [
        "في\rمن\r",
        "في\rمن\n",
        "['في', 'من']",
        "STOP = {\n    'في',  # isn't it: yes\n    \"من\",\n}\n",
        "['في' 'من']",
        "'في',\n'من'",
        '["\\u0641\\u064a", "\\u0645\\u0646"]',
        '{"en": ["word"], "ar": ["في", "من"]}',
        "{'stopwords': ['في', 'من']}",
        '{"في": 12, "من": 7}',
        '{"0":"في","1":"من"}',
        '[{"word": "في", "count": 12}, {"word": "من", "count": 7}]',
        "word\nفي\nمن",
        "My list\nsep=,\nword,count\nفي,12\nمن,7\nTotal,19",
        ",0\n0,في\n1,من",
        "id,stop_word,pos\n1,في,prep\n2,من,prep",
        '"الكلمة";"التكرار"\n"في";12\n"من";7',
        "form\tcount\nفي\t12\nمن\t7",
        "في 12\nمن 7",
        "في\t12%\nمن\t7%",
        "pos,word\nprep,في\nprep,من",
    ],
)
def test_a_list_as_people_save_it(tmp_path, text):
    (tmp_path / "stop").write_bytes(text.encode())
    assert Pipeline(stop_words=tmp_path / "stop").stop_words == ("في", "من")


def test_punctuation_and_pieces_of_contractions_can_be_listed(tmp_path):
    (tmp_path / "stop").write_text("(\n'\n's\n1\n")
    assert Pipeline("en", stop_words=tmp_path / "stop").tokens("(John's 1 2") == ["John", "2"]


def test_lists_for_other_languages_only_are_refused(tmp_path):
    (tmp_path / "stop").write_text('{"en": ["a"], "fr": ["le"]}')
    with pytest.raises(MorphembError, match="no single list"):
        Pipeline(stop_words=tmp_path / "stop")


def test_a_legacy_encoding_gets_advice_that_works(tmp_path, cli_error):
    (tmp_path / "stop").write_bytes("في\nمن\n".encode("cp1256"))
    message = cli_error("preprocess", "--stop-words", tmp_path / "stop", stdin="في")
    assert "UTF-8" in message
    assert "--encoding" not in message


def test_collections():
    pd = pytest.importorskip("pandas")
    words = ["من", "في"]
    for given in (
        set(words),
        np.array(words),
        pd.Series(words, index=[5, 3]),
        iter(words),
        dict.fromkeys(words).keys(),
    ):
        assert Pipeline(stop_words=given).stop_words == ("في", "من")
    assert Pipeline(stop_words=np.array([], str)) == Pipeline(stop_words=False) == Pipeline()
    with pytest.raises(MorphembError, match="missing"):
        Pipeline(stop_words=pd.Series(["في", None]))
