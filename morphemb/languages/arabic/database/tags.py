"""camel-tools' features as Universal Dependencies' parts of speech and features.

Each morpheme is compiled to a label, which holds its share of a Tag. A word's three labels make its Tag.
"""

import json
from functools import cache
from typing import Any

from morphemb.languages.arabic.database.calima import Morpheme
from morphemb.languages.arabic.script import bare
from morphemb.languages.candidates import Clitic, Tag

_POS = {
    "ADJ": "adj adj_comp adj_num",
    "ADP": "prep",
    "ADV": "adv adv_interrog adv_rel",
    "AUX": "aux part_fut part_verb",
    "CCONJ": "conj",
    "DET": "pron_dem part_det",
    "INTJ": "interj",
    "NOUN": "noun noun_quant",
    "NUM": "noun_num digit",
    "PART": "part part_focus part_interrog part_neg part_restrict part_voc",
    "PRON": "pron pron_exclam pron_interrog pron_rel",
    "PROPN": "noun_prop",
    "PUNCT": "punc",
    "SCONJ": "conj_sub verb_pseudo",
    "VERB": "verb",
}
_UNIVERSAL = {name: universal for universal, names in _POS.items() for name in names.split()}
_IMPLIED = {
    "abbrev": {"Abbr": "Yes"},
    "adj_comp": {"Degree": "Cmp"},
    "adj_num": {"NumType": "Ord"},
    "part_neg": {"Polarity": "Neg"},
    "part_fut": {"Tense": "Fut"},
    "pron": {"PronType": "Prs"},
    "pron_dem": {"PronType": "Dem"},
    **{name: {"PronType": "Int"} for name in ("adv_interrog", "pron_interrog", "part_interrog")},
    **{name: {"PronType": "Rel"} for name in ("adv_rel", "pron_rel")},
}
_GENDERS, _NUMBERS = {"m": "Masc", "f": "Fem"}, {"s": "Sing", "d": "Dual", "p": "Plur"}
_VALUES = {
    "asp": ("Aspect", {"p": "Perf", "i": "Imp"}),
    "vox": ("Voice", {"a": "Act", "p": "Pass"}),
    "per": ("Person", {person: person for person in "123"}),
    "form_gen": ("Gender", _GENDERS),
    "form_num": ("Number", _NUMBERS),
}
# The jussive and the subjunctive have the same endings.
_MOODS = {"i": "Ind", "j": "Jus,Sub"}
_OF_STEM = ("pos", "gen", "num", *_VALUES)
_INFLECTED = frozenset({"ADJ", "AUX", "DET", "NOUN", "NUM", "PRON", "PROPN", "VERB"})

# By the name in camel-tools' feature, or else by the letters.
_PROCLITICS = {
    **dict.fromkeys(("la_emph", "la_rc", "li_jus"), ("ل", "PART", "")),
    **dict.fromkeys(("wa_prep", "ta_prep", "bi_prep", "li_prep", "ka_prep", "fiy_prep", "prep"), ("", "ADP", "")),
    "bi_prog": ("", "PART", "Aspect=Prog"),
    **dict.fromkeys("وف", ("", "CCONJ", "")),
    **dict.fromkeys("بكل", ("", "ADP", "")),
    "ع": ("على", "ADP", ""),
    "ال": ("", "DET", "Definite=Def|PronType=Art"),
    **dict.fromkeys("سحغ", ("", "AUX", "Tense=Fut")),
    "أ": ("", "PART", "PronType=Int"),
    **dict.fromkeys(("ما", "م"), ("ما", "PART", "Polarity=Neg")),
    "لا": ("", "PART", "Polarity=Neg"),
    "hA_dem": ("ها", "DET", "PronType=Dem"),
    "ha_fut": ("ح", "AUX", "Tense=Fut"),
    "bi_fut": ("", "AUX", "Tense=Fut"),
}
_ENCLITICS = {
    "ما": ("PRON", "PronType=Rel"),
    "م": ("PRON", "PronType=Int"),
    "من": ("PRON", "PronType=Rel"),
    **dict.fromkeys(("لا", "ش"), ("PART", "Polarity=Neg")),
    "ل": ("ADP", ""),
}
_PRONOUNS = {
    "1s": "أنا ي ني",
    "1p": "نحن نا",
    "2ms": "أنت ك",
    "2fs": "أنت كي ج ش",
    "2d": "أنتما كما",
    "2mp": "أنتم كم كو كوا",
    "2fp": "أنتن كن",
    "3ms": "هو ه و",
    "3fs": "هي ها",
    "3d": "هما هما",
    "3mp": "هم هم",
    "3fp": "هن هن",
}
_PERSON_OF = {form: person for person, forms in _PRONOUNS.items() for form in forms.split()[1:]}


def universal_pos(name: str) -> str:
    """A name that is not camel-tools' stays as it is."""
    return name if name.isupper() and name in _POS else _UNIVERSAL.get(name.lower(), name)


