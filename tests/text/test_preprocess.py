# ruff: noqa: F401, F811
import gzip
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from corpus.conftest import build, saved, small_blocks

from morphemb.io.sources import Sentences
from morphemb.text import rendering
from morphemb.text.pipeline import Pipeline
from morphemb.text.preprocess import preprocess, preprocess_parallel

ENGLISH = Pipeline(lang="en")
MORPHEMB = [sys.executable, "-m", "morphemb"]


@pytest.fixture(params=["small", "large"])
def either_path(request, monkeypatch, small_blocks):
    if request.param == "large":
        monkeypatch.setattr(rendering, "_SMALL_BYTES", 3)
        monkeypatch.setattr(rendering, "_SEGMENT_BYTES", 5000)
        monkeypatch.setattr(rendering, "_ANSWER_BYTES", 3)


@pytest.mark.usefixtures("either_path")
def test_each_line_gets_the_pipelines_tokens(saved, sample):
    lines = ["", "  ", "\u200f", "a\u2028b \u200f", *(sample / "train.ar").read_text(encoding="utf-8").splitlines(), ""]
    expected = [" ".join(Pipeline().tokens(line)) for line in lines]
    assert list(preprocess(saved("\n".join(lines) + "\n"))) == expected


@pytest.mark.usefixtures("either_path")
def test_outputs_match_token_for_token(sample):
    lines = (sample / "dev.en").read_text(encoding="utf-8").splitlines()
    analyses = [ENGLISH.with_lemmas().analyze(line) for line in lines]
    for output, template in [("tokens", "{0}"), ("lemmas", "{1}"), ("word-lemma", "{0}:{1}")]:
        expected = [" ".join(template.format(*token) for token in tokens) for tokens in analyses]
        assert list(preprocess(sample / "dev.en", ENGLISH, output=output)) == expected


def test_word_lemma_output_reads_back_as_the_same_corpus(cli, build, sample, tmp_path):
    cli("preprocess", sample / "train.en", "--lang", "en", "--output", "word-lemma", "-o", tmp_path / "pairs.xz")
    direct, again = build(sample / "train.en", ENGLISH, lemmas=True), build(tmp_path / "pairs.xz", ENGLISH)
    assert (again.words, again.lemmas, again.tokens.tolist()) == (direct.words, direct.lemmas, direct.tokens.tolist())


@pytest.mark.parametrize(("text", "expected"), [("", ""), ("\n\n", "\n\n"), ("أَيْنَ؟", "اين ؟\n")])
def test_standard_input_and_a_file_agree(cli, saved, text, expected):
    assert cli("preprocess", stdin=text).stdout == cli("preprocess", saved(text)).stdout == expected


def test_buckwalter_both_ways(cli):
    assert cli("preprocess", "--to-buckwalter", "--normalize", "none", stdin="أشياء ذَهب.").stdout == ">$yA' *ahb .\n"
    assert cli("preprocess", "--from-buckwalter", stdin=">$yA' *ahb.").stdout == "اشياء ذهب .\n"


def test_joining_segmented_text(cli):
    segmented = "و+ ل+ ال+ طالب مدرسة +ه ،\n\n"
    assert cli("preprocess", "--output", "joined", stdin=segmented).stdout == "وللطالب مدرسته ،\n\n"
    both_ways = ["--output", "joined", "--from-buckwalter", "--to-buckwalter"]
    assert cli("preprocess", *both_ways, stdin="w+ ktAb +hA").stdout == "wktAbhA\n"
    assert list(preprocess(Sentences(["It 's here ."]), ENGLISH, output="detokenized")) == ["It's here."]


def test_a_corpus_lends_its_settings(cli, build):
    corpus = build(Sentences(["a"]), Pipeline(lang="en", lowercase=True))
    assert cli("preprocess", "--like", corpus.folder, stdin="Keys!").stdout == "keys !\n"


def test_an_output_file_is_replaced_only_by_force_and_only_when_whole(cli, cli_error, tmp_path):
    path = tmp_path / "out.gz"
    cli("preprocess", "-o", path, stdin="one.")
    assert "--force" in cli_error("preprocess", "-o", path, stdin="two")
    assert "--encoding" in cli_error("preprocess", "-o", path, "--force", stdin=b"fine\n" * 300_000 + b"\xff.")
    assert gzip.decompress(path.read_bytes()) == b"one .\n"
    assert "also an input" in cli_error("preprocess", path, "-o", path, "--force")
    assert [gzip.decompress(file.read_bytes()) for file in tmp_path.iterdir()] == [b"one .\n"]


