import json
import random

import pytest

import morphemb


def spoil(pairs, rng):
    rows = []
    for source, target in pairs:
        kind = (
            rng.choice(["misaligned", "untranslated", "truncated", "repeated"])
            if rows and rng.random() < 0.2
            else "kept"
        )
        if kind == "misaligned":
            target = rng.choice(pairs)[1]
        elif kind == "untranslated":
            source = target = rng.choice([source, target])
        elif kind == "truncated":
            target = " ".join(target.split()[: max(1, len(target.split()) // 2)])
        elif kind == "repeated":
            source, target, _ = rng.choice([row for row in rows if row[2] == "kept"])
        rows.append((source, target, kind))
    return rows


def test_noise_is_found_by_vectors_that_were_trained_on_it(sample):
    pairs = list(dict.fromkeys(zip(*morphemb.read_parallel(sample / "train.ar", sample / "train.en"), strict=True)))
    rows = spoil(pairs, random.Random(1))
    text = [row[:2] for row in rows]
    result = morphemb.filter_pairs(morphemb.train_bilbowa(text, dim=48, threads=1), text)
    for kind in ("kept", "misaligned", "untranslated", "truncated", "repeated"):
        reasons = [reason for reason, row in zip(result.reasons, rows, strict=True) if row[2] == kind]
        assert reasons.count(kind) > (0.98 if kind == "kept" else 0.85) * len(reasons), kind
    assert result.source == [source for (source, _), kept in zip(text, result.kept, strict=True) if kept]


def test_clean_text_is_kept_however_short(model, held_out):
    assert morphemb.filter_pairs(model, held_out).counts["kept"] > 0.97 * len(held_out)
    assert morphemb.filter_pairs(model, held_out[:1]).reasons == ["kept"]
    assert morphemb.filter_pairs(model, [], []).reasons == []


@pytest.fixture
def noisy(held_out):
    """The second, fourth and last pairs are bad."""
    good = [(f" {source}\u200f", f"{target}  ") for source, target in held_out[:4]]
    return [good[0], good[0], good[1], ("A book.", "A book."), good[2], good[3], ("كتاب جديد", "")]


def without_bad(items):
    return [item for number, item in enumerate(items) if number not in (1, 3, 6)]


@pytest.mark.parametrize(("end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "utf-8")])
def test_two_files_keep_their_bytes(end, encoding, model, noisy, write, cli, tmp_path):
    sides = list(zip(*noisy, strict=True))
    files = [write(name, lines, end, encoding) for name, lines in zip(("a.ar", "a.en"), sides, strict=True)]
    outputs = ["-o", tmp_path / "out0", "-o", tmp_path / "out1", "--dropped", tmp_path / "dropped.tsv"]
    counts = json.loads(cli("filter", model, *files, *outputs, "--json").stdout)
    assert counts == {
        "pairs": 7,
        "kept": 4,
        "misaligned": 0,
        "truncated": 0,
        "untranslated": 1,
        "repeated": 1,
        "empty": 1,
    }
    for side, lines in enumerate(sides):
        assert (tmp_path / f"out{side}").read_bytes() == write("wanted", without_bad(lines), end, encoding).read_bytes()
    dropped = [line.split("\t")[:2] for line in (tmp_path / "dropped.tsv").read_text("utf-8").splitlines()]
    assert dropped == [["2", "repeated"], ["4", "untranslated"], ["7", "empty"]]


UNIT = '<tu tuid="{0}"><!-- <tu> --><tuv xml:lang="ar"><seg>{1}</seg></tuv><tuv xml:lang="en"><seg>{2}</seg></tuv></tu>'
FORMATS = {
    "a.csv": (["id,ar,en,note"], '{0},"{1}","{2}","two\r\nlines"', []),
    "a.tsv": ([], "{1}\t{2}", []),
    "a.jsonl": ([], '{{"id": {0}, "ar": "{1}",  "en": "{2}"}}', []),
    "a.tmx": (['<?xml version="1.0"?>', '<tmx version="1.4"><body>'], UNIT, ["</body>", "</tmx>"]),
}


@pytest.mark.parametrize("name", sorted(FORMATS))
def test_one_file_keeps_its_other_content(name, model, noisy, write, cli, tmp_path):
    head, pattern, tail = FORMATS[name]
    rows = [pattern.format(number, *pair) for number, pair in enumerate(noisy)]
    file = write(name, [*head, *rows, *tail], "\r\n")
    wanted = write("wanted", [*head, *without_bad(rows), *tail], "\r\n").read_bytes()
    cli("filter", model, file, "-o", tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == wanted
    assert cli("filter", model, "-", stdin=file.read_bytes()).stdout_bytes == wanted
    cli("filter", model, file, file, "-o", tmp_path / "out.ar", "-o", tmp_path / "out.en")
    assert len(morphemb.read_parallel(tmp_path / "out.ar", tmp_path / "out.en").source) == 4


def test_a_refusal_writes_nothing(model, sample, tmp_path, cli_error):
    files = sample / "dev.ar", sample / "test.en"
    assert "150 lines" in cli_error("filter", model, *files, "-o", tmp_path / "a", "-o", tmp_path / "b")
    assert "different file" in cli_error("filter", model, *files, "-o", tmp_path / "a", "-o", tmp_path / "a")
    assert not list(tmp_path.iterdir())
