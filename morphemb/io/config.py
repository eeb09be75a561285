"""Settings in a TOML file."""

import tomllib
from typing import Any

from morphemb.io.lines import read_lines
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import StrPath


def read_config(path: StrPath) -> dict[str, Any]:
    """The file's settings, and perhaps a preset. Keys may be spelt with dashes, as options are."""
    try:
        table = tomllib.loads("\n".join(read_lines(path)))
    except tomllib.TOMLDecodeError as error:
        raise MorphembError(
            f'{path} is not TOML: {error}. Write lines such as epochs = 5 and preset = "paper".'
        ) from error
    return {key.replace("-", "_"): value for key, value in table.items()}
