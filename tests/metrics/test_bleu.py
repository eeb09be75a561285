import json
import math
import statistics
import tracemalloc
from collections import Counter
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
import sacrebleu
from scipy.stats import ttest_ind

from morphemb import MorphembError, Pipeline
from morphemb.metrics.bleu import Bleu, compare_systems
from morphemb.metrics.rare_variants import CountedWord, count_words, rare_variant_lines
from morphemb.metrics.sentence_gains import largest_gains
from morphemb.metrics.significance import approximate_randomization, between_runs, paired_bootstrap


@pytest.fixture(scope="module")
def references(sample):
    return (sample / "test.en").read_text().splitlines()[:60]


def spoiled(lines, rate, seed=0):
    random = np.random.default_rng(seed)
    return [" ".join("thing" if random.random() < rate else word for word in line.split()) for line in lines]


def write(folder, **texts):
    for name, lines in texts.items():
        (folder / name).write_text("".join(f"{line}\n" for line in lines))


def test_scores_and_signatures_are_sacrebleus(references):
    runs, second = [spoiled(references, 0.3, seed) for seed in range(3)], spoiled(references, 0.2, 9)
    result = compare_systems([references, second], {"system": runs})
    (system,), metric = result.systems, sacrebleu.BLEU()
    expected = [metric.corpus_score(run, [references, second]).score for run in runs]
    assert system.bleu_runs == pytest.approx(expected)
    assert (system.bleu, system.bleu_deviation) == pytest.approx(
        (statistics.mean(expected), statistics.stdev(expected))
    )
    assert system.chrf_runs == pytest.approx([sacrebleu.corpus_chrf(run, [references, second]).score for run in runs])
    assert result.signatures["bleu"] == str(metric.get_signature())
    assert system.bleu_interval[0] < system.bleu < system.bleu_interval[1]


def test_multi_bleu_follows_the_formula(references):
    hypotheses = [line.rsplit(" ", 1)[0] for line in spoiled(references, 0.2)]
    precisions = []
    for n in range(1, 5):
        ours, theirs = (
            [Counter(zip(*(line.split()[i:] for i in range(n)), strict=False)) for line in side]
            for side in (hypotheses, references)
        )
        precisions.append(
            sum((a & b).total() for a, b in zip(ours, theirs, strict=True)) / sum(a.total() for a in ours)
        )
    brevity = math.exp(1 - len(" ".join(references).split()) / len(" ".join(hypotheses).split()))
    expected = 100 * brevity * math.prod(precisions) ** 0.25
    assert Bleu(multi_bleu=True).scorer([references]).corpus_score(hypotheses) == pytest.approx(expected)
    assert Bleu(multi_bleu=True).scorer([["a b c d"]]).corpus_score(["a b c e"]) == 0


@pytest.mark.parametrize("test", ["randomization", "bootstrap"])
@pytest.mark.parametrize("runs", [1, 3])
def test_identical_systems_get_one_and_different_ones_little(references, test, runs):
    same, better = ([spoiled(references, rate, seed) for seed in range(runs)] for rate in (0.4, 0.1))
    systems = {"first": same, "same": same, "better": better}
    first, same, better = compare_systems([references], systems, test=test, samples=300).systems
    assert (first.p_value, same.p_value, same.chrf_p_value) == (None, 1, 1)
    assert better.p_value == better.chrf_p_value == 1 / 301


def ratio(totals):
    return totals[:, 0] / totals[:, 1]


@pytest.mark.parametrize(("runs", "other_runs", "sentences"), [(1, 1, 8), (2, 2, 4), (1, 2, 5)])
def test_randomization_approaches_the_exact_permutation_test(runs, other_runs, sentences):
    outputs = np.random.default_rng(3).integers(1, 9, (runs + other_runs, sentences, 2))
    if runs == other_runs:
        deals = [[run + runs * swap for run, swap in enumerate(swaps)] for swaps in product([0, 1], repeat=runs)]
    else:
        deals = list(map(list, combinations(range(runs + other_runs), runs)))
    firsts = np.array(
        [sum(outputs[deal, i].sum(0) for i, deal in enumerate(way)) for way in product(deals, repeat=sentences)]
    )
    differences = abs(ratio(firsts) - ratio(outputs.sum((0, 1)) - firsts))
    exact = np.mean(differences >= differences[0] - 1e-12)
    assert 0.02 < exact < 0.98
    assert approximate_randomization(outputs[:runs], outputs[runs:], ratio, 20_000, 0) == pytest.approx(
        exact, abs=0.015
    )


