"""Every verb's whole paradigm, in place of the forms that the database lists."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from morphemb.languages.arabic.database.calima import Database, Morpheme
from morphemb.languages.arabic.database.grammar.conjugation import (
    Stem,
    conjugate,
    imperfect_of,
    is_form_i,
    phonemic,
    spelt,
)
from morphemb.languages.arabic.database.grammar.morphemes import (
    CONJUNCTIONS,
    EMPHATIC,
    NEGATIVE_ENDING,
    NOTHING,
    QUESTION,
    Piece,
    affix,
    enclitic,
    letters,
    morpheme,
    proclitic,
    pronouns,
)
from morphemb.languages.arabic.database.priors import UNSEEN_LEMMA, lemma_of, lemma_score
from morphemb.languages.arabic.script import DIALECTS, bare

# Aramorph's categories: of any form of a verb, and of the two from which the others follow.
_VERBAL = re.compile("[PIC]V")
_PERFECT = re.compile("PV(-n|-t|->|_V|_0|_0h|_no-w)?(_intr)?")
_IMPERFECT = re.compile("IV(-n|_V|_0|_0hAnn)?(_intr)?(_no-Pref-A)?(_yu)?")
_OF_LEMMA = (
    "lex",
    "root",
    "gloss",
    "pos_lex_logprob",
    "spoken_logprob",
    "spoken_citation",
    "command_logprob",
    "listed_root",
)

# Slot, subject, ending, and the ending before a pronoun if it differs. - is none. After a slash come the dialects that
# have the ending, or w if only the written language does. Subjects are person, gender and number.
_PERFECT_ENDINGS = """
a 3ms َ, final 3ms - -, object 3ms -, at 3fs َت, at 3fd َتا/w, A 3md ا/w, madda 3md -/w, u 3mp ُوا ُو, aw 3mp َوْا َوْ
t 1-s ْتُ, t 2ms ْتَ, t 2fs ْتِ, t 2-d ْتُما/w, t 2mp ْتُم ْتُمُو, t 2fp ْتُنَّ/w, n 1-p ْنا, n 3fp ْنَ
tt 1-s ُّ, tt 2ms َّ, tt 2fs ِّ, tt 2-d ُّما/w, tt 2mp ُّم ُّمُو, tt 2fp ُّنَّ/w, nn 1-p ّا, nn 3fp َّ
u 3mp ُو/elgm -, aw 3mp ُو/elgm -, t 2fs ْتِي/elgm, t 2mp ْتُوا/elgm ْتُو, t 2mp ْتُو/elgm -, object 3ms -/elgm -
ayt 1-s َيت/elgm, ayt 2fs َيتِي/elgm, ayt 2mp َيتُوا/elgm َيتُو, ayt 2mp َيتُو/elgm -, ayt 1-p َينا/elgm"""
# The prefix gives the person, so here that place has the mood: indicative, jussive or subjunctive, energetic, or any.
_IMPERFECT_ENDINGS = """
zero -ms -, long ums -, short jms -, final ums - -, object ums -, energetic ems َنَّ/w
u imp ُونَ, u jmp ُوا ُو, u emp ُنَّ/w, aw imp َوْنَ, aw jmp َوْا َوْ, aw emp َوُنَّ/w
i ifs ِينَ, i jfs ِي, i efs ِنَّ/w, ay ifs َيْنَ, ay jfs َيْ, ay efs َيِنَّ/w
A i-d انِ/w, A j-d ا/w, madda i-d نِ/w, madda j-d -/w, n -fp ْنَ, nn -fp َّ
A e-d انِّ/w -, madda e-d نِّ/w -, n efp ْنانِّ/w -, nn efp ّانِّ/w -
u jmp ُو/elgm -, aw jmp ُو/elgm -, long -ms -/elgm, final -ms -/elgm -, object -ms -/elgm -"""
# The persons' prefixes: their letter, their features, and the genders and numbers of the endings that follow them.
_PERSONS = (
    ("ي", {"per": "3"}, "ms mp -d fp"),
    ("ت", {"per": "3", "form_gen": "f"}, "ms -d"),
    ("ت", {"per": "2"}, "ms mp -d fp fs"),
    ("أ", {"per": "1"}, "ms"),
    ("ن", {"per": "1", "form_num": "p"}, "ms"),
    ("ن", {"per": "1", "dialects": "m", "ambiguous": "yes"}, "ms mp"),
)
# For each onset of an imperfect stem: the vowel of the person's prefix, and the imperative's prefix.
_ONSETS = {
    **{"ya": ("َ", ""), "ya-i": ("َ", "اِ"), "ya-u": ("َ", "اُ"), "ya-hamza": ("َ", None)},
    **{"yu": ("ُ", ""), "yu-a": ("ُ", "أَ"), "yu-hamza": ("ُ", None), "passive": ("ُ", None)},
    **{"first": (None, None), "command": (None, "")},
}

_JOINED_NEGATION = (proclitic("ما", prc0="mA_neg", rarity="0.6"), proclitic("لا", prc0="lA_neg", rarity="0.6"))
_BEFORE_PERFECT = (NOTHING, EMPHATIC, *_JOINED_NEGATION)
_BEFORE_JUSSIVE = (NOTHING, _JOINED_NEGATION[1], proclitic("لِ", prc1="li_prep"))
_BEFORE_IMPERFECT = (*_BEFORE_JUSSIVE, EMPHATIC, _JOINED_NEGATION[0], proclitic("سَ", prc1="sa_fut", written="only"))
_PROGRESSIVE = proclitic("بِ", prc1="bi_prog", dialects="el")
_TENSES = (
    _PROGRESSIVE,
    proclitic("بِ", prc1="bi_fut", dialects="g"),
    proclitic("حَ", prc1="ha_fut", dialects="elg", rarity="0.4"),
    proclitic("هَ", prc1="ha_fut", dialects="e", rarity="0.2"),
    proclitic("كَ", prc1="bi_prog", dialects="m", ambiguous="yes"),
    proclitic("تَ", prc1="bi_prog", dialects="m", ambiguous="yes", rarity="0.8"),
    proclitic("غَ", prc1="ha_fut", dialects="m", ambiguous="yes", rarity="0.3"),
)
# The first half of a negation that ends in ش.
_NEGATIONS = tuple(proclitic(form, prc0="mA_neg", dialects="elm", rarity="-2.8") for form in ("مَ", "ما"))
_DATIVE = enclitic("ل", dialects=DIALECTS, rarity="0.3")


class _Ending(NamedTuple):
    """What the compatibility tables need to know of a suffix. Its text is the category's name."""

    aspect: str
    slot: str
    mood: str
    subject: str
    negated: bool


