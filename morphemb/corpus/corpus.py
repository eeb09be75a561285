"""The encoded corpus, and the checks that make its arrays safe to index with."""

import io
import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.outputs import read_consistently
from morphemb.runtime.storage import (
    StrPath,
    damaged,
    load_array,
    read_manifest,
    reading_artefact,
    stored_text,
)
from morphemb.text.pipeline import Pipeline

KIND = "corpus"
FORMAT_VERSION = 1
# An optional file. Each line has a word, a space and its spelling.
SPELLINGS = "spellings.txt"

_CHUNK = 1 << 22


def checksum(path: Path) -> int:
    if path.suffix == ".txt":
        return zlib.crc32(stored_text(path))
    value = 0
    with path.open("rb") as stream:
        while chunk := stream.read(1 << 20):
            value = zlib.crc32(chunk, value)
    return value


def _overlapping_chunks(path: Path, dtype: DTypeLike, length: int) -> Iterator[np.ndarray]:
    """Each is mapped afresh, so that checking a long array does not leave it all resident."""
    for start in range(0, length, _CHUNK):
        yield load_array(path, dtype, (length,))[start : start + _CHUNK + 1]


def _check_ids(path: Path, length: int, limit: int) -> None:
    # As unsigned numbers, negative ids are too large as well.
    if any(chunk.view(np.uint32).max() >= limit for chunk in _overlapping_chunks(path, np.int32, length)):
        raise damaged(path, f"it has an id outside 0 to {limit - 1:,}")


def _check_counts(path: Path, counts: np.ndarray, tokens: int) -> None:
    if not len(counts) or counts[0] > tokens or counts[-1] < 1 or (counts[1:] > counts[:-1]).any():
        raise damaged(path, "its counts are not positive and falling")
    if counts.sum() != tokens:
        raise damaged(path, f"its counts add up to {counts.sum():,}, not to the {tokens:,} tokens")


def _totals(path: Path, entry_ids: np.ndarray, entry_counts: np.ndarray, size: int) -> np.ndarray:
    _check_ids(path, len(entry_ids), size)
    totals = np.zeros(size, np.int64)
    np.add.at(totals, entry_ids, entry_counts)
    _check_counts(path, totals, int(entry_counts.sum()))
    return totals


def _check_sentences(path: Path, starts: np.ndarray, tokens: int) -> None:
    chunks = _overlapping_chunks(path, np.int64, len(starts))
    if len(starts) < 2 or starts[0] != 0 or starts[-1] != tokens or any((c[1:] < c[:-1]).any() for c in chunks):
        raise damaged(path, f"its positions do not rise from 0 to {tokens:,}")


class _StoredStrings:
    """A file's lines, held as UTF-8 until they are wanted: Python's strings take seven times the memory."""

    def __init__(self, path: Path, count: int | None = None) -> None:
        self.text = stored_text(path)
        with reading_artefact(path):
            self.count = self.text.decode().count("\n")
        if count not in (None, self.count):
            raise damaged(path, f"it has {self.count:,} lines, not {count:,}")

    def first(self, count: int) -> list[str]:
        return self.text[: sum(map(len, islice(io.BytesIO(self.text), count)))].decode().split("\n")[:-1]

    @cached_property
    def all(self) -> list[str]:
        return self.text.decode().split("\n")[:-1]


