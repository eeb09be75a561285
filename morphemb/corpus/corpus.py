"""The encoded corpus, and the checks that make its arrays safe to index with."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from morphemb.runtime.storage import StrPath, damaged, load_array, read_manifest, read_strings, reading_artefact
from morphemb.text.pipeline import Pipeline

KIND = "corpus"
FORMAT_VERSION = 1

_CHUNK = 1 << 22


def checksum(path: Path) -> int:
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


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Text as ids of entries, where an entry is a (word, lemma) pair.

    Words, lemmas and entries are each ordered by falling count, then by first appearance. With no analyser, a word
    is its own lemma. Line i, blank or not, is `tokens[sentence_starts[i]:sentence_starts[i + 1]]`.
    """

    folder: Path
    pipeline: Pipeline
    tag: str | None
    digest: int  # of all its files
    words: list[str]
    word_counts: np.ndarray
    lemmas: list[str]
    lemma_counts: np.ndarray
    lemma_roots: list[str]
    entry_words: np.ndarray
    entry_lemmas: np.ndarray
    entry_counts: np.ndarray
    entry_analyzed: np.ndarray
    tokens: np.ndarray
    sentence_starts: np.ndarray

    @classmethod
    def load(cls, folder: StrPath) -> "Corpus":
        folder = Path(folder)
        manifest = read_manifest(folder, KIND, FORMAT_VERSION)
        with reading_artefact(folder):
            sums = dict(manifest["crc32"])
            for path in folder.iterdir():
                if path.name in sums and checksum(path) != sums[path.name]:
                    raise damaged(path, "it has changed since it was written")
            pipeline, tag = Pipeline.load(folder, manifest["pipeline"]), manifest["tag"]
            same = (folder / "lemmas.txt").read_bytes() == (folder / "words.txt").read_bytes()

        words = read_strings(folder / "words.txt")
        lemmas = words if same else read_strings(folder / "lemmas.txt")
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
            word_counts=_totals(folder / "entry_words.npy", entry_words, counts, len(words)),
            lemmas=lemmas,
            lemma_counts=_totals(folder / "entry_lemmas.npy", entry_lemmas, counts, len(lemmas)),
            lemma_roots=read_strings(folder / "lemma_roots.txt", len(lemmas)),
            entry_words=entry_words,
            entry_lemmas=entry_lemmas,
            entry_counts=counts,
            entry_analyzed=load_array(folder / "entry_analyzed.npy", np.bool_, counts.shape),
            tokens=tokens,
            sentence_starts=starts,
        )

    def __len__(self) -> int:
        return len(self.sentence_starts) - 1

    def __repr__(self) -> str:
        return f"<Corpus: {len(self):,} sentences, {len(self.tokens):,} tokens, {len(self.words):,} words>"

    def sentences(self, lemmas: bool = False) -> Iterator[list[str]]:
        """Each line's words, or their lemmas."""
        strings, ids = (self.lemmas, self.entry_lemmas) if lemmas else (self.words, self.entry_words)
        by_entry = np.array(strings, object)[ids]
        for line in range(len(self)):
            yield by_entry[self.tokens[self.sentence_starts[line] : self.sentence_starts[line + 1]]].tolist()
