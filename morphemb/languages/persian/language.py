"""Persian, which is often typed with Arabic's forms of yeh and kaf, and with or without its half-space."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import ClassVar

from morphemb.languages.language import Language

_HALF_SPACE = "\u200c"
# A model-written list of closed classes only.
_STOP_WORDS = """
و یا اما ولی که تا اگر چون زیرا پس نیز هم را در به از با بر برای بی بدون درباره میان بین نزد
این آن همین همان اینها آنها این‌ها آن‌ها من تو او وی ما شما ایشان آنان خود هر همه هیچ یک چه چرا کدام کجا
است هست نیست بود باشد هستند بودند ها های می نمی ای"""
_STANDARD = {
    **dict(zip("يىكڪەہھ", "ییککههه", strict=True)),
    "ۀ": "ه\u0654",
    "ـ": "",
    **{chr(zero + digit): str(digit) for zero in (0x660, 0x6F0) for digit in range(10)},
}
_NONSTANDARD = re.compile(f"[{''.join(_STANDARD)}\ufb50-\ufdf1\ufe80-\ufefc]")
_NUMBER_SEPARATOR = re.compile("[٫٬](?<=[0-9].)(?=[0-9])")
# A half-space that changes nothing: at the edge of a word, doubled, or after a letter that joins no other.
_IDLE_HALF_SPACE = re.compile(f"{_HALF_SPACE}(?:(?!\\w)|(?<=[اآدذرزژو].)|(?<![\\w\u064b-\u0654{_HALF_SPACE}].))")
_MARKS = re.compile("[\u064b-\u0652\u0654\u0670]")
_PRONOUNS = ("", "م", "ت", "ش", "مان", "تان", "شان")
_ENDINGS = sorted(
    {
        *(plural + pronoun for plural in ("", "های") for pronoun in _PRONOUNS),
        *("ها", "هایی", "ان", "انی", "ات", "ی", "ای", "یی", "اش", "ام", "اند", "تر", "تری", "ترین"),
    }
    - {""},
    key=lambda ending: (-len(ending), ending),
)


def _standard(match: re.Match[str]) -> str:
    letters = match[0] if match[0] in _STANDARD else unicodedata.normalize("NFKC", match[0]).replace(" ", "")
    return "".join(_STANDARD.get(letter, letter) for letter in letters)


def _spellings(word: str) -> Iterator[str]:
    """Those with and without a half-space are looked up alike, so they get one lemma."""
    joined = word.replace(_HALF_SPACE, "")
    yield from (joined, re.sub("^ن?می", f"\\g<0>{_HALF_SPACE}", joined), word)
    yield re.sub("^نمی", f"می{_HALF_SPACE}", joined)


class Persian(Language):
    codes = frozenset({"fa"})
    aliases: ClassVar = dict.fromkeys(("persian", "farsi", "fas", "per", "pes", "prs"), "fa")
    name = "Persian"
    normalizations = ("full", "none")

    @property
    def stop_words(self) -> frozenset[str]:
        return frozenset(self.standardize(_STOP_WORDS).split())

    def standardize(self, text: str) -> str:
        text = _NUMBER_SEPARATOR.sub(lambda match: "." if match[0] == "٫" else ",", _NONSTANDARD.sub(_standard, text))
        return _IDLE_HALF_SPACE.sub("", text)

    def strip_marks(self, text: str, scheme: str) -> str:
        return _MARKS.sub("", text)

    def fold(self, text: str) -> str:
        return _MARKS.sub("", text).replace(_HALF_SPACE, "").casefold()

    def lemma_of(self, word: str, look_up: Callable[[str], str]) -> str:
        word = _MARKS.sub("", word)
        if lemma := next(filter(None, map(look_up, _spellings(word))), ""):
            return lemma
        for ending in filter(word.endswith, _ENDINGS):
            stem = word.removesuffix(ending).rstrip(_HALF_SPACE)
            # A half-space shows that the ending is one, even after a word that the dictionary lacks.
            if len(stem) > 1 and (lemma := look_up(stem) or stem * word.endswith(_HALF_SPACE + ending)):
                return lemma
        return ""


LANGUAGE = Persian
