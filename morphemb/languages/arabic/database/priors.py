"""How likely each stem and affix is, in powers of ten.

An analysis scores log P(lemma) + log P(stem | lemma) + log P(prefix | kind) + log P(suffix | kind). The database
gives the first term. The rest are model-written round numbers for what is common and rare in written Arabic.
"""

from enum import IntEnum

from morphemb.languages.arabic.database.calima import Morpheme
from morphemb.languages.arabic.script import bare, fold_letters


class StemKind(IntEnum):
    """Stems that take affixes at about the same rates."""

    NOUN = 0
    FEMININE_NOUN = 1
    ADJECTIVE = 2
    NAME = 3
    VERB = 4
    FUNCTION_WORD = 5
    PLURAL = 6


# A lemma that the database's corpus never had.
UNSEEN_LEMMA = -6.0
_NO_VALUE = ("", "0", "na", "-")

#                 noun  fem.  adj.  name  verb  func. plural
_PLAIN = (-0.4, -0.4, -0.5, -0.1, -0.5, 0.0, -0.9)
_WA = (-1.1, -1.1, -1.5, -1.1, -0.6, -0.8, -1.1)
_FA = (-2.6, -2.6, -3.0, -3.0, -1.8, -1.7, -2.6)
_BI_LI = (-1.2, -1.2, -2.2, -1.6, -1.6, -1.2, -1.2)
_KA = (-2.6, -2.6, -3.2, -3.0, -3.0, -2.0, -2.6)
_ARTICLE = (0.05, 0.05, 0.05, -0.6, 0.0, -1.0, 0.05)
_TA_MARBUTA = (-1.4, 0.0, 0.0, -1.0, 0.0, -1.0, 0.0)
_FEMININE_PLURAL = (-0.9, -0.5, -1.8, -1.5, 0.0, -1.0, -0.5)
_MASCULINE_PLURAL = (-1.0, -2.0, -1.2, -1.0, 0.0, -1.0, -1.0)
_ACCUSATIVE = (-0.9, -0.9, -0.9, -1.5, 0.0, 0.0, -1.0)
_PRONOUN = (-1.2, -1.2, -2.6, -3.0, -1.2, -0.8, -1.2)
_FUTURE, _RARE_PROCLITIC, _DUAL, _CONSTRUCT = -1.1, -3.0, -1.8, -0.8
# Beside the third person singular.
_PRONOUN_PERSON = {"3ms": 0.0, "3fs": 0.0, "3mp": -0.4, "3d": -1.1, "1p": -0.7, "1s": -1.0, "2ms": -1.2, "2mp": -1.4}
_RARE_PRONOUN = -2.2
_SUBJECT_PERSON = {"1": -1.2, "2": -1.5}


def kind_of(stem: Morpheme) -> StemKind:
    pos, lemma = stem.features.get("pos", ""), bare(lemma_of(stem))
    if pos == "verb":
        return StemKind.VERB
    if pos == "noun_prop":
        return StemKind.NAME
    if pos.startswith("adj"):
        return StemKind.ADJECTIVE
    if pos not in ("noun", "noun_num"):
        return StemKind.FUNCTION_WORD
    if not _is_citation_form(stem.key, lemma):
        return StemKind.PLURAL
    return StemKind.FEMININE_NOUN if lemma.endswith("ة") else StemKind.NOUN


def lemma_of(stem: Morpheme) -> str:
    """With diacritics, without the sense number or the verb's vowel."""
    lemma = stem.features.get("lex", stem.key).partition("_")[0].partition("-")[0]
    return lemma.replace("ٱ", "ا") or stem.key


def root_of(stem: Morpheme) -> str:
    """Radicals joined by dots, with # for a weak one. Loans and names have a Latin marker or nothing instead."""
    root = stem.features.get("root", "")
    return "" if root.isascii() else root


def _is_citation_form(key: str, lemma: str) -> bool:
    """Whether the stem is the lemma, but for what a suffix does to its last letter."""
    key, lemma = fold_letters(key), fold_letters(lemma.removesuffix("ة"))
    return key == lemma or (len(key) <= len(lemma) and key.startswith(lemma[:-1]) and lemma[-1:] in "ءاي")


def lemma_score(stem: Morpheme) -> float:
    with_pos = float(stem.features.get("pos_lex_logprob", -99))
    with_any_pos = float(stem.features.get("lex_logprob", -99))
    return max(with_pos, with_any_pos - 1, UNSEEN_LEMMA)


def stem_score(stem: Morpheme, kind: StemKind) -> float:
    features = stem.features
    # Some stems have their clitics built in: لكن is also ل and a rare pronoun.
    score = _PLAIN[kind] + _pronoun_score(stem, kind)
    if "+_" in features.get("d3tok", ""):
        score -= 0.5
    if kind == StemKind.VERB:
        score -= 1.0 * (features.get("vox") == "p") + 1.5 * (features.get("asp") == "c")
    if kind == StemKind.ADJECTIVE and not _is_citation_form(stem.key, bare(lemma_of(stem))):
        score -= 1.0
    return score


def _pronoun_score(morpheme: Morpheme, kind: StemKind) -> float:
    person = morpheme.features.get("enc0", "").partition("_")[0]
    return _PRONOUN[kind] + _PRONOUN_PERSON.get(person, _RARE_PRONOUN) if person[:1] in ("1", "2", "3") else 0.0


def prefix_score(prefix: Morpheme, kind: StemKind) -> float:
    question, conjunction, particle, article = (prefix.features.get(f"prc{slot}", "") for slot in (3, 2, 1, 0))
    score = _RARE_PROCLITIC * (question not in _NO_VALUE) + _subject_score(prefix)
    if conjunction not in _NO_VALUE:
        score += (_WA if conjunction.startswith("w") else _FA)[kind]
    if particle in ("bi_prep", "li_prep", "bi_prog"):
        score += _BI_LI[kind]
    elif particle == "ka_prep":
        score += _KA[kind]
    elif particle not in _NO_VALUE:
        score += _FUTURE if particle.endswith("_fut") else _RARE_PROCLITIC
    if article not in _NO_VALUE:
        score += _ARTICLE[kind] if article == "Al_det" else _RARE_PROCLITIC
    return score


def suffix_score(suffix: Morpheme, kind: StemKind) -> float:
    features = suffix.features
    # Of analyses that differ only in a case ending, the one that guesses none wins.
    score = -0.01 * (features.get("cas", "u") not in ("u", "na"))
    score += _pronoun_score(suffix, kind)
    if kind == StemKind.VERB:
        return score + _subject_score(suffix)
    if suffix.key == "ا" and features.get("cas") == "a":
        score += _ACCUSATIVE[kind]
    feminine, number = features.get("form_gen") == "f", features.get("form_num")
    if number == "d":
        score += _DUAL + feminine * _TA_MARBUTA[kind]
    elif number == "p":
        score += (_FEMININE_PLURAL if feminine else _MASCULINE_PLURAL)[kind]
    elif feminine:
        score += _TA_MARBUTA[kind]
    if features.get("stt") == "c" and (number == "d" or (number == "p" and not feminine)):
        score += _CONSTRUCT
    return score


def _subject_score(affix: Morpheme) -> float:
    person, number, gender = (affix.features.get(name, "") for name in ("per", "form_num", "form_gen"))
    if person in _NO_VALUE:
        return 0.0
    score = _SUBJECT_PERSON.get(person, 0.0)
    if number == "d":
        return score - 2.0
    if gender == "f" and (number == "p" or person == "2"):
        return score - (2.2 if number == "p" else 1.0)
    return score - 0.8 * (number == "p" and person != "1")