class _Beginning(NamedTuple):
    """Likewise for a prefix."""

    aspect: str
    onsets: tuple[str, ...]
    subjects: str
    negated: bool
    # Whether the stem that follows is a jussive's short one, if that matters.
    short: bool | None = None
    only_energetic: bool = False


def _objects(aspect: str) -> list[tuple[Piece, ...]]:
    # An imperfect with a dialect's pronoun, as يحميكي, is unmistakable. A perfect is too like a name: سادكو.
    direct = pronouns("dobj", written_rarity="-0.9" if aspect == "i" else "1")
    indirect = [enclitic("ِي", enc0="1s_pron") if piece.spelling == "نِي" else piece for piece in pronouns("pron")]
    # A dative's pronoun is scored as an object, but for an intransitive verb too.
    both = [(enclitic(form, rarity="1.2"), _DATIVE, piece) for form in ("ها", "هُو") for piece in indirect]
    return [*((piece,) for piece in direct), *((_DATIVE, piece) for piece in indirect), *both]


def _suffixes() -> Iterator[tuple[_Ending, list[Morpheme]]]:
    for aspect, table in (("p", _PERFECT_ENDINGS), ("i", _IMPERFECT_ENDINGS)):
        objects = _objects(aspect)
        for slot, subject, form, *bound in map(str.split, re.split("[,\n]", table.strip())):
            first, gender, number = tuple(subject)
            form, _, where = form.partition("/")
            features = {"asp": aspect, "form_gen": gender, "form_num": number}
            features |= {"per": first} if aspect == "p" else {"per": "3", "mod": first}
            features |= {"written": "only"} if where == "w" else {"dialects": where} if where else {}
            if slot == "short":
                features["rarity"] = "0.5"
            if where not in ("", "w") and len(bare(form)) < 2:
                features["ambiguous"] = "yes"
            free = letters(form.strip("-"), **features)
            chains: list[tuple[Piece, ...]] = [(free,)] if slot != "object" or where else []
            if bound != ["-"]:
                joined = letters(bound[0], **features) if bound else free
                restored = joined._replace(d3=form) if form.endswith("ا") else joined
                chains += [(restored, *chain) for chain in objects]
            for negated, chain in product((False, True), chains):
                ending = _Ending(aspect, slot, first if aspect == "i" else "", gender + number, negated)
                yield ending, affix(str(ending), *chain, *[NEGATIVE_ENDING] * negated)


