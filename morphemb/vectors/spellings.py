"""The strings that lead to a word's row, for tools that look words up exactly as they are written."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from morphemb.languages.language import UNSEGMENTED
from morphemb.vectors.data import VectorData
from morphemb.vectors.rows import take_rows

# Variants of rarer words would make a file a third larger, and find only 0.2% more of a text.
_WORDS_WITH_VARIANTS = 30_000


def with_written_forms(vectors: VectorData, text: Iterable[list[str]]) -> VectorData:
    """The vocabulary, and after it a copy of a word's row for each of its other spellings."""
    found = _written_forms(vectors, text)
    rows = np.concatenate([np.arange(len(vectors)), np.fromiter(found.values(), np.int64)])
    return VectorData(
        [*vectors.words, *found],
        np.pad(vectors.counts, (0, len(found))),
        take_rows(vectors.stored_rows, rows),
        pipeline=vectors.pipeline,
        model=vectors.model,
        settings=vectors.settings,
        ngrams=vectors.ngrams,
    )


def _written_forms(vectors: VectorData, text: Iterable[list[str]]) -> dict[str, int]:
    """The row of each spelling that is not itself a word. `text` has batches of raw lines to take more from."""
    pipeline, vocabulary = vectors.pipeline.without_context, vectors.vocabulary
    common = filter(None, vectors.spellings[:_WORDS_WITH_VARIANTS])
    candidates = dict.fromkeys(chain.from_iterable(map(pipeline.language.spelling_variants, common)))
    splitter = replace(pipeline, normalize="none", lowercase=False, stop_words=None, scheme=UNSEGMENTED)
    for lines in text:
        strings = list(dict.fromkeys(" ".join(lines).split()))
        candidates.update(dict.fromkeys(chain.from_iterable(splitter.tokenize_lines(strings))))
    found = {spelling: row for row, spelling in enumerate(vocabulary.differing_spellings or ()) if spelling}
    found |= vocabulary.aliases
    unknown = [string for string in candidates if string not in vocabulary]
    for string, tokens in zip(unknown, pipeline.tokenize_lines(unknown), strict=True):
        if len(tokens) == 1 and (row := vocabulary.row(tokens[0])) is not None:
            found[string] = row
    return found
