"""The Arabic script: its character classes, and the many ways of typing one word reduced to one.

Every function takes a single word or many joined by line feeds, and is fast on both.
"""

import re
import unicodedata

from morphemb.languages.arabic.uthmani import modern_spelling

# For regular expressions' character classes.
LETTERS = "\u0621-\u063a\u0641-\u064a"
DIACRITICS = "\u064b-\u0652\u0670"
ARABIC_WORD = re.compile(f"[{LETTERS}][{LETTERS}{DIACRITICS}]*")

# What a nominal may have before it, and so may a number, a foreign word or a quotation.
PROCLITICS = [first + second for first in ("", "و", "ف") for second in ("", "ب", "ل", "ك", "ال", "بال", "كال", "لل")]

# Egyptian, Levantine, Gulf and Maghrebi. Each ISO 639 code has the nearest of them, and standard Arabic none.
DIALECTS = "elgm"
DIALECT_OF = {
    code: dialect
    for dialect, codes in {
        "": "ar ara arb",
        "e": "arz apd",
        "l": "apc ajp",
        "g": "afb ars acm",
        "m": "ary arq aeb ayl",
    }.items()
    for code in codes.split()
}
ARABIC_LANGUAGES = frozenset(DIALECT_OF)


def _span(first: int, last: int) -> list[str]:
    return [chr(code) for code in range(first, last + 1)]


_LOOKALIKES = {"ی": "ي", "ے": "ي", "ک": "ك", "ڪ": "ك", "ھ": "ه", "ہ": "ه", "ە": "ه", "ۃ": "ة", "ٱ": "ا"}
_LOOKALIKES |= {"ٲ": "أ", "ٳ": "إ", "ٵ": "أ", "ٶ": "ؤ", "ٸ": "ئ", "ۓ": "ئ"}
# Tatweel, Quranic annotation, and the joiners, which in Arabic change only a letter's shape.
_ORNAMENTS = ["ـ", *_span(0x610, 0x61A), *_span(0x653, 0x65F), *_span(0x6D6, 0x6DC), *_span(0x6DF, 0x6E8)]
_ORNAMENTS += [*_span(0x6EA, 0x6ED), *_span(0x8D3, 0x8FF), "\u200c"]
_STANDARD = {
    **_LOOKALIKES,
    **dict.fromkeys(_ORNAMENTS, ""),
    **{digit: str(unicodedata.digit(digit)) for digit in [*_span(0x660, 0x669), *_span(0x6F0, 0x6F9)]},
}
_NONSTANDARD = re.compile(f"[{''.join(_STANDARD)}]")
_PRESENTATION_FORMS = re.compile("[\ufb50-\ufdff\ufe70-\ufefc]")
_JOINER = re.compile(f"\u200d(?:(?<=[{LETTERS}{DIACRITICS}].)|(?=[{LETTERS}]))")
# Underlines, strokes and accents that decorate Arabic letters.
_DECORATION = re.compile(f"[\u0300-\u036f](?<=[{LETTERS}{DIACRITICS}].)[\u0300-\u036f]*")
_NUMBER_SEPARATOR = re.compile("[٫٬](?<=[0-9].)(?=[0-9])")
_DIACRITIC = re.compile(f"[{DIACRITICS}]")


def _unshape(match: re.Match[str]) -> str:
    letters = unicodedata.normalize("NFKC", match[0])
    # The isolated form of a diacritic decomposes to a space and the mark; ﷺ and its like, to several words.
    return f" {letters} " if " " in letters.strip() else letters.strip()


def standardize(text: str) -> str:
    """Plain Arabic letters and ASCII digits for presentation forms, Persian look-alikes and Arabic-Indic digits."""
    # The ligature of الله includes its alef, which many type as well.
    text = _PRESENTATION_FORMS.sub(_unshape, text.replace("اﷲ", "ﷲ"))
    text = _NONSTANDARD.sub(lambda match: _STANDARD[match[0]], modern_spelling(text))
    text = _DECORATION.sub("", text)
    if "\u200d" in text:
        text = _JOINER.sub("", text)
    if "٫" in text or "٬" in text:
        text = _NUMBER_SEPARATOR.sub(lambda match: "." if match[0] == "٫" else ",", text)
    return text


def strip_diacritics(text: str) -> str:
    return _DIACRITIC.sub("", text)


def drop_hamzas(text: str) -> str:
    """Hamzated alefs become bare alef."""
    return text.replace("أ", "ا").replace("إ", "ا").replace("آ", "ا")


def reduce_letters(text: str) -> str:
    """Hamzated alefs become bare alef, and alef maqsura becomes ya."""
    return drop_hamzas(text).replace("ى", "ي")


def fold_letters(text: str) -> str:
    """Every letter that writers confuse with another becomes the plainest of them, as a database's keys have it."""
    return reduce_letters(text).replace("ٱ", "ا").replace("ة", "ه")


def bare(text: str) -> str:
    """A database's vocalised form as it is normally written."""
    return strip_diacritics(text).replace("ٱ", "ا")


def tidy_vocalization(word: str) -> str:
    """Mend the seams of a word put together from vocalised morphemes."""
    word = re.sub("\u0651+", "\u0651", word).replace("ا\u064e", "ا")
    return unicodedata.normalize("NFC", word)


def spelling_variants(word: str) -> list[str]:
    """Other common ways to write a word: another hamza or none, the other final ya, tanwin, or a joining stroke."""
    forms = [word, word.replace("أ", "إ"), word.replace("إ", "أ"), word.replace("آ", "أ"), drop_hamzas(word)]
    endings = {"ي": ["ى"], "ى": ["ي"], "ا": ["ا\u064b", "\u064bا"]}.get(word[-1], [])
    forms += [form[:-1] + ending for form in forms for ending in endings]
    return [*forms[1:], word + "ـ"] if word in ("ب", "ل", "ك", "ه", "ال", "لل", "بال") else forms[1:]
