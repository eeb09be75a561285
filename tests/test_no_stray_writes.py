"""No command changes a file that it was not asked to write, whatever `-o` and `--force` are pointed at."""

import os
import random
import shlex
import shutil
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import morphemb
from morphemb.cli import main
from morphemb.runtime.storage import artefact_kind, write_manifest

STORED = Path(__file__).parent / "stored" / "v1" / "defaults"
FILE = "a file"
VECTORS = "--dim 8 --epochs 1 --min-count 1 --sample 0 --threads 1"
COMPARED = "--vectors dim=8,epochs=1,min-count=1,sample=0 --threads 1"
# Each command line, with the kind of its output. `<` gives standard input.
COMMANDS = {
    "preprocess train.ar --stop-words stop.txt": FILE,
    "preprocess data --like corpus": FILE,
    "preprocess < train.ar": FILE,
    "corpus data annotated/own.ar --stop-words stop.txt": "corpus",
    "corpus corpus": "corpus",
    f"train word2vec corpus {VECTORS}": "vectors",
    f"train morph annotated/own.ar {VECTORS}": "vectors",
    f"train fasttext - {VECTORS} < train.ar": "vectors",
    "train hybrid train.ar --continue-from hybrid --epochs 1 --threads 1": "vectors",
    f"train bilbowa --parallel train.ar train.en --mono-src corpus --src-scheme D3 {VECTORS}": "bilingual",
    "train analyzer lemmas.tsv": "analyzer",
    "neighbors hybrid المستشفى": None,
    "lexicon bilingual": FILE,
    "lexicon bilingual - < stop.txt": FILE,
    "lexicon bilingual --parallel train.ar train.en": FILE,
    "align bilingual train.ar train.en": FILE,
    "mine bilingual train.ar train.en": FILE,
    "filter bilingual train.ar train.en": FILE,
    "eval alignment links.txt links.txt": None,
    "export hybrid": FILE,
    "shrink hybrid": "vectors",
    "import words.vec": "vectors",
    "info corpus --test train.ar": None,
    "nmt train --train train.ar train.en --dev train.ar train.en --config tiny.toml --embeddings hybrid": "translator",
    "nmt translate translator stop.txt": FILE,
    "nmt translate translator < stop.txt": FILE,
    "eval similarity hybrid pairs.tsv": None,
    "eval analogy hybrid analogies.txt": None,
    "eval sts hybrid sts.tsv": None,
    "eval lexicon bilingual dictionary.tsv": None,
    "eval bleu train.en train.en": None,
    "eval lemmas lemmas.tsv": None,
    f"compare similarity train.ar --pairs pairs.tsv --rows word2vec {COMPARED}": "comparison",
    "compare bilingual --parallel train.ar train.en --dictionary dictionary.tsv": "comparison",
    "compare translation --train train.ar train.en --dev train.ar train.en --test train.ar train.en": "comparison",
    "demo": "demo",
}
# These are only pointed at what they must refuse, as their runs are long.
SLOW = ("compare bilingual", "compare translation", "demo")


@pytest.fixture(scope="module")
def original(tmp_path_factory, sample):
    folder = Path(shutil.copytree(STORED, tmp_path_factory.mktemp("original") / "files"))
    for name, source in {"annotated": "hybrid", "spare": "hybrid", "spare-corpus": "corpus"}.items():
        shutil.copytree(folder / source, folder / name)
    for name in ("data", "project/results", "comparison", "analyzer"):
        (folder / name).mkdir(parents=True)
    write_manifest(folder / "comparison", "comparison", 1, {})
    for name in ("annotated/own.ar", "data/a.ar"):
        shutil.copy(folder / "train.ar", folder / name)
    for name in ("dictionary.tsv", "sts.tsv"):
        shutil.copy(sample / name, folder)
    write_manifest(folder / "analyzer", "analyzer", 1, {})
    vectors = morphemb.load(folder / "hybrid")
    vectors.export(folder / "words.vec")
    words = [word for word in vectors.words if word.isalpha()]
    texts = {
        "analogies.txt": " ".join(words[:4]) + "\n",
        "links.txt": "0-0 1-1\n",
        "stop.txt": "في\nمن\n",
        "lemmas.tsv": "المفاتيح\tمفتاح\nوالكتب\tكتاب\n",
        "pairs.tsv": "".join(f"{words[n]}\t{words[n + 20]}\t{n % 7}\n" for n in range(20)),
        "tiny.toml": "hidden = 8\nlayers = 1\nepochs = 1\n",
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def snapshot():
    statuses = {path: path.lstat() for path in Path().rglob("*")}
    return {path: None if path.is_dir() else (s.st_ino, s.st_mtime_ns, s.st_mode) for path, s in statuses.items()}


def run(line, *more):
    """As on Windows, where standard output that goes to a file has an encoding with no Arabic."""
    line, _, stdin = line.partition(" < ")
    with Path(stdin or os.devnull).open("rb") as file:
        result = CliRunner("cp1252").invoke(main, [*shlex.split(line), *more], input=file, catch_exceptions=False)
    return result.exit_code, result.stdout_bytes.decode(), result.stderr_bytes.decode()


def may_be_replaced(output, kind, inputs):
    if any(output.samefile(each) or each in output.parents or output in each.parents for each in inputs):
        return False
    if kind == FILE:
        return output.is_file() and (output.name == "own.ar" or not any(map(artefact_kind, output.parents)))
    if output.is_dir() and not any(output.iterdir()):
        return True
    return artefact_kind(output) == kind and len(output.parts) == 1 and output.name != "annotated"


@pytest.mark.parametrize(("line", "kind"), COMMANDS.items(), ids=[" ".join(line.split()[:3]) for line in COMMANDS])
def test_only_the_output_changes(line, kind, original, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "files"))
    os.link("train.ar", "hard.ar")
    Path("soft.ar").symlink_to("train.ar")
    rng, before = random.Random(line), snapshot()
    inputs = [Path(word) for word in line.split()[1 + line.startswith("train") :] if Path(word).exists()]
    force, arguments, output = [] if kind == "comparison" else ["--force"], [], None
    if kind:
        inner = sorted(path for path in before if len(path.parts) > 1)
        places = [*sorted(Path().iterdir()), *map(Path, ("data/a.ar", "bilingual/source")), *rng.sample(inner, 6)]
        allowed = [place for place in places if may_be_replaced(place, kind, inputs)]
        for place in (place for place in places if place not in allowed):
            status, printed, error = run(line, "-o", str(place), *force)
            assert (status, printed) == (1, ""), place
            assert error.startswith("Error: ") and len(error.splitlines()) <= 2, (place, error)
        assert snapshot() == before
        if line.startswith(SLOW):
            return
        output = rng.choice(allowed)
        arguments = ["-o", str(output), *force]
    status, _, error = run(line, *arguments)
    assert status == 0, error
    changed = {path for path, _ in snapshot().items() ^ before.items()}
    assert bool(changed) == bool(kind)
    assert all(output and path.is_relative_to(output.resolve().relative_to(Path.cwd())) for path in changed)


def test_every_command_is_tried(commands):
    leaves = [" ".join(path) for path, command in commands.items() if not isinstance(command, click.Group)]
    assert [name for name in leaves if not any(line.startswith(name) for line in COMMANDS)] == []
