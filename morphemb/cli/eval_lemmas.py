"""`morphemb eval lemmas`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from morphemb.cli.common import emit, json_option
from morphemb.cli.input_options import encoding_option
from morphemb.cli.options import SectionedCommand, stack
from morphemb.cli.pipeline_options import like_option, pipeline_options, stored_or_given

if TYPE_CHECKING:
    from morphemb.io.encodings import Encoding
    from morphemb.text.pipeline import Pipeline

gold_options = stack(
    click.option("--columns", metavar="WORD,LEMMA[,SEG]", help="A table's columns, by name or by number from 1."),
    click.option("--pos-column", metavar="NAME|NUMBER", help="A table's parts of speech, unless they are headed pos."),
    encoding_option,
)


@click.command(cls=SectionedCommand)
@click.argument("gold")
@like_option
@gold_options
@click.option("--raw", is_flag=True, help="Start from each sentence's text, so that tokenising counts too.")
@click.option("--errors", "error_count", type=click.IntRange(0), default=0, help="Also list the N commonest errors.")
@json_option
@pipeline_options
def command(
    gold: str,
    pipeline: Pipeline | None,
    like: str | None,
    columns: str | None,
    pos_column: str | None,
    raw: bool,
    error_count: int,
    encoding: Encoding,
    as_json: bool,
) -> None:
    """Score the analyser against GOLD: CoNLL-U, or a table with a word and its lemma in each row.

    Parts of speech and features are scored if both have them. If the table has a `seg` column, such as و+ال+كتاب,
    the D3 clitics are scored too.

    \b
    Examples:
      morphemb eval lemmas wikinews.tsv --errors 20
      morphemb eval lemmas cs_pud-ud-test.conllu --lang cs --raw
    """
    from morphemb.metrics.lemmas import evaluate_lemmas

    score = evaluate_lemmas(
        gold, stored_or_given(like, pipeline), columns=columns, pos_column=pos_column, raw=raw, encoding=encoding
    )
    record = score.record()
    lines = [f"Lemmas     {score.accuracy:.2f}% of {score.tokens:,} tokens"]
    others = {"POS": score.pos, "Features": score.features, "D3 clitics": score.segmentation}
    lines += [f"{name:<10} {value:.2f}%" for name, value in others.items() if value is not None]
    if score.tokenization is not None:
        lines.append(f"Tokens     {score.tokenization:.2f} F1")
    lines += [f"Analysed   {score.coverage:.2f}%", f"Signature  {score.signature}"]
    if error_count:
        errors = [(count, *error) for error, count in score.errors.most_common(error_count)]
        record["errors"] = [dict(zip(("count", "word", "gold", "predicted"), row, strict=True)) for row in errors]
        lines += ["", "count\tword\tgold\tpredicted", *("\t".join(map(str, row)) for row in errors)]
    emit(as_json, record, "\n".join(lines))
