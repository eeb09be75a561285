"""SubRip (SRT) and WebVTT subtitles: a line of text for each cue."""

import re
from collections.abc import Iterable, Iterator

from morphemb.io.formats.entities import unescape
from morphemb.runtime.errors import MorphembError

# The library leaves styles in its own notation, and WebVTT's times of single words as they are.
_STYLE = re.compile(r"\{\\[^{}]*\}|<[\d:.]+>|[\u202a-\u202e]")


def _cues(lines: Iterable[str], input_format: str) -> Iterator[tuple[int, list[str]]]:
    """Each cue's lines from its timing on. In WebVTT an empty line ends it, as notes and identifiers may follow."""
    cue: list[str] = []
    start = 0
    for number, line in enumerate(lines, 1):
        is_timing = "-->" in line and line.lstrip()[:1].isdigit()
        if cue and (is_timing or (not line and input_format == "vtt")):
            yield start, cue[:-1] if is_timing and cue[-1].strip().isdecimal() else cue
            cue = []
        if is_timing:
            start = number
        if is_timing or cue:
            cue.append(line)
    if cue:
        yield start, cue


def subtitle_lines(lines: Iterable[str], name: str, input_format: str) -> Iterator[str]:
    from pysubs2 import SSAFile

    number = 0
    for number, cue in _cues(lines, input_format):
        try:
            # The empty cue after it keeps the library from taking a last line of digits for the next cue's number.
            text = SSAFile.from_string("\n".join([*cue, "", "0", cue[0]]), format_=input_format).events[0].text
        except (IndexError, ValueError):
            raise MorphembError(
                f"{name}, line {number}: not a cue's timing as {input_format.upper()} has it."
            ) from None
        yield " ".join(unescape(_STYLE.sub("", text)).replace("\\N", " ").split())
    if not number:
        raise MorphembError(f"{name} has no cues, so it holds no subtitles.")
