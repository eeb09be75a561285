"""Wikipedia's articles as wikiextractor writes them."""

from collections.abc import Iterable, Iterator

from morphemb.io.formats.entities import unescape
from morphemb.io.formats.jsonl import parse_record
from morphemb.runtime.errors import MorphembError


def _article_text(line: str, name: str, number: int) -> str:
    text = parse_record(line, name, number).get("text")
    if not isinstance(text, str):
        raise MorphembError(f'{name}, line {number}: the JSON object has no "text" string.')
    return text.replace("\0", " ")


def wikiextractor_lines(lines: Iterable[str], name: str) -> Iterator[str]:
    """The paragraphs of <doc> elements, or of JSON objects one a line."""
    inside = False
    for number, line in enumerate(lines, 1):
        line = line.strip()
        if line.startswith("<doc ") or line == "</doc>":
            inside = line != "</doc>"
        elif line.startswith("{") and not inside:
            paragraphs = _article_text(line, name, number).split("\n")
            yield from (unescape(paragraph) for paragraph in paragraphs if paragraph.strip())
        elif line:
            yield unescape(line)
