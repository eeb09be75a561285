"""Telling a table's header and titles from its rows, by the names and the scripts of their cells."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from morphemb.languages.scripts import count_scripts

# What people head their columns with, by what it stands for: a role, or a language's code.
_NAMES = {
    "word": "word term headword entry token form phrase text sentence كلمة كلمات مصطلح مفردة مفردات لفظ عبارة نص جملة "
    "mot wort palabra kelime sözcük слово",
    "translation": "translation meaning gloss definition equivalent ترجمة معنى مقابل traduction übersetzung "
    "traducción çeviri anlam перевод",
    "source": "source src original مصدر اصل",
    "target": "target tgt trg هدف",
    "lemma": "lemma lex gold stem جذع مدخل",
    "score": "score similarity rating درجة تشابه",
    "ar": "ar ara arb arabic msa عربي عربية",
    "en": "en eng english انجليزي انجليزية انكليزي انكليزية",
    "cs": "cs czech",
    "de": "de german deutsch الماني المانية",
    "es": "es spanish español اسباني اسبانية",
    "fa": "fa persian farsi فارسي فارسية",
    "fr": "fr french français فرنسي فرنسية",
    "he": "he hebrew عبري عبرية",
    "ru": "ru russian русский روسي روسية",
    "tr": "tr turkish türkçe تركي تركية",
}
# How far down a file its header is looked for.
MAX_TITLE_ROWS = 30
# A comment, or the fence of a table that was copied out of Markdown.
COMMENT = re.compile(r"#+ +(?=[\w=*-])|```\w*$")

_NUMBERED = re.compile(r"(\D*)(\d{1,3})")
_SCRIPT_SHARE = 0.8


def _plain_words(cell: str) -> list[str]:
    """Without case, marks, a plural s or the article, and with the letters that typists confuse made one."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", cell[:80].casefold()) if not unicodedata.combining(c))
    words = re.findall(r"[^\W\d_]+", letters.translate(str.maketrans("ىة", "يه")))
    return [re.sub(r"^ب?ال(?=...)|(?<=...)s$", "", word) for word in words]


_ROLES = {word: role for role, names in _NAMES.items() for name in names.split() for word in _plain_words(name)}


def column_roles(cell: str) -> frozenset[str]:
    """What a header says of its column: {"ar", "word"} for "Arabic word". Empty if it is not a usual name."""
    words = _plain_words(cell)
    roles = [_ROLES[word] for word in words if word in _ROLES]
    return frozenset(roles if 2 * len(roles) >= len(words) else ())


def is_numbering(cells: Sequence[str]) -> bool:
    """Whether a tool numbered the columns: 0,1,2 or V1,V2 or Column 1,Column 2. The first may head an index."""
    named = cells[1:] if cells[0] in ("", "Unnamed: 0", "index") else cells
    numbered = [match for match in map(_NUMBERED.fullmatch, named) if match]
    numbers = [int(match[2]) for match in numbered]
    is_sequence = numbers in (list(range(len(named))), list(range(1, len(named) + 1)))
    return len(named) > 1 and (
        list(named) == list("ABCDEFGH"[: len(named)]) or (is_sequence and len({m[1] for m in numbered}) == 1)
    )


def is_header(cells: Sequence[str]) -> bool:
    """Whether the cells name columns. "كلمة, word" is a row of a dictionary, but "الكلمة, Word" is a header."""
    roles = set(map(column_roles, cells))
    is_capitalized_role = roles in ({frozenset({"word"})}, {frozenset({"translation"})}) and any(
        map(str.istitle, cells)
    )
    return is_numbering(cells) or len(roles - {frozenset()}) > 1 or is_capitalized_role


@lru_cache(1024)
def _letter_script(letter: str) -> str:
    return next(iter(count_scripts(letter)))


def script(cell: str) -> str | None:
    """The script of the first letter, such as "LATIN"."""
    return next(map(_letter_script, filter(str.isalpha, cell)), None)


def usual_script(cells: Sequence[str]) -> str | None:
    """The script of most of the cells, if there is one."""
    [(commonest, count)] = Counter(map(script, cells)).most_common(1) or [(None, 0)]
    return commonest if count >= _SCRIPT_SHARE * len(cells) else None
