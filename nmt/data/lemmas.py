"""The lemmas of source words.

A lemma depends on how its word was typed, hamzas included, which the normalised token no longer shows. So it is found
with the raw line, and travels to the embedding in the unit itself, as "word lemma". No token has a space.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from morphemb.text.pipeline import Pipeline

_LINES_AT_ONCE = 20_000


def learn_lemmas(lines: list[str], pipeline: Pipeline) -> dict[str, str]:
    """Each word's commonest lemma."""
    counts: Counter[tuple[str, str]] = Counter()
    for start in range(0, len(lines), _LINES_AT_ONCE):
        tokens = chain.from_iterable(pipeline.lemmatize_lines(lines[start : start + _LINES_AT_ONCE]))
        counts.update((token.word, token.lemma) for token in tokens)
    return dict(pair for pair, _ in reversed(counts.most_common()))


def attach_lemmas(
    lines: Sequence[str], sentences: Sequence[list[str]], known: Mapping[str, str], pipeline: Pipeline
) -> list[list[str]]:
    """The lines' tokens as units. Only a line with a word that is not `known` is analysed."""
    unseen = [index for index, tokens in enumerate(sentences) if not all(map(known.__contains__, tokens))]
    analyses = pipeline.lemmatize_lines([lines[index] for index in unseen]) if unseen else []
    typed = {index: [token.lemma for token in tokens] for index, tokens in zip(unseen, analyses, strict=True)}
    return [
        [
            sys.intern(f"{word} {known.get(word, lemma)}")
            for word, lemma in zip(tokens, typed.get(index, tokens), strict=True)
        ]
        for index, tokens in enumerate(sentences)
    ]


def word_of(unit: str) -> str:
    return unit.partition(" ")[0]


def split_units(units: Iterable[str]) -> tuple[list[str], list[str]]:
    """The words, and their lemmas. A word that carries none is its own."""
    parts = [unit.partition(" ") for unit in units]
    return [word for word, _, _ in parts], [lemma or word for word, _, lemma in parts]
