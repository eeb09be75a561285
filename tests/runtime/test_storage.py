import os

import numpy as np
import pytest

from morphemb import MorphembError
from morphemb.runtime.storage import read_manifest, read_strings, write_array, write_manifest, write_strings


def test_a_newer_format_and_another_kind_are_named(tmp_path):
    write_manifest(tmp_path, "thing", 2, {})
    with pytest.raises(MorphembError, match="format version 2, and this morphemb reads up to 1"):
        read_manifest(tmp_path, "thing", 1)
    with pytest.raises(MorphembError, match="is a thing folder"):
        read_manifest(tmp_path, "corpus", 2)


def test_a_manifest_keeps_a_file_name_that_is_not_utf8(tmp_path):
    name = os.fsdecode(b"\xe4\xd5.txt")
    write_manifest(tmp_path, "thing", 1, {"source": name})
    assert read_manifest(tmp_path, "thing", 1)["source"] == name


@pytest.mark.parametrize("strings", [["كتاب", "", "b"], ["a\r", "b"], []])
def test_strings_survive_git_giving_them_windows_line_ends(strings, tmp_path):
    path = tmp_path / "words.txt"
    write_strings(path, strings)
    assert read_strings(path, len(strings)) == strings
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert read_strings(path, len(strings)) == strings


def test_every_float16_is_written_as_the_same_float32(tmp_path):
    padded = np.tile(np.arange(1 << 16, dtype=np.uint16).view(np.float16).reshape(-1, 64), (10, 1))
    for table in (padded, padded[:, :61], padded[:, :0]):
        write_array(tmp_path / "table.npy", table, "<f4")
        assert np.array_equal(np.load(tmp_path / "table.npy"), table.astype(np.float32), equal_nan=True)
