"""Options of the commands that read a model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from morphemb.runtime.progress import note

if TYPE_CHECKING:
    from morphemb.vectors.vectors import Part, Vectors

# The library's own list is not imported, since that would load NumPy for --help.
format_choice = click.Choice(["vec", "word2vec-bin", "glove", "fasttext-bin"])
part_option = click.option(
    "--part", type=click.Choice(["word", "lemma", "both"]), default="both", help="Which part of morph vectors to use."
)
retrieval_option = click.option(
    "--retrieval",
    type=click.Choice(["cosine", "csls", "csls-frequency"]),
    help="How translations are ranked.  [default: as the model's preset says]",
)
lemmas_option = click.option("--lemmas", is_flag=True, help="Use the model's table of lemmas in place of its words.")


def load_view(model: str, part: Part, lemmas: bool) -> Vectors:
    from morphemb.vectors.vectors import Vectors

    if lemmas and part != "both":
        raise click.UsageError("Give --lemmas or --part, not both.")
    vectors = Vectors.load(model)
    return vectors.lemma_vectors() if lemmas else vectors.part(part)


def typed_words(words: Sequence[str]) -> list[str]:
    """The WORD arguments, where - stands for the lines of standard input."""
    from morphemb.io.lines import read_lines

    typed = [line.strip() for word in words for line in (read_lines("-") if word == "-" else [word])]
    if not any(typed):
        raise click.UsageError("Give at least one word.")
    return list(filter(None, typed))


def report_unknown(vectors: Vectors, unknown: Sequence[str]) -> None:
    """Say why each word has no vector, and fail if there is any."""
    for word in unknown[:-1]:
        note(str(vectors.why_unknown(word)))
    if unknown:
        raise vectors.why_unknown(unknown[-1])
