"""Buckwalter's transliteration: one ASCII character for each Arabic letter or diacritic."""

_ARABIC = "ءآأؤإئابةتثجحخدذرزسشصضطظعغـفقكلمنهوىي\u064b\u064c\u064d\u064e\u064f\u0650\u0651\u0652\u0670ٱپچڤگ"
_ASCII = "'|>&<}AbptvjHxd*rzs$SDTZEg_fqklmnhwYyFNKaui~o`{PJVG"

_TO_ASCII = str.maketrans(_ARABIC, _ASCII)
_TO_ARABIC = str.maketrans(_ASCII, _ARABIC)


def to_buckwalter(text: str) -> str:
    return text.translate(_TO_ASCII)


def from_buckwalter(text: str) -> str:
    """Apply it before tokenising, as Buckwalter writes some letters with punctuation marks."""
    return text.translate(_TO_ARABIC)
