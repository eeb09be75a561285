import io
import json
import statistics

import numpy as np
import pandas as pd
import pytest

from morphemb import BilingualVectors, MorphembError, Pipeline, Vectors, evaluate_lexicon
from morphemb.metrics.dictionary import read_dictionary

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


def rows_of(path, **options):
    dictionary = read_dictionary(path, ("ar", "en"), **options)
    return list(zip(dictionary.words, dictionary.translations, strict=True))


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
    text = form.replace("0.5", "score").format("Arabic", "English") * header + "".join(
        form.format(*row) for row in ENTRIES
    )
    (tmp_path / "d").write_bytes(text.encode("utf-8-sig"))
    assert rows_of(tmp_path / "d") == ENTRIES


@pytest.mark.parametrize("separator", ["\t", ",", ";", " "])
@pytest.mark.parametrize(
    "above",
    [
        "0/1",
        "V1/V2",
        "Column1/Column2",
        "الكلمة/الترجمة",
        "الكلمة/Word",
        "العربية/الإنجليزية",
        "source_word/target_word",
        "stichwort/entsprechung",
        "0/1\nword/meaning",
        "My dictionary\n",
        "قاموس عربي إنجليزي\nArabic/English\n/",
        "Exported/today\n\nword/translation",
    ],
)
def test_headers_and_titles_are_not_rows(above, separator, tmp_path):
    text = "\n".join([above, *map("/".join, ENTRIES), ""]).replace("/", separator)
    (tmp_path / "d").write_text(text, encoding="utf-8")
    assert rows_of(tmp_path / "d") == ENTRIES


@pytest.mark.parametrize("first", [("كلمة", "word"), ("ترجمة", "translation"), ("عربي", "Arabic"), ("dvd", "dvd")])
def test_a_first_row_that_only_resembles_a_header_is_kept(first, tmp_path):
    (tmp_path / "d").write_text("\n".join(map(",".join, [first, *ENTRIES])), encoding="utf-8")
    assert rows_of(tmp_path / "d") == [first, *ENTRIES]


def test_phrases_between_spaces_end_where_the_script_changes(tmp_path):
    phrases = [("في البيت", "at home"), ("قلم رصاص", "pencil"), ("مكتبة", "book shop")]
    for rows in (phrases + ENTRIES, ENTRIES + phrases, (phrases + ENTRIES[:1]) * 4):
        (tmp_path / "d").write_text("\n".join(map(" ".join, rows)), encoding="utf-8")
        assert rows_of(tmp_path / "d") == rows
    (tmp_path / "d").write_text("kurşun kalem pencil\nev house\nsu water\ndeniz sea\nkitap book\n", encoding="utf-8")
    with pytest.raises(MorphembError, match="line 1: there are 3 cells"):
        read_dictionary(tmp_path / "d", ("tr", "en"))


@pytest.mark.parametrize(
    ("header", "row", "columns"),
    [
        ("pos,Arabic,English\n", "noun,{0},{1}", None),
        ("", "noun,{0},{1}", None),
        ("English,Arabic\n", "{1},{0}", None),
        ("fr,en,ar\n", "le{1},{1},{0}", None),
        ("", "{0},le{1},{1}", None),
        ("entry_id,a,b\n", "e{2},{0},{1}", None),
        ("a,b,c\n", "{1}s,{1},{0}", "c,b"),
        ("", "{1},{0}", [2, 1]),
    ],
)
def test_columns_are_chosen_by_name_by_language_or_by_the_user(header, row, columns, tmp_path):
    (tmp_path / "d").write_text(header + "\n".join(row.format(*e, i) for i, e in enumerate(ENTRIES)), encoding="utf-8")
    score = evaluate_lexicon(make_model(), tmp_path / "d", columns=columns)
    assert score.record() == evaluate_lexicon(make_model(), ENTRIES).record()


def test_columns_that_fit_alike_must_be_named():
    with pytest.raises(MorphembError, match=r"more than two columns of text.*--columns"):
        evaluate_lexicon(make_model(), [(word, english, english) for word, english in ENTRIES])


def test_python_values_give_the_same_score_as_a_list():
    frame = pd.DataFrame(ENTRIES, columns=["ar", "en"], index=[5, 3, 1, 0, 2, 4])
    forms = [
        frame,
        frame[["en", "ar"]],
        pd.DataFrame(ENTRIES),
        frame.set_index("ar"),
        frame.set_index("ar")["en"],
        frame.to_numpy(),
        frame.to_dict("list"),
        frame.to_dict("records"),
        frame.itertuples(),
        dict(ENTRIES),
        {word: [translation] for word, translation in ENTRIES},
        iter(ENTRIES),
        io.StringIO(frame.to_csv()),
    ]
    expected = evaluate_lexicon(make_model(), ENTRIES).record()
    assert [evaluate_lexicon(make_model(), form).record() for form in forms] == [expected] * len(forms)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("كتاب", None), *ENTRIES], "row 1: a row needs"),
        (pd.DataFrame([*ENTRIES, (float("nan"), "sea")]), "row 7: a row needs"),
        (["كتاب", "book"], "not a row of cells"),
        ([], "no rows"),
        ([row[::-1] for row in ENTRIES], "swapped.*--columns 2,1"),
        ([("книга", "book"), ("дом", "house")], "another language.*Cyrillic"),
        ([("كتاب", "книга"), ("بيت", "дом")], "Column 2.*another language"),
        ([(f"id_{number}", "book") for number in range(5)], "identifiers"),
        ([("كتاب", "book"), *((f"م{letter}", "sea") for letter in "ابتثجحخدذرزس")], "only 1 of the 13 words"),
    ],
)
def test_what_cannot_be_scored_gives_the_cause(rows, message):
    with pytest.raises(MorphembError, match=message):
        evaluate_lexicon(make_model(), rows)


def test_written_spellings_do_not_change_the_score():
    plain = make_model()
    written = [word.title() for word in ENGLISH]
    target = Vectors(
        ENGLISH,
        plain.target.counts,
        np.eye(7),
        pipeline=plain.target.pipeline,
        model="",
        settings={},
        spellings=written,
    )
    model = BilingualVectors(plain.source, target, retrieval="cosine")
    assert model.translate("كتاب", 1)[0][0] == "Book"
    assert evaluate_lexicon(model, ENTRIES).precision == evaluate_lexicon(plain, ENTRIES).precision


def test_command(tmp_path, cli, cli_error):
    make_model().save(tmp_path / "m")
    for name, rows in [("d", ENTRIES), ("swapped", [row[::-1] for row in ENTRIES]), ("gap", [*ENTRIES, ("بحر",)])]:
        (tmp_path / name).write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    command = ["eval", "lexicon", tmp_path / "m"]
    record = json.loads(cli(*command, tmp_path / "d", "--json", "--protocol", "paper", "--draw-size", 5).stdout)
    assert (record["precision"], record["words"], record["coverage"]) == ({"1": 20, "3": 40, "5": 60}, 5, 0.8)
    assert record["draws"]["3"]["mean"] == 40
    assert "second column" in cli_error(*command, tmp_path / "swapped")
    assert json.loads(cli(*command, tmp_path / "swapped", "--columns", "2,1", "--json").stdout)["words"] == 5
    assert "line 7" in cli_error(*command, tmp_path / "gap")
