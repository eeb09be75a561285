import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import morphemb
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import folder_size
from morphemb.vectors.coding import QUANTIZERS, column_statistics, encode
from morphemb.vectors.search import unit_rows

STORED = Path(__file__).parents[1] / "stored" / "v1" / "defaults"


def cosines(first, second):
    return np.vecdot(unit_rows(first), unit_rows(second))


@pytest.mark.parametrize("packing", sorted(QUANTIZERS))
def test_each_packing_has_the_size_and_error_that_allocation_assumes(packing):
    generator = np.random.default_rng(packing)
    matrix = (generator.normal(size=(500, 203)) * generator.uniform(1, 3, 203) + 5).astype(np.float32)
    coded = encode(matrix, column_statistics(matrix), np.arange(500), np.full(500, packing))
    assert len(coded.codes) == 500 * -(-203 // packing)
    error = ((coded[:] - matrix) ** 2).sum() / ((matrix - 5) ** 2).sum()
    assert error == pytest.approx(QUANTIZERS[packing].error, rel=0.1)


@pytest.mark.parametrize("dim", [1, 7, 16])
def test_coded_rows_are_indexed_as_their_matrix_is(dim):
    generator = np.random.default_rng(dim)
    matrix = generator.normal(size=(60, dim)).astype(np.float32)
    coded = encode(matrix, column_statistics(matrix), np.arange(10, 60), generator.choice(list(QUANTIZERS), 50))
    keys = [3, -1, slice(5, 40, 3), slice(0), generator.integers(-50, 50, (4, 3)), np.empty(0, int)]
    parts = [coded[key] for key in keys]
    for key, part in zip(keys, parts, strict=True):
        assert_array_equal(part, np.asarray(coded)[key], strict=True)


@pytest.mark.parametrize(("max_mb", "least_cosine"), [(0.1, 0.8), (0.3, 0.95), (0.6, 0.98)])
def test_a_hybrid_fills_its_size_and_keeps_known_and_unseen_words(
    trained_hybrid, max_mb, least_cosine, sample, tmp_path
):
    small = trained_hybrid.shrink(max_mb)
    small.save(tmp_path / "small")
    assert 0.95 * max_mb < folder_size(tmp_path / "small") / 1e6 <= max_mb
    loaded = morphemb.load(tmp_path / "small")
    words = [word for word in set((sample / "test.ar").read_text(encoding="utf-8").split()) if word in trained_hybrid]
    is_known, matrix = trained_hybrid.entry_vectors(words, compose=False)[1], loaded.entry_vectors(words)[0]
    assert_array_equal(matrix, small.entry_vectors(words)[0])
    found = cosines(trained_hybrid[words], matrix)
    assert min(found[is_known].mean(), found[~is_known].mean()) > least_cosine
    assert_allclose(loaded["وبمفاتيحهم"], loaded[["وبمفاتيحهم"] * 9][0], atol=1e-5)
    assert all(loaded.lemmas_of(word) == trained_hybrid.lemmas_of(word) for word in loaded.words[::20])
    assert loaded.spellings == [trained_hybrid.spellings[trained_hybrid.index[word]] for word in loaded.words]


def test_a_shrunk_model_does_all_that_a_model_does(trained_hybrid, tmp_path):
    small = pickle.loads(pickle.dumps(trained_hybrid.shrink()))
    assert small.words == trained_hybrid.words
    assert small.most_similar("طبيب", topn=1)[0][0] == trained_hybrid.most_similar("طبيب", topn=1)[0][0]
    assert cosines(small.lemma_vectors().matrix, trained_hybrid.lemma_vectors().matrix).min() > 0.99
    assert cosines(*(model.sentence_vectors(["أين وبمفاتيحهم؟"]) for model in (small, trained_hybrid))) > 0.999
    assert cosines(small.shrink(0.3)[trained_hybrid.words[:50]], trained_hybrid.matrix[:50]).min() > 0.97
    with pytest.raises(ValueError, match="read-only"):
        small.matrix[0] = 0


def test_a_model_that_cannot_compose_keeps_its_commonest_words_and_their_aliases(tmp_path):
    rows = np.random.default_rng(0).normal(size=(2000, 20))
    (tmp_path / "in.txt").write_text("".join(f"W{i} {' '.join(map(str, row))}\n" for i, row in enumerate(rows)))
    morphemb.import_vectors(tmp_path / "in.txt", lowercase=True).shrink(0.02).save(tmp_path / "small")
    small = morphemb.load(tmp_path / "small")
    assert 300 < len(small) < 1000 and folder_size(tmp_path / "small") <= 20_000
    assert small.words[:100] == [f"W{i}" for i in range(100)]
    assert cosines(small["w5"][None], rows[5:6]) > 0.98
    assert "w1999" not in small


def test_fasttext_composes_in_gensim_what_it_does_when_shrunk(fasttext):
    small = fasttext.shrink()
    assert_allclose(small.to_gensim()["كتابها"], small["كتابها"], atol=1e-6)
    assert_allclose(small["كتابها"], fasttext["كتابها"], atol=0.01)


def test_the_command_shrinks_a_model_of_the_first_release(cli, cli_error, tmp_path):
    record = json.loads(cli("shrink", STORED / "hybrid", "-o", tmp_path / "small", "--json").stdout)
    assert record["bytes"] == folder_size(tmp_path / "small") < record["original_bytes"]
    small, whole = morphemb.load(tmp_path / "small"), morphemb.load(STORED / "hybrid")
    assert small.words == whole.words
    assert small.pipeline.earlier_words.words == whole.pipeline.earlier_words.words
    assert not list((tmp_path / "small").glob("earlier_*"))
    assert "max" in cli_error("shrink", STORED / "hybrid", "-o", tmp_path / "none", "--max-mb", 0)
    assert not (tmp_path / "none").exists()


def test_a_model_as_it_was_first_shrunk_still_opens():
    small, whole = morphemb.load(STORED.parents[1] / "v2" / "shrunk"), morphemb.load(STORED / "hybrid")
    assert set(small.ngrams.stored_rows.packings) > {2, 3}
    assert cosines(small.matrix, whole[small.words]).min() > 0.9
    assert cosines(small[["مفتاحهم"]], whole[["مفتاحهم"]]) > 0.9


def test_too_small_a_size_and_damaged_rows_are_named(make_vectors):
    with pytest.raises(MorphembError, match="larger --max-mb"):
        make_vectors(["a"], np.ones((1, 5000))).shrink(0.01)
    with pytest.raises(MorphembError, match="NaN"):
        make_vectors(["a", "b"], [[1, 2], [np.inf, 0]]).shrink()
