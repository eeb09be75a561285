"""Other spellings to try for a word that has no good analysis as it was typed, each at a cost in powers of ten."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, islice, product

from morphemb.languages.arabic.analysis.choices import GUESS, NUMBER, Choice, likeliest
from morphemb.languages.arabic.analysis.guessing import PREFIXES
from morphemb.languages.arabic.database.encoding import MAX_LETTERS
from morphemb.languages.arabic.script import DIACRITICS, LETTERS, PROCLITICS, strip_diacritics

_STRETCH = re.compile(f"([{LETTERS}])\\1{{2,}}")
_MOST_STRETCHES = 3
_HOST = re.compile(f"({'|'.join(PROCLITICS)})(?:([0-9])|[A-Za-z])")
_PREFIX_INDEX = {prefix.written: index for index, prefix in enumerate(PREFIXES)}


@cache
def _plain_letters() -> dict[int, str]:
    """People decorate words with other languages' letters, whose names say what they are: BEH WITH THREE DOTS BELOW."""
    plain = {unicodedata.name(letter): letter for letter in re.findall(f"[{LETTERS}]", "".join(map(chr, range(0x700))))}
    others = {"KEHEH": "ك", "GAF": "ك", "NG": "ك", "NOON GHUNNA": "ن", "RNOON": "ن", "FARSI YEH": "ي", "E": "ي"}
    others |= dict.fromkeys(("OE", "U", "YU", "VE"), "و") | dict.fromkeys(("TTEH", "TTEHEH", "TEHEH"), "ت")
    others |= {"RREH": "ر", "JEH": "ز", "DDAL": "د", "PEH": "ب", "BEEH": "ب", "VEH": "ف", "HEH GOAL": "ه"}
    plain |= {f"ARABIC LETTER {name}": letter for name, letter in others.items()}
    names = {code: unicodedata.name(chr(code), "") for code in chain(range(0x672, 0x700), range(0x750, 0x780))}
    return {code: plain[base] for code, name in names.items() if (base := name.partition(" WITH ")[0]) in plain}


# What is typed, what it may stand for, and the cost.
_SLIPS = (
    # The seat of a hamza: مسئول, رءوف, شئ, مبادىء.
    ("ئ(?=و)|ء(?=و)|أ(?=و)(?<=..)", "ؤ", 1.0),
    ("ؤ(?=و)|ء(?=ي)|[يى]ء$", "ئ", 1.0),
    ("(?<=..)ي?ئ$|(?<=ش)ئ$", "يء", 1.0),
    # Uthmani spelling: هدىكم, التورىة, جاءو, شركؤا, النبين, فاتقون, إسرءيل, شيءا.
    ("ى(?=[^ء])", "ا", 0.0),
    ("(?<=اءو)$", "ا", 0.5),
    ("(?<=..)ؤا$", "اء", 1.0),
    ("(?<=..[^ي])ين$", "يين", 2.0),
    ("(?<=...ون)$", "ي", 1.5),
    ("ء(?=ي)(?<=[^ا].)", "ائ", 1.0),
    ("ء(?=.)(?<=ي.)", "ئ", 1.0),
    # An alef after every last و, as in أرجوا and موظفوا.
    ("(?<=..و)ا$", "", 2.0),
    # A doubled vowel or last letter, and a first letter typed twice.
    (r"(?<=.)(ا|و|ي)\1|(?<=..)(.)\2$", r"\1\2", 2.5),
    ("گ", "ق", 1.0),
    ("[گچ]", "ك", 1.0),
    ("[گچ]", "ج", 1.5),
)
_ALL_DIALECTS = (
    *(("(?<=..ا)ي(?=.)", "ئ", 0.8), ("ظ", "ض", 1.5), ("ض", "ظ", 1.2)),
    # ة, ا and ى sound alike at the end of a word.
    *(("(?<=...)ا$", "ة", 2.5), ("(?<=...)[هة]$", "ى", 2.5), ("(?<=..)ى$", "ا", 1.5), ("(?<=..)ا$", "ى", 1.5)),
)
_STOPS = (("ت", "ث", 1.0), ("د", "ذ", 1.0))
_SIBILANTS = (("ز", "ذ", 1.8), ("ز", "ظ", 2.2), ("س", "ث", 2.5), ("(?<=.)[أءئ]", "ق", 2.5))
_SOUND_CHANGES = {
    "": (),
    "e": (*_ALL_DIALECTS, *_STOPS, *_SIBILANTS),
    "l": (*_ALL_DIALECTS, *_STOPS, *_SIBILANTS, ("ك", "ق", 2.5)),
    "g": (*_ALL_DIALECTS, ("ي(?=.)", "ج", 2.2), ("ج", "ق", 2.2), ("ج", "ك", 2.2), ("ك", "ق", 2.5)),
    "m": (*_ALL_DIALECTS, *_STOPS, ("[كڭ]", "ق", 2.2)),
}
# A word that scores more than this as it was typed is not respelt.
SUSPECT = -6.5


