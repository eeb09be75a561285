import csv

import pytest

from morphemb.io.parallel import check_languages, read_parallel, within_length
from morphemb.runtime.errors import MorphembError

ARABIC = ["أين المفاتيح؟", "", 'قال "نعم" لي', "شكرا"]
ENGLISH = ["Where are the keys?", "(applause)", '"Yes," he said', "Thanks"]


@pytest.fixture
def saved(tmp_path):
    def save(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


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


@pytest.mark.parametrize(("row", "found"), [("a b", "no tab"), ("a\tb\tc", "3 columns")])
def test_a_row_that_is_not_a_pair(saved, row, found):
    with pytest.raises(MorphembError, match=f"line 2: {found}"):
        read_parallel(saved("pairs", f"a\tb\n{row}\n"))


def test_swapped_sides():
    check_languages(ARABIC, ENGLISH, "ar", "en")
    check_languages(ENGLISH, ARABIC, "en", "ar")
    check_languages(["Ayn AlmfAtyH"], ENGLISH, "ar", "en")
    with pytest.raises(MorphembError, match=r"swapped.*--src-lang en --tgt-lang ar"):
        check_languages(ENGLISH, ARABIC, "ar", "en")


def test_length_bounds_are_inclusive_and_apply_to_both_sides():
    source, target = [5, 4, 10, 10, 7, 0], [10, 7, 11, 5, 7, 3]
    assert within_length(source, target, 10, 5).tolist() == [True, False, False, True, True, False]
    assert within_length(source, target, max_ratio=1.75).tolist() == [False, True, True, False, True, False]


@pytest.mark.parametrize("bounds", [{"max_length": 3, "min_length": 4}, {"min_length": -1}, {"max_ratio": 0.5}])
def test_impossible_bounds(bounds):
    with pytest.raises(MorphembError):
        within_length([1], [1], **bounds)
