"""The candidate analyses of many words as rows of numbers, and the best path through a text's rows."""

import threading
import time
import unicodedata
from array import array
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import compress
from operator import not_
from typing import Any
from zlib import crc32

import numpy as np

from morphemb.context.features import LEXEME_FACTORS, tag_keys
from morphemb.context.model import WeightTable
from morphemb.kernels import viterbi
from morphemb.kernels.viterbi import LEXEME, MOST_CANDIDATES, ROW_WIDTH, SCORE, SCORE_UNIT, SIZE, TAG, TEMPLATES
from morphemb.languages.candidates import Candidates, Tag
from morphemb.runtime.ragged import Ragged, ranges

LINE_END = 0
# Numba takes about this long to load, and so does plain Python over this many words.
_SECONDS_WORTH_NUMBA, _WORDS_WORTH_NUMBA = 0.2, 10_000
# So many words in a row, each with several candidates, are no natural text. The search starts afresh after them.
_LONGEST_RUN = 1 << 20
_UNTAGGED = ("", "X")
_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_PUNCTUATION, _NUMBER, _SYMBOL = Tag("PUNCT"), Tag("NUM"), Tag("SYM")


def _tag_without_letters(token: str) -> Tag | None:
    if any(map(str.isalpha, token)):
        return None
    if any(map(str.isnumeric, token)):
        return _NUMBER
    is_punctuation = all(unicodedata.category(char)[0] == "P" and char not in "%٪‰#&@§*" for char in token)
    return _PUNCTUATION if is_punctuation else _SYMBOL


def _lexeme_hashes(words: Sequence[str], found: Candidates) -> list[int]:
    """A word with no lexeme stands for itself, and all digits are alike."""
    lexemes, bounds = found.lexemes.copy(), found.offsets.data
    for row in compress(range(len(lexemes)), map(not_, found.lexemes)):
        lexemes[row] = words[bisect_right(bounds, row) - 1]
    text = "\n".join([*lexemes, ""]).encode(errors="surrogatepass").translate(_ZEROS)
    return list(map(crc32, text.split(b"\n")[:-1]))


