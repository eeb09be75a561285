import json

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors, Word2Vec
from gensim.models.fasttext import load_facebook_vectors

import morphemb
from morphemb import MorphembError, Pipeline, Sentences
from morphemb.embeddings.objectives.skipgram import keep_probabilities

MODELS = ["word2vec", "morph", "fasttext", "hybrid"]
QUICK = {"dim": 21, "epochs": 2, "min_count": 5, "sample": 1e-2, "threads": 1}


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def sample_corpus(sample, tmp_path_factory):
    return morphemb.build_corpus(sample / "train.ar", tmp_path_factory.mktemp("corpus") / "sample")


@pytest.mark.parametrize("model", MODELS)
def test_one_thread_and_a_seed_give_the_same_bytes_from_text_or_corpus(model, sample, sample_corpus, tmp_path, cli):
    options = ["--dim", 21, "--epochs", 2, "--threads", 1]
    cli("train", model, sample / "train.ar", "-o", tmp_path / "a", *options)
    cli("train", model, sample / "train.ar", "-o", tmp_path / "b", *options)
    cli("train", model, sample_corpus.folder, "-o", tmp_path / "corpus", *options)
    cli("train", model, sample / "train.ar", "-o", tmp_path / "seed", *options, "--seed", 2)
    first = files_of(tmp_path / "a")
    assert first == files_of(tmp_path / "b")
    from_corpus = files_of(tmp_path / "corpus")
    assert all(first[name] == from_corpus[name] for name in first if name != "manifest.json")
    assert first["vectors.npy"] != files_of(tmp_path / "seed")["vectors.npy"]


def test_vocabulary_counts_and_keep_probabilities_are_gensims(sample_corpus):
    ours = morphemb.train("word2vec", sample_corpus, **QUICK)
    theirs = Word2Vec(sample=1e-3)
    theirs.build_vocab(list(sample_corpus.sentences()))
    assert set(ours.words) == set(theirs.wv.index_to_key)
    assert ours.counts.tolist() == [theirs.wv.get_vecattr(word, "count") for word in ours.words]
    expected = [theirs.wv.get_vecattr(word, "sample_int") / 2**32 for word in ours.words]
    np.testing.assert_allclose(keep_probabilities(ours.counts, 1e-3), expected, atol=1e-6)


@pytest.mark.parametrize(("model", "peer", "rate"), [("word2vec", Word2Vec, 0.025), ("fasttext", FastText, 0.05)])
def test_neighbours_agree_with_gensim_about_as_two_of_its_seeds_do(model, peer, rate, topical_text):
    path, words = topical_text
    extra = {"bucket": 50_000, "ns_exponent": 0.5} if peer is FastText else {}
    first, second = (
        peer(corpus_file=str(path), vector_size=32, sg=1, sample=0, alpha=rate, workers=1, seed=seed, **extra).wv
        for seed in (1, 2)
    )
    ours = morphemb.train(model, path, dim=32, sample=0, epochs=5, threads=2, pretokenized=True)

    def agreement(one, other):
        lists = [[{near for near, _ in side.most_similar(word, topn=10)} for side in (one, other)] for word in words]
        return np.mean([len(a & b) / 10 for a, b in lists])

    assert agreement(ours, first) > agreement(first, second) - 0.03 > 0.7


@pytest.mark.parametrize("options", [{"window": 1, "negative": 1}, {"window": 50, "negative": 25}, {"threads": 7}])
@pytest.mark.parametrize("model", ["word2vec", "fasttext"])
def test_any_window_negatives_and_threads_learn(model, options, topical_text):
    path, words = topical_text
    vectors = morphemb.train(model, path, dim=17, sample=0, epochs=5, pretokenized=True, **options)
    distances = [abs(words.index(vectors.most_similar(word, topn=1)[0][0]) - i) for i, word in enumerate(words)]
    assert np.median(distances) <= 3
    assert vectors.losses[-1] < vectors.losses[0]


