"""Moses tokenisation of whitespace-separated strings, each as it would be split in the middle of a sentence.

Two regular expressions settle ordinary words and punctuation. Only what is left (abbreviations, numbers, apostrophes,
other scripts) goes to sacremoses, and only once for each shape: "3.14" and "2.5" are one call.
"""

import re
from functools import cache, cached_property, lru_cache
from typing import Any

from morphemb.runtime.environment import temporary_environment

# The letters that the regular expressions settle: those of the commonest scripts, without case and with it.
_CASELESS = "\u0621-\u063a\u0640-\u0652\u0670\u0671\u067e\u0686\u06a4\u06af\u0698\u06a9\u06cc\u05d0-\u05ea"
_CASED = "A-Za-zÀ-ÖØ-öø-ſΑ-ΡΣ-ώЀ-џ"
# Moses never splits between these, and always splits around those.
_WORD = f"{_CASELESS}{_CASED}0-9\\-"
_SYMBOLS = re.escape('!"#$%&()*+/:;<=>?[\\]^_{|}~«»،؛؟٪–—‘’“”„…•·°')

# A stop inside a word or number, or one after it that can belong to no abbreviation.
_PLAIN_STOP = rf"(?<=\.)(?:[{_CASELESS}0-9][{_WORD},]*+(?!\.)|(?<![{_CASED}0-9\-]\.)(?![^{_SYMBOLS}\s]))"
# A character that makes its string more than words, symbols and plain stops and commas. : is one only in a URL.
_IRREGULAR = re.compile(rf"[^{_WORD}{_SYMBOLS.replace(':', '')}\s](?!{_PLAIN_STOP}|(?<=,)(?![.,])|(?<=:)(?!//))")
_SEPARATE = re.compile(rf"([{_SYMBOLS}.,](?!(?<=\.)[{_WORD}]|(?<=[0-9],)[0-9]))")
_GAP = "\0"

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
_RUN = re.compile(f"([{_CASELESS}{_CASED}]+|[0-9]+)")
_ONE_WORD = re.compile(f"[{_WORD}]*")
# Moses makes a token of the joiner that Persian and Indic words hold; it treats this letter as any other.
_JOINERS, _JOINER_STAND_IN = re.compile("[\u200c\u200d]"), "\u02b0"


class Moses:
    def __init__(self, lang: str) -> None:
        self._lang = lang
        self._token_lengths = lru_cache(maxsize=100_000)(self._token_lengths_of)

    def split(self, text: str) -> str:
        """The text, a cleaned string a line, with spaces added between its tokens."""
        regular, irregular, done = [], [], 0
        while found := _IRREGULAR.search(text, done):
            start = text.rfind("\n", done, found.start()) + 1
            regular.append(text[done:start])
            done = stop if (stop := text.find("\n", found.start())) >= 0 else len(text)
            irregular.append(self._split_irregular(text[start:done]))
        parts = [""] * (2 * len(irregular) + 1)
        parts[::2] = " ".join(_SEPARATE.split(_GAP.join([*regular, text[done:]]))).split(_GAP)
        parts[1::2] = irregular
        return "".join(parts)

    def _split_irregular(self, string: str) -> str:
        parts = _WHOLE_OR_SYMBOL.split(string)
        parts[::2] = [part if _ONE_WORD.fullmatch(part) else self._split_pieces(part) for part in parts[::2]]
        return " ".join(parts)

    def _split_pieces(self, text: str) -> str:
        return " ".join(map(self._split_piece, text.split()))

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
        return "sxqx" if first == "s" else "xqx" if first.islower() else "Xqx"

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
        # sacremoses imports joblib, which would leave this variable set.
        with temporary_environment({"KMP_INIT_AT_FORK": "FALSE"}):
            from sacremoses import MosesTokenizer

        tokenizer = MosesTokenizer(self._lang)
        # The originals build these sets anew in every call.
        tokenizer.islower = frozenset(tokenizer.IsLower).issuperset
        letters = frozenset(tokenizer.IsAlpha)
        tokenizer.isanyalpha = lambda text: not letters.isdisjoint(text)
        return tokenizer


@cache
def moses(lang: str) -> Moses:
    return Moses(lang)
