"""Real radicals in place of the # that camel-tools' databases write for every hamza, و and ي.

A lemma often shows the radical, as وصل does, or its imperfect does: يقول. A lemma that hides it, such as مقال,
takes the root of the relative that is nearest in meaning by the database's English glosses, or else the commonest.
corrections.txt gives the roots that these rules miss.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations, product

from morphemb.languages.arabic.buckwalter import from_buckwalter
from morphemb.languages.arabic.database.calima import Morpheme
from morphemb.languages.arabic.database.grammar.conjugation import is_form_i, phonemic
from morphemb.languages.arabic.database.priors import lemma_of, lemma_score, root_of
from morphemb.languages.arabic.script import bare

# In conjugation.py's transliteration. Long vowels, the hamza of قائل and سماء, and the ي of قِيام and سَيِّد may each stand
# for any weak radical, and the و of a relative adjective's ending for none.
_AMBIGUOUS = re.compile("uw(?![aiuA~])|iy~?|(?<=A)'(?![oA])|(?<=a)y~(?=i)|(?<=[aA])w(?=iy~)|Y")
# What may stand after the first radical and after the second.
_GAPS = ("(?:A|t|wA)??", "[A_]*", "[A_]?", "[A_]?", "")
# The likes of نُور, مَقُول and مَصِير do show their middle radical.
_LONG_VOWEL = re.compile("(?:(?:ma)?.u(w)|ma.i(y))[^aiuo](?:ap)?")
_ROOTLESS = ("conj", "part", "pron", "interj", "abbrev", "verb_pseudo", "adv_")


@dataclass
class _Lemma:
    spelling: str
    radicals: list[str]
    frequency: float
    is_listed: bool
    # A verb's active stems.
    stems: set[str] = field(default_factory=set)
    glosses: set[str] = field(default_factory=set)


def _aligned(radicals: list[str], spelling: str) -> list[str]:
    """The radicals, with # for those that the spelling does not show."""
    skeleton = re.sub("[aiuo~]", "", _AMBIGUOUS.sub("_", spelling))
    weak = [index for index, radical in enumerate(radicals) if radical == "#"]
    for size in range(len(weak), 0, -1):
        for shown in combinations(weak, size):
            slots = [
                "([wy'])" if index in shown else "_?" if radical == "#" else f"{re.escape(radical)}" + "?" * doubled
                for index, radical in enumerate(radicals)
                for doubled in [radical == radicals[index - 1] and index > 0]
            ]
            # Greedy, as a hamza further to the left is a prefix.
            if found := re.match(".*" + "".join(map("".join, zip(slots, _GAPS, strict=False))), skeleton):
                letters = dict(zip(shown, found.groups(), strict=True))
                return [letters.get(index, radical) for index, radical in enumerate(radicals)]
    return list(radicals)


def _shown(lemma: _Lemma) -> list[str]:
    word, shown = lemma.spelling, _aligned(lemma.radicals, lemma.spelling)
    if len(shown) != 3 or lemma.is_listed:
        return shown
    if not (lemma.stems and is_form_i(word)):
        if lemma.radicals[1] == "#" and (long := _LONG_VOWEL.fullmatch(word)):
            shown[1] = long[1] or long[2]
    elif word[1] == "A":
        forms = {f"{word[0]}{vowel}{word[2]}": radical for vowel, radical in (("uw", "w"), ("iy", "y"))}
        shown = [word[0], next((forms[stem] for stem in forms if stem in lemma.stems), "#"), word[2]]
    elif word.endswith(("A", "aY", "iy")):
        shown = [word[0], word[2], "w" if word[-1] == "A" and word[2] != "y" else "y"]
    else:
        shown = [word[0], word[2], word[-1].replace("~", word[2])]
    return shown


def _lemmas(stems: list[Morpheme]) -> dict[tuple[str, str], _Lemma]:
    lemmas: dict[tuple[str, str], _Lemma] = {}
    for stem in stems:
        if "#" not in (root := root_of(stem)) or "dialects" in stem.features:
            continue
        features = stem.features
        name, is_verb = (features.get("lex", stem.key), root), features.get("pos") == "verb"
        if name not in lemmas:
            spelling = phonemic(features.get("citation") or lemma_of(stem))
            radicals = phonemic(features.get("listed_root") or root).split(".")
            lemmas[name] = _Lemma(spelling, radicals, 10 ** (lemma_score(stem) + is_verb), "listed_root" in features)
        if is_verb and features.get("vox") != "p":
            lemmas[name].stems.add(phonemic(features["diac"]))
        lemmas[name].glosses.update(word[:5] for word in re.findall("[a-z]{4,}", features.get("gloss", "")))
    return lemmas


