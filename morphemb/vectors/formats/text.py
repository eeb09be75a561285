"""word2vec's text format (.vec): a line `words dim`, then a word and its values a line. GloVe's has no first line."""

import re
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from morphemb.io.lines import read_lines
from morphemb.io.tables import parse_number
from morphemb.runtime.errors import MorphembError
from morphemb.vectors.formats.contents import MAX_DIM, MAX_WORD_BYTES, FileContents, VectorFile
from morphemb.vectors.settings import MAX_WORDS

# word2vec_morph adds a third number, the width of its word part.
HEADER = r"[ \t]*(\d{1,18})[ \t]+(\d{1,18})(?:[ \t]+\d{1,18})?[ \t\r]*"

_CHECKED_WORDS = 1000
_BATCH_VALUES = 1 << 16
# Numba takes as long to start as NumPy takes to parse about this many values.
_KERNEL_VALUES = 6_000_000
# Only ASCII spaces and tabs separate fields: a no-break space belongs to its word.
_FIELD = re.compile(r"[^ \t]+")

_Line = tuple[int, str]


def read_text(source: VectorFile, header: bool | None) -> FileContents:
    """`header` says whether the first line gives the sizes; None lets the file tell."""
    numbered = enumerate(read_lines(source.path, source.encoding, source.unicode_errors), 1)
    lines: Iterator[_Line] = (line for line in numbered if line[1] and not line[1].isspace())
    top = list(islice(lines, 2))
    has_column_names = not header and len(top) == 2 and _names_columns(top[0][1], top[1][1])
    top = top[has_column_names:]
    declared, dim = _sizes(source, top, header)
    lines = chain(top[declared is not None :], lines)
    wanted = min(source.limit, declared or MAX_WORDS)

    words: list[str] = []
    values = bytearray()
    batch_rows = max(1, _BATCH_VALUES // dim)
    while batch := list(islice(lines, min(batch_rows, wanted - len(words)))):
        is_large = (wanted if declared else 2 * len(words)) * dim >= _KERNEL_VALUES
        batch_words, rows = _parse_regular(batch, dim, is_large) or _parse_irregular(source, batch, dim, lines)
        words += batch_words
        values += rows.data
    if declared and len(words) < wanted:
        raise source.truncated(f"it declares {declared:,} words and holds {len(words):,}")
    if len(words) == (declared or MAX_WORDS) and (extra := next(lines, None)):
        cause = "that its first line declares. Correct that line" if declared else "allowed. Use --limit"
        raise _line_error(source, extra[0], f"there are more words than the {len(words):,} {cause}.")
    if not declared:
        _check_word_column(source, words[:_CHECKED_WORDS], has_column_names)
    matrix = np.frombuffer(values, np.float32).reshape(-1, dim)
    return FileContents(words, matrix, settings={"format": "vec" if declared else "glove"})


def _line_error(source: VectorFile, number: int, problem: str) -> MorphembError:
    return MorphembError(f"{source.name}, line {number}: {problem}")


def _sizes(source: VectorFile, top: list[_Line], header: bool | None) -> tuple[int | None, int]:
    """Return the number of words, if the file declares it, and the dimension."""
    if not top:
        raise source.error("it is empty.")
    number, first = top[0]
    sizes = re.fullmatch(HEADER, first)
    if header and not sizes:
        raise _line_error(source, number, "expected the numbers of words and dimensions. Without them, it is GloVe.")
    if sizes and header is not False:
        source.check_declared("words", int(sizes[1]), MAX_WORDS)
        source.check_declared("dimensions", int(sizes[2]), MAX_DIM)
        return int(sizes[1]), int(sizes[2])
    fields = _fields(first, MAX_DIM + 2)
    dim = next((count for count, field in enumerate(fields[:0:-1]) if not _is_value(field)), len(fields) - 1)
    if dim < 1:
        expected = "a word and then only its numbers, separated by spaces or tabs and without quotes"
        raise _line_error(source, number, f"expected {expected}, not {first[:40]!r}. Are these vectors?")
    source.check_declared("dimensions", dim, MAX_DIM)
    return None, dim


def _names_columns(first: str, second: str) -> bool:
    """Whether the first line heads the columns of a table, with names or with their numbers, as pandas does."""
    sizes = re.fullmatch(HEADER, first)
    names, fields = _fields(first, MAX_DIM + 2), _fields(second, MAX_DIM + 2)
    if (sizes and int(sizes[1])) or len(fields) < 3 or not all(map(_is_value, fields[1:])):
        return False
    # The column of words may have no name.
    corner, names = (names[0], names[1:]) if len(names) == len(fields) else ("", names)
    if len(names) != len(fields) - 1:
        return False
    # A small file's first vector may be 1 2 3 too, but its word is then an ordinary one.
    counts_up = names in _countings(len(names)) and corner.casefold() in ("", "0", "word", "token")
    return counts_up or not any(map(_is_value, names))


def _countings(length: int) -> list[list[str]]:
    return [[str(number) for number in range(start, start + length)] for start in (0, 1)]


def _fields(line: str, most: int) -> list[str]:
    return [field[0] for field in islice(_FIELD.finditer(line), most)]


def _check_word_column(source: VectorFile, words: list[str], has_column_names: bool) -> None:
    """Whole numbers can be words, as in vectors of items or of a graph's nodes, but not if they only number rows."""
    row_numbers = _countings(len(words))
    are_ids = all(map(str.isdigit, words)) and len(set(words)) == len(words)
    if all(map(_is_value, words)) and (not are_ids or (has_column_names and words in row_numbers)):
        raise source.error(
            f"its lines begin with numbers such as {words[0][:40]}, so it has no column of words. "
            "Put each word before its values, as in: paste words.tsv vectors.tsv"
        )
    if len(words) > 1 and [word.partition(" ")[0] for word in words if " " in word] in row_numbers:
        raise source.error("its first column numbers the rows. Remove it, so that each line begins with its word.")


def _is_value(field: str) -> bool:
    return parse_number(field) is not None or field.lower().lstrip("+-") in ("nan", "inf", "infinity")


def _parse_regular(batch: list[_Line], dim: int, is_large: bool) -> tuple[list[str], np.ndarray] | None:
    """Parse lines as programs write them: a word, a space and plain numbers. None if any line is otherwise."""
    words, _, numbers = zip(*[line.partition(" ") for _, line in batch], strict=True)
    if not all(words) or "\t" in "".join(words) or not numbers[0].strip():
        return None
    if is_large:
        from morphemb.kernels.decimals import parse_rows

        rows = np.empty((len(batch), dim), np.float32)
        text = np.frombuffer("\n".join([*numbers, ""]).encode(), np.uint8)
        return (list(words), rows) if parse_rows(text, rows) else None
    try:
        rows = np.loadtxt(numbers, np.float32, comments=None, ndmin=2)
    except ValueError:
        return None
    return (list(words), rows) if rows.shape == (len(batch), dim) else None


def _parse_irregular(
    source: VectorFile, batch: list[_Line], dim: int, following: Iterator[_Line]
) -> tuple[list[str], np.ndarray]:
    """Parse line by line, allowing tabs, decimal commas and words with spaces, or say what is wrong."""
    words = []
    rows = np.empty((len(batch), dim), np.float32)
    for row, (number, line) in zip(rows, batch, strict=True):
        fields = _fields(line, dim + MAX_WORD_BYTES)
        word, numbers = fields[:-dim], fields[-dim:]
        # A line that starts with a space and holds only the values is the vector of the empty word.
        is_short = len(fields) < dim + (not line.startswith(" "))
        if (is_short or not _is_value(fields[-1])) and number == batch[-1][0] and next(following, None) is None:
            raise source.truncated(f"line {number:,}, its last, stops before the end of its {dim:,} values")
        if is_short or (len(word) > 1 and _is_value(word[-1])):
            problem = f"{fields[0][:40]!r} has {len(fields) - 1:,} values, not {dim:,} as the first line says or has."
            raise _line_error(source, number, problem)
        try:
            with np.errstate(over="ignore"):
                row[:] = [float(value.replace(",", ".").replace("\N{MINUS SIGN}", "-")) for value in numbers]
        except ValueError:
            wrong = next((value for value in numbers if not _is_value(value)), numbers[0])
            raise _line_error(source, number, f"{wrong[:40]!r} is not a number.") from None
        words.append(" ".join(word))
    return words, rows
