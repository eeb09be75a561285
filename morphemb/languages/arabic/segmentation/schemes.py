"""Segmentation schemes: which clitics split off (Alqaisi and O'Keefe 2019, Table 2, after Al-Haj and Lavie 2012)."""

from dataclasses import dataclass
from enum import Flag, auto

from morphemb.runtime.errors import MorphembError


class Part(Flag):
    WA = auto()
    FA = auto()
    PREPOSITION = auto()  # b+, k+ and l+, and the rarer particles that stand where they do
    FUTURE = auto()
    DET = auto()
    PRON = auto()
    ENDING = auto()  # a nominal's gender and number
    CONJ = WA | FA
    PART = PREPOSITION | FUTURE


@dataclass(frozen=True)
class Scheme:
    splits: Part
    joins_proclitics: bool = False
    diacritizes: bool = False


_NOTHING = Part(0)
_S3 = Part.CONJ | Part.PREPOSITION | Part.PRON
_ATB = Part.CONJ | Part.PART | Part.PRON
_D3 = _ATB | Part.DET

SCHEMES = {
    "D0": Scheme(_NOTHING),
    "UT": Scheme(_NOTHING),
    "D1": Scheme(Part.CONJ),
    "D2": Scheme(Part.CONJ | Part.PART),
    "D3": Scheme(_D3),
    "ATB": Scheme(_ATB),
    "S0": Scheme(Part.WA),
    "S0PR": Scheme(Part.WA | Part.PRON),
    "S1": Scheme(_D3),
    "S2": Scheme(_D3, joins_proclitics=True),
    "S3": Scheme(_S3),
    "S3T": Scheme(_S3, joins_proclitics=True),
    "S4": Scheme(_ATB),
    "S4SF": Scheme(_ATB | Part.ENDING),
    "S5": Scheme(_D3),
    "S5SF": Scheme(_D3 | Part.ENDING),
    "S5ST": Scheme(_D3, joins_proclitics=True),
    "DIAC": Scheme(_NOTHING, diacritizes=True),
}
UNSEGMENTED = SCHEMES["D0"]


def scheme_name(name: str) -> str:
    if name.upper() not in SCHEMES:
        raise MorphembError(f"There is no scheme {name!r}. Choose from {', '.join(SCHEMES)}.")
    return name.upper()
