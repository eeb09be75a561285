"""SubRip (SRT) and WebVTT subtitles: a line of text for each cue."""

import re
from collections.abc import Iterable, Iterator

from morphemb.io.formats.entities import unescape
from morphemb.runtime.errors import MorphembError

TIMING = r"[ \t]*[\d:]+[,.]\d+[ \t]*-->[ \t]*[\d:]+[,.]\d+"

# The library leaves styles in its own notation, and WebVTT's times of single words as they are.
_STYLE = re.compile(r"\{\\[^{}]*\}|<[\d:.]+>|[\u202a-\u202e]")


def _cues(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Each cue's lines from its timing to a blank line, which leaves out numbers, identifiers, notes and styles."""
    cue: list[str] = []
    start = 0
    for number, line in enumerate(lines, 1):
        is_timing = "-->" in line and re.match(TIMING, line)
        if cue and (is_timing or not line.strip()):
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

    found = False
    for number, cue in _cues(lines):
        # The empty cue after it keeps the library from taking a last line of digits for the next cue's number.
        events = SSAFile.from_string("\n".join([*cue, "", "0", cue[0]]), format_=input_format).events
        if not events:
            raise MorphembError(f"{name}, line {number}: not the timing of a cue in {input_format.upper()}.")
        found = True
        yield " ".join(unescape(_STYLE.sub("", events[0].text)).replace("\\N", " ").split())
    if not found:
        raise MorphembError(f"{name} has no cues, so it holds no subtitles.")
