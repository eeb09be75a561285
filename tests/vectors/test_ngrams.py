import random

import numpy as np
import pytest
from gensim.models.fasttext import ft_ngram_hashes

from morphemb.vectors.ngrams import ngram_buckets, word_buckets
from morphemb.vectors.rows import sum_rows
from morphemb.vectors.tables import NgramTable


def random_words(count):
    generator = random.Random(0)
    return ["".join(generator.choices("ابتكمىَّab<>é中😀", k=generator.randrange(12))) for _ in range(count)]


@pytest.mark.parametrize(("min_n", "max_n"), [(3, 6), (1, 1), (1, 4), (2, 2), (5, 30), (20, 30)])
def test_buckets_are_gensims(min_n, max_n):
    words = ["المفاتيح", "كِتَابٌ", "ب" * 50, "ب" * 51, "中文é😀", "kitaplarımızdan", *random_words(4200)]
    expected = [ft_ngram_hashes(word, min_n, max_n, 2_000_000) for word in words]
    offsets, ids = ngram_buckets(words, min_n, max_n, 2_000_000)
    assert [part.tolist() for part in np.split(ids, offsets[1:-1])] == expected
    assert [word_buckets(word, min_n, max_n, 2_000_000).tolist() for word in words[:300]] == expected[:300]


def test_bytes_are_sign_extended_unlike_textbook_fnv():
    assert word_buckets("كتاب", 3, 3, 2**32)[0] == 668484733


@pytest.mark.parametrize(("words", "max_n", "buckets"), [([], 6, 10), (["كتاب"], 0, 10), (["كتاب"], 6, 0)])
def test_no_words_lengths_or_buckets_give_no_ngrams(words, max_n, buckets):
    offsets, ids = ngram_buckets(words, 3, max_n, buckets)
    assert offsets.tolist() == [0] * (len(words) + 1)
    assert len(ids) == 0


@pytest.mark.parametrize("buckets", [1009, 2**31 - 1])
def test_a_bucket_that_is_not_stored_is_a_zero_row(buckets):
    ids = np.unique(ft_ngram_hashes("كتاب", 3, 6, buckets)).astype(np.int32)
    table = NgramTable(3, 6, buckets, ids, np.arange(1, len(ids) + 1, dtype=np.float32)[:, None])
    hashes = ft_ngram_hashes("كتابها", 3, 6, buckets)
    expected = sum(ids.tolist().index(bucket) + 1 for bucket in hashes if bucket in ids)
    sums, counts = table.sums(["كتابها"])
    assert (sums[0, 0], counts[0]) == (expected, len(hashes))
    assert table.mean("كتابها")[0] == pytest.approx(expected / len(hashes))


def test_sum_rows_handles_empty_and_very_long_lists():
    generator = np.random.default_rng(0)
    matrix = generator.integers(-5, 5, (50, 300)).astype(np.float32)
    offsets = np.cumsum([0, 0, 3, 3, 1, 0, 2000, *[7] * 200])
    rows = generator.integers(50, size=offsets[-1])
    expected = [matrix[part].sum(axis=0) for part in np.split(rows, offsets[1:-1])]
    np.testing.assert_array_equal(sum_rows(matrix, offsets, rows), expected)
