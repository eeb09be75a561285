"""What the commands that query a model share."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, cast

import click

from morphemb.vectors.settings import VectorPart, ViewSettings

if TYPE_CHECKING:
    from morphemb.vectors.vectors import Vectors


def load_view(model: str, view: ViewSettings) -> Vectors:
    # Imports make many objects and no garbage. Searching them for some would take a fifteenth of a short query.
    gc.set_threshold(50_000)
    from morphemb.vectors.vectors import Vectors

    vectors = Vectors.load(model)
    return vectors.lemma_vectors() if view.lemmas else vectors.part(cast(VectorPart, view.part))


def query_batches(words: Sequence[str], lang: str, reading: dict[str, Any]) -> Iterator[list[str]]:
    """The WORD arguments, where - stands for the lines of standard input, which come as they arrive."""
    is_empty = True
    for is_input, group in groupby(words, "-".__eq__):
        for lines in _standard_input(lang, reading) if is_input else [list(group)]:
            # A tab or a line feed in a query would add a column or a row to the output.
            if batch := [line.strip().replace("\t", " ").replace("\n", " ") for line in lines if line.strip()]:
                is_empty = False
                yield batch
    if is_empty:
        raise click.UsageError("Give at least one word.")


def _standard_input(lang: str, reading: dict[str, Any]) -> Iterator[list[str]]:
    # Imported here, since loading the readers takes longer than answering a word does.
    from morphemb.io.reading import read_batches

    # An encoding of None, unlike none at all, makes errors advise --encoding.
    return read_batches("-", lang=lang, **{"encoding": None, **reading})


def report_unknown(vectors: Vectors, word: str) -> None:
    """Say at once why a word has no vector. The command goes on, and fails at its end."""
    click.ClickException(str(vectors.why_unknown(word))).show()
