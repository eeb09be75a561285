"""The lemmas of source words.

A lemma depends on its sentence, and on hamzas that the normalised token no longer shows. So it is found with the raw
line, and travels to the embedding in the unit itself, as "word lemma". No token has a space.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

from morphemb.text.pipeline import Pipeline

_LINES_AT_ONCE = 20_000

# The lemmas that each word of a training text had, commonest first.
WordLemmas = dict[str, tuple[str, ...]]


def lemma_table(analyses: Iterable[tuple[str, str]]) -> WordLemmas:
    """From the word and the lemma of each token."""
    table: WordLemmas = {}
    for (word, lemma), _ in Counter(analyses).most_common():
        table[word] = (*table.get(word, ()), lemma)
    return table


def learn_lemmas(lines: list[str], pipeline: Pipeline) -> WordLemmas:
    blocks = (lines[start : start + _LINES_AT_ONCE] for start in range(0, len(lines), _LINES_AT_ONCE))
    sentences = chain.from_iterable(map(pipeline.lemmatize_lines, blocks))
    return lemma_table((token.word, token.lemma) for token in chain.from_iterable(sentences))


def attach_lemmas(
    lines: Sequence[str], sentences: Sequence[list[str]], known: WordLemmas, pipeline: Pipeline
) -> list[list[str]]:
    """The lines' tokens as units, each with its lemma in context.

    A `known` word takes only a lemma that it had in training, so that a later analyser cannot lead it to an untrained
    row. A line is therefore analysed only if it has a word that is new or had several lemmas.
    """

    def unit(word: str, lemma: str) -> str:
        trained = known.get(word)
        return sys.intern(f"{word} {trained[0] if trained and lemma not in trained else lemma}")

    open_lines = [row for row, words in enumerate(sentences) if any(len(known.get(word, ())) != 1 for word in words)]
    found: dict[int, list[str]] = {}
    for start in range(0, len(open_lines), _LINES_AT_ONCE):
        rows = open_lines[start : start + _LINES_AT_ONCE]
        for row, tokens in zip(rows, pipeline.lemmatize_lines([lines[row] for row in rows]), strict=True):
            found[row] = [unit(word, token.lemma) for word, token in zip(sentences[row], tokens, strict=True)]
    return [found.get(row) or [unit(word, word) for word in words] for row, words in enumerate(sentences)]


def lemma_row(lemma: str) -> str:
    """The name of its row, which no word can have."""
    return f"lemma {lemma}"


def word_of(unit: str) -> str:
    return unit.partition(" ")[0]


def split_units(units: Iterable[str]) -> tuple[list[str], list[str]]:
    """The words, and their lemmas. A word that carries none is its own."""
    parts = [unit.partition(" ") for unit in units]
    return [word for word, _, _ in parts], [lemma or word for word, _, lemma in parts]
