"""Fetching, finding and caching databases. pip is given only local folders to look in."""

import hashlib
import json
import os
import subprocess
import sys
import zipfile

import pytest
from oracles.camel import write_catalogue

from morphemb.languages.arabic.database import download
from morphemb.languages.arabic.database.databases import load_database
from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline


def lemma(pipeline, word="وكتبها"):
    return pipeline.analyze(word)[0].lemma


@pytest.fixture
def index(tmp_path, monkeypatch):
    """An empty folder that stands in for the package index."""
    (tmp_path / "index").mkdir()
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "index"))
    return tmp_path / "index"


@pytest.fixture
def wheel(index, tiny_database):
    path, info = index / "camel_tools-0.4.dev5-py3-none-any.whl", "camel_tools-0.4.dev5.dist-info"
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(tiny_database, download._MEMBER)
        archive.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: camel-tools\nVersion: 0.4.dev5\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    return path


def test_with_no_network_the_message_says_what_to_do(index, cache, cli_error):
    message = cli_error("preprocess", "--output", "lemmas", stdin="كتاب")
    for part in (
        "yanked",
        "Could not find a version",
        "camel_data -i morphology-db-msa-r13",
        "--analyzer calima-msa-r13",
    ):
        assert part in message
    assert str(cache) in message
    assert not list(cache.glob("*.db"))


def test_a_wheel_with_another_hash_is_not_used(wheel, cache):
    with pytest.raises(MorphembError, match="DO NOT MATCH THE HASHES"):
        download.almor_database()
    assert not list(cache.glob("*.db"))


def test_the_users_pip_settings_do_not_get_in_the_way(wheel, tiny_database, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(download, "_WHEEL_SHA256", download.file_sha256(wheel))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "constraints.txt").write_text("camel-tools==1.6.0\n")
    (tmp_path / "pip.py").write_text("raise SystemExit('not pip')")
    settings = {"CONSTRAINT": "constraints.txt", "REQUIRE_HASHES": "1", "FIND_LINKS": "index", "NO_BINARY": ":all:"}
    for name, value in settings.items():
        monkeypatch.setenv(f"PIP_{name}", value)
    before = dict(os.environ)
    assert download.almor_database().read_bytes() == tiny_database.read_bytes()
    assert dict(os.environ) == before
    assert capfd.readouterr() == ("", "")


def test_commands_that_start_together_fetch_once(wheel, tiny_database, cache):
    hashes = [hashlib.sha256(path.read_bytes()).hexdigest() for path in (wheel, tiny_database)]
    code = f"from morphemb.languages.arabic.database import download as d; d._WHEEL_SHA256, d.ALMOR_SHA256 = {hashes}\n"
    code += "import logging; logging.basicConfig(level='INFO')\n"
    code += "from morphemb.text.pipeline import Pipeline; print(ascii(Pipeline(scheme='D3').tokens('وكتبها')))"
    cache.mkdir()
    (cache / "almor-msa-r13.db").write_text("cut sho")
    runs = [subprocess.Popen([sys.executable, "-c", code], stdout=-1, stderr=-1, text=True) for _ in range(3)]
    outputs, notes = zip(*(run.communicate() for run in runs), strict=True)
    assert set(outputs) == {ascii(["و+", "كتب", "+ها"]) + "\n"}
    assert "".join(notes).count("Fetching") == 1


def test_a_cache_that_cannot_be_written_is_named(tiny_database, monkeypatch):
    monkeypatch.setenv("MORPHEMB_CACHE", str(tiny_database / "cache"))
    with pytest.raises(MorphembError, match="MORPHEMB_CACHE"):
        lemma(Pipeline(analyzer=tiny_database))


@pytest.mark.parametrize("damage", [b"", b"PK\x03\x04 not an archive", None])
def test_a_damaged_compiled_database_is_made_again(tiny_database, cache, damage):
    lemma(Pipeline(analyzer=tiny_database))
    (compiled,) = cache.glob("*.npz")
    whole = compiled.read_bytes()
    compiled.write_bytes(whole[:9000] + bytes(100) + whole[9100:] if damage is None else damage)
    load_database.cache_clear()
    assert lemma(Pipeline(analyzer=tiny_database)) == "كتاب"


def test_a_frequency_that_is_no_number_is_ignored(tiny_database):
    tiny_database.write_bytes(tiny_database.read_bytes().replace(b"logprob:-2", b"logprob:na"))
    assert lemma(Pipeline(analyzer=tiny_database), "كتب") == "كتب"


def test_a_database_saved_on_windows(tiny_database):
    tiny_database.write_bytes(b"\xef\xbb\xbf" + tiny_database.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert lemma(Pipeline(analyzer=tiny_database)) == "كتاب"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda data: data[: data.index(b"###TABLE BC")], "no ###TABLE BC### section"),
        (lambda data: data.replace(b"\tV\t", b" V "), r"line \d+"),
        (lambda data: b"\xff\xfe\x00" + data, "not UTF-8"),
        (lambda data: b"", "no ###PREFIXES###"),
        (lambda data: data.replace("كتب\t".encode(), b"ktb\t"), "Arabic script"),
        (lambda data: data.replace(b"d3tok", b"other"), "does not mark clitics"),
    ],
)
def test_a_file_that_is_no_usable_database(tiny_database, edit, message):
    tiny_database.write_bytes(edit(tiny_database.read_bytes()))
    with pytest.raises(MorphembError, match=message):
        lemma(Pipeline(analyzer=tiny_database, scheme="D3"))


def test_a_database_by_its_camel_tools_name(tiny_database, tmp_path, monkeypatch):
    monkeypatch.setenv("CAMELTOOLS_DATA", str(tmp_path))
    write_catalogue(tmp_path, {"MorphologyDB": {"default": "x", "datasets": {"calima-egy-r13": {"path": "egy"}}}})
    # camel-tools makes a folder in the home directory as it is imported, and reads the variable only then.
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("camel_tools.data.catalogue.CT_DATA_DIR", tmp_path)
    with pytest.raises(MorphembError, match="camel_data -i"):
        lemma(Pipeline(analyzer="calima-egy-r13"))
    (tmp_path / "data" / "egy").mkdir(parents=True)
    tiny_database.rename(tmp_path / "data" / "egy" / "morphology.db")
    assert lemma(Pipeline(analyzer="calima-egy-r13")) == "كتاب"


def test_a_stored_pipeline_never_silently_uses_another_database(tiny_database, cache, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pipeline = Pipeline(analyzer="tiny.db")
    lemma(pipeline)
    record = json.loads(json.dumps(pipeline.save(tmp_path)))
    assert record["fingerprint"] == hashlib.sha256(tiny_database.read_bytes()).hexdigest()
    tiny_database.write_text(tiny_database.read_text(encoding="utf-8").replace("كِتاب", "سِفْر"), encoding="utf-8")
    monkeypatch.chdir(cache)
    assert lemma(Pipeline.load(tmp_path, record)) == "كتاب"
    assert lemma(Pipeline(analyzer=tiny_database)) == "سفر"

    load_database.cache_clear()
    for compiled in cache.glob("*.npz"):
        compiled.unlink()
    with pytest.raises(MorphembError, match="not the database that"):
        lemma(Pipeline.load(tmp_path, record))
