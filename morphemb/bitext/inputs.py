"""Opening a model and its text, and refusing text that is not in the model's languages."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np

from morphemb.io.lines import is_stream
from morphemb.io.options import ParallelOptions
from morphemb.io.parallel import ParallelInput, ParallelLines, ParallelStream, check_scripts, stream_parallel
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import hiding_notes
from morphemb.runtime.storage import StrPath
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.bilingual import BilingualVectors
from morphemb.vectors.vectors import Vectors

Model = BilingualVectors | StrPath

_JUDGED_LINES, _JUDGED_CHARACTERS = 300, 400
# Fewer words prove nothing, and neither does a list of names or terms.
_FEWEST_WORDS, _FEWEST_WORDS_A_LINE = 100, 4
# Text in the model's language shares 0.1 to 0.5 of its frequencies with the model, or nearly all its words are known.
# Text in another language of the same script shares 0.03 to 0.09.
_LEAST_OVERLAP, _LEAST_COVERAGE = 0.1, 0.7
# A smaller vocabulary may fail both tests in its own language.
_SMALL_VOCABULARY = 5000


def open_model(model: Model) -> BilingualVectors:
    if isinstance(model, str | os.PathLike):
        return BilingualVectors.load(model)
    if not isinstance(model, BilingualVectors):
        raise MorphembError(f"The model must be BilingualVectors, from train_bilbowa, and not {type(model).__name__}.")
    return model


def languages_of(model: BilingualVectors) -> tuple[str, str]:
    return model.source.pipeline.lang, model.target.pipeline.lang


def is_file(text: object) -> bool:
    """Whether it is a path that can be read more than once."""
    return isinstance(text, str | os.PathLike) and not is_stream(text)


def open_pairs(
    model: BilingualVectors, source: ParallelInput, target: ParallelInput | None, options: ParallelOptions
) -> ParallelStream:
    """The pairs, whose first batch has been checked."""
    stream = stream_parallel(source, target, options, languages_of(model), "parallel")
    first = next(stream.batches, None)
    if first is None:
        return stream
    check_languages(model, first, "parallel")
    return replace(stream, batches=chain([first], stream.batches))


def checked_batches(
    model: BilingualVectors, source: ParallelInput, target: ParallelInput | None, options: ParallelOptions
) -> Iterator[ParallelLines]:
    """For a job that writes as it reads. Two files are first read to their ends, to refuse unequal ones in time."""
    if is_file(source) and is_file(target) and source != target:
        with hiding_notes():
            deque(open_pairs(model, source, target, options).batches, maxlen=0)
    return open_pairs(model, source, target, options).batches


def check_languages(model: BilingualVectors, lines: ParallelLines, role: str) -> None:
    sides, langs = (model.source, model.target), languages_of(model)
    check_scripts(lines, langs, role, any(side.pipeline.pretokenized for side in sides), model=True)
    foreign = list(map(_is_foreign, sides, lines))
    if all(foreign) and not any(map(_is_foreign, sides, lines[::-1])):
        raise MorphembError(f"The sides look swapped: the model is {langs[0]} to {langs[1]}. Swap the sides.")
    for name, lang, is_foreign in zip(("source", "target"), langs, foreign, strict=True):
        if is_foreign:
            raise MorphembError(
                f"The {role} {name} is not in the language {lang}: it lacks the model's common words. "
                f"The model is {langs[0]} to {langs[1]}; use one that was trained on this text's languages."
            )


def _is_foreign(vectors: Vectors, lines: list[str]) -> bool:
    sample = [line[:_JUDGED_CHARACTERS] for line in lines[:: len(lines) // _JUDGED_LINES + 1] if line.strip()]
    tokens = chain.from_iterable(vectors.pipeline.without_context.tokenize_lines(sample))
    words = [token for token in tokens if len(token) > 1 and token.isalpha()]
    if len(words) < max(_FEWEST_WORDS, _FEWEST_WORDS_A_LINE * len(sample)) or not vectors.counts.any():
        return False
    rows = vectors.vocabulary.rows(words)
    known, counts = np.unique(rows[rows >= 0], return_counts=True)
    overlap = np.minimum(counts / len(words), vectors.counts[known] / vectors.counts.sum()).sum()
    if overlap >= _LEAST_OVERLAP or counts.sum() >= _LEAST_COVERAGE * len(words):
        return False
    if len(vectors) >= _SMALL_VOCABULARY:
        return True
    with suppress(MorphembError):  # the language has no analyser
        analyses = Pipeline(vectors.pipeline.lang).with_lemmas().analyze_words(list(set(words)))
        return 2 * sum(token.analyzed for token in analyses) < len(analyses)
    return False
