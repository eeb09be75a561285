"""Read other tools' vector files as Vectors."""

import re
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Unpack

import numpy as np

from morphemb.io.encodings import Encoding, check_encoding
from morphemb.io.lines import STANDARD_INPUT, open_binary
from morphemb.languages.registry import guess_language
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.settings import check_names
from morphemb.runtime.storage import StrPath
from morphemb.text.pipeline import Pipeline
from morphemb.text.settings import PipelineKeywords, PipelineSettings
from morphemb.vectors.formats.contents import (
    MAX_DIM,
    MAX_WORD_BYTES,
    FileContents,
    VectorFile,
    first_unusable_row,
)
from morphemb.vectors.formats.fasttext_binary import MAGIC, read_fasttext_binary
from morphemb.vectors.formats.text import HEADER, read_text
from morphemb.vectors.formats.word2vec_binary import read_word2vec_binary
from morphemb.vectors.settings import MAX_WORDS, FileFormat, ImportSettings, UnicodeErrors
from morphemb.vectors.tables import TrainingRows
from morphemb.vectors.vectors import Vectors
from morphemb.vectors.word_index import WordIndex

_WORDS_THAT_TELL_THE_LANGUAGE = 1000
_PICKLE_OR_NPY = re.compile(rb"\x80[\x02-\x05]|\x93NUMPY")
_OLD_FASTTEXT = re.compile(rb"(?:..\0\0){8}", re.DOTALL)  # it starts with eight small int32 settings
_NOT_PRINTABLE = re.compile(rb"[^ -~\t\r\n]")
_TEXT_RECORD = re.compile(rb"[^\0-\x08\n]*[ \t][-+]?\d+[.,]\d{3,}(?:[eE][-+]?\d+)?[ \t\r]*(?:\n|\Z)")


def import_vectors(
    path: StrPath,
    format: FileFormat | None = None,
    *,
    pipeline: Pipeline | None = None,
    limit: int | None = None,
    encoding: Encoding = None,
    unicode_errors: UnicodeErrors = "strict",
    **settings: Unpack[PipelineKeywords],
) -> Vectors:
    """Read word2vec text or binary, GloVe or fastText .bin, plain or compressed; the content tells which.

    Words are kept, and found, as the file spells them. Other queries go through `pipeline`, or through one with the
    given `settings`, and by default stay as they are typed. `limit` keeps only the file's first words. Of a
    repeated word, the first vector is kept.
    """
    limit = ImportSettings(format, limit, unicode_errors).limit
    if not isinstance(path, str | PathLike):
        raise MorphembError(f"import_vectors takes the name of a file, not {type(path).__name__}.")
    if pipeline is not None and settings:
        raise MorphembError(f"Give a pipeline or its settings ({', '.join(settings)}), not both.")
    check_names(settings, PipelineSettings)
    check_encoding(encoding)
    source = VectorFile(path, limit or MAX_WORDS, encoding, unicode_errors)
    contents = _read(source, format)
    _check(source, contents)
    if len(set(contents.words)) < len(contents.words):
        contents = _without_repeats(contents)
    language = guess_language(contents.words[:_WORDS_THAT_TELL_THE_LANGUAGE]).code
    if settings:
        # Settings that only some languages have stand for the default language, as they do everywhere else.
        if not settings.keys() & {"lang", "normalize", "scheme", "analyzer"}:
            settings["lang"] = language
        pipeline = Pipeline(**settings)
    return Vectors(
        WordIndex(contents.words, aliases=None if pipeline is None else _aliases(contents.words, pipeline)),
        np.zeros(len(contents.words), np.int64) if contents.counts is None else contents.counts,
        contents.matrix,
        pipeline=pipeline or Pipeline(lang=language, normalize="none", pretokenized=True),
        model=contents.model,
        settings=contents.settings,
        ngrams=contents.ngrams,
        training=contents.training,
    )


def _read(source: VectorFile, format: FileFormat | None) -> FileContents:
    format = format or _binary_format(source)
    if format not in ("fasttext-bin", "word2vec-bin"):
        return read_text(source, header=None if format is None else format == "vec")
    contents = read_fasttext_binary(source) if format == "fasttext-bin" else read_word2vec_binary(source)
    return replace(contents, settings={"format": format, **contents.settings})


def _binary_format(source: VectorFile) -> FileFormat | None:
    """Which binary format the file has, or None for text."""
    path = Path(source.path)
    # A missing file and a folder are reported when they are opened.
    if str(path) == STANDARD_INPUT or (path.exists() and not path.is_file() and not path.is_dir()):
        raise source.error("a pipe can be read only once, so name its format with --format.")
    with open_binary(source.path) as stream:
        first = stream.readline(100)
        sizes = re.fullmatch(HEADER.encode() + b"\n", first)
        dim = min(int(sizes[2]), MAX_DIM) if sizes else 0
        record = stream.read(MAX_WORD_BYTES + 32 * dim)
    if first.startswith(MAGIC) or _OLD_FASTTEXT.match(first + record):
        return "fasttext-bin"
    if _PICKLE_OR_NPY.match(first):
        raise source.error(
            "this is a pickle or .npy file, such as gensim's save() writes, and opening a pickle can run any code. "
            "In gensim, call save_word2vec_format() and import that file."
        )
    if not sizes or _is_text_record(record, dim):
        return None
    return "word2vec-bin" if _NOT_PRINTABLE.search(record.partition(b" ")[2][: 4 * dim]) else None


def _is_text_record(record: bytes, dim: int) -> bool:
    fields = record.lstrip().partition(b"\n")[0].split()
    is_numeric = len(fields) > dim and re.fullmatch(rb"[-+.,\deE]+", b"".join(fields[-dim:]))
    return bool(is_numeric or _TEXT_RECORD.match(record))


def _check(source: VectorFile, contents: FileContents) -> None:
    if (row := first_unusable_row(contents.matrix)) is not None:
        raise source.error(f"the vector of {contents.words[row][:40]!r} holds NaN, infinite or huge values.")
    if max(map(len, contents.words)) > MAX_WORD_BYTES:
        raise source.error(f"the word {max(contents.words, key=len)[:40]!r}... is over {MAX_WORD_BYTES:,} bytes long.")
    if "\n" in (joined := "".join(contents.words)) or "\0" in joined:
        word = next(word for word in contents.words if "\n" in word or "\0" in word)
        raise source.error(f"the word {word[:40]!r} holds a line feed or NUL, so the file is damaged.")


def _without_repeats(contents: FileContents) -> FileContents:
    first_rows: dict[str, int] = {}
    for row, word in enumerate(contents.words):
        first_rows.setdefault(word, row)
    rows, training = np.array(list(first_rows.values())), contents.training
    return replace(
        contents,
        words=list(first_rows),
        matrix=contents.matrix[rows],
        counts=None if contents.counts is None else contents.counts[rows],
        training=None if training is None else TrainingRows(training.word_rows[rows], training.output_rows[rows]),
        settings={**contents.settings, "repeated_words": len(contents.words) - len(rows)},
    )


def _aliases(words: list[str], pipeline: Pipeline) -> dict[str, int]:
    """Point each token that the Pipeline makes of a whole word, and that the file lacks, at the first such word."""
    known = set(words)
    aliases: dict[str, int] = {}
    for row, tokens in enumerate(pipeline.tokenize_lines(words)):
        if len(tokens) == 1 and tokens[0] not in known:
            aliases.setdefault(tokens[0], row)
    return aliases