def _personal_prefixes(tense: Piece) -> Iterator[tuple[tuple[str, ...], str, Piece]]:
    """The onsets and subjects that each goes with. After a dialect's tense, the person's letter may change or drop."""
    for (letter, features, subjects), vowel in product(_PERSONS, "َُ"):
        onsets = tuple(name for name, (own, _) in _ONSETS.items() if own == vowel)
        if letter == "أ":
            onsets = tuple(name for name in onsets if "hamza" not in name)
        yield onsets, subjects, letters(letter + vowel, asp="i", **features)
        if tense in _TENSES and letter == "أ":
            yield from ((onsets, subjects, letters(form, asp="i", rarity="0.3", **features)) for form in ("", "ا"))
        elif tense is _PROGRESSIVE and letter == "ي":
            yield onsets, subjects, letters("", asp="i", dialects="l", ambiguous="yes", rarity="0.3", **features)
    yield ("first",), "ms", letters("", asp="i", per="1")


def _prefixes() -> Iterator[tuple[_Beginning, list[Morpheme]]]:
    for start in product((NOTHING, QUESTION), CONJUNCTIONS):
        asks = start[0] is QUESTION
        for particle in (NOTHING,) if asks else (*_BEFORE_PERFECT, *_NEGATIONS):
            beginning = _Beginning("p", ("perfect",), "", particle in _NEGATIONS)
            yield beginning, affix(str(beginning), *start, particle)
        particles = [(NOTHING, tense) for tense in (*_BEFORE_IMPERFECT, *_TENSES)]
        particles += [*product(_NEGATIONS, (NOTHING, *_TENSES)), (_JOINED_NEGATION[0], _PROGRESSIVE)]
        for negation, tense in particles[:1] if asks else particles:
            for onsets, subjects, person in _personal_prefixes(tense):
                beginning, pieces = _Beginning("i", onsets, subjects, negation in _NEGATIONS), (*start, negation, tense)
                takes_jussive = tense in _BEFORE_JUSSIVE and negation is NOTHING
                if takes_jussive and person.features["per"] == "1":
                    # Rare, and spelt like many other words: نبت, أسم.
                    jussive = beginning._replace(short=True)
                    yield jussive, affix(str(jussive), *pieces, person, letters("", rarity="0.8"))
                if not takes_jussive or person.features["per"] == "1":
                    beginning = beginning._replace(short=False)
                yield beginning, affix(str(beginning), *pieces, person)
                if tense is EMPHATIC:
                    # The energetic is rare, and so is this ل, but they come together: لأفعلنّ.
                    oath = beginning._replace(only_energetic=True)
                    yield oath, affix(str(oath), *pieces, person, letters("", rarity="-2.8"))
        if asks:
            continue
        # The Levantine first person plural, منكتب.
        beginning = _Beginning("i", ("ya", "ya-i", "ya-u", "ya-hamza", "yu", "yu-a", "yu-hamza"), "ms", False, False)
        plural = proclitic("م", prc1="bi_prog", dialects="l", ambiguous="yes", rarity="0.6")
        yield beginning, affix(str(beginning), *start, plural, letters("نِ", asp="i", per="1", form_num="p"))
        for form in ("", "اِ", "اُ", "أَ"):
            onsets = tuple(name for name, (_, own) in _ONSETS.items() if own == form)
            beginning = _Beginning("c", onsets, "ms mp -d fp fs", False)
            yield beginning, affix(str(beginning), *start, letters(form, asp="c", per="2"))
        # After a conjunction these look like other words: وعد, فخذ.
        beginning, rarity = _Beginning("c", ("common-command",), "ms", False), "0" if start[1] is NOTHING else "0.8"
        yield beginning, affix(str(beginning), *start, letters("", asp="c", per="2", rarity=rarity))


