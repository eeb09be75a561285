"""`morphemb eval sts`."""

from typing import Any

import click

from morphemb.cli.common import emit, json_option
from morphemb.cli.eval_similarity import report_similarity
from morphemb.cli.input_options import encoding_option
from morphemb.cli.options import SectionedCommand, section, setting_options
from morphemb.io.encodings import Encoding
from morphemb.metrics.settings import SimilaritySettings
from morphemb.runtime.progress import note
from morphemb.runtime.settings import sort_settings
from morphemb.vectors.sentence_settings import PoolingSettings


@click.command(cls=SectionedCommand)
@click.argument("model")
@click.argument("pairs")
@setting_options(PoolingSettings)
@click.option("--columns", metavar="A,B,SCORE", help="The columns to read, by name or by number from 1.")
@click.option("--baseline", metavar="MODEL", help="Test the difference from this model with a paired bootstrap.")
@encoding_option
@json_option
@section("The bootstrap", setting_options(SimilaritySettings, "resamples", "seed"))
def command(
    model: str, pairs: str, columns: str | None, baseline: str | None, encoding: Encoding, as_json: bool, **options: Any
) -> None:
    """Give Spearman's correlation between cosines and the ratings in PAIRS, a table of two sentences and a score.

    With a model from `train bilbowa`, the two sentences may be in different languages.

    \b
    Examples:
      morphemb eval sts model sts17-ar-ar.tsv
      morphemb eval sts model sts-test.csv --columns 6,7,5 --method sif
    """
    from morphemb.metrics.sts import evaluate_sts
    from morphemb.vectors.bilingual import load

    pooling, settings = sort_settings(options, PoolingSettings, SimilaritySettings)
    score = evaluate_sts(load(model), pairs, columns=columns, encoding=encoding, **pooling, **settings)
    note(f"Columns: {', '.join(score.data.columns)}.")
    other = None if baseline is None else evaluate_sts(load(baseline), score.data, **pooling, **settings)
    emit(as_json, *report_similarity(score, other))
