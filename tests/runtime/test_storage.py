import pytest

from morphemb import MorphembError
from morphemb.runtime.storage import read_manifest, staged_file, staged_folder, write_manifest


def make_artefact(path, text, force=False, version=1):
    with staged_folder(path, force) as folder:
        write_manifest(folder, "thing", version, {"text": text})


def test_an_interrupted_write_keeps_the_earlier_output_and_leaves_nothing(tmp_path):
    make_artefact(tmp_path / "folder", "old")
    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt), staged_folder(tmp_path / "folder", force=True) as folder:
        write_manifest(folder, "thing", 1, {"text": "new"})
        raise KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt), staged_file(tmp_path / "file", force=True) as file:
        file.write_text("new")
        raise KeyboardInterrupt
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "folder"]
    assert read_manifest(tmp_path / "folder", "thing", 1)["text"] == (tmp_path / "file").read_text() == "old"


def test_a_name_taken_during_the_work_is_not_replaced(tmp_path):
    with pytest.raises(MorphembError, match="exists"), staged_folder(tmp_path / "out"):
        make_artefact(tmp_path / "out", "other")
    assert read_manifest(tmp_path / "out", "thing", 1)["text"] == "other"


def test_a_newer_format_and_another_kind_are_named(tmp_path):
    make_artefact(tmp_path / "out", "", version=2)
    with pytest.raises(MorphembError, match="format version 2, and this morphemb reads up to 1"):
        read_manifest(tmp_path / "out", "thing", 1)
    with pytest.raises(MorphembError, match="is a thing folder"):
        read_manifest(tmp_path / "out", "corpus", 2)
