"""A list of distinct words that can be searched without first being indexed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import repeat

import numpy as np

# Splitting and indexing a stored list takes about as long as this many scans of its bytes.
_SCANS_BEFORE_INDEXING = 30
_LINE_FEED = ord("\n")


class Vocabulary:
    """Words with their rows. `aliases` are further spellings, each with a word's row.

    A stored vocabulary stays as its bytes, one word a line, until it has been queried often enough to repay an index.
    That makes opening a model to look up a few words several times as fast.
    """

    def __init__(self, words: list[str] | bytes, aliases: Mapping[str, int] | None = None) -> None:
        self.aliases = aliases or {}
        self._lines = b"\n" + words if isinstance(words, bytes) else b""
        self._scans_left = _SCANS_BEFORE_INDEXING if self._lines else 0
        if not isinstance(words, bytes):
            self.words = words
        # The row of a word or alias, or None. It is an attribute so that it can become a dictionary's own method.
        self.row: Callable[[str], int | None] = self._scan

    @classmethod
    def of(cls, words: list[str] | Vocabulary) -> Vocabulary:
        return words if isinstance(words, Vocabulary) else cls(words)

    def __len__(self) -> int:
        return len(self._line_feeds) - 1 if self._lines else len(self.words)

    def __contains__(self, word: str) -> bool:
        return self.row(word) is not None

    @cached_property
    def words(self) -> list[str]:
        return self._lines[1:-1].decode(errors="replace").split("\n") if len(self) else []

    @cached_property
    def index(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def rows(self, words: Sequence[str]) -> np.ndarray:
        """The row of each word or alias, or -1."""
        if len(words) <= self._scans_left:
            return np.array([-1 if (row := self.row(word)) is None else row for word in words], np.int64)
        return np.fromiter(map(self._with_aliases.get, words, repeat(-1)), np.int64, len(words))

    def spell(self, rows: list[int]) -> list[str]:
        if "words" in vars(self):
            return [self.words[row] for row in rows]
        ends = self._line_feeds
        return [self._lines[ends[row] + 1 : ends[row + 1]].decode(errors="replace") for row in rows]

    @cached_property
    def _line_feeds(self) -> np.ndarray:
        return np.flatnonzero(np.frombuffer(self._lines, np.uint8) == _LINE_FEED)

    @cached_property
    def _with_aliases(self) -> dict[str, int]:
        rows = {**self.aliases, **self.index} if self.aliases else self.index
        self.row, self._scans_left = rows.get, 0
        return rows

    def _scan(self, word: str) -> int | None:
        if self._scans_left == 0:
            return self._with_aliases.get(word)
        self._scans_left -= 1
        at = -1 if "\n" in word else self._lines.find(f"\n{word}\n".encode(errors="surrogatepass"))
        return self.aliases.get(word) if at < 0 else int(self._line_feeds.searchsorted(at))
