"""`morphemb preprocess`."""

import os
import sys
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from morphemb.cli.common import command_inputs, force_option, threads_option
from morphemb.cli.input_options import input_options
from morphemb.cli.options import SectionedCommand, section, setting_options
from morphemb.cli.pipeline_options import like_option, pipeline_options, side_pipeline_options, stored_or_given
from morphemb.io.encodings import STANDARD_INPUT
from morphemb.io.options import InputOptions, ParallelOptions
from morphemb.runtime.progress import note
from morphemb.runtime.settings import sort_settings
from morphemb.text.preprocess_settings import PairFilter, PreprocessSettings

if TYPE_CHECKING:
    from morphemb.text.pipeline import Pipeline

_PARALLEL_ONLY = (
    *("min_length", "max_length", "max_ratio"),
    *("source_pipeline", "target_pipeline", "source_column", "target_column"),
)


def _stamp(file: Path) -> int:
    """The fraction of a second, in nanoseconds, that marks a file's time as set by this command.

    It tells an earlier output inside an input folder from the user's text, until the file is edited.
    """
    return zlib.crc32(os.fsencode(f"{file.name} {file.stat().st_size}")) % 9_999_999 * 100 + 100


def _is_earlier_output(file: Path, outputs: Sequence[str]) -> bool:
    is_output = any(Path(output).exists() and file.samefile(output) for output in outputs)
    return is_output and file.stat().st_mtime_ns % 10**9 == _stamp(file.resolve())


def _without_outputs(text: Sequence[str], outputs: Sequence[str]) -> list[Any]:
    from morphemb.io.sources import list_files

    if not any(Path(output).exists() for output in outputs):
        return list(text)
    found = ([f for f in list_files(path) if f == path or not _is_earlier_output(Path(f), outputs)] for path in text)
    return [file for files in found for file in files]


def _write(
    contents: Callable[[], Sequence[Iterable[bytes]]], paths: Sequence[str], force: bool, inputs: object
) -> None:
    """The outputs are checked before the work, and no file appears until all of them are whole."""
    from morphemb.io.compression import open_for_writing
    from morphemb.runtime.output_checks import check_standard_output
    from morphemb.runtime.outputs import staged_file

    if not paths:
        check_standard_output(inputs)
        for block in contents()[0]:
            sys.stdout.buffer.write(block)
            sys.stdout.buffer.flush()
        return
    with ExitStack() as stack:
        staged = [stack.enter_context(staged_file(path, force, inputs=inputs)) for path in paths]
        for blocks, path, staging in zip(contents(), paths, staged, strict=True):
            with open_for_writing(staging, Path(path).suffix) as stream:
                stream.writelines(blocks)


def _run_parallel(text: Sequence[str], files: Sequence[str], force: bool, options: dict[str, Any]) -> None:
    from morphemb.io.lines import join_lines
    from morphemb.text.preprocess import preprocess_parallel

    if len(text) > 2 or len({os.path.realpath(file) for file in files}) < len(files) or len(files) > 2:
        raise click.UsageError("--parallel reads two files or one table, and writes two different files or one TSV.")
    if "tag" in options:
        raise click.UsageError("--tag does not apply to parallel text.")
    if options.pop("alternatives", 0):
        raise click.UsageError("--alternatives does not apply to parallel text.")

    def contents() -> list[Iterable[bytes]]:
        pairs = preprocess_parallel(text[0], text[-1], **options)
        note(f"Kept {len(pairs.source):,} of {len(pairs.kept):,} pairs.")
        sides = [pairs.source, pairs.target]
        return [
            join_lines(lines) for lines in (sides if len(files) == 2 else [map("\t".join, zip(*sides, strict=True))])
        ]

    _write(contents, files, force, [text, command_inputs()])


@click.command(cls=SectionedCommand)
@click.argument("text", nargs=-1)
@click.option(
    "-o", "files", metavar="FILE", multiple=True, help="Write here, compressed if it ends in .gz, .bz2 or .xz."
)
@setting_options(PreprocessSettings)
@like_option
@threads_option
@force_option
@pipeline_options
@input_options
@section(
    "Parallel text",
    click.option(
        "--parallel", is_flag=True, help="TEXT is two aligned files or one table. Give -o twice, or get a TSV."
    ),
    setting_options(PairFilter),
    setting_options(ParallelOptions, "source_column", "target_column"),
)
@side_pipeline_options
def command(
    text: tuple[str, ...],
    files: tuple[str, ...],
    pipeline: "Pipeline | None",
    like: str | None,
    force: bool,
    parallel: bool,
    **given: Any,
) -> None:
    """Normalise, tokenise, segment or lemmatise TEXT (default: standard input), one line out for each line in.

    \b
    Examples:
      echo "وسيكتبونها بالقلم" | morphemb preprocess --scheme D3
      morphemb preprocess wiki.txt.xz --output lemmas -o wiki.lemmas
      morphemb preprocess reviews.csv --column review
      morphemb preprocess news.txt --scheme ATB --output conllu
      morphemb preprocess wiki.d3 --output joined
      morphemb preprocess --parallel train.ar train.en --src-scheme ATB --max-length 80 -o out.ar -o out.en
    """
    from morphemb.text.preprocess import preprocess_blocks

    options = {name: value for name, value in given.items() if value is not None}
    files = () if files == ("-",) else files
    if parallel:
        if pipeline or like:
            raise click.UsageError("With --parallel, name the side of each text option, as in --src-scheme.")
        _run_parallel(text or [STANDARD_INPUT], files, force, options)
        return
    if options.keys() & _PARALLEL_ONLY or len(files) > 1:
        raise click.UsageError("Length limits, --src-* and --tgt-* options and a second -o need --parallel.")
    threads, pipeline = options.pop("threads", None), stored_or_given(like, pipeline)
    settings, reading = sort_settings(
        {**options, "learn": False} if like else options, PreprocessSettings, InputOptions
    )
    inputs = _without_outputs(text or [STANDARD_INPUT], files)
    progress = bool(files) or not sys.stdout.isatty()
    arguments = pipeline, PreprocessSettings(**settings), InputOptions(**reading), threads, progress
    others = [value for value in command_inputs() if value != text]
    _write(lambda: [preprocess_blocks(inputs, *arguments)], files, force, [inputs, others])
    if files and any(Path(path).is_dir() for path in text):
        status = Path(files[0]).stat()
        with suppress(OSError):
            modified = status.st_mtime_ns // 10**9 * 10**9 + _stamp(Path(files[0]).resolve())
            os.utime(files[0], ns=(status.st_atime_ns, modified))
