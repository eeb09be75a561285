from typing import Any

import click

from morphemb.cli.common import command_inputs, emit, force_option, json_option
from morphemb.cli.input_options import line_options
from morphemb.cli.options import SectionedCommand, setting_options
from morphemb.cli.vector_options import load_view
from morphemb.io.options import FileOptions
from morphemb.runtime.progress import note
from morphemb.runtime.settings import sort_settings
from morphemb.vectors.settings import ExportSettings, ViewSettings


@click.command(cls=SectionedCommand)
@click.argument("model")
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="FILE",
    help="The file to write; .gz, .bz2 or .xz compresses. For sentence-transformers, a folder.",
)
@setting_options(ExportSettings)
@click.option(
    "--spellings-from", multiple=True, metavar="TEXT", help="Also add each spelling that this raw text has for a word."
)
@setting_options(ViewSettings)
@force_option
@json_option
@line_options
def command(
    model: str, output: str, spellings_from: tuple[str, ...], force: bool, as_json: bool, **options: Any
) -> None:
    """Write vectors in another tool's format: word2vec text (vec) or binary, GloVe, fastText .bin, or a model for
    sentence-transformers.

    A file holds the model's normalised words. Give --spellings for tools that will look up raw text, such as gensim
    and spaCy. A model for sentence-transformers normalises text itself.

    \b
    Examples:
      morphemb export model -o model.vec --spellings
      morphemb export model -o model.bin --format fasttext-bin
      morphemb export model -o static-model --format sentence-transformers
      morphemb export model -o lemmas.vec --lemmas
    """
    from morphemb.runtime.outputs import claim_output
    from morphemb.vectors.exporting import default_format
    from morphemb.vectors.formats.fasttext_binary import keeps_ngrams

    export, viewing, reading = sort_settings(options, ExportSettings, ViewSettings, FileOptions)
    format, view = export.pop("format", None) or default_format(output), ViewSettings(**viewing)
    is_folder = format == "sentence-transformers"
    with claim_output(output, force, kind=format if is_folder else None, inputs=command_inputs()):
        vectors = load_view(model, view)
        words = vectors.export(output, format, force, spellings_from=spellings_from or None, **export, **reading)
    if not is_folder and not view.lemmas:
        composes = vectors.ngrams is not None or vectors.lemmas is not None
        if composes and not (format == "fasttext-bin" and keeps_ngrams(vectors)):
            note("The file has the vocabulary's vectors only, so other tools cannot compose unseen words from it.")
        if not (export.get("spellings") or spellings_from) and vectors.vocabulary.differing_spellings:
            note("The file has normalised words only. Add --spellings if the other tool will look up raw text.")
        elif export.get("spellings") and not spellings_from and not vectors.vocabulary.differing_spellings:
            note("This model records no spellings, so few were added. Give some raw text with --spellings-from.")
    dim = vectors.dim + is_folder * ExportSettings(**export).hashed_dim
    record = {"output": output, "format": format, "words": words, "dim": dim}
    emit(as_json, record, f"Wrote {words:,} words of {dim} dimensions to {output} ({format}).")
