"""`morphemb eval similarity`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from morphemb.cli.common import emit, json_option
from morphemb.cli.input_options import encoding_option
from morphemb.cli.options import SectionedCommand, section, setting_options
from morphemb.io.encodings import Encoding
from morphemb.metrics.settings import SimilaritySettings
from morphemb.runtime.progress import note
from morphemb.runtime.settings import sort_settings
from morphemb.vectors.settings import ViewSettings

if TYPE_CHECKING:
    from morphemb.metrics.similarity import SimilarityScore


@click.command(cls=SectionedCommand)
@click.argument("model")
@click.argument("pairs")
@setting_options(ViewSettings, "part")
@setting_options(SimilaritySettings, "oov")
@click.option("--columns", metavar="A,B,SCORE", help="The columns to read, by name or by number from 1.")
@click.option("--baseline", metavar="MODEL", help="Test the difference from this model with a paired bootstrap.")
@encoding_option
@json_option
@section("The bootstrap", setting_options(SimilaritySettings, "resamples", "seed"))
def command(
    model: str,
    pairs: str,
    columns: str | None,
    baseline: str | None,
    encoding: Encoding,
    as_json: bool,
    **options: Any,
) -> None:
    """Give Spearman's correlation between cosines and the ratings in PAIRS, a table of two words and a score.

    Every pair counts: one with an unknown word has cosine 0. --part applies to MODEL; a baseline is scored whole.

    \b
    Examples:
      morphemb eval similarity model WS353.csv --part lemma
      morphemb eval similarity model WS353.csv --columns EN.1,EN.2,score --baseline other-model
    """
    from morphemb.metrics.similarity import evaluate_similarity
    from morphemb.metrics.similarity_pairs import read_pairs
    from morphemb.vectors.vectors import Vectors

    vectors, [settings, view] = Vectors.load(model), sort_settings(options, SimilaritySettings, ViewSettings)
    data = read_pairs(pairs, vectors.pipeline.lang, columns, encoding)
    note(f"Columns: {', '.join(data.columns)}.")
    score = evaluate_similarity(vectors, data, **view, **settings)
    other = None if baseline is None else evaluate_similarity(Vectors.load(baseline), data, **settings)
    emit(as_json, *report_similarity(score, other))


def report_similarity(score: "SimilarityScore", other: "SimilarityScore | None") -> tuple[dict[str, Any], str]:
    """A score, and its difference from a baseline's, for --json and as text."""
    from morphemb.metrics.similarity import compare_similarity

    record = score.record()
    lines = [
        f"Spearman   {score.spearman:.3f} (95% interval {score.interval[0]:.3f} to {score.interval[1]:.3f})",
        f"Coverage   {score.coverage:.1%} ({score.covered.sum():,} of {score.pairs:,} pairs)",
    ]
    if other is not None:
        test = compare_similarity(score, other)
        record["baseline"] = {"spearman": other.spearman, "coverage": other.coverage, **asdict(test)}
        lines += [
            f"Baseline   {other.spearman:.3f} (coverage {other.coverage:.1%})",
            f"Difference {test.difference:+.3f} (95% interval {test.interval[0]:+.3f} to {test.interval[1]:+.3f}, "
            f"p = {test.p_value:.3f})",
        ]
    return record, "\n".join([*lines, f"Signature  {score.signature}"])
