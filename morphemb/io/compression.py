"""Reading and writing gzip, bzip2 and xz data."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from morphemb.runtime.errors import MorphembError

# Large, because a thread that decompresses waits for Python's lock several times in each chunk.
_CHUNK_BYTES = 1 << 22
_CHUNKS_AHEAD = 12
# Quick levels: the default ones take minutes for a corpus.
_COMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.open, compresslevel=3),
    ".bz2": bz2.open,
    ".xz": partial(lzma.open, preset=1),
}


def _stream_chunks(
    stored: BinaryIO, new_decompressor: Callable[[], bz2.BZ2Decompressor | lzma.LZMADecompressor]
) -> Iterator[bytes]:
    # `lzma.open` and `bz2.open` take a damaged second stream for trailing rubbish and silently drop the rest.
    # They also come back for Python's lock after every 8 KB.
    data = stored.read(_CHUNK_BYTES)
    while data:
        decompressor = new_decompressor()
        while not decompressor.eof:
            if not data and decompressor.needs_input and not (data := stored.read(_CHUNK_BYTES)):
                raise EOFError
            yield decompressor.decompress(data, _CHUNK_BYTES)
            data = b""
        data = decompressor.unused_data.lstrip(b"\0")
        while not data and (more := stored.read(_CHUNK_BYTES)):
            data = more.lstrip(b"\0")  # streams may be padded


def _gzip_chunks(stored: BinaryIO) -> Iterator[bytes]:
    with gzip.open(stored) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            yield chunk


_FORMATS: dict[bytes, Callable[[BinaryIO], Iterator[bytes]]] = {
    rb"\x1f\x8b": _gzip_chunks,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": lambda stored: _stream_chunks(stored, bz2.BZ2Decompressor),
    rb"\xfd7zXZ\x00": lambda stored: _stream_chunks(stored, lzma.LZMADecompressor),
}


def _naming_errors(chunks: Iterator[bytes], name: str) -> Generator[bytes, None, None]:
    try:
        yield from filter(None, chunks)
    except EOFError:
        raise MorphembError(
            f"{name} is truncated: its compressed data ends early. Download or copy it again."
        ) from None
    except (OSError, lzma.LZMAError, zlib.error) as error:
        raise MorphembError(f"{name} is damaged ({error}). Download or copy it again.") from None


def _read_ahead(chunks: Iterator[bytes]) -> Generator[bytes, None, None]:
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(1)
    try:
        ahead = deque(pool.submit(next, chunks, b"") for _ in range(_CHUNKS_AHEAD))
        while chunk := ahead.popleft().result():
            ahead.append(pool.submit(next, chunks, b""))
            yield chunk
    finally:
        pool.shutdown(cancel_futures=True)


class _ChunkReader(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes], stored: BinaryIO) -> None:
        self._chunks, self._stored = chunks, stored
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._stored.fileno()

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size


@contextmanager
def decompressed(stored: BinaryIO, head: bytes, name: str, read_ahead: bool) -> Iterator[BinaryIO]:
    """`stored` itself, unless `head`, its first bytes, shows that it is compressed."""
    read_chunks = next((reader for magic, reader in _FORMATS.items() if re.match(magic, head)), None)
    if read_chunks is None:
        yield stored
        return
    chunks = _naming_errors(read_chunks(stored), name)
    with closing(_read_ahead(chunks) if read_ahead else chunks) as plain:
        yield io.BufferedReader(_ChunkReader(plain, stored), 1 << 16)


def open_for_writing(path: Path, suffix: str) -> BinaryIO:
    """A new file, compressed as `suffix` says."""
    stream: BinaryIO = _COMPRESSORS.get(suffix.lower(), open)(path, "wb")
    return stream
