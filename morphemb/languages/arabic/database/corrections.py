"""What is changed in a database as it is compiled: rules here, and single words in corrections.txt."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path

from morphemb.languages.arabic.database.calima import Morpheme
from morphemb.languages.arabic.database.priors import UNSEEN_LEMMA, lemma_of, lemma_score, root_of
from morphemb.languages.arabic.script import bare, fold_letters

_NOMINAL = ("noun", "adj")
# Aramorph's categories of stems that take a dual or a feminine ending, as no broken plural does.
_SINGULAR_CATEGORIES = ("Ndu", "NduAt", "NapAt", "Napdu", "Nall", "N-ap", "N/ap", "N/At", "Nel")
# Plurals such as غُيَّب and مِيَن, which have their singular's frequency but are seldom used.
_RARE_PLURAL = re.compile(".\u064f.[\u064e\u0651]{2}.|.\u0650ي\u064e[^مرلغ]")
_COMPARATIVE = re.compile("more|most|less|least|worse|worst|(?<!oth)(?:er|est)(?![a-z])")
_ELATIVE = re.compile("أَ.(?:ْ.َ.|َ.ّ)")
_SUPERLATIVE = re.compile("most|least|worst|est(?![a-z])")
_WEAK_PARTICIPLE = re.compile("(?:.ا.|مُ.+)ِي")
_ADJECTIVE = re.compile("مُ.*|.ا.ِ.|.َ.ِي.|.*ِيّ")
# Added words borrow the categories of these two, whatever the database calls them.
_MODEL_FUNCTION_WORD, _MODEL_NAME = ("قد", "part"), ("باريس", "noun_prop")


@cache
def _listed(section: str) -> list[list[str]]:
    """The comma-separated items of a section, each a few fields."""
    text = unicodedata.normalize("NFC", Path(__file__).with_suffix(".txt").read_text(encoding="utf-8"))
    lines = text.partition(f"[{section}]\n")[2].partition("\n[")[0].splitlines()
    return [item.split() for line in lines if not line.startswith("#") for item in line.split(",") if item.strip()]


# The spellings of a name or loan differ in their long vowels and in these letters.
_SPELLINGS = str.maketrans("غقكزصطذث", "جججسستدت", "اويىءأإآؤئةه")


def _names(stem: Morpheme) -> tuple[str, ...]:
    """The ways in which corrections.txt may name a stem's lemma, most exact first."""
    return _names_of(lemma_of(stem), stem.features.get("pos", ""))


@lru_cache(maxsize=100_000)
def _names_of(lemma: str, pos: str) -> tuple[str, ...]:
    lemma = unicodedata.normalize("NFC", lemma)
    letter = {"verb": "v", "noun": "n", "adj": "n", "noun_prop": "p"}.get(pos, "f")
    return f"{lemma}/{letter}", f"{bare(lemma)}/{letter}", lemma, bare(lemma)


def _look_up(table: dict[str, str], stem: Morpheme) -> str | None:
    return next(filter(None, map(table.get, _names(stem))), None)


def _by_name(section: str) -> dict[str, str]:
    """For a section whose lines give a value and then the names that have it."""
    return {name: value for value, *names in _listed(section) for name in names}


def _classical_names() -> dict[str, str]:
    return dict.fromkeys(chain.from_iterable(_listed("classical names")), "yes")


def _share_frequencies(stems: list[Morpheme]) -> None:
    """A lemma's stems get one frequency: the listed one, or else the highest that any of them has."""
    listed = _by_name("frequencies")
    highest: defaultdict[tuple[str, str], float] = defaultdict(lambda: -99.0)
    keys = [(stem.features.get("lex", stem.key), stem.features.get("pos", "")) for stem in stems]
    for stem, key in zip(stems, keys, strict=True):
        highest[key] = max(highest[key], lemma_score(stem))
    for stem, key in zip(stems, keys, strict=True):
        stem.features["pos_lex_logprob"] = stem.features["lex_logprob"] = _look_up(listed, stem) or str(highest[key])


