"""Locks between processes and threads. The system releases them when their holder is killed.

The filelock package would do, but importing it takes 0.1 s, and it leaves its files behind.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_POLL_SECONDS = 0.02

if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _acquire(path: Path) -> int | None:
    while True:
        # A file that another user's run left can be locked by a reader, though not over NFS.
        is_anothers = path.exists() and not os.access(path, os.W_OK)
        access = os.O_RDONLY if is_anothers else os.O_RDWR
        descriptor = os.open(path, access | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o666)
        try:
            _lock(descriptor)
        except (BlockingIOError, PermissionError):
            os.close(descriptor)
            return None
        except OSError:
            # Some cluster file systems have no locks, which is no reason to refuse the work.
            return descriptor
        # The last holder may have removed the file after it was opened here.
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return descriptor
        os.close(descriptor)


@contextmanager
def locked(path: Path, wait: bool = False) -> Iterator[bool]:
    """Yield whether the lock was had. Its file, `path`, is removed at the end."""
    while (descriptor := _acquire(path)) is None and wait:
        time.sleep(_POLL_SECONDS)
    holder = os.getpid()
    try:
        yield descriptor is not None
    finally:
        if descriptor is not None and os.getpid() == holder:
            # Windows cannot remove an open file. Elsewhere, closing it first would let two processes hold the lock.
            if sys.platform == "win32":
                os.close(descriptor)
            with suppress(OSError):
                path.unlink()
            if sys.platform != "win32":
                os.close(descriptor)
