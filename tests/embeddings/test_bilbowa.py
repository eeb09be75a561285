import json

import numpy as np
import pytest

import morphemb
from morphemb import BilingualVectors, MorphembError, Pipeline, Sentences

SMALL = {"dim": 50, "sample": 1e-2, "pair_sample": 1e-2}


@pytest.fixture(scope="module")
def parallel(sample):
    return sample / "train.ar", sample / "train.en"


@pytest.fixture(scope="module")
def saved(parallel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bilingual") / "model"
    morphemb.train_bilbowa(*parallel, threads=1, **SMALL).save(folder)
    return folder


def precision_at_5(model, sample, **options):
    return morphemb.evaluate_lexicon(model, sample / "dictionary.tsv", **options).precision[5]


def test_the_default_translates_both_ways_and_unseen_forms(saved, sample):
    model = morphemb.load(saved)
    assert precision_at_5(model, sample) > 90
    assert "وبمفاتيحهم" not in model.source.words
    assert model.translate("وبمفاتيحهم", k=1)[0][0] in ("key", "keys")
    assert "مفتاح" in model.source.pipeline.analyze(model.translate("Keys", reverse=True)[0][0])[0].lemma


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_the_papers_preset_learns_at_any_thread_count(threads, parallel, sample):
    model = morphemb.train_bilbowa(*parallel, preset="paper", threads=threads, epochs=40, **SMALL)
    assert (model.source.model, model.retrieval, list(model.training["losses"])) == ("word2vec", "cosine", ["mean gap"])
    score = morphemb.evaluate_lexicon(model, sample / "dictionary.tsv")
    assert score.precision[5] > 0.6 * 100 * score.coverage > 10


@pytest.mark.parametrize(("source", "target"), [("morph", "word2vec"), ("fasttext", "morph")])
def test_sides_may_be_composed_differently(source, target, parallel, sample):
    model = morphemb.train_bilbowa(*parallel, source_model=source, target_model=target, **SMALL)
    assert (model.source.model, model.target.model) == (source, target)
    assert precision_at_5(model, sample) > 60


def test_one_thread_and_a_seed_give_the_same_model(saved, parallel):
    again = morphemb.train_bilbowa(*parallel, threads=1, **SMALL)
    np.testing.assert_array_equal(again.source.matrix, morphemb.load(saved).source.matrix)


def test_each_side_has_its_own_pipeline(parallel, sample, tmp_path, cli):
    options = ["--src-scheme", "D3", "--tgt-stop-words", "builtin", "--dim", 50, "--pair-sample", 0.01]
    cli("train", "bilbowa", "--parallel", *parallel, "-o", tmp_path / "m", *options)
    model = morphemb.load(tmp_path / "m")
    assert "ال+" in model.source.words
    assert not {"the", "The"} & set(model.target.words)
    assert precision_at_5(model, sample) > 85


@pytest.mark.parametrize("as_corpus", [False, True])
def test_monolingual_text_adds_words_and_shifts_no_pair(as_corpus, parallel, sample, tmp_path):
    mono = tmp_path / "mono.txt"
    mono.write_text("\n" + "رأيت الزرافة في الحديقة\n" * 20, encoding="utf-8")
    if as_corpus:
        mono = morphemb.build_corpus(mono, tmp_path / "corpus").folder
    model = morphemb.train_bilbowa(*parallel, mono_source=[mono], **SMALL)
    assert "الزرافة" in model.source.words
    assert model.training["pairs"]["used"] == 3400
    assert precision_at_5(model, sample) > 90


def test_empty_and_long_pairs_are_counted():
    source = ["كتاب جديد", "", "بيت", "كتاب " * 200, "بيت جديد"]
    target = ["new book", "nothing", " ", "book " * 300, "new house"]
    options = {"dim": 8, "min_count": 1, "sample": 0, "pair_sample": 0}
    for limit, expected in [(None, (3, 2, 0)), (80, (2, 2, 1))]:
        model = morphemb.train_bilbowa(Sentences(source), Sentences(target), max_length=limit, **options)
        assert tuple(model.training["pairs"].values()) == expected


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_long_runs_of_one_word_do_not_diverge(preset, parallel):
    source, target = (path.read_text(encoding="utf-8").splitlines() for path in parallel)
    sides = Sentences([*source, *["هههه " * 400] * 3]), Sentences([*target, *["haha " * 700] * 3])
    model = morphemb.train_bilbowa(*sides, preset=preset, dim=50, sample=0, pair_sample=0)
    assert np.linalg.norm(model.target["haha"]) < 30
    assert model.translate("هههه", k=1)[0][0] == "haha"


def test_lines_that_look_like_markup_do_not_shift_the_pairs():
    source = ['<doc id="1" url="u" title="t">', *["كتاب جديد"] * 9, "</doc>", "بيت"]
    model = morphemb.train_bilbowa(Sentences(source), Sentences(["new book"] * 12), dim=8, sample=0, pair_sample=0)
    assert model.training["pairs"]["used"] == 12


def test_a_language_with_no_analyser_gets_ngrams(parallel):
    model = morphemb.train_bilbowa(*parallel, target_pipeline=Pipeline("zu"), dim=8)
    assert (model.source.model, model.target.model) == ("hybrid", "fasttext")


def test_bad_parallel_text_is_refused(parallel, sample, tmp_path, cli_error):
    def refusal(*arguments):
        return cli_error("train", "bilbowa", "-o", tmp_path / "m", "--parallel", *arguments)

    assert all(count in refusal(parallel[0], sample / "dev.en") for count in ("3,400", "150"))
    assert "swapped" in refusal(*parallel[::-1])
    assert "No pair is left" in refusal(*parallel, "--min-length", 500)
    assert "Nothing would tie" in refusal(*parallel, "--mean-passes", 0, "--contrast-passes", 0)
    assert not list(tmp_path.iterdir())


def test_lexicon_command(saved, tmp_path, cli, cli_error):
    word, translation, score = cli("lexicon", saved, "الكِتَاب", "-k", 1).stdout.split()
    assert (word, translation) == ("الكِتَاب", "book")
    record = json.loads(cli("lexicon", saved, "الكتاب", "--json").stdout)["translations"]["الكتاب"]
    assert (len(record), record[0]["score"]) == (5, pytest.approx(float(score), abs=1e-4))
    assert "no vector" in cli_error("lexicon", saved, "жжж")
    assert "bilingual" in cli_error("lexicon", saved / "source", "كتاب")

    cli("lexicon", saved, "--reverse", "-k", 2, "--top", 100, "-o", tmp_path / "en-ar.tsv")
    rows = [line.split("\t") for line in (tmp_path / "en-ar.tsv").read_text(encoding="utf-8").splitlines()]
    assert len({row[0] for row in rows}) == 100
    assert "كتاب" in "".join(row[1] for row in rows if row[0] == "book")
    cli("lexicon", saved, "--top", 100, "-o", tmp_path / "ar-en.tsv")
    assert json.loads(cli("eval", "lexicon", saved, tmp_path / "ar-en.tsv", "--json").stdout)["precision"]["5"] == 100


def test_a_side_is_ordinary_vectors(saved, tmp_path, cli):
    cli("export", saved / "target", "-o", tmp_path / "en.vec", "--format", "vec")
    np.testing.assert_array_equal(
        morphemb.import_vectors(tmp_path / "en.vec").matrix, morphemb.load(saved).target.matrix
    )
    assert "bilingual" in cli("info", saved).stdout


@pytest.mark.parametrize("reverse", [False, True])
def test_retrieval_matches_the_formulas(reverse, saved):
    model = morphemb.load(saved)
    side, into = model.direction(reverse)
    x, y = (m / np.linalg.norm(m, axis=1, keepdims=True) for m in (side.matrix.astype(float), into.matrix))
    cosines = x @ y.T
    csls = 2 * cosines - np.sort(cosines, 1)[:, -10:].mean(1, keepdims=True) - np.sort(cosines, 0)[-10:].mean(0)
    with_counts = cosines + csls / 2 + 0.05 * np.log(np.minimum(into.counts, 100))
    expected = {"cosine": cosines, "csls": csls, "csls-frequency": with_counts}
    for retrieval, scores in expected.items():
        found = list(model.translate_words(side.words, 3, reverse, retrieval, written=False))
        np.testing.assert_allclose([[s for _, s in best] for best in found], -np.sort(-scores)[:, :3], atol=1e-5)
        assert (
            np.mean([best[0][0] == into.words[row] for best, row in zip(found, scores.argmax(1), strict=True)]) > 0.99
        )


def test_links_add_their_bonus(saved, monkeypatch):
    monkeypatch.setattr("morphemb.vectors.word_forms.FormAgreement.bonuses", lambda *_: 0)
    model = morphemb.load(saved)
    word, rows = model.source.index["الكتاب"], model.links.table
    cosine, csls = (
        dict(model.translate("الكتاب", len(model.target), retrieval=name, written=False)) for name in ("cosine", "csls")
    )
    ((other, score),) = model.translate("الكِتاب", 1, written=False)
    row = model.target.index[other]
    (link,) = rows[(rows[:, 0] == word) & (rows[:, 2] == row)]
    count, lemma_count = model.target.counts[row], model.target.lemmas.counts[link[3]]
    of_lemma = rows[rows[:, 3] == link[3]]
    words = link[4] / ((model.source.counts[word] + 2) * (count + 2)) ** 0.5
    lemmas = of_lemma[of_lemma[:, 1] == link[1], 4].sum()
    lemmas /= ((model.source.lemmas.counts[link[1]] + 2) * (lemma_count + 2)) ** 0.5
    plain = 2 * cosine[other] + 1.25 * (csls[other] - 2 * cosine[other]) + 0.05 * np.log(min(count, 100))
    losses = link[4] / (count + 2) + np.log(max(1, (of_lemma[:, 4].sum() + 1) / (lemma_count + 1)))
    assert score == pytest.approx(plain + 1.7 * words**0.5 + 1.5 * lemmas**0.5 - 1.2 * losses, abs=1e-4)


def test_latin_words_keep_their_case_on_an_arabic_side():
    model = morphemb.train_bilbowa([("ثبت Debian الآن", "Install Debian now")] * 9, dim=8)
    assert "Debian" in model.source.words and "debian" in model.target.words


def test_a_damaged_model_is_refused(saved, tmp_path):
    morphemb.load(saved).save(tmp_path / "copy")
    np.save(tmp_path / "copy" / "target_closeness.npy", np.zeros(3, np.float32))
    with pytest.raises(MorphembError, match="damaged"):
        BilingualVectors.load(tmp_path / "copy")


def test_english_contractions_stay_whole():
    pairs = [("لن أذهب", "I won't go"), ("لن نأكل", "We won't eat")] * 9
    assert set(morphemb.train_bilbowa(pairs, dim=8).target.words) == {"i", "we", "won't", "go", "eat"}
