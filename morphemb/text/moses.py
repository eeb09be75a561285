"""Moses tokenisation of whitespace-separated strings, each as it would be split in the middle of a sentence.

One regular expression settles ordinary words and punctuation. Only what is left (abbreviations, numbers, apostrophes,
other scripts) goes to sacremoses, and only once for each shape: "3.14" and "2.5" are one call.
"""

import re
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from typing import Any

from morphemb.morphology.script import DIACRITICS, LETTERS

_ARABIC = f"{LETTERS}{DIACRITICS}\u0640\u0671\u067e\u0686\u06a4\u06af"
_CASED = "A-Za-zÀ-ÖØ-öø-ſΑ-ΡΣ-ώЀ-џ"
# Moses never splits between these, and always splits around those.
_WORD = f"{_ARABIC}{_CASED}0-9\\-"
_SYMBOLS = re.escape('!"#$%&()*+/:;<=>?[\\]^_{|}~«»،؛؟٪–—‘’“”„…•·°')

# A string that is more than words, symbols, and a last comma or stop that can belong to no abbreviation.
_IRREGULAR = rf"(?<!\S)(?=\S)[{_WORD}{_SYMBOLS}]*+(?!(?:,|(?<![{_CASED}0-9\-])\.)?(?!\S))\S+"
_PARTS = re.compile(rf"({_IRREGULAR}|[{_SYMBOLS}.,])")

_PICTURE = "[\u2190-\u21ff\u2300-\u2bff\U0001f000-\U0001faff][\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"
# Moses would break each of these into meaningless pieces.
_UNBREAKABLE = (
    r"(?:https?://|ftp://|(?<![A-Za-z])www\.)[^\s<>\"«»“”،؛]*[\w/=#]",
    r"(?<![A-Za-z0-9._+-])[A-Za-z0-9._+-]++@[A-Za-z0-9-]++(?:\.[A-Za-z0-9-]++)+",
    r"(?<!\d)\d++(?:[٫٬]\d++)+",
    "[\U0001f1e6-\U0001f1ff]{2}",
    "[0-9#*]\ufe0f?\u20e3",
    f"{_PICTURE}(?:\u200d{_PICTURE})*",
    "[^\\w.,']\ufe0f",
)
_WHOLE_OR_SYMBOL = re.compile(f"({'|'.join(_UNBREAKABLE)}|[{_SYMBOLS}])")
_RUN = re.compile(f"([{_ARABIC}{_CASED}]+|[0-9]+)")
_ONE_WORD = re.compile(f"[{_WORD}]*")
# Moses makes a token of the joiner that Persian and Indic words hold; it treats this letter as any other.
_JOINERS, _JOINER_STAND_IN = re.compile("[\u200c\u200d]"), "\u02b0"
_SYMBOL_CACHE = {symbol: f" {symbol} " for symbol in _SYMBOLS.replace("\\", "") + "\\.,"}


class Moses:
    def __init__(self, lang: str) -> None:
        self._lang = lang
        self._token_lengths = lru_cache(maxsize=100_000)(self._token_lengths_of)

    def split(self, text: str) -> str:
        """The text with spaces added between its tokens."""
        parts = _PARTS.split(text)
        parts[1::2] = [_SYMBOL_CACHE.get(part) or self._split_irregular(part) for part in parts[1::2]]
        return "".join(parts)

    def join(self, tokens: Sequence[str]) -> str:
        text: str = self._detokenizer.detokenize(list(tokens), unescape=False)
        # Moses knows neither Arabic punctuation nor typographic quotation marks.
        text = re.sub(r" (?=[،؛؟٪])", "", text)
        text = re.sub(r"(?<=\w) ’ (?=(?:s|t|d|m|re|ve|ll)\b)", "’", text)
        return text if self._lang == "fr" else re.sub(r"(?<=«) | (?=[»”])", "", text)

    def _split_irregular(self, string: str) -> str:
        parts = _WHOLE_OR_SYMBOL.split(string)
        parts[::2] = [part if _ONE_WORD.fullmatch(part) else self._split_piece(part) for part in parts[::2]]
        return " ".join(parts)

    def _split_piece(self, piece: str) -> str:
        parts = _RUN.split(piece)
        shape = parts.copy()
        shape[1::2] = map(self._stand_in, parts[1::2])
        # A part is a run, which stays whole, or the characters between two runs.
        units = [unit for index, part in enumerate(parts) for unit in ([part] if index % 2 else part)]
        tokens, start = [], 0
        for length in self._token_lengths(tuple(shape)):
            tokens.append("".join(units[start : start + length]))
            start += length
        return " ".join(tokens)

    def _stand_in(self, run: str) -> str:
        """The simplest run that Moses treats as it treats this one."""
        if run in self._abbreviation_runs:
            return run
        first = run[0]
        if first.isdigit():
            return "0000"
        return "sqq" if first == "s" else "qqq" if first.islower() else "Qqq"

    def _token_lengths_of(self, shape: tuple[str, ...]) -> list[int]:
        """How many runs and single characters each token of this shape has."""
        text = _JOINERS.sub(_JOINER_STAND_IN, "".join(shape))
        tokens = self._tokenizer.tokenize(f"X {text} X", escape=False)[1:-1]
        return [len(_RUN.sub("x", token)) for token in tokens]

    @cached_property
    def _abbreviation_runs(self) -> frozenset[str]:
        return frozenset(_RUN.findall(" ".join(self._tokenizer.NONBREAKING_PREFIXES)))

    @cached_property
    def _tokenizer(self) -> Any:
        from sacremoses import MosesTokenizer

        tokenizer = MosesTokenizer(self._lang)
        # The originals build these sets anew in every call.
        tokenizer.islower = frozenset(tokenizer.IsLower).issuperset
        letters = frozenset(tokenizer.IsAlpha)
        tokenizer.isanyalpha = lambda text: not letters.isdisjoint(text)
        return tokenizer

    @cached_property
    def _detokenizer(self) -> Any:
        from sacremoses import MosesDetokenizer

        return MosesDetokenizer(self._lang)


@cache
def moses(lang: str) -> Moses:
    return Moses(lang)
