"""Training jobs, and running a kernel on several threads that take them in turn."""

import multiprocessing
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import njit, prange, types
from numba.core import cgutils
from numba.extending import intrinsic

from morphemb.kernels.compiling import cached

_IMPORTING_PROCESS = os.getpid()


class Jobs(NamedTuple):
    """Stretches of the corpus, which threads take in order."""

    starts: np.ndarray  # int64
    stops: np.ndarray  # int64
    rates: np.ndarray  # float32
    keys: np.ndarray  # uint64: the random state, which is the same for all the jobs of an epoch


def _parallel_is_safe() -> bool:
    """GNU OpenMP aborts or hangs in a forked child, and Numba's workqueue aborts if two threads enter it."""
    is_forked = os.getpid() != _IMPORTING_PROCESS or multiprocessing.parent_process() is not None
    return not is_forked and threading.current_thread() is threading.main_thread()


@intrinsic
def _on_stack(typing_context: Any, arguments: Any) -> Any:
    """A pointer to a copy of a tuple. A parallel loop could not take the nested tuple itself."""

    def generate(context: Any, builder: Any, _: Any, values: Sequence[Any]) -> Any:
        return cgutils.alloca_once_value(builder, values[0])

    return types.CPointer(arguments)(arguments), generate


@intrinsic
def _call(typing_context: Any, function: Any, thread: Any, arguments: Any) -> Any:
    """Call the machine code at an address. Calling a kernel by name would compile all of it again, three times over."""
    kinds = (types.int64, *arguments.dtype)

    def generate(context: Any, builder: Any, _: Any, values: Sequence[Any]) -> None:
        callee = builder.inttoptr(values[0], context.call_conv.get_function_type(types.none, kinds).as_pointer())
        given = [values[1], *cgutils.unpack_tuple(builder, builder.load(values[2]))]
        context.call_conv.call_function(builder, callee, types.none, kinds, given)

    return types.none(types.int64, types.int64, arguments), generate


@cached
@njit(parallel=True, nogil=True)
def _run_in_parallel(function: int, threads: int, arguments: tuple[Any, ...]) -> None:
    pointer = _on_stack(arguments)
    for thread in prange(threads):
        _call(function, thread, pointer)


def run_threads(function: Any, threads: int, *arguments: Any) -> None:
    """Call the kernel `function(thread, *arguments)` on each thread at once. It returns nothing, and cannot raise."""
    if threads == 1:
        function(0, *arguments)
    elif _parallel_is_safe():
        compiled = function.get_compile_result(types.none(types.int64, *map(numba.typeof, arguments)))
        before = numba.get_num_threads()
        numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
        try:
            _run_in_parallel(compiled.library.get_pointer_to_function(compiled.fndesc.mangled_name), threads, arguments)
        finally:
            numba.set_num_threads(before)
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda thread: function(thread, *arguments), range(threads)))


def run_jobs(function: Any, threads: int, jobs: Jobs, *arguments: Any) -> np.ndarray:
    """Return each job's summed loss and its number of examples.

    The kernel `function(thread, jobs, ticket, results, *arguments)` takes jobs until none is left.
    """
    results = np.zeros((len(jobs.starts), 2))
    run_threads(function, threads, jobs, np.zeros(1, np.int64), results, *arguments)
    return results
