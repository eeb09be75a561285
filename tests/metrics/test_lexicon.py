import json
import statistics

import numpy as np
import pytest

from morphemb import BilingualVectors, MorphembError, Pipeline, Vectors, evaluate_lexicon
from morphemb.metrics.lexicon import read_dictionary

ENGLISH = ["book", "books", "house", "home", "pen", "ask", "sea"]
# Each Arabic word's English neighbours, nearest first.
RANKINGS = {
    "كتاب": ["book", "books", "pen", "ask", "sea"],
    "بيت": ["sea", "home", "house", "pen", "ask"],
    "قلم": ["book", "books", "ask", "sea", "pen"],
    "اسال": ["book", "books", "house", "home", "pen"],
}
ENTRIES = [("كتاب", "Book"), ("بيت", "house"), ("بَيْت", "home"), ("قلم", "pen"), ("أسأل", "ask"), ("بحر", "sea")]


def make_model(source=None, target=None):
    matrix = [[5 - best.index(word) if word in best else 0 for word in ENGLISH] for best in RANKINGS.values()]
    sides = [
        (list(RANKINGS), np.array(matrix, float), source or Pipeline()),
        (ENGLISH, np.eye(7), target or Pipeline("en", lowercase=True)),
    ]
    made = [Vectors(w, np.arange(len(w), 0, -1), m, pipeline=p, model="word2vec", settings={}) for w, m, p in sides]
    return BilingualVectors(*made, retrieval="cosine")


def test_spellings_merge_any_translation_counts_and_no_vector_is_wrong():
    score = evaluate_lexicon(make_model(), ENTRIES)
    assert (score.precision, score.words, score.coverage) == ({1: 20, 3: 40, 5: 60}, 5, 0.8)


def test_clitics_are_left_out_and_a_phrase_cannot_be_retrieved():
    entries = [("والكتاب", "book"), ("بكتابهم", "book"), ("كتاب", "pen book")]
    assert evaluate_lexicon(make_model(Pipeline(scheme="D3")), entries).hits[:, 0].tolist() == [True, True, False]


def test_stop_words_leave_the_dictionary_as_they_left_the_text():
    model = make_model(Pipeline(stop_words="builtin"), Pipeline("en", stop_words="builtin"))
    score = evaluate_lexicon(model, [("في", "in"), ("كتاب", "the"), ("كتاب", "the book")])
    assert (score.words, score.dropped_entries, score.precision[1]) == (1, 2, 100)


def test_reverse_translates_the_second_column():
    score = evaluate_lexicon(make_model(), [("بيت", "sea"), ("كتاب", "home")], reverse=True)
    assert score.hits[:, 0].tolist() == [True, False]


def test_draws_come_from_the_most_frequent_words():
    score = evaluate_lexicon(make_model(), ENTRIES[::-1])
    assert score.draws(top=2, size=2)[1] == {"mean": 50, "ssd": 0, "psd": 0}
    figures = score.draws(top=2, size=1)[1]
    outcomes = [100] * round(figures["mean"] / 10) + [0] * round(10 - figures["mean"] / 10)
    assert 0 < figures["psd"] == pytest.approx(statistics.pstdev(outcomes))
    assert figures["ssd"] == pytest.approx(statistics.stdev(outcomes))
    with pytest.raises(MorphembError, match="Cannot draw 500 of 5"):
        score.draws()


@pytest.mark.parametrize("form", ["{}\t{}\n", "{} {}\r\n", '"{}";"{}"\n', "{},{},0.5\n"])
@pytest.mark.parametrize("header", [False, True])
def test_dictionaries_as_people_save_them(form, header, tmp_path):
    rows = [("Arabic", "English")] * header + ENTRIES
    (tmp_path / "d").write_bytes("".join(form.format(*row) for row in rows).encode("utf-8-sig"))
    assert read_dictionary(tmp_path / "d") == ENTRIES


def test_a_header_picks_two_of_several_text_columns(tmp_path):
    rows = "".join(f"noun,{word},{translation}\n" for word, translation in ENTRIES)
    (tmp_path / "d").write_text("pos,Arabic,English\n" + rows, encoding="utf-8")
    assert read_dictionary(tmp_path / "d") == ENTRIES
    (tmp_path / "d").write_text(rows, encoding="utf-8")
    with pytest.raises(MorphembError, match="two columns of text"):
        read_dictionary(tmp_path / "d")


def test_command(tmp_path, cli, cli_error):
    make_model().save(tmp_path / "m")
    for name, rows in [("d", ENTRIES), ("swapped", [row[::-1] for row in ENTRIES]), ("gap", [*ENTRIES, ("بحر",)])]:
        (tmp_path / name).write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    command = ["eval", "lexicon", tmp_path / "m"]
    record = json.loads(cli(*command, tmp_path / "d", "--json", "--protocol", "paper", "--draw-size", 5).stdout)
    assert (record["precision"], record["words"], record["coverage"]) == ({"1": 20, "3": 40, "5": 60}, 5, 0.8)
    assert record["draws"]["3"]["mean"] == 40
    assert "second column" in cli_error(*command, tmp_path / "swapped")
    assert "line 7" in cli_error(*command, tmp_path / "gap")
