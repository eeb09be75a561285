"""Uthmani spelling without its marks, which leaves out the alef of many long vowels: الصلحت for الصالحات.

These forms are a last resort. They score little more than a guess does, however common their lemma is.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from morphemb.languages.arabic.database.calima import Database, Morpheme
from morphemb.languages.arabic.database.grammar.morphemes import morpheme
from morphemb.languages.arabic.database.priors import UNSEEN_LEMMA, lemma_of, lemma_score, root_of

# Not at either end, nor before a hamza on the line or a doubled letter.
_LONG_VOWEL = re.compile("(?<=.)ا(?!ء|.ّ|$)")
_PLURAL_VOWEL = re.compile("ا(?=ت)")
_ACTIVE_PARTICIPLE = re.compile(".ا.ِ[^ي]")
# In powers of ten: what stands for the frequency of a stem and of a participle, and what the ending of الثمرت costs.
_STEM, _PARTICIPLE, _ENDING = -6.5, -6.0, 1.6
# The frequency above which a short noun has that ending even with no proclitic: آيت, جنت.
_COMMON_NOUN = -4.5
# Shorter strings are too often names or abbreviations.
_SHORTEST = 4
_PLURAL_ONLY, _AFTER_PROCLITIC = "defective-participle", "-defective"
_PLURAL_ENDINGS = ("NSuff-wn", "NSuff-iyna", "NSuff-At")


def _without_alefs(original: Morpheme, category: str, vowels: re.Pattern[str], rarity: float) -> Morpheme:
    features = original.features
    spelling, d3 = (vowels.sub("\u0670", features.get(name, features["diac"])) for name in ("diac", "d3tok"))
    made = morpheme(spelling, category, features)
    # No dialect is written so.
    made.features.update(d3tok=d3, full_key=original.key, rarity=str(rarity), spoken_rarity="100")
    return made


def _stem(original: Morpheme, category: str, frequency: float) -> Morpheme:
    """Of two such stems, the commoner lemma's still wins."""
    score = lemma_score(original)
    made = _without_alefs(original, category, _LONG_VOWEL, score - frequency - 0.15 * (score - UNSEEN_LEMMA))
    made.features.pop("spoken_logprob", None)
    return made


def _shape(stem: Morpheme) -> tuple[bool, bool]:
    """Whether it is a nominal, and whether it needs a ة."""
    return stem.category[0] == "N", stem.category.startswith(("Nap", "NAt"))


def _stems(stems: list[Morpheme]) -> Iterator[Morpheme]:
    plain = {(stem.key, _shape(stem)) for stem in stems if "dialects" not in stem.features}
    for stem in stems:
        features, spelling = stem.features, stem.features["diac"]
        if "dialects" in features or not _LONG_VOWEL.search(spelling) or "+" in features.get("d3tok", ""):
            continue
        is_common = lemma_score(stem) > UNSEEN_LEMMA and features.get("pos") != "noun_prop"
        if "classical" in features or (is_common and root_of(stem) and not lemma_of(stem).endswith("ِيّ")):
            made = _stem(stem, stem.category, _STEM)
            letters = len(made.key) + stem.category.startswith("Nap")
            if letters >= _SHORTEST and (made.key, _shape(stem)) not in plain:
                yield made
        if stem.category.startswith("Nall") and features["pos"] != "adj_num" and _ACTIVE_PARTICIPLE.fullmatch(spelling):
            yield _stem(stem, _PLURAL_ONLY, _PARTICIPLE)


def _plurals(stems: list[Morpheme]) -> Iterator[Morpheme]:
    for stem in stems:
        features = stem.features
        is_short_noun = features.get("pos") == "noun" and len(stem.key) <= 3 and "dialects" not in features
        if is_short_noun and stem.category.startswith(("NapAt", "NAt")) and lemma_score(stem) > _COMMON_NOUN:
            plural = morpheme(features["diac"] + "ات", "N0", features | {"num": "p", "gen": "f"})
            yield _without_alefs(plural, "N0", re.compile("ا(?=ت$)"), _ENDING)


def with_defective_spellings(database: Database) -> Database:
    """The plural's ت without its alef needs a proclitic, as a word without one is likelier a verb or a name."""
    plurals = [suffix for suffix in database.suffixes if suffix.key == "ات" and suffix.category.startswith("NSuff")]
    endings = [_without_alefs(suffix, suffix.category + _AFTER_PROCLITIC, _PLURAL_VOWEL, _ENDING) for suffix in plurals]
    categories = {suffix.category for suffix in plurals}
    stem_suffix = database.stem_suffix + [
        (_PLURAL_ONLY, last)
        for stem, last in database.stem_suffix
        if stem == "Nall" and last.startswith(_PLURAL_ENDINGS)
    ]
    return replace(
        database,
        stems=[*database.stems, *_stems(database.stems), *_plurals(database.stems)],
        suffixes=database.suffixes + endings,
        prefix_stem=database.prefix_stem
        + [(first, _PLURAL_ONLY) for first, stem in database.prefix_stem if stem == "Nall"],
        stem_suffix=stem_suffix + [(stem, last + _AFTER_PROCLITIC) for stem, last in stem_suffix if last in categories],
        prefix_suffix=database.prefix_suffix
        + [
            (first, last + _AFTER_PROCLITIC)
            for first, last in database.prefix_suffix
            if last in categories and first.startswith("NPref")
        ],
    )
