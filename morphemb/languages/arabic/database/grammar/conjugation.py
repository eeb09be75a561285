"""The stems of a verb, by rule from its perfect.

The rules work in Buckwalter's transliteration, in which o is sukun and ~ is shadda. Every hamza is ' until `_seated`
gives it its seat. A stem is listed with its slots, which name the groups of endings in verbs.py that it takes.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from morphemb.languages.arabic.buckwalter import from_buckwalter, to_buckwalter

_C = "[^aiuo~AY]"
_HOLLOW, _DOUBLED = re.compile(f"(.*)(A|iy|uw)({_C})"), re.compile(f"(.*{_C}~?)([aiuA])({_C})~")
_FORM_I = re.compile(f"(?!'araY){_C}(?:[aiu]{_C}[aiu]{_C}|A{_C}|a{_C}(?:~|A|aY))")
_FORM_IV = re.compile(f"'a(?:{_C}o{_C}(?:a{_C}|aY|A)|{_C}A{_C}|{_C}a{_C}~|raY)")
_VERBAL_NOUNS = [
    (re.compile(verb.replace("C", "[^aiuo~AYwy']")), noun)
    for verb, noun in (
        (f"({_C})a({_C})~a(C)", r"ta\1o\2iy\3"),
        ("'a(CoC)a(C)", r"'i\1A\2"),
        (f"(ta{_C}(?:a{_C}~|A{_C}))a(C)", r"\1u\2"),
        ("(AiC(?:oC|~))a(C)a(C)", r"\1i\2A\3"),
        ("Aisota(CoC)a(C)", r"Aisoti\1A\2"),
    )
]
# The first sound of each slot's endings, which decides the seat of a hamza before it.
_VOWEL_OF = {"u": "uw", "i": "iy", "A": "A", "at": "at", "t": "ot", "n": "on", "energetic": "an"}
# These drop their hamza in the imperative: خُذ.
_SHORT_IMPERATIVES = ("'oxu*", "'okul", "'omur")

_Slots = Iterator[tuple[str, str]]


class Stem(NamedTuple):
    """`onset` says which prefixes it takes: see _ONSETS in verbs.py."""

    spelling: str
    onset: str
    passive: bool


def phonemic(spelling: str) -> str:
    """A vocalised Arabic stem as the rules write it."""
    text = re.sub("([aiu])~", r"~\1", to_buckwalter(spelling.replace("ٱ", "ا"))).replace("aA", "A")
    return re.sub("[><&}]", "'", re.sub(r"^\|(?=.[aA])", "'a'o", text).replace("|", "'A"))


def spelt(stem: str) -> str:
    """The reverse of `phonemic`."""
    return from_buckwalter(_seated(stem))


def _seat(match: re.Match[str]) -> str:
    before, after = match.string[: match.start()], match.string[match.end() :].lstrip("~")
    if not before:
        return "<" if after[:1] == "i" else ">"
    if not after:
        return {"a": ">", "i": "}", "u": "&"}.get(before[-1], "'")
    vowels = before[-1] + after[0]
    if "i" in vowels or before.endswith(("iy", "yo")):
        return "}"
    return "&" if "u" in vowels else "'" if before[-1] in "Aw" else ">"


def _seated(stem: str, before: str = "", after: str = "") -> str:
    if "'" not in stem:
        return stem
    word = re.sub("'", _seat, before + stem + after)
    return re.sub(">A|^>a>o", "|", word[len(before) : len(word) - len(after)]).replace(">u&o", ">uw")


def _with_last_vowel(stem: str, vowel: str) -> str:
    """`vowel` is a or i, and a long vowel stays long."""
    if stem.endswith(("aY", "A", "iy", "uw")):
        return re.sub("(aY|A|iy|uw)$", "aY" if vowel == "a" else "iy", stem)
    if hollow := _HOLLOW.fullmatch(stem):
        return hollow[1] + ("A" if vowel == "a" else "iy") + hollow[3]
    return re.sub(f"[aiu](?={_C}~?$)", vowel, stem)


def _keeps_its_vowel(perfect: str) -> bool:
    """Hollow and doubled verbs of forms VII, VIII and IX: يَخْتار، يَهْتَمّ."""
    is_short = bool(_HOLLOW.fullmatch(perfect) or _DOUBLED.fullmatch(perfect))
    return is_short and bool(re.fullmatch(f"Ai{_C}(?:o{_C}|~)(?:A{_C}~?|a{_C}~)", perfect))


def _consonants(stem: str) -> list[str]:
    return re.findall(_C, stem)


def is_form_i(perfect: str) -> bool:
    return bool(_FORM_I.fullmatch(perfect))


def imperfect_of(perfect: str, vowel: str = "") -> str:
    """The stem after the person's prefix. Only form I needs its `vowel`."""
    if is_form_i(perfect):
        vowel = vowel or ("a" if "i" in perfect else "i" if perfect.endswith("Y") else "u")
        long = {"a": "A", "i": "iy", "u": "uw"}[vowel]
        first, second, *rest = _consonants(perfect)
        if perfect[1] == "A":
            return first + long + second
        if perfect.endswith("~"):
            return first + vowel + second + "~"
        start = second if (first, vowel) == ("w", "i") else f"{first}o{second}"
        return start + (long.replace("A", "aY") if not rest or perfect.endswith("iy") else vowel + rest[0])
    if _keeps_its_vowel(perfect):
        return perfect[2:]
    if perfect.startswith("Ai") or _FORM_IV.fullmatch(perfect):
        return _with_last_vowel(re.sub("^'a[wy]o", "'aw", perfect)[2:], "i")
    return perfect if _is_reflexive(perfect) or perfect.endswith("~") else _with_last_vowel(perfect, "i")


