"""`morphemb eval alignment`."""

import click

from morphemb.cli.common import emit, json_option
from morphemb.cli.input_options import encoding_option
from morphemb.io.encodings import Encoding


@click.command()
@click.argument("gold")
@click.argument("links")
@click.option("--one-based", is_flag=True, help="GOLD counts tokens from 1.")
@encoding_option
@json_option
def command(gold: str, links: str, one_based: bool, encoding: Encoding, as_json: bool) -> None:
    """Give the alignment error rate, precision and recall of LINKS, which has a line such as 0-0 1-2 for each pair.

    GOLD has such lines too, with possible links written as 3?4, or is a table with a column of them. If two of its
    columns have names that end in "annotated", a link counts only if they list both of its ends.

    \b
    Example:
      morphemb align model gold.tsv --pretokenized | morphemb eval alignment gold.tsv -
    """
    from morphemb.metrics.alignment import evaluate_alignment

    score = evaluate_alignment(gold, links, one_based=one_based, encoding=encoding)
    lines = [
        f"Error rate {score.aer:.1f}% on {score.pairs:,} pairs",
        f"Precision  {score.precision:.1f}% of {score.links:,} links",
        f"Recall     {score.recall:.1f}% of {score.sure:,} sure links",
        f"Signature  {score.signature}",
    ]
    emit(as_json, score.record(), "\n".join(lines))
