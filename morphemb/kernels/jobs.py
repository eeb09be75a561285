"""Training jobs, and running a kernel on several threads that take them in turn."""

import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numba
import numpy as np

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


def run_jobs(one_thread: Any, all_threads: Any, threads: int, jobs: Jobs, *arguments: Any) -> np.ndarray:
    """Return each job's summed loss and its number of examples.

    `one_thread(thread, jobs, ticket, results, *arguments)` takes jobs until none is left. `all_threads` is the
    `parallel=True` kernel that calls it for each thread. Where that is not safe, Python's threads call it instead.
    """
    results = np.zeros((len(jobs.starts), 2))
    arguments = jobs, np.zeros(1, np.int64), results, *arguments
    if threads == 1:
        one_thread(0, *arguments)
    elif _parallel_is_safe():
        before = numba.get_num_threads()
        numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
        try:
            all_threads(threads, *arguments)
        finally:
            numba.set_num_threads(before)
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda thread: one_thread(thread, *arguments), range(threads)))
    return results
