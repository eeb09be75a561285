import csv

import numpy as np
import pandas as pd
import pytest

from morphemb.io.memory import Sentences
from morphemb.io.parallel import read_parallel, within_length
from morphemb.runtime.errors import MorphembError

ARABIC = ["أين المفاتيح؟", "", 'قال "نعم" لي', "شكرا"]
ENGLISH = ["Where are the keys?", "(applause)", '"Yes," he said', "Thanks"]


def test_each_side_may_be_saved_in_its_own_way(saved):
    source = saved("ar", "\r\n".join(ARABIC) + "\r\n\r\n\r\n", "utf-16")
    assert read_parallel(source, saved("en", "\r".join(ENGLISH))) == (ARABIC, ENGLISH)


def test_stray_separators_shift_nothing(saved):
    source, target = read_parallel(saved("ar", "a\rb\nc\u2028d\ne\x85f\n"), saved("en", "1\n2\n3\n"))
    assert [line.split() for line in source] == [["a", "b"], ["c", "d"], ["e", "f"]]
    assert target == ["1", "2", "3"]


def test_unequal_sides_are_refused_with_both_counts(saved):
    with pytest.raises(MorphembError, match=r"ar has 4 lines but .*en has 3"):
        read_parallel(saved("ar", "\n".join(ARABIC)), saved("en", "\n".join(ENGLISH[:3])))


@pytest.mark.parametrize("top", ["", "ar\ten\n", "My corpus\t\n\nSource\tTarget\n"])
@pytest.mark.parametrize("row_end", ["\n", "\t\t\r\n"])
def test_one_tsv(saved, top, row_end):
    path = saved("pairs", top + "".join(f"{a}\t{b}{row_end}" for a, b in zip(ARABIC, ENGLISH, strict=True)) + "\n")
    assert read_parallel(path) == read_parallel(path, path) == (ARABIC, ENGLISH)


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_tsv_from_a_spreadsheet(tmp_path, quoting):
    with (tmp_path / "pairs").open("w", encoding="utf-16", newline="") as stream:
        csv.writer(stream, "excel-tab", quoting=quoting).writerows(zip(ARABIC, ENGLISH, strict=True))
    assert read_parallel(tmp_path / "pairs") == (ARABIC, ENGLISH)


def test_quoted_speech_in_a_plain_tsv_keeps_its_marks(saved):
    assert read_parallel(saved("pairs", 'نعم\t"Yes"\nلا\tNo\n'))[1] == ['"Yes"', "No"]


@pytest.mark.parametrize(("row", "found"), [("a b", "1 column"), ("a\tb\tc", "3 columns")])
def test_a_row_that_is_not_a_pair(saved, row, found):
    with pytest.raises(MorphembError, match=f"line 2: {found}"):
        read_parallel(saved("pairs", f"a\tb\n{row}\n"))


def test_swapped_sides():
    read_parallel(ARABIC, ENGLISH, languages=("ar", "en"))
    read_parallel(ENGLISH, ARABIC, languages=("en", "ar"))
    read_parallel(["Ayn AlmfAtyH"], ENGLISH[:1], languages=("ar", "en"), any_script=True)
    with pytest.raises(MorphembError, match=r"swapped.*--src-lang en --tgt-lang ar"):
        read_parallel(ENGLISH, ARABIC, languages=("ar", "en"), any_script=True)


def test_length_bounds_are_inclusive_and_apply_to_both_sides():
    source, target = [5, 4, 10, 10, 7, 0], [10, 7, 11, 5, 7, 3]
    assert within_length(source, target, 10, 5).tolist() == [True, False, False, True, True, False]
    assert within_length(source, target, max_ratio=1.75).tolist() == [False, True, True, False, True, False]


@pytest.mark.parametrize("bounds", [{"max_length": 3, "min_length": 4}, {"min_length": -1}, {"max_ratio": 0.5}])
def test_impossible_bounds(bounds):
    with pytest.raises(MorphembError):
        within_length([1], [1], **bounds)


AR_EN = ("ar", "en")
PAIRS = (["الباب مفتوح.", "أحب الشاي."], ["The door is open.", "I like tea."])


def test_one_file_in_any_spelling(saved, tmp_path, monkeypatch):
    path = saved("pairs.tsv", "".join(f"{a}\t{b}\n" for a, b in zip(*PAIRS, strict=True)))
    (tmp_path / "link").symlink_to(path)
    monkeypatch.chdir(tmp_path)
    for other in ("./pairs.tsv", path, "link"):
        assert read_parallel("pairs.tsv", other) == PAIRS


