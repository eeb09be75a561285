"""`morphemb preprocess`."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from morphemb.cli.common import force_option, length_options, threads_option
from morphemb.cli.corpus import input_options
from morphemb.cli.pipeline_options import like_option, pipeline_options, side_pipeline_options, stored_or_given
from morphemb.io.compression import open_for_writing
from morphemb.io.formats import join_lines
from morphemb.io.lines import STANDARD_INPUT
from morphemb.io.sources import Sentences
from morphemb.runtime.progress import note
from morphemb.runtime.storage import check_output, staged_file
from morphemb.text.pipeline import Pipeline
from morphemb.text.preprocess import OUTPUTS, preprocess_blocks, preprocess_parallel


def _write(contents: Sequence[Iterable[bytes]], paths: Sequence[str], force: bool) -> None:
    """No file appears until all of them are whole."""
    if not paths:
        for block in contents[0]:
            sys.stdout.buffer.write(block)
            sys.stdout.buffer.flush()
        return
    with ExitStack() as stack:
        for blocks, path in zip(contents, paths, strict=True):
            with open_for_writing(stack.enter_context(staged_file(path, force)), Path(path).suffix) as stream:
                stream.writelines(blocks)


def _run_parallel(text: Sequence[str], files: Sequence[str], force: bool, **options: Any) -> None:
    if len(text) > 2 or len({Path(file).resolve() for file in files}) < len(files) or len(files) > 2:
        raise click.UsageError("--parallel reads two files or one TSV, and writes two different files or one TSV.")
    if options.pop("tag"):
        raise click.UsageError("--tag does not apply to parallel text.")
    pairs = preprocess_parallel(text[0], text[-1], **options)
    sides = [pairs.source, pairs.target]
    contents = sides if len(files) == 2 else [map("\t".join, zip(*sides, strict=True))]
    _write([join_lines(lines) for lines in contents], files, force)
    note(f"Kept {len(pairs.source):,} of {len(pairs.kept):,} pairs.")


@click.command()
@click.argument("text", nargs=-1)
@click.option(
    "--output",
    type=click.Choice(OUTPUTS),
    default="tokens",
    help="What to print. joined turns segmented text back into words; detokenized also reattaches punctuation.",
)
@click.option(
    "-o", "files", metavar="FILE", multiple=True, help="Write here, compressed if it ends in .gz, .bz2 or .xz."
)
@click.option("--to-buckwalter", is_flag=True, help="Print Buckwalter transliteration.")
@pipeline_options
@like_option
@click.option(
    "--learn/--no-learn",
    default=True,
    help="Let the analyser learn names and spelling habits from the first 8 MB. Without it, no line affects another.",
)
@input_options
@threads_option
@force_option
@click.option("--parallel", is_flag=True, help="TEXT is two aligned files or one TSV. Give -o twice, or get a TSV.")
@length_options
@side_pipeline_options
def command(
    text: tuple[str, ...],
    files: tuple[str, ...],
    pipeline: Pipeline | None,
    like: str | None,
    force: bool,
    parallel: bool,
    **options: Any,
) -> None:
    """Normalise, tokenise, segment or lemmatise TEXT (default: standard input), one line out for each line in.

    \b
    Examples:
      echo "وسيكتبونها بالقلم" | morphemb preprocess --scheme D3
      morphemb preprocess wiki.txt.xz --output lemmas -o wiki.lemmas
      morphemb preprocess wiki.d3 --output joined
      morphemb preprocess --parallel train.ar train.en --src-scheme ATB --max-length 80 -o out.ar -o out.en
    """
    text = text or (STANDARD_INPUT,)
    files = () if files == ("-",) else files
    for file in files:
        check_output(file, force, folder=False)
    if parallel:
        if pipeline or like:
            raise click.UsageError("With --parallel, name the side of each text option, as in --src-scheme.")
        _run_parallel(text, files, force, **options)
        return

    names = ("min_length", "max_length", "max_ratio", "source_pipeline", "target_pipeline")
    if [name for name in names if options.pop(name) is not None] or len(files) > 1:
        raise click.UsageError("Length limits, --src-* and --tgt-* options and a second -o need --parallel.")
    pipeline = stored_or_given(like, pipeline)
    if text == (STANDARD_INPUT,) and not files and sys.stdin and sys.stdin.isatty():
        for line in sys.stdin:
            _write([preprocess_blocks(Sentences([line]), pipeline, **options)], files, force)
    else:
        progress = bool(files) or not sys.stdout.isatty()
        _write([preprocess_blocks(text, pipeline, progress=progress, **options)], files, force)
