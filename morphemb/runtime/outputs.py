"""Outputs that appear whole or not at all: each is written under a hidden name, flushed to disk and then renamed.

`kind` is the kind of artefact that a folder holds ("vectors", "corpus"), and is None for a plain file. `inputs` are the
paths and open files that the job reads, in lists at any depth. `size` is the number of bytes that it expects to write.
"""

import glob
import os
import shutil
import stat
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from morphemb.runtime.errors import MorphembError, writing_to
from morphemb.runtime.locks import locked
from morphemb.runtime.output_checks import check_place, check_replacing, real_path, require_room
from morphemb.runtime.ownership import record_files
from morphemb.runtime.storage import MANIFEST, StrPath

T = TypeVar("T")

_MOST_READS = 1000
_RENAME_SECONDS = 0.5
# The outputs that this thread has claimed, each with the process that did so: a forked child has not.
_claimed: ContextVar[frozenset[tuple[Path, int]]] = ContextVar("claimed", default=frozenset())


def _hidden(final: Path, ending: str) -> Path:
    return final.with_name(f".{final.name[:40]}.{zlib.crc32(os.fsencode(final.name)):08x}.{ending}")


def _temporary(final: Path, role: str) -> Path:
    return _hidden(final, f"{os.getpid()}.{os.urandom(4).hex()}.{role}")


def _leftovers(final: Path, role: str) -> list[Path]:
    return list(final.parent.glob(f"{glob.escape(_hidden(final, '').name)}*.{role}"))


@contextmanager
def _holding(final: Path, wait: bool = False) -> Iterator[bool]:
    """Yield whether this thread is now the only writer of `final`. If so, what killed writers left is cleared."""
    claim = (final, os.getpid())
    if claim in _claimed.get():
        yield True
        return
    with locked(_hidden(final, "lock"), wait) as held:
        if held:
            for earlier in _leftovers(final, "replaced"):
                _settle(earlier, final)
            for leftover in _leftovers(final, "partial"):
                _discard(leftover)
            _claimed.set(_claimed.get() | {claim})
        try:
            yield held
        finally:
            _claimed.set(_claimed.get() - {claim})


def _settle(replaced: Path, final: Path) -> None:
    """Put back a folder that was moved aside, unless its successor has arrived."""
    if final.exists():
        # It loses its name before it is deleted, so that half a folder is never put back.
        _discard(replaced.rename(_temporary(final, "partial")))
    else:
        replaced.rename(final)


def _discard(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def claim_output(
    path: StrPath, force: bool = False, *, kind: str | None = None, inputs: object = (), size: int = 0
) -> Iterator[Path]:
    """Check an output before the work, and keep other runs from it until the block ends. Yields its real path."""
    final = check_place(path, kind)
    with _holding(final) as held:
        if not held:
            raise MorphembError(f"Another run is writing {path}. Wait for it, or use another name.")
        check_replacing(path, force, kind, inputs)
        require_room(path, size)
        try:
            yield final
        except BrokenPipeError as error:
            raise MorphembError(f"A pipe was closed before {path} was finished.") from error


@contextmanager
def staged_file(path: StrPath, force: bool = False, *, inputs: object = ()) -> Iterator[Path]:
    """Yield a temporary path, which becomes the user's file `path` only if the block succeeds."""
    with claim_output(path, force, inputs=inputs) as final, replacing_file(final) as staging:
        yield staging
        # Someone may have taken the name since the work began.
        check_replacing(path, force, None, ())


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """`staged_file` for a file of our own, in a cache or an artefact: nothing is checked, and writers take turns."""
    final = real_path(path)
    with _holding(final, wait=True), writing_to(final):
        # A private folder hides the file until it has its permissions, and takes any temporary files of the writer.
        folder = _temporary(final, "partial")
        try:
            folder.mkdir(0o700)
            yield (staging := folder / final.name)
            _flush(staging)
            _copy_permissions(final, staging)
            staging.replace(final)
            _flush(final.parent)
        finally:
            _discard(folder)


@contextmanager
def staged_folder(
    path: StrPath, force: bool = False, *, kind: str, inputs: object = (), size: int = 0
) -> Iterator[Path]:
    """Yield an empty temporary folder, which becomes `path` only if the block succeeds."""
    with claim_output(path, force, kind=kind, inputs=inputs, size=size) as final, writing_to(path):
        staging = _temporary(final, "partial")
        try:
            staging.mkdir()
            _copy_permissions(final, staging)
            yield staging
            record_files(staging)
            replace_folder(staging, path, force, kind=kind)
        finally:
            _discard(staging)


def replace_folder(new: Path, path: StrPath, force: bool, *, kind: str) -> None:
    """Give the finished folder `new` the name `path`."""
    with claim_output(path, force, kind=kind) as final:
        for item in (*new.rglob("*"), new):
            _flush(item)
            earlier = final / item.relative_to(new)
            _copy_permissions(earlier if earlier.exists() or item.is_dir() else final / MANIFEST, item)
        replaced = _temporary(final, "replaced")
        try:
            if final.exists():
                final.rename(replaced)
            new.rename(final)
            _flush(final.parent)
        finally:
            if replaced.exists():
                _settle(replaced, final)


def remove_folder(path: StrPath, *, kind: str) -> None:
    """Delete an artefact that has served its purpose. As with replacing it, a user's file in it is an error."""
    with claim_output(path, force=True, kind=kind) as final:
        if final.exists():
            _discard(final.rename(_temporary(final, "partial")))


def _copy_permissions(earlier: Path, new: Path) -> None:
    # There may be no earlier output, and some file systems have no permissions.
    with suppress(OSError):
        status = earlier.stat()
        if sys.platform != "win32":
            with suppress(PermissionError):
                os.chown(new, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
        new.chmod(stat.S_IMODE(status.st_mode))


def _flush(path: Path) -> None:
    """Wait until a file's bytes, or a folder's names, are on the disk."""
    is_folder = path.is_dir()
    try:
        descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        # Windows and some network file systems cannot flush a folder.
        if not is_folder:
            raise


def read_consistently(path: StrPath, read: Callable[[], T]) -> T:
    """Call `read`, which opens the artefact in `path`, again if another process replaced the artefact meanwhile."""
    folder = Path(os.path.realpath(path))
    for _ in range(_MOST_READS):
        before = _identity(folder)
        try:
            result = read()
        except Exception:
            if not _await_rename(folder) and _identity(folder) == before:
                raise
        else:
            if _identity(folder) == before:
                return result
    raise MorphembError(f"{path} keeps being replaced by another run. Try again when that has ended.")


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        status = (folder / MANIFEST).stat()
    except OSError:
        return None
    # A new file may be given the number of one that was just deleted.
    return status.st_ino, status.st_ctime_ns


def _await_rename(folder: Path) -> bool:
    """If a writer has moved the folder aside, wait for the new one. If it was killed there, put the old one back."""
    for final in (folder, folder.parent):
        if final.name and not os.path.lexists(final) and _leftovers(final, "replaced"):
            deadline = time.monotonic() + _RENAME_SECONDS
            while not final.exists() and time.monotonic() < deadline:
                time.sleep(0.001)
            # Taking the lock while the writer lives could make its next save fail.
            if not final.exists():
                with _holding(final):
                    pass
            return True
    return False
