"""Writing systems: which ones a language uses, and which ones a text is written in."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache

# A script is named by the first word of its letters' names in Unicode. A language's usual script is listed first.
_LANGUAGES_OF = {
    "LATIN": """af ast az bs ca cs cy da de en eo es et eu fi fo fr ga gd gl gv ha hr ht hu id ig is it ku la lb lt lv
        mg mi ms mt nb nl nn no oc pl pt ro rw se sk sl so sq sv sw tk tl tr uz vi wo xh yo zu sr kk hbs tt""",
    "CYRILLIC": "ab av ba be bg ce cv kk ky mk mn os ru sah sr tg tt uk az bs tk uz hbs",
    "ARABIC": "ar ckb fa fas ks prs ps pus sd ug ur urd az ha ku ms pa",
    "HEBREW": "he heb iw yi",
    "GREEK": "el grc",
    "ARMENIAN": "hy",
    "GEORGIAN": "ka",
    "ETHIOPIC": "am ti",
    "SYRIAC": "syr",
    "THAANA": "dv",
    "DEVANAGARI": "hi mr ne sa ks sd",
    "BENGALI": "as bn",
    "GURMUKHI": "pa",
    "GUJARATI": "gu",
    "ORIYA": "or",
    "TAMIL": "ta",
    "TELUGU": "te",
    "KANNADA": "kn",
    "MALAYALAM": "ml",
    "SINHALA": "si",
    "THAI": "th",
    "LAO": "lo",
    "TIBETAN": "bo dz",
    "MYANMAR": "my",
    "KHMER": "km",
    "MONGOLIAN": "mn",
    "HANGUL": "ko",
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
    "CJK": "zh yue ja ko",
}
RIGHT_TO_LEFT = frozenset({"ARABIC", "HEBREW", "SYRIAC", "THAANA"})


@cache
def scripts_of(code: str) -> tuple[str, ...]:
    """The scripts that a language is written in, or none if the language is not listed."""
    return tuple(script for script, codes in _LANGUAGES_OF.items() if code in codes.split())


def count_scripts(sample: str | Iterable[str]) -> Counter[str]:
    """How many letters of each script the text holds."""
    counts: Counter[str] = Counter()
    for char, count in Counter(sample if isinstance(sample, str) else "".join(sample)).items():
        if char.isalpha():
            # Full-width and mathematical letters are named after their style, so they are made plain first.
            plain = unicodedata.normalize("NFKC", char)[-1]
            counts[unicodedata.name(plain, "").replace("-", " ").partition(" ")[0]] += count
    return counts
