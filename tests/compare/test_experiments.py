import hashlib
import json
import shutil
from itertools import pairwise
from statistics import mean

import pandas as pd
import pytest
import sacrebleu

import morphemb
import nmt
from morphemb import BilingualExperiment, MorphembError, Pipeline, SimilarityExperiment, TranslationExperiment
from morphemb.compare import published, settings
from morphemb.compare.claims import Lead, judge
from morphemb.compare.steps import StepStore
from morphemb.embeddings.models.hybrid import Hybrid
from morphemb.io.options import InputOptions, ParallelOptions
from morphemb.runtime.settings import declared


def models(folder, results, label):
    return [folder / "cells" / step["cell"] for step in results["steps"] if step["step"].startswith(label)]


def to_do(compare, *args):
    return [step["step"] for step in compare(*args, "--dry-run")["steps"] if step["to_do"]]


def test_table_1_is_what_training_and_scoring_by_hand_give(similarity, sample):
    _, results = similarity
    scores = {(s["row"], s["part"], s["oov"]): s for s in results["tests"][0]["scores"]}
    assert len(scores) == 15
    given = {"dim": 16, "epochs": 8, "sample": 0.001, "min_count": 2, "threads": 1}
    runs = [morphemb.train("morph", sample / "train.ar", seed=seed, **given) for seed in (1, 2)]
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


@pytest.mark.parametrize(("share", "vectors"), [(False, 3), (True, 1)])
def test_seeds_may_share_their_vectors(share, vectors, sample, tmp_path):
    texts = [[sample / f"{name}.{lang}" for lang in ("ar", "en")] for name in ("train", "dev", "test")]
    experiment = TranslationExperiment(*texts, rows="word2vec", share_vectors=share)
    kinds = [step["step"].partition(":")[0] for step in experiment.plan(tmp_path / "out")]
    assert (kinds.count("vectors"), kinds.count("translator")) == (vectors, 3)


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
        (["--vectors", "damp=maybe"], "damp must be true or false"),
        (["--vectors", "dampp=false"], "Did you mean damp"),
        (["--vectors", "epochs=2.5"], "whole number"),
        (["--vectors", "no-damp"], "NAME=VALUE"),
        (["--columns", "1,2,7"], "no column '7'"),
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


@pytest.mark.parametrize(
    ("plan", "reading", "keywords"),
    [
        (settings.SimilarityPlan, InputOptions, settings.SimilarityPlanKeywords),
        (settings.TranslationPlan, ParallelOptions, settings.TranslationPlanKeywords),
        (settings.BilingualPlan, ParallelOptions, settings.BilingualPlanKeywords),
    ],
)
def test_the_keywords_are_the_settings(plan, reading, keywords):
    assert keywords.__annotations__.keys() == {item.name for kind in (plan, reading) for item in declared(kind)}


@pytest.mark.parametrize("spelling", ["False", "false", "FALSE", "no", "off", "0", " False "])
def test_any_spelling_of_false_is_false(spelling):
    given = f"damp={spelling},min-count=3,sample=1e-3"
    assert settings.SimilarityPlan(vectors=given).vectors == {"damp": False, "min_count": 3, "sample": 0.001}
    assert settings.TranslationPlan(translator={"copy": spelling}).translator == {"copy": False}


def test_lists_may_be_any_collection():
    expected = settings.BilingualPlan(dims=[8, 16], lengths=[(1, 3)], seeds=[2], words=["a"], presets=["paper"])
    forms = {"dims": pd.Series([16, 8], [5, 2]), "lengths": "1-3", "seeds": 2, "words": "a", "presets": iter(["paper"])}
    assert settings.BilingualPlan(**forms) == expected
    for wrong in (
        {"seeds": [1.5]},
        {"seeds": []},
        {"words": ["a", None]},
        {"lengths": [(3, 1)]},
        {"dims": [float("nan")]},
    ):
        with pytest.raises(MorphembError, match="must be a list such as"):
            settings.BilingualPlan(**wrong)


def step_names(experiment):
    return [step.name for step in experiment.steps()]


