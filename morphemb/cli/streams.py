"""Standard output and standard error: always UTF-8, and harmless to the work when they are closed."""

import errno
import io
import os
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def standard_streams() -> Iterator[None]:
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115
    if sys.stdout is None:
        sys.exit("Error: Standard output is closed. To discard it, send it to /dev/null.")
    # Windows and PYTHONIOENCODING may choose an encoding with no Arabic. A file's name may be in no encoding at all.
    for stream, errors in ((sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors)
    try:
        yield
    finally:
        for stream in (sys.stdout, sys.stderr):
            try:
                stream.flush()
            except OSError:
                # Python flushes again at exit, where a second failure would change the exit status.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def is_reader_gone(error: OSError) -> bool:
    """Whether the error came of standard output's pipe being closed, and not of another pipe."""
    if sys.platform == "win32":
        return error.errno in (errno.EPIPE, errno.EINVAL) and error.filename is None and not sys.stdout.seekable()
    if error.errno != errno.EPIPE:
        return False
    poll = select.poll()
    poll.register(1, select.POLLERR | select.POLLHUP)
    return bool(poll.poll(0))
