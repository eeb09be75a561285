"""Options and output that several commands share."""

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import click

_NAMES_A_FILE = re.compile("FILE|DIR|PATH|TEXT|MODEL|CORPUS|SRC|TGT")

force_option = click.option("--force", is_flag=True, help="Replace the output if it exists.")
output_option = click.option("-o", "--output", metavar="FILE", help="Write to this file instead of standard output.")
outputs_option = click.option(
    "-o", "outputs", metavar="FILE", multiple=True, help="Write here. Give it twice for the two sides in two files."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
threads_option = click.option("--threads", type=int, help="Threads to use.  [default: all cores]")


def emit(as_json: bool, record: Mapping[str, Any], text: str) -> None:
    """Print a result, for programs or for people."""
    click.echo(json.dumps(record, ensure_ascii=False, allow_nan=False) if as_json else text)


def command_inputs() -> list[object]:
    """What the running command reads: standard input, its arguments, and its options for files, `-o` aside."""
    context = click.get_current_context()
    return [sys.stdin] + [
        context.params.get(parameter.name or "")
        for parameter in context.command.params
        if "-o" not in parameter.opts
        and (
            isinstance(parameter, click.Argument)
            or isinstance(parameter.type, click.Path)
            or _NAMES_A_FILE.search(parameter.metavar or "")
        )
    ]


@contextmanager
def output_stream(path: str | None, force: bool) -> Iterator[IO[bytes]]:
    """Standard output, or a file that appears only when it is complete, compressed if its name says so."""
    from morphemb.runtime.output_checks import check_standard_output

    if path is None or path == "-":
        check_standard_output(command_inputs())
        yield sys.stdout.buffer
        return
    from morphemb.io.compression import open_for_writing
    from morphemb.runtime.outputs import staged_file

    with (
        staged_file(path, force, inputs=command_inputs()) as staging,
        open_for_writing(staging, Path(path).suffix) as stream,
    ):
        yield stream


@contextmanager
def output_streams(paths: Sequence[str], force: bool, report: str | None = None) -> Iterator[list[IO[bytes]]]:
    """An `output_stream` for each of one or two -o options, and then one for the `report`, if there is one."""
    every = [*paths, *filter(None, [report])]
    if len(paths) > 2 or len(set(map(os.path.realpath, every))) < len(every):
        raise click.UsageError("Give -o once or twice, and a different file for each output.")
    with ExitStack() as stack:
        yield [stack.enter_context(output_stream(path, force)) for path in every]
