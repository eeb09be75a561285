"""`morphemb mine`."""

import json
from typing import Any

import click

from morphemb.bitext.settings import MineSettings
from morphemb.cli.common import force_option, json_option, output_streams, outputs_option, threads_option
from morphemb.cli.input_options import parallel_options
from morphemb.cli.options import SectionedCommand, setting_options
from morphemb.io.options import ParallelOptions
from morphemb.io.spreadsheets import tsv_line
from morphemb.runtime.settings import sort_settings


@click.command(cls=SectionedCommand)
@click.argument("model")
@click.argument("source", metavar="SRC")
@click.argument("target", metavar="TGT")
@setting_options(MineSettings)
@outputs_option
@threads_option
@force_option
@json_option
@parallel_options
def command(
    model: str,
    source: str,
    target: str,
    outputs: tuple[str, ...],
    threads: int | None,
    force: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Find the sentences of two unaligned texts that translate each other: score, source and target, between tabs.

    Each text has a sentence on each line. The score is from 0 to 1, and the likeliest pair is first. With -o twice,
    the pairs are written as two aligned files, with no scores.

    \b
    Examples:
      morphemb mine model news.ar news.en > pairs.tsv
      morphemb mine model report.ar report.en --in-order -o pairs.ar -o pairs.en
    """
    from morphemb.bitext.mining import mine_pairs

    if as_json and len(outputs) > 1:
        raise click.UsageError("--json writes one file, so give -o once.")
    given, reading = sort_settings(options, MineSettings, ParallelOptions)
    with output_streams(outputs or ["-"], force) as streams:
        pairs = mine_pairs(model, source, target, MineSettings(**given), ParallelOptions(**reading), threads, True)
        if as_json:
            record = {"pairs": [pair._asdict() for pair in pairs]}
            streams[0].write(json.dumps(record, ensure_ascii=False).encode() + b"\n")
        elif len(streams) == 1:
            streams[0].writelines(tsv_line([f"{pair.score:.4f}", pair.source, pair.target]).encode() for pair in pairs)
        else:
            for pair in pairs:
                streams[0].write(f"{pair.source}\n".encode())
                streams[1].write(f"{pair.target}\n".encode())