def _possible(lemma: _Lemma, shown: list[str]) -> list[tuple[str, ...]]:
    """A hamza is hidden only as that of قائل or سماء, or as the first radical of إيمان or اتخذ."""
    hamzas = [bool(re.match("'[iu][wy]|Ait~|mut~", lemma.spelling))] + ["A'" in lemma.spelling] * len(shown)
    return list(product(*("wy" + "'" * may if own == "#" else own for own, may in zip(shown, hamzas, strict=False))))


def _without_relatives(lemma: _Lemma, shown: list[str]) -> tuple[str, ...]:
    """A last radical is ي, and a middle one is ي if the lemma has that letter, or else و. Other shapes are loans'."""
    if len(shown) == 3:
        middle = "y" if f"{shown[0]}iy{shown[2]}" in lemma.spelling else "w"
        shown = [shown[0], shown[1].replace("#", middle), shown[2].replace("#", "y")]
    return () if "#" in shown else tuple(shown)


def _real_roots(lemmas: dict[tuple[str, str], _Lemma]) -> dict[tuple[str, str], str]:
    shown = {name: _shown(lemma) for name, lemma in lemmas.items()}
    frequencies: defaultdict[tuple[str, ...], float] = defaultdict(float)
    glosses: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
    for name, lemma in lemmas.items():
        frequencies[tuple(shown[name])] += lemma.frequency
        glosses[tuple(shown[name])] |= lemma.glosses
    real = {}
    for name, lemma in lemmas.items():
        known = {
            root: (len(glosses[root] & lemma.glosses), frequencies[root])
            for root in _possible(lemma, shown[name])
            if root in frequencies
        }
        root = max(known, key=known.__getitem__) if known else _without_relatives(lemma, shown[name])
        real[name] = from_buckwalter(".".join(root))
    return real


def _has_no_root(stem: Morpheme) -> bool:
    """Particles and pronouns, to which the databases give the root of some word that has the same letters."""
    pos = stem.features.get("pos", "")
    return pos.startswith(_ROOTLESS) or (pos == "prep" and lemma_of(stem).endswith("ى"))


def _plain_root(stem: Morpheme) -> str:
    """The three sound consonants of a lemma that has no others, such as بعض or خلال."""
    consonants = stem.features.get("consonants", "")
    is_plain = re.fullmatch("[ب-غف-ه]{3}", consonants) and consonants == bare(lemma_of(stem)).replace("ا", "")
    return ".".join(consonants) if is_plain else ""


def with_real_roots(stems: list[Morpheme]) -> list[Morpheme]:
    """A stem without a root takes that of a lemma that is spelt like its own, or that of which it is the feminine.

    Where most roots have dots, one without them is only the stem's consonants, clitics and all: بلفعل, خرجّ.
    """
    if 2 * sum("." in stem.features.get("root", "") for stem in stems) > len(stems):
        for stem in stems:
            if "." not in (root := stem.features.get("root", ".")) and not root.isascii():
                stem.features["consonants"] = root_of(stem).replace(".", "")
                del stem.features["root"]
    real, by_lemma = _real_roots(_lemmas(stems)), {}
    for stem in stems:
        features = stem.features
        if "listed_root" in features or _has_no_root(stem):
            features["root"] = features.get("listed_root", "")
        elif root := root_of(stem):
            root = real.get((features.get("lex", stem.key), root), root)
            features["root"] = "" if "#" in root else root
        if root_of(stem):
            by_lemma[lemma_of(stem)] = features["root"]
    for stem in stems:
        if "root" not in stem.features:
            lemmas = stem.features.get("citation", ""), lemma_of(stem), re.sub("َة[ًٌٍ]?$|اً$|َ$", "", lemma_of(stem))
            stem.features["root"] = next(filter(None, map(by_lemma.get, lemmas)), "") or _plain_root(stem)
    return stems
