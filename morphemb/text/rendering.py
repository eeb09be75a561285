"""Streaming text through a Pipeline, with each distinct string worked out once."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import TypeAlias

import numpy as np

# Distinct strings to one line for each, in which every token is followed by a space.
Render: TypeAlias = Callable[[Sequence[str]], str]

# Below this, plain Python is done before Numba would have loaded.
_SMALL_BYTES = 1 << 23
# New strings are rendered together after this much text: often enough for a pipe, seldom enough to use all cores.
_SEGMENT_BYTES = 1 << 28


def take_bytes(blocks: Iterator[bytes], size: int) -> Iterator[bytes]:
    """The next blocks, up to the one that reaches `size`."""
    for block in blocks:
        yield block
        size -= len(block)
        if size <= 0:
            return


def _render_small(text: str, render: Render) -> Iterator[bytes]:
    strings = list(dict.fromkeys(text.split()))
    rendered = dict(zip(strings, render(strings).split("\n"), strict=False)) if strings else {}
    yield "\n".join(["".join(map(rendered.__getitem__, line.split())) for line in text.split("\n")]).encode()


def _render_large(blocks: Iterator[bytes], render: Render) -> Iterator[bytes]:
    from morphemb.text.strings import StringTable, gather

    table = StringTable()
    values, runs = np.array([ord("\n")], np.uint8), np.array([[0, 1]])
    size = _SMALL_BYTES
    while segment := [table.add(block) for block in take_bytes(blocks, size)]:
        if len(table) > len(runs):
            lines = np.frombuffer(render(table.strings(np.arange(len(runs), len(table)))).encode(), np.uint8)
            stops = len(values) + np.flatnonzero(lines == ord("\n"))
            starts = np.concatenate([[len(values)], stops[:-1] + 1])
            values, runs = np.concatenate([values, lines]), np.concatenate([runs, np.stack([starts, stops], axis=1)])
        for ids in segment:
            yield gather(ids, runs, values)[0].tobytes()
        size = _SEGMENT_BYTES


def render_blocks(blocks: Iterator[bytes], render: Render) -> Iterator[bytes]:
    """UTF-8 with one line for each line of `blocks`, which are cut at whitespace. Memory follows the vocabulary."""
    head = list(take_bytes(blocks, _SMALL_BYTES))
    is_small = sum(map(len, head)) < _SMALL_BYTES
    space = b""
    for piece in (
        _render_small(b"".join(head).decode(), render) if is_small else _render_large(chain(head, blocks), render)
    ):
        # A last space waits to see whether the line ends.
        text = (space + piece).replace(b" \n", b"\n")
        space = b" " if text.endswith(b" ") else b""
        yield text.removesuffix(space)
