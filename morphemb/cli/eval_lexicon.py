"""`morphemb eval lexicon`."""

import click

from morphemb.cli.common import emit, json_option
from morphemb.cli.input_options import encoding_option
from morphemb.cli.options import SectionedCommand, section, setting_options
from morphemb.io.encodings import Encoding
from morphemb.metrics.settings import DrawSettings
from morphemb.runtime.settings import sort_settings
from morphemb.vectors.settings import LexiconSettings


@click.command(cls=SectionedCommand)
@click.argument("model")
@click.argument("dictionary")
@click.option("--reverse", is_flag=True, help="Translate the dictionary's target words into its source words.")
@click.option("--columns", metavar="SOURCE,TARGET", help="The columns to read, by name or by number from 1.")
@setting_options(LexiconSettings, "retrieval")
@encoding_option
@json_option
@section(
    "The paper's protocol",
    click.option(
        "--protocol",
        type=click.Choice(["all", "paper"]),
        default="all",
        help="paper adds random draws from the most frequent words, with their mean and deviations.",
    ),
    setting_options(DrawSettings),
)
def command(
    model: str,
    dictionary: str,
    reverse: bool,
    columns: str | None,
    retrieval: str | None,
    protocol: str,
    encoding: Encoding,
    as_json: bool,
    **draws: int | None,
) -> None:
    """Give the precision at 1, 3 and 5 of bilingual vectors on DICTIONARY, a table of words and translations.

    A word may have several rows, and is right if any of its translations is found among the whole target vocabulary.
    A word with no vector counts as wrong.

    \b
    Example:
      morphemb eval lexicon model ar-en.5000-6500.txt --protocol paper
    """
    from morphemb.metrics.lexicon import evaluate_lexicon
    from morphemb.vectors.bilingual import BilingualVectors

    vectors = BilingualVectors.load(model)
    score = evaluate_lexicon(
        vectors, dictionary, reverse=reverse, retrieval=retrieval, columns=columns, encoding=encoding
    )
    record = score.record()
    lines = [f"P@{rank}        {value:.1f}%" for rank, value in score.precision.items()]
    lines.append(f"Coverage   {score.coverage:.1%} ({score.covered.sum():,} of {score.words:,} words)")
    if score.dropped_entries:
        lines.append(f"Dropped    {score.dropped_entries:,} rows, of which preprocessing leaves nothing on a side")
    if protocol == "paper":
        record["draws"] = score.draws(**sort_settings(draws, DrawSettings)[0])
        lines += [
            "Draws P@{}  mean {mean:.2f}, SSD {ssd:.2f}, PSD {psd:.2f}".format(rank, **figures)
            for rank, figures in record["draws"].items()
        ]
    emit(as_json, record, "\n".join([*lines, f"Signature  {score.signature}"]))
