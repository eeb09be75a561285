"""Translation memories in TMX."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from morphemb.io.columns import Position, names_language
from morphemb.runtime.errors import MorphembError

_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# These hold the markup of the original document, not its text.
_NATIVE_CODE = frozenset({"bpt", "ept", "it", "ph", "ut"})
_DECLARATION = re.compile(rb"\s*(<\?xml[^>]*>)?")


def _segment_text(element: Any, name: str) -> str:
    text = element.text or ""
    for child in element:
        if not isinstance(child.tag, str):
            raise MorphembError(
                f"{name}, line {element.sourceline}: the entity {child.text} is not expanded. Write out its text."
            )
        tag, tail = child.tag.rpartition("}")[2], child.tail or ""
        if tag not in _NATIVE_CODE:
            text += _segment_text(child, name)
        elif tag == "ph" and text[-1:].isalnum() and tail[:1].isalnum():
            text += " "  # it stands for a line break or the like
        text += tail
    return str(text)


def _units(blocks: Iterable[bytes], name: str) -> Iterator[dict[str, str]]:
    """Each unit's text in each of its languages. No entity is expanded, and no DTD is read."""
    from lxml import etree

    parser = etree.XMLPullParser(
        tag="{*}tu", resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        for number, block in enumerate(blocks):
            # The text is UTF-8 by now, whatever the declaration says.
            parser.feed(block if number else _DECLARATION.sub(b"", block, count=1))
            for _, unit in parser.read_events():
                texts: dict[str, str] = {}
                for variant in unit.iterfind("{*}tuv"):
                    segment = variant.find("{*}seg")
                    text = "" if segment is None else " ".join(_segment_text(segment, name).split())
                    texts.setdefault(variant.get(_LANG) or variant.get("lang") or "", text)
                yield texts
                unit.clear()
                while unit.getprevious() is not None:
                    del unit.getparent()[0]
        parser.close()
    except etree.XMLSyntaxError as error:
        raise MorphembError(f"{name} is not well-formed XML, or is truncated: {error.msg}.") from None


def tmx_segments(
    blocks: Iterable[bytes], name: str, languages: Sequence[str], position: Position | None = None
) -> Iterator[list[str]]:
    """The text in these languages, from each unit that has them all. A bare code such as ar stands for ar-EG too."""
    wanted = [lang.lower().replace("_", "-") for lang in languages]
    fits: dict[str, list[bool]] = {}
    found, position = False, position or Position()
    for number, texts in enumerate(_units(blocks, name), 1):
        for code in texts.keys() - fits.keys():
            tag = code.lower().replace("_", "-")
            fits[code] = [
                tag == lang or (lang.isalpha() and len(lang) <= 3 and names_language(tag.partition("-")[0], lang))
                for lang in wanted
            ]
        row = [next((text for code, text in texts.items() if fits[code][side]), None) for side in range(len(wanted))]
        if None not in row and any(row):
            found, position.number = True, number
            yield [text or "" for text in row]
    if not found:
        present = f"Its languages are {', '.join(sorted(fits))}" if fits else "It has no units"
        options = "--lang" if len(wanted) == 1 else "--src-lang and --tgt-lang"
        raise MorphembError(f"{name} has no unit in {' and '.join(languages)}. {present}; choose with {options}.")