def test_long_runs_of_one_word_do_not_diverge(sample):
    lines = [*(sample / "train.en").read_text().splitlines(), "haha " * 2000, "book " * 500, "buy now " * 500]
    vectors = morphemb.train(
        "fasttext", Sentences(lines), lang="en", sample=0, epochs=5, dim=50, window=20, negative=20
    )
    assert np.linalg.norm(vectors.matrix, axis=1).max() < 20


def test_a_huge_line_is_not_cut(topical_text):
    path, words = topical_text
    line = path.read_text(encoding="utf-8").replace("\n", " ") + " late comer" * 300
    vectors = morphemb.train("word2vec", Sentences([line]), pretokenized=True, **{**QUICK, "sample": 0})
    assert len(vectors) == len(words) + 2
    assert np.linalg.norm(vectors["comer"]) > 5 * 0.5 / np.sqrt(3 * 21), "it must have left its random start"


def test_a_word_with_two_lemmas_gets_their_count_weighted_average(tmp_path):
    text = tmp_path / "tagged.txt"
    text.write_text("saw:see him:he\n" * 30 + "saw:saw wood:wood\n" * 10 + "seen:see it:it\n", encoding="utf-8")
    vectors = morphemb.train("morph", text, input_format="word-lemma", lang="en", word_dim=5, lemma_dim=9, min_count=5)
    lemmas = vectors.lemma_vectors()
    assert (vectors.dim, vectors.lemmas_of("saw")) == (14, {"see": 30, "saw": 10})
    np.testing.assert_allclose(vectors["saw"][5:], 0.75 * lemmas["see"] + 0.25 * lemmas["saw"], atol=1e-7)
    assert "it" not in lemmas.words, "a lemma of rare words alone is never trained"


def test_morph_gives_an_unseen_form_its_lemma_and_zeros(sample_corpus):
    vectors = morphemb.train("morph", sample_corpus, **QUICK)
    assert "وبمفاتيحهم" not in vectors.words
    np.testing.assert_array_equal(vectors["وبمفاتيحهم"], [*np.zeros(10), *vectors.lemma_vectors()["مفتاح"]])


def test_lemma_only_forms_share_one_vector(sample, tmp_path, cli):
    cli("train", "morph", sample / "train.ar", "-o", tmp_path / "m", "--lemma-only", "--dim", 20, "--epochs", 1)
    vectors = morphemb.load(tmp_path / "m")
    assert vectors.dim == 20
    np.testing.assert_array_equal(vectors["المفاتيح"], vectors["المفتاح"])


def test_gensim_composes_the_same_fasttext_vectors_from_an_export(sample_corpus, tmp_path):
    vectors = morphemb.train("fasttext", sample_corpus, buckets=50_000, **QUICK)
    assert len(vectors.ngrams.bucket_ids) < 10_000
    vectors.export(tmp_path / "model.bin", "fasttext-bin")
    theirs, words = load_facebook_vectors(tmp_path / "model.bin"), [*vectors.words[::9], "وبمفاتيحهم", "مدرستاكما"]
    np.testing.assert_allclose(vectors[words], theirs[words], atol=1e-6)


@pytest.mark.parametrize("model", ["word2vec", "morph", "hybrid"])
def test_gensim_loads_an_export(model, sample_corpus, tmp_path):
    vectors = morphemb.train(model, sample_corpus, **QUICK)
    vectors.export(tmp_path / "model.vec", "vec")
    np.testing.assert_array_equal(KeyedVectors.load_word2vec_format(tmp_path / "model.vec").vectors, vectors.matrix)


def test_hybrid_composes_known_and_unseen_words_by_one_rule(sample_corpus, tmp_path):
    morphemb.train("hybrid", sample_corpus, feature_weight=0, **QUICK).save(tmp_path / "m")
    vectors = morphemb.load(tmp_path / "m")
    lemma = vectors.lemma_vectors()["مدرسة"]
    own_row = vectors.settings["word_retention"] * vectors.training.word_rows[vectors.index["المدرسة"]]
    np.testing.assert_allclose(vectors["المدرسة"], own_row + lemma + vectors.ngrams.mean("المدرسة"), atol=1e-4)
    np.testing.assert_allclose(vectors["وبمدارسهم"], lemma + vectors.ngrams.mean("وبمدارسهم"), atol=1e-4)
    np.testing.assert_allclose(vectors.matrix.mean(axis=0), 0, atol=1e-5)


