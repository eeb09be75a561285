"""How likely each stem and affix is, in powers of ten.

An analysis scores log P(lemma) + log P(stem | lemma) + log P(prefix | kind) + log P(suffix | kind). The database
gives the first term. The rest are model-written round numbers for what is common and rare in written Arabic.
"""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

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
    INTRANSITIVE_VERB = 7
    RARE_VERB = 8
    RARE_INTRANSITIVE_VERB = 9


# A rare verb takes affixes as a common one does, but for those that would let it pass for a foreign name.
_COMMON_KIND = {StemKind.RARE_VERB: StemKind.VERB, StemKind.RARE_INTRANSITIVE_VERB: StemKind.INTRANSITIVE_VERB}
VERB_KINDS = (*_COMMON_KIND.values(), *_COMMON_KIND)
_RARE_LEMMA, _INFORMAL_AFFIX = -5.0, -1.3
# What is common in speech is at most this much rarer in writing, which is not all news.
_EVERYDAY_WORD = -1.2
# A lemma that the database's corpus never had.
UNSEEN_LEMMA = -6.0
# Such a verb has more forms than a noun, and so would pass for more words.
_UNCOUNTED_VERB = -0.4
# An ending that the grammar allows on a stem, though the database does not list it.
UNLISTED_ENDING = -1.5
# A dialect's morpheme in another dialect, and a dialect's stem or affix in standard text.
OTHER_DIALECT, _DIALECT_STEM, _DIALECT_AFFIX = -1.5, -1.8, -3.2
# The frequency above which a dialect's word counts in standard text even if it is ambiguous there, and its cost.
_COMMON_WORD, _AMBIGUOUS_STEM = -3.0, -2.9
# The search skips a morpheme that scores less than this, as a dialect's ambiguous ones do in standard text.
UNUSED = -50.0
_ROOT = re.compile("[#ءب-غف-ي](?<!ة)(?:\\.[#ءب-غف-ي](?<![ةى])){2,4}")
_NO_VALUE = ("", "0", "na", "-")

#                 noun  fem.  adj.  name  verb  func. plural intransitive
_PLAIN = (-0.4, -0.4, -0.5, -0.1, -0.5, 0.0, -0.9, -0.5)
_WA = (-1.1, -1.1, -1.5, -1.1, -0.6, -0.8, -1.1, -0.6)
_FA = (-2.6, -2.6, -3.0, -3.0, -1.8, -1.7, -2.6, -1.8)
_BI_LI = (-1.2, -1.2, -2.2, -1.6, -1.6, -1.2, -1.2, -1.6)
_KA = (-2.6, -2.6, -3.2, -3.0, -3.0, -2.0, -2.6, -3.0)
_QUESTION = (-4.5, -5.0, -5.0, -6.0, -3.6, -3.8, -5.0, -3.6)
_EMPHATIC = (-3.2, -3.5, -3.0, -4.5, -2.8, -3.8, -3.5, -2.8)
_VOCATIVE = (-2.8, -3.2, -3.6, -3.4, -3.0, -3.0, -2.8, -3.0)
_ARTICLE = (0.05, 0.05, 0.05, -0.6, 0.0, -1.0, 0.05, 0.0)
_TA_MARBUTA = (-1.4, 0.0, 0.0, -1.0, 0.0, -1.0, 0.0, 0.0)
_FEMININE_PLURAL = (-0.9, -0.5, -1.8, -1.5, 0.0, -1.0, -0.5, 0.0)
_MASCULINE_PLURAL = (-1.0, -2.0, -1.2, -1.0, 0.0, -1.0, -1.0, 0.0)
_ACCUSATIVE = (-0.9, -0.9, -0.9, -1.5, 0.0, 0.0, -1.0, 0.0)
_PRONOUN = (-1.2, -1.2, -2.6, -3.0, -1.2, -0.8, -1.2, -3.0)
_FUTURE, _RARE_PROCLITIC, _DUAL, _CONSTRUCT, _ENERGETIC = -1.1, -3.0, -1.8, -0.8, -2.4
# The proclitics that only dialects have.
_SPOKEN_PROCLITICS = {
    "bi_prog": -0.4,
    "bi_fut": -1.0,
    "ha_fut": -1.0,
    "Ea_prep": -1.8,
    "hA_dem": -1.4,
    "fiy_prep": -1.4,
}
_RARE_PRONOUN = -2.2


class Register(NamedTuple):
    """What differs between writing and speech. Persons are scored beside the third person singular."""

    spoken: bool
    pronoun_persons: dict[str, float]
    subject_persons: dict[str, float]
    imperative: float
    passive: float
    feminine_subject: float  # of the second person singular


