"""What goes from the source into the translation without being translated by the model."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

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


def copies(spec: ModelSpec, tokens: Iterable[str]) -> dict[str, str]:
    """Those of the tokens that the model may copy, each as the translation would have it.

    From another script, these are only names. With no analyser to tell those, they are all rare words.
    """
    copier, pipeline, romanizer = spec.copier, spec.source.pipeline, spec.romanizer
    rare = list(set(tokens).difference(copier.common if copier else ()))
    found = {word: copier.spellings[word] for word in rare if word in copier.spellings} if copier else {}
    if romanizer is None:
        return {word: western(word) for word in rare} | found
    rest = [word for word in rare if word not in found and not pipeline.language.is_clitic(word)]
    native = [word for word in rest if any(map(romanizer.accepts, word))]
    found |= {word: in_latin(spec, word) for word in set(rest).difference(native)}
    if not pipeline.has_lemmas:
        return found | {word: in_latin(spec, word) for word in native}
    names = _names(pipeline, native)
    for (word, name), parts in zip(names.items(), pipeline.tokenize_lines(names.values()), strict=True):
        known = copier.spellings.get("".join(parts)) if copier else None
        found[word] = known or in_latin(spec, name)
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