class _Search:
    """The kernel's function: interpreted at first, and compiled once this process has given it enough to do."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._compiled: Any = None

    def __call__(self, *arguments: Any) -> None:
        if self._compiled is None:
            if self._seconds < _SECONDS_WORTH_NUMBA and len(arguments[0]) < _WORDS_WORTH_NUMBA:
                started = time.thread_time()
                # A memoryview gives Python's own integers, several times as fast as an array gives its scalars.
                views: list[Any] = [item.data if isinstance(item, np.ndarray) else item for item in arguments]
                viterbi.best_path(*views)
                self._seconds += time.thread_time() - started
                return
            from morphemb.kernels.compiled_viterbi import best_path

            self._compiled = best_path
        self._compiled(*arguments)


_best_path = _Search()


class Lattice:
    """It only grows, and is safe to share among threads. A word is known by the number of its first row."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # The kernel finds the lexemes' factors where the keys of tag 0 would be.
        self.tags, self._tag_ids = [Tag("")], dict[Tag, int]()
        self._tag_keys = np.array(LEXEME_FACTORS, np.int64)
        # For each of the analyser's tags: its id here, and whether it says nothing.
        self._own_ids, self._is_vague = array("i"), bytearray()
        self._size = 1
        self._rows = np.array([[0, self._tag_id(Tag("", "line end")), 0, 1]], np.int32)

    def __len__(self) -> int:
        return self._size

    @property
    def rows(self) -> np.ndarray:
        return self._rows[: self._size]

    def _tag_id(self, tag: Tag) -> int:
        if (number := self._tag_ids.get(tag)) is None:
            number, width = len(self.tags), 2 * TEMPLATES
            if width * number == len(self._tag_keys):
                self._tag_keys = np.concatenate([self._tag_keys, self._tag_keys])
            self._tag_keys[width * number : width * (number + 1)] = tag_keys(tag)
            self.tags.append(tag)
            self._tag_ids[tag] = number
        return number

    def add(self, words: Sequence[str], found: Candidates) -> int:
        """Append the candidates' rows, and return the number of the first. All must come from one analyser."""
        firsts, count = found.offsets[:-1], len(found.lexemes)
        hashes, sizes = np.array(_lexeme_hashes(words, found), np.uint32) >> 1, found.offsets[1:] - firsts
        with self._lock:
            for tag in found.tags[len(self._own_ids) :]:
                self._own_ids.append(self._tag_id(tag))
                self._is_vague.append(tag.pos in _UNTAGGED)
            first = self._size
            if first + count > len(self._rows):
                larger = np.empty((2 * first + count, ROW_WIDTH), np.int32)
                larger[:first] = self._rows[:first]
                self._rows = larger
            rows = self._rows[first : first + count]
            rows[:, SCORE], rows[:, LEXEME] = found.costs * -SCORE_UNIT, hashes
            rows[:, TAG] = np.frombuffer(self._own_ids, np.int32).take(found.tag_ids)
            rows[:, SIZE] = np.minimum(sizes, MOST_CANDIDATES).repeat(sizes)
            for word in np.frombuffer(self._is_vague, bool).take(found.tag_ids.take(firsts)).nonzero()[0].tolist():
                if not words[word].isalpha() and (sign := _tag_without_letters(words[word])):
                    rows[firsts[word], TAG] = self._tag_id(sign)
            self._size += count
        return first

    def tags_of(self, rows: Sequence[int]) -> list[Tag]:
        return list(map(self.tags.__getitem__, self._rows[:, TAG][rows].tolist()))

    def half_keys(self, rows: np.ndarray, column: int) -> np.ndarray:
        """Each row's half of a key. The columns are each template's first view, and then each one's second."""
        halves = self._tag_keys[column :: 2 * TEMPLATES].astype(np.uint32)
        return np.asarray(halves[self._rows[rows, TAG]] + self._rows[rows, LEXEME].view(np.uint32) * halves[0])

    def feature_keys(self, first: np.ndarray, second: np.ndarray, template: int) -> np.ndarray:
        """The key that the kernel gives each pair of adjacent rows."""
        return np.asarray(self.half_keys(first, template) + self.half_keys(second, TEMPLATES + template))

    def best_path_with(
        self, words: np.ndarray, table: WeightTable, bonus: Callable[[Ragged], np.ndarray]
    ) -> np.ndarray:
        """For training. `bonus` is given the rows of each word in turn, and says what to add to each one's score."""
        sizes = self._rows[words, SIZE]
        each = Ragged.from_lengths(sizes, ranges(words, sizes))
        rows = self._rows[each.values]
        rows[:, SCORE] += bonus(each).astype(np.int32)
        return np.asarray(each.values[self._search(each.offsets[:-1].astype(np.int32), rows, table)])

    def best_path(self, words: np.ndarray, table: WeightTable) -> np.ndarray:
        """The best row of each word. The first and last words must have one row each, as a line end has."""
        return self._search(words, self._rows, table)

    def _search(self, words: np.ndarray, rows: np.ndarray, table: WeightTable) -> np.ndarray:
        chosen, back = np.empty(len(words), np.int32), np.empty(MOST_CANDIDATES * len(words), np.uint8)
        _best_path(words, rows.reshape(-1), self._tag_keys, *table, np.empty(viterbi.WORK_SIZE, np.int64), back, chosen)
        return chosen

    def best_paths(self, blocks: Iterable[np.ndarray], table: WeightTable, threads: int) -> Iterator[np.ndarray]:
        """`best_path` for a text in blocks, which may be cut anywhere. With one thread, no block waits for the next."""

        def search(words: np.ndarray, length: int) -> np.ndarray:
            return self.best_path(words, table)[1 : 1 + length]

        if threads == 1:
            yield from (search(*part) for part in self._parts(blocks))
            return
        with ThreadPoolExecutor(threads) as pool:
            ahead: deque[Future[np.ndarray]] = deque()
            for part in self._parts(blocks):
                ahead.append(pool.submit(search, *part))
                if len(ahead) > 2 * threads:
                    yield ahead.popleft().result()
            yield from (future.result() for future in ahead)

    def _parts(self, blocks: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, int]]:
        """The text cut at words with one row, through which every path goes. Each part repeats the word before it."""
        end = rest = np.array([LINE_END], np.int32)
        for block in blocks:
            words = np.concatenate([rest, block])
            cut = len(words) - 1 - int(np.argmax(self._rows[words[::-1], SIZE] == 1))
            rest = words[cut:]
            if cut:
                yield words[: cut + 1], cut
            if len(rest) > _LONGEST_RUN:
                yield np.concatenate([rest, end]), len(rest) - 1
                rest = end
        if len(rest) > 1:
            yield np.concatenate([rest, end]), len(rest) - 1