def participles(perfect: str, imperfect: str) -> list[str]:
    """The active and the passive participle, unless the verb ends in a vowel or a hamza."""
    if re.search("(aY|A|iy|uw|')$", perfect):
        return []
    if not is_form_i(perfect):
        stems = [imperfect if _keeps_its_vowel(perfect) else _with_last_vowel(imperfect, vowel) for vowel in "ia"]
        return [spelt(f"mu{stem}") for stem in stems]
    first, second, *rest = _consonants(perfect)
    if perfect[1] == "A":
        return [spelt(f"{first}A'i{second}")]
    active = f"{first}A{second}i{rest[0]}" if rest else f"{first}A{second}~"
    return [spelt(active), spelt(f"ma{first}o{second}uw{(rest or [second])[0]}")]


def verbal_noun(perfect: str) -> str:
    """That of forms II, IV, V, VI, VII, VIII and X, if the verb's last two radicals are sound. Otherwise nothing."""
    for verb, noun in _VERBAL_NOUNS:
        if found := verb.fullmatch(perfect):
            return spelt(found.expand(noun))
    return ""


def _is_reflexive(perfect: str) -> bool:
    """Forms V and VI, and the like of تَدَحْرَج."""
    return bool(re.match(f"ta{_C}(?:A{_C}|a{_C}(?:~[aA]|o))", perfect))


def _undoubled(stem: str, vowel: str, keeps_syllable: bool) -> str:
    """Before a consonant: مَدَدْت or أَحْبَبْت."""
    parts = _DOUBLED.fullmatch(stem)
    assert parts
    start, own, last = parts.groups()
    return f"{start}{own}{last}{vowel}{last}" if keeps_syllable or own == "A" else f"{start}o{last}{own}{last}"


def _perfect_slots(stem: str, active: str, imperfect: str) -> _Slots:
    passive = stem != active
    if stem.endswith(("aY", "A")):
        base = re.sub("(aY|A)$", "", stem)
        glide = "aw" if stem.endswith("A") and imperfect.endswith("uw") else "ay"
        yield from ((stem, "final"), (f"{base}A", "object"), (base, "at aw"), (base + glide, "A t n"))
    elif stem.endswith(("iy", "uw")):
        yield from ((stem, "a at A t n"), (stem[:-2], "u"))
    elif hollow := _HOLLOW.fullmatch(stem):
        vowel = "i" if passive else "a" if not is_form_i(active) else "u" if "uw" in imperfect else "i"
        yield from ((stem, "a at A u"), (hollow[1] + vowel + hollow[3], "t n"))
    elif _DOUBLED.fullmatch(stem):
        whole = is_form_i(active) or _keeps_its_vowel(active)
        yield from ((stem, "a at A u ayt"), (_undoubled(stem, "i" if passive else "a", whole), "t n"))
    else:
        yield stem, "a at A u t n"


