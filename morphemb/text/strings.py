"""A table of distinct strings, on the scanning kernels."""

import secrets
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from morphemb.kernels import scan
from morphemb.kernels.scan import COUNT, FIRST_SEEN, HEADER_WORDS, ID_AND_LENGTH, LOW_HALF, PADDING_BYTES
from morphemb.runtime.errors import MorphembError
from morphemb.text.expansion import chunks

# Few enough that room for "all are new" stays small; enough that a thread seldom waits for Python's lock.
_INTERNED_AT_ONCE = 1 << 18
_EXTRACTED_AT_ONCE = 1 << 14


def _with_room(array: np.ndarray, used: int, needed: int) -> np.ndarray:
    if needed <= len(array):
        return array
    larger = np.empty(2 * needed, array.dtype)
    larger[:used] = array[:used]
    return larger


def gather(ids: np.ndarray, runs: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each id's run of values, joined, and the length reached at each line end."""
    line_ends = np.empty(len(ids), np.int64)
    # Pages that are never written cost nothing, so the first guess is generous.
    length = 32 * len(ids) // values.itemsize
    while True:
        output = np.empty(length, values.dtype)
        length, lines = scan.gather_runs(ids, runs, values, output, line_ends)
        if length <= len(output):
            return output[:length], line_ends[:lines]


class StringTable:
    """Numbers whitespace-separated strings as they come. Id 0 is the line end. For one thread at a time."""

    def __init__(self) -> None:
        self._slots = np.zeros(16, np.int64)
        self._arena = np.empty(1, np.int64)
        self._records = np.empty(0, np.int64)
        self._spans = np.empty(0, np.int64)
        self._size, self._used = 0, 1  # position 0 marks an empty slot
        self._seed = secrets.randbits(63)  # no result depends on it, and no text can be made to collide
        self.add(b"\n", place=-1)
        self._arena[self._records[0] + COUNT] = 0

    def __len__(self) -> int:
        return self._size

    def add(self, data: bytes, place: int = 0) -> np.ndarray:
        """The ids of the strings and line ends in valid UTF-8. The first is seen at `place`, the next one later."""
        text = np.full(len(data) + PADDING_BYTES, ord(" "), np.uint8)
        text[: len(data)] = np.frombuffer(data, np.uint8)
        self._spans = _with_room(self._spans, 0, len(text))
        spans = self._spans[: scan.split_strings(text, self._spans)]
        ids = np.empty(len(spans), np.int32)
        for start in range(0, len(spans), _INTERNED_AT_ONCE):
            batch = slice(start, start + _INTERNED_AT_ONCE)
            self._reserve(len(ids[batch]), len(text))
            table = self._slots, self._arena, self._records, self._size, self._used, self._seed
            self._size, self._used = scan.intern_strings(text, spans[batch], *table, place + start, ids[batch])
        return ids

    def _reserve(self, strings: int, text_bytes: int) -> None:
        words = self._used + strings * (HEADER_WORDS + 1) + text_bytes // 8
        if words > LOW_HALF:
            raise MorphembError("The text has more than 32 GB of distinct strings. Is it really text?")
        self._arena = _with_room(self._arena, self._used, words)
        self._records = _with_room(self._records, self._size, self._size + strings)
        if 2 * (self._size + strings) > len(self._slots):
            slots = np.zeros(1 << (2 * (self._size + strings)).bit_length(), np.int64)
            scan.rehash(self._slots, slots)
            self._slots = slots

    def _header(self, field: int) -> np.ndarray:
        values: np.ndarray = self._arena[self._records[: self._size] + field]
        return values

    @property
    def counts(self) -> np.ndarray:
        return self._header(COUNT)

    @property
    def first_seen(self) -> np.ndarray:
        return self._header(FIRST_SEEN)

    def texts(self, ids: np.ndarray) -> Iterator[bytes]:
        """The strings with these ids, each followed by a space, in pieces that stay in the cache."""
        for start in range(0, len(ids), _EXTRACTED_AT_ONCE):
            records = self._records[ids[start : start + _EXTRACTED_AT_ONCE]]
            starts = 8 * (records + HEADER_WORDS)
            runs = np.stack([starts, starts + (self._arena[records + ID_AND_LENGTH] & LOW_HALF) + 1], axis=1)
            yield gather(np.arange(len(runs), dtype=np.int32), runs, self._arena.view(np.uint8))[0].tobytes()

    def strings(self, ids: np.ndarray) -> list[str]:
        strings: list[str] = []
        for text in self.texts(ids):
            strings += text[:-1].decode().split(" ")
        return strings

    def absorb(self, other: "StringTable") -> np.ndarray:
        """Add the other table's strings and counts; return the id here of each of its ids."""
        never = np.iinfo(np.int64).max // 2
        texts = chain([b"\n"], other.texts(np.arange(1, len(other))))
        ids = np.concatenate([self.add(text, place=never) for text in texts])
        records = self._records[ids]
        self._arena[records + COUNT] += other.counts - 1
        self._arena[records + FIRST_SEEN] = np.minimum(self._arena[records + FIRST_SEEN], other.first_seen)
        return ids


def number_strings(strings: Sequence[str]) -> tuple[np.ndarray, StringTable]:
    """An id for each string, equal for equal strings, and the table that turns ids back into strings."""
    table = StringTable()
    ids = np.concatenate([table.add(" ".join(chunk).encode()) for chunk in chunks(strings)])
    if len(ids) != len(strings) or not ids.all():
        odd = next(string for string in strings if string.split() != [string])
        raise MorphembError(f"The analyser gave {odd!r}, but a word or lemma must be one token.")
    return ids, table
