"""word2vec's binary format: a line `words dim`, then each word, a space, its float32 values and maybe a line feed."""

import re
from typing import BinaryIO

import numpy as np

from morphemb.io.lines import open_binary
from morphemb.vectors.formats.contents import MAX_DIM, MAX_WORD_BYTES, FileContents, VectorFile
from morphemb.vectors.formats.text import HEADER
from morphemb.vectors.settings import MAX_WORDS

_BLOCK_BYTES = 1 << 19


def read_word2vec_binary(source: VectorFile) -> FileContents:
    with open_binary(source.path) as stream:
        sizes = re.fullmatch(HEADER.encode() + b"\n?", stream.readline(100))
        if not sizes:
            raise source.error("it does not start with the numbers of words and dimensions, as word2vec's files do.")
        declared, dim = int(sizes[1]), int(sizes[2])
        source.check_declared("words", declared, MAX_WORDS)
        source.check_declared("dimensions", dim, MAX_DIM)
        matrix = source.reserve(min(declared, source.limit), dim)
        words, rest = _read_records(source, stream, matrix, declared)
        if len(words) == declared and (rest + stream.read(100)).strip():
            raise source.error(f"it goes on after the {declared:,} words that it declares, so it is damaged.")
    return FileContents(source.decode(words), matrix)


def _read_records(source: VectorFile, stream: BinaryIO, matrix: np.ndarray, declared: int) -> tuple[list[bytes], bytes]:
    """Fill the matrix, and return its words and the bytes that were read past the last one."""
    row_bytes = matrix[0].nbytes
    record = re.compile(rb"\n?+([^ ]{0,%d}+) (.{%d})" % (MAX_WORD_BYTES, row_bytes), re.DOTALL)
    output = matrix.data.cast("B")
    words: list[bytes] = []
    data = b""
    while len(words) < len(matrix):
        if len(data) > MAX_WORD_BYTES + row_bytes + 2:
            raise source.error(
                f"word {len(words) + 1:,} is over {MAX_WORD_BYTES:,} bytes long, so the file is damaged."
            )
        block = stream.read(_BLOCK_BYTES)
        if not block:
            raise source.truncated(f"it declares {declared:,} words and holds {len(words):,}")
        data += block
        at, filled, rows = 0, len(words), []
        for _ in range(len(matrix) - filled):
            if not (match := record.match(data, at)):
                break
            words.append(match[1])
            rows.append(match[2])
            at = match.end()
        output[filled * row_bytes : len(words) * row_bytes] = b"".join(rows)
        data = data[at:]
    return words, data
