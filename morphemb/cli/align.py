"""`morphemb align`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from morphemb.bitext.settings import AlignSettings
from morphemb.cli.bitext_options import bitext_job, bitext_options
from morphemb.cli.common import output_option, output_stream
from morphemb.cli.options import SectionedCommand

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
@bitext_options(
    AlignSettings,
    click.option("--offsets", is_flag=True, help="Give each link as start:end-start:end, in characters of the lines."),
    output_option,
)
def command(offsets: bool, output: str | None, force: bool, as_json: bool, **options: Any) -> None:
    """Link the words of parallel text with bilingual vectors: a line of zero-based i-j links for each pair.

    The text is two files, or one table or TMX file. i and j count the tokens of the model's preprocessing, or with
    --pretokenized the strings between spaces. --json gives the links together with each token's place in its line.

    \b
    Examples:
      morphemb align model tokens.ar tokens.en --pretokenized
      morphemb align model memory.tmx --offsets -o links.txt
    """
    from morphemb.bitext.alignment import align_batches

    with output_stream(output, force) as stream:
        batches = align_batches(*bitext_job(AlignSettings, options))
        pairs = chain.from_iterable(batch.alignments() for batch in batches)
        texts = _one_object(pairs) if as_json else map(_offsets, pairs) if offsets else (b.text() for b in batches)
        stream.writelines(map(str.encode, texts))
