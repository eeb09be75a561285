"""The spaces that writers leave out between words. Each pattern begins with a letter or digit, which makes it quick."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import groupby

from morphemb.languages.arabic.script import ARABIC_WORD, DIACRITICS, LETTERS, PROCLITICS

# Not مع, because of معالجة and معالم.
_FUNCTION_WORDS = "في من على عن غير بعد قبل عبر عند منذ ضد بين هذا هذه ذلك تلك إذا كما لكن حول خلال"
_LETTER = f"[{LETTERS}]"
_PRONOUN = f"(?:ه|ها|هم|هما|هن|ك|كم|كما|نا|ي)(?!{_LETTER})"
_HASHTAG = re.compile(f"#[\\w{DIACRITICS}]++")


def _after_any(words: Iterable[str], matched: str) -> str:
    """Whether one of these whole words stands before what has been matched. A look-behind has one length."""
    lengths = groupby(sorted(filter(None, words), key=len), len)
    return "|".join(f"(?<=(?<![{LETTERS}{DIACRITICS}])(?:{'|'.join(alike)}){matched})" for _, alike in lengths)


@cache
def _rules() -> list[tuple[re.Pattern[str], str]]:
    words = [conjunction + word for word in _FUNCTION_WORDS.split() for conjunction in ("", "و", "ف")]
    rules = {
        # ة ends every word that has it. So does ى, but for writers who type it for every ي.
        f"ة(?={_LETTER}{{2}})(?<={_LETTER}{{2}}ة)(?!{_PRONOUN}|ة)": "ة ",
        f"ى(?=ال{_LETTER}{{3}})(?<={_LETTER}ى)": "ى ",
        f"ال(?<={_LETTER}{{2}}ال)(?={_LETTER}{{4}})(?:{_after_any(words, 'ال')})": " ال",
        # A clitic stays on its number, for the analyser to split off.
        f"[0-9](?<={_LETTER}.)(?!{_after_any(PROCLITICS, '.')})": r" \g<0>",
        f"[0-9](?={_LETTER})": r"\g<0> ",
    }
    return [(re.compile(pattern), replacement) for pattern, replacement in rules.items()]


def split_words(text: str) -> str:
    """Add the missing spaces, and those that an Arabic hashtag has as underscores."""
    for pattern, replacement in _rules():
        text = pattern.sub(replacement, text)
    return _HASHTAG.sub(lambda tag: tag[0].replace("_", " ") if ARABIC_WORD.search(tag[0]) else tag[0], text)
