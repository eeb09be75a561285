import io
import json
import random
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors
from scipy import stats

from morphemb import train
from morphemb.metrics.similarity import compare_similarity, evaluate_similarity
from morphemb.metrics.similarity_pairs import read_pairs
from morphemb.metrics.spearman import resampled_spearman
from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.tables import LemmaTable
from morphemb.vectors.vectors import Vectors

WORDS = [f"w{i}" for i in range(60)]
MATRIX = np.random.default_rng(0).normal(size=(60, 8))


def model(matrix=MATRIX, words=WORDS, **tables):
    return Vectors(words, np.ones(len(words)), matrix, pipeline=Pipeline(), model="morph", settings={}, **tables)


@pytest.fixture(scope="module")
def triples():
    generator = np.random.default_rng(1)
    pairs = [generator.choice(60, 2, replace=False) for _ in range(200)]
    rated = [(WORDS[a], WORDS[b], float(round(MATRIX[a] @ MATRIX[b] + generator.normal(0, 2)))) for a, b in pairs]
    return rated + [("w1", f"unseen{i}", float(i % 3)) for i in range(50)]


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "pairs").unlink(missing_ok=True)  # overwriting would wait for the disk
        (tmp_path / "pairs").write_text(text, encoding="utf-8")
        return tmp_path / "pairs"

    return write


def as_tsv(triples):
    return "".join(f"{first}\t{second}\t{rating}\n" for first, second, rating in triples)


def test_spearman_and_coverage_are_gensims(triples, written):
    keyed = KeyedVectors(8)
    keyed.add_vectors(WORDS, MATRIX)
    path = written(as_tsv(triples))
    score = evaluate_similarity(model(), path)
    assert score.spearman == pytest.approx(keyed.evaluate_word_pairs(path, dummy4unknown=True)[1].statistic, abs=1e-6)
    _, covered, unknown_percent = keyed.evaluate_word_pairs(path)
    assert score.spearman_covered == pytest.approx(covered.statistic, abs=1e-6)
    assert (score.pairs, score.coverage, len(score.unknown)) == (250, 1 - unknown_percent / 100, 50)


def test_resampled_correlations_are_scipys():
    first, second = np.random.default_rng(2).integers(6, size=(2, 40))
    samples = np.random.default_rng(7).integers(40, size=(30, 40))
    expected = [stats.spearmanr(first[sample], second[sample]).statistic for sample in samples]
    np.testing.assert_allclose(resampled_spearman(first, second, 30, seed=7), expected)


def test_the_interval_is_scipys(triples):
    score = evaluate_similarity(model(), triples, resamples=3000)
    expected = stats.bootstrap(
        (score.data.ratings, score.cosines),
        lambda x, y, axis: stats.pearsonr(stats.rankdata(x, axis=axis), stats.rankdata(y, axis=axis), axis=axis)[0],
        paired=True,
        method="percentile",
        n_resamples=3000,
        random_state=0,
    )
    assert score.interval == pytest.approx(tuple(expected.confidence_interval), abs=0.01)


def test_the_paired_bootstrap_finds_a_difference_that_the_intervals_hide(triples):
    noisy = model(MATRIX + np.random.default_rng(3).normal(0, 0.35, MATRIX.shape))
    better, worse = evaluate_similarity(model(), triples), evaluate_similarity(noisy, triples)
    test = compare_similarity(better, worse)
    assert better.interval[0] < worse.interval[1]
    assert 0 < test.interval[0] < test.difference < test.interval[1]
    assert test.p_value < 0.05
    assert compare_similarity(better, better).p_value == 1
    with pytest.raises(MorphembError, match="same pairs"):
        compare_similarity(better, evaluate_similarity(model(), triples[1:]))


def test_parts_unseen_words_and_phrases():
    lemmas = LemmaTable(["شمس"], np.ones(1), np.array([[0, 1]], np.float32), *np.empty((3, 0), int))
    vectors = model(np.array([[1, 0, 1, 0], [0, 1, 1, 0], [1, 0, 0, 1]]), ["احمد", "قلم", "بيت"], lemmas=lemmas)
    pairs = [("أحمد", "قلم", 1), ("أحمد", "بيت", 2), ("شمس", "بيت", 3), ("قلم بيت", "احمد", 4), ("بيت قمر", "بيت", 5)]

    def cosines(**options):
        return evaluate_similarity(vectors, pairs, **options).cosines.tolist()

    half = 0.5**0.5
    assert cosines() == pytest.approx([0.5, 0.5, half, half, 1])
    assert cosines(oov="zero") == pytest.approx([0.5, 0.5, 0, half, 1])
    assert cosines(part="word") == pytest.approx([0, 1, 0, half, 1])
    assert cosines(part="lemma") == pytest.approx([1, 0, 1, half, 1])
    assert [evaluate_similarity(vectors, pairs, oov=oov).coverage for oov in ("zero", "compose")] == [0.6, 0.8]


