import json
import shutil
import zlib

import numpy as np
import pytest

from morphemb.corpus import corpus as corpus_module
from morphemb.corpus.corpus import Corpus
from morphemb.io.sources import Sentences
from morphemb.runtime.errors import MorphembError


@pytest.fixture
def folder(build):
    return build(Sentences(["باب قلم باب", "", "إلى باب قلم", "بحر"])).folder


def edit_manifest(folder, **fields):
    manifest = json.loads((folder / "manifest.json").read_bytes())
    (folder / "manifest.json").write_text(json.dumps(manifest | fields))


def renew_checksums(folder):
    edit_manifest(folder, crc32={path.name: zlib.crc32(path.read_bytes()) for path in folder.glob("*.npy")})


def test_any_changed_cut_or_missing_file(folder):
    paths = list(folder.iterdir())
    assert len(paths) == 11
    for path in paths:
        data = path.read_bytes()
        for content in (data[:-1] + bytes([data[-1] ^ 1]), data[: len(data) // 2], b"", None):
            path.unlink() if content is None else path.write_bytes(content)
            with pytest.raises(MorphembError, match="damaged"):
                Corpus.load(folder)
        path.write_bytes(data)
        assert Corpus.load(folder).words == ["باب", "قلم", "الي", "بحر"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("tokens", [0, 1, 0, 2, 0, 1, 4]),
        ("tokens", [0, 1, -1, 2, 0, 1, 3]),
        ("tokens", [0, 1, 0]),
        ("tokens", []),
        ("sentence_starts", [0, 3, 2, 6, 7]),
        ("sentence_starts", [0, 3, 3, 9, 7]),
        ("sentence_starts", [0, 3, 3, 6, 8]),
        ("sentence_starts", [-1, 3, 3, 6, 7]),
        ("sentence_starts", []),
        ("entry_words", [0, 1, 2, 4]),
        ("entry_words", [0, 1, 2, 2]),
        ("entry_words", [0, 1, 2]),
        ("entry_lemmas", [0, 1, 2, -1]),
        ("entry_counts", [5, 2, 1, -1]),
        ("entry_counts", [2**63 - 1, 2**63 - 1, 5, 4]),
        ("entry_counts", []),
    ],
)
def test_edited_arrays_are_refused_even_with_matching_checksums(folder, monkeypatch, name, values):
    monkeypatch.setattr(corpus_module, "_CHUNK", 2)
    path = folder / f"{name}.npy"
    renew_checksums(folder)
    assert Corpus.load(folder).tokens.tolist() == [0, 1, 0, 2, 0, 1, 3]
    np.save(path, np.array(values, np.load(path).dtype))
    renew_checksums(folder)
    with pytest.raises(MorphembError, match="damaged"):
        Corpus.load(folder)


@pytest.mark.parametrize("field", ["crc32", "pipeline"])
@pytest.mark.parametrize("value", [None, "text", {"words.txt": 5}])
def test_an_edited_manifest(folder, field, value):
    edit_manifest(folder, **{field: value})
    with pytest.raises(MorphembError):
        Corpus.load(folder)


def test_a_newer_format_says_so(folder):
    edit_manifest(folder, format_version=2)
    with pytest.raises(MorphembError, match="Upgrade"):
        Corpus.load(folder)


def test_a_corpus_with_no_manifest_is_not_read_as_text(folder, build):
    (folder / "manifest.json").unlink()
    with pytest.raises(MorphembError, match="manifest is missing"):
        build(folder)


def test_a_corpus_can_be_moved(folder, tmp_path):
    assert list(Corpus.load(shutil.move(folder, tmp_path / "moved")).sentences())[2] == ["الي", "باب", "قلم"]
