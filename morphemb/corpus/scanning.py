"""One pass over the text on all cores: its distinct strings, and its tokens as ids in scratch files.

Each worker takes the next block of any stream that no other worker is reading, so one file's decompression overlaps
another's and the scanning. Workers keep their own tables, merged at the end and ordered by first appearance, so
nothing depends on which worker got which block.
"""

import tempfile
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from morphemb.io.sources import BlockStream
from morphemb.runtime.errors import MorphembError
from morphemb.text.strings import StringTable, gather

# Decoding holds Python's lock, which caps the use of more workers; each would only add a table.
_MAX_WORKERS = 8
# A token's place is its stream's number above a bound on the tokens before it in that stream.
_STREAM_SHIFT = 40
_MAX_STREAMS = 1 << 21


@dataclass
class _Cursor:
    blocks: Iterator[bytes]
    place: int


@dataclass(frozen=True, order=True)
class _ScannedBlock:
    place: int
    worker: int
    offset: int
    size: int


class _Dispatcher:
    """Hands each worker the next block of the largest stream that is free."""

    def __init__(self, streams: Sequence[BlockStream]) -> None:
        largest_first = sorted(enumerate(streams), key=lambda numbered: -(numbered[1].size or 0))
        self._free = deque(_Cursor(stream.blocks, number << _STREAM_SHIFT) for number, stream in largest_first)
        self._unfinished = len(streams)
        self._changed = threading.Condition()

    def stop(self) -> None:
        with self._changed:
            self._unfinished = 0
            self._changed.notify_all()

    def next_block(self) -> tuple[bytes, int] | None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._free or self._unfinished <= 0)
                if self._unfinished <= 0:
                    return None
                reader = self._free.popleft()
            block, place = next(reader.blocks, None), reader.place
            with self._changed:
                self._changed.notify_all()
                if block is not None:
                    reader.place += len(block)
                    self._free.appendleft(reader)
                    return block, place
                self._unfinished -= 1


class _Worker:
    def __init__(self, number: int, scratch: IO[bytes]) -> None:
        self.number = number
        self.blocks: list[_ScannedBlock] = []
        self._scratch = scratch
        self._reading = threading.Lock()

    def run(self, dispatcher: _Dispatcher) -> StringTable:
        try:
            table = StringTable()
            while (taken := dispatcher.next_block()) is not None:
                text, place = taken
                ids = table.add(text, place)
                self.blocks.append(_ScannedBlock(place, self.number, self._scratch.tell(), ids.nbytes))
                self._scratch.write(ids.data)
            return table
        finally:
            dispatcher.stop()

    def read(self, block: _ScannedBlock) -> np.ndarray:
        ids = np.empty(block.size // 4, np.int32)
        with self._reading:
            self._scratch.seek(block.offset)
            self._scratch.readinto(ids.data)  # type: ignore[attr-defined]
        return ids


class Scan:
    """The distinct strings in order of first appearance, their counts, and a way to replay the text."""

    def __init__(self, workers: list[_Worker], tables: list[StringTable]) -> None:
        merged = tables[0]
        merged_ids = [np.arange(len(merged)), *map(merged.absorb, tables[1:])]
        order = np.argsort(merged.first_seen)
        rank = np.empty(len(order), np.int32)
        rank[order] = np.arange(len(order))
        counts = merged.counts[order]
        self.strings = merged.strings(order[1:])
        self.counts = counts[1:]
        self.lines = int(counts[0])
        self._workers = workers
        self._ranks = [rank[ids] for ids in merged_ids]

    def replay(self, offsets: np.ndarray, values: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The text in blocks, with string i replaced by `values[offsets[i]:offsets[i + 1]]`, and where lines end."""
        bounds = np.concatenate([[0], offsets]).astype(np.int64)
        runs = [np.stack([bounds[ranks], bounds[ranks + 1]], axis=1) for ranks in self._ranks]

        def replace(block: _ScannedBlock) -> tuple[np.ndarray, np.ndarray]:
            return gather(self._workers[block.worker].read(block), runs[block.worker], values)

        with ThreadPoolExecutor(len(self._workers)) as pool:
            ahead: deque[Future[tuple[np.ndarray, np.ndarray]]] = deque()
            for block in sorted(block for worker in self._workers for block in worker.blocks):
                ahead.append(pool.submit(replace, block))
                if len(ahead) > 2 * len(self._workers):
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()


def _run(workers: list[_Worker], dispatcher: _Dispatcher) -> list[StringTable]:
    with ThreadPoolExecutor(len(workers)) as pool:
        try:
            others = [pool.submit(worker.run, dispatcher) for worker in workers[1:]]
            return [workers[0].run(dispatcher), *(future.result() for future in others)]
        finally:
            dispatcher.stop()


@contextmanager
def scan_streams(streams: Sequence[BlockStream], threads: int, scratch: Path | None = None) -> Iterator[Scan]:
    """Scratch files take four bytes a token, in `scratch` or the system's temporary folder, and have no name."""
    if len(streams) > _MAX_STREAMS:
        raise MorphembError(f"{len(streams):,} files are more than the limit of {_MAX_STREAMS:,}. Join some of them.")
    # A user's iterator may belong to the calling thread, as a database cursor does.
    count = min(threads, _MAX_WORKERS) if all(stream.any_thread for stream in streams) else 1
    with ExitStack() as stack:
        workers = [_Worker(n, stack.enter_context(tempfile.TemporaryFile(dir=scratch))) for n in range(count)]
        yield Scan(workers, _run(workers, _Dispatcher(streams)))