def _agree(beginning: _Beginning, ending: _Ending) -> bool:
    if (beginning.negated and not ending.negated) or (beginning.only_energetic and ending.mood != "e"):
        return False
    if beginning.short is not None and beginning.short != (ending.slot == "short"):
        return False
    if "p" in (beginning.aspect, ending.aspect):
        return beginning.aspect == ending.aspect
    if beginning.aspect == "c" and (ending.mood in "iu" or ending.negated):
        return False
    return ending.subject in beginning.subjects.split()


class Verb(NamedTuple):
    """The stems are as conjugation.py writes them, and the features are those of every form."""

    perfect: str
    imperfects: list[str]
    features: dict[str, str]
    # The aspects in which the database lists a passive.
    passives: str = ""


def _database_verbs(stems: list[Morpheme]) -> Iterator[Verb]:
    by_lemma = defaultdict(list)
    for stem in stems:
        by_lemma[stem.features.get("lex", stem.key)].append(stem)
    for forms in by_lemma.values():
        lemma, features = lemma_of(forms[0]), forms[0].features
        perfects = [form.features["diac"].replace("ٱ", "ا") for form in forms if _PERFECT.fullmatch(form.category)]
        # A few verbs are filed under another word, such as رأى under "rhubarb".
        perfect = phonemic(min(perfects, key=lambda form: (bare(form) != bare(lemma), form != lemma), default=lemma))
        perfect = perfect.rstrip("aiu")
        # Some entries are only a passive, or a question: أكان.
        if not re.match("Ai|.[aA]", perfect) or perfect == f"'a{phonemic(lemma)}":
            continue
        listed = [phonemic(form.features["diac"]) for form in forms if _IMPERFECT.fullmatch(form.category)]
        # Only the database knows form I's vowel, and whether آخَذ is form III.
        imperfects = [stem for stem in listed if is_form_i(perfect) or (perfect[0] == "'" and re.match("'[aA]", stem))]
        if not imperfects or "'o" + perfect[4:5] in (stem[:3] for stem in listed):
            imperfects.append(imperfect_of(perfect))
        kept = {name: features[name] for name in _OF_LEMMA if name in features}
        kept["citation"] = features.get("citation") or spelt(perfect)
        if is_form_i(perfect) and perfect.endswith("iy"):
            # The dialects say نسى for نسي.
            kept["spoken_citation"] = spelt(f"{perfect[:-2]}aY")
        # The database's "intransitive" is often wrong of everyday verbs: سامحني, أرجوك.
        marked = all("_intr" in form.category for form in forms if "Pass" not in form.category)
        if marked and "spoken_logprob" not in features:
            kept["intransitive"] = "yes"
        passives = "".join(form.features.get("asp", "") for form in forms if "Pass" in form.category)
        yield Verb(perfect, imperfects, kept, passives)


def _is_common(verb: Verb) -> bool:
    return lemma_score(Morpheme("", "", verb.features)) > UNSEEN_LEMMA


def _spoken_forms(verb: Verb) -> Iterator[Verb]:
    """The regular ways in which the dialects reshape a verb."""
    perfect, imperfects, features, _ = verb
    spoken = {"dialects": DIALECTS} | features | {"ambiguous": "yes"}
    if imperfects[0].startswith("ta") and imperfects[0] == perfect:
        # اتكلم for تكلم.
        yield Verb(f"Aito{perfect[2:]}", [], spoken | {"ambiguous": features.get("ambiguous", "")})
    if not _is_common(verb):
        return
    if perfect.endswith(("a'", "i'")):
        # قرأ becomes قرا, and is conjugated as a weak verb.
        weak = [re.sub("a'$", "aY", re.sub("i'$", "iy", stem)) for stem in imperfects]
        yield Verb(f"{perfect[:-2]}A", weak, spoken | {"citation": spelt(f"{perfect[:-2]}A"), "spoken_citation": ""})
    elif is_form_i(perfect) and perfect.endswith("iy") and "spoken_citation" in features:
        yield Verb(f"{perfect[:-2]}aY", [], spoken | {"citation": features["spoken_citation"]})
    elif (
        is_form_i(perfect) and re.fullmatch("[^']a.[ai].|[^']A.|.a.(~|aY)", perfect) and "intransitive" not in features
    ):
        # The passives انكتب and اتكتب.
        for start, dialects in (("Aino", "lg"), ("Aito", "em")):
            passive = start + perfect.replace("i", "a")
            own = {
                "citation": spelt(passive),
                "spoken_citation": "",
                "dialects": dialects,
                "intransitive": "yes",
                "rarity": "1.5",
            }
            yield Verb(passive, [imperfect_of(passive)], spoken | own)


