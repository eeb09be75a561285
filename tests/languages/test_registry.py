import subprocess
import sys

import pytest

from morphemb.languages.registry import get_language, guess_language
from morphemb.runtime.errors import MorphembError


@pytest.mark.parametrize(("typed", "code"), [("AR-eg", "ar"), ("Arabic", "ar"), ("arz", "arz"), ("en_US", "en")])
def test_ways_to_write_a_code(typed, code):
    assert get_language(typed).code == code


def test_a_name_that_is_no_code_is_refused():
    with pytest.raises(MorphembError, match="ISO 639"):
        get_language("Czech")


@pytest.mark.parametrize(
    ("code", "text", "right_to_left"),
    [
        ("ary", "ﺍﻟﻜﺘﺎﺏ كِتاب", True),
        ("fa", "پژوهش", True),
        ("he", "ספר", True),
        ("ru", "книга", False),
        ("sr", "knjiga књига", False),
        ("vi", "quyển sách", False),
        ("ja", "本をコピー", False),
    ],
)
def test_scripts(code, text, right_to_left):
    language = get_language(code)
    assert language.script_share([text, "12, 3!"]) == 1
    assert language.script_share("βιβλίο") == 0
    assert language.script_share("12, 3!") is None
    assert language.right_to_left == right_to_left


def test_an_unknown_language_is_accepted_and_nothing_is_claimed_of_it():
    language = get_language("qaa")
    assert language.script_share("abc") is None
    assert not (language.schemes or language.stop_words or language.transliteration or language.right_to_left)


def test_guessing():
    assert [guess_language(words).code for words in (["كتاب", "a"], ["book", "ب"], [])] == ["ar", "und", "und"]


def test_languages_and_settings_are_light():
    code = "import sys, morphemb.text.settings; print('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