def test_a_changed_default_or_version_redoes_the_steps(sample, monkeypatch):
    def names():
        return step_names(SimilarityExperiment(sample / "train.ar", sample / "similarity.tsv", rows="hybrid"))

    before = names()
    with monkeypatch.context() as patch:
        patch.setattr(Hybrid, "defaults", {**Hybrid.defaults, "lr": 0.06})
        assert {name.partition("-")[0] for name in set(names()) & set(before)} == {"corpus"}
    assert names() == before
    monkeypatch.setattr("morphemb.compare.steps.__version__", "9.0")
    assert not set(names()) & set(before)


def test_python_gives_what_the_commands_give_with_the_papers_settings(sample, cli, compare, capfd, tmp_path):
    text, pairs = sample / "train.ar", sample / "similarity.tsv"
    lines, frame = pd.Series(text.read_text(encoding="utf-8").splitlines()), pd.read_csv(pairs, sep="\t")
    experiment = SimilarityExperiment(
        lines, frame, rows="hybrid", vectors={"dim": 8, "damp": False}, pipeline=Pipeline(normalize="full")
    )
    report = experiment.run(tmp_path / "out", threads=1)
    assert capfd.readouterr() == ("", "")
    (trained,) = (morphemb.load(cell / "model") for cell in models(tmp_path / "out", report.results, "vectors"))
    assert [trained.settings[name] for name in ("epochs", "sample", "min_count", "damp")] == [5, 1e-4, 5, False]

    options = ["--rows", "hybrid", "--vectors", "dim=8,damp=False", "--normalize", "full", "-o", tmp_path / "out"]
    assert to_do(compare, "similarity", text, "--pairs", pairs, *options) == []
    cli("train", "hybrid", text, "--preset", "paper", "--dim", 8, "--no-damp", "--threads", 1, "-o", tmp_path / "m")
    by_command = json.loads(cli("eval", "similarity", tmp_path / "m", pairs, "--json").stdout)
    score = report.results["tests"][0]["scores"][-1]
    assert (score["spearman"], score["interval"]) == (by_command["spearman"], by_command["interval"])


def test_a_translation_row_is_what_training_by_hand_gives(translation, tmp_path):
    folder, results, data = translation
    train, dev, test = (
        morphemb.read_parallel(data / f"{n}.ar", data / f"{n}.en", input_format="text")
        for n in ("train", "dev", "test")
    )
    embeddings = models(folder, results, "vectors: word2vec")[0] / "model"
    translator = nmt.train(
        train,
        dev,
        tmp_path / "m",
        preset="steady",
        embeddings=embeddings,
        threads=1,
        **results["options"]["translator"],
    )
    output = models(folder, results, "test output: word2vec, seed 1")[0] / "test.output"
    assert translator.translate(test.source) == output.read_text(encoding="utf-8").splitlines()


def test_a_bilingual_row_is_what_training_by_hand_gives(sample, tmp_path):
    sides, given = (sample / "train.ar", sample / "train.en"), {"epochs": 1, "min_count": 2}
    grid = {"presets": "default", "dims": 8, "lengths": "1-999", "schemes": "D0", "keep_stop_words": True}
    experiment = BilingualExperiment(sides, sample / "dictionary.tsv", vectors=given, **grid)
    experiment.compute(tmp_path / "out", threads=1)
    (step,) = (step for step in experiment.plan(tmp_path / "out") if step["step"].startswith("bilbowa"))
    by_hand = morphemb.train_bilbowa(*sides, dim=8, threads=1, **given)
    assert morphemb.load(f"{step['folder']}/model").source.digest == by_hand.source.digest


