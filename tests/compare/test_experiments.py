import hashlib
import shutil
from statistics import mean

import pytest
import sacrebleu

import morphemb
from morphemb.compare.claims import Lead, judge


def models(folder, results, label):
    return [folder / "cells" / step["cell"] for step in results["steps"] if step["step"].startswith(label)]


def to_do(compare, *args):
    return [step["step"] for step in compare(*args, "--dry-run")["steps"] if step["to_do"]]


def test_table_1_is_what_training_and_scoring_by_hand_give(similarity, sample):
    _, results = similarity
    scores = {(s["row"], s["part"], s["oov"]): s for s in results["tests"][0]["scores"]}
    assert len(scores) == 15
    settings = {"dim": 16, "epochs": 8, "sample": 0.001, "min_count": 2, "threads": 1}
    runs = [morphemb.train("morph", sample / "train.ar", seed=seed, **settings) for seed in (1, 2)]
    by_hand = [morphemb.evaluate_similarity(run, sample / "similarity.tsv", part="lemma").spearman for run in runs]
    cell = scores["morph", "lemma", "compose"]
    assert cell["runs"] == pytest.approx(by_hand)
    assert cell["interval"][0] < cell["spearman"] == pytest.approx(mean(by_hand))
    assert cell["paper"] == 0.60
    assert results["data"][0]["sha256"] == hashlib.sha256((sample / "train.ar").read_bytes()).hexdigest()


def test_only_what_a_change_touches_is_redone(similarity, similarity_command, compare, sample, tmp_path):
    folder, _ = similarity
    command = [*similarity_command, "--rows", "word2vec,fasttext", "--words", "طبيب", "-o", folder]

    def kinds(*args):
        return [step.partition(",")[0] for step in to_do(compare, *args) if not step.startswith("neighbours")]

    assert kinds(*command) == []
    assert kinds(*command, "--vectors", "min_n=2") == ["vectors: fasttext 16", "similarity: fasttext"]
    assert len(kinds(*command, "--seeds", "1,2,3")) == 4

    moved = shutil.copyfile(sample / "train.ar", tmp_path / "moved.ar")
    assert kinds(command[0], moved, *command[2:]) == []
    moved.write_bytes(moved.read_bytes() + "كلمة جديدة\n".encode())
    assert len(kinds(command[0], moved, *command[2:])) == 5

    fewer = tmp_path / "fewer.tsv"
    fewer.write_bytes(b"".join((sample / "similarity.tsv").read_bytes().splitlines(keepends=True)[:30]))
    assert kinds(*command, "--pairs", fewer) == ["similarity: word2vec", "similarity: fasttext"]


def test_a_dry_run_writes_nothing_and_a_stopped_run_goes_on(similarity_command, compare, tmp_path, monkeypatch):
    command = [*similarity_command, "--rows", "word2vec,morph", "-o", tmp_path / "out"]
    everything = to_do(compare, *command)
    assert not (tmp_path / "out").exists()

    def stop(*args):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("morphemb.embeddings.models.morph.Morph.lay_out", stop)
        with pytest.raises(AssertionError, match="goes on"):
            compare(*command)
    assert set(everything) - set(to_do(compare, *command)) == set(everything[:3])
    partial = compare(*command, "--report-only")
    assert {score["row"] for score in partial["tests"][0]["scores"]} == {"word2vec"}
    assert partial["unfinished"]
    whole = compare(*command)
    assert not whole["unfinished"]
    assert whole["steps"][:3] == partial["steps"][:3]


def test_translation_scores_are_sacrebleus_and_each_seed_has_its_vectors(translation):
    folder, results, data = translation
    references = (data / "test.en").read_text(encoding="utf-8").splitlines()
    for row in results["rows"]:
        outputs = [cell / "test.output" for cell in models(folder, results, f"test output: {row['row']},")]
        scores = [sacrebleu.corpus_bleu(path.read_text().splitlines(), [references]).score for path in outputs]
        assert row["scores"]["sacrebleu"]["all"]["bleu_runs"] == pytest.approx(scores)
        assert len(set(scores)) == 2
    first, second = (morphemb.load(cell / "model") for cell in models(folder, results, "vectors: fasttext"))
    assert first.digest != second.digest
    assert len(models(folder, results, "corpus")) == 1
    assert results["texts"]["embeddings"]["sentences"] == 1500 + 150
    verdicts = {claim["claim"]: claim["verdict"] for claim in results["claims"]}
    assert verdicts["morph beats word2vec"] == "not run" != verdicts["fastText beats word2vec"]


def test_the_bilingual_grid_scores_each_model(bilingual, sample):
    folder, results = bilingual
    assert len(results["scores"]) == 8 + 4
    assert all(text["pairs"] == min(900, text["available"]) for text in results["texts"])
    assert len({text["available"] for text in results["texts"]}) == 4
    (cell,) = models(folder, results, "bilbowa: default 32, 4-80 tokens, D3")
    model, score = morphemb.load(cell / "model"), results["scores"][-1]
    assert model.training["pairs"]["used"] == 900
    by_hand = morphemb.evaluate_lexicon(model, sample / "dictionary.tsv").precision[1]
    assert score["accuracy"]["1"]["all"] == pytest.approx(by_hand)
    assert by_hand > 20


@pytest.mark.parametrize(
    ("expected", "comparisons", "verdict"),
    [
        ("better", [(1, 0.01), (2, 0.04)], "held"),
        ("better", [(1, 0.01), (2, 0.2)], "held in direction"),
        ("better", [(1, 0.01), (-2, 0.2)], "mixed"),
        ("better", [(-1, 0.9)], "did not hold"),
        ("no better", [(1, 0.5), (-1, 0.001)], "held"),
        ("no better", [(1, 0.01)], "did not hold"),
        ("same", [(-1, 0.01)], "did not hold"),
        ("same", [], "not run"),
    ],
)
def test_verdicts(expected, comparisons, verdict):
    records = [Lead("", difference, p_value=p) for difference, p in comparisons]
    assert judge("", expected, records).verdict == verdict


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--rows", "glove"], "There is no row 'glove'"),
        (["--vectors", "dimension=5"], "dimension"),
        (["--vectors", "dim=big"], "dim"),
        (["--vectors", "seed=2"], "--seeds"),
        (["--seeds", "one"], "1,2,3"),
        (["--report-only"], "no finished step"),
    ],
)
def test_mistakes_are_refused_before_any_work(options, message, similarity_command, cli_error, tmp_path):
    assert message in cli_error("compare", *similarity_command, *options, "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_folder_of_the_users_is_left_alone(similarity_command, cli_error, tmp_path):
    (tmp_path / "similarity.html").write_text("mine")
    assert "not made by morphemb" in cli_error("compare", *similarity_command, "-o", tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