@pytest.mark.parametrize(
    "table",
    [
        "The door is open.\tالباب مفتوح.\tnote 1\nI like tea.\tأحب الشاي.\tnote 2\n",
        "English\tالعربية\nThe door is open.\tالباب مفتوح.\n\t\n\nI like tea.\tأحب الشاي.\n",
        "My corpus,,\n,,\nid,ar,en\n1,الباب مفتوح.,The door is open.\n,,\n2,أحب الشاي.,I like tea.\n",
        "My corpus\n\nالباب مفتوح.;The door is open.\nأحب الشاي.;I like tea.\n",
        "Exported:,today\nBy:,me\n\nالجملة,الترجمة\nالباب مفتوح.,The door is open.\nأحب الشاي.,I like tea.\n",
        "row,text,\nid,arabic,english\n1,الباب مفتوح.,The door is open.\n2,أحب الشاي.,I like tea.\n",
        "ar,en\nالباب مفتوح.,The door is open.\n\ufeffar,en\nأحب الشاي.,I like tea.\n",
        ",0,1\n0,الباب مفتوح.,The door is open.\n1,أحب الشاي.,I like tea.\n",
        "fr,en,ar\nLa porte est ouverte.,The door is open.,الباب مفتوح.\nJ'aime le thé.,I like tea.,أحب الشاي.\n",
        '{"translation": {"en": "The door is open.", "ar": "الباب مفتوح."}}\n'
        '{"translation": {"ar": "أحب الشاي.", "en": "I like tea."}}\n',
    ],
    ids=range(10),
)
def test_columns_are_found_by_language(saved, table):
    assert read_parallel(saved("pairs", table), languages=AR_EN) == PAIRS
    assert read_parallel(saved("pairs.tsv", table), languages=("en", "ar")) == PAIRS[::-1]


def test_columns_that_language_does_not_tell_apart(saved):
    path = saved("pairs", "Open it.\tافتحه.\tOuvre le.\nI like tea.\tأحب الشاي.\tJ'aime le thé.\n")
    with pytest.raises(MorphembError, match=r"1 \('Open it.'\), 3 .*--tgt-column 1"):
        read_parallel(path, languages=AR_EN)
    assert read_parallel(path, languages=AR_EN, target_column=1).target == ["Open it.", "I like tea."]
    assert read_parallel(path, source_column="3", target_column=1).source == ["Ouvre le.", "J'aime le thé."]
    with pytest.raises(MorphembError, match="Both sides"):
        read_parallel(path, source_column=1, target_column=1)
    two = saved("two", "target\tsource\nOpen it.\tOuvre le.\n")
    assert read_parallel(two, languages=("fr", "en")) == (["Ouvre le."], ["Open it."])


def test_two_tables_with_a_side_each(saved):
    paths = [saved(f"{n}.csv", f"id,text\n1,{side[0]}\n2,{side[1]}\n") for n, side in enumerate(PAIRS)]
    assert read_parallel(*paths, languages=AR_EN) == read_parallel(*paths, column="text") == PAIRS


def test_columns_leave_plain_files_as_they_are(saved):
    paths = [saved(str(number), "\n".join(side)) for number, side in enumerate(PAIRS)]
    assert read_parallel(*paths, source_column=2, target_column="english") == PAIRS


def test_each_side_has_its_own_encoding(saved):
    source, target = saved("ar", "الباب\n", "cp1256"), saved("en", "the “door”\n")
    with pytest.raises(MorphembError, match="en is in UTF-8"):
        read_parallel(source, target, encoding="windows-1256")
    assert read_parallel(source, target, encoding={source: "windows-1256"}) == (["الباب"], ["the “door”"])


@pytest.mark.parametrize(
    "given",
    [
        lambda a, b: (a, b),
        lambda a, b: ((a, b),),
        lambda a, b: ([a, b],),
        lambda a, b: (list(zip(a, b, strict=True)),),
        lambda a, b: (zip(a, b, strict=True),),
        lambda a, b: (np.array([a, b]).T,),
        lambda a, b: (pd.Series(a, index=[1, 0]), np.array(b)),
        lambda a, b: (Sentences(a), iter(b)),
        lambda a, b: (pd.DataFrame({"english": b, "id": [1, 2], "arabic": a}),),
        lambda a, b: ({"x": a, "y": b},),
    ],
)
def test_pairs_in_memory(given):
    assert read_parallel(*given(*PAIRS), languages=AR_EN) == PAIRS


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ((PAIRS[0], [PAIRS[1][0], None]), "Item 1 of the dev target is missing"),
        ((PAIRS[0], PAIRS[1][:1]), "dev source has 2 lines but the dev target has 1"),
        ((["الباب مفتوح.", "أحب الشاي.", "نعم"],), "a source and a target"),
        ((Sentences(PAIRS[0]),), "a source and a target"),
        ((PAIRS[1], PAIRS[1]), "almost no letters of the language ar in the dev source"),
    ],
    ids=range(5),
)
def test_what_is_not_parallel_text(given, message):
    with pytest.raises(MorphembError, match=message):
        read_parallel(*given, languages=AR_EN, role="dev")