def _use_citation_forms(stems: list[Morpheme]) -> None:
    """A plural, a feminine or an adverb that the database makes a lemma of gets its masculine singular."""
    listed = {item[0]: item[1] for item in _listed("lemmas")}
    nominals: defaultdict[str, list[Morpheme]] = defaultdict(list)
    for stem in stems:
        if stem.features.get("pos") in _NOMINAL and bare(lemma_of(stem)).removesuffix("ة") == bare(
            stem.features["diac"]
        ):
            nominals[stem.key].append(stem)
    for stem in stems:
        lemma, pos = lemma_of(stem), stem.features.get("pos")
        inflected = (pos == "adv" and lemma.endswith("اً")) or (pos == "noun" and lemma.endswith("ات"))
        if replacement := _look_up(listed, stem):
            stem.features["citation"] = replacement
        elif stem.category == "Numb" and not lemma.endswith("ون"):
            stem.features["citation"] = stem.features["diac"] + "ُون"
        elif inflected and len(stem.key) < len(bare(lemma)):
            bases = [base for base in nominals[stem.key] if lemma.startswith(base.features["diac"].replace("ٱ", "ا"))]
            bases = [base for base in bases if pos == "noun" or not lemma_of(base).endswith("ة")]
            if bases:
                stem.features["citation"] = lemma_of(max(bases, key=lemma_score))


def _use_own_spellings(stems: list[Morpheme]) -> None:
    """A name or loan is cited as it is spelt. The databases file واشنطن under واشنطون, and هونغ under هونج."""
    classical = _classical_names()
    for stem in stems:
        features, lemma = stem.features, lemma_of(stem)
        spelling = features["diac"].replace("ٱ", "ا")
        foreign = (
            features.get("pos") == "noun_prop" or not root_of(stem) or (len(stem.key) > 5 and spelling.endswith("يّ"))
        )
        if not foreign or not stem.category.startswith("N") or features.get("num") == "p" or _look_up(classical, stem):
            continue
        spelling += "َة" * (lemma.endswith("ة") and stem.category.startswith(("Nap", "NAt")))
        own, theirs = bare(spelling), bare(lemma)
        ends = {fold_letters(word[-1].translate(_SPELLINGS) or word[-1]) for word in (own, theirs)}
        alike = own.translate(_SPELLINGS) == theirs.translate(_SPELLINGS) and len(ends) == 1
        own, theirs = (fold_letters(word).replace("ؤ", "ئ") for word in (own, theirs))
        if alike and own != theirs and (own[0] == "ا") == (theirs[0] == "ا"):
            features.update(citation=spelling, own_spelling=spelling, rarity="0.3")


def _separate_misfiled(stems: list[Morpheme]) -> None:
    """A singular that the databases file under another word is cited as itself: حاجب is no form of احتجاب.

    Mere spellings of a lemma, such as مسئول, have its consonants and about its length.
    """
    lemmas = {lemma_of(stem) for stem in stems if stem.features.get("pos") in _NOMINAL}
    for stem in stems:
        features, lemma = stem.features, lemma_of(stem)
        if features.get("pos") not in _NOMINAL or features.get("num") == "p" or "citation" in features:
            continue
        category = stem.category.removesuffix("_L")
        spelling = features["diac"].replace("ٱ", "ا") + "َة" * category.startswith("Nap")
        own, theirs = (bare(word).removesuffix("ة") for word in (spelling, lemma))
        if own == theirs:
            continue
        differs = own.translate(_SPELLINGS) != theirs.translate(_SPELLINGS) or abs(len(own) - len(theirs)) > 1
        differs |= spelling.endswith("ِيّ") and not theirs.endswith("ي")
        if (differs and category in _SINGULAR_CATEGORIES) or (category == "Nap" and spelling in lemmas):
            features.update(citation=spelling, own_spelling=spelling, rarity="0.5")
        elif category in _SINGULAR_CATEGORIES and len(own) == 3 < len(theirs):
            # A short spelling is too like other words: فلما is seldom "a film".
            features["rarity"] = "1"


def _separate_weak_participles(stems: list[Morpheme]) -> None:
    """The same for a participle such as معتدي, which is filed under متعدي with its short form معتدٍ."""
    misfiled = {
        (stem.features.get("lex"), form): spelling
        for stem in stems
        if stem.category.startswith(("N0F", "N0_Nh")) and stem.features.get("pos") in _NOMINAL
        if _WEAK_PARTICIPLE.fullmatch(spelling := stem.features["diac"]) and bare(spelling) != bare(lemma_of(stem))
        if stem.features.get("num") != "p"
        for form in (spelling, spelling.removesuffix("ِي"))
    }
    for stem in stems:
        if own := misfiled.get((stem.features.get("lex"), stem.features.get("diac", ""))):
            stem.features.update(citation=own, own_spelling=own)


