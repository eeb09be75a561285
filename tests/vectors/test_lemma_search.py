import json
from itertools import product

import numpy as np
import pytest

from morphemb.vectors.tables import LemmaTable


def with_lemmas(make_vectors, entries, matrix):
    """`entries` has a word, a lemma and a count for each pair."""
    words, lemmas = (list(dict.fromkeys(column)) for column in list(zip(*entries, strict=True))[:2])
    pairs = np.array([[words.index(word), lemmas.index(lemma), count] for word, lemma, count in entries])
    rows = np.asarray(matrix, np.float32)[[pairs[pairs[:, 1] == lemma][0, 0] for lemma in range(len(lemmas))]]
    table = LemmaTable(lemmas, np.ones(len(lemmas)), rows, *pairs.T)
    return make_vectors(words, matrix, model="morph", lemmas=table)


@pytest.fixture(scope="module")
def royal(make_vectors):
    """The axes are royalty, person, gender, number, clitic and writing."""
    rows = {
        ("ملك", "king", 90): [3, 1, 0, 0, 0, 0],
        ("رجل", "man", 80): [0, 3, 0, 0, 0, 0],
        ("امراة", "woman", 70): [0, 3, 1, 0, 0, 0],
        ("امير", "prince", 60): [2, 1, 0, 0, 0, 1],
        ("قلم", "pen", 50): [0, 0, 0, 0, 0, 3],
        ("ملكة", "king", 40): [3, 1, 3, 0, 0, 0],
        ("ملوك", "king", 30): [3, 1, 0, 2, 0, 0],
        ("اقلام", "pen", 20): [0, 0, 0, 2, 0, 3],
        ("ملكك", "king", 9): [3, 1, 0, 0, 0.3, 0],
        ("واميرهم", "prince", 8): [2, 1, 0, 0, 0.1, 0],
        ("1952", "1952", 7): [3, 1, 0, 0, 0, 0.1],
        ("1953م", "1953م", 6): [3, 1, 0, 0, 0, 0.2],
        (".ملك", ".ملك", 5): [3, 1, 0, 0, 0, 0.3],
        ("👑", "👑", 5): [1, 0, 0, 0, 1, 0],
    }
    return with_lemmas(make_vectors, list(rows), list(rows.values()))


def words(found):
    return [word for word, _ in found]


def test_each_other_lemma_is_listed_once_by_its_commonest_form(royal):
    found = royal.most_similar("ملكك")
    assert words(found) == ["امير", "👑", "رجل", "امراة", "قلم"]
    assert [cosine for _, cosine in found] == pytest.approx([royal.similarity("ملكك", word) for word in words(found)])
    assert words(royal.most_similar("ملكك", restrict_vocab=3)) == ["رجل", "امراة"]
    assert words(royal.most_similar(["ملك", "رجل"], topn=2)) == ["امير", "امراة"]
    assert words(royal.most_similar(royal["ملكك"], topn=2)) == ["ملك", "امير"]


def test_an_unseen_word_has_a_lemma_too(royal):
    assert "king" not in royal.index
    assert words(royal.most_similar("king", topn=1)) == ["امير"]


def test_only_a_number_has_numbers_near_it(royal):
    assert "1953م" in words(royal.most_similar("1952", topn=2))
    assert royal.most_similar("ملك؟") == royal.most_similar("ملك")


def test_forms_gives_gensims_list(royal, keyed_like, cli, tmp_path):
    expected = words(keyed_like(royal).most_similar("ملك", topn=6))
    assert words(royal.most_similar("ملك", topn=6, forms=True)) == expected
    royal.save(tmp_path / "model")
    for options, first in (["--forms"], expected[0]), ([], "امير"):
        record = json.loads(cli("neighbors", tmp_path / "model", "ملك", "--json", *options).stdout)
        assert record["neighbors"]["ملك"][0]["word"] == first


def test_an_analogy_reaches_a_form_of_a_given_word_only_along_its_offset(royal):
    assert words(royal.most_similar(["ملك", "امراة"], ["رجل"], forms=True)).index("ملكة") > 3
    assert words(royal.most_similar(["ملك", "امراة"], ["رجل"], topn=2)) == ["واميرهم", "ملكة"]
    assert words(royal.most_similar(["اقلام", "ملك"], ["قلم"], topn=1)) == ["ملوك"]


def test_lists_are_those_of_a_full_sort_however_deep_they_lie(make_vectors):
    generator = np.random.default_rng(0)
    names = ["".join(generator.choice(list("abcdefgh"), 9)) if row % 8 == 0 else str(row) for row in range(800)]
    entries = [(name, str(generator.integers(400)), 2000 - 2 * row) for row, name in enumerate(names)]
    entries += [(name, str(generator.integers(400, 420)), 1) for name in names[::16]]
    vectors = with_lemmas(make_vectors, entries, generator.normal(size=(800, 5)))
    commonest = {lemma: name for name, lemma, _ in entries[799::-1]}
    queries = names[:160:8]
    for query, in_batch in zip(queries, vectors.neighbors(queries), strict=True):
        seen, expected = set(vectors.lemmas_of(query)), []
        for word in sorted(filter(str.isalpha, commonest.values()), key=lambda word: -vectors.similarity(query, word)):
            if seen.isdisjoint(vectors.lemmas_of(word)):
                seen.update(vectors.lemmas_of(word))
                expected.append(word)
        assert words(vectors.most_similar(query)) == words(in_batch) == expected[:10]


def test_a_large_vocabulary_does_not_list_its_rare_lemmas(make_vectors):
    fillers = [("".join(letters), "filler", 9) for letters in product("بتجحدرسصطع", repeat=3)]
    entries = [("مصر", "egypt", 90), *fillers, ("تونس", "tunisia", 3), ("بتونس", "tunisia", 2), ("مصربحب", "typo", 1)]
    vectors = with_lemmas(make_vectors, entries, [[1, 0], *[[0, 1]] * 1000, [1, 0.5], [1, 0.5], [1, 0.1]])
    assert words(vectors.most_similar("مصر", topn=1)) == ["تونس"]
    assert words(vectors.most_similar("مصر", topn=1, forms=True)) == ["مصربحب"]
