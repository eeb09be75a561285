"""`morphemb filter`."""

from typing import Any

import click

from morphemb.bitext.settings import FilterSettings
from morphemb.cli.bitext_options import bitext_job, bitext_options
from morphemb.cli.common import emit, output_streams, outputs_option
from morphemb.cli.options import SectionedCommand
from morphemb.runtime.progress import note


@click.command(cls=SectionedCommand)
@bitext_options(
    FilterSettings,
    outputs_option,
    click.option("--dropped", "report", metavar="TSV", help="List the dropped pairs here, with numbers and reasons."),
)
def command(outputs: tuple[str, ...], report: str | None, force: bool, as_json: bool, **options: Any) -> None:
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
    with output_streams(outputs, force, report) as streams:
        dropped = streams[-1] if report else None
        counts = filter_files(*bitext_job(FilterSettings, options), streams[: len(outputs)], dropped).counts
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.items() if reason != "kept")
    summary = f"Kept {counts['kept']:,} of {sum(counts.values()):,} pairs. Dropped: {reasons}."
    if prints_text:
        note(summary)
    else:
        emit(as_json, {"pairs": sum(counts.values()), **counts}, summary)
