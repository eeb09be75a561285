"""Segmentation schemes: which clitics split off (Alqaisi and O'Keefe 2019, Table 2, after Al-Haj and Lavie 2012)."""

from dataclasses import dataclass

from morphemb.errors import MorphembError


@dataclass(frozen=True)
class Scheme:
    proclitics: frozenset[str] = frozenset()
    pronouns: bool = False
    joins_proclitics: bool = False
    diacritizes: bool = False

    @property
    def splits(self) -> bool:
        return bool(self.proclitics) or self.pronouns


_WA = frozenset({"و"})
_CONJ = _WA | {"ف"}
_PREP = frozenset({"ب", "ك", "ل"})
_PART = _PREP | {"س"}
_DET = frozenset({"ال"})

SCHEMES = {
    "D0": Scheme(),
    "UT": Scheme(),
    "D1": Scheme(_CONJ),
    "D2": Scheme(_CONJ | _PART),
    "D3": Scheme(_CONJ | _PART | _DET, pronouns=True),
    "ATB": Scheme(_CONJ | _PART, pronouns=True),
    "S0": Scheme(_WA),
    "S0PR": Scheme(_WA, pronouns=True),
    "S1": Scheme(_CONJ | _PART | _DET, pronouns=True),
    "S2": Scheme(_CONJ | _PART | _DET, pronouns=True, joins_proclitics=True),
    "S3": Scheme(_CONJ | _PREP, pronouns=True),
    "S3T": Scheme(_CONJ | _PREP, pronouns=True, joins_proclitics=True),
    "S4": Scheme(_CONJ | _PART, pronouns=True),
    "S4SF": Scheme(_CONJ | _PART, pronouns=True),
    "S5": Scheme(_CONJ | _PART | _DET, pronouns=True),
    "S5SF": Scheme(_CONJ | _PART | _DET, pronouns=True),
    "S5ST": Scheme(_CONJ | _PART | _DET, pronouns=True, joins_proclitics=True),
    "DIAC": Scheme(diacritizes=True),
}


def scheme_name(name: str) -> str:
    if name.upper() not in SCHEMES:
        raise MorphembError(f"There is no scheme {name!r}. Choose from {', '.join(SCHEMES)}.")
    return name.upper()
