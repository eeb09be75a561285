import json
import subprocess
import sys
import threading
from subprocess import PIPE, STDOUT

import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal

from morphemb.cli import main
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import write_manifest
from morphemb.vectors.bilingual import BilingualVectors
from morphemb.vectors.importing import import_vectors
from morphemb.vectors.vectors import Vectors


@pytest.fixture
def model(morph, tmp_path):
    morph.save(tmp_path / "model")
    return tmp_path / "model"


def test_neighbors(cli, morph, model):
    expected = [f"{q}\t{w}\t{cosine:.4f}" for q in ("أحمد", "شمس") for w, cosine in morph.most_similar(q, topn=2)]
    assert cli("neighbors", model, "أحمد", "-", "-k", 2, stdin="شمس\r\n\n").stdout.splitlines() == expected

    record = json.loads(cli("neighbors", model, "ملك", "امرأة", "--minus", "رجل", "--part", "lemma", "--json").stdout)
    expected = morph.part("lemma").most_similar(["ملك", "امرأة"], ["رجل"])
    assert [item["word"] for item in record["neighbors"]["ملك + امرأة - رجل"]] == [word for word, _ in expected]


def test_an_unknown_word_fails_after_the_others_are_answered(model):
    result = CliRunner().invoke(main, ["neighbors", str(model), "قمر", "ملك"])
    assert (result.exit_code, len(result.stdout.splitlines())) == (1, 10)
    assert "'قمر' has no vector" in result.stderr