@pytest.mark.parametrize("runs", [(3, 3), (1, 4), (2, 5)])
def test_the_test_between_runs_is_students(runs):
    first, second = (np.random.default_rng(count + side).normal(side, 1, count) for side, count in enumerate(runs))
    assert between_runs(first, second) == pytest.approx(ttest_ind(first, second).pvalue)


def test_a_lead_within_the_spread_of_the_seeds_is_not_significant(references):
    def p_value(*rates):
        systems = [[spoiled(references, rate, seed) for seed, rate in enumerate(own)] for own in rates]
        return compare_systems([references], dict(zip("ab", systems, strict=True)), samples=200).systems[1].p_value

    assert p_value([0.4], [0.2]) < 0.05 < p_value([0.1, 0.4, 0.7], [0.1, 0.2, 0.5])
    assert p_value([0.4, 0.4, 0.4], [0.2, 0.2, 0.2]) < 0.05


def test_the_bootstrap_of_a_mean_approaches_the_normal_test():
    values = np.random.default_rng(1).integers(0, 100, (2, 1, 400))
    first, second = (np.stack([side, np.ones_like(side)], 2) for side in (values[0], values[1]))
    differences = (first - second)[0, :, 0]
    expected = math.erfc(abs(differences.mean()) / (differences.std() / 20) / 2**0.5)
    assert 0.02 < expected < 0.98
    assert paired_bootstrap(first, second, ratio, 10_000, 0) == pytest.approx(expected, abs=0.02)


def test_a_rare_variant_was_seen_and_its_lemma_over_fifty_times_as_often():
    sentences = [[CountedWord("w", "l", *counts)] for counts in [(2, 100), (2, 101), (0, 500), (1, 1)]]
    assert rare_variant_lines([*sentences, []]) == [1]


def test_gains_come_from_the_median_runs(references):
    old, new = ([spoiled(references, rate) for rate in rates] for rates in ([0.9, 0.3, 0.6], [0.2, 0.0, 0.4]))
    gains = largest_gains([references], old, new, 4)
    before, after = (
        [sacrebleu.sentence_bleu(*pair).score for pair in zip(run, zip(references), strict=True)]
        for run in (old[2], new[0])
    )
    expected = sorted(range(60), key=lambda index: before[index] - after[index])[:4]
    assert [(gain.line - 1, gain.baseline, gain.translation) for gain in gains] == [
        (i, old[2][i], new[0][i]) for i in expected
    ]


def test_the_command(references, cli, cli_error, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(
        tmp_path, ref=references, a=spoiled(references, 0.3), b=[*spoiled(references, 0.1), ""], short=references[:-1]
    )
    write(tmp_path, upper=map(str.upper, references), empty=[])
    systems = json.loads(cli("eval", "bleu", "ref", "a", "a", "both=a,b", "ref", "--samples", 99, "--json").stdout)[
        "systems"
    ]
    assert [system["name"] for system in systems] == ["a", "a (2)", "both", "ref"]
    assert [systems[i]["p_value"] for i in (0, 1, 3)] == [None, 1, 0.01]
    assert systems[2]["bleu_runs"][0] == systems[0]["bleu"]
    assert (systems[3]["bleu"], systems[3]["chrf"]) == pytest.approx((100, 100))
    assert "100.00" in cli("eval", "bleu", "ref", "upper", "--lowercase").stdout
    assert "tokenised" in cli("eval", "bleu", "ref", "a", "--multi-bleu").stderr
    message = cli_error("eval", "bleu", "ref", "a", "short")
    assert "60" in message and "59" in message and "short" in message
    assert "empty" in cli_error("eval", "bleu", "empty", "empty")
    assert "--train-source" in cli_error("eval", "bleu", "ref", "a", "--rare-variants")


def test_rare_variants_and_gains_in_the_command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, train=["the dog"] * 60 + ["dogs", "cats cat"], source=["cats كتاب", "the dogs كتاب", "dog"])
    write(tmp_path, ref=["a b c d", "e f g h", "i j k l"], old=["x", "e f x h", "x"], new=["a b c d", "e f g h", "x"])
    options = ["--source", "source", "--train-source", "train", "--src-lang", "en", "--rare-variants", "--gains", 5]
    result = json.loads(cli("eval", "bleu", "ref", "old", "new", *options, "--samples", 9, "--json").stdout)
    assert (result["lines"], result["systems"][1]["bleu"]) == ([2], pytest.approx(100))
    (gain,) = result["systems"][1]["gains"]
    assert (gain["line"], gain["buckwalter"]) == (2, "the dogs ktAb")
    assert gain["words"][1] == {
        "word": "dogs",
        "lemma": "dog",
        "word_count": 1,
        "lemma_count": 61,
        "buckwalter": "dogs",
    }
    assert "dogs: word 1, lemma dog 61" in cli("eval", "bleu", "ref", "old", "new", *options, "--samples", 9).stdout


