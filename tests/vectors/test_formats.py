import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import load_facebook_model, load_facebook_vectors, save_facebook_model
from numpy.testing import assert_allclose, assert_array_equal

from morphemb.kernels.decimals import parse_rows
from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.formats import text
from morphemb.vectors.importing import import_vectors
from morphemb.vectors.settings import FILE_FORMATS
from morphemb.vectors.vectors import Vectors

UNSEEN = ["كتابها", "والمفتاح", "Parisian"]


def gensim_load(path, format):
    if format == "fasttext-bin":
        return load_facebook_vectors(str(path))
    return KeyedVectors.load_word2vec_format(str(path), binary=format == "word2vec-bin", no_header=format == "glove")


@pytest.fixture(params=["numpy", "kernel"])
def either_parser(request, monkeypatch):
    if request.param == "kernel":
        monkeypatch.setattr(text, "_KERNEL_VALUES", 0)


@pytest.mark.parametrize("format", FILE_FORMATS)
@pytest.mark.parametrize("model", ["word2vec", "fasttext", "morph"])
def test_gensim_and_import_read_every_export(request, tmp_path, model, format):
    vectors = request.getfixturevalue(model)
    vectors.export(tmp_path / "out", format)
    composes = (model, format) == ("fasttext", "fasttext-bin")
    for loaded in (gensim_load(tmp_path / "out", format), import_vectors(tmp_path / "out")):
        assert loaded.index_to_key == vectors.words
        assert_allclose(loaded.vectors, vectors.matrix, rtol=0, atol=1e-6 * composes)
        if composes:
            assert_allclose(loaded[UNSEEN], vectors[UNSEEN], atol=1e-6)


def test_fasttext_export_needs_no_training_rows_and_import_keeps_only_used_buckets(fasttext, make_vectors, tmp_path):
    make_vectors(fasttext.words, fasttext.matrix, model="fasttext", ngrams=fasttext.ngrams).export(
        tmp_path / "out", "fasttext-bin"
    )
    assert_allclose(load_facebook_vectors(str(tmp_path / "out")).vectors, fasttext.matrix, atol=1e-6)
    assert_array_equal(import_vectors(tmp_path / "out").ngrams.bucket_ids, fasttext.ngrams.bucket_ids)


