"""The errors that a user can cause and fix."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager


class MorphembError(Exception):
    """Bad input or settings. The message names the cause and the fix in one or two lines."""


def check_range(name: str, value: float, lowest: float, highest: float) -> None:
    if not lowest <= value <= highest:
        raise MorphembError(f"{name} must be between {lowest:,} and {highest:,}, not {value:,}.")


@contextmanager
def writing_to(place: object) -> Iterator[None]:
    """Let an error for lack of room say which disk is meant. The system names no file, and NumPy not even the cause."""
    try:
        yield
    except OSError as error:
        number = errno.ENOSPC if error.errno is None and " requested and " in str(error) else error.errno
        if error.filename is None and number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise OSError(number, os.strerror(number), str(place)) from error
        raise
