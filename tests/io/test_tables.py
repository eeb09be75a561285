import random

import pytest

from morphemb.io.lines import read_lines
from morphemb.io.tables import parse_number, parse_table
from morphemb.runtime.errors import MorphembError

ROWS = [["كتاب", "قلم", "7.5"], ["it's", "'tis", "3"], ["بيت", "دار", "9.25"], ["a", "b", "0.5"], ["c", "d", "1.5"]]
HEADER = ["one", "two", "score"]


def lines(rows, separator):
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.fixture
def read(tmp_path):
    def read(text, saved_as="utf-8"):
        (tmp_path / "table").unlink(missing_ok=True)  # overwriting would wait for the disk
        (tmp_path / "table").write_bytes(text.encode(saved_as))
        return parse_table(read_lines(tmp_path / "table"), "table")

    return read


def cells(table):
    return [row.cells for row in table.rows]


@pytest.mark.parametrize("separator", ["\t", ",", ";", ":", " ", "|", ", ", "   ", " \t", "،", "؛ "])
@pytest.mark.parametrize("header", [None, HEADER])
@pytest.mark.parametrize("title", ["", "Pairs\n", "My pairs, as of May: final list\n\n", "# A comment\n\n"])
def test_separators_headers_and_titles(read, separator, header, title):
    table = read(title + lines([header, *ROWS] if header else ROWS, separator))
    assert (table.header, cells(table), table.numeric_columns) == (header, ROWS, [2])


@pytest.mark.parametrize("separator", ["\t", ";", ":", " "])
def test_decimal_commas(read, separator):
    table = read(lines(ROWS, separator).replace(".", ","))
    assert [parse_number(row[2]) for row in cells(table)] == [7.5, 3, 9.25, 0.5, 1.5]


@pytest.mark.parametrize("separator", ["\t", ",", ";", " "])
def test_quoted_cells(read, separator):
    rows = [["في البيت", "a, b; c", "1,5"], *ROWS]
    assert cells(read(lines([[f'"{cell}"' for cell in row] for row in rows], separator))) == rows


def test_bare_quotes_and_hashes_are_cells_between_tabs(read):
    rows = [["0", "#", "#"], ["0", '"', '"'], ["1", "x", '"'], ["1", ",", ":"]]
    assert cells(read("sent\tword\tlemma\n" + lines(rows, "\t"))) == rows
    assert cells(read("# #\n## ##\na b\n")) == [["#", "#"], ["##", "##"], ["a", "b"]]


def test_a_quoted_cell_between_tabs_may_hold_line_breaks(read):
    table = read('"a\nb"\t"c\n""d"""\t1\n"e\tf\t2\n' + lines(ROWS, "\t"))
    assert table.rows[:2] == [(1, ["a\nb", 'c\n"d"', "1"]), (4, ['"e', "f", "2"])]


def test_phrases_in_every_row_do_not_make_spaces_the_separator(read):
    assert cells(read("a b\tc, d\ne f\tg, h\n")) == [["a b", "c, d"], ["e f", "g, h"]]


def test_spreadsheet_leftovers_and_line_numbers(read):
    table = read('a;b;1;\r\n;;;\r\n\r\n\u200fc ;"d\r\ne";2;\r\nf;g;3;\r\nh;i;4;\r\nj;k;5;\r\nl;;;\r\n', "utf-16")
    assert table.rows[:3] == [(1, ["a", "b", "1"]), (4, ["c", "d\ne", "2"]), (6, ["f", "g", "3"])]
    assert table.rows[-1].cells == ["l", "", ""]


def test_a_commented_header_names_the_columns(read):
    table = read("# Title\n# Word 1\tWord 2\tHuman (mean)\n" + lines(ROWS, "\t"))
    assert table.chosen_columns("word 2, 3", [2], "") == [1, 2]


def test_a_header_without_numbers_is_told_by_its_names(read):
    pairs = [["عربي", "arabic"], ["source", "english"], ["مصدر", "source"]]
    assert cells(read(lines(pairs, ","))) == pairs
    table = read("Exported,today\n\nArabic,English\n" + lines(pairs, ","))
    assert (table.header, cells(table)) == (["Arabic", "English"], pairs)


def test_a_faulty_first_row_is_not_taken_for_a_title(read):
    assert cells(read("x\ty\n" + lines(ROWS, "\t")))[0] == ["x", "y", ""]
    for separator in "\t ":
        assert cells(read(lines([["x", "y", "z", "1.5"], *ROWS], separator)))[0] == ["x", "y", "z", "1.5"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n \n", "no rows"),
        ("one\ntwo\n", "separator"),
        ("word,lemma\n", "a header and no rows"),
        ('a,b\n"c,d\ne,f\ng,h\n', "line 2: a cell opens a quote"),
        ("a,b\n" + "x" * 200_000, "line 2: a row may have"),
    ],
    ids=["empty", "one column", "header only", "open quote", "long row"],
)
def test_bad_tables(read, text, message):
    with pytest.raises(MorphembError, match=message):
        read(text)


def test_numbers():
    typed = ["٧٫٥", "7,5", "75e-1", "\u22127.5", "nan", "inf", "1_0", ""]
    assert [parse_number(cell) for cell in typed] == [7.5, 7.5, 7.5, -7.5, None, None, None, None]


def test_any_text_is_read_or_gives_our_error(read):
    generator = random.Random(0)
    tables = 0
    for _ in range(1500):
        text = "".join(generator.choices([*'ab12ك,،;:\t "#.\r\xa0', "\n", "\n", "# a"], k=generator.randrange(30)))
        try:
            table = read(text)
        except MorphembError:
            continue
        tables += 1
        assert all(len(row.cells) >= table.width > 0 for row in table.rows)
    assert tables > 300
