"""The endings, pronouns and proclitics that nouns, adjectives and function words take by rule."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from morphemb.languages.arabic.database.calima import Database, Morpheme
from morphemb.languages.arabic.database.grammar.morphemes import (
    CONJUNCTIONS,
    DIALECT_PRONOUNS,
    EMPHATIC,
    NEGATIVE_ENDING,
    NOTHING,
    QUESTION,
    Piece,
    affix,
    dialect_pronoun,
    enclitic,
    morpheme,
    proclitic,
)
from morphemb.languages.arabic.database.priors import UNSEEN_LEMMA, StemKind, kind_of, lemma_of, lemma_score
from morphemb.languages.arabic.script import DIALECTS, bare

# Aramorph's categories of suffixes, without their "NSuff-".
_PRONOUNS, _DUALS = "h iy", "An Ah ayn ayh"
_FEMININE = "ap apu apa api apN apF apK ath atAn atAh tayn tay"
_FEMININE_PLURALS, _MASCULINE_PLURALS = "At Atu Ati AtN AtK Ath", "wn wh iyna iyh"
# What each class of stem may take, though the database does not list it.
_BY_RULE = {
    "plural": f"{_PRONOUNS} AF",
    "singular": f"{_PRONOUNS} AF {_DUALS} {_FEMININE_PLURALS}",
    "participle": f"{_PRONOUNS} AF {_DUALS} {_FEMININE} {_FEMININE_PLURALS} {_MASCULINE_PLURALS}",
    "feminine": f"{_FEMININE} {_FEMININE_PLURALS}",
    "name": "AF",
}
# Participles, adjectives of the patterns فَعِيل, فَعّال and فَعْلان, and relative adjectives.
_PARTICIPLE = re.compile("مُ.*[^ىاي]|.ا.ِ[^ي]ّ?|مَ.ْ.ُو.|.َ.ِي.|.َ.ّا.|.َ.ْ.ان|.*ِيّ")
# Those and the participles of weak verbs.
_TWIN = re.compile(f"{_PARTICIPLE.pattern}|مُ.*[ىي]|.ا.ِي")
# An English gloss that is an adjective or a participle, which the databases often call a noun.
_ADJECTIVE_GLOSS = re.compile("[a-z-]+(?:ed|ing|ous|ive|ful|ble|less)(?![a-z])")
# The patterns of words for people that stay nouns even after another noun: أمير, خبّاز.
_TITLE = re.compile(".َ.ِي.|.َ.ّا.")

_ARTICLE = proclitic("ال", prc0="Al_det", stt="d")
_VOCATIVE = proclitic("يا", prc1="yA_voc")
_ON = proclitic("عَ", prc1="Ea_prep", dialects="elg", ambiguous="yes")
_THIS = Piece("هَ", "هَ+_", {"prc1": "hA_dem", "dialects": "lg"})
_BI, _LI = proclitic("بِ", prc1="bi_prep"), proclitic("لِ", prc1="li_prep")
# Each new kind of prefix, with the categories whose stems and whose suffixes it takes.
_PROCLITICS = (
    ("NPref-Al", "NPref-Al", (_THIS, _ARTICLE)),
    *(("NPref-Al", "NPref-BiAl", (first, _THIS, _ARTICLE)) for first in (_BI, _LI, _ON)),
    ("NPref-Al", "NPref-BiAl", (proclitic("عَ", prc1="Ea_prep", dialects="elg"), _ARTICLE)),
    ("NPref-Bi", "NPref-Bi", (_ON._replace(features=_ON.features | {"rarity": "0.8"}),)),
    ("NPref-Bi", "NPref-Bi", (proclitic("فْ", prc1="fiy_prep", dialects="m", ambiguous="yes"),)),
    ("NPref-Al", "NPref-BiAl", (proclitic("فْ", prc1="fiy_prep", dialects="m", ambiguous="yes"), _ARTICLE)),
    ("NPref-Bi", "Pref-0", (_VOCATIVE,)),
    ("Pref-Wa", "Pref-0", (EMPHATIC,)),
    # Uthmani spelling has يموسى for يا موسى.
    ("NPref-Bi", "Pref-0", (Piece("يٰ", "يا+_", {"prc1": "yA_voc", "rarity": "1.0"}),)),
)
# Words that writers join to the next by leaving out a space. mending.py parts those that need no dictionary.
_JOINED_PREPOSITIONS = [proclitic(form, prc1="prep", rarity="1.8") for form in ("فِي", "مِن", "عَن", "مَعَ")]
_JOINED_NEGATIONS = [proclitic("لا", prc0="lA_neg", rarity="1.8"), proclitic("ما", prc0="mA_neg", rarity="2.4")]
_JOINED = (
    *(("NPref-Bi", "NPref-Bi", (word,)) for word in _JOINED_PREPOSITIONS),
    *(("NPref-Al", "NPref-BiAl", (word, _ARTICLE)) for word in _JOINED_PREPOSITIONS),
    *(("NPref-Al", "Pref-0", (word,)) for word in _JOINED_NEGATIONS),
)
_NEGATED = "-negated"


def _class_of(stem: Morpheme, suffixes: set[str]) -> str:
    if stem.key[-1] in "اءؤئ" or stem.features["diac"][-1] in "ىأ" or stem.category.startswith(("NK", "NF")):
        return ""
    kind = kind_of(stem)
    if kind == StemKind.FUNCTION_WORD:
        return ""
    if kind == StemKind.FEMININE_NOUN:
        return "feminine" if "NSuff-ap" in suffixes else ""
    if "Suff-0" not in suffixes or len(stem.key) < 2:
        return ""
    if kind in (StemKind.NAME, StemKind.PLURAL):
        return "name" if kind == StemKind.NAME else "plural"
    return "participle" if kind == StemKind.ADJECTIVE or _PARTICIPLE.fullmatch(lemma_of(stem)) else "singular"


def _bound_forms(stem: Morpheme) -> Iterator[tuple[str, str]]:
    """The spellings that a last hamza or alef maqsura has before a suffix, with their categories."""
    spelling = stem.features["diac"]
    if spelling.endswith("اء"):
        yield from ((spelling, "N0_Nh"), (f"{spelling[:-1]}ؤ", "Nh"), (f"{spelling[:-1]}ئ", "Nhy"))
    elif spelling.endswith("َأ"):
        yield from ((f"{spelling[:-1]}ؤ", "Nh"), (f"{spelling[:-1]}ئ", "Nhy"))
    elif spelling.endswith(("َى", "ا")) and len(stem.key) > 2:
        yield re.sub("َى$", "ا", spelling), "Nhy"


def _completed(stems: list[Morpheme], suffixes_of: dict[str, set[str]]) -> list[Morpheme]:
    """The nominal stems with their classes in their categories, and the bound forms that they lack."""
    bound = {(s.features["lex"], s.key) for s in stems if "NSuff-h" in suffixes_of[s.category] and "lex" in s.features}
    result = []
    for stem in stems:
        if not stem.category.startswith("N"):
            result.append(stem)
            continue
        suffixes = suffixes_of[stem.category]
        result.append(stem._replace(category=f"{stem.category} {_class_of(stem, suffixes)}".strip()))
        if "Suff-0" in suffixes and stem.features.get("pos") == "noun":
            for spelling, category in _bound_forms(stem):
                form = morpheme(spelling, category, stem.features | {"rarity": "0.3"})
                form.features["d3tok"] = stem.features["diac"]
                if (stem.features["lex"], form.key) not in bound:
                    result.append(form)
    return result


def _is_misclassed(stem: Morpheme) -> bool:
    """The databases call many adjectives nouns. These have both genders, though they name no person: فخم, آسف."""
    features, category = stem.features, stem.category.removesuffix("_L")
    if features.get("pos") != "noun" or features.get("num") == "p":
        return False
    if category == "Nall":
        return features.get("rat") != "r"
    return category == "N-ap" or (category == "N/ap" and features.get("rat") == "n")


def _twin_rarity(stem: Morpheme, is_also_thing: bool) -> float | None:
    """What the stem loses in its other class, if it can have that."""
    features, lemma = stem.features, lemma_of(stem)
    if _is_misclassed(stem):
        return 0.2 if is_also_thing or features.get("rat") == "r" else -0.3
    inflects = stem.category.startswith(("Nall", "N-ap", "N/ap", "NapAt", "N0F", "NK")) and lemma[-1] != "ة"
    if not (inflects or features.get("num") == "p") or not _TWIN.fullmatch(features.get("citation") or lemma):
        return None
    is_noun, is_everyday = features["pos"] == "noun", "spoken_logprob" in features
    if is_noun and _ADJECTIVE_GLOSS.match(features.get("gloss", "")):
        return 0.2
    is_title = is_noun and features.get("rat") == "r" and _TITLE.fullmatch(lemma)
    if is_title or not (is_everyday or lemma_score(stem) > UNSEEN_LEMMA):
        return None
    return 0.9 if is_noun else 0.3 if is_everyday else 0.7


def _twins(stems: list[Morpheme]) -> Iterator[Morpheme]:
    """A participle or a relative adjective is noun or adjective by its place, but is listed as one of them."""
    nominals = [stem for stem in stems if stem.features.get("pos") in ("noun", "adj")]
    listed = {(lemma_of(stem), stem.key, stem.features["pos"], lemma_score(stem) > UNSEEN_LEMMA) for stem in nominals}
    singulars = (stem for stem in nominals if stem.features["pos"] == "noun" and stem.features.get("num") != "p")
    things = {lemma_of(stem) for stem in singulars if not _is_misclassed(stem)}
    for stem in nominals:
        features, lemma = stem.features, lemma_of(stem)
        other = "adj" if features["pos"] == "noun" else "noun"
        rarity = _twin_rarity(stem, lemma in things)
        # An entry that was never counted does not stand for a twin that was.
        rivals = {(lemma, stem.key, other, counted) for counted in (True, lemma_score(stem) > UNSEEN_LEMMA)}
        if rarity is not None and listed.isdisjoint(rivals):
            yield stem._replace(
                features=features | {"pos": other, "rarity": str(float(features.get("rarity", 0)) + rarity)}
            )


def _dialect_suffixes(suffixes: list[Morpheme]) -> Iterator[Morpheme]:
    for suffix in suffixes:
        features = suffix.features
        ending, _, pronoun = features.get("d3tok", "").partition("_+")
        if not suffix.category.startswith(("NSuff", "FWSuff")) or not pronoun:
            continue
        start = Piece(re.sub(f"{pronoun[0]}[^{pronoun[0]}]*$", "", features["diac"]), ending, features)
        forms = DIALECT_PRONOUNS.get(features.get("enc0", "").partition("_")[0], {})
        chains: list[tuple[Piece, ...]] = [
            (start, dialect_pronoun(form, dialects, written_rarity="0" if suffix.category[0] == "N" else "-0.3"))
            for form, dialects in forms.items()
            # One row will do for all the cases. و follows no long vowel.
            if (features.get("cas", "u") == "u" or not ending.endswith(("ِ", "ُ", "َ")))
            and (form != "و" or not (bare(ending).endswith(("ا", "و", "ي")) or suffix.category == "FWSuff-hi"))
        ]
        for chain in chains:
            yield from affix(suffix.category, *chain)
        if suffix.category == "NSuff-iy":
            # A participle takes an object: شايفني.
            yield from affix(
                suffix.category, enclitic("نِي", enc0="1s_dobj", dialects=DIALECTS, ambiguous="yes", rarity="1")
            )
        if suffix.category.startswith("FW"):
            for chain in [(Piece(features["diac"], features["d3tok"], features),), *chains]:
                yield from affix(suffix.category + _NEGATED, *chain, NEGATIVE_ENDING)


def _partners(pairs: list[tuple[str, str]]) -> dict[str, set[str]]:
    partners = defaultdict(set)
    for first, second in pairs:
        partners[first].add(second)
    return partners


def _with_proclitics(database: Database) -> Database:
    stems_of, suffixes_of = _partners(database.prefix_stem), _partners(database.prefix_suffix)
    prefixes, tables = [], {}
    for conjunction, (stems, suffixes, pieces) in product(CONJUNCTIONS, (*_PROCLITICS, *_JOINED)):
        name = f"{stems} {suffixes}"
        prefixes += affix(name, conjunction, *pieces)
        tables[name] = stems_of[stems], suffixes_of[suffixes]
    for conjunction, (name, particle) in product(CONJUNCTIONS, (("Pref-Wa", NOTHING), ("NPref-Bi", _BI))):
        prefixes += affix(name, QUESTION, conjunction, particle)
    negated = {suffix.category for suffix in database.suffixes if suffix.category.endswith(_NEGATED)}
    for conjunction, form in product(CONJUNCTIONS, ("مَ", "ما")):
        prefixes += affix("negation", conjunction, proclitic(form, prc0="mA_neg", dialects=DIALECTS, rarity="-2.4"))
    tables["negation"] = {name for name in stems_of["Pref-Wa"] if name.startswith("FW")}, negated
    # ماعندي and ماله need no ش.
    for conjunction in CONJUNCTIONS:
        prefixes += affix("ma", conjunction, proclitic("ما", prc0="mA_neg", dialects=DIALECTS, rarity="-1.5"))
    tables["ma"] = tables["negation"][0], {name for name in suffixes_of["Pref-0"] if name.startswith("FW")}
    return replace(
        database,
        prefixes=[prefix for prefix in database.prefixes if prefix.category != "NPref-La"] + prefixes,
        prefix_stem=database.prefix_stem + [(name, stem) for name, (stems, _) in tables.items() for stem in stems],
        prefix_suffix=database.prefix_suffix
        + [(name, suffix) for name, (_, suffixes) in tables.items() for suffix in suffixes]
        + [*product(("Pref-0", "Pref-Wa"), negated)],
    )


def with_whole_nominals(database: Database) -> Database:
    suffixes_of = _partners(database.stem_suffix)
    stems = _completed([*database.stems, *_twins(database.stems)], suffixes_of)
    suffixes = database.suffixes + list(_dialect_suffixes(database.suffixes))
    database = _with_proclitics(replace(database, suffixes=suffixes))
    classed = [(name, *name.split()) for name in {stem.category for stem in stems} if " " in name]
    prefixes_of = _partners([(stem, prefix) for prefix, stem in database.prefix_stem])
    return replace(
        database,
        stems=stems,
        prefix_stem=database.prefix_stem + [(prefix, name) for name, own, _ in classed for prefix in prefixes_of[own]],
        stem_suffix=database.stem_suffix
        + [(name, suffix) for name, own, _ in classed for suffix in suffixes_of[own]]
        + [(stem, suffix + _NEGATED) for stem, suffix in database.stem_suffix if suffix.startswith("FW")],
        unlisted_stem_suffix=[(name, f"NSuff-{end}") for name, _, kind in classed for end in _BY_RULE[kind].split()],
    )