def test_hybrid_shrinks_the_strong_directions_and_keeps_the_weak(sample_corpus):
    options = {**QUICK, "dim": 21, "feature_weight": 0}
    damped, plain = (morphemb.train("hybrid", sample_corpus, damp=damp, **options) for damp in (True, False))
    after, before = (np.linalg.svd(vectors.matrix, compute_uv=False) ** 2 for vectors in (damped, plain))
    assert before[0] > 2 * before.mean()
    np.testing.assert_allclose(after, np.minimum(before, np.sqrt(before * before.mean())), rtol=1e-2)


def test_english_from_standard_input_needs_no_analyser(sample, tmp_path, cli):
    text = (sample / "train.en").read_bytes()
    result = cli("train", "fasttext", "-", "--lang", "en", "--epochs", 3, "-o", tmp_path / "m", "--json", stdin=text)
    assert len(json.loads(result.stdout)["losses"]) == result.stderr.count("Epoch") == 3
    assert morphemb.load(tmp_path / "m").pipeline == Pipeline("en")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", [], "no "),
        ("كل كلمة مرة\n".encode(), ["--min-count", 5], "No word occurs 5 times; the most frequent occurs 1"),
        (bytes(range(256)) * 9, [], "text"),
        ("واحد\n".encode() * 99, [], "no line kept two words"),
        (None, ["--dim", 0], "dim must be between 1 and 10,000, not 0"),
        (None, ["--window", -1], "window must be"),
        (None, ["--lr", "nan"], "lr must be"),
        (None, ["--threads", 0], "threads must be"),
        (None, ["--dim", "many"], "not a valid integer"),
        (None, ["--lr", 9, "--sample", 0], "diverged in epoch 1"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(content, options, message, sample, tmp_path, cli_error):
    (tmp_path / "text").write_bytes((sample / "train.ar").read_bytes() if content is None else content)
    assert message in cli_error("train", "word2vec", tmp_path / "text", "-o", tmp_path / "model", *options)
    assert [path.name for path in tmp_path.iterdir()] == ["text"]


def test_an_existing_model_survives_refusal_and_failure(sample, tmp_path, cli, cli_error):
    command = ["train", "word2vec", sample / "train.ar", "-o", tmp_path / "model", "--dim", 8, "--epochs", 2]
    cli(*command)
    before = files_of(tmp_path / "model")
    assert "--force" in cli_error(*command)
    assert "diverged" in cli_error(*command, "--force", "--lr", 9, "--sample", 0)
    assert files_of(tmp_path / "model") == before
    cli(*command, "--force", "--seed", 2)
    assert files_of(tmp_path / "model") != before


def test_force_never_replaces_a_folder_of_the_user(sample, tmp_path, cli_error):
    (tmp_path / "thesis.tex").write_text("precious")
    assert "not made by morphemb" in cli_error("train", "word2vec", sample / "train.ar", "-o", tmp_path, "--force")
    assert (tmp_path / "thesis.tex").read_text() == "precious"


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("glove", {}, "no model 'glove'"),
        ("word2vec", {"min_n": 2}, "no setting 'min_n'"),
        ("word2vec", {"dim": 2.5}, "whole number"),
        ("fasttext", {"min_n": 7}, "max_n must be between 7"),
        ("morph", {"dim": 10, "word_dim": 10}, "do not make 10 dimensions"),
        ("morph", {"dim": 10, "word_dim": 4, "lemma_dim": 4}, "do not make 10 dimensions"),
    ],
)
def test_settings_are_checked_before_the_text_is_read(model, options, message):
    with pytest.raises(MorphembError, match=message):
        morphemb.train(model, "no such file", **options)


def test_a_model_too_large_for_memory_is_refused(sample_corpus, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"available": 10**6}))
    with pytest.raises(MorphembError, match="GB of memory"):
        morphemb.train("word2vec", sample_corpus)
