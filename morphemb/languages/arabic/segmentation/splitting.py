"""One analysis, written out in any scheme: و+ ال+ كتاب, or مكتبة +ه."""

import re
from functools import lru_cache

from morphemb.languages.arabic.script import DIACRITICS, fold_letters, strip_diacritics
from morphemb.languages.arabic.segmentation.joining import attach_enclitic
from morphemb.languages.arabic.segmentation.schemes import Scheme, Splits

# Any other proclitic counts as a preposition. ح and ه mark the future in dialects.
_PARTS = {"و": Splits.WA, "ف": Splits.FA, "ال": Splits.DET, "س": Splits.FUTURE, "ح": Splits.FUTURE, "ه": Splits.FUTURE}
_LETTER = re.compile(f"([^{DIACRITICS}])([{DIACRITICS}]*)")
_SEATS = str.maketrans("ؤئ", "ءء")


@lru_cache(maxsize=4096)
def _divide(proclitics: str, scheme: Scheme) -> tuple[tuple[str, ...], str, bool]:
    """The proclitics that split off, the letters of those that stay, and whether pronouns split off."""
    clitics = proclitics.split("+_") if proclitics else []
    # A clitic that stays keeps those inside it too.
    count = next((i for i, c in enumerate(clitics) if _PARTS.get(c, Splits.PREPOSITION) not in scheme.splits), None)
    return tuple(clitics[:count]), "".join(clitics[count:]) if count is not None else "", Splits.PRON in scheme.splits


def _restore_article(rest: str, expected: str) -> str:
    """After ل the article loses its alef, and before another ل all of itself: للكتاب, للغة."""
    if not expected.startswith("ال") or fold_letters(rest).startswith("ا"):
        return rest
    return ("ال" if expected.startswith("الل") and not rest.startswith("لل") else "ا") + rest


def _detach(rest: str, enclitic: str, expected: str) -> str:
    """Undo what an enclitic did to the end of the word (مكتبت, علي), keeping the writer's spelling before that."""
    if rest == expected or not expected:
        return rest
    shared = min(len(rest), len(expected) - 1)
    restored = rest[:shared] + expected[shared:]
    joined, written = (
        fold_letters(word).translate(_SEATS) for word in (attach_enclitic(restored, enclitic), rest + enclitic)
    )
    # Only if joining gives the word back, but for the seat of a hamza.
    return restored if joined == written or len(rest) == 1 else rest


def _with_diacritics(segmented: str, word: str) -> str:
    """Give the segments the marks that the word's letters had."""
    letters = _LETTER.findall(word)[::-1]
    spare = len(segmented.replace("+", "").replace(" ", "")) - len(letters)
    result = []
    for char in segmented:
        if char in "+ " or not letters:
            result.append(char)
        elif spare > 0 and char != letters[-1][0]:
            result.append(char)
            spare -= 1
        else:
            result.append(char + letters.pop()[1])
    return "".join(result)


def segment(word: str, d3: str, scheme: Scheme, ending: str = "") -> str:
    """The word's tokens, joined by spaces. `d3` is its analysis without diacritics, such as و+_ل+_ال+_كتاب.

    The tokens are cut from the word itself, so a faulty database row cannot lose or replace it.
    """
    proclitics, _, tail = d3.rpartition("+_")
    base, *enclitics = tail.split("_+")
    wanted, staying, splits_pronouns = _divide(proclitics, scheme)
    letters = rest = word if word.isalpha() else strip_diacritics(word)
    # Most words only lose some first letters, and no spelling changes at the seams.
    if not (enclitics or ending) and letters is word and "ل" not in wanted and not scheme.joins_proclitics:
        head = "".join(wanted)
        if word.startswith(head) and word != head:
            return "+ ".join([*wanted, word[len(head) :]])

    before = []
    for index, clitic in enumerate(wanted):
        if len(rest) <= len(clitic) or not (
            rest.startswith(clitic) or fold_letters(rest).startswith(fold_letters(clitic))
        ):
            break
        before.append(rest[: len(clitic)])
        rest = rest[len(clitic) :]
        if clitic == "ل":
            rest = _restore_article(rest, "".join(wanted[index + 1 :]) + staying + base)

    after: list[str] = []
    for clitic in reversed(enclitics if splits_pronouns else []):
        # In إني and مني the pronoun's ن has merged with the word's.
        written = (
            "ي"
            if clitic == "ني" and (not rest.endswith("ني") or fold_letters(rest[:-1]).endswith(fold_letters(base)))
            else clitic
        )
        if len(rest) <= len(written) or not rest.endswith((written, written.replace("ي", "ى"))):
            break
        after.insert(0, rest[-len(written) :])
        rest = rest[: -len(written)]
    if after and len(before) == len(wanted):
        rest = _detach(rest, after[0], staying + base)
    if ending and len(rest) > len(ending) + 1 and rest.endswith(ending):
        rest, after = rest[: -len(ending)], [ending, *after]

    if not before and not after:
        return word
    if scheme.joins_proclitics and before:
        before = ["".join(before)]
    segmented = " +".join(["+ ".join([*before, rest]), *after])
    return segmented if letters == word else _with_diacritics(segmented, word)
