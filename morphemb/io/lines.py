"""The one place where files are decompressed, decoded and cut into lines."""

from __future__ import annotations

import codecs
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, AnyStr, BinaryIO, Literal, TypeAlias, cast

from morphemb.io.compression import decompressed
from morphemb.runtime.errors import MorphembError

PathLike: TypeAlias = str | os.PathLike[str]
Errors: TypeAlias = Literal["strict", "replace"]

STANDARD_INPUT = "-"
MAX_LINE_CHARACTERS = 100_000_000
MAX_TOKEN_BYTES = 1 << 20
BLOCK_BYTES = 1 << 20

# Text this long with carriage returns and no line feed has the line ends of the old Mac OS.
_CR_ONLY_LENGTH = 1 << 23
_SPACE = re.compile(rb"\s")
_OTHER_ARCHIVES = rb"PK\x03\x04|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd"
_MARKED_ENCODINGS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def display_name(path: PathLike) -> str:
    """What a message calls the file."""
    return "standard input" if os.fspath(path) == STANDARD_INPUT else os.fspath(path)


def _open_stored(path: PathLike) -> io.BufferedReader:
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

    def readinto(self, buffer: Any) -> int:
        size = self._stream.readinto(buffer)
        if self._advance:
            self._advance(size)
        return size


@contextmanager
def open_binary(
    path: PathLike, advance: Callable[[int], None] | None = None, read_ahead: bool = False
) -> Iterator[BinaryIO]:
    """Open a plain, gzip, bzip2 or xz file, told apart by content; "-" is standard input.

    `advance` hears of the stored bytes as they are read. `read_ahead` decompresses on a thread of its own.
    """
    with _open_stored(path) as stored:
        head = stored.peek(16)
        if re.match(_OTHER_ARCHIVES, head):
            raise MorphembError(
                f"{display_name(path)} is an archive or an office document. Unpack it or save it "
                "as plain text; only .gz, .bz2 and .xz are read as they are."
            )
        stream = io.BufferedReader(_Borrowed(stored, advance)) if advance else stored
        # A thread that waits on a pipe could not be stopped.
        with decompressed(stream, head, display_name(path), read_ahead and stored.seekable()) as plain:
            yield plain


def _codec(head: bytes, encoding: str | None) -> codecs.CodecInfo:
    marked = (name for mark, name in _MARKED_ENCODINGS.items() if head.startswith(mark))
    try:
        "".encode(encoding or "utf-8")  # also refuses codecs that are not for text, such as base64
    except LookupError:
        raise MorphembError(
            f"Unknown encoding {encoding!r}. Give --encoding a name such as windows-1256 or utf-16."
        ) from None
    return codecs.lookup(next(marked, encoding or "utf-8"))


def _decoded_blocks(
    stream: BinaryIO, name: str, encoding: str | None, errors: Errors
) -> Iterator[tuple[str, bytes | None]]:
    """Each block's text, and its bytes too if the file is UTF-8."""
    data = stream.read(BLOCK_BYTES)
    codec = _codec(data, encoding)
    decoder = codec.incrementaldecoder(errors)
    mark = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    line_feeds = returns = 0
    while True:
        state = decoder.getstate()
        problem = ""
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            decoder.setstate(state)
            decoder.errors = "ignore"
            text = decoder.decode(data[: max(0, len(data) - len(error.object) + error.start)])
            problem = (
                f"not valid {(encoding or error.encoding).upper()}. If the file has another "
                "encoding, name it, as in --encoding windows-1256."
                if data
                else "the file is truncated in the middle of a character, or needs --encoding."
            )
        except UnicodeError as error:
            text, problem = "", f"{error}. Name the byte order, as in --encoding utf-16-le."
        if "\0" in text:
            text = text[: text.index("\0")]
            problem = (
                "a NUL byte, so this is not text. For UTF-16 with no byte-order mark, give --encoding utf-16-le; "
                "remove stray ones with tr -d '\\0'."
            )
        line_feeds += text.count("\n")
        returns += 0 if line_feeds else text.count("\r")
        if problem:
            raise MorphembError(f"{name}, line {(line_feeds or returns) + 1}: {problem}")
        if not data:
            return
        yield text, data[mark:] if codec.name in ("utf-8", "utf-8-sig") else None
        data, mark = stream.read(BLOCK_BYTES), 0


def _with_line_feeds(blocks: Iterable[AnyStr], feed: AnyStr, ret: AnyStr) -> Iterator[AnyStr]:
    """Turn CRLF into LF, and a lone CR too if the text has no LF at all; end the last line."""
    held = nothing = feed[:0]
    last = feed
    lone_return = nothing  # what a lone CR becomes, once that is known
    for block in blocks:
        text, held = held + block, nothing
        if not lone_return and feed in text:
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
    if held or last != feed:
        yield held.removesuffix(ret).replace(ret, feed) + feed


def read_blocks(path: PathLike, encoding: str | None = None, errors: Errors = "strict") -> Iterator[str]:
    """The text in pieces of about a megabyte, cut anywhere, with every line ended by "\\n".

    A byte-order mark decides the encoding; without one it is `encoding`, or UTF-8.
    """
    with open_binary(path) as stream:
        blocks = _decoded_blocks(stream, display_name(path), encoding, errors)
        yield from _with_line_feeds((text for text, _ in blocks), "\n", "\r")


def read_utf8_blocks(
    path: PathLike, encoding: str | None = None, advance: Callable[[int], None] | None = None, read_ahead: bool = False
) -> Iterator[bytes]:
    """`read_blocks` as valid UTF-8, cut even inside a character. A UTF-8 file's bytes are checked, not remade."""
    with open_binary(path, advance, read_ahead) as stream:
        blocks = _decoded_blocks(stream, display_name(path), encoding, "strict")
        yield from _with_line_feeds((text.encode() if utf8 is None else utf8 for text, utf8 in blocks), b"\n", b"\r")


def split_lines(blocks: Iterable[str], name: str) -> Iterator[list[str]]:
    """The lines that each of `read_blocks`' pieces completes."""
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


def read_lines(path: PathLike, encoding: str | None = None, errors: Errors = "strict") -> Iterator[str]:
    """Lines without their ends. A stray CR, U+2028 or U+0085 stays inside its line."""
    for lines in split_lines(read_blocks(path, encoding, errors=errors), display_name(path)):
        yield from lines


def whole_tokens(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """The same text, cut only at ASCII whitespace, with the limit on a token's length enforced."""
    unfinished = b""
    line = 1
    for block in blocks:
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
