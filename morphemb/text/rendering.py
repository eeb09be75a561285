"""Streaming text through a Pipeline, with each distinct string worked out once."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, takewhile
from typing import TypeAlias

import numpy as np

# Turns distinct strings into one line for each, in which every token is followed by a space.
Render: TypeAlias = Callable[[Sequence[str]], str]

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


class _DictRenderer:
    def __init__(self, render: Render) -> None:
        self._render = render
        self._known: dict[str, str] = {}

    def __call__(self, blocks: Sequence[bytes]) -> Iterator[bytes]:
        text, known = b"".join(blocks).decode(), self._known
        if len(known) > _MOST_CACHED:
            known.clear()
        if new := [string for string in dict.fromkeys(text.split()) if string not in known]:
            known.update(zip(new, self._render(new).split("\n"), strict=False))
        yield "\n".join(["".join(map(known.__getitem__, line.split())) for line in text.split("\n")]).encode()


class _KernelRenderer:
    def __init__(self, render: Render) -> None:
        from morphemb.text.strings import StringTable

        self._render, self._table = render, StringTable()
        self._values, self._runs = np.array([ord("\n")], np.uint8), np.array([[0, 1]])

    def __call__(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        from morphemb.text.strings import gather

        table, segment = self._table, list(map(self._table.add, blocks))
        if len(table) > len(self._runs):
            new = table.strings(np.arange(len(self._runs), len(table)))
            lines = np.frombuffer(self._render(new).encode(), np.uint8)
            stops = len(self._values) + np.flatnonzero(lines == ord("\n"))
            starts = np.concatenate([[len(self._values)], stops[:-1] + 1])
            self._values = np.concatenate([self._values, lines])
            self._runs = np.concatenate([self._runs, np.stack([starts, stops], axis=1)])
        for ids in segment:
            yield gather(ids, self._runs, self._values)[0].tobytes()


def _pieces(blocks: Iterator[bytes], render: Render, live: bool) -> Iterator[bytes]:
    small, large, total = _DictRenderer(render), None, 0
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
            large = large or _KernelRenderer(render)
            yield from large(chain(head, rest))


def render_blocks(blocks: Iterator[bytes], render: Render, live: bool = False) -> Iterator[bytes]:
    """UTF-8 with one line for each line of `blocks`, which are cut at whitespace. Memory follows the vocabulary.

    With `live`, everything before an empty block is answered before more is read.
    """
    space = b""
    for piece in _pieces(blocks, render, live):
        # A last space waits to see whether the line ends.
        text = (space + piece).replace(b" \n", b"\n")
        space = b" " if text.endswith(b" ") else b""
        yield text.removesuffix(space)
