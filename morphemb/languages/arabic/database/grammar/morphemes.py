"""Making morphemes, and the clitics that verbs, nominals and function words share."""

from typing import NamedTuple

from morphemb.languages.arabic.database.calima import Morpheme
from morphemb.languages.arabic.script import DIALECTS, bare, fold_letters


class Piece(NamedTuple):
    """Part of a prefix or suffix."""

    spelling: str
    d3: str
    features: dict[str, str]


NOTHING = Piece("", "", {})


def proclitic(spelling: str, **features: str) -> Piece:
    return Piece(spelling, f"{spelling}+_", features)


def enclitic(spelling: str, **features: str) -> Piece:
    return Piece(spelling, f"_+{spelling}", features)


def letters(spelling: str, **features: str) -> Piece:
    return Piece(spelling, spelling, features)


def morpheme(spelling: str, category: str, features: dict[str, str]) -> Morpheme:
    return Morpheme(fold_letters(bare(spelling)), category, features | {"diac": spelling, "d3tok": spelling})


def affix(category: str, *pieces: Piece) -> list[Morpheme]:
    """The pieces joined, or nothing if no dialect has them all. Their rarities add up."""
    features: dict[str, str] = {}
    for piece in pieces:
        features |= piece.features
    if "dialects" in features:
        shared = set(DIALECTS).intersection(*(piece.features.get("dialects", DIALECTS) for piece in pieces))
        if not shared or "written" in features:
            return []
        features["dialects"] = "".join(sorted(shared))
    features["rarity"] = str(sum(float(piece.features.get("rarity", 0)) for piece in pieces))
    made = morpheme("".join(piece.spelling for piece in pieces), category, features)
    made.features["d3tok"] = "".join(piece.d3 for piece in pieces)
    return [made]


QUESTION = proclitic("أَ", prc3=">a_ques", written="only")
CONJUNCTIONS = (NOTHING, proclitic("وَ", prc2="wa_conj"), proclitic("فَ", prc2="fa_conj"))
EMPHATIC = proclitic("لَ", prc1="la_emph", written="only")
NEGATIVE_ENDING = enclitic("ش", dialects="elm", rarity="0.8")

# Each person's pronoun, and its other forms with their dialects.
PRONOUNS = {
    **{"3ms": "هُ", "3fs": "ها", "3d": "هُما", "3mp": "هُم", "3fp": "هُنَّ"},
    **{"2ms": "كَ", "2fs": "كِ", "2d": "كُما", "2mp": "كُم", "2fp": "كُنَّ", "1s": "نِي", "1p": "نا"},
}
DIALECT_PRONOUNS = {
    "3ms": {"و": "elm"},
    "2fs": {"كِي": "el", "ج": "g", "چ": "g"},
    "2mp": {"كُو": "el", "كُوا": "el"},
}


def dialect_pronoun(form: str, dialects: str, **features: str) -> Piece:
    """Many names end in و or ج, so standard text has only the longer forms."""
    marks = {"ambiguous": "yes"} if len(bare(form)) == 1 else {}
    return enclitic(form, dialects=dialects, rarity="0.5" if form == "و" else "0", **marks, **features)


def pronouns(role: str, **of_dialects: str) -> list[Piece]:
    written = {person: {"written": "only"} if person[-1] == "d" else {} for person in PRONOUNS}
    return [enclitic(form, enc0=f"{person}_{role}", **written[person]) for person, form in PRONOUNS.items()] + [
        dialect_pronoun(form, dialects, enc0=f"{person}_{role}", **of_dialects)
        for person, forms in DIALECT_PRONOUNS.items()
        for form, dialects in forms.items()
    ]
