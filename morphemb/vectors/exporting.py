"""Write Vectors in other tools' formats."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
import orjson

from morphemb.io.compression import open_for_writing
from morphemb.io.options import FileKeywords
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.outputs import staged_file, staged_folder
from morphemb.runtime.storage import StrPath
from morphemb.vectors.data import VectorData
from morphemb.vectors.formats import fasttext_binary
from morphemb.vectors.formats.contents import first_unusable_row
from morphemb.vectors.lookup import VectorLookup
from morphemb.vectors.rows import row_blocks
from morphemb.vectors.sentences import SentenceEncoder
from morphemb.vectors.settings import ExportFormat, ExportSettings, FileFormat
from morphemb.vectors.spellings import with_written_forms

_ENDS_A_WORD = re.compile(r"[ \t\n\r\0]")


def default_format(path: StrPath) -> FileFormat:
    if ".bin" in [suffix.lower() for suffix in Path(path).suffixes[-2:]]:
        raise MorphembError("Two formats end in .bin. Give --format word2vec-bin or --format fasttext-bin.")
    return "vec"


def export_vectors(
    vectors: VectorLookup,
    path: StrPath,
    settings: ExportSettings,
    force: bool,
    spellings_from: StrPath | Iterable[StrPath] | None,
    reading: FileKeywords,
) -> int:
    """Write a file, compressed if its name ends in .gz, .bz2 or .xz, or a folder. Returns how many words it holds."""
    format = cast(ExportFormat, settings.format or default_format(path))
    spellings = settings.spellings or spellings_from is not None
    if (row := first_unusable_row(vectors.matrix)) is not None:
        raise MorphembError(f"The vector of {vectors.words[row]!r} holds NaN or infinity, so the model is damaged.")
    if format == "sentence-transformers":
        # Imported here, as it needs libraries that are slow to load.
        from morphemb.vectors.formats.sentence_transformers import check_exportable, write_static_model

        check_exportable(vectors.pipeline)
        rows_of = partial(SentenceEncoder(vectors).static_rows, hashed_dim=settings.hashed_dim)
        size = 4 * len(vectors) * (vectors.dim + settings.hashed_dim)
        with staged_folder(path, force, kind=format, size=size) as staging:
            return write_static_model(staging, vectors, rows_of)
    texts = [spellings_from] if isinstance(spellings_from, str | PathLike) else list(spellings_from or ())
    with staged_file(path, force, inputs=texts) as staging, open_for_writing(staging, Path(path).suffix) as file:
        written = with_written_forms(vectors, _batches(texts, vectors.pipeline.lang, reading)) if spellings else vectors
        _write_file(file, written, format)
    return len(written)


def _batches(texts: list[StrPath], lang: str, reading: FileKeywords) -> Iterator[list[str]]:
    from morphemb.io.reading import read_batches

    # An encoding of None, unlike none at all, makes errors advise --encoding.
    options: FileKeywords = {"encoding": None, **reading}
    return chain.from_iterable(read_batches(text, lang=lang, **options) for text in texts)


def _write_file(file: BinaryIO, vectors: VectorData, format: FileFormat) -> None:
    words = [word.encode() for word in vectors.words]
    if format == "fasttext-bin":
        fasttext_binary.write_fasttext_binary(file, vectors, words)
        return
    _check_words(vectors.words, format)
    if format != "glove":
        file.write(b"%d %d\n" % vectors.matrix.shape)
    write_rows = _write_binary_rows if format == "word2vec-bin" else _write_text_rows
    for rows in row_blocks(vectors.matrix):
        write_rows(file, words[rows], np.ascontiguousarray(vectors.matrix[rows], "<f4"))


def _check_words(words: list[str], format: FileFormat) -> None:
    if all(words) and not _ENDS_A_WORD.search("".join(words)):
        return
    word = next(word for word in words if not word or _ENDS_A_WORD.search(word))
    raise MorphembError(
        f"The word {word!r} cannot be written as {format}, where a space, tab or line end ends a word. "
        "Use --format fasttext-bin, which keeps it."
    )


def _write_text_rows(file: BinaryIO, words: list[bytes], rows: np.ndarray) -> None:
    """Each value gets the fewest digits that read back as the same float32."""
    text = orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY).replace(b",", b" ")
    file.write(b"".join([b"%b %b\n" % line for line in zip(words, text[2:-2].split(b"] ["), strict=True)]))


def _write_binary_rows(file: BinaryIO, words: list[bytes], rows: np.ndarray) -> None:
    parts = [b" ", b" ", b"", b"\n"] * len(words)
    parts[0::4] = words
    parts[2::4] = rows.view(f"V{rows[0].nbytes}").ravel().tolist()
    file.write(b"".join(parts))
