"""`morphemb align`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from morphemb.bitext.settings import AlignSettings
from morphemb.cli.common import force_option, json_option, output_option, output_stream, threads_option
from morphemb.cli.input_options import parallel_options
from morphemb.cli.options import SectionedCommand, setting_options
from morphemb.io.options import ParallelOptions
from morphemb.runtime.settings import sort_settings

if TYPE_CHECKING:
    from morphemb.bitext.alignment import AlignedPair


def _offsets(pair: AlignedPair) -> str:
    return " ".join(f"{a}:{b}-{c}:{d}" for (a, b), (c, d) in pair.offsets) + "\n"


def _one_object(pairs: Iterator[AlignedPair]) -> Iterator[str]:
    yield '{"pairs": ['
    for number, pair in enumerate(pairs):
        record = {name: getattr(pair, name) for name in ("source", "target", "links", "source_spans", "target_spans")}
        yield ",\n" * (number > 0) + json.dumps(record, ensure_ascii=False)
    yield "]}\n"


@click.command(cls=SectionedCommand)
@click.argument("model")
@click.argument("source", metavar="SRC")
@click.argument("target", metavar="[TGT]", required=False)
@setting_options(AlignSettings)
@click.option("--offsets", is_flag=True, help="Give each link as start:end-start:end, in characters of the two lines.")
@output_option
@threads_option
@force_option
@json_option
@parallel_options
def command(
    model: str,
    source: str,
    target: str | None,
    offsets: bool,
    output: str | None,
    threads: int | None,
    force: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Link the words of parallel text with bilingual vectors: a line of zero-based i-j links for each pair.

    The text is two files, or one table or TMX file. i and j count the tokens of the model's preprocessing, or with
    --pretokenized the strings between spaces. --json gives the links together with each token's place in its line.

    \b
    Examples:
      morphemb align model tokens.ar tokens.en --pretokenized
      morphemb align model memory.tmx --offsets -o links.txt
    """
    from morphemb.bitext.alignment import align_batches

    settings, reading = sort_settings(options, AlignSettings, ParallelOptions)
    with output_stream(output, force) as stream:
        batches = align_batches(model, source, target, AlignSettings(**settings), ParallelOptions(**reading), threads)
        pairs = chain.from_iterable(batch.alignments() for batch in batches)
        texts = _one_object(pairs) if as_json else map(_offsets, pairs) if offsets else (b.text() for b in batches)
        stream.writelines(map(str.encode, texts))
