"""The Pipeline: everything that turns raw text into tokens and lemmas, as one value that artefacts store."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from morphemb.errors import MorphembError
from morphemb.morphology.schemes import scheme_name
from morphemb.morphology.script import ARABIC_LANGUAGES
from morphemb.text.expansion import chunks, number_tokens
from morphemb.text.moses import moses
from morphemb.text.normalization import NORMALIZATION_ALIASES, NORMALIZATIONS, clean, lowercase, normalize_arabic

# The analyser of a Pipeline whose lemmas came with its text.
GIVEN = "given"


class Token(NamedTuple):
    word: str
    lemma: str
    root: str
    analyzed: bool


@dataclass(frozen=True)
class Expansion:
    """String i is the entries entry_ids[offsets[i]:offsets[i + 1]]. An entry is a distinct (word, lemma) pair."""

    pipeline: "Pipeline"
    offsets: np.ndarray
    entry_ids: np.ndarray
    words: list[str]
    lemmas: list[str]
    roots: list[str]
    analyzed: np.ndarray


@dataclass(frozen=True)
class Pipeline:
    lang: str = "ar"
    normalize: str = "auto"
    pretokenized: bool = False
    lowercase: bool = False
    scheme: str = "D0"
    analyzer: str | None = None
    stop_words: Any = None

    def __post_init__(self) -> None:
        normalize = NORMALIZATION_ALIASES.get(self.normalize.lower(), self.normalize.lower())
        if normalize == "auto":
            normalize = "none" if self.pretokenized else "full"
        if normalize not in NORMALIZATIONS:
            raise MorphembError(f"There is no normalisation {self.normalize!r}.")
        object.__setattr__(self, "normalize", normalize)
        object.__setattr__(self, "scheme", scheme_name(self.scheme))
        object.__setattr__(self, "lang", re.split("[-_]", self.lang.lower())[0])

    def with_lemmas(self) -> "Pipeline":
        return self if self.analyzer else replace(self, analyzer="almor-msa-r13")

    @property
    def has_lemmas(self) -> bool:
        return self.analyzer is not None

    @property
    def needs_context(self) -> bool:
        return False

    def _text(self, strings: Sequence[str]) -> str:
        arabic = self.lang in ARABIC_LANGUAGES
        if self.pretokenized and self.normalize == "none":
            text = "\n".join(strings)
        else:
            text = clean(strings, arabic and self.normalize != "none")
        if not self.pretokenized:
            text = moses(self.lang).split(text)
        if arabic:
            text = normalize_arabic(text, self.normalize)
        return lowercase(text, self.lang) if self.lowercase else text

    def tokens(self, line: str) -> list[str]:
        return self._text(line.split()).split()

    def analyze(self, line: str) -> list[Token]:
        return [self.analyze_word(word) for word in self.tokens(line)]

    def analyze_word(self, word: str) -> Token:
        return Token(word, word, "", False)

    def detokenize(self, tokens: Sequence[str]) -> str:
        return " ".join(tokens) if self.pretokenized else moses(self.lang).join(tokens)

    def expand(self, strings: Sequence[str], counts: np.ndarray, threads: int, learn: bool = True) -> Expansion:
        rows, words = number_tokens(map(self._text, chunks(strings)))
        return Expansion(self, rows.offsets, rows.ids, words, words, [""] * len(words), np.zeros(len(words), bool))

    def save(self, folder: Path) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def load(cls, folder: Path, record: dict[str, Any]) -> "Pipeline":
        return cls(**record)
