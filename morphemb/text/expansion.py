"""The bulk form of a Pipeline's output: distinct strings as lists of distinct entries."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Generic, TypeVar

import numpy as np

Key = TypeVar("Key", bound=Hashable)


class Numbering(Generic[Key]):
    """Gives each distinct key a number, in order of first appearance."""

    def __init__(self) -> None:
        self._numbers: defaultdict[Key, int] = defaultdict(count().__next__)

    def number(self, keys: Iterable[Key]) -> np.ndarray:
        return np.fromiter(map(self._numbers.__getitem__, keys), np.int32)

    def keys(self) -> list[Key]:
        return list(self._numbers)


@dataclass(frozen=True)
class Ragged:
    """Row i is ids[offsets[i]:offsets[i + 1]]."""

    offsets: np.ndarray
    ids: np.ndarray

    @classmethod
    def from_lengths(cls, lengths: np.ndarray, ids: np.ndarray) -> "Ragged":
        return cls(np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]), ids)

    def through(self, rows: "Ragged") -> "Ragged":
        """Replace each id by that row of `rows`."""
        lengths = np.diff(rows.offsets)[self.ids]
        ends = np.concatenate([[0], np.cumsum(lengths)])
        positions = np.arange(ends[-1]) + np.repeat(rows.offsets[self.ids] - ends[:-1], lengths)
        return Ragged(ends[self.offsets], rows.ids[positions])

    def keeping(self, kept: np.ndarray) -> "Ragged":
        """Drop the ids for which `kept` is false, and renumber the rest."""
        stays = kept[self.ids]
        ends = np.concatenate([[0], np.cumsum(stays)])
        return Ragged(ends[self.offsets], (np.cumsum(kept, dtype=np.int32) - 1)[self.ids[stays]])


def tokens_per_line(text: str) -> np.ndarray:
    """For a text whose only whitespace is spaces and line feeds."""
    codes = np.frombuffer(f"\n{text}\n".encode("utf-32-le", "surrogatepass"), np.uint32)
    line_feeds = codes == 10
    blank = line_feeds | (codes == 32)
    token_starts = np.flatnonzero(blank[:-1] > blank[1:])
    return np.diff(np.searchsorted(token_starts, np.flatnonzero(line_feeds)))


def number_tokens(texts: Iterable[str]) -> tuple[Ragged, list[str]]:
    """Each line of the texts as a row of token numbers, and the distinct tokens."""
    numbering: Numbering[str] = Numbering()
    lengths, ids = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)]
    for text in texts:
        lengths.append(tokens_per_line(text))
        ids.append(numbering.number(text.split()))
    return Ragged.from_lengths(np.concatenate(lengths), np.concatenate(ids)), numbering.keys()


def chunks(strings: Sequence[str], size: int = 20_000) -> Iterable[Sequence[str]]:
    """Pieces small enough for their text to stay in the cache over several passes."""
    return (strings[start : start + size] for start in range(0, len(strings), size))
