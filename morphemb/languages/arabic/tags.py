"""camel-tools' parts of speech and features, as those of Universal Dependencies."""

from collections.abc import Mapping

from morphemb.languages.analyzer import Tag

# The features that a tag is made of. A suffix's value replaces the stem's, and a prefix's replaces both.
TAG_FEATURES = ("pos", "asp", "vox", "mod", "per", "form_gen", "form_num", "gen", "num", "stt", "cas", "rat")

_FINE_POS = {
    "NOUN": "noun noun_quant",
    "PROPN": "noun_prop abbrev",
    "NUM": "noun_num digit",
    "ADJ": "adj adj_comp adj_num",
    "VERB": "verb",
    "PRON": "pron pron_rel pron_interrog pron_exclam",
    "DET": "pron_dem part_det",
    "ADV": "adv adv_rel adv_interrog",
    "ADP": "prep",
    "CCONJ": "conj",
    "SCONJ": "conj_sub verb_pseudo",
    "INTJ": "interj",
    "PUNCT": "punc",
    "X": "latin foreign",
}
_POS = {fine: pos for pos, names in _FINE_POS.items() for fine in names.split()}
_OF_FINE_POS = {
    "abbrev": "Abbr=Yes",
    "adj_comp": "Degree=Cmp",
    "adj_num": "NumType=Ord",
    "part_neg": "Polarity=Neg",
    "pron": "PronType=Prs",
    "pron_dem": "PronType=Dem",
    "pron_rel": "PronType=Rel",
    "pron_interrog": "PronType=Int",
}
_GENDERS, _NUMBERS = {"m": "Masc", "f": "Fem"}, {"s": "Sing", "d": "Dual", "p": "Plur"}
_CASES, _MOODS = {"n": "Nom", "a": "Acc", "g": "Gen"}, {"i": "Ind", "s": "Sub", "j": "Jus"}


def tag_of(features: Mapping[str, str], proclitics: str = "", enclitics: str = "") -> Tag:
    """The tag of a whole analysis. Case and mood should be among its features only if the spelling shows them."""
    get, fine = features.get, features.get("pos") or "part"
    pos = _POS.get(fine, "PART")
    values: dict[str, str | None] = {}
    if pos in ("NOUN", "ADJ", "VERB", "PRON", "DET"):
        # A broken plural is singular in form, and a few feminine nouns are masculine in form.
        values["Gender"] = _GENDERS.get(get("gen", "")) or _GENDERS.get(get("form_gen", ""))
        values["Number"] = _NUMBERS.get(get("num", "")) or _NUMBERS.get(get("form_num", ""))
    if pos in ("VERB", "PRON") and get("per") in ("1", "2", "3"):
        values["Person"] = features["per"]
    if pos == "VERB":
        aspect = get("asp", "")
        values["Aspect"] = {"p": "Perf", "i": "Imp"}.get(aspect)
        values["Mood"] = "Imp" if aspect == "c" else _MOODS.get(get("mod", "")) if aspect == "i" else None
        values["Voice"] = "Pass" if get("vox") == "p" else "Act"
    elif pos in ("NOUN", "PROPN", "ADJ", "NUM"):
        values["Case"] = _CASES.get(get("cas", ""))
        is_construct = enclitics or get("stt") == "c"
        values["Definite"] = "Def" if "ال+" in proclitics else "Cons" if is_construct else None
    pairs = [f"{name}={value}" for name, value in values.items() if value]
    pairs += [_OF_FINE_POS[fine]] if fine in _OF_FINE_POS else []
    return Tag(pos, "|".join(sorted(pairs, key=str.lower)), fine, proclitics, enclitics)
