"""What Arabic grammar says of two adjacent words, in powers of ten. The rules and their numbers are model-written.

They start the learning of the context model, which would otherwise only confirm the analyser's own choices.
"""

from morphemb.languages.candidates import Tag

_NOMINAL = ("NOUN", "PROPN", "ADJ", "NUM")
# Lemmas with no marks but the shadda, which tells these particles apart.
_VOWELS = dict.fromkeys([*range(0x64B, 0x651), 0x652, 0x670])
_BEFORE_IMPERFECT = {"لم", "لن", "سوف", "كي", "لكي"}
_BEFORE_VERB = {"قد", "لقد", "أن", "لو", "عندما", "كلّما", "حيثما"}
_BEFORE_NOMINAL = {"أنّ", "إنّ", "لكنّ", "لأنّ", "كأنّ", "لعلّ", "ليت"}


def _value(tag: Tag, name: str) -> str:
    return next((pair.partition("=")[2] for pair in tag.features.split("|") if pair.startswith(f"{name}=")), "")


def _is_definite(tag: Tag) -> bool:
    return _value(tag, "Definite") == "Def" or bool(tag.enclitics) or tag.pos == "PROPN"


def _starts_with(tag: Tag) -> str:
    """The part of speech of the first thing in the word, unless that is the article."""
    return next((clitic.pos for clitic in tag.proclitics if clitic.pos != "DET"), tag.pos)


def _is_bare(tag: Tag) -> bool:
    return all(clitic.pos == "DET" for clitic in tag.proclitics)


def classes(first: Tag, second: Tag) -> float:
    """Which kinds of word follow which."""
    start, is_bare, has_article = _starts_with(second), _is_bare(second), _value(second, "Definite") == "Def"
    # No line ends in a word that needs another after it.
    if first.pos in ("ADP", "CCONJ", "SCONJ") and not first.enclitics and not second.pos:
        return -2.5
    if first.pos == "NUM" and is_bare and not has_article and second.pos in ("NOUN", "ADJ"):
        return 0.6 if second.pos == "NOUN" else -1.0
    # An elative may stand wherever a noun does.
    start = "NOUN" if start == "ADJ" and second.fine_pos == "adj_comp" else start
    if first.pos == "ADP" and not first.enclitics:
        return {"VERB": -2.5, "AUX": -2.5, "ADP": -1.0, "ADJ": -0.5}.get(start, 0.0) - (not is_bare)
    if _value(first, "Definite") == "Cons" and not first.enclitics:
        return 0.3 if second.pos in ("NOUN", "PROPN", "NUM") and is_bare else -2.0
    if second.pos == "ADJ" and is_bare:
        # An accusative adjective may describe how a thing is done, after any word: قال مؤكداً.
        if _value(second, "Case") == "Acc" and first.pos != "NOUN":
            return 0.3
        if second.fine_pos == "adj_comp" and not has_article:
            return 0.3 * (first.pos != "ADJ")
        if first.pos not in _NOMINAL:
            return -0.3 if first.pos in ("VERB", "PRON", "ADV", "DET") else -0.6
        if _is_definite(first) == has_article:
            return 1.4 if first.pos == "NOUN" else 0.4
        return -1.0 if has_article else -0.8
    if second.pos == "NOUN" and is_bare and first.pos in ("NOUN", "ADJ"):
        # A noun with the article or a pronoun cannot head a construct phrase.
        return -0.5 - has_article if _is_definite(first) else 0.2 if first.pos == "NOUN" else -0.3
    if first.pos == second.pos == "PROPN":
        return 0.5 * is_bare
    if first.pos == second.pos == "VERB" and is_bare:
        return -1.0 if _value(second, "Aspect") == "Perf" else -0.3
    if first.pos == "NOUN" and not _is_definite(first) and start == "VERB":
        return -0.3
    if first.pos == second.pos and start == "CCONJ":
        return 0.3
    return 0.0


def agreement(first: Tag, second: Tag) -> float:
    """An adjective agrees with its noun, and a verb with a subject beside it. Plural things count as feminine."""
    if not _is_bare(second):
        return 0.0
    (gender, number), (its_gender, its_number) = ((_value(t, "Gender"), _value(t, "Number")) for t in (first, second))
    if first.pos == "NOUN" and second.pos == "ADJ":
        if number == "Plur":
            return -0.8 * (its_number != "Plur" and (its_gender, its_number) != ("Fem", "Sing"))
        return -0.5 * ((gender, number) != (its_gender, its_number))
    if second.pos == "VERB" and _value(first, "PronType") == "Prs" and (person := _value(first, "Person")):
        return 2.0 if (person, number) == (_value(second, "Person"), its_number) else -1.5
    if first.pos in ("PRON", "DET") and second.pos == "VERB" and gender and its_gender:
        is_relative = _value(first, "PronType") == "Rel"
        return -0.4 * (gender != its_gender) * (not is_relative or _value(second, "Person") == "3")
    if first.pos == "VERB" and second.pos in ("NOUN", "PROPN") and _value(first, "Person") == "3":
        return 0.1 * (gender == its_gender)
    return 0.0


def government(lexeme: str, first: Tag, second: Tag) -> float:
    """What a particle needs after it."""
    lexeme, is_verb = lexeme.translate(_VOWELS), second.pos == "VERB"
    if first.pos in _NOMINAL or first.pos == "VERB" or first.enclitics:
        return 0.0
    is_verb &= all(clitic.pos == "PART" for clitic in second.proclitics)
    if lexeme in _BEFORE_IMPERFECT:
        return 0.5 if is_verb and _value(second, "Aspect") == "Imp" else -2.0
    if lexeme in _BEFORE_VERB:
        return 0.5 if is_verb else 0.0 if "Polarity=Neg" in second.features or second.pos == "PART" else -1.5
    return -2.0 * (lexeme in _BEFORE_NOMINAL and second.pos == "VERB")