def _separate_feminines(stems: list[Morpheme]) -> None:
    """A thing's name in ة is a word of its own, though the databases file بقرة under بقر and مقبرة under مقبر.

    And a rare noun that is only a participle's feminine, such as واصفة, gives way to the participle.
    """
    masculines = {lemma_of(stem) for stem in stems if stem.category.startswith("Nall")}
    for stem in stems:
        features, lemma = stem.features, lemma_of(stem)
        if features.get("pos") != "noun" or not stem.category.startswith("Nap") or features.get("num") == "p":
            continue
        if lemma == features["diac"].replace("ٱ", "ا"):
            is_thing = features.get("rat") == "i" or (lemma.endswith("ِيّ") and lemma_score(stem) > -5)
            if is_thing and not re.fullmatch(".ا.ِي|مُ.*ِي", lemma):
                features.update(citation=f"{lemma}َة", own_spelling=f"{lemma}َة", rarity="0.6")
        elif lemma.removesuffix("َة") in masculines and lemma_score(stem) <= UNSEEN_LEMMA:
            features["rarity"] = "0.7" if re.fullmatch("(.ا.ِ.|مَ.ْ.ُو.|مُ.*ِ[^ي])َة", lemma) else "0"


def _mark_lookalikes(stems: list[Morpheme]) -> None:
    """Rare entries give way to the common words that they look like: the name صديقي, or ألسن beside السن."""
    nominals = [stem for stem in stems if stem.features.get("pos") in _NOMINAL]
    everyday = {stem.key for stem in nominals if "spoken_logprob" in stem.features}
    common = {stem.key for stem in nominals if stem.features["pos"] == "noun" and lemma_score(stem) > -5} | everyday
    for stem in stems:
        features = stem.features
        if features.get("pos") == "verb" and stem.category.startswith("FW") and features["diac"].startswith("أَ"):
            features["rarity"] = "1.5"
        elif stem.category[0] != "N" or "spoken_logprob" in features:
            continue
        elif _RARE_PLURAL.fullmatch(features["diac"]) and bare(lemma_of(stem)) != stem.key and len(stem.key) == 3:
            features["rarity"] = "1.5"
        elif (host := re.sub("(?:ي|ي?ك|ي?ه)$", "", stem.key)) != stem.key and not stem.category.startswith("Nap"):
            hosts = common if features.get("pos") == "noun_prop" else everyday
            if lemma_score(stem) <= UNSEEN_LEMMA and hosts & {host, f"{host}و"}:
                features["rarity"] = "0.9"
            # In speech, حالي is "my state" and not "current".
            if everyday & {host, host.removesuffix("و")}:
                features["spoken_rarity"] = "1"


def _natural_pairs(stems: list[Morpheme]) -> Iterator[Morpheme]:
    listed = dict.fromkeys(chain.from_iterable(_listed("pairs")), "pair")
    for stem in stems:
        if stem.features.get("pos") == "noun" and _look_up(listed, stem):
            lemma = lemma_of(stem)
            if lemma.removesuffix("َة") == stem.features["diac"] and stem.category.startswith("N"):
                spelling = lemma.replace("ة", "ت")
                features = stem.features | {
                    "diac": spelling,
                    "d3tok": spelling,
                    "own_spelling": spelling,
                    "rarity": "-1.6",
                }
                yield Morpheme(fold_letters(bare(spelling)), "NAn_Nayn", features)


def _set_listed_features(stems: list[Morpheme]) -> None:
    tables = {
        "spoken_logprob": _by_name("spoken frequencies"),
        "spoken_citation": {item[0]: item[1] for item in _listed("spoken lemmas")},
        "pos": _by_name("parts of speech"),
        "command_logprob": _by_name("commands"),
        "listed_root": _by_name("roots"),
        "classical": _classical_names(),
    }
    for stem in stems:
        stem.features.update({name: value for name, table in tables.items() if (value := _look_up(table, stem))})


