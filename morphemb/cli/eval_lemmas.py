"""`morphemb eval lemmas`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from morphemb.cli.common import emit, json_option
from morphemb.cli.input_options import encoding_option
from morphemb.cli.options import SectionedCommand
from morphemb.cli.pipeline_options import like_option, pipeline_options, stored_or_given

if TYPE_CHECKING:
    from morphemb.io.encodings import Encoding
    from morphemb.text.pipeline import Pipeline


@click.command(cls=SectionedCommand)
@click.argument("gold")
@like_option
@click.option("--columns", metavar="WORD,LEMMA[,SEG]", help="A table's columns, by name or by number from 1.")
@click.option("--errors", "error_count", type=click.IntRange(0), default=0, help="Also list the N commonest errors.")
@encoding_option
@json_option
@pipeline_options
def command(
    gold: str,
    pipeline: Pipeline | None,
    like: str | None,
    columns: str | None,
    error_count: int,
    encoding: Encoding,
    as_json: bool,
) -> None:
    """Score the analyser against GOLD: CoNLL-U, or a table with a word and its lemma in each row.

    If the table has a `seg` column, such as و+ال+كتاب, the D3 clitics are scored too.

    \b
    Examples:
      morphemb eval lemmas wikinews.tsv --errors 20
      morphemb eval lemmas cs_pud-ud-test.conllu --lang cs
    """
    from morphemb.metrics.lemmas import evaluate_lemmas

    score = evaluate_lemmas(gold, stored_or_given(like, pipeline), columns=columns, encoding=encoding)
    record = score.record()
    lines = [f"Lemmas     {score.accuracy:.2f}% of {score.tokens:,} tokens"]
    if score.segmentation is not None:
        lines.append(f"D3 clitics {score.segmentation:.2f}%")
    lines += [f"Analysed   {score.coverage:.2f}%", f"Signature  {score.signature}"]
    if error_count:
        errors = [(count, *error) for error, count in score.errors.most_common(error_count)]
        record["errors"] = [dict(zip(("count", "word", "gold", "predicted"), row, strict=True)) for row in errors]
        lines += ["", "count\tword\tgold\tpredicted", *("\t".join(map(str, row)) for row in errors)]
    emit(as_json, record, "\n".join(lines))
