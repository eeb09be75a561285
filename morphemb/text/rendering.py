"""Streaming text through a Pipeline, with each distinct string worked out once."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, takewhile
from typing import TypeAlias

import numpy as np

from morphemb.runtime.ragged import Ragged

# Turns distinct strings into a row of values for each: the bytes of their tokens, or the numbers of their words.
Render: TypeAlias = Callable[[Sequence[str]], Ragged]

# Below this, plain Python is done before Numba would have loaded.
_SMALL_BYTES = 1 << 23
# New strings are rendered together after this much text, which is seldom enough to use all cores.
_SEGMENT_BYTES = 1 << 28
# Someone is waiting for the answer to so little text, however much came before.
_ANSWER_BYTES = 1 << 13
_MOST_CACHED = 1 << 20


def take_bytes(blocks: Iterator[bytes], size: int) -> Iterator[bytes]:
    """The next blocks, up to the one that reaches `size`."""
    for block in blocks:
        yield block
        size -= len(block)
        if size <= 0:
            return


def rows_of_lines(text: str) -> Ragged:
    """The UTF-8 of each line, without its line feed."""
    values = np.frombuffer(text.encode(), np.uint8)
    is_end = values == ord("\n")
    ends = np.flatnonzero(is_end)
    return Ragged(np.concatenate([[0], ends - np.arange(len(ends))]), values[~is_end])


class _DictRenderer:
    def __init__(self, render: Render, line_end: np.ndarray) -> None:
        self._render, self._line_end = render, line_end.tobytes()
        self._known: dict[str, bytes] = {}

    def __call__(self, blocks: Sequence[bytes]) -> Iterator[bytes]:
        text, known = b"".join(blocks).decode(), self._known
        if len(known) > _MOST_CACHED:
            known.clear()
        if new := [string for string in dict.fromkeys(text.split()) if string not in known]:
            rows = self._render(new)
            values, bounds = rows.values.tobytes(), (rows.offsets * rows.values.itemsize).tolist()
            known.update(zip(new, map(values.__getitem__, map(slice, bounds, bounds[1:])), strict=True))
        yield self._line_end.join([b"".join(map(known.__getitem__, line.split())) for line in text.split("\n")])


class _KernelRenderer:
    def __init__(self, render: Render, line_end: np.ndarray) -> None:
        from morphemb.text.strings import StringTable

        self._render, self._table = render, StringTable()
        self._values, self._runs = line_end, np.array([[0, 1]])

    def __call__(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        from morphemb.text.strings import gather

        table, segment = self._table, list(map(self._table.add, blocks))
        if len(table) > len(self._runs):
            rows = self._render(table.strings(np.arange(len(self._runs), len(table))))
            bounds = len(self._values) + rows.offsets
            self._values = np.concatenate([self._values, rows.values])
            self._runs = np.concatenate([self._runs, np.stack([bounds[:-1], bounds[1:]], axis=1)])
        for ids in segment:
            yield gather(ids, self._runs, self._values)[0].tobytes()


def render_blocks(blocks: Iterator[bytes], render: Render, line_end: np.ndarray, live: bool) -> Iterator[bytes]:
    """The values of each string and line end of `blocks`, which are cut at whitespace. Memory follows the vocabulary.

    With `live`, everything before an empty block is answered before more is read.
    """
    small, large, total = _DictRenderer(render, line_end), None, 0
    for first in filter(None, blocks):
        # On a live input, an empty block says that nothing more has arrived.
        arrived = chain([first], takewhile(bool, blocks) if live else blocks)
        while head := list(take_bytes(arrived, _SMALL_BYTES)):
            size = sum(map(len, head))
            total += size
            if total < _SMALL_BYTES or size < _ANSWER_BYTES:
                yield from small(head)
                continue
            # The first segment is short, so that the output begins soon.
            rest = take_bytes(arrived, _SEGMENT_BYTES) if large else ()
            large = large or _KernelRenderer(render, line_end)
            yield from large(chain(head, rest))


def without_final_spaces(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """In the pieces, every token is followed by a space."""
    space = b""
    for piece in pieces:
        # A last space waits to see whether the line ends.
        text = (space + piece).replace(b" \n", b"\n")
        space = b" " if text.endswith(b" ") else b""
        yield text.removesuffix(space)
