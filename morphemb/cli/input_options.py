"""The options of every command that reads text."""

from typing import Any

import click

from morphemb.cli.options import section, setting_options, stack
from morphemb.io.encodings import Encoding, parse_encodings
from morphemb.io.options import FileOptions, InputOptions, ParallelOptions
from morphemb.runtime.settings import declared

_SECTION = "Input files"
_ENCODING = next(item for item in declared(FileOptions) if item.name == "encoding")


def _encodings(context: click.Context, parameter: click.Parameter, values: Any) -> Encoding:
    return parse_encodings(values)


encoding_option = click.option(
    "--encoding",
    metavar=_ENCODING.metavar,
    multiple=True,
    callback=_encodings,
    help=f"{_ENCODING.summary}  [default: {_ENCODING.automatic}]",
)


def _options(kind: type[FileOptions], **shown: Any) -> Any:
    return section(_SECTION, stack(setting_options(kind, skip=["encoding"], **shown), encoding_option))


input_options = _options(InputOptions)
parallel_options = _options(ParallelOptions)
# For `read_batches`, which takes a file as plain lines unless it is told otherwise.
line_options = _options(FileOptions, presets={"": {"input_format": "text"}})