def test_next_to_no_coverage_is_an_error(triples):
    with pytest.raises(MorphembError, match="0 of the 3 pairs"):
        evaluate_similarity(model(), [("a", "b", 1), ("a", "c", 2), ("b", "c", 3)])
    with pytest.raises(MorphembError, match="only 4 of the 54 pairs"):
        evaluate_similarity(model(), [*triples[:4], *(("w1", "w2 x", rating) for rating in range(50))])


@pytest.fixture(scope="module")
def subword_models(sample):
    """These compose a vector for any string."""
    settings = {"dim": 8, "epochs": 1, "min_count": 1, "buckets": 500, "threads": 1}
    return {lang: train("fasttext", sample / f"train.{lang}", lang=lang, **settings) for lang in ("ar", "en")}


def chained(words):
    return [(first, second, index % 7) for index, (first, second) in enumerate(pairwise(words.split()))]


TURKISH = """kitap kalem deniz araba okul öğrenci doktor hastane şehir köy ekmek peynir güneş yıldız bulut yağmur
ağaç çiçek kedi köpek balık kuş masa sandalye kapı pencere sokak köprü nehir orman çocuk anne
baba kardeş arkadaş"""
RARE_ENGLISH = """abacus bassoon catapult dungeon epitaph fjord gargoyle halberd igloo javelin kiln
lattice mollusk nectar obelisk parapet quiver rampart scabbard trellis urchin vellum walrus yeoman zenith anvil bellows
chalice dirge ember flagon gauntlet hearth ingot"""


def test_a_list_in_another_language_gives_the_cause(subword_models):
    with pytest.raises(MorphembError, match=r"another language.*Latin.*Arabic"):
        evaluate_similarity(subword_models["ar"], chained(RARE_ENGLISH))
    with pytest.raises(MorphembError, match=r"another language than the model's \(en\)"):
        evaluate_similarity(subword_models["en"], chained(TURKISH))
    assert evaluate_similarity(subword_models["en"], chained(RARE_ENGLISH)).coverage == 1
    sentences = [(f"the {first} is here", f"a {second}", rating) for first, second, rating in chained(RARE_ENGLISH)]
    assert evaluate_similarity(subword_models["en"], sentences).coverage == 1


def test_identifiers_are_not_words(subword_models, written):
    rows = "pair_0008,كتاب قلم,0.9\npair_0037,باب بحر,0.1\nzz_1,ولد بنت,0.7\n"
    with pytest.raises(MorphembError, match="two columns of words among pair_id, text, score"):
        evaluate_similarity(subword_models["ar"], written("pair_id,text,score\n" + rows))
    with pytest.raises(MorphembError, match=r"Column 1 .* identifiers"):
        evaluate_similarity(subword_models["ar"], written(rows))


def test_python_values_give_the_same_score_as_a_list(triples):
    triples = list({triple[:2]: triple for triple in triples}.values())
    frame = pd.DataFrame(triples, columns=["word1", "word2", "score"]).set_axis(range(len(triples), 0, -1))
    forms = [
        frame,
        frame[["score", "word1", "word2"]],
        pd.DataFrame(triples),
        frame.set_index(["word1", "word2"])["score"],
        frame.to_numpy(),
        np.array(triples),
        frame.to_records(),
        frame.to_dict("list"),
        frame.to_dict("records"),
        frame.itertuples(),
        {(first, second): rating for first, second, rating in triples},
        iter(triples),
        io.StringIO(pd.DataFrame(triples).to_csv()),
        io.StringIO(pd.DataFrame(triples).to_csv(index=False)),
    ]
    expected = evaluate_similarity(model(), triples).spearman
    assert [evaluate_similarity(model(), form).spearman for form in forms] == [expected] * len(forms)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("w1", None, 1), "row 1: one of the two words is missing"),
        (("w1", "w2", float("nan")), "row 1: the score is missing"),
        (("w1", ["w2"], 1), "neither text nor a number"),
        ("w1 w2 1", "not a row of cells"),
    ],
)
def test_faulty_python_rows_are_named(triples, row, message):
    with pytest.raises(MorphembError, match=message):
        evaluate_similarity(model(), [row, *triples])


