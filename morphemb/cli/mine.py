"""`morphemb mine`."""

import json
from typing import Any

import click

from morphemb.bitext.settings import MineSettings
from morphemb.cli.bitext_options import bitext_job, bitext_options
from morphemb.cli.common import output_streams, outputs_option
from morphemb.cli.options import SectionedCommand
from morphemb.io.spreadsheets import tsv_line


@click.command(cls=SectionedCommand)
@bitext_options(MineSettings, outputs_option, needs_target=True)
def command(outputs: tuple[str, ...], force: bool, as_json: bool, **options: Any) -> None:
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
    with output_streams(outputs or ["-"], force) as streams:
        pairs = mine_pairs(*bitext_job(MineSettings, options), progress=True)
        if as_json:
            record = {"pairs": [pair._asdict() for pair in pairs]}
            streams[0].write(json.dumps(record, ensure_ascii=False).encode() + b"\n")
        elif len(streams) == 1:
            streams[0].writelines(tsv_line([f"{pair.score:.4f}", pair.source, pair.target]).encode() for pair in pairs)
        else:
            for pair in pairs:
                streams[0].write(f"{pair.source}\n".encode())
                streams[1].write(f"{pair.target}\n".encode())
