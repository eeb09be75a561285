from __future__ import annotations

from typing import TYPE_CHECKING

import click

from morphemb.cli.common import emit, encoding_option, force_option, json_option
from morphemb.cli.pipeline_options import pipeline_options
from morphemb.cli.vector_options import format_choice
from morphemb.runtime.progress import note

if TYPE_CHECKING:
    from morphemb.text.pipeline import Pipeline
    from morphemb.vectors.settings import FileFormat, UnicodeErrors


@click.command()
@click.argument("file")
@click.option("-o", "--output", required=True, metavar="MODEL", help="The folder to write.")
@click.option("--format", "file_format", type=format_choice, help="[default: told from the content]")
@click.option("--limit", type=int, metavar="N", help="Keep only the file's first N words.")
@encoding_option
@click.option(
    "--unicode-errors",
    type=click.Choice(["strict", "replace"]),
    default="strict",
    help="What to do with words that were cut in the middle of a character.",
)
@pipeline_options
@force_option
@json_option
def command(
    file: str,
    output: str,
    file_format: FileFormat | None,
    limit: int | None,
    encoding: str | None,
    unicode_errors: UnicodeErrors,
    pipeline: Pipeline | None,
    force: bool,
    as_json: bool,
) -> None:
    """Read word2vec text or binary, GloVe or fastText .bin, plain or compressed, into a model.

    Words are always found as the file spells them. With none of the options from --lang to --stop-words, queries are
    taken as they are typed; with any of them, other spellings go through that preprocessing.

    \b
    Examples:
      morphemb import cc.ar.300.bin.gz -o model
      morphemb import wiki.ar.vec -o model --normalize full --limit 200000
    """
    from morphemb.runtime.storage import check_output
    from morphemb.vectors.importing import import_vectors

    check_output(output, force, folder=True)
    vectors = import_vectors(
        file, file_format, pipeline=pipeline, limit=limit, encoding=encoding, unicode_errors=unicode_errors
    )
    vectors.save(output, force)
    if repeated := vectors.settings.get("repeated_words"):
        note(f"{repeated:,} rows repeat an earlier word; each word keeps its first vector.")
    record = {"output": output, "format": vectors.settings["format"], "words": len(vectors), "dim": vectors.dim}
    emit(
        as_json, record, f"Read {len(vectors):,} words of {vectors.dim} dimensions ({record['format']}) into {output}."
    )
