"""The arguments of the translation metrics, in the forms in which Python users hold them."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, cast

import numpy as np

from morphemb.io.lines import read_lines
from morphemb.runtime.arguments import each_item, each_string
from morphemb.runtime.errors import MorphembError

# Sentences, or the Path of a file with one in each line.
Lines = Iterable[str] | os.PathLike[str]
# Several versions of the same sentences, such as sets of references or a system's runs, or just one.
Versions = Iterable[Lines] | Lines
# Sentence numbers from 0, or a truth value for each sentence.
Subset = Iterable[int] | np.ndarray


def each_line(lines: Lines, name: str) -> Iterator[str]:
    if isinstance(lines, os.PathLike):
        return read_lines(lines)
    # A file's name must not be scored as a sentence.
    given = [lines] if isinstance(lines, str) else lines if isinstance(lines, list | tuple) else []
    if given and all(isinstance(line, str) and "." in line and os.path.isfile(line) for line in given):  # noqa: PTH113
        raise MorphembError(f"{name} holds the name of a file, not a sentence. Pass pathlib.Path({given[0]!r}).")
    return each_string(lines, name)


def version_list(versions: Versions, name: str) -> list[list[str]]:
    """A list of lines for each version. Each column of a DataFrame is a version."""
    items: list[Any]
    if isinstance(versions, str | os.PathLike):
        items = [versions]
    elif hasattr(versions, "columns"):
        items = [column for _, column in cast(Any, versions).items()]
    else:
        items = list(each_item(versions, name))
        if any(isinstance(item, str) for item in items):
            items = [items]
    return [list(each_line(item, name)) for item in items]


def sentence_numbers(subset: Subset | None, sentences: int) -> np.ndarray:
    chosen = np.arange(sentences) if subset is None else np.array(list(each_item(subset, "subset")))
    if chosen.dtype == bool and chosen.shape == (sentences,):
        chosen = np.flatnonzero(chosen)
    if not chosen.size:
        raise MorphembError("There is nothing to score: the subset holds no sentence.")
    if chosen.dtype.kind not in "iu" or chosen.ndim != 1 or not 0 <= chosen.min() <= chosen.max() < sentences:
        raise MorphembError(
            f"subset must hold sentence numbers from 0 to {sentences - 1:,}, or a truth value for each."
        )
    return chosen