def _stems(verb: Verb) -> Iterator[Morpheme]:
    perfect, imperfects, features, passives = verb
    common = _is_common(verb)
    has_passive = "dialects" not in features and (common or bool(passives) or "intransitive" not in features)
    stems = conjugate(perfect, imperfects or [imperfect_of(perfect)], has_passive)
    active = {bare(stem.spelling) for stem in stems if not stem.passive}
    for stem, slots in stems.items():
        aspect = "p" if stem.onset == "perfect" else "i"
        own = {"pos": "verb", "asp": aspect, "vox": "p" if stem.passive else "a"}
        if stem.passive and aspect not in passives:
            # A rare passive would only slow the search, unless its letters differ.
            if (not common or "intransitive" in features) and bare(stem.spelling) in active:
                continue
            own["rarity"] = "0.8" if common else "1.6"
        elif stem.onset == "yu-a" and "rarity" not in features:
            # Form IV's imperfect looks like form I's, which wins a tie, and the dialects seldom use it.
            own |= {"rarity": "0.1"} if "spoken_logprob" in features else {"rarity": "0.1", "spoken_rarity": "0.6"}
        if len(bare(stem.spelling)) == 1:
            # A single letter is found in many a name.
            own |= {"rarity": str(1 + float((features | own).get("rarity", 0))), "spoken_rarity": "1"}
        if imperfects or aspect == "p":
            yield morpheme(stem.spelling, " ".join([stem.onset, *sorted(slots)]), features | own)
        if "command_logprob" in features and "dialects" not in features and not stem.passive:
            yield from _common_command(stem, slots, features | own)


def _common_command(stem: Stem, slots: set[str], features: dict[str, str]) -> Iterator[Morpheme]:
    """A singular imperative that is likelier than its verb's frequency suggests, as a stem of its own: قل, أضف."""
    prefix, slot = _ONSETS.get(stem.onset, (None, None))[1], slots & {"short", "zero"}
    if prefix is not None and slot:
        score = features["command_logprob"]
        own = {"pos_lex_logprob": score, "spoken_logprob": score, "rarity": "-2", "spoken_rarity": "1.2"}
        yield morpheme(prefix + stem.spelling, f"common-command {min(slot)}", features | own)


def database_verbs(database: Database) -> list[Verb]:
    return list(_database_verbs([stem for stem in database.stems if _VERBAL.match(stem.category)]))


def with_whole_verbs(database: Database, verbs: list[Verb]) -> Database:
    verbs = [*verbs, *(spoken for verb in verbs for spoken in _spoken_forms(verb))]
    stems = [stem for verb in verbs for stem in _stems(verb)]
    prefixes, suffixes = list(_prefixes()), list(_suffixes())
    beginnings, endings = dict(prefixes).keys(), dict(suffixes).keys()
    categories = [(name, *name.split(" ", 1)) for name in dict.fromkeys(stem.category for stem in stems)]

    def others(morphemes: list[Morpheme]) -> list[Morpheme]:
        return [morpheme for morpheme in morphemes if not _VERBAL.match(morpheme.category)]

    return replace(
        database,
        prefixes=others(database.prefixes) + [prefix for _, made in prefixes for prefix in made],
        suffixes=others(database.suffixes) + [suffix for _, made in suffixes for suffix in made],
        stems=others(database.stems) + stems,
        prefix_stem=database.prefix_stem
        + [(str(first), name) for first in beginnings for name, onset, _ in categories if onset in first.onsets],
        stem_suffix=database.stem_suffix
        + [
            (name, str(last))
            for name, onset, slots in categories
            for last in endings
            if last.slot in slots.split() and (onset == "perfect") == (last.aspect == "p")
        ],
        prefix_suffix=database.prefix_suffix
        + [(str(first), str(last)) for first, last in product(beginnings, endings) if _agree(first, last)],
    )
