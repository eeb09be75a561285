import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from morphemb import MorphembError
from morphemb.runtime.arguments import each_string, string_list

WORDS = ["كتاب", "columns", "readline"]


def wrapped_file():
    file = tempfile.NamedTemporaryFile("w+", encoding="utf-8", newline="")  # noqa: SIM115
    file.write("\ufeff" + "\r\n".join(WORDS))
    file.seek(0)
    return file


class Indexable:
    def __getitem__(self, index):
        return WORDS[index]


@pytest.mark.parametrize(
    "make",
    [
        lambda: tuple(WORDS),
        lambda: iter(WORDS),
        lambda: np.array(WORDS),
        lambda: list(np.array(WORDS)),
        lambda: pd.Series(WORDS, index=[2, 0, 1]),
        lambda: pd.Series(WORDS, index=WORDS, dtype="category"),
        lambda: pd.Index(WORDS),
        lambda: pd.DataFrame({"text": WORDS}, index=[2, 0, 1]),
        lambda: dict.fromkeys(WORDS).keys(),
        lambda: io.StringIO("\n".join(WORDS) + "\n"),
        wrapped_file,
        Indexable,
    ],
)
def test_every_collection_gives_plain_strings_in_order(make):
    found = string_list(make(), "words")
    assert found == WORDS and set(map(type, found)) == {str}


def test_a_lone_string_is_one_text_and_a_generator_is_read_lazily():
    assert string_list("كتاب", "words") == ["كتاب"]
    assert next(each_string((WORDS[index] for index in range(10**9)), "words")) == "كتاب"


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (pd.DataFrame({"id": [1], "text": ["a"]}), "table with the columns 'id', 'text'"),
        ({"a": "b"}, "is a dict"),
        (["a", None], "Item 1 of words is missing"),
        (pd.Series(["a", None]), "Item 1 of words is missing"),
        (pd.Series(["a", None], dtype="string"), "Item 1 of words is missing"),
        ([np.float32("nan")], "Item 0 of words is missing"),
        (np.array([[["a"], ["b"]]]), "Item 0 of words is not text"),
        ([1], "not text: 1"),
        (io.BytesIO(b"a\n"), "Open it as text"),
        (b"abc", "not bytes"),
        (Path("a.txt"), "must be a list"),
        (np.array(3), "must be a list"),
        (None, "not NoneType"),
    ],
)
def test_anything_else_is_refused_in_one_line_that_names_the_cause(value, cause):
    with pytest.raises(MorphembError, match=cause) as caught:
        string_list(value, "words")
    assert "\n" not in str(caught.value)
