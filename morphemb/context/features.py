"""The features of two adjacent analyses. Each pairs a view of the first with a view of the second, as a 32-bit key."""

from collections.abc import Callable, Hashable
from functools import cache
from hashlib import blake2b
from typing import NamedTuple

from morphemb.languages.candidates import Tag

# The features that say most about which kinds of word can stand beside this one.
_SYNTACTIC = ("Aspect=", "Voice=", "Definite=", "VerbForm=", "Case=")


class View(NamedTuple):
    """What a feature sees of one analysis: a part of its tag, and perhaps its lexeme."""

    of_tag: Callable[[Tag], Hashable]
    has_lexeme: bool = False


def _proclitics(tag: Tag) -> str:
    return " ".join([clitic.form for clitic in tag.proclitics])


@cache
def _syntactic(features: str) -> str:
    return "|".join(feature for feature in features.split("|") if feature.startswith(_SYNTACTIC))


def _as_first(tag: Tag) -> Hashable:
    """A word's class, as the word after it sees it."""
    return tag.pos, tag.fine_pos, _syntactic(tag.features), bool(tag.enclitics)


def _as_second(tag: Tag) -> Hashable:
    return _as_first(tag), _proclitics(tag)


# Stored weights depend on these, so a change needs a new format version for trained analysers.
TEMPLATES = (
    (View(lambda tag: ""), View(lambda tag: tag.pos, has_lexeme=True)),
    (View(_as_first), View(_as_second)),
    # Agreement.
    (
        View(lambda tag: (tag.pos, tag.features, bool(tag.enclitics))),
        View(lambda tag: (tag.pos, tag.features, _proclitics(tag))),
    ),
    # What a word governs, and what it follows.
    (
        View(lambda tag: (tag.pos, "Definite=Def" in tag.features, bool(tag.enclitics)), has_lexeme=True),
        View(lambda tag: (tag.pos, _syntactic(tag.features), _proclitics(tag))),
    ),
    (View(_as_first), View(lambda tag: (tag.pos, _proclitics(tag)), has_lexeme=True)),
    # Collocations.
    (View(lambda tag: tag.pos, has_lexeme=True), View(lambda tag: tag.pos, has_lexeme=True)),
)
_VIEWS = [pair[side] for side in (0, 1) for pair in TEMPLATES]


@cache
def _hash(*parts: Hashable) -> int:
    return int.from_bytes(blake2b(repr(parts).encode(), digest_size=4).digest())


def tag_keys(tag: Tag) -> list[int]:
    """The tag's share of each template's key: as the first of two words, and then as the second."""
    return [_hash(number, view.of_tag(tag)) for number, view in enumerate(_VIEWS)]


# In the same order: what the lexeme's hash is multiplied by. Below 2**31, so that no product overflows.
LEXEME_FACTORS = [(_hash(number) >> 1 | 1) * view.has_lexeme for number, view in enumerate(_VIEWS)]