@cache
def _changes(dialect: str) -> list[tuple[re.Pattern[str], str, float]]:
    return [(re.compile(typed), meant, cost) for typed, meant, cost in (*_SLIPS, *_SOUND_CHANGES[dialect])]


@cache
def _worth_trying(dialect: str) -> re.Pattern[str]:
    """Few words have anything to try, and one search finds them."""
    foreign_letter, doubled_letter = f"[^{LETTERS}{DIACRITICS}]", r"([اوي])\1|(.)\2(?:\2|$)"
    patterns = [pattern.pattern for pattern, _, _ in _changes(dialect) if not pattern.groups]
    return re.compile("|".join([foreign_letter, doubled_letter, *patterns]))


def unstretched(word: str) -> str:
    return _STRETCH.sub(r"\1", word)


def _respellings(word: str, dialect: str) -> Iterator[tuple[str, float]]:
    word = strip_diacritics(word)
    parts = _STRETCH.split(word)
    if len(parts) > 1:
        # A stretched letter may be one that the word has twice: الللله. The first spelling has each once.
        choices = [
            [part, part * 2] if index % 2 and index < 2 * _MOST_STRETCHES else [part]
            for index, part in enumerate(parts)
        ]
        yield from ((spelling, 0.0) for spelling in map("".join, product(*choices)))
        word = "".join(parts)
    if len(word) > MAX_LETTERS:
        return
    if (plain := word.translate(_plain_letters())) != word:
        yield plain, 1.0
    for pattern, meant, cost in _changes(dialect):
        for found in pattern.finditer(word):
            yield word[: found.start()] + (found.expand(meant) if "\\" in meant else meant) + word[found.end() :], cost


def _with_host(word: str, score: float) -> list[Choice]:
    """و2020 or الBBC."""
    found = _HOST.match(word)
    return [(NUMBER if found[2] else GUESS, _PREFIX_INDEX[found[1]], 0, score)] if found and found[1] else []


def worth_respelling(word: str, dialect: str) -> bool:
    return not word.isascii() and _worth_trying(dialect).search(word) is not None


def respelt(
    words: Sequence[str],
    choices: list[list[Choice]],
    several: bool,
    dialect: str,
    choose: Callable[[list[str]], list[list[Choice]]],
) -> list[list[Choice]]:
    """Each word's choices, with those of its other spellings among them."""
    hosted = [_with_host(word, own[0][3]) for word, own in zip(words, choices, strict=True)]
    tried = [[] if host else list(_respellings(word, dialect)) for word, host in zip(words, hosted, strict=True)]
    results, merged = iter(choose([spelling for spellings in tried for spelling, _ in spellings])), []
    for word, own, host, spellings in zip(words, choices, hosted, tried, strict=True):
        if not spellings:
            merged.append(host or own)
            continue
        theirs = list(islice(results, len(spellings)))
        if _STRETCH.search(word):
            # Any guess is of the word without its stretches.
            own = [choice for choice in own if choice[0] >= 0] + [choice for choice in theirs[0] if choice[0] < 0]
        for (_, cost), result in zip(spellings, theirs, strict=True):
            own = own + [(*choice[:3], choice[3] - cost) for choice in result if choice[0] >= 0]
        distinct: dict[tuple[int, ...], Choice] = {}
        for choice in likeliest(own, several):
            distinct.setdefault(choice[:3], choice)
        merged.append(list(distinct.values()))
    return merged
