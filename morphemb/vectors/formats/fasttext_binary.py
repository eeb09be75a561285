"""fastText's .bin: its settings, the dictionary, the input rows (words, then buckets) and the output rows."""

import io
import struct
from typing import BinaryIO, NamedTuple, cast

import numpy as np

from morphemb.io.lines import open_binary
from morphemb.vectors.data import VectorData
from morphemb.vectors.formats.contents import (
    MAX_DIM,
    MAX_WORD_BYTES,
    FileContents,
    VectorFile,
    first_unusable_row,
)
from morphemb.vectors.ngrams import MAX_BUCKETS, MAX_NGRAM_LENGTH
from morphemb.vectors.rows import row_blocks
from morphemb.vectors.settings import MAX_WORDS
from morphemb.vectors.tables import NgramTable, TrainingRows

MAGIC = struct.pack("<i", 793712314)

_VERSION = 12
_NEGATIVE_SAMPLING = 2
_SKIPGRAM, _SUPERVISED = 2, 3
_ARGUMENTS = "<12id"
_END_OF_LINE = "</s>"  # the one word that fastText gives no n-grams
_ENTRY_TAIL = struct.Struct("<xqb")  # after a word: NUL, its count, and 1 for a label


class _FastTextArguments(NamedTuple):
    dim: int
    window: int
    epochs: int
    min_count: int
    negative: int
    word_ngrams: int
    loss: int
    model: int
    buckets: int
    min_n: int
    max_n: int
    lr_update_rate: int
    sample: float


