"""Character references in formats that look like XML but that no XML parser accepts."""

import html
import re

_ENTITY = re.compile(r"&#?\w{1,32};")


def unescape(text: str) -> str:
    """Only complete entities: `html.unescape` alone would also rewrite the "&copy=1" of a URL."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]).replace("\n", " "), text) if "&" in text else text