def test_published_files(shared_data):
    folder = shared_data / "similarity"
    sizes = {path.name: len(read_pairs(path, "ar").ratings) for path in folder.iterdir()}
    assert sorted(sizes.values()) == [351, 352, 352, 353, 944]
    assert read_pairs(folder / "WS353.csv", "ar").digest == read_pairs(folder / "ws353-ar.tsv").digest
    assert read_pairs(folder / "WS353.csv", "en").first[0] == "admission"


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{0}:{1}:{2}:n:v"),
        ("", "{2};{0};{1}"),
        ("0,1,2\n", "{0},{1},{2}"),
        ("1 2 3\n", "{0} {1} {2}"),
        (",0,1,2\n0,word1,word2,score\n", "{3},{0},{1},{2}"),
        ("pair_id,left,right,value\n", "p{3},{0},{1},{2}"),
        ("الكلمة الأولى;الكلمة الثانية;درجة التشابه;الانحراف\n", "{0};{1};{2};0.5"),
        ("", "{3},{0},{1},{2}"),
        (",left,right,value\n", "{3},{0},{1},{2}"),
        ("word1\tword2\tPOS\tSimLex999\tconc(w1)\tnote\n", "{0}\t{1}\tN\t{2}\t4.2\tsee {0}"),
        ("EN.1;EN.2;AR.1;AR.2;score\n", "x{0};x{1};{0};{1};{2}"),
    ],
)
def test_columns_are_told(triples, written, header, row):
    pairs = read_pairs(written(header + "".join(row.format(*t, i) + "\n" for i, t in enumerate(triples))), "ar")
    assert list(zip(pairs.first, pairs.second, pairs.ratings, strict=True)) == triples


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,7,5\nc,d,3,25\ne,f,1,5\n", "decimal commas"),
        ("a,b,7,5\nc,d,3\ne,f,1\ng,h,1\n", "line 1: there is one cell too many"),
        ("a b 1\nx y z 2\nc d 3\ne f 4\n", "line 2: there are 4 cells"),
        ("x y z 2\na b 1\nc d 3\ne f 4\n", "line 1: there are 4 cells"),
        ("a,b,1\nc,d,n/a\ne,f,2\ng,h,3\n", "line 2: the score 'n/a'"),
        ("a,b,n/a\nc,d,1\ne,f,2\ng,h,3\n", "line 1: the score 'n/a'"),
        ("a,b,1\nc,d,1\ne,f,2\ng,h,3\nTotal,,7\n", "line 5: one of the two words"),
        ("a,b,x,1\nc,d,y,2\n", "several columns of words.*--columns"),
        ("a,b\nc,d\n", "no column of scores"),
        ("EN.1,EN.2,RO.1,RO.2,score\na,b,c,d,1\n", "--columns EN.1,EN.2,score"),
    ],
)
def test_ambiguous_files_name_the_cause(written, text, message):
    with pytest.raises(MorphembError, match=message):
        read_pairs(written(text), "ar")


def test_mutated_files_are_read_or_give_our_error(triples, written):
    generator = random.Random(0)
    whole = "word1\tword2\tscore\n" + as_tsv(triples[:5])
    refused = 0
    for _ in range(800):
        text = whole[generator.choice([0, 18]) :].replace("\t", generator.choice("\t,; "))
        for _ in range(3):
            at = generator.randrange(len(text))
            text = text[:at] + generator.choice('\t,; \n"1a#') + text[at + generator.randrange(9) :]
        try:
            read_pairs(written(text))
        except MorphembError:
            refused += 1
    assert 50 < refused < 800


def test_the_command(cli, cli_error, triples, written, tmp_path):
    model().save(tmp_path / "model")
    path = written("".join(f"x{rating},{first},{second},{rating},1\n" for first, second, rating in triples))
    assert "--columns" in cli_error("eval", "similarity", tmp_path / "model", path)
    arguments = ["eval", "similarity", tmp_path / "model", path, "--columns", "2,3,4", "--baseline", tmp_path / "model"]
    record, score = json.loads(cli(*arguments, "--json").stdout), evaluate_similarity(model(), triples)
    assert (record["spearman"], record["pairs"], record["coverage"]) == (score.spearman, 250, 0.8)
    assert (record["signature"], record["baseline"]["difference"]) == (score.signature, 0)
    assert f"Spearman   {score.spearman:.3f}" in cli(*arguments).stdout
