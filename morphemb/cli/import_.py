from typing import Any

import click

from morphemb.cli.common import command_inputs, emit, force_option, json_option
from morphemb.cli.input_options import encoding_option
from morphemb.cli.options import SectionedCommand, setting_options
from morphemb.cli.pipeline_options import pipeline_options, typed_settings
from morphemb.runtime.progress import note
from morphemb.vectors.settings import ImportSettings


@click.command(cls=SectionedCommand)
@click.argument("file")
@click.option("-o", "--output", required=True, metavar="MODEL", help="The folder to write.")
@setting_options(ImportSettings)
@encoding_option
@pipeline_options
@force_option
@json_option
def command(file: str, output: str, force: bool, as_json: bool, **options: Any) -> None:
    """Read word2vec text or binary, GloVe or fastText .bin, plain or compressed, into a model.

    Words are always found as the file spells them. With none of the preprocessing options, queries are
    taken as they are typed; with any of them, other spellings go through that preprocessing.

    \b
    Examples:
      morphemb import cc.ar.300.bin.gz -o model
      morphemb import wiki.ar.vec -o model --normalize full --limit 200000
    """
    from morphemb.runtime.outputs import claim_output
    from morphemb.vectors.folder import KIND
    from morphemb.vectors.importing import import_vectors

    # The Pipeline is made again from the typed settings, once the words have told their language.
    given = {name: value for name, value in options.items() if value is not None and name != "pipeline"}
    with claim_output(output, force, kind=KIND, inputs=command_inputs()):
        vectors = import_vectors(file, **given, **typed_settings())
        vectors.save(output, force)
    if repeated := vectors.settings.get("repeated_words"):
        note(f"{repeated:,} rows repeat an earlier word; each word keeps its first vector.")
    found = vectors.settings["format"]
    record = {"output": output, "format": found, "words": len(vectors), "dim": vectors.dim}
    emit(as_json, record, f"Read {len(vectors):,} words of {vectors.dim} dimensions ({found}) into {output}.")