def d3_of(morpheme: Morpheme) -> str:
    """The D3 form without diacritics, as in و+_ال+_ or ة_+ه."""
    features = morpheme.features
    return bare(features.get("d3tok") or features.get("d3seg") or features.get("diac", "")).replace("#", "")


def _written(features: dict[str, str]) -> str:
    return "|".join(f"{name}={value}" for name, value in sorted(features.items()) if value)


def _proclitic(form: str, name: str) -> Clitic:
    key = name if name in _PROCLITICS and form not in ("و", "ف", "ال", "أ", "ما", "م", "لا") else form
    lemma, pos, features = _PROCLITICS.get(key, ("", "PART", ""))
    return Clitic(form, lemma or form, pos, features)


def _enclitic(form: str, name: str) -> Clitic:
    person = name.partition("_")[0]
    if form in _ENCLITICS and (form != "ش" or name != "2fs_pron"):
        return Clitic(form, form, *_ENCLITICS[form])
    # Only ك has two persons. Otherwise the letters say, as a word may have two pronouns.
    person = person if (form, person) == ("ك", "2fs") else _PERSON_OF.get(form, "")
    if not person:
        return Clitic(form, form, "PART")
    gender = _GENDERS.get(person[1], "")
    features = {"Gender": gender, "Number": _NUMBERS[person[-1]], "Person": person[0], "PronType": "Prs"}
    return Clitic(form, _PRONOUNS[person].split()[0], "PRON", _written(features))


def _inflection(morpheme: Morpheme) -> dict[str, str]:
    given = morpheme.features
    features = {name: values[given[key]] for key, (name, values) in _VALUES.items() if given.get(key) in values}
    if given.get("asp") == "c":
        features["Mood"] = "Imp"
    return features


def _label(morpheme: Morpheme, pos: str, features: dict[str, str], fixed: dict[str, str]) -> str:
    proclitics, _, rest = d3_of(morpheme).rpartition("+_")
    before = [_proclitic(form, morpheme.features.get("prc1", "")) for form in proclitics.split("+_") if form]
    after = [_enclitic(form, morpheme.features.get("enc0", "")) for form in rest.split("_+")[1:]]
    return json.dumps([pos, features, fixed, before, after], ensure_ascii=False)


def stem_label(stem: Morpheme) -> str:
    """A stem's own gender and number, as a broken plural has, hold whatever its ending suggests."""
    if "+" in stem.features.get("d3tok", "+"):
        return _stem_label(stem)
    return _plain_stem_label(tuple(map(stem.features.get, _OF_STEM)))


@cache
def _plain_stem_label(values: tuple[str | None, ...]) -> str:
    """Stems without clitics have few different labels."""
    return _stem_label(Morpheme("", "", {name: value for name, value in zip(_OF_STEM, values, strict=True) if value}))


def _stem_label(stem: Morpheme) -> str:
    given, name = stem.features, stem.features.get("pos", "")
    pos, fixed = _UNIVERSAL.get(name, "X"), dict(_IMPLIED.get(name, {}))
    if pos not in _INFLECTED:
        return _label(stem, name, {}, fixed)
    lexical = {"Gender": _GENDERS.get(given.get("gen", "")), "Number": _NUMBERS.get(given.get("num", ""))}
    return _label(stem, name, _inflection(stem), fixed | {key: value for key, value in lexical.items() if value})


def affix_label(affix: Morpheme) -> str:
    """It gives case, state and mood only if its letters show them."""
    given, features = affix.features, _inflection(affix)
    number, case = given.get("form_num"), given.get("cas")
    if given.get("asp") == "i" and given.get("mod") in _MOODS:
        features["Mood"] = _MOODS[given["mod"]]
    if given.get("prc0") == "Al_det":
        features["Definite"] = "Def"
    elif given.get("enc0", "").endswith("_poss"):
        features["Definite"] = "Cons"
    if case in ("n", "a", "g") and (number == "d" or (number == "p" and given.get("form_gen") == "m")):
        features["Case"] = "Nom" if case == "n" else "Acc,Gen"
        if given.get("stt") == "c":
            features["Definite"] = "Cons"
    elif case == "a" and affix.key == "ا":
        features |= {"Case": "Acc", "Definite": "Ind"}
    return _label(affix, "", features, {})


_parsed = cache(json.loads)


def tag_of(prefix: str, stem: str, suffix: str) -> Tag:
    """The Tag that three labels make."""
    parts: list[Any] = list(map(_parsed, (prefix, stem, suffix)))
    (_, first, *_), (name, own, fixed, *_), (_, last, *_) = parts
    features = own | last | first | fixed
    if features.get("Person") == "1" or (features.get("Person"), features.get("Number")) == ("2", "Dual"):
        features.pop("Gender", None)
    if features.get("Mood") == "Imp":
        features.pop("Aspect", None)
    proclitics, enclitics = (tuple(Clitic(*clitic) for part in parts for clitic in part[side]) for side in (3, 4))
    return Tag(_UNIVERSAL.get(name, "X"), _written(features), proclitics, enclitics, name)