WRITTEN = Register(
    spoken=False,
    pronoun_persons={"3ms": 0, "3fs": 0, "3mp": -0.4, "3d": -1.1, "1p": -0.6, "1s": -1.0, "2ms": -0.7, "2mp": -0.7},
    subject_persons={"1": -1.2, "2": -1.1},
    imperative=-0.2,
    passive=-1.0,
    feminine_subject=-1.0,
)
SPOKEN = Register(
    spoken=True,
    pronoun_persons={"3ms": 0.2, "3fs": 0.2, "3mp": -0.1, "1p": 0, "1s": 0.3, "2ms": 0.2, "2fs": 0.1, "2mp": -0.3},
    subject_persons={"1": -0.2, "2": -0.3},
    imperative=-0.4,
    passive=-2.5,
    feminine_subject=-0.2,
)


def kind_of(stem: Morpheme) -> StemKind:
    pos = stem.features.get("pos", "")
    if pos == "verb":
        takes_objects = "intransitive" not in stem.features and stem.features.get("vox") != "p"
        if lemma_score(stem) < _RARE_LEMMA and not {"spoken_logprob", "dialects"} & stem.features.keys():
            return StemKind.RARE_VERB if takes_objects else StemKind.RARE_INTRANSITIVE_VERB
        return StemKind.VERB if takes_objects else StemKind.INTRANSITIVE_VERB
    if pos == "noun_prop":
        return StemKind.NAME
    # An elative takes clitics as a noun does.
    if pos.startswith("adj") and pos != "adj_comp":
        return StemKind.ADJECTIVE
    if pos not in ("noun", "noun_num", "adj_comp"):
        return StemKind.FUNCTION_WORD
    lemma = bare(stem.features.get("own_spelling") or lemma_of(stem))
    if not _is_citation_form(stem.features.get("full_key", stem.key), lemma):
        return StemKind.PLURAL
    return StemKind.FEMININE_NOUN if lemma.endswith("ة") else StemKind.NOUN


def lemma_of(stem: Morpheme) -> str:
    """With diacritics, without the sense number or the verb's vowel."""
    lemma = stem.features.get("lex", stem.key).partition("_")[0].partition("-")[0]
    return lemma.replace("ٱ", "ا") or stem.key


def root_of(stem: Morpheme) -> str:
    """Radicals joined by dots. Loans and names have a Latin marker or nothing instead."""
    return _dotted(stem.features.get("root", ""))


@lru_cache(maxsize=20_000)
def _dotted(root: str) -> str:
    if "." not in root:
        root = ".".join(re.sub("(.)\u0651", r"\1\1", root))
    # A particle's root of a letter or two is none, and nor is a whole word in a root's place.
    return root if _ROOT.fullmatch(root) else ""


def _is_citation_form(key: str, lemma: str) -> bool:
    """Whether the stem is the lemma, but for what a suffix does to its last letter."""
    key, lemma = fold_letters(key), fold_letters(lemma.removesuffix("ة"))
    return key == lemma or (len(key) <= len(lemma) and key.startswith(lemma[:-1]) and lemma[-1:] in "ءاي")


def lemma_score(stem: Morpheme) -> float:
    with_pos = float(stem.features.get("pos_lex_logprob", -99))
    with_any_pos = float(stem.features.get("lex_logprob", -99))
    return max(with_pos, with_any_pos - 1, UNSEEN_LEMMA)


def _rarity(morpheme: Morpheme, register: Register, in_standard_text: float) -> float:
    """What the rules that made the morpheme say of it."""
    features = morpheme.features
    score = -float(features.get("rarity", 0))
    if register.spoken:
        return score - float(features.get("spoken_rarity", 0)) - 2.0 * ("written" in features)
    if "dialects" in features:
        if not features.get("ambiguous"):
            score += in_standard_text
        else:
            # A dialect's commonest function words still beat the rarest standard readings.
            is_common = morpheme.category.startswith("FW-") and lemma_score(morpheme) > _COMMON_WORD
            score += _AMBIGUOUS_STEM if is_common else 2 * UNUSED
        score -= float(features.get("written_rarity", 0))
    return score


def _spoken_lemma_score(stem: Morpheme) -> float:
    """The databases counted news, whose rarer words are rarer still in speech."""
    if "spoken_logprob" in stem.features:
        return float(stem.features["spoken_logprob"])
    score = lemma_score(stem)
    return score if "dialects" in stem.features else score - (0.3 if score > UNSEEN_LEMMA else 0.6)


def _written_lemma_score(stem: Morpheme) -> float:
    if "spoken_logprob" in stem.features and "dialects" not in stem.features:
        return max(lemma_score(stem), float(stem.features["spoken_logprob"]) + _EVERYDAY_WORD)
    return lemma_score(stem)


def stem_score(stem: Morpheme, kind: StemKind, register: Register) -> float:
    features, d3 = stem.features, stem.features.get("d3tok", "")
    score = _spoken_lemma_score(stem) if register.spoken else _written_lemma_score(stem)
    score += _UNCOUNTED_VERB * (kind in VERB_KINDS and score == UNSEEN_LEMMA)
    kind = _COMMON_KIND.get(kind, kind)
    score += _PLAIN[kind] + _rarity(stem, register, _DIALECT_STEM)
    # Some stems have their clitics built in: لكن is also ل and a rare pronoun.
    if "_+" in d3:
        score += _pronoun_score(stem, kind, register) - 1.5 * d3.endswith(("_+م", "_+من"))
    if "+_" in d3:
        score -= 0.5
    if kind in VERB_KINDS:
        score += register.passive * (features.get("vox") == "p") - 1.5 * (features.get("asp") == "c")
    if kind == StemKind.ADJECTIVE and not _is_citation_form(
        features.get("full_key", stem.key), bare(features.get("own_spelling") or lemma_of(stem))
    ):
        score -= 1.0
    return score


