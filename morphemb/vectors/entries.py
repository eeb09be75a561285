"""Which tokens stand for an entry: a word or phrase as a user types it."""

from collections.abc import Container

from morphemb.errors import MorphembError
from morphemb.text.pipeline import Pipeline

MAX_ENTRY_LENGTH = 10_000


class UnknownWordError(MorphembError, KeyError):
    """A word has no vector. It is a KeyError too, as in gensim."""

    def __str__(self) -> str:
        return str(self.args[0])


def entry_tokens(entry: str, pipeline: Pipeline, vocabulary: Container[str]) -> list[str]:
    """The tokens whose mean is the entry's vector.

    A spelling that is in the vocabulary stands for itself; the rest goes through the Pipeline. Clitics and
    punctuation are then left out unless nothing else remains: they are frequent, and say little about meaning.
    """
    if entry in vocabulary:
        return [entry]
    if len(entry) > MAX_ENTRY_LENGTH:
        raise MorphembError(f"A word or phrase has {len(entry):,} characters; the limit is {MAX_ENTRY_LENGTH:,}.")
    pieces = entry.split()
    if (phrase := "_".join(pieces)) in vocabulary:
        return [phrase]
    tokens = [token for piece in pieces for token in ([piece] if piece in vocabulary else pipeline.tokens(piece))]
    if len(tokens) < 2:
        return tokens
    segmented = pipeline.scheme != "D0"
    content = [token for token in tokens if any(map(str.isalnum, token)) and not (segmented and _is_clitic(token))]
    return content or tokens


def _is_clitic(token: str) -> bool:
    return token.startswith("+") or token.endswith("+")