def test_querying_imports_nothing_heavy(model):
    script = (
        "import sys; from morphemb.cli import main; main(sys.argv[1:], standalone_mode=False); "
        "assert not {'numba', 'torch', 'scipy', 'camel_tools', 'sacremoses'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, "neighbors", model, "أحمد"], check=True, capture_output=True)


def test_export_and_import(cli, cli_error, morph, model, tmp_path):
    file, copy = tmp_path / "model.vec", tmp_path / "copy"
    assert "cannot compose" in cli("export", model, "-o", file).stderr
    assert json.loads(cli("import", file, "-o", copy, "--normalize", "full", "--json").stdout)["words"] == len(morph)
    assert_array_equal(Vectors.load(copy)["أحمد"], morph["أحمد"])
    assert "exists" in cli_error("export", model, "-o", file)
    assert "exists" in cli_error("import", file, "-o", copy)
    assert "--format" in cli_error("export", model, "-o", tmp_path / "model.bin")

    assert "does not exist" in cli_error("import", tmp_path / "missing.bin", "-o", tmp_path / "piped")
    assert "--format" in cli_error("import", "-", "-o", tmp_path / "piped", stdin=file.read_bytes())
    cli("import", "-", "-o", tmp_path / "piped", "--format", "vec", "--limit", 2, stdin=file.read_bytes())
    assert Vectors.load(tmp_path / "piped").words == morph.words[:2]

    cli("export", model, "-o", file, "--lemmas", "--force")
    assert_array_equal(import_vectors(file)[morph.lemmas.lemmas], morph.lemmas.matrix)


def test_a_failed_import_leaves_the_earlier_model(cli_error, morph, model, tmp_path):
    (tmp_path / "cut").write_text("3 2\na 1 2\n")
    assert "truncated" in cli_error("import", tmp_path / "cut", "-o", model, "--force")
    assert Vectors.load(model).words == morph.words


def test_info_on_vectors_and_on_a_folder_that_holds_them(cli, cli_error, morph, model, tmp_path):
    record = json.loads(cli("info", model, "--json").stdout)
    assert (record["model"], record["words"], record["dim"]) == ("morph", len(morph), 7)
    assert ["normalize", "full"] in [line.split() for line in cli("info", model).stdout.splitlines()]
    assert "needs a corpus" in cli_error("info", model, "--test", "text")
    assert "not a folder that morphemb made" in cli_error("info", tmp_path)

    write_manifest(tmp_path, "bilingual", 1, {})
    assert json.loads(cli("info", tmp_path, "--json").stdout)["contains"] == {"model": record}
    assert "two languages" in cli_error("neighbors", tmp_path, "ملك")


def test_info_on_a_corpus_with_a_test_set(cli, tmp_path):
    (tmp_path / "train").write_text("a b b\nc\n")
    (tmp_path / "test").write_text("a a a d\n")
    cli("corpus", tmp_path / "train", "-o", tmp_path / "corpus", "--pretokenized")
    record = json.loads(cli("info", tmp_path / "corpus", "--test", tmp_path / "test", "--json").stdout)
    assert (record["tokens"], record["types"], record["unseen_tokens_percent"]) == (4, 3, 25)


@pytest.fixture
def bilingual(word2vec, make_vectors, tmp_path):
    target = make_vectors([".", "=SUM", "key", "book"], word2vec.matrix[:4])
    BilingualVectors(word2vec, target, "csls-frequency").save(tmp_path / "bilingual")
    return tmp_path / "bilingual"


@pytest.mark.parametrize("command", ["neighbors", "lexicon"])
def test_each_line_of_an_open_pipe_is_answered(command, bilingual):
    model = bilingual / "source" if command == "neighbors" else bilingual
    arguments = [sys.executable, "-m", "morphemb", command, model, "-", "-k", "1"]
    with subprocess.Popen(arguments, stdin=PIPE, stdout=PIPE, stderr=STDOUT, encoding="utf-8") as process:
        deadline = threading.Timer(60, process.kill)
        deadline.start()
        try:
            for word, answer in [("ملك", "ملك\t"), ("قمر", "Error: 'قمر' has no"), ("ملك", "ملك\t")]:
                print(word, file=process.stdin, flush=True)
                assert process.stdout.readline().startswith(answer)
        finally:
            deadline.cancel()
    assert process.returncode == 1


def test_the_advice_on_the_encoding_of_queries_works(cli, cli_error, model, bilingual):
    for arguments in (["neighbors", model, "-"], ["lexicon", bilingual, "-"]):
        assert "--encoding windows-1256" in cli_error(*arguments, stdin="ملك\n".encode("cp1256"))
        advised = cli(*arguments, "--encoding", "windows-1256", stdin="ملك\n".encode("cp1256"))
        assert advised.stdout == cli(*arguments, stdin="ملك\n").stdout != ""


def test_a_dictionary_gives_every_word_its_best_words(cli, word2vec, bilingual):
    model = BilingualVectors.load(bilingual)
    expected = {
        word: next((other, score) for other, score in model.translate(word) if other in ("key", "book"))
        for word in word2vec.words
        if word not in ("،", "😀", "1")
    }
    rows = [line.split("\t") for line in cli("lexicon", bilingual, "-k", 1).stdout.splitlines()]
    assert [row[:2] for row in rows] == [[word, other] for word, (other, _) in expected.items()]
    assert [float(row[2]) for row in rows] == pytest.approx([score for _, score in expected.values()], abs=1e-4)
    assert [len(best) for _, best in model.lexicon(k=9, top=2)] == [2, 2]


def test_force_never_replaces_an_input_or_another_kind(cli_error, morph, model, bilingual, tmp_path):
    morph.export(model / "only.vec")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    for *arguments, output in [
        ("export", model, model / "vectors.npy"),
        ("export", bilingual / "source", bilingual / "target" / "words.txt"),
        ("import", model / "only.vec", model),
        ("import", model / "only.vec", model / "only.vec"),
        ("import", model / "only.vec", bilingual),
        ("import", model / "only.vec", bilingual / "source"),
        ("lexicon", bilingual, bilingual / "manifest.json"),
    ]:
        assert str(output) in cli_error(*arguments, "-o", output, "--force")
    for save in (morph.save, lambda path, force: morph.export(path / "source" / "counts.npy", force=force)):
        with pytest.raises(MorphembError, match=r"bilingual|vectors"):
            save(bilingual, force=True)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_options_that_any_language_has_leave_the_language_to_the_words(cli, tmp_path):
    (tmp_path / "file").write_text("paris 0.5 1\nrome 2 3\n")
    cli("import", tmp_path / "file", "-o", tmp_path / "model", "--lowercase")
    vectors = Vectors.load(tmp_path / "model")
    assert (vectors.pipeline.lang, vectors["Rome"].tolist()) == ("und", [2, 3])


def test_answers_are_not_appended_to_the_queries(model, tmp_path):
    queries = tmp_path / "queries"
    queries.write_text("ملك\n", encoding="utf-8")
    with queries.open() as reading, queries.open("a") as appending:
        arguments = [sys.executable, "-m", "morphemb", "neighbors", model, "-"]
        result = subprocess.run(arguments, stdin=reading, stdout=appending, stderr=PIPE, timeout=60, check=False)
    assert b"is also an input" in result.stderr
    assert queries.read_text(encoding="utf-8") == "ملك\n"