def _pronoun_score(morpheme: Morpheme, kind: StemKind, register: Register) -> float:
    person = morpheme.features.get("enc0", "").partition("_")[0]
    if person[:1] not in ("1", "2", "3"):
        return 0.0
    # A dialect's dative goes with any verb.
    host = StemKind.VERB if "_+ل_+" in morpheme.features.get("d3tok", "") else kind
    return _PRONOUN[host] + register.pronoun_persons.get(person, _RARE_PRONOUN)


def _particle_score(particle: str, kind: StemKind) -> float:
    by_kind = {"bi_prep": _BI_LI, "li_prep": _BI_LI, "ka_prep": _KA, "la_emph": _EMPHATIC, "yA_voc": _VOCATIVE}
    if particle in by_kind:
        return by_kind[particle][kind]
    return _SPOKEN_PROCLITICS.get(particle, _FUTURE if particle.endswith("_fut") else _RARE_PROCLITIC)


def _informality(affix: Morpheme, register: Register) -> float:
    """What a rare verb loses in writing with a dialect's affix, a joined particle, or as an imperative with no alef."""
    features = affix.features
    unmarked_command = features.get("asp") == "c" and not affix.key.endswith("ا")
    informal = unmarked_command or bool({"dialects", "prc0", "prc3"} & features.keys())
    return _INFORMAL_AFFIX * (informal and not register.spoken)


def prefix_score(prefix: Morpheme, kind: StemKind, register: Register) -> float:
    if kind in _COMMON_KIND:
        return prefix_score(prefix, _COMMON_KIND[kind], register) + _informality(prefix, register)
    features = prefix.features
    question, conjunction, particle, article = (features.get(f"prc{slot}", "") for slot in (3, 2, 1, 0))
    register_of_subject = SPOKEN if "dialects" in features else register
    score = _subject_score(prefix, register_of_subject) + _rarity(prefix, register, _DIALECT_AFFIX)
    score += register.imperative * (features.get("asp") == "c")
    if question not in _NO_VALUE:
        # أف begins few other words.
        score += _QUESTION[kind] + 1.2 * (conjunction.startswith("f"))
    if conjunction not in _NO_VALUE:
        score += (_WA if conjunction.startswith("w") else _FA)[kind]
    if particle not in _NO_VALUE:
        score += _particle_score(particle, kind)
    if article not in _NO_VALUE:
        score += _ARTICLE[kind] if article == "Al_det" else _RARE_PROCLITIC
    return score


def suffix_score(suffix: Morpheme, kind: StemKind, register: Register) -> float:
    if kind in _COMMON_KIND:
        return suffix_score(suffix, _COMMON_KIND[kind], register) + _informality(suffix, register)
    features = suffix.features
    # Of analyses that differ only in a case ending, the one that guesses none wins.
    score = -0.01 * (features.get("cas", "u") not in ("u", "na")) + _rarity(suffix, register, _DIALECT_AFFIX)
    if "dialects" in features:
        register = SPOKEN
    score += _pronoun_score(suffix, kind, register)
    if kind in VERB_KINDS:
        return score + _subject_score(suffix, register) + _ENERGETIC * (features.get("mod") == "e")
    if suffix.key == "ا" and features.get("cas") == "a":
        score += _ACCUSATIVE[kind]
    feminine, number = features.get("form_gen") == "f", features.get("form_num")
    if number == "d":
        score += _DUAL + feminine * _TA_MARBUTA[kind]
    elif number == "p":
        score += (_FEMININE_PLURAL if feminine else _MASCULINE_PLURAL)[kind]
    elif feminine:
        score += _TA_MARBUTA[kind]
    if number == "d" or (number == "p" and not feminine):
        # The dialects have no nominative.
        score += _CONSTRUCT * (features.get("stt") == "c") - 2.0 * (register.spoken and features.get("cas") == "n")
    return score


def _subject_score(affix: Morpheme, register: Register) -> float:
    features = affix.features
    person, number, gender = (features.get(name, "") for name in ("per", "form_num", "form_gen"))
    if person in _NO_VALUE:
        return 0.0
    score = register.subject_persons.get(person, 0.0)
    if number == "d":
        return score - 2.0
    if gender == "f" and number == "p":
        return score - 2.2
    # An imperfect's ending marks the feminine singular only in the second person.
    if gender == "f" and (person == "2" or (features.get("asp") == "i" and "mod" in features)):
        return score + register.feminine_subject
    return score - (0.4 if register.spoken else 0.8) * (number == "p" and person != "1")
