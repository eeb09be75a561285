import click

from morphemb.cli import LazyGroup


@click.group(
    cls=LazyGroup,
    modules={
        "similarity": ("eval_similarity", "Correlate cosines with people's similarity ratings."),
        "analogy": ("eval_analogy", "Score answers to word analogies."),
        "sts": ("eval_sts", "Correlate sentence vectors' cosines with people's ratings."),
        "lexicon": ("eval_lexicon", "Score word translations against a dictionary."),
        "alignment": ("eval_alignment", "Score word alignments against gold links."),
        "bleu": ("eval_bleu", "Score translations with BLEU and chrF, and test differences."),
        "lemmas": ("eval_lemmas", "Score lemmas and clitics against gold text."),
    },
)
def command() -> None:
    """Score vectors, lemmas or translations.

    \b
    Example:
      morphemb eval similarity model WS353.csv
    """
