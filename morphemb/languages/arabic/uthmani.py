"""The Quran's Uthmani spelling, respelt as modern Arabic. Some of its marks are letters, which must not be dropped."""

import re
import unicodedata

_FATHA, _DAMMA, _KASRA, _SHADDA, _SUKUN, _DAGGER, _MADDA, _HAMZA = "\u064e\u064f\u0650\u0651\u0652\u0670\u0653\u0654"
_MARK = "[\u064b-\u0652]"
_LETTER = "[\u0621-\u063a\u0641-\u064a]"
_END = f"(?!{_MARK}*{_LETTER})"
# A word has one of these marks, or a hamza or alef maqsura where only this spelling puts it.
_SIGN = re.compile(
    f"[\u0653-\u0655\u0670\u0671\u06df-\u06e8\u08f0-\u08f2ءىآ](?:(?<![ءىآ])|(?<=ء){_FATHA}ا|(?<={_KASRA}ى)|(?<=ى)[{_SHADDA}{_SUKUN}]|(?<={_SUKUN}ى)"
    f"|(?<={_KASRA}{_SHADDA}ى)|(?<=[{_FATHA}{_SHADDA}]آ)(?:[ءئؤ]|.[\u064b-\u0650]?{_SHADDA}|(?![ء-ي])))"
)
_WORD = re.compile("[\u0621-\u065f\u0670\u0671\u06d6-\u06ed\u08f0-\u08f2]+")
_MARKS = str.maketrans("\u06e1\u08f0\u08f1\u08f2\u0655ٱ", f"{_SUKUN}\u064b\u064c\u064d{_HAMZA}ا", "\u06e2\u06ed\u06e0")
# Modern spelling too leaves out the alef of these: هذا, ذلك, لكن, أولئك, هؤلاء, إله, الله, الرحمن.
_SHORT = re.compile("ه~(?:ذ|ؤل|كذ|هن)|ذ~ل|ل~كن|ول~ئ|[إا]ل~ه|لل~ه|رحم~ن|^ط~?ه")

_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # Small letters: a pronoun's long vowel is not written, and any other is.
        (f"(?<=ه[{_DAMMA}{_KASRA}])[\u06e5\u06e6]{_MADDA}?$", ""),
        ("ـ?\u06e5", "و"),
        ("ـ?[\u06e6\u06e7]", "ي"),
        ("ـ?\u06e8", "ن"),
        # Silent letters, but for the plural's alef and those that modern spelling has too.
        (f"(?<=[ئإ][{_KASRA}])[يى]\u06df", ""),
        (f"و{_DAGGER}ا[\u06df{_SUKUN}]?$", "ا"),
        (f"و{_DAGGER}(?=ة)", "ا"),
        (f"ى{_DAGGER}{_MADDA}?{_END}", "ى"),
        (f"ى{_DAGGER}", "ا"),
        (f"(?<={_KASRA})ى|(?<={_KASRA}{_SHADDA})ى|ى(?=[\u064c-\u0652]|{_LETTER})", "ي"),
        (f"أ{_FATHA}?{_MADDA}", "آ"),
        (f"[{_MADDA}\u06df]", ""),
        # الليل and اللاتي have one ل.
        (f"ا(?=ل{_FATHA}{_SHADDA}(?:ي{_SUKUN}ل|[ا{_DAGGER}][تـئ]|ذ{_FATHA}ا))", "ال"),
        # A hamza on the line or on a stroke gets its seat.
        (f"ـ({_MARK}*){_HAMZA}", r"ء\1"),
        (f"[يى]({_MARK}*){_HAMZA}", r"ئ\1"),
    )
]
_LONG_ALEF = re.compile(f"(?:(?<={_FATHA})|(?<={_FATHA}{_SHADDA}))آ(?=[ءئؤ]|.[\u064b-\u0650]?[{_SHADDA}{_SUKUN}]|$)")
_LOOSE_HAMZA = re.compile(f"({_LETTER}?{_MARK}*)ء({_FATHA}ا|{_MARK}*)(?=({_LETTER}?))")


def _seated(match: re.Match[str]) -> str:
    before, own, following = match.groups()
    long = before[:1] in ("ا", "و") and _FATHA not in before
    if own == f"{_FATHA}ا" and not long and before[:1] != "ي":
        return f"{before}آ"
    if not before:
        return ("إ" if _KASRA in own else "أ") + own
    if not following:
        return match[0]
    if _KASRA in before + own or (before[0] == "ي" and not {_FATHA, _DAMMA} & set(before)):
        return f"{before}ئ{own}"
    if long or "\u064b" in own:
        return match[0]
    return before + ("ؤ" if _DAMMA in before + own else "أ") + own


def _respelt(word: str) -> str:
    word = word.translate(_MARKS)
    for pattern, replacement in _RULES:
        word = pattern.sub(replacement, word)
    word = _LONG_ALEF.sub("ا", word)
    if _DAGGER in word:
        skeleton = re.sub(f"{_MARK}|ـ", "", word).replace(_DAGGER, "~")
        kept = {skeleton.count("~", 0, found.end()) for found in _SHORT.finditer(skeleton) if "~" in found[0]}
        first, *parts = word.split(_DAGGER)
        word = first + "".join((_DAGGER if index in kept else "ا") + part for index, part in enumerate(parts, 1))
    return unicodedata.normalize("NFC", _LOOSE_HAMZA.sub(_seated, word.replace("ـ", "")))


def modern_spelling(text: str) -> str:
    """Words without a sign of Uthmani spelling stay as they are."""
    parts: list[str] = []
    done = 0
    while sign := _SIGN.search(text, done):
        start = sign.start()
        while start > done and _WORD.match(text, start - 1, start):
            start -= 1
        word = _WORD.match(text, start)
        assert word
        parts += text[done:start], _respelt(word[0])
        done = word.end()
    return "".join([*parts, text[done:]])
