"""Finding a word's row, and a row's word."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress, repeat
from typing import Any

import numpy as np

from morphemb.runtime.errors import MorphembError

# Splitting and indexing a stored list takes about as long as this many searches of its bytes.
_SEARCHES_BEFORE_INDEXING = 30
# Decoding one line on its own takes about as long as decoding this many with all the rest.
_READ_COST = 10


class StoredLines:
    """The lines of a UTF-8 file, which can be searched and read without decoding all of them."""

    def __init__(self, data: bytes) -> None:
        self._data = b"\n" + data
        self._line_feeds = np.flatnonzero(np.frombuffer(self._data, np.uint8) == ord("\n"))

    def __len__(self) -> int:
        return len(self._line_feeds) - 1

    def __getitem__(self, number: int) -> str:
        return self._data[self._line_feeds[number] + 1 : self._line_feeds[number + 1]].decode(errors="replace")

    def find(self, line: str) -> int | None:
        at = -1 if "\n" in line else self._data.find(f"\n{line}\n".encode(errors="surrogatepass"))
        return None if at < 0 else int(self._line_feeds.searchsorted(at))

    def decode(self) -> list[str]:
        return self._data.decode(errors="replace").split("\n")[1:-1]


class _RowsBySpelling(dict[str, int]):
    """Lists the words, and also answers for their spellings, since those are what a search returns."""

    def __init__(self, rows: Iterable[tuple[str, int]], spelled: dict[str, int]) -> None:
        super().__init__(rows)
        self._spelled = spelled

    # With __missing__ in its place, pandas' Series.map would raise on an unknown word, where a dict gives NaN.
    def __getitem__(self, word: str) -> int:
        return self._spelled[word] if word in self._spelled else dict.__getitem__(self, word)

    def __contains__(self, word: object) -> bool:
        return word in self._spelled or dict.__contains__(self, word)

    def get(self, word: str, default: Any = None) -> Any:
        return dict.get(self, word, self._spelled.get(word, default))


class WordIndex:
    """Distinct words in the order of their rows.

    A word's spelling is how it is shown, as المستشفى is for the normalised المستشفي. An alias is any other string that
    stands for a word. Both lead to the word's row.

    Stored lists are searched as bytes until they have been queried often enough to repay a dictionary, which makes
    opening a model to look up a few words several times as fast. Either way gives the same answers, so threads that
    race to build the dictionary need no lock.
    """

    def __init__(
        self,
        words: list[str] | StoredLines,
        spellings: list[str] | StoredLines | None = None,
        aliases: Mapping[str, int] | None = None,
    ) -> None:
        """`spellings` has an item for each word, which is empty where the word is its own spelling."""
        self._words, self._spellings, self.aliases = words, spellings, aliases or {}
        self._searches_left = _SEARCHES_BEFORE_INDEXING if isinstance(words, StoredLines) else 0
        self._reads_left = len(words) // _READ_COST
        # An attribute, so that it can become the dictionary's own method.
        self.row: Callable[[str], int | None] = self._search

    @classmethod
    def of(cls, words: "list[str] | WordIndex") -> "WordIndex":
        return words if isinstance(words, WordIndex) else cls(words)

    def with_spellings(self, spellings: Sequence[str]) -> "WordIndex":
        """A spelling that is another word, or an earlier word's spelling, is left out: it leads to that other row."""
        if len(spellings) != len(self):
            raise MorphembError(f"There are {len(spellings):,} spellings for {len(self):,} words.")
        taken = {*self.words, *self.aliases}
        kept = [""] * len(self)
        for row, spelling in enumerate(spellings):
            if spelling not in taken and spelling.split() == [spelling]:
                taken.add(spelling)
                kept[row] = spelling
        return WordIndex(self.words, kept if any(kept) else None, self.aliases)

    def where(self, is_kept: np.ndarray) -> "WordIndex":
        """Only the words at which `is_kept` is true, with their spellings and aliases."""
        kept, rows = is_kept.tolist(), (np.cumsum(is_kept) - 1).tolist()
        spellings = list(compress(self.differing_spellings or (), kept))
        aliases = {alias: rows[row] for alias, row in self.aliases.items() if kept[row]}
        return WordIndex(list(compress(self.words, kept)), spellings if any(spellings) else None, aliases)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._words, self._spellings, self.aliases)

    def __len__(self) -> int:
        return len(self._words)

    def __contains__(self, word: str) -> bool:
        return self.row(word) is not None

    @cached_property
    def words(self) -> list[str]:
        return _as_list(self._words)

    @cached_property
    def differing_spellings(self) -> list[str] | None:
        """The spellings as the constructor takes them."""
        return None if self._spellings is None else _as_list(self._spellings)

    @cached_property
    def spellings(self) -> list[str]:
        if self.differing_spellings is None:
            return self.words
        return [spelling or word for spelling, word in zip(self.differing_spellings, self.words, strict=True)]

    @cached_property
    def index(self) -> dict[str, int]:
        rows = zip(self.words, range(len(self)), strict=True)
        return dict(rows) if self._spellings is None else _RowsBySpelling(rows, self._spelled_rows())

    def token(self, word: str) -> str | None:
        """The word that a spelling stands for. A word or an alias stands for itself, and anything else gives None."""
        row = self.row(word)
        if row is None or self._spellings is None or not self._spellings[row]:
            return None if row is None else word
        return self._words[row] if word == self._spellings[row] else word

    def rows(self, words: Sequence[str]) -> np.ndarray:
        """The row of each word, spelling or alias, or -1."""
        if len(words) <= self._searches_left:
            return np.array([-1 if (row := self.row(word)) is None else row for word in words], np.int64)
        return np.fromiter(map(self._all_rows.get, words, repeat(-1)), np.int64, len(words))

    def words_at(self, rows: Sequence[int], written: bool = False) -> list[str]:
        """The rows' words, or with `written` their spellings."""
        self._reads_left -= len(rows)
        if self._reads_left <= 0:
            return list(map((self.spellings if written else self.words).__getitem__, rows))
        spellings = self._spellings if written else None
        return [(spellings and spellings[row]) or self._words[row] for row in rows]

    def _spelled_rows(self) -> dict[str, int]:
        return {spelling: row for row, spelling in enumerate(self.differing_spellings or ()) if spelling}

    @cached_property
    def _all_rows(self) -> dict[str, int]:
        if self.aliases or self._spellings is not None:
            rows = {**self.aliases, **self._spelled_rows()}
            rows.update(zip(self.words, range(len(self)), strict=True))
        else:
            rows = self.index
        self._words, self._spellings = self.words, self.differing_spellings
        self.row, self._searches_left = rows.get, 0
        return rows

    def _search(self, word: str) -> int | None:
        words, spellings = self._words, self._spellings
        if self._searches_left <= 0 or isinstance(words, list) or isinstance(spellings, list):
            return self._all_rows.get(word)
        self._searches_left -= 1
        row = words.find(word)
        if row is None and word and spellings is not None:
            row = spellings.find(word)
        return self.aliases.get(word) if row is None else row


def _as_list(strings: list[str] | StoredLines) -> list[str]:
    return strings.decode() if isinstance(strings, StoredLines) else strings