def _imperfect_slots(stem: str, perfect: str, passive: bool) -> _Slots:
    if stem.endswith("aY"):
        base = stem[:-2]
        yield from ((stem, "final"), (f"{base}A", "object"), (base, "aw ay"), (f"{base}a", "short"))
        yield f"{base}ay", "A n energetic"
        if base.endswith("y"):
            yield f"{base}A", "final"
    elif stem.endswith(("iy", "uw")):
        yield from ((stem, "long A n energetic"), (stem[:-1], "short"), (stem[:-2], "u i"))
    elif hollow := _HOLLOW.fullmatch(stem):
        yield stem, "long A u i energetic"
        yield hollow[1] + hollow[2][0].lower() + hollow[3], "short n"
    elif _DOUBLED.fullmatch(stem):
        yield stem, "zero A u i energetic"
        yield _undoubled(stem, "a" if passive else "i", _keeps_its_vowel(perfect)), "short n"
    else:
        yield stem, "zero A u i n energetic"


def _passive_perfect(perfect: str) -> str:
    stem = perfect
    if not (_DOUBLED.fullmatch(stem) and (is_form_i(stem) or _keeps_its_vowel(stem))):
        stem = _with_last_vowel(stem, "i")
    return re.sub("u[wy]o", "uw", re.sub("(?<=.)A", "uw", re.sub("^Ai", "Au", stem).replace("a", "u")))


def _passive_imperfect(perfect: str, imperfect: str) -> str:
    if is_form_i(perfect) and re.match("[wy]a.a|[wy]a.i", perfect):
        imperfect = "w" + re.sub("^[wy]o", "", imperfect)
    return _with_last_vowel(imperfect, "a")


def _spellings(stem: str, slots: str, before: str) -> _Slots:
    """A last hamza's seat depends on the ending, and a last ت or ن merges with the ending's."""
    if "'" not in stem[-3:] and stem[-1] not in "tn":
        yield _seated(stem, before), slots
        return
    for slot in slots.split():
        spelling = _seated(stem, before, _VOWEL_OF.get(slot, ""))
        if slot == "A" and spelling.endswith(">"):
            yield f"{spelling[:-1]}|", "madda"
        elif slot == spelling[-1] and slot in "tn":
            yield spelling, slot * 2
        yield spelling, slot
        if stem.endswith("'") and slot in ("u", "aw"):
            # Writers disagree: قرؤوا، قرأوا، قرءوا.
            yield from ((_seated(stem, before), slot), (f"{spelling[:-1]}'", slot))
        if stem.endswith(("iy'", "uw'")) and slot in ("a", "long"):
            yield f"{spelling[:-1]}}}", slot


def _onsets(spelling: str, stem: str, perfect: str, vowel: str, passive: bool) -> Iterator[tuple[str, str]]:
    """An imperfect stem with its onset, and the stems that have absorbed a prefix."""
    if stem.startswith("'o"):
        rest = spelling[2:]
        yield spelling, f"y{vowel}-hamza"
        yield ("|" if vowel == "a" else ">uw") + rest, "first"
        if not passive:
            yield (rest if stem in _SHORT_IMPERATIVES else f"Ai}}o{rest}" if vowel == "a" else f"|{rest}"), "command"
    elif vowel == "u":
        yield spelling, "passive" if passive else "yu-a" if _FORM_IV.fullmatch(perfect) and stem[0] != "'" else "yu"
        if stem.startswith("'") and not passive:
            yield _seated(stem), "command"
    elif stem[1:2] in ("o", "~"):
        yield spelling, "ya-u" if re.match(".o.u", stem) else "ya-i"
    else:
        yield spelling, "ya"


def conjugate(perfect: str, imperfects: list[str], with_passive: bool) -> dict[Stem, set[str]]:
    """Each stem in Arabic letters, with its slots."""
    stems: dict[Stem, set[str]] = {}

    def add(spelling: str, onset: str, passive: bool, slots: str) -> None:
        stems.setdefault(Stem(from_buckwalter(spelling), onset, passive), set()).update(slots.split())

    vowel = "a" if is_form_i(perfect) or perfect.startswith("A") or _is_reflexive(perfect) else "u"
    for imperfect in imperfects:
        for passive in (False, True)[: 1 + with_passive]:
            for stem, slots in _perfect_slots(_passive_perfect(perfect) if passive else perfect, perfect, imperfect):
                for spelling, own in _spellings(stem, slots, ""):
                    add(spelling, "perfect", passive, own)
            base, first = (_passive_imperfect(perfect, imperfect), "u") if passive else (imperfect, vowel)
            for stem, slots in _imperfect_slots(base, perfect, passive):
                for spelling, own in _spellings(stem, slots, f"y{first}"):
                    for form, onset in _onsets(spelling, stem, perfect, first, passive):
                        add(form, onset, passive, own)
    return stems
