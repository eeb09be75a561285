"""`morphemb corpus`, and the options of every command that reads running text."""

from typing import TYPE_CHECKING, Any

import click

from morphemb.cli.common import emit, encoding_option, force_option, json_option, threads_option
from morphemb.cli.options import stack
from morphemb.cli.pipeline_options import pipeline_options
from morphemb.io.formats import INPUT_FORMATS

if TYPE_CHECKING:
    from morphemb.text.pipeline import Pipeline


# `open_corpus` takes these as keywords.
input_options = stack(
    encoding_option,
    click.option(
        "--input-format",
        type=click.Choice(INPUT_FORMATS),
        default="auto",
        help="auto tells them apart by a file's first lines.",
    ),
    click.option(
        "--tag",
        metavar="COLUMN",
        help="In CoNLL-U or .mada input, what stands in for the lemma, such as pos or root.  [default: lemma]",
    ),
    click.option("--from-buckwalter", is_flag=True, help="The input is in Buckwalter transliteration."),
)


@click.command()
@click.argument("text", nargs=-1, required=True)
@click.option("-o", "--output", metavar="CORPUS", required=True, help="The folder to write.")
@click.option(
    "--lemmas/--no-lemmas",
    default=None,
    help="Store each token's lemma, which morph needs.  [default: where the language has an analyser]",
)
@pipeline_options
@input_options
@threads_option
@force_option
@json_option
def command(
    text: tuple[str, ...], output: str, lemmas: bool | None, pipeline: "Pipeline | None", as_json: bool, **options: Any
) -> None:
    """Analyse and encode TEXT once, to train on it many times.

    TEXT is files (plain, .gz, .bz2 or .xz), folders of them, other corpora, or - for standard input.

    \b
    Example:
      morphemb corpus wiki.txt.xz news.txt -o corpus
      morphemb train morph corpus -o model
    """
    from morphemb.corpus.build import build_corpus
    from morphemb.corpus.statistics import describe_corpus

    if lemmas is False and pipeline is not None and pipeline.has_lemmas and pipeline.scheme == "D0":
        raise click.UsageError("--no-lemmas and --analyzer contradict each other.")
    corpus = build_corpus(text, output, pipeline, lemmas=lemmas, progress=True, **options)
    figures = describe_corpus(corpus)
    lemma_types = f"{figures['lemma_types']:,} lemmas" if corpus.pipeline.has_lemmas else "no lemmas"
    summary = f"{figures['sentences']:,} sentences, {figures['tokens']:,} tokens, {figures['types']:,} types"
    emit(as_json, {"output": output, **figures}, f"{output}: {summary}, {lemma_types}")
