"""Temporary folders that do not pile up when their makers are killed."""

import atexit
import gc
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from morphemb.runtime.errors import writing_to
from morphemb.runtime.locks import locked

_PREFIX = "morphemb-scratch-"
_NAME_BYTES = 8


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield an empty private folder, in `parent` or the system's temporary folder, and delete it afterwards.

    Drop every array that maps a file in it before the block ends: Windows cannot delete a mapped file.
    """
    parent = Path(tempfile.gettempdir()) if parent is None else parent.absolute()
    _clear_abandoned(parent)
    folder = parent / f"{_PREFIX}{secrets.token_hex(_NAME_BYTES)}"
    with locked(folder.with_suffix(".lock"), wait=True), writing_to(parent):
        try:
            folder.mkdir(0o700)
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            if folder.exists():
                # A map that only a cycle of references holds is closed by collecting it.
                gc.collect()
                shutil.rmtree(folder, ignore_errors=True)
                atexit.register(shutil.rmtree, folder, ignore_errors=True)


def _clear_abandoned(parent: Path) -> None:
    pattern = _PREFIX + "[0-9a-f]" * 2 * _NAME_BYTES
    for leftover in [*parent.glob(pattern), *parent.glob(f"{pattern}.lock")]:
        # Those of other users may be out of reach.
        with suppress(OSError), locked(leftover.with_suffix(".lock")) as abandoned:
            if abandoned:
                shutil.rmtree(leftover.with_suffix(""), ignore_errors=True)
