"""Options of the commands that read a model."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from morphemb.vectors.vectors import Part, Vectors

# The library's own list is not imported, since that would load NumPy for --help.
format_choice = click.Choice(["vec", "word2vec-bin", "glove", "fasttext-bin"])
part_option = click.option(
    "--part", type=click.Choice(["word", "lemma", "both"]), default="both", help="Which part of morph vectors to use."
)
lemmas_option = click.option("--lemmas", is_flag=True, help="Use the model's table of lemmas in place of its words.")


def load_view(model: str, part: Part, lemmas: bool) -> Vectors:
    from morphemb.vectors.vectors import Vectors

    if lemmas and part != "both":
        raise click.UsageError("Give --lemmas or --part, not both.")
    vectors = Vectors.load(model)
    return vectors.lemma_vectors() if lemmas else vectors.part(part)
