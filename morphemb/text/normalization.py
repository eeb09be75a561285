"""The cleaning that text gets in every language, before it is tokenised."""

import re
import unicodedata
from collections.abc import Collection
from functools import partial

# Controls, the soft hyphen, zero-width spaces, direction marks and the byte-order mark.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
)
_compose = partial(unicodedata.normalize, "NFC")
_LONG = 500
# A piece keeps the marks of its last letter.
_PIECE = re.compile(rf"(?s).{{1,{_LONG}}}\W{{0,30}}")


def _compose_in_pieces(string: str) -> str:
    """NFC takes quadratic time on a run of combining marks."""
    return "".join(map(_compose, _PIECE.findall(string))) if len(string) > _LONG else _compose(string)


def clean(strings: Collection[str]) -> str:
    """One line for each string, in NFC and without the characters that a reader cannot see."""
    compose = _compose_in_pieces if max(map(len, strings), default=0) > _LONG else _compose
    return _INVISIBLE.sub("", "\n".join(map(compose, strings)))