def test_length_is_counted_after_preprocessing_and_sides_stay_aligned(cli, saved, tmp_path):
    sides = saved("نعم.\nلا\n\nأين، هو؟\nشكرا لك\n", "ar"), saved("Yes.\nNo.\nOh no\nWhere?\nThank you\n", "en")
    assert preprocess_parallel(*sides).kept.all()
    assert preprocess_parallel(*sides, max_length=3).kept.tolist() == [True, True, False, False, True]
    arguments = ["preprocess", "--parallel", *sides, "--min-length", 2, "--max-length", 3, "--tgt-lowercase"]
    result = cli(*arguments, "--to-buckwalter")
    assert (result.stdout, result.stderr) == ("nEm .\tyes .\n$krA lk\tthank you\n", "Kept 2 of 5 pairs.\n")
    cli(*arguments, "-o", tmp_path / "a", "-o", tmp_path / "b")
    assert [(tmp_path / name).read_text(encoding="utf-8") for name in "ab"] == [
        "نعم .\nشكرا لك\n",
        "yes .\nthank you\n",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--max-length", "5"], "need --parallel"),
        (["--parallel", "--lowercase"], "--src-scheme"),
        (["--parallel", "-o", "same", "-o", "./same"], "two different files"),
        (["--parallel", "--max-length", "2", "--min-length", "3"], "minimum length"),
        (["missing.txt"], "missing.txt does not exist"),
    ],
)
def test_mistakes(cli_error, arguments, message):
    assert message in cli_error("preprocess", *arguments, stdin="a\tb\n")


def test_a_closed_pipe_ends_quietly(saved):
    path = saved(gzip.compress(b"many words here\n" * 2_000_000))
    with subprocess.Popen([*MORPHEMB, "preprocess", path], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"many words here\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_short_input_does_not_load_numba():
    command = [sys.executable, "-X", "importtime", *MORPHEMB[1:], "preprocess"]
    result = subprocess.run(command, input=b"one line", capture_output=True, check=True)
    assert result.stdout == b"one line\n"
    assert b"morphemb.text.rendering" in result.stderr
    assert b"numba" not in result.stderr


def test_the_analyser_learns_from_the_same_head_however_the_text_is_stored(saved, build, shared_data, monkeypatch):
    text = (shared_data / "parallel" / "ntrex" / "test.ar").read_text(encoding="utf-8")
    path, d3 = saved(text), Pipeline(scheme="D3")
    learnt, unlearnt, corpus = list(preprocess(path, d3)), list(preprocess(path, d3, learn=False)), build(path, d3)
    assert learnt == [" ".join(words) for words in corpus.sentences()] != unlearnt
    assert unlearnt[:50] == list(preprocess(Sentences(text.split("\n")[:50]), d3, learn=False))
    assert learnt[:50] == list(preprocess(Sentences(text.split("\n")[:50]), corpus.pipeline))

    monkeypatch.setattr("morphemb.text.preprocess._LEARNING_BYTES", 10_001)
    monkeypatch.setattr("morphemb.io.lines.BLOCK_BYTES", 7_000)
    assert learnt != list(preprocess(path, d3)) == list(preprocess(saved(text.encode("utf-16"), "wide"), d3))


def test_an_output_in_the_input_folder_is_not_read_again(cli, cli_error, saved):
    text = saved("نعم.\n", "data/a.txt")
    arguments = ["preprocess", text.parent, "--force", "-o"]
    for _ in range(2):
        cli(*arguments, text.parent / "out.txt")
        assert (text.parent / "out.txt").read_text(encoding="utf-8") == "نعم .\n"
    assert "input" in cli_error(*arguments, text)
    saved("An edited output is the user's text.\n", "data/out.txt")
    assert "input" in cli_error(*arguments, text.parent / "out.txt")


@pytest.mark.parametrize(
    ("options", "exchanges"),
    [
        ([], [("أين؟", "اين ؟"), ("", ""), ("نعم.", "نعم .")]),
        (["--no-learn", "--lang", "en", "--output", "lemmas"], [("keys", "key"), ("doors", "door")]),
        (["--output", "joined"], [("و+ كتاب", "وكتاب"), ("ب+ قلم", "بقلم")]),
    ],
)
def test_an_open_pipe_gets_an_answer_for_each_line(options, exchanges):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with ThreadPoolExecutor(1) as pool, subprocess.Popen([*MORPHEMB, "preprocess", *options], **pipes) as process:
        try:
            for line, answer in exchanges:
                print(line, file=process.stdin, flush=True)
                assert pool.submit(process.stdout.readline).result(timeout=120) == answer + "\n"
        finally:
            process.kill()


def test_a_long_pipe_gives_what_a_file_gives(cli, sample, monkeypatch, small_blocks):
    expected = cli("preprocess", sample / "dev.ar").stdout
    monkeypatch.setattr(rendering, "_SMALL_BYTES", 2000)
    monkeypatch.setattr(rendering, "_ANSWER_BYTES", 997)
    assert cli("preprocess", stdin=(sample / "dev.ar").read_bytes()).stdout == expected


def test_a_table_gives_a_line_for_each_row(cli):
    table = 'id,review,label\n1,الخدمة ممتازة,positive\n2,,none\n3,"الغرفة صغيرة\nوالسعر مرتفع",negative\n'
    result = cli("preprocess", stdin=table)
    assert result.stdout == "الخدمة ممتازة\n\nالغرفة صغيرة والسعر مرتفع\n"
    assert result.stderr == "Reading the column 2 (review) of standard input.\n"
    assert cli("preprocess", "--column", "label", stdin=table).stdout == "positive\nnone\nnegative\n"