def test_tables_encodings_and_python_values_make_the_same_steps(sample, tmp_path):
    def names(train, **options):
        return step_names(TranslationExperiment(train, dev, dev, rows="word2vec", seeds=1, **options))

    dev = sample / "dev.ar", sample / "dev.en"
    source, target = (side[:40] for side in morphemb.read_parallel(*dev))
    frame = pd.DataFrame({"id": range(40), "english": target, "arabic": source, "note": target[::-1]})
    frame.to_csv(tmp_path / "train.csv", index=False)
    (tmp_path / "old.ar").write_text("\n".join(source), encoding="windows-1256")
    (tmp_path / "new.en").write_text("\n".join(target), encoding="utf-8")
    expected = names((source, target))
    assert names(tmp_path / "train.csv", target_column="english") == expected
    assert names(frame[["english", "arabic"]]) == expected
    assert names((tmp_path / "old.ar", tmp_path / "new.en"), encoding={tmp_path / "old.ar": "windows-1256"}) == expected


def test_a_column_of_a_table_is_read_beside_parallel_text(sample, tmp_path):
    dev = sample / "dev.ar", sample / "dev.en"
    source = morphemb.read_parallel(*dev).source
    pd.DataFrame({"title": source[:30], "body": [f"{line} زرافة" for line in source[30:60]]}).to_csv(tmp_path / "t.csv")
    experiment = TranslationExperiment(dev, dev, dev, mono=tmp_path / "t.csv", column="body", rows="word2vec")
    store = StepStore(tmp_path / "out", threads=1)
    store.run([experiment.vectors.corpus])
    corpus = morphemb.Corpus.load(store.model(experiment.vectors.corpus))
    assert (len(corpus), corpus.word_counts[corpus.words.index("زرافة")]) == (180, 30)


def test_an_arabic_target_keeps_its_hamzas(sample):
    sides = sample / "dev.en", sample / "dev.ar"
    experiment = TranslationExperiment(
        sides, sides, sides, source_pipeline=Pipeline("en"), target_pipeline=Pipeline("ar")
    )
    assert experiment.target.tokens("أسأل إلى") == ["أسأل", "إلى"]


def test_a_papers_figures_are_shown_only_on_its_test(
    similarity, similarity_command, translation, bilingual, cli, monkeypatch, tmp_path
):
    for name, (folder, *_) in {"similarity": similarity, "translation": translation, "bilingual": bilingual}.items():
        headers = [
            line
            for line, rule in pairwise((folder / f"{name}.md").read_text(encoding="utf-8").splitlines())
            if rule.startswith("| --")
        ]
        assert headers and not any("paper" in header for header in headers)
    monkeypatch.setattr("morphemb.compare.similarity.report.WORDSIM_353", [similarity[1]["tests"][0]["digest"]])
    shutil.copytree(similarity[0], tmp_path / "out")
    summary = cli("compare", *similarity_command, "--rows", "word2vec", "--report-only", "-o", tmp_path / "out").stdout
    assert "| paper |" in summary and "0.53" in summary


def test_the_papers_tests_are_recognised(shared_data):
    for name in ("WS353.csv", "fin353_gold_pos_ar.txt"):
        assert morphemb.read_pairs(shared_data / "similarity" / name, "ar").digest in published.WORDSIM_353
    references = (shared_data / "parallel" / "ted" / "test.en").read_text(encoding="utf-8").splitlines()
    assert published.is_ted_test([line.replace(" n't", "n't").capitalize() for line in references])
    assert not published.is_ted_test(references[1:])


def test_an_edited_report_is_not_replaced(similarity, similarity_command, cli_error, tmp_path):
    folder = shutil.copytree(similarity[0], tmp_path / "out")
    (folder / "similarity.tex").write_text("mine")
    assert "similarity.tex" in cli_error("compare", *similarity_command, "-o", folder)
    assert (folder / "similarity.tex").read_text() == "mine"
    assert "compare writes" in cli_error(
        "compare", "similarity", folder / "similarity.md", *similarity_command[2:], "-o", folder
    )


def test_a_list_in_another_language_is_refused_before_any_work(sample):
    with pytest.raises(MorphembError, match="another language"):
        SimilarityExperiment(sample / "train.ar", [("cat", "dog", 1), ("sea", "pen", 2), ("sun", "moon", 3)])
    with pytest.raises(MorphembError, match="swapped"):
        BilingualExperiment((sample / "dev.ar", sample / "dev.en"), [("book", "كتاب"), ("pen", "قلم")])
