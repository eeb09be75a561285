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


def test_an_empty_list_is_refused(tmp_path):
    (tmp_path / "stop.txt").write_text("\n# nothing\n")
    with pytest.raises(MorphembError, match="no stop words"):
        Pipeline(stop_words=tmp_path / "stop.txt")
