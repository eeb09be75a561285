"""Hebrew, whose acronyms and loans hold quotation marks, and whose particles are written against the next word."""

import re
import unicodedata
from collections.abc import Callable
from typing import ClassVar

from morphemb.languages.language import Language

# A model-written list of closed classes only.
_STOP_WORDS = """
של את על עם אל מן בין לפי אצל ללא בלי כמו עד לפני אחרי כדי או אבל אך אלא אם כי אשר גם רק אף לא אין יש כן כך
אני אתה הוא היא אנחנו אנו אתם אתן הם הן זה זו זאת אלה אלו מה מי כל
שלי שלך שלו שלה שלנו שלכם שלהם שלהן לי לך לו לה לנו לכם להם להן אותי אותו אותה אותם אותן בו בה בהם
היה היתה הייתה היו יהיה תהיה ולא וגם שלא שהוא שהיא והוא"""
_LETTER = "[א-ת]"
_POINTS = "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
_MARKS = re.compile(f"[{_POINTS}]")
_AFTER_LETTER = f"(?<=[א-ת{_POINTS}] )"
_PRESENTATION_FORMS = re.compile("[\ufb1d-\ufb4f]")
_CURLY = re.compile(f"(?<=[א-ת{_POINTS}])(?:(?:[”“]|'')(?={_LETTER})|’)")
# Most people type a hyphen for the maqaf, which joins two words, or a particle and a number.
_HYPHEN = re.compile(f"-(?<=[א-ת{_POINTS}]-)(?=\\w)")
# An acronym has its mark before its last letter, and may add an ending. Any other such mark opens a quotation.
_GERSHAYIM = re.compile(
    f' {_AFTER_LETTER}(["”״]) +(?={_LETTER}[{_POINTS}]*(?:י?ים|י?ות|ית|יה|[יהות])?(?![א-ת{_POINTS}]))'
)
# A geresh marks a foreign sound or an abbreviation. After another word, the sign closes a quotation.
_ABBREVIATED = "|".join(f"(?<={word} )" for word in ("וכו", "עמ", "מס", "פרופ", "רח", "גב", "אונ", "שנ", "טל"))
_GERESH = re.compile(
    f" (?:(?<=[גזצץ] )|{_ABBREVIATED}|(?<![^\\s].. )(?<![^\\s]{_LETTER} ){_AFTER_LETTER}(?!. *{_LETTER})"
    f"|(?<=[א-ת]{{2}} )(?=. *{_LETTER})|(?<=[תדחט] )(?=. *{_LETTER}))(['’׳])(?: +(?={_LETTER}))?"
)
_PREFIX = re.compile("ו?(?:כש|לכש|מש|ש)?(?:[בלכ]|מ?ה?)")
_ARTICLE = re.compile("[ושמ]?ה(?=...)")
_LONGEST_PREFIX = 5


class Hebrew(Language):
    codes = frozenset({"he"})
    aliases: ClassVar = dict.fromkeys(("hebrew", "heb", "iw"), "he")
    name = "Hebrew"
    normalizations = ("full", "none")
    plain_letters = "א-ת"

    @property
    def stop_words(self) -> frozenset[str]:
        return frozenset(_STOP_WORDS.split())

    def is_prefix(self, token: str) -> bool:
        return len(token) == 1 and token in "ובלכמהש"

    def standardize(self, text: str) -> str:
        text = _PRESENTATION_FORMS.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
        text = _HYPHEN.sub("־", text)
        return _CURLY.sub(lambda match: "'" if match[0] == "’" else '"', text).replace("״", '"').replace("׳", "'")

    def rejoin_words(self, text: str) -> str:
        return _GERESH.sub(r"\1", _GERSHAYIM.sub(r"\1", super().rejoin_words(text)))

    def strip_marks(self, text: str, scheme: str) -> str:
        return _MARKS.sub("", text)

    def fold(self, text: str) -> str:
        return _MARKS.sub("", text).casefold()

    def lemma_of(self, word: str, look_up: Callable[[str], str]) -> str:
        """A word that the dictionary lacks is tried without its particles, the fewest first."""
        word = _MARKS.sub("", word)
        # The dictionary would rather read the article as a verb's prefix.
        if (article := _ARTICLE.match(word)) and look_up(rest := word[article.end() :]) == rest:
            return rest
        sizes = range(min(len(word) - 2, _LONGEST_PREFIX) + 1)
        stems = (word[size:] for size in sizes if _PREFIX.fullmatch(word[:size]))
        return next(filter(None, map(look_up, stems)), "")


LANGUAGE = Hebrew
