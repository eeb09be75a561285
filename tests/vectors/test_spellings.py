import random

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.bilingual import BilingualVectors
from morphemb.vectors.importing import import_vectors
from morphemb.vectors.vectors import Vectors

TOKENS = ["المستشفي", "موسي", "كتاب"]
WRITTEN = ["المستشفى", "موسى", "كتاب"]


@pytest.fixture
def arabic(make_vectors):
    return make_vectors(TOKENS, np.eye(3), spellings=WRITTEN)


def test_searches_give_spellings_and_the_vocabulary_keeps_tokens(arabic, tmp_path):
    arabic.save(tmp_path / "model")
    for vectors in (arabic, Vectors.load(tmp_path / "model")):
        assert [word for word, _ in vectors.most_similar("كتاب")] == WRITTEN[:2]
        assert [word for word, _ in vectors.neighbors(["كتاب"], written=False)[0]] == TOKENS[:2]
        assert (vectors.words, list(vectors.index), vectors.spellings) == (TOKENS, TOKENS, WRITTEN)
        assert (vectors.index["موسى"], vectors.index.get("موسى"), "موسى" in vectors.index) == (1, 1, True)
        assert (vectors.index.get("عيسى"), "عيسى" in vectors.index) == (None, False)
        vectors.export(tmp_path / "model.vec", force=True)
        assert import_vectors(tmp_path / "model.vec").words == TOKENS


def test_pandas_maps_words_to_rows_as_with_any_dict(arabic):
    assert_array_equal(pd.Series(["كتاب", "عيسى"]).map(arabic.index), [2, np.nan])


def test_the_lexicon_is_written_as_people_write(arabic, make_vectors, cli, tmp_path):
    english = Pipeline(lang="en", lowercase=True)
    target = make_vectors(["hospital", "musa", "book"], np.eye(3), english, spellings=["hospital", "Musa", "book"])
    BilingualVectors(arabic, target).save(tmp_path / "model")
    rows = cli("lexicon", tmp_path / "model", "--reverse", "-k", 1).stdout.splitlines()
    assert [row.split("\t")[:2] for row in rows] == [["hospital", "المستشفى"], ["Musa", "موسى"], ["book", "كتاب"]]


@pytest.mark.parametrize("seed", range(5))
def test_a_shown_word_leads_back_to_its_row_whatever_spellings_are_given(make_vectors, tmp_path, seed):
    generator = random.Random(seed)
    strings = ["".join(generator.choices("aAأا .\n", k=generator.randrange(4))) for _ in range(400)]
    words = [string for string in dict.fromkeys(strings) if string.split() == [string]][:40]
    built = make_vectors(words, spellings=strings[-len(words) :])
    built.save(tmp_path / "model")
    for vectors in (built, Vectors.load(tmp_path / "model")):
        shown = [vectors.most_similar(row, topn=1)[0][0] for row in vectors.matrix]
        assert shown != words
        assert_array_equal([vectors[word] for word in shown], vectors.matrix)
        assert [vectors.index[word] for word in shown] == list(range(len(words)))


def test_changed_spellings_are_reported(arabic, tmp_path):
    arabic.save(tmp_path / "model")
    (tmp_path / "model" / "spellings.txt").write_text("\n\n\n")
    with pytest.raises(MorphembError, match="damaged"):
        Vectors.load(tmp_path / "model")