class _BinaryReader:
    def __init__(self, source: VectorFile, stream: BinaryIO) -> None:
        self.source = source
        self.stream = cast(io.BufferedReader, stream)
        self.section = "header"
        # Files from before 2017 have no magic number, version, pruning or quantisation.
        self.has_magic = self.stream.peek(4).startswith(MAGIC)

    def fill(self, buffer: bytearray | np.ndarray) -> None:
        if self.stream.readinto(memoryview(cast(bytes, buffer))) < memoryview(cast(bytes, buffer)).nbytes:
            raise self.source.truncated(f"it ends in its {self.section}")

    def unpack(self, layout: str) -> tuple[int, ...]:
        self.fill(data := bytearray(struct.calcsize(layout)))
        return struct.unpack(layout, data)

    def arguments(self) -> _FastTextArguments:
        version = self.unpack("<2i")[1] if self.has_magic else 0
        if version > _VERSION:
            raise self.source.error(f"it has version {version} of fastText's format; morphemb reads up to {_VERSION}.")
        arguments = _FastTextArguments._make(self.unpack(_ARGUMENTS))
        self.source.check_declared("dimensions", arguments.dim, MAX_DIM)
        self.source.check_declared("buckets", arguments.buckets, MAX_BUCKETS, 0)
        for length in (arguments.min_n, arguments.max_n):
            self.source.check_declared("characters in an n-gram", length, MAX_NGRAM_LENGTH, 0)
        if not 0 <= arguments.sample < float("inf"):
            raise self.source.error("its settings are damaged.")
        # Classifiers ignored their n-gram settings until version 12.
        return arguments._replace(max_n=0) if version == 11 and arguments.model == _SUPERVISED else arguments

    def dictionary(self) -> tuple[list[bytes], list[int]]:
        """The words and their counts. A classifier's labels, which follow them, are left out."""
        self.section = "dictionary"
        entries, size, _, _ = self.unpack("<3iq")
        self.source.check_declared("dictionary entries", entries, MAX_WORDS)
        self.source.check_declared("words", size, entries)
        if self.has_magic and self.unpack("<q")[0] >= 0:
            raise self.quantised()
        words, counts = [], []
        for _ in range(entries):
            words.append(self.word())
            counts.append(self.unpack(_ENTRY_TAIL.format)[0])
        return words[:size], counts[:size]

    def word(self) -> bytes:
        word = b""
        while (end := (ahead := self.stream.peek(1)).find(b"\0")) < 0 and len(word) <= MAX_WORD_BYTES:
            if not ahead:
                raise self.source.truncated("it ends in its dictionary")
            word += self.stream.read(len(ahead))
        if len(word) + end >= MAX_WORD_BYTES:
            raise self.source.error(f"a word is over {MAX_WORD_BYTES:,} bytes long, so the file is damaged.")
        return word + self.stream.read(end)

    def quantised(self) -> Exception:
        return self.source.error("it is a quantised model (.ftz). Import the .bin or .vec that it was made from.")

    def start_matrix(self, section: str, rows: int | None, dim: int) -> int:
        self.section = section
        if self.has_magic and self.unpack("<b")[0]:
            raise self.quantised()
        shape = self.unpack("<2q")
        if shape[1] != dim or rows not in (None, shape[0]) or not 0 <= shape[0] <= MAX_WORDS + MAX_BUCKETS:
            raise self.source.error(f"its {section} has the shape {shape}, which its header rules out: it is damaged.")
        return shape[0]

    def rows(self, count: int, kept: int, dim: int) -> np.ndarray:
        """The first `kept` of the next `count` rows."""
        matrix = self.source.reserve(kept, dim)
        self.fill(matrix)
        skipped = np.broadcast_to(np.float32(0), (count - kept, dim))
        for block in row_blocks(skipped):
            self.fill(np.empty_like(skipped[block], order="C"))
        return matrix

    def ngrams(self, arguments: _FastTextArguments) -> NgramTable | None:
        """Only the buckets that are not zero are kept, and only they take up memory."""
        if arguments.buckets == 0 or arguments.max_n < max(arguments.min_n, 1):
            self.rows(arguments.buckets, 0, arguments.dim)
            return None
        matrix = self.source.reserve(arguments.buckets, arguments.dim)
        ids, kept = [], 0
        for buckets in row_blocks(matrix):
            block = matrix[kept : kept + buckets.stop - buckets.start]
            self.fill(block)
            used = np.arange(len(block)) if block[:, 0].all() else np.flatnonzero(block.view(np.uint32).max(axis=1))
            if len(used) < len(block):
                block[: len(used)] = block[used]
            if first_unusable_row(block[: len(used)]) is not None:
                raise self.source.error("its n-gram rows hold NaN, infinite or huge values.")
            ids.append((used + buckets.start).astype(np.int32))
            kept += len(used)
        return NgramTable(arguments.min_n, arguments.max_n, arguments.buckets, np.concatenate(ids), matrix[:kept])


def read_fasttext_binary(source: VectorFile) -> FileContents:
    with open_binary(source.path) as stream:
        reader = _BinaryReader(source, stream)
        arguments = reader.arguments()
        spellings, counts = reader.dictionary()
        size, kept, dim = len(spellings), min(len(spellings), source.limit), arguments.dim
        reader.start_matrix("input matrix", size + arguments.buckets, dim)
        word_rows = reader.rows(size, kept, dim)
        ngrams = reader.ngrams(arguments)
        # With any other objective, the output rows belong to labels or to the nodes of a tree.
        resumable = arguments.loss == _NEGATIVE_SAMPLING and arguments.model != _SUPERVISED
        outputs = reader.start_matrix("output matrix", size if resumable else None, dim)
        output_rows = reader.rows(outputs, kept if resumable else 0, dim)

    words = source.decode(spellings[:kept])
    matrix = word_rows
    if ngrams is not None:
        with np.errstate(over="ignore", invalid="ignore"):
            matrix, lengths = _ngram_sums(ngrams, words)
            matrix += word_rows
            matrix /= lengths
    settings = arguments._asdict()
    for name in ("word_ngrams", "loss", "model", "lr_update_rate"):
        del settings[name]
    training = TrainingRows(word_rows, output_rows) if resumable else None
    return FileContents(words, matrix, np.maximum(counts[:kept], 0), ngrams, training, "fasttext", settings)


