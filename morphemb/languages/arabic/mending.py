"""Slips that need no dictionary to mend: missing spaces and stretched letters.

Each pattern begins with a plain character, which makes it quick.
"""

import re
from collections.abc import Iterable
from functools import cache
from itertools import groupby

from morphemb.languages.arabic.script import DIACRITICS, LETTERS, PROCLITICS

# Not مع, because of معالجة and معالم.
_FUNCTION_WORDS = "في من على عن غير بعد قبل عبر عند منذ ضد بين هذا هذه ذلك تلك إذا كما لكن حول خلال"
_LETTER = f"[{LETTERS}]"
_LETTER_BUT_ALEF = f"(?!ا){_LETTER}"
_ENDING_IN_MAQSURA = [conjunction + word for word in ("عل", "إل", "حت", "لد") for conjunction in ("", "و")]
_PRONOUN = f"(?:ه|ها|هم|هما|هن|ك|كم|كما|نا|ي)(?!{_LETTER})"
# What may stand before a word's first hamza without being a word itself.
_BEFORE_HAMZA = [start + end for start in ("", "أ") for end in PROCLITICS] + [
    start + end for start in ("", "و", "ف") for end in ("س", "اللا", "باللا", "للا", "عال", "هال")
]
# آ is common inside words, so only these count.
_MADDA_WORDS = "آخر آلاف آسيا آثار آنذاك آراء آمن آيات"
# Every rule needs one of these, and most single words have none.
_MAY_CHANGE = re.compile(r"[ةى]..|..(?:ال..|[إآ].)|[0-9.]|(.)\1\1")
# What stands between the stops of an abbreviation, as in ق.م and إتش.بي.أو.
_INITIAL = re.compile(".{1,2}|[إاأآ](?:يه|تش|كس|ي)|جيه|كيه|كيو|دبليو|واي|زد")
_RUN = f"[{LETTERS}{DIACRITICS}]"
_GLUED_STOP = re.compile(rf"\.(?<![A-Za-z/]\.)(?=({_RUN}+)(\.?))")
_LAST_RUN = re.compile(f"{_RUN}*\\Z")
_STRETCH = re.compile(f"({_LETTER})\\1\\1+")
_IN_WORD = re.compile(_RUN).fullmatch
_DOUBLED_YA = re.compile(f"(?<=ت{_LETTER})ي+{_LETTER}|ي+ن(?!{_LETTER})(?<=[^ي]ييين)")


def _after_any(words: Iterable[str], matched: str) -> str:
    """Whether one of these whole words stands before what has been matched. A look-behind has one length."""
    lengths = groupby(sorted(filter(None, words), key=len), len)
    return "|".join(f"(?<=(?<![{LETTERS}{DIACRITICS}])(?:{'|'.join(alike)}){matched})" for _, alike in lengths)


@cache
def _rules() -> list[tuple[re.Pattern[str], str]]:
    words = [conjunction + word for word in _FUNCTION_WORDS.split() for conjunction in ("", "و", "ف")]
    madda_words = "|".join(word[1:] for word in _MADDA_WORDS.split())
    rules = {
        # ة ends every word that has it. So does ى, but for writers who type it for every ي.
        f"ة(?={_LETTER}{{2}})(?<={_LETTER}{{2}}ة)(?!{_PRONOUN}|ة)": "ة ",
        f"ى(?=ال{_LETTER}{{3}})(?<={_LETTER}ى)": "ى ",
        f"ى(?={_LETTER}{{2}})(?!{_PRONOUN})(?:{_after_any(_ENDING_IN_MAQSURA, 'ى')})": "ى ",
        f"ال(?<={_LETTER}{{2}}ال)(?={_LETTER}{{3}})(?!{_PRONOUN}|ق{_PRONOUN})(?:{_after_any(words, 'ال')})": " ال",
        # No word has two alefs in a row, an article after a hamza on the line, or الذي inside it.
        f"ال(?<={_LETTER}{_LETTER_BUT_ALEF}اال)(?={_LETTER}{{3}})(?!{_after_any(PROCLITICS, 'اال')})": " ال",
        f"ءال(?<={_LETTER}{{2}}ءال)(?={_LETTER}{{2}})": "ء ال",
        f"الذي(?<={_LETTER}{{3}}الذي)(?=ن?(?!{_LETTER}))": " الذي",
        # إ begins every word that has it. After ال, the seam may be on either side of that.
        f"إ(?<={_LETTER}{{2}}إ)(?<![اإل]لإ)(?={_LETTER})(?!{_after_any(_BEFORE_HAMZA, 'إ')})": " إ",
        f"إ(?<={_LETTER}الإ)(?=(?:لى|ن|نه|نها|نهم|ذا)(?!{_LETTER}))(?!{_after_any(_BEFORE_HAMZA, 'إ')})": " إ",
        f"آ(?<={_LETTER}{{2}}آ)(?<![اإل]لآ)(?<![متينل]تآ)(?={madda_words})(?!{_after_any(_BEFORE_HAMZA, 'آ')})": " آ",
        rf"\.(?<={_LETTER}{{3}}\.)(?=[0-9])": ". ",
        # A clitic stays on its number, for the analyser to split off.
        f"[0-9](?<={_LETTER}.)(?!{_after_any(PROCLITICS, '.')})": r" \g<0>",
        f"[0-9](?={_LETTER})": r"\g<0> ",
    }
    return [(re.compile(pattern), replacement) for pattern, replacement in rules.items()]


def _spaced_stop(stop: re.Match[str]) -> str:
    after, has_stop = stop.groups()
    before = _LAST_RUN.search(stop.string, max(0, stop.start() - 6), stop.start())
    assert before
    is_abbreviation = _INITIAL.fullmatch(after) and (has_stop or len(after) == 1 or _INITIAL.fullmatch(before[0]))
    return "." if is_abbreviation else ". "


def _unstretched(run: re.Match[str]) -> str:
    letter, text, (start, end) = run[1], run.string, run.span()
    is_first, is_last = not (start and _IN_WORD(text[start - 1])), not _IN_WORD(text[end : end + 1])
    if is_first and is_last:
        return letter * 3  # ههه, ممم
    # A consonant may be one that the word has twice, or even three times: اللله, مممكن, تتتبع. The analyser decides.
    if letter not in "اوي" and not is_last:
        return run[0]
    return letter * 2 if _DOUBLED_YA.match(text, start) else letter


def mend_words(text: str) -> str:
    """Add the missing spaces, and shorten stretched letters."""
    if not _MAY_CHANGE.search(text):
        return text
    text = _GLUED_STOP.sub(_spaced_stop, _STRETCH.sub(_unstretched, text))
    for pattern, replacement in _rules():
        text = pattern.sub(replacement, text)
    return text
