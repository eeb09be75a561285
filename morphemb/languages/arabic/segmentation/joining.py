"""Segmented tokens back into words, by the spelling rules of Arabic. No analyser is needed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from morphemb.languages.arabic.script import DIACRITICS, LETTERS, reduce_letters, strip_diacritics

# A nominal's gender and number, which two schemes split off too.
ENDINGS = ("تان", "تين", "ات", "ان", "ون", "ين", "ة")

_PROCLITIC = re.compile(f"[{LETTERS}][{LETTERS}{DIACRITICS}]*\\+")
_ENCLITIC = re.compile(f"\\+[{LETTERS}][{LETTERS}{DIACRITICS}]*")
_CAN_HOST = re.compile(f"[{LETTERS}{DIACRITICS}]$")
_MARKS = f"[{DIACRITICS}]*"
_LAST_LETTER = re.compile(f"(.*?)([^{DIACRITICS}])({_MARKS})")
_ARTICLE = re.compile(f"ا{_MARKS}(?:ل{_MARKS}(?=ل)|(?=ل))")
_JOINED_ARTICLE = re.compile(f"((?:[وف]{_MARKS})?ل{_MARKS})(ا{_MARKS}ل{_MARKS})")
# Common words whose ال is not the article, some only once their hamza is normalised away.
_OWN_ALEF_LAM = re.compile(
    "ال(?:ت(?:زام|قاء|حاق|هاب|فات|فاف|ماس|قاط|باس)|مانيا$|عاب$|قاء$|غاء$|زام$|حاق$|بوم$|ف$|اف$|وان$|ية$|يات$|كترون"
    "|ه$|هة$|ة$|ات$|$)"
)
# Their alef maqsura becomes ya before a pronoun; any other becomes alef.
_KEEP_YA = frozenset({"علي", "الي", "لدي", "حوالي"})
# Full normalisation writes alef maqsura as ya. Before a pronoun, these words nearly always had the maqsura. The list is
# model-written, from grammar and from the frequent words of unlabelled text.
_MAQSURA_WORDS = """معني احدي اسمي اعلي ادني اقصي اقوي مقتضي سوي مستوي محتوي ذكري قوي قري هوي مولي منفي جرحي مرضي موتي
اسري قتلي مثوي خطي مرمي مجري مسعي مدي مبني فتاوي فتوي رحي مسمي تقوي جدوي دعوي شكوي فحوي انثي مرعي مبتغي رؤي مقهي مغزي
منحي ماوي منتهي مصلي ملتقي مستشفي منتدي صدي يسري موسيقي سمي اجري بني القي ادي قضي اعطي روي غني اشتري اتي حمي اهدي
ابدي استدعي لبي لاقي وافي ارتدي ابقي امضي نهي انهي ارسي التقي عاني هدي ربي احيي الغي انجي اخفي توفي استوحي كفي اردي
احصي اجلي استهوي ارتضي طوي اعتلي رعي غطي اخلي اصطفي استقي املي استثني اعتري ادعي انتقي اغري"""
_ENDS_IN_MAQSURA = re.compile(
    f"[وف]?[بلس]?(?:{'|'.join(_MAQSURA_WORDS.split())}|[يتنا](?:ري|رعي|خشي|نسي|هوي|لقي|ت[^ا]ا?[^ا]ي))"
)
# The last ن merges into the next sound.
_ASSIMILATED = frozenset(
    {("من", "ما"), ("من", "من"), ("من", "م"), ("عن", "ما"), ("عن", "من"), ("ان", "لا"), ("من", "نا"), ("عن", "نا")}
)


def is_clitic(token: str) -> bool:
    return "+" in token and bool(_PROCLITIC.fullmatch(token) or _ENCLITIC.fullmatch(token))


def _attach_proclitic(clitic: str, word: str, word_has_article: bool) -> str:
    if joined := _JOINED_ARTICLE.fullmatch(clitic):
        clitic, word, word_has_article = joined[1], joined[2] + word, True
    if strip_diacritics(clitic) in ("ل", "ول", "فل") and word_has_article and (article := _ARTICLE.match(word)):
        word = word[article.end() :]
    return clitic + word


def attach_enclitic(word: str, clitic: str) -> str:
    parts = _LAST_LETTER.fullmatch(word)
    if parts is None:
        return word + clitic
    start, last, marks = parts.groups()
    plain, pronoun = reduce_letters(strip_diacritics(word)), strip_diacritics(clitic)
    if pronoun in ENDINGS:
        return word + clitic
    if (plain, pronoun) in _ASSIMILATED or (pronoun == "ي" and (plain in _KEEP_YA or plain == "في")):
        return start + clitic
    if last == "ة":
        last = "ت"
    elif last == "ى":
        last = "ي" if plain in _KEEP_YA else "ا"
    elif plain.endswith("اء"):
        # Its seat depends on the case, and the genitive is the commonest.
        last = "ئ"
    elif plain.endswith("وا") and len(plain) > 3:
        last = ""
    return start + last + marks + clitic


@dataclass
class _Word:
    proclitics: list[str] = field(default_factory=list)
    base: str = ""
    enclitics: list[str] = field(default_factory=list)

    def written(self, normalized: bool) -> str:
        word = self.base
        if normalized and self.enclitics and self.enclitics[0] not in ENDINGS and _ENDS_IN_MAQSURA.fullmatch(word):
            word = word[:-1] + "ى"
        has_article = bool(self.proclitics) and not _OWN_ALEF_LAM.match(strip_diacritics(word))
        for clitic in self.enclitics:
            word = attach_enclitic(word, clitic)
        for clitic in reversed(self.proclitics):
            word, has_article = _attach_proclitic(clitic, word, has_article), strip_diacritics(clitic) == "ال"
        return word


def join_clitics(tokens: Sequence[str]) -> list[str]:
    """["ل+", "ال+", "كتاب"] becomes ["للكتاب"]. A clitic with no word to join just loses its plus."""
    if "+" not in (text := "".join(tokens)):
        return list(tokens)
    words: list[_Word] = []
    for token in tokens:
        clitic = is_clitic(token)
        if clitic and token[0] == "+" and words and (not words[-1].base or _CAN_HOST.search(words[-1].base)):
            words[-1].enclitics.append(token[1:])
            continue
        if not words or words[-1].base or words[-1].enclitics:
            words.append(_Word())
        if clitic and token[-1] == "+":
            words[-1].proclitics.append(token[:-1])
        else:
            words[-1].base = token[1:] if clitic else token
    normalized = reduce_letters(text) == text
    return [word.written(normalized) if word.proclitics or word.enclitics else word.base for word in words]
