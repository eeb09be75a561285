"""What `Pipeline.analyze` returns."""

from typing import NamedTuple


class Alternative(NamedTuple):
    """An analysis that a word could also have."""

    lemma: str
    root: str
    pos: str
    features: str


class Token(NamedTuple):
    """A token with its analysis. `line[token.start:token.end] == token.text`.

    `word` is the normalised token, and `text` is what the line has in its place. `analyzed` is false if the lemma is a
    guess. `pos` is a part of speech of Universal Dependencies, and `features` is written as in CoNLL-U, such as
    "Gender=Fem|Number=Plur". Both are empty if the analyser gives none.
    """

    word: str
    lemma: str
    root: str
    analyzed: bool
    pos: str = ""
    features: str = ""
    text: str = ""
    start: int = 0
    end: int = 0
    alternatives: tuple[Alternative, ...] = ()
