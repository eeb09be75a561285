"""How training on Wikipedia scales: threads beside separate processes, and the kernel beside the multiply-add peak.

A speed is the corpus's tokens a second, counted before subsampling, for the time spent in the kernel.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from embeddings import corpus_of
from harness import Results, argument_parser, run
from numba import njit, types

import morphemb
from morphemb.embeddings.models.catalog import MODELS
from morphemb.embeddings.objectives.skipgram import Skipgram
from morphemb.kernels.jobs import Jobs
from morphemb.kernels.simd import INT32, Count, emitted
from morphemb.runtime.threads import thread_count

SECONDS = 5
CHAINS = 12


@emitted(types.float32(Count, types.float32))
def multiply_add(emit, steps, factor):
    """Chains of multiply-adds in registers. At a factor of 0.5 each lane ends at 1, so their sum counts the lanes."""
    factor = emit.splat(factor)
    chains = [emit.accumulator(emit.vector([float(start)] * emit.lanes)) for start in range(CHAINS)]
    with emit.count_to(steps):
        for chain in chains:
            emit.builder.store(emit.multiply_add(emit.builder.load(chain), factor, factor), chain)
    total = emit.accumulator()
    for chain in chains:
        emit.accumulate(total, emit.builder.load(chain), emit.vector([1.0] * emit.lanes))
    return emit.builder.extract_element(emit.totals([total]), INT32(0))


def peak_multiply_adds(steps=10**8):
    """Of one core, in a second."""
    spin = njit("float32(int64, float32)")(lambda steps, factor: multiply_add(steps, factor))
    started = time.perf_counter()
    lanes = spin(steps, 0.5)
    return round(lanes * steps / (time.perf_counter() - started))


def train_for_a_while(model, corpus, threads, start_at):
    """Print the tokens and the (token, context) pairs trained in a second, from the time `start_at` on."""
    kind = MODELS[model]()
    settings = kind.settings({"epochs": 5, "sample": 1e-4, "min_count": 5})
    skipgram = Skipgram(kind, morphemb.Corpus.load(corpus), settings, threads, np.random.default_rng(1))

    def train_round(number):
        jobs = np.arange(64 * threads * number, 64 * threads * (number + 1)) % len(skipgram.job_tokens)
        pairs = skipgram.run(Jobs(*(column[jobs] for column in skipgram.jobs)), threads)[:, 1].sum()
        return np.array([skipgram.job_tokens[jobs].sum(), pairs])

    rounds = 0
    while not rounds or time.time() < start_at:
        train_round(0)
        rounds = 1
    started, done = time.perf_counter(), 0
    while time.perf_counter() - started < SECONDS:
        done, rounds = done + train_round(rounds), rounds + 1
    print(*done / (time.perf_counter() - started))


def speed(model, corpus, threads, processes):
    command = [sys.executable, __file__, "child", model, corpus, threads, time.time() + SECONDS]
    with ThreadPoolExecutor(processes) as pool:
        tokens, pairs = sum(np.array(each.stdout.split(), float) for each in pool.map(run, [command] * processes))
    return {"tokens": round(tokens), "pairs": round(pairs)}


def main():
    arguments = argument_parser(__doc__).parse_args()
    corpus, cores = corpus_of("wikipedia", arguments.data, arguments.work), thread_count(None)
    for threads in (1, cores):
        morphemb.train("fasttext", [["a", "b", "c"]] * 99, lang="en", dim=8, threads=threads)  # compiles the kernels
    results = Results("scaling", arguments.resume, arguments.only)
    results.cell("peak multiply-adds", peak_multiply_adds)
    for model in ("word2vec", "hybrid"):
        for threads in sorted({cores, *(4**power for power in range(cores) if 4**power < cores)}):
            results.cell(f"{model} threads {threads}", partial(speed, model, corpus, threads, 1))
        results.cell(f"{model} processes {cores}", partial(speed, model, corpus, 1, cores))


if __name__ == "__main__":
    if sys.argv[1:2] == ["child"]:
        train_for_a_while(sys.argv[2], sys.argv[3], int(sys.argv[4]), float(sys.argv[5]))
    else:
        main()
