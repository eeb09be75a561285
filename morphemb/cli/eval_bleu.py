"""`morphemb eval bleu`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from morphemb.cli.common import emit, json_option
from morphemb.cli.input_options import line_options
from morphemb.cli.options import SectionedCommand, section, setting_options
from morphemb.cli.pipeline_options import source_pipeline_options
from morphemb.io.options import FileOptions, ParallelOptions
from morphemb.metrics.settings import BleuSettings, SentenceSettings, SignificanceSettings
from morphemb.runtime.settings import sort_settings

if TYPE_CHECKING:
    from morphemb.metrics.bleu import Comparison
    from morphemb.metrics.sentence_gains import Gain
    from morphemb.metrics.translations import TranslationScores
    from morphemb.text.pipeline import Pipeline

_RAREST_WORDS_SHOWN = 3


@click.command(cls=SectionedCommand)
@click.argument("reference", metavar="REF")
@click.argument("hypotheses", metavar="HYP...", nargs=-1, required=True)
@click.option("--ref", "more_references", metavar="FILE", multiple=True, help="A further set of references.")
@setting_options(BleuSettings)
@json_option
@section("Significance", setting_options(SignificanceSettings))
@section(
    "Rare variants and gains",
    setting_options(SentenceSettings),
    click.option("--source", metavar="FILE", help="The test set's source side."),
    click.option("--train-source", metavar="FILE", help="The training source, to count words and lemmas in."),
    setting_options(ParallelOptions, "source_column"),
)
@source_pipeline_options
@line_options
def command(
    reference: str,
    hypotheses: tuple[str, ...],
    more_references: tuple[str, ...],
    source: str | None,
    train_source: str | None,
    source_column: str | None,
    source_pipeline: "Pipeline | None",
    as_json: bool,
    **options: Any,
) -> None:
    """Score translations with BLEU and chrF, and test each system against the first.

    A HYP is one file, or a system's runs as NAME=FILE,FILE,... The --src options describe --source and
    --train-source.

    \b
    Examples:
      morphemb eval bleu test.en output.en
      morphemb eval bleu test.en random=r1.en,r2.en,r3.en morph=m1.en,m2.en,m3.en
      morphemb eval bleu test.en r1.en m1.en --source test.ar --train-source train.ar --rare-variants --gains 5
    """
    from morphemb.metrics.bleu import Bleu
    from morphemb.metrics.translations import score_files

    bleu, significance, choice, reading = sort_settings(
        options, Bleu, SignificanceSettings, SentenceSettings, FileOptions
    )
    scores = score_files(
        [reference, *more_references],
        _system_files(hypotheses),
        Bleu(**bleu),
        SignificanceSettings(**significance),
        SentenceSettings(**choice),
        source=source,
        train_source=train_source,
        pipeline=source_pipeline,
        source_column=source_column,
        **reading,
    )
    lines = [f"Rare variants: {len(scores.lines):,} of {scores.sentences:,} sentences"] if scores.lines else []
    lines += _table(scores.comparison)
    for name, gains in scores.gains.items():
        lines += ["", f"Largest gains of {name} over {scores.comparison.systems[0].name}:{' none' * (not gains)}"]
        lines += [line for gain in gains for line in _gain_lines(gain, scores)]
    emit(as_json, scores.record(), "\n".join(lines))


def _system_files(hypotheses: tuple[str, ...]) -> dict[str, list[str]]:
    systems: dict[str, list[str]] = {}
    for given in hypotheses:
        name, files = given, [given]
        if not Path(given).exists():
            label, equals, rest = given.partition("=")
            name, files = (label, rest.split(",")) if equals else (given, given.split(","))
        if not all(files):
            raise click.UsageError(
                f"{given!r} lacks a file name. Write a system's runs as NAME=FILE,FILE with no spaces."
            )
        systems[f"{name} ({len(systems) + 1})" if name in systems else name] = files
    return systems


def _table(comparison: "Comparison") -> list[str]:
    def mean(value: float, deviation: float | None) -> str:
        return f"{value:.2f}" if deviation is None else f"{value:.2f} ± {deviation:.2f}"

    rows = [["system", "runs", "BLEU", "95% interval", "p", "chrF", "p"]]
    for system in comparison.systems:
        bleu_p, chrf_p = ("-" if p is None else f"{p:.4f}" for p in (system.p_value, system.chrf_p_value))
        interval = "{:.2f} to {:.2f}".format(*system.bleu_interval)
        bleu, chrf = mean(system.bleu, system.bleu_deviation), mean(system.chrf, system.chrf_deviation)
        rows.append([system.name, str(len(system.bleu_runs)), bleu, interval, bleu_p, chrf, chrf_p])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return [*lines, f"BLEU: {comparison.signatures['bleu']}", f"chrF: {comparison.signatures['chrf']}"]


def _gain_lines(gain: "Gain", scores: "TranslationScores") -> list[str]:
    from morphemb.metrics.rare_variants import rarest_words

    source = scores.sources[gain.line - 1] if scores.sources else ""
    rows = [("source", source)] if source else []
    rows += [("buckwalter", scores.in_ascii(source))] if scores.in_ascii(source) != source else []
    rows += [("reference", gain.reference), ("baseline", gain.baseline), ("translation", gain.translation)]
    for word in rarest_words(scores.words[gain.line - 1] if scores.words else [], _RAREST_WORDS_SHOWN):
        counts = f"word {word.word_count:,}, lemma {scores.in_ascii(word.lemma)} {word.lemma_count:,}"
        rows.append(("in training", f"{scores.in_ascii(word.word)}: {counts}  {word.word}"))
    heading = f"Line {gain.line:,}: sentence BLEU {gain.baseline_bleu:.1f} to {gain.bleu:.1f}"
    return ["", heading, *(f"  {label:<12} {value}" for label, value in rows)]