def test_a_model_trained_by_gensim_survives_import_and_export(tmp_path):
    model = FastText([["في", "الكتاب", "مفتاح", "a"]] * 9, vector_size=6, bucket=97, sg=1, sample=0, workers=1)
    save_facebook_model(model, str(tmp_path / "theirs"))
    vectors = import_vectors(tmp_path / "theirs")
    assert_allclose(vectors[[*model.wv.index_to_key, *UNSEEN]], model.wv[[*model.wv.index_to_key, *UNSEEN]], atol=1e-6)
    assert vectors.counts.tolist() == [9] * 4
    vectors.export(tmp_path / "ours", "fasttext-bin")
    assert_array_equal(load_facebook_model(str(tmp_path / "ours")).syn1neg, model.syn1neg)

    # The layout from before 2017: no magic number, version, pruning size or quantisation flags.
    data = (tmp_path / "theirs").read_bytes()
    outputs = len(data) - 4 * 6 * 4 - 17
    inputs = outputs - (4 + 97) * 6 * 4 - 17
    (tmp_path / "old").write_bytes(data[8:84] + data[92:inputs] + data[inputs + 1 : outputs] + data[outputs + 1 :])
    assert_allclose(
        import_vectors(tmp_path / "old")[UNSEEN], gensim_load(tmp_path / "old", "fasttext-bin")[UNSEEN], atol=1e-6
    )


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("crime-and-punishment.bin", "fasttext-bin"),
        ("crime-and-punishment.vec", "vec"),
        ("toy-model.bin", "fasttext-bin"),
        ("toy-model.vec", "vec"),
        ("euclidean_vectors.bin", "word2vec-bin"),
        ("word2vec_pre_kv_c", "vec"),
        ("test_glove.txt", "glove"),
    ],
)
def test_other_tools_files_agree_with_gensim(shared_data, either_parser, name, format):
    path = shared_data / "formats" / name
    vectors, keyed = import_vectors(path), gensim_load(path, format)
    assert (vectors.settings["format"], vectors.words) == (format, keyed.index_to_key)
    if format != "fasttext-bin":
        assert_array_equal(vectors[vectors.words], keyed.vectors)
        return
    # gensim gives </s> n-grams; fastText's own .vec shows that it has none.
    words = [word for word in vectors if word != "</s>"] + ["преступление", *UNSEEN]
    assert_allclose(vectors[words], keyed[words], atol=1e-6)
    assert_allclose(vectors.matrix, import_vectors(path.with_suffix(".vec"))[vectors.words], rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("format", FILE_FORMATS)
@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz"])
def test_compressed_files_and_limit(fasttext, tmp_path, format, suffix):
    fasttext.export(tmp_path / f"out{suffix}", format)
    assert (tmp_path / f"out{suffix}").read_bytes()[:2] in (b"\x1f\x8b", b"BZ", b"\xfd7")
    vectors = import_vectors(tmp_path / f"out{suffix}", limit=3)
    assert vectors.words == fasttext.words[:3]
    assert_allclose(vectors.matrix, fasttext.matrix[:3], atol=1e-6)


@pytest.mark.parametrize("format", FILE_FORMATS)
def test_files_of_many_blocks_and_all_magnitudes_round_trip_exactly(make_vectors, tmp_path, either_parser, format):
    generator = np.random.default_rng(0)
    matrix = generator.normal(size=(2000, 301)) * 10.0 ** generator.integers(-44, 15, (2000, 301))
    vectors = make_vectors([f"ك{i}" for i in range(2000)], matrix)
    vectors.export(tmp_path / "out", format)
    assert_array_equal(import_vectors(tmp_path / "out").matrix, vectors.matrix)


@pytest.mark.parametrize("style", ["%.6f", "%.5g", "%.18e", "%.25f", "%d", "%.3E"])
def test_the_kernel_reads_numbers_as_python_does(style):
    generator = np.random.default_rng(0)
    cells = [style % value for value in generator.normal(size=3000) * 10.0 ** generator.integers(-12, 6, 3000)]
    rows = np.empty((1, len(cells)), np.float32)
    assert parse_rows(np.frombuffer(f"{' '.join(cells)} \n".encode(), np.uint8), rows)
    assert_array_equal(rows[0], np.array([float(cell) for cell in cells], np.float32))


@pytest.mark.parametrize("format", FILE_FORMATS)
def test_words_with_odd_spaces_survive(make_vectors, tmp_path, either_parser, format):
    vectors = make_vectors(["\xa0", "a\xa0b", "a\u2028b", "\x85", "\u3000x", "x\u200c", "#", '"', "2"])
    vectors.export(tmp_path / "out", format)
    import_vectors(tmp_path / "out").save(tmp_path / "model")
    assert_array_equal(Vectors.load(tmp_path / "model")[vectors.words], vectors.matrix)


@pytest.mark.parametrize("word", ["New York", "a\tb", "a\rb", ""])
def test_words_that_a_format_cannot_hold_are_refused_by_name(make_vectors, tmp_path, word):
    vectors = make_vectors(["a", word])
    for format in ("vec", "glove", "word2vec-bin"):
        with pytest.raises(MorphembError) as caught:
            vectors.export(tmp_path / "out", format)
        assert repr(word) in str(caught.value)
    assert not list(tmp_path.iterdir())
    vectors.export(tmp_path / "out", "fasttext-bin")
    assert import_vectors(tmp_path / "out").words == ["a", word]


@pytest.mark.parametrize(
    "data",
    [
        "2 2\r\nكتاب 0.5 -1 \r\nb 2 3\r\n\r\n".encode("utf-8-sig"),
        "2 2\rكتاب 0.5 -1\rb 2 3".encode(),
        "2 2\nكتاب 0.5 -1\nb 2 3\n".encode("utf-16"),
        "2 2 1\nكتاب  +.5 -1.\n\nb 2e0 3\n".encode(),
        "كتاب\t0,5\t-1\nb\t2\t3\n".encode(),
        "كتاب\t0.5 -1\nb\t2 3\n".encode(),
    ],
)
def test_text_as_people_save_it(tmp_path, either_parser, data):
    (tmp_path / "in").write_bytes(data)
    vectors = import_vectors(tmp_path / "in")
    assert (vectors.words, vectors.matrix.tolist()) == (["كتاب", "b"], [[0.5, -1], [2, 3]])


def test_words_with_spaces_and_repeats(tmp_path, either_parser):
    (tmp_path / "in").write_text("a 1 2\n. . . 3 4\na 5 6\n")
    vectors = import_vectors(tmp_path / "in")
    assert (vectors.words, vectors.matrix.tolist()) == (["a", ". . ."], [[1, 2], [3, 4]])
    assert vectors.settings["repeated_words"] == 1


def test_imported_words_stay_reachable_whatever_the_pipeline(tmp_path):
    (tmp_path / "in").write_text("أحمد 1 0\nإحمد 2 0\nإلى 3 0\nالي 4 0\nU.S.,x 5 0\n", encoding="utf-8")
    assert "أَحمد" not in import_vectors(tmp_path / "in")
    import_vectors(tmp_path / "in", pipeline=Pipeline(lowercase=True)).save(tmp_path / "model")
    vectors = Vectors.load(tmp_path / "model")
    assert vectors[vectors.words][:, 0].tolist() == [1, 2, 3, 4, 5]
    assert vectors[["أَحمد", "إِلى"]][:, 0].tolist() == [1, 4]
    assert vectors.token_vectors(["احمد"])[0][0, 0] == 1
