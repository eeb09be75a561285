"""Compiling kernels, with a cache that notices a change in any of their files."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import event
from numba.core.runtime import rtsys

from morphemb.runtime.progress import note

_SOURCES = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))).digest()


def cached(function: Any) -> Any:
    """Keep a Numba function's machine code on disk, if any folder can be written."""
    with suppress(RuntimeError):
        function.enable_caching()
        # Numba looks only at a function's own file, and so would go on running what it had inlined from another.
        function._cache._cache_file._source_stamp = _SOURCES
        function._cache.load_overload = partial(_load, function._cache)
    return function


def _load(cache: Any, signature: Any, context: Any) -> Any:
    """Numba's own method first imports all that compiling needs, which takes a third of a second and 25 MB."""
    rtsys.initialize(context)
    with cache._guard_against_spurious_io_errors():
        return cache._load_overload(signature, context)


# Counting references would make threads contend for the arrays' counters. If fastmath were not set, a function would
# inherit it from whichever caller compiled it first.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": False, "no_cfunc_wrapper": True}


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """For a function that Python may call."""
    return lambda function: cached(njit(nogil=True, **_OPTIONS | options)(function))


# For a function that only compiled code calls.
inlined = njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    has_spoken = False

    def on_start(self, happening: Any) -> None:
        if not self.has_spoken and happening.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.has_spoken = True
            note("Compiling for this processor. That takes some seconds, on the first run only.")

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _FirstCompilation())
