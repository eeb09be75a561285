from __future__ import annotations

from typing import TYPE_CHECKING

import click

from morphemb.cli.common import emit, force_option, json_option
from morphemb.cli.vector_options import format_choice, lemmas_option, load_view, part_option
from morphemb.runtime.progress import note

if TYPE_CHECKING:
    from morphemb.vectors.settings import FileFormat
    from morphemb.vectors.vectors import Part


@click.command()
@click.argument("model")
@click.option("-o", "--output", required=True, metavar="FILE", help="The file to write; .gz, .bz2 or .xz compresses.")
@click.option("--format", "file_format", type=format_choice, help="[default: vec; a name ending in .bin needs this]")
@part_option
@lemmas_option
@force_option
@json_option
def command(
    model: str, output: str, file_format: FileFormat | None, part: Part, lemmas: bool, force: bool, as_json: bool
) -> None:
    """Write vectors in another tool's format: word2vec text (vec) or binary, GloVe, or fastText .bin.

    The file holds the words as the model spells them, after its preprocessing. `morphemb preprocess` gives other text
    the same form.

    \b
    Examples:
      morphemb export model -o model.vec
      morphemb export model -o model.bin --format fasttext-bin
      morphemb export model -o lemmas.vec --lemmas
    """
    from morphemb.vectors.exporting import default_format
    from morphemb.vectors.formats.fasttext_binary import keeps_ngrams

    file_format = file_format or default_format(output)
    vectors = load_view(model, part, lemmas)
    vectors.export(output, file_format, force)
    composes = vectors.ngrams is not None or vectors.lemmas is not None
    if composes and not lemmas and not (file_format == "fasttext-bin" and keeps_ngrams(vectors)):
        note("The file has the vocabulary's vectors only, so other tools cannot compose unseen words from it.")
    record = {"output": output, "format": file_format, "words": len(vectors), "dim": vectors.dim}
    emit(as_json, record, f"Wrote {len(vectors):,} words of {vectors.dim} dimensions to {output} ({file_format}).")
