"""Segmentation schemes: which clitics split off (Alqaisi and O'Keefe 2019, Table 2, after Al-Haj and Lavie 2012)."""

from dataclasses import dataclass
from enum import Flag, auto


class Splits(Flag):
    WA = auto()
    FA = auto()
    PREPOSITION = auto()  # b+, k+ and l+, and the rarer particles that stand where they do
    FUTURE = auto()
    DET = auto()
    PRON = auto()
    ENDING = auto()  # a nominal's gender and number
    CONJ = WA | FA
    PART = PREPOSITION | FUTURE


# Compared by identity, which makes it quick to hash.
@dataclass(frozen=True, eq=False)
class Scheme:
    splits: Splits
    joins_proclitics: bool = False
    diacritizes: bool = False


_NOTHING = Splits(0)
_S3 = Splits.CONJ | Splits.PREPOSITION | Splits.PRON
_ATB = Splits.CONJ | Splits.PART | Splits.PRON
_D3 = _ATB | Splits.DET

UNSEGMENTED = Scheme(_NOTHING)
SCHEMES = {
    "D0": UNSEGMENTED,
    "UT": UNSEGMENTED,
    "D1": Scheme(Splits.CONJ),
    "D2": Scheme(Splits.CONJ | Splits.PART),
    "D3": Scheme(_D3),
    "ATB": Scheme(_ATB),
    "S0": Scheme(Splits.WA),
    "S0PR": Scheme(Splits.WA | Splits.PRON),
    "S1": Scheme(_D3),
    "S2": Scheme(_D3, joins_proclitics=True),
    "S3": Scheme(_S3),
    "S3T": Scheme(_S3, joins_proclitics=True),
    "S4": Scheme(_ATB),
    "S4SF": Scheme(_ATB | Splits.ENDING),
    "S5": Scheme(_D3),
    "S5SF": Scheme(_D3 | Splits.ENDING),
    "S5ST": Scheme(_D3, joins_proclitics=True),
    "DIAC": Scheme(_NOTHING, diacritizes=True),
}
