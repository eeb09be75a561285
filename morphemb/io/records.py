"""Copying some of a file's lines, rows or translation units, each exactly as it is written there."""

import codecs
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress, islice
from typing import Literal, TypeVar

from morphemb.io.columns import Position
from morphemb.io.encodings import Encoding, decode_blocks
from morphemb.io.lines import BLOCK_BYTES, open_binary
from morphemb.runtime.storage import StrPath

T = TypeVar("T")

# Comments and CDATA are matched, even if the text ends inside them, so that a tag in them is not.
_UNIT_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|(?P<start><(?:\w+:)?tu[\s/>])|(?P<end></(?:\w+:)?body\s*>)",
    re.DOTALL,
)
_DECLARED_ENCODING = re.compile(r"""(\A\ufeff?\s*<\?xml[^>]*encoding=["'])(?!(?i:utf-8))[^"']*""")


@dataclass(frozen=True)
class Records:
    """Which parts of a file were read as sentences or pairs.

    A record of "lines" is a line. One of "rows" or "units" begins at the line or the TMX unit that `starts` gives, and
    takes in whatever was skipped before the next one. "markup", such as subtitles, has no records that can be copied.
    """

    path: StrPath
    kind: Literal["lines", "rows", "units", "markup"]
    starts: "array[int]" = field(default_factory=lambda: array("q"))

    def noting(self, items: Iterable[T], position: Position) -> Iterator[T]:
        for item in items:
            self.starts.append(position.number)
            yield item

    def copy(self, kept: Sequence[bool], encoding: Encoding) -> Iterator[str]:
        """The file without the records that are not kept. Its header, byte-order mark and line ends stay."""
        with open_binary(self.path) as stream:
            head = stream.read(BLOCK_BYTES)
            if head.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                yield "\ufeff"
            blocks = chain([head], iter(lambda: stream.read(BLOCK_BYTES), b""))
            texts = (text for text, _ in decode_blocks(blocks, str(self.path), encoding))
            if self.kind == "lines":
                yield from compress(_ended_lines(texts), kept)
            elif self.kind == "rows":
                yield from self._choose(_ended_lines(texts), kept)
            else:
                ending: list[str] = []
                pieces = _unit_pieces(texts, ending)
                # The copy is in UTF-8, whatever the file was in.
                yield _DECLARED_ENCODING.sub(r"\1UTF-8", next(pieces))
                yield from self._choose(pieces, kept)
                yield from ending

    def _choose(self, pieces: Iterator[str], kept: Sequence[bool]) -> Iterator[str]:
        """Only blank lines follow the records that `kept` does not reach."""
        done, is_kept = 1, True
        for start, keeps_next in zip(self.starts, chain(kept, [False]), strict=False):
            record = list(islice(pieces, start - done))
            yield from record if is_kept else ()
            done, is_kept = start, keeps_next
        for piece in pieces:
            yield from [piece] if is_kept else ()


def _ended_lines(texts: Iterator[str]) -> Iterator[str]:
    """Lines with their ends. As in `read_lines`, a lone CR ends a line only in a text whose lines all end so."""
    first = next(texts, "")
    body = first.rstrip("\r\n")
    end = "\r" if "\r" in body and "\n" not in body else "\n"
    pending: list[str] = []
    for text in chain([first], texts):
        whole, found, rest = text.rpartition(end)
        if found:
            yield from (line + end for line in "".join([*pending, whole]).split(end))
            pending = []
        pending.append(rest)
    yield from filter(None, ["".join(pending)])


def _unit_pieces(texts: Iterator[str], ending: list[str]) -> Iterator[str]:
    """What precedes the first unit, and then each unit. What follows the last is put in `ending`."""
    held, searched = "", 0
    for text in texts:
        held, cut = held + text, 0
        for tag in _UNIT_TAG.finditer(held, searched):
            if tag["start"] or tag["end"]:
                yield held[cut : tag.start()]
                cut = tag.start()
            if tag["end"]:
                ending += [held[cut:], *texts]
                return
        held, searched = held[cut:], searched or int(cut > 0)
    yield held