def _use_universal_classes(stems: list[Morpheme]) -> None:
    """As in the Arabic treebanks, an elative is an adjective, and حالياً is an adjective in the accusative."""
    classes = {lemma_of(stem): stem.features["pos"] for stem in stems if stem.features.get("pos") in _NOMINAL}
    others = [stem for stem in stems if stem.category[0] in "NF" and not stem.category.startswith("Nel")]
    common = {bare(lemma_of(stem)) for stem in others if lemma_score(stem) > -4 and "ّ" not in lemma_of(stem)}
    for stem in stems:
        features, lemma = stem.features, stem.features.get("citation") or lemma_of(stem)
        # Weak elatives, feminines and plurals have other categories: أقوى, عظمى, أوائل.
        is_elative = _ELATIVE.fullmatch(lemma) and _SUPERLATIVE.search(features.get("gloss", ""))
        if features.get("pos") in _NOMINAL and (is_elative or stem.category.startswith("Nel")):
            features["pos"] = "adj_comp" if _COMPARATIVE.search(features.get("gloss", "")) else "adj"
            # These have the frequency of the word that they are spelt like: أَمَرّ of أَمْر, أَمَسّ of أَمْس.
            if lemma.endswith("ّ") and bare(lemma) in common:
                features["rarity"] = "1.5"
        elif features.get("pos") == "adv" and stem.category[0] == "N" and lemma[-1] != "ً":
            is_accusative = stem.category.startswith("NF")
            if is_accusative or _ADJECTIVE.fullmatch(lemma):
                features["pos"] = "adj" if _ADJECTIVE.fullmatch(lemma) else classes.get(lemma, "noun")
                # A stem that is always accusative gets back what that ending costs a nominal.
                features["rarity"] = str(float(features.get("rarity", 0)) - 1.3 * is_accusative)


def _is_frozen_phrase(stem: Morpheme) -> bool:
    """Such as بالفعل or بشأن, listed whole. Without it the word is analysed as the clitics and noun that it is."""
    if stem.features.get("pos") not in ("adv", "prep") or "+" in stem.features.get("d3tok", ""):
        return False
    return stem.key.startswith(("بال", "لل", "باسر")) or stem.key == "ب" + fold_letters(bare(lemma_of(stem)))


def _categories(stems: list[Morpheme], model: tuple[str, str]) -> list[str]:
    key, pos = model
    return [stem.category for stem in stems if stem.key == key and stem.features.get("pos", "").startswith(pos)][:1]


def _with_function_words(stems: list[Morpheme]) -> list[Morpheme]:
    """Each takes the place of the database's function words that are spelt like it."""
    added = []
    for category in _categories(stems, _MODEL_FUNCTION_WORD):
        for spelling, lemma, pos, frequency, *d3 in _listed("words"):
            features = {
                "diac": spelling,
                "lex": lemma,
                "pos": pos,
                "d3tok": "".join(d3) or spelling,
                "pos_lex_logprob": frequency,
            }
            added.append(Morpheme(fold_letters(bare(spelling)), category, features))
    replaced = {(word.category, bare(word.features["diac"])) for word in added}
    return added + [stem for stem in stems if (stem.category, bare(stem.features["diac"])) not in replaced]


def _added_names(stems: list[Morpheme]) -> Iterator[Morpheme]:
    for category in _categories(stems, _MODEL_NAME):
        for name in chain.from_iterable(_listed("names")):
            yield Morpheme(
                fold_letters(name), category, {"diac": name, "lex": name, "pos": "noun_prop", "pos_lex_logprob": "-5"}
            )


def clitic_correction(d3: str) -> str:
    """The D3 form of another analyser's word, with function words split as they are here."""
    conjunction = d3[:3] if d3.startswith(("و+_", "ف+_")) else ""
    return conjunction + _splits().get(d3.removeprefix(conjunction), d3.removeprefix(conjunction))


@cache
def _splits() -> dict[str, str]:
    return {bare(spelling): d3[0] for spelling, _, _, _, *d3 in _listed("words") if d3}


def corrected_stems(stems: list[Morpheme]) -> list[Morpheme]:
    stems = [stem._replace(features={"diac": stem.key, **stem.features}) for stem in stems]
    _share_frequencies(stems)
    _use_citation_forms(stems)
    _use_own_spellings(stems)
    _separate_misfiled(stems)
    _separate_weak_participles(stems)
    _separate_feminines(stems)
    stems = [stem for stem in stems if not _is_frozen_phrase(stem)]
    _set_listed_features(stems)
    _mark_lookalikes(stems)
    _use_universal_classes(stems)
    return [*_with_function_words(stems), *_added_names(stems), *_natural_pairs(stems)]
