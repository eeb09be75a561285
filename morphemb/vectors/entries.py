"""Which tokens stand for an entry: a word or phrase as a user types it."""

import unicodedata
from collections.abc import Sequence

from morphemb.languages.arabic.segmentation.joining import is_clitic
from morphemb.languages.arabic.segmentation.schemes import SCHEMES
from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.word_index import WordIndex

MAX_ENTRY_LENGTH = 10_000


class UnknownWordError(MorphembError, KeyError):
    """A word has no vector. It is a KeyError too, as in gensim."""

    def __str__(self) -> str:
        return str(self.args[0])


def entry_tokens(entries: Sequence[str], pipeline: Pipeline, vocabulary: WordIndex) -> list[list[str]]:
    """For each entry, the tokens whose mean is its vector.

    A spelling that is in the vocabulary stands for itself; the rest goes through the Pipeline. Clitics and
    punctuation are then left out unless nothing else remains: they are frequent, and say little about meaning.
    """
    row = vocabulary.row
    results = []
    raw: dict[str, list[str]] = {}
    unfinished = []
    for entry in entries:
        pieces = [entry]
        if row(entry) is None:
            pieces = _pieces(entry, vocabulary)
            unfinished.append(pieces)
            for piece in pieces:
                if piece == entry or row(piece) is None:
                    raw[piece] = []
        results.append(pieces)
    if unfinished:
        # One call for all, since starting the analyser costs as much as analysing many words.
        raw = dict(zip(raw, pipeline.tokenize_lines(raw), strict=True))
        for pieces in unfinished:
            tokens = [token for piece in pieces for token in raw.get(piece, (piece,))]
            pieces[:] = _content(tokens, pipeline) if len(tokens) > 1 else tokens
    return results


def _pieces(entry: str, vocabulary: WordIndex) -> list[str]:
    if len(entry) > MAX_ENTRY_LENGTH:
        raise MorphembError(f"A word or phrase has {len(entry):,} characters; the limit is {MAX_ENTRY_LENGTH:,}.")
    pieces = entry.split()
    # Other tools' vocabularies join phrases with underscores, and their Pipeline may leave accents decomposed.
    whole = unicodedata.normalize("NFC", "_".join(pieces))
    return [whole] if pieces and whole != entry and whole in vocabulary else pieces


def _content(tokens: list[str], pipeline: Pipeline) -> list[str]:
    splits = SCHEMES[pipeline.scheme].splits
    return [token for token in tokens if any(map(str.isalnum, token)) and not (splits and is_clitic(token))] or tokens
