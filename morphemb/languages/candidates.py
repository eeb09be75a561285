"""The analyses that a word may have, in terms that fit any language."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import numpy as np

_UNIVERSAL_POS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
UNIVERSAL_POS = frozenset(_UNIVERSAL_POS.split())


@dataclass
class Analyses:
    """Columns with one item for each word."""

    lemmas: list[str]  # empty for a word that is its own lemma
    roots: list[str]
    analyzed: list[bool]
    # If the scheme or the normalisation rewrites words: each word's tokens, joined by spaces.
    forms: list[str] | None = None

    @classmethod
    def blank(cls, count: int, forms: list[str] | None = None) -> "Analyses":
        return cls([""] * count, [""] * count, [False] * count, forms)

    def __add__(self, other: "Analyses") -> "Analyses":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        columns: list[Any] = [first and first + second for first, second in pairs]
        return Analyses(*columns)

    def take(self, rows: Sequence[int]) -> "Analyses":
        columns: list[Any] = [column and list(map(column.__getitem__, rows)) for column in vars(self).values()]
        return Analyses(*columns)


class Clitic(NamedTuple):
    """A word of the grammar that is written against another."""

    form: str
    lemma: str
    pos: str
    features: str = ""


class Tag(NamedTuple):
    """What an analysis says of a word's grammar, with Universal Dependencies' parts of speech and features."""

    pos: str
    features: str = ""  # as in CoNLL-U: Gender=Fem|Number=Plur
    proclitics: tuple[Clitic, ...] = ()
    enclitics: tuple[Clitic, ...] = ()
    fine_pos: str = ""  # the analyser's own part of speech


class Details(NamedTuple):
    """What is too slow to work out for every candidate. Each is empty if it is not known."""

    pattern: str  # of the stem, with digits for the radicals: مَ1ا2ِي3
    diacritized: str  # the whole word
    segments: tuple[str, ...]  # its proclitics, its base and its enclitics, as words of their own


@dataclass(frozen=True)
class Candidates(ABC):
    """Rows offsets[i]:offsets[i + 1] are the analyses of word i. It has at least one, and the likeliest is first."""

    offsets: "np.ndarray"
    # For each row.
    costs: "np.ndarray"  # float32: how many powers of ten less likely it is than the word's first
    lemmas: list[str]  # empty for a word that is its own lemma
    lexemes: list[str]  # the same with their diacritics, whatever the settings
    analyzed: "np.ndarray"  # false for a guess
    tag_ids: "np.ndarray"
    # An analyser only ever appends to this list, so an id keeps its meaning from call to call.
    tags: Sequence[Tag]

    @abstractmethod
    def analyses(self, rows: Sequence[int]) -> Analyses:
        """What `Analyzer.analyze` would give if it chose these rows: lemmas, roots and the scheme's tokens."""

    @abstractmethod
    def details(self, rows: Sequence[int]) -> list[Details]: ...


@dataclass(frozen=True)
class _OnlyCandidates(Candidates):
    words: Sequence[str]
    found: Analyses

    def analyses(self, rows: Sequence[int]) -> Analyses:
        return self.found.take(rows)

    def details(self, rows: Sequence[int]) -> list[Details]:
        return [Details("", "", (self.words[row],)) for row in rows]


def only_candidates(words: Sequence[str], found: Analyses) -> Candidates:
    """For an analyser that has one analysis of a word, and no tags."""
    import numpy as np

    count, analyzed = len(words), np.array(found.analyzed, bool)
    numbers = np.arange(count + 1), np.zeros(count, np.float32)
    return _OnlyCandidates(
        *numbers, found.lemmas, found.lemmas, analyzed, np.zeros(count, np.int32), _UNTAGGED, words, found
    )


_UNTAGGED = (Tag(""),)
