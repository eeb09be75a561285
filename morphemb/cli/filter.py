"""`morphemb filter`."""

from typing import Any

import click

from morphemb.bitext.settings import FilterSettings
from morphemb.cli.common import emit, force_option, json_option, output_streams, outputs_option, threads_option
from morphemb.cli.input_options import parallel_options
from morphemb.cli.options import SectionedCommand, setting_options
from morphemb.io.options import ParallelOptions
from morphemb.runtime.progress import note
from morphemb.runtime.settings import sort_settings


@click.command(cls=SectionedCommand)
@click.argument("model")
@click.argument("source", metavar="SRC")
@click.argument("target", metavar="[TGT]", required=False)
@outputs_option
@click.option("--dropped", "report", metavar="TSV", help="Also list the dropped pairs here, with numbers and reasons.")
@setting_options(FilterSettings)
@threads_option
@force_option
@json_option
@parallel_options
def command(
    model: str,
    source: str,
    target: str | None,
    outputs: tuple[str, ...],
    report: str | None,
    threads: int | None,
    force: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Drop the misaligned, truncated, untranslated, repeated and empty pairs of parallel text, and count each kind.

    The text is two files, or one table or TMX file. Each -o gets its input without those pairs, and otherwise as it
    was. The model may have been trained on this very text.

    \b
    Examples:
      morphemb filter model noisy.ar noisy.en -o clean.ar -o clean.en
      morphemb filter model memory.tmx -o clean.tmx --dropped dropped.tsv
    """
    from morphemb.bitext.filtered_files import filter_files

    outputs = outputs or ("-",)
    prints_text = "-" in (*outputs, report)
    if as_json and prints_text:
        raise click.UsageError("--json prints the counts, so give the pairs a file with -o.")
    given, reading = sort_settings(options, FilterSettings, ParallelOptions)
    with output_streams(outputs, force, report) as streams:
        settings = FilterSettings(**given), ParallelOptions(**reading)
        dropped = streams[-1] if report else None
        counts = filter_files(model, source, target, streams[: len(outputs)], dropped, *settings, threads).counts
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.items() if reason != "kept")
    summary = f"Kept {counts['kept']:,} of {sum(counts.values()):,} pairs. Dropped: {reasons}."
    if prints_text:
        note(summary)
    else:
        emit(as_json, {"pairs": sum(counts.values()), **counts}, summary)
