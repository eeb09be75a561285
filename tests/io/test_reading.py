import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields

import pytest

from morphemb.io import options
from morphemb.io.reading import read_batches


@pytest.mark.parametrize("text", ["a:b\n" * 9, '{"text": "نص"}\n', "id,text\n1,نص أول\n2,نص آخر\n", "<p>نص</p>\n"])
def test_batches_never_guess_a_format(saved, text):
    assert list(read_batches(saved("input.csv", text))) == [text.splitlines()]


@pytest.mark.parametrize(
    ("settings", "exchanges"),
    [
        ({}, [("نعم\r\n", ["نعم"]), ("a\n\nb\nunfin", ["a", "", "b"]), ("ished\n", ["unfinished"])]),
        ({}, [("stray\rreturn\n", ["stray\rreturn"]), ("next\n", ["next"])]),
        ({"column": "text"}, [('{"id": 1, "text": "a"}\n', ["a"]), ('{"text": "b"}\n', ["b"])]),
        ({"column": "text"}, [("id,text\n1,a\n", ["a"]), ('2,"b\nc"\n', ["b c"])]),
        ({"column": 2}, [("1\ta\n", ["a"]), ("2\tb\n", ["b"])]),
    ],
    ids=range(5),
)
def test_each_batch_of_an_open_pipe_comes_as_it_arrives(monkeypatch, settings, exchanges):
    reading, writing = os.pipe()
    with os.fdopen(reading) as pipe, ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr("sys.stdin", pipe)
        with os.fdopen(writing, "wb", 0) as writer:
            batches = read_batches("-", **settings)
            for written, expected in exchanges:
                writer.write(written.encode())
                assert pool.submit(next, batches).result(timeout=60) == expected
        assert list(batches) == []


@pytest.mark.parametrize("kind", ["File", "Input", "Parallel"])
def test_the_keywords_are_the_settings(kind):
    names = {field.name for field in fields(getattr(options, f"{kind}Options"))}
    assert getattr(options, f"{kind}Keywords").__annotations__.keys() == names
