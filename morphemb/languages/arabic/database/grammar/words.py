"""The words that words.txt and dialects.txt add to a database."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from morphemb.languages.arabic.database.calima import Morpheme
from morphemb.languages.arabic.database.grammar.conjugation import imperfect_of, phonemic, spelt
from morphemb.languages.arabic.database.grammar.morphemes import morpheme
from morphemb.languages.arabic.database.grammar.verbs import Verb

_HEADER = re.compile(r"(\w+)([+<]*) ([a-z]+|-) (-[\d.]+)((?: \w+=[\w.-]+)*):")


class ListedWord(NamedTuple):
    paradigm: str
    forms: list[str]
    plurals: list[str]
    features: dict[str, str]
    takes_pronouns: bool
    takes_prepositions: bool


def listed_words() -> Iterator[ListedWord]:
    """words.txt explains the format."""
    for name in ("words.txt", "dialects.txt"):
        text = re.sub("(?m)^#.*", "", (Path(__file__).parent / name).read_text(encoding="utf-8"))
        parts = iter(_HEADER.split(text)[1:])
        for pos, flags, dialects, frequency, more, items in zip(*[parts] * 6, strict=True):
            shared = {"pos": pos, "pos_lex_logprob": frequency} | dict(pair.split("=") for pair in more.split())
            if dialects != "-":
                shared["dialects"] = dialects
            for item in items.split():
                singular, _, plural = item.lstrip("?(").partition(">")
                forms = re.findall("[^/)]+", singular)
                lemma = re.split("[-:]", forms[0])[0]
                features = shared | {"lex": f"{lemma}_{dialects}", "ambiguous": "yes" if item[0] == "?" else ""}
                plurals = plural.split("/") if plural else []
                yield ListedWord(pos, forms[")" in item :], plurals, features, "+" in flags, "<" in flags)


def listed_verbs(words: list[ListedWord]) -> Iterator[Verb]:
    for word in words:
        for form in word.forms if word.paradigm == "verb" else ():
            written, mark, rest = re.split("([-:]|$)", form, maxsplit=1)
            perfect = phonemic(written)
            imperfects = list(map(phonemic, rest.split(":"))) if mark == ":" else [imperfect_of(perfect, rest)]
            citation = spelt(phonemic(word.features["lex"].partition("_")[0]))
            yield Verb(perfect, imperfects, word.features | {"citation": citation})


def _nominal(form: str, pos: str, plural: bool) -> tuple[str, str]:
    """Its stem and category."""
    if form.endswith("ة") and pos != "noun_prop":
        return form[:-1].removesuffix("\u064e"), "Nap" if plural else "NapAt"
    if form[-1] in "اىء" or pos == "noun_prop":
        return form, "Nprop" if pos == "noun_prop" else "N0"
    return form, "N" if plural else "Nall" if pos == "adj" else "NduAt"


def _function_word(form: str, word: ListedWord) -> Iterator[tuple[str, str]]:
    yield form, "FW-WaBi" if word.takes_prepositions else "FW-Wa"
    if word.takes_pronouns:
        bound = {"ا": ["FW-Wa-A"], "ي": ["FW-Wa-y"]}.get(form[-1], ["FW-Wa-a", "FW-Wa-o"])
        yield from ((form, category) for category in bound)


def listed_stems(words: list[ListedWord]) -> Iterator[Morpheme]:
    for word in words:
        pos = word.paradigm
        for form in [*word.forms, *word.plurals] if pos != "verb" else ():
            features = word.features | ({"num": "p"} if form in word.plurals else {})
            if pos in ("noun", "adj", "noun_prop"):
                yield morpheme(*_nominal(form, pos, form in word.plurals), features)
            else:
                # A form in brackets exists only before a pronoun.
                for spelling, category in list(_function_word(form.strip("[]"), word))[form[0] == "[" :]:
                    yield morpheme(spelling, category, features)
