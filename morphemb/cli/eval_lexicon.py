import click

from morphemb.cli.common import emit, encoding_option, json_option
from morphemb.cli.vector_options import retrieval_option


@click.command()
@click.argument("model")
@click.argument("dictionary")
@click.option("--reverse", is_flag=True, help="Translate the dictionary's second column into its first.")
@retrieval_option
@click.option(
    "--protocol",
    type=click.Choice(["all", "paper"]),
    default="all",
    help="paper adds random draws from the most frequent words, with their mean and deviations.",
)
@click.option("--top", type=click.IntRange(min=1), default=3000, help="The frequent words that are drawn from.")
@click.option("--draws", default=10, help="Draws to make.")
@click.option("--draw-size", default=500, help="Words in a draw.")
@click.option("--seed", default=1, help="The draws' seed.")
@encoding_option
@json_option
def command(
    model: str,
    dictionary: str,
    reverse: bool,
    retrieval: str | None,
    protocol: str,
    top: int,
    draws: int,
    draw_size: int,
    seed: int,
    encoding: str | None,
    as_json: bool,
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
    score = evaluate_lexicon(vectors, dictionary, reverse=reverse, retrieval=retrieval, encoding=encoding)
    record = score.record()
    lines = [f"P@{rank}        {value:.1f}%" for rank, value in score.precision.items()]
    lines.append(f"Coverage   {score.coverage:.1%} ({score.covered.sum():,} of {score.words:,} words)")
    if score.dropped_entries:
        lines.append(f"Dropped    {score.dropped_entries:,} entries, of which preprocessing leaves nothing on a side")
    if protocol == "paper":
        record["draws"] = score.draws(top, draws, draw_size, seed)
        lines += [
            "Draws P@{}  mean {mean:.2f}, SSD {ssd:.2f}, PSD {psd:.2f}".format(rank, **figures)
            for rank, figures in record["draws"].items()
        ]
    emit(as_json, record, "\n".join([*lines, f"Signature  {score.signature}"]))
