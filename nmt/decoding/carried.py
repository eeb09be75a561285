"""What goes from the source into the translation without being translated by the model."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Protocol

import numpy as np

from morphemb.languages.language import UNSEGMENTED
from morphemb.text.pipeline import Pipeline
from nmt.data.literals import western
from nmt.folder import ModelSpec

# A word may be a name if that is its likeliest analysis, or trails it by at most so many powers of ten.
_MOST_NAME_COST = 0.5
_PUNCTUATION = str.maketrans("؛؟۔", ";?.")


class Term(Protocol):
    """One use of a glossary's term."""

    def find(self, words: list[str]) -> tuple[slice, list[str]] | None:
        """Where the words already have an approved translation, and those words as they should be spelt."""

    def replaces(self, word: str) -> bool:
        """Whether a word that was written for the term is the model's own translation of it."""

    def written(self, replaced: str) -> str:
        """The translation, to stand where the model wrote this word, which may be empty."""


@dataclass(frozen=True, eq=False)
class Carried:
    """One name, literal or term, which all its units share. A name is not `required`: the model may translate it.

    `marks` are those of a literal that the model reads as tokens, and so may write too.
    """

    text: str
    required: bool = False
    marks: frozenset[str] = frozenset()
    term: Term | None = None


class Copies:
    """Which source tokens the model may copy, and as what.

    From another script, these are only names. With no analyser to tell those, they are all rare words.
    """

    def __init__(self, spec: ModelSpec) -> None:
        self._spec, pipeline, copier = spec, spec.source.pipeline, spec.copier
        self._language, self._splits = pipeline.language, pipeline.splits_clitics
        self._common, self._spellings = (copier.common, copier.spellings) if copier else (frozenset(), {})
        self._whole_words = replace(pipeline, scheme=UNSEGMENTED, earlier_words=None) if self._splits else pipeline

    def of(self, sentences: list[list[str]]) -> list[list[str | None]]:
        words = [
            [None if token in self._common else self._word(tokens, place) for place, token in enumerate(tokens)]
            for tokens in sentences
        ]
        spelt = self._spelt(set(filter(None, chain.from_iterable(words))))
        return [[word and spelt.get(word) for word in own] for own in words]

    def _word(self, tokens: list[str], place: int) -> str | None:
        """A stem gets its clitics back, without which many an ordinary word looks like a name."""
        token, is_clitic = tokens[place], self._language.is_clitic
        if not self._splits or token in self._spellings:
            return token
        if is_clitic(token) or not self._spec.romanizer:
            return None if is_clitic(token) else token
        start, stop = place, place + 1
        while start and is_clitic(tokens[start - 1]) and tokens[start - 1][0].isalpha():
            start -= 1
        while stop < len(tokens) and is_clitic(tokens[stop]) and not tokens[stop][0].isalpha():
            stop += 1
        return "".join(self._language.join_clitics(tokens[start:stop]))

    def _spelt(self, words: set[str]) -> dict[str, str]:
        spec, pipeline, romanizer = self._spec, self._whole_words, self._spec.romanizer
        found = {word: self._spellings[word] for word in words if word in self._spellings}
        if romanizer is None:
            return {word: western(word) for word in words} | found
        native = [word for word in words if word not in found and any(map(romanizer.accepts, word))]
        found |= {word: in_latin(spec, word) for word in words.difference(found, native)}
        names = _names(pipeline, native) if pipeline.has_lemmas else {word: word for word in native}
        for (word, name), tokens in zip(names.items(), pipeline.tokenize_lines(names.values()), strict=True):
            found[word] = self._spellings.get("".join(tokens)) or in_latin(spec, name)
        return found


def _names(pipeline: Pipeline, words: list[str]) -> dict[str, str]:
    """The words that may well be names, each without its clitics."""
    found = pipeline.word_candidates(words)
    names: dict[str, str] = {}
    is_name = np.array([tag.pos in ("PROPN", "") for tag in found.tags], bool)
    rows = np.flatnonzero(is_name[found.tag_ids] & (found.costs <= _MOST_NAME_COST))
    for row, owner in zip(rows.tolist(), np.searchsorted(found.offsets, rows, "right").tolist(), strict=True):
        names.setdefault(words[owner - 1], found.lemmas[row] or words[owner - 1])
    return names


def in_latin(spec: ModelSpec, word: str) -> str:
    """The word with no letter of the source's script, if the target is in Latin letters."""
    if word.isascii() or spec.romanizer is None:
        return word
    return spec.romanizer.romanize(latin_marks(word))


def latin_marks(text: str) -> str:
    return western(text).translate(_PUNCTUATION)