class _ListField:
    """A required dataclass field that may be given _StoredStrings, and is always read as a list."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, instance: object, value: list[str] | _StoredStrings) -> None:
        vars(instance)[self._name] = value

    def __get__(self, instance: object, owner: type) -> list[str]:
        if instance is None:
            raise AttributeError(self._name)  # which tells dataclasses that there is no default
        value: list[str] | _StoredStrings = vars(instance)[self._name]
        return value if isinstance(value, list) else value.all


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Corpus:
    """Text as ids of entries, where an entry is a (word, lemma) pair.

    Words, lemmas and entries are each ordered by falling count, then by first appearance. With no analyser, a word
    is its own lemma. Line i, blank or not, is `tokens[sentence_starts[i]:sentence_starts[i + 1]]`.
    """

    folder: Path
    pipeline: Pipeline
    tag: str | None
    digest: int  # of all its files
    words: _ListField = _ListField()
    word_counts: np.ndarray
    lemmas: _ListField = _ListField()
    lemma_counts: np.ndarray
    lemma_roots: _ListField = _ListField()
    entry_words: np.ndarray
    entry_lemmas: np.ndarray
    entry_counts: np.ndarray
    entry_analyzed: np.ndarray
    tokens: np.ndarray
    sentence_starts: np.ndarray
    _spellings: str
    _location: Path  # `folder`, wherever the working directory is later

    @classmethod
    def load(cls, folder: StrPath) -> "Corpus":
        return read_consistently(folder, lambda: cls._read(Path(folder)))

    @classmethod
    def _read(cls, folder: Path) -> "Corpus":
        manifest = read_manifest(folder, KIND, FORMAT_VERSION)
        with reading_artefact(folder):
            sums = dict(manifest["crc32"])
            for path in folder.iterdir():
                if path.name in sums and checksum(path) != sums[path.name]:
                    raise damaged(path, "it has changed since it was written")
            pipeline, tag = Pipeline.load(folder, manifest["pipeline"]), manifest["tag"]
            spellings = stored_text(folder / SPELLINGS).decode() if SPELLINGS in sums else ""

        words, lemmas = _StoredStrings(folder / "words.txt"), _StoredStrings(folder / "lemmas.txt")
        lemmas = words if lemmas.text == words.text else lemmas
        tokens = load_array(folder / "tokens.npy", np.int32, (None,))
        counts = load_array(folder / "entry_counts.npy", np.int64, (None,))
        entry_words = load_array(folder / "entry_words.npy", np.int32, counts.shape)
        entry_lemmas = load_array(folder / "entry_lemmas.npy", np.int32, counts.shape)
        starts = load_array(folder / "sentence_starts.npy", np.int64, (None,))
        _check_counts(folder / "entry_counts.npy", counts, len(tokens))
        _check_ids(folder / "tokens.npy", len(tokens), len(counts))
        _check_sentences(folder / "sentence_starts.npy", starts, len(tokens))
        return cls(
            folder=folder,
            pipeline=pipeline,
            digest=zlib.crc32(repr(sorted(sums.items())).encode()),
            tag=None if tag is None else str(tag),
            words=words,
            word_counts=_totals(folder / "entry_words.npy", entry_words, counts, words.count),
            lemmas=lemmas,
            lemma_counts=_totals(folder / "entry_lemmas.npy", entry_lemmas, counts, lemmas.count),
            lemma_roots=_StoredStrings(folder / "lemma_roots.txt", lemmas.count),
            entry_words=entry_words,
            entry_lemmas=entry_lemmas,
            entry_counts=counts,
            entry_analyzed=load_array(folder / "entry_analyzed.npy", np.bool_, counts.shape),
            tokens=tokens,
            sentence_starts=starts,
            _spellings=spellings,
            _location=folder.absolute(),
        )

    def first_words(self, count: int) -> list[str]:
        """`words[:count]`, without making strings of the rest."""
        words: list[str] | _StoredStrings = vars(self)["words"]
        return words[:count] if isinstance(words, list) else words.first(count)

    def spellings_of(self, words: list[str]) -> list[str]:
        """As in `spellings`, for these words only."""
        written = dict(zip(words, words, strict=True))
        pairs = re.finditer(r"(\S+) (\S+)", self._spellings)
        written.update((pair[1], pair[2]) for pair in pairs if pair[1] in written)
        return list(map(written.__getitem__, words))

    @cached_property
    def respellings(self) -> dict[str, str]:
        """The commonest spelling of each word for which that is not the word itself."""
        strings = self._spellings.split()
        return dict(zip(strings[0::2], strings[1::2], strict=False))

    @cached_property
    def spellings(self) -> list[str]:
        """How each of `words` is most often written, in its case and with its hamzas, but without diacritics."""
        return self.spellings_of(self.words) if self._spellings else self.words

    def with_respellings(self, respellings: Mapping[str, str]) -> "Corpus":
        return replace(self, _spellings=" ".join(chain.from_iterable(respellings.items())))

    def close(self) -> None:
        """Let go of the mapped files, so that Windows can delete them. The corpus is of no use afterwards."""
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        vars(self).update({name: np.empty(0, array.dtype) for name, array in arrays.items() if array.base is not None})

    def __reduce__(self) -> tuple[object, ...]:
        """A pickle names the folder, so that workers map the same files and none gets a copy of the text."""
        return _reopen, (self._location, self.digest)

    def __copy__(self) -> "Corpus":
        return replace(self)

    def __deepcopy__(self, memo: object) -> "Corpus":
        return replace(self, words=self.words[:], lemmas=self.lemmas[:], lemma_roots=self.lemma_roots[:])

    def __len__(self) -> int:
        return len(self.sentence_starts) - 1

    def __repr__(self) -> str:
        return f"<Corpus: {len(self):,} sentences, {len(self.tokens):,} tokens, {len(self.word_counts):,} words>"

    def sentences(self, lemmas: bool = False) -> Iterator[list[str]]:
        """Each line's words, or their lemmas."""
        strings, ids = (self.lemmas, self.entry_lemmas) if lemmas else (self.words, self.entry_words)
        by_entry = np.array(strings, object)[ids]
        for line in range(len(self)):
            yield by_entry[self.tokens[self.sentence_starts[line] : self.sentence_starts[line + 1]]].tolist()


def _reopen(folder: Path, digest: int) -> Corpus:
    corpus = Corpus.load(folder)
    if corpus.digest != digest:
        raise MorphembError(f"The corpus in {folder} has been replaced since it was pickled. Load it again.")
    return corpus
