"""TED talks as WIT3 distributes them."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from morphemb.io.formats.entities import unescape
from morphemb.runtime.errors import MorphembError

_WIT3_METADATA = re.compile(r"</?(doc|url|keywords|speaker|talkid|reviewer|translator)[ >/]")
_WIT3_TEXT_TAG = re.compile(r"</?(?:title|description|transcript)>")
_WIT3_SEGMENT = re.compile(r"<(?:seg|seekvideo)\b[^<>]*>")
_WIT3_SEGMENT_END = re.compile(r"</(?:seg|seekvideo)>")


def _wit3_segments(lines: Iterable[str], name: str) -> Iterator[str]:
    # Not an XML parser: these files hold bare ampersands, which no parser accepts.
    unclosed: list[str] = []
    segments = 0
    for line in lines:
        position = 0
        while unclosed or (opening := _WIT3_SEGMENT.search(line, position)):
            if not unclosed and opening:
                position = opening.end()
                if opening[0].endswith("/>"):
                    yield ""
                    continue
            closing = _WIT3_SEGMENT_END.search(line, position)
            unclosed.append(line[position : closing.start() if closing else None].strip())
            if closing is None:
                break
            yield unescape(" ".join(unclosed).strip())
            unclosed, position, segments = [], closing.end(), segments + 1
    if unclosed:
        raise MorphembError(f"{name} is truncated: its last segment is not closed.")
    if not segments:
        raise MorphembError(f"{name} has no <seg> or <seekvideo> elements, so it is not WIT3's XML.")


def wit3_lines(lines: Iterable[str], name: str) -> Iterator[str]:
    """From XML, the segments. From tagged text, the talks with their titles and descriptions."""
    remaining = iter(lines)
    started = False
    for line in remaining:
        line = line.strip()
        if not started and line.startswith(("<?xml", "<xml", "<mteval", "<srcset", "<refset", "<seg")):
            yield from _wit3_segments(chain([line], remaining), name)
        elif (started or line) and not _WIT3_METADATA.match(line):
            yield unescape(_WIT3_TEXT_TAG.sub("", line)).strip()
        started = started or bool(line)
