from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from morphemb.cli.common import emit, encoding_option, json_option
from morphemb.cli.vector_options import part_option
from morphemb.runtime.progress import note

if TYPE_CHECKING:
    from morphemb.metrics.similarity import Oov
    from morphemb.vectors.vectors import Part


@click.command()
@click.argument("model")
@click.argument("pairs")
@part_option
@click.option(
    "--oov",
    type=click.Choice(["zero", "compose"]),
    default="compose",
    help="Unseen words get a zero vector, or one from their n-grams or lemma where the model can.",
)
@click.option("--columns", metavar="A,B,SCORE", help="The columns to read, by name or by number from 1.")
@click.option("--baseline", metavar="MODEL", help="Test the difference from this model with a paired bootstrap.")
@click.option("--resamples", type=int, default=1000, help="Bootstrap samples.")
@click.option("--seed", type=int, default=1, help="The bootstrap's seed.")
@encoding_option
@json_option
def command(
    model: str,
    pairs: str,
    part: Part,
    oov: Oov,
    columns: str | None,
    baseline: str | None,
    resamples: int,
    seed: int,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Give Spearman's correlation between cosines and the ratings in PAIRS, a table of two words and a score.

    Every pair counts: one with an unknown word has cosine 0. --part applies to MODEL; a baseline is scored whole.

    \b
    Examples:
      morphemb eval similarity model WS353.csv --part lemma
      morphemb eval similarity model WS353.csv --columns EN.1,EN.2,score --baseline other-model
    """
    from morphemb.metrics.similarity import compare_similarity, evaluate_similarity
    from morphemb.metrics.similarity_pairs import read_pairs
    from morphemb.vectors.vectors import Vectors

    vectors = Vectors.load(model)
    data = read_pairs(pairs, vectors.pipeline.lang, None if columns is None else columns.split(","), encoding)
    if data.skipped_lines:
        note(f"Skipped as titles: line {', '.join(map(str, data.skipped_lines))} of {data.name}.")
    note(f"Columns: {', '.join(data.columns)}.")
    score = evaluate_similarity(vectors, data, part=part, oov=oov, resamples=resamples, seed=seed)
    record = score.record()
    lines = [
        f"Spearman   {score.spearman:.3f} (95% interval {score.interval[0]:.3f} to {score.interval[1]:.3f})",
        f"Coverage   {score.coverage:.1%} ({score.covered.sum():,} of {score.pairs:,} pairs)",
    ]
    if baseline is not None:
        other = evaluate_similarity(Vectors.load(baseline), data, oov=oov, resamples=resamples, seed=seed)
        test = compare_similarity(score, other)
        record["baseline"] = {"spearman": other.spearman, "coverage": other.coverage, **asdict(test)}
        lines += [
            f"Baseline   {other.spearman:.3f} (coverage {other.coverage:.1%})",
            f"Difference {test.difference:+.3f} (95% interval {test.interval[0]:+.3f} to {test.interval[1]:+.3f}, "
            f"p = {test.p_value:.3f})",
        ]
    emit(as_json, record, "\n".join([*lines, f"Signature  {score.signature}"]))
