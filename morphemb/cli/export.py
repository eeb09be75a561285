from typing import Any

import click

from morphemb.cli.common import command_inputs, emit, force_option, json_option
from morphemb.cli.options import setting_options
from morphemb.cli.vector_options import load_view
from morphemb.runtime.progress import note
from morphemb.runtime.settings import sort_settings
from morphemb.vectors.settings import ExportSettings, FileFormat, ViewSettings


@click.command()
@click.argument("model")
@click.option("-o", "--output", required=True, metavar="FILE", help="The file to write; .gz, .bz2 or .xz compresses.")
@setting_options(ExportSettings)
@setting_options(ViewSettings)
@force_option
@json_option
def command(model: str, output: str, format: FileFormat | None, force: bool, as_json: bool, **options: Any) -> None:
    """Write vectors in another tool's format: word2vec text (vec) or binary, GloVe, or fastText .bin.

    The file holds the words as the model spells them, after its preprocessing. `morphemb preprocess` gives other text
    the same form.

    \b
    Examples:
      morphemb export model -o model.vec
      morphemb export model -o model.bin --format fasttext-bin
      morphemb export model -o lemmas.vec --lemmas
    """
    from morphemb.runtime.outputs import claim_output
    from morphemb.vectors.exporting import default_format
    from morphemb.vectors.formats.fasttext_binary import keeps_ngrams

    format, view = format or default_format(output), ViewSettings(**sort_settings(options, ViewSettings)[0])
    with claim_output(output, force, inputs=command_inputs()):
        vectors = load_view(model, view)
        vectors.export(output, format, force)
    composes = vectors.ngrams is not None or vectors.lemmas is not None
    if composes and not view.lemmas and not (format == "fasttext-bin" and keeps_ngrams(vectors)):
        note("The file has the vocabulary's vectors only, so other tools cannot compose unseen words from it.")
    record = {"output": output, "format": format, "words": len(vectors), "dim": vectors.dim}
    emit(as_json, record, f"Wrote {len(vectors):,} words of {vectors.dim} dimensions to {output} ({format}).")
