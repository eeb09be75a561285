"""Opening files and cutting them into blocks and lines.

A "live" reader hands on what has arrived on a pipe or a terminal without waiting for more. It marks each such pause
with an empty block, so that the stages after it know not to hold anything back.
"""

import codecs
import io
import os
import re
import select
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, AnyStr, BinaryIO, Literal, cast

from morphemb.io.compression import decompressed
from morphemb.io.encodings import STANDARD_INPUT as STANDARD_INPUT
from morphemb.io.encodings import UTF8_ONLY, Encoding, decode_blocks
from morphemb.io.encodings import display_name as display_name
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import StrPath

MAX_LINE_CHARACTERS = 100_000_000
MAX_TOKEN_BYTES = 1 << 20
BLOCK_BYTES = 1 << 20

# Text this long with carriage returns and no line feed has the line ends of the old Mac OS.
_CR_ONLY_LENGTH = 1 << 23
# A writer that is silent for this long is taken to be waiting for an answer. It gets longer at first, as the first
# lines show the format, and after a write as large as a buffer, as more then tends to follow.
_PAUSE_SECONDS, _LONG_PAUSE_SECONDS = 0.002, 0.05
_BUFFERED_BYTES = 4096
_PEEKED_CHARACTERS = 1 << 22
_SPACE = re.compile(rb"\s")
_OTHER_ARCHIVES = rb"PK\x03\x04|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|PAR1\x15|\xd0\xcf\x11\xe0|%PDF-\d"


def _open_stored(path: StrPath) -> io.BufferedReader:
    try:
        if os.fspath(path) != STANDARD_INPUT:
            return Path(path).open("rb")
    except FileNotFoundError:
        raise MorphembError(f"{path} does not exist.") from None
    except IsADirectoryError:
        raise MorphembError(f"{path} is a folder; give a file.") from None
    except OSError as error:
        raise MorphembError(f"Cannot read {path}: {error.strerror}.") from None
    if not sys.stdin:
        raise MorphembError("Standard input is closed. Give a file.")
    return io.BufferedReader(_Borrowed(sys.stdin.buffer))


class _Borrowed(io.RawIOBase):
    """A stream that stays open when its reader is closed, and may report how much is read."""

    def __init__(self, stream: BinaryIO, advance: Callable[[int], None] | None = None) -> None:
        self._stream = cast(io.BufferedIOBase, stream)
        self._advance = advance

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._stream.fileno()

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read1(len(buffer))  # readinto1 may wait on a pipe although it has bytes to give
        size = len(data)
        buffer[:size] = data
        if self._advance:
            self._advance(size)
        return size


@contextmanager
def open_binary(
    path: StrPath, advance: Callable[[int], None] | None = None, read_ahead: bool = False
) -> Iterator[BinaryIO]:
    """Open a plain, gzip, bzip2 or xz file, told apart by content; "-" is standard input.

    `advance` hears of the stored bytes as they are read. `read_ahead` decompresses on a thread of its own.
    """
    with _open_stored(path) as stored:
        head = stored.peek(16)
        if re.match(_OTHER_ARCHIVES, head):
            raise MorphembError(
                f"{display_name(path)} is an archive or a binary document. Unpack it or save it "
                "as plain text or CSV; only .gz, .bz2 and .xz are read as they are."
            )
        stream = io.BufferedReader(_Borrowed(stored, advance)) if advance else stored
        # A thread that waits on a pipe could not be stopped.
        with decompressed(stream, head, display_name(path), read_ahead and stored.seekable()) as plain:
            yield plain


def _has_paused(stream: BinaryIO, seconds: float) -> bool:
    try:
        return not select.select([stream], [], [], seconds)[0]
    except (OSError, ValueError):  # Windows cannot ask a pipe
        return True


def _stored_blocks(stream: BinaryIO, live: bool) -> Iterator[bytes]:
    if not live:
        yield from iter(lambda: stream.read(BLOCK_BYTES), b"")
        return
    arrived, patience = bytearray(), _LONG_PAUSE_SECONDS
    while piece := cast(io.BufferedReader, stream).read1(BLOCK_BYTES):
        arrived += piece
        paused = _has_paused(stream, patience if len(piece) < _BUFFERED_BYTES else _LONG_PAUSE_SECONDS)
        if paused or len(arrived) >= BLOCK_BYTES:
            yield bytes(arrived)
            arrived, patience = bytearray(), _PAUSE_SECONDS
        if paused:
            yield b""
    if arrived:
        yield bytes(arrived)


def _with_line_feeds(blocks: Iterable[AnyStr], feed: AnyStr, ret: AnyStr) -> Iterator[AnyStr]:
    """Turn CRLF into LF, and a lone CR too if the text has no LF before its end. End the last line."""
    held = nothing = feed[:0]
    last = feed
    lone_return = nothing  # what a lone CR becomes, once that is known
    for block in blocks:
        text, held = held + block, nothing
        if not lone_return and feed in text:
            body = text.rstrip(feed + ret)
            if feed in body or ret not in body or not block:
                lone_return = ret
        if ret in text:
            if not lone_return and len(text) < _CR_ONLY_LENGTH:
                held = text
                continue
            lone_return = lone_return or feed
            if text.endswith(ret):
                text, held = text[:-1], ret
            text = text.replace(ret + feed, feed).replace(ret, lone_return)
        if text:
            last = text[-1:]
            yield text
        if not block:
            yield nothing
    if held or last != feed:
        yield held.replace(ret + feed, feed).replace(ret, feed).removesuffix(feed) + feed


