"""What is changed in a database as it is compiled: rules here, and single words in corrections.txt."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path

from morphemb.languages.arabic.database.calima import Morpheme
from morphemb.languages.arabic.database.priors import lemma_of, lemma_score
from morphemb.languages.arabic.script import bare, fold_letters

_NOMINAL = ("noun", "adj")
# Added words borrow the categories of these two, whatever the database calls them.
_MODEL_FUNCTION_WORD, _MODEL_NAME = ("قد", "part"), ("باريس", "noun_prop")


@cache
def _listed(section: str) -> list[list[str]]:
    """The comma-separated items of a section, each a few fields."""
    text = unicodedata.normalize("NFC", Path(__file__).with_suffix(".txt").read_text(encoding="utf-8"))
    lines = text.partition(f"[{section}]\n")[2].partition("\n[")[0].splitlines()
    return [item.split() for line in lines if not line.startswith("#") for item in line.split(",") if item.strip()]


def _names(stem: Morpheme) -> Iterator[str]:
    """The ways in which corrections.txt may name a stem's lemma, most exact first."""
    lemma, pos = unicodedata.normalize("NFC", lemma_of(stem)), stem.features.get("pos", "")
    letter = {"verb": "v", "noun": "n", "adj": "n", "noun_prop": "p"}.get(pos, "f")
    yield from (f"{lemma}/{letter}", f"{bare(lemma)}/{letter}", lemma, bare(lemma))


def _look_up(table: dict[str, str], stem: Morpheme) -> str | None:
    return next((table[name] for name in _names(stem) if name in table), None)


def _share_frequencies(stems: list[Morpheme]) -> None:
    """A lemma's stems get one frequency: the listed one, or else the highest that any of them has."""
    listed = {name: value for value, *names in _listed("frequencies") for name in names}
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
        elif inflected and len(stem.key) < len(bare(lemma)):
            bases = [base for base in nominals[stem.key] if lemma.startswith(base.features["diac"].replace("ٱ", "ا"))]
            bases = [base for base in bases if pos == "noun" or not lemma_of(base).endswith("ة")]
            if bases:
                stem.features["citation"] = lemma_of(max(bases, key=lemma_score))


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
        for spelling, lemma, frequency, *d3 in _listed("words"):
            features = {"diac": spelling, "lex": lemma, "d3tok": "".join(d3) or spelling, "pos_lex_logprob": frequency}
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
    return {bare(spelling): d3[0] for spelling, _, _, *d3 in _listed("words") if d3}


def corrected_stems(stems: list[Morpheme]) -> list[Morpheme]:
    stems = [stem._replace(features={"diac": stem.key, **stem.features}) for stem in stems]
    _share_frequencies(stems)
    _use_citation_forms(stems)
    stems = [stem for stem in stems if not _is_frozen_phrase(stem)]
    return [*_with_function_words(stems), *_added_names(stems)]
