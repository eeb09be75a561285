"""Which tokens stand for a query: a word or phrase as a user types it.

A query that is in the vocabulary stands for itself, and the rest goes through the Pipeline. Clitics and punctuation are
then left out unless nothing else remains: they are frequent, and say little about meaning.
"""

import unicodedata
from collections.abc import Callable, Sequence

from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.word_index import WordIndex

MAX_QUERY_LENGTH = 10_000


class UnknownWordError(MorphembError, KeyError):
    """A word has no vector. It is a KeyError too, as in gensim."""

    def __str__(self) -> str:
        return str(self.args[0])


def tokenize_queries(queries: Sequence[str], pipeline: Pipeline, vocabulary: WordIndex) -> list[list[str]]:
    """For each query, the tokens whose mean is its vector."""
    known = list(map(vocabulary.token, queries))
    unknown = {query: None for query, token in zip(queries, known, strict=True) if token is None}
    split = {query: _pieces(query, vocabulary) for query in unknown if not _is_one_word(query)}
    raw = [query for query in unknown if query not in split]
    raw += {piece for pieces in split.values() for piece in pieces if vocabulary.row(piece) is None}
    # One call for all, since starting the analyser costs as much as analysing many words.
    tokenized = dict(zip(raw, pipeline.tokenize_lines(raw), strict=True))
    tokenized |= {query: _tokens(pieces, vocabulary, tokenized.__getitem__) for query, pieces in split.items()}
    return [
        _content(tokenized[query], pipeline) if token is None else [token]
        for query, token in zip(queries, known, strict=True)
    ]


def tokenize_unknown(query: str, pipeline: Pipeline, vocabulary: WordIndex) -> list[str]:
    """`tokenize_queries` for one query that is not in the vocabulary."""
    if _is_one_word(query):
        tokens = pipeline.tokens(query)
    else:
        tokens = _tokens(_pieces(query, vocabulary), vocabulary, pipeline.tokens)
    return tokens if len(tokens) == 1 else _content(tokens, pipeline)


def _is_one_word(query: str) -> bool:
    """A quick test for most of the queries that `_pieces` would leave as they are."""
    return query.isalpha() and len(query) <= MAX_QUERY_LENGTH and unicodedata.is_normalized("NFC", query)


def _pieces(query: str, vocabulary: WordIndex) -> list[str]:
    if len(query) > MAX_QUERY_LENGTH:
        raise MorphembError(f"A word or phrase has {len(query):,} characters; the limit is {MAX_QUERY_LENGTH:,}.")
    pieces = query.split()
    # Other tools' vocabularies join phrases with underscores, and their Pipeline may leave accents decomposed.
    whole = unicodedata.normalize("NFC", "_".join(pieces))
    return [whole] if whole != query and pieces and whole in vocabulary else pieces


def _tokens(pieces: list[str], vocabulary: WordIndex, tokenize: Callable[[str], list[str]]) -> list[str]:
    tokens = []
    for piece in pieces:
        token = vocabulary.token(piece)
        tokens += tokenize(piece) if token is None else [token]
    return tokens


def _content(tokens: list[str], pipeline: Pipeline) -> list[str]:
    if len(tokens) < 2:
        return tokens.copy()
    words = [token for token in tokens if any(map(str.isalnum, token))]
    if pipeline.splits_clitics:
        words = [word for word in words if not pipeline.language.is_clitic(word)]
    return words or tokens