def test_memory_does_not_hold_the_references_ngrams(references):
    scorer, lines = Bleu().chrf_scorer(references * 5), references * 5
    tracemalloc.start()
    scorer.counts([lines])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # sacrebleu's corpus methods take about 400 bytes for each character.
    assert peak < 40 * sum(map(len, lines))


@pytest.mark.parametrize("form", ['{{"text": "{}"}}', "name:{}", "<seg>{}</seg>", "1\t{}\tx", "7,{},true"])
def test_translations_that_look_like_a_format_are_plain_lines(form, references, cli, tmp_path):
    ref, out = (
        [form.format(line.replace(" ", "_" if ":{}" in form else " ")) for line in lines]
        for lines in (references, spoiled(references, 0.3))
    )
    write(tmp_path, ref=ref, out=out)
    (system,) = json.loads(cli("eval", "bleu", tmp_path / "ref", tmp_path / "out", "--json").stdout)["systems"]
    assert system["bleu"] == pytest.approx(sacrebleu.corpus_bleu(out, [ref]).score)


def test_references_may_be_a_column_of_a_table(references, cli, tmp_path):
    pd.DataFrame({"de": references[::-1], "en": references}).to_csv(tmp_path / "test.csv")
    (tmp_path / "out").write_text("\n".join(references), encoding="utf-8")
    assert "100.00" in cli("eval", "bleu", tmp_path / "test.csv", tmp_path / "out", "--column", "en").stdout


def test_python_values_give_the_same_scores_as_lists(references, tmp_path):
    old, new, chosen = spoiled(references, 0.4), spoiled(references, 0.3), [0, 5, 7, 30]
    frame = pd.DataFrame({"ref": references, "old": old, "new": new}, index=range(60, 0, -1))
    write(tmp_path, ref=references)
    expected = compare_systems([references], {"old": [old], "new": [new]}, samples=20, subset=chosen)
    for given, systems, subset in [
        (references, {"old": old, "new": new}, iter(chosen)),
        (frame["ref"], frame[["old", "new"]], pd.Series(chosen, index=[3, 2, 1, 0])),
        (frame[["ref"]], {"old": [frame["old"]], "new": np.array([new])}, np.isin(np.arange(60), chosen)),
        (tmp_path / "ref", {"old": iter(old), "new": [iter(new)]}, chosen),
    ]:
        assert compare_systems(given, systems, samples=20, subset=subset) == expected
    assert largest_gains(frame["ref"], frame["old"], frame["new"], 3) == largest_gains([references], [old], [new], 3)
    assert compare_systems("one long sentence here", {"same": "one long sentence here"}).systems[
        0
    ].bleu == pytest.approx(100)


def test_faulty_python_values_are_named(references, sample):
    for given, systems, subset, message in [
        ([None, *references[1:]], {"a": references}, None, "Item 0 of references is missing"),
        (references, {"a": pd.Series([*references[1:], np.nan])}, None, "Item 59 of the system 'a' is missing"),
        (references, [references], None, "give each system a name"),
        ([str(sample / "test.en")], {"a": ["out.en"]}, None, "the name of a file"),
        (references, {"a": references}, [60], "from 0 to 59"),
    ]:
        with pytest.raises(MorphembError, match=message):
            compare_systems(given, systems, subset=subset)


def test_words_are_counted_normalised_and_shown_as_written():
    pipeline = Pipeline("en", lowercase=True)
    expected = [[CountedWord("Dogs", "dog", 1, 2)]]
    assert count_words(pd.Series(["dogs", "dog"], index=[7, 7]), "Dogs", pipeline) == expected
    with pytest.raises(MorphembError, match="Pass one of them"):
        count_words(pd.DataFrame({"a": ["dogs"], "b": ["dog"]}), ["Dogs"], pipeline)