def keeps_ngrams(vectors: VectorData) -> bool:
    """Whether fastText composes unseen words as this model does, so that its n-grams belong in a .bin."""
    return vectors.ngrams is not None and vectors.model == "fasttext"


def write_fasttext_binary(file: BinaryIO, vectors: VectorData, words: list[bytes]) -> None:
    ngrams = vectors.ngrams if keeps_ngrams(vectors) else None
    buckets, min_n, max_n = (ngrams.buckets, ngrams.min_n, ngrams.max_n) if ngrams else (0, 0, 0)
    recorded = [int(_setting(vectors, name, 5)) for name in ("window", "epochs", "min_count", "negative")]
    arguments = [vectors.dim, *recorded, 1, _NEGATIVE_SAMPLING, _SKIPGRAM, buckets, min_n, max_n, 100]
    file.write(MAGIC + struct.pack("<i", _VERSION))
    file.write(struct.pack(_ARGUMENTS, *arguments, _setting(vectors, "sample", 1e-4)))

    counts = np.maximum(vectors.counts, 1).tolist()
    file.write(struct.pack("<3i2q", len(words), len(words), 0, min(sum(counts), 2**63 - 1), -1))
    file.write(b"".join([word + _ENTRY_TAIL.pack(count, 0) for word, count in zip(words, counts, strict=True)]))

    file.write(struct.pack("<b2q", 0, len(words) + buckets, vectors.dim))
    for rows in row_blocks(vectors.matrix):
        file.write(np.ascontiguousarray(input_rows(vectors, ngrams, rows), "<f4").data)
    if ngrams:
        _write_scattered(file, buckets, ngrams.bucket_ids, ngrams.matrix)

    file.write(struct.pack("<b2q", 0, len(words), vectors.dim))
    outputs = vectors.matrix[:0]
    if vectors.training is not None and vectors.training.output_rows.shape == vectors.matrix.shape:
        outputs = vectors.training.output_rows
    _write_scattered(file, len(words), np.arange(len(outputs)), outputs)


def _setting(vectors: VectorData, name: str, default: float) -> float:
    """These only describe the training, so fastText's default stands in where a model records none that fits."""
    value = vectors.settings.get(name)
    return value if isinstance(value, int | float) and 0 <= value < 2**31 else default


def _ngram_sums(ngrams: NgramTable, words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The sum of each word's n-gram rows, and a column of how many rows its mean has with its own."""
    sums, counts = ngrams.sums(words)
    if _END_OF_LINE in words:
        sums[words.index(_END_OF_LINE)] = counts[words.index(_END_OF_LINE)] = 0
    return sums, (counts + 1).astype(np.float32)[:, None]


def input_rows(vectors: VectorData, ngrams: NgramTable | None, rows: slice) -> np.ndarray:
    """The rows from which fastText will compose the model's final vectors."""
    if ngrams is None:
        return vectors.matrix[rows]
    if vectors.training is not None and _END_OF_LINE not in vectors.words[rows]:
        return vectors.training.word_rows[rows]
    sums, lengths = _ngram_sums(ngrams, vectors.words[rows])
    return np.asarray(vectors.matrix[rows] * lengths - sums)


def _write_scattered(file: BinaryIO, height: int, ids: np.ndarray, matrix: np.ndarray) -> None:
    """Write `height` rows, of which those at the sorted `ids` come from the matrix and the rest are zeros."""
    for rows in row_blocks(np.broadcast_to(np.float32(0), (height, matrix.shape[1]))):
        first, last = ids.searchsorted(np.array([rows.start, rows.stop], ids.dtype))
        block = matrix[first:last]
        if len(block) < rows.stop - rows.start:
            block = np.zeros((rows.stop - rows.start, matrix.shape[1]), np.float32)
            block[ids[first:last] - rows.start] = matrix[first:last]
        file.write(np.ascontiguousarray(block, "<f4").data)
