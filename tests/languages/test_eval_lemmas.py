import json

import pandas as pd
import pytest

from morphemb.metrics.lemmas import evaluate_lemmas
from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline

pytestmark = pytest.mark.usefixtures("almor")

# One lemma and another word's clitics are wrong on purpose.
ROWS = [
    ("word", "lemma", "seg"),
    ("والمفاتيح", "مِفْتَاح", "و+ال+مفاتيح"),
    ("؟", "؟", "؟"),
    ("إلى", "الَى", "إلى"),
    ("مكتبته", "خطأ", "مكتب+ت+ه"),
    ("UN", "UN", "UN"),
    ("بالقلم", "قَلَم_1", "بالقلم"),
]


def table(path, rows=ROWS, separator="\t", end="\n", encoding="utf-8", title=""):
    path.write_text(title + "".join(separator.join(row) + end for row in rows), encoding=encoding, newline="")
    return path


@pytest.mark.parametrize(
    "style",
    [{}, {"separator": ",", "end": "\r\n", "encoding": "utf-8-sig"}, {"encoding": "utf-16"}, {"title": "My gold\n\n"}],
)
def test_scores_count_arabic_words_only(cli, tmp_path, style):
    record = json.loads(cli("eval", "lemmas", table(tmp_path / "gold", **style), "--json", "--errors", 5).stdout)
    assert (record["accuracy"], record["tokens"], record["segmentation"], record["coverage"]) == (75, 4, 75, 100)
    assert record["errors"] == [{"count": 1, "word": "مكتبته", "gold": "خطأ", "predicted": "مكتبة"}]


def test_columns_without_a_header(tmp_path, cli_error):
    assert evaluate_lemmas(table(tmp_path / "two", [row[:2] for row in ROWS[1:]])).accuracy == 75
    reversed_columns = table(tmp_path / "three", [row[::-1] for row in ROWS[1:]])
    assert "--columns" in cli_error("eval", "lemmas", reversed_columns)
    assert evaluate_lemmas(reversed_columns, columns=["3", "2", "1"]).segmentation == 75
    assert "no column '4'" in cli_error("eval", "lemmas", reversed_columns, "--columns", "4,2")


def test_other_settings_do_not_shift_the_words(tmp_path):
    rows = [ROWS[0], ("ﷺ", "x", ""), ("ـ", "x", ""), ("و+", "x", ""), ("عبد الله", "x", ""), *ROWS[1:]]
    assert evaluate_lemmas(table(tmp_path / "gold", rows), Pipeline(scheme="ATB", stop_words="builtin")).accuracy == 75


def test_conllu_in_another_language(tmp_path, cli, cli_error):
    words = [("Psi", "pes"), ("běželi", "jít"), ("domů", "_"), (".", ".")]
    path = table(
        tmp_path / "gold", [(str(n), *word, *"_" * 7) for n, word in enumerate(words, 1)], title="# text = x\n"
    )
    assert "50.00% of 2 tokens" in cli("eval", "lemmas", path, "--lang", "cs").stdout
    assert "another language" in cli_error("eval", "lemmas", path)


def test_the_targets_on_wikinews(shared_data):
    score = evaluate_lemmas(shared_data / "gold" / "wikinews.tsv")
    assert score.accuracy > 94.3
    assert score.segmentation > 99.2


PLURALS = [("المفاتيح", "مفتاح"), ("بالقلم", "قلم"), ("مدارسهم", "مدرسة"), ("والطلاب", "طالب"), ("في", "في")]


def test_python_values_and_other_headers_give_the_same_score(tmp_path):
    frame = pd.DataFrame(PLURALS, columns=["word", "lemma"], index=[4, 2, 0, 1, 3])
    forms = [PLURALS, iter(PLURALS), dict(PLURALS), frame, frame[["lemma", "word"]], frame.to_numpy()]
    for number, header in enumerate([("0", "1"), ("الكلمة", "الأصل"), ("Surface form", "Citation form")]):
        forms.append(table(tmp_path / str(number), [header, *PLURALS], ","))
    assert {(score.accuracy, score.tokens) for score in map(evaluate_lemmas, forms)} == {(100, 5)}


@pytest.mark.parametrize(
    ("rows", "lang", "message"),
    [
        ([row[::-1] for row in PLURALS], "ar", "swapped"),
        ([(word, "noun") for word, _ in PLURALS], "ar", "another script"),
        ([(word, "اسم") for word, _ in PLURALS] * 4, "ar", "something else"),
        (PLURALS, "cs", "another language"),
        ([("kitaplar", "kitap"), ("evlerde", "ev"), ("öğrenciler", "öğrenci")], "cs", "knows only 0%"),
    ],
)
def test_what_cannot_be_scored_gives_the_cause(rows, lang, message):
    with pytest.raises(MorphembError, match=message):
        evaluate_lemmas(rows, Pipeline(lang))