def is_stream(path: StrPath) -> bool:
    """Whether more may arrive later, as on standard input or a named pipe."""
    return os.fspath(path) == STANDARD_INPUT or not Path(path).is_file()


def read_blocks(
    path: StrPath,
    encoding: Encoding = UTF8_ONLY,
    *,
    advance: Callable[[int], None] | None = None,
    read_ahead: bool = False,
    live: bool = False,
) -> Iterator[bytes]:
    """The text as valid UTF-8, in pieces of about a megabyte that are cut anywhere, with every line ended by LF."""
    with open_binary(path, advance, read_ahead) as stream:
        blocks = decode_blocks(_stored_blocks(stream, live and is_stream(path)), os.fspath(path), encoding)
        # The bytes of a UTF-8 file have been checked, and need not be made again.
        utf8 = (text.encode() if data is None else data for text, data in blocks)
        yield from _with_line_feeds(utf8, b"\n", b"\r")


def _cut_lines(blocks: Iterable[str], name: str) -> Iterator[list[str]]:
    pieces: list[str] = []
    length = number = 0
    for block in blocks:
        lines = block.split("\n")
        pieces.append(lines[0])
        length += len(lines[0])
        if length > MAX_LINE_CHARACTERS:
            raise MorphembError(
                f"{name}, line {number + 1}: longer than the limit of {MAX_LINE_CHARACTERS:,} characters. "
                "Break it into shorter lines."
            )
        if len(lines) > 1:
            lines[0] = "".join(pieces)
            pieces = [lines.pop()]
            length = len(pieces[0])
            number += len(lines)
            yield lines


def split_lines(blocks: Iterable[bytes], name: str) -> Iterator[list[str]]:
    """The lines that each block of UTF-8 completes."""
    return _cut_lines(codecs.iterdecode(blocks, "utf-8"), name)


def read_lines(
    path: StrPath, encoding: Encoding = UTF8_ONLY, errors: Literal["strict", "replace"] = "strict"
) -> Iterator[str]:
    """Lines without their ends. A stray CR, U+2028 or U+0085 stays inside its line.

    Pass `encoding`, even if it is None, wherever the user can name one: errors then advise that.
    """
    with open_binary(path) as stream:
        blocks = decode_blocks(_stored_blocks(stream, live=False), os.fspath(path), encoding, errors)
        for lines in _cut_lines(_with_line_feeds((text for text, _ in blocks), "\n", "\r"), display_name(path)):
            yield from lines


def join_lines(lines: Iterable[str], is_waiting: Callable[[], bool] = bool) -> Iterator[bytes]:
    """Lines without ends, as UTF-8 blocks of lines with them. A block also ends when the source `is_waiting`."""
    batch: list[str] = []
    size = 0
    for line in lines:
        batch.append(line)
        size += len(line) + 1
        if 2 * size >= BLOCK_BYTES or is_waiting():
            yield "\n".join([*batch, ""]).encode()
            batch, size = [], 0
            if is_waiting():
                yield b""
    if batch:
        yield "\n".join([*batch, ""]).encode()


class LineQueue:
    """An iterator over lines that lets a reader look at the first ones before it starts."""

    def __init__(self, blocks: Iterable[bytes], name: str, live: bool = False) -> None:
        self._batches = split_lines(blocks, name)
        self._ready: deque[str] = deque()
        self._live = live

    def __iter__(self) -> Iterator[str]:
        while self._ready or self._read_more():
            yield self._ready.popleft()

    def _read_more(self) -> bool:
        self._ready.extend(batch := next(self._batches, []))
        return bool(batch)

    def is_waiting(self) -> bool:
        """Whether the next line has yet to arrive on a live input."""
        return self._live and not self._ready

    def peek(self, count: int) -> list[str]:
        """Up to `count` lines; fewer if they are very long, or if only those have arrived."""
        while len(self._ready) < count and not (self._live and self._ready):
            if sum(map(len, self._ready)) > _PEEKED_CHARACTERS or not self._read_more():
                break
        return list(islice(self._ready, count))


def whole_tokens(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """The same text, cut only at ASCII whitespace, with the limit on a token's length enforced."""
    unfinished = b""
    line = 1
    for block in blocks:
        if not block:
            yield block
        # No piece is longer than the limit, so a token that is must cross from one piece to the next.
        for start in range(0, len(block), MAX_TOKEN_BYTES):
            piece = block[start : start + MAX_TOKEN_BYTES]
            space = _SPACE.search(piece)
            if len(unfinished) + (space.start() if space else len(piece)) > MAX_TOKEN_BYTES:
                raise MorphembError(
                    f"{name}, line {line}: more than {MAX_TOKEN_BYTES:,} bytes with no whitespace, "
                    "which is the limit for a token. Remove that line, or segment it into words."
                )
            if space is None:
                unfinished += piece
                continue
            tail = b"" if piece[-1:].isspace() else piece.rsplit(None, 1)[-1]
            yield unfinished + piece[: len(piece) - len(tail)]
            unfinished = tail
            line += piece.count(b"\n")
    if unfinished:
        yield unfinished
