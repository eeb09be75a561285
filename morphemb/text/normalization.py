"""What happens to characters before and after tokenising. Texts may hold many strings, joined by line feeds."""

import re
import unicodedata
from collections.abc import Collection
from functools import partial

from morphemb.languages.arabic.script import reduce_letters, standardize, strip_diacritics
from morphemb.runtime.errors import MorphembError

NORMALIZATIONS = ("full", "diacritics", "none", "enr")

# Controls, the soft hyphen, zero-width spaces, direction marks and the byte-order mark.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
)
_compose = partial(unicodedata.normalize, "NFC")
_LONG = 500
# A piece keeps the marks of its last letter.
_PIECE = re.compile(rf"(?s).{{1,{_LONG}}}\W{{0,30}}")


def normalization_name(name: str, default: str) -> str:
    # RED is Alqaisi and O'Keefe's name for Shapiro and Duh's full normalisation.
    known = {"auto": default, "red": "full"}.get(name.lower(), name.lower())
    if known not in NORMALIZATIONS:
        raise MorphembError(f"There is no normalisation {name!r}. Choose from {', '.join(NORMALIZATIONS)} and red.")
    return known


def _compose_in_pieces(string: str) -> str:
    """NFC is quadratic in a run of combining marks."""
    return "".join(map(_compose, _PIECE.findall(string))) if len(string) > _LONG else _compose(string)


def clean(strings: Collection[str], arabic: bool) -> str:
    """One line for each string, without what a reader cannot see. Diacritics and hamzas stay, for the analyser."""
    compose = _compose_in_pieces if max(map(len, strings), default=0) > _LONG else _compose
    text = _INVISIBLE.sub("", "\n".join(map(compose, strings)))
    return standardize(text) if arabic else text


def normalize_arabic(text: str, normalization: str, keep_diacritics: bool = False) -> str:
    if normalization == "none":
        return text
    if not keep_diacritics:
        text = strip_diacritics(text)
    return reduce_letters(text) if normalization == "full" else text


def lowercase(text: str, lang: str) -> str:
    if lang in ("tr", "az"):
        text = text.replace("I", "ı")
    # str.lower() turns İ into i and a combining dot.
    return text.replace("İ", "i").lower()
