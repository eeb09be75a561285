"""Vectors from four torchrun workers, each in a network namespace of its own, beside three seeds of one process.

It needs root and iproute2. The namespaces are joined by a bridge, and reach nothing else.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial

from embeddings import PAPER, corpus_of, scores
from harness import MORPHEMB, Results, argument_parser, run

import morphemb

WORKERS = 4
HUB, ADDRESS = "morphemb-hub", "10.99.0.{}"


def ip(command):
    subprocess.run(["ip", *command.split()], check=True)


@contextmanager
def namespaces():
    names = [f"morphemb-{number}" for number in range(WORKERS)]
    with ExitStack() as made:
        for name in (HUB, *names):
            ip(f"netns add {name}")
            made.callback(ip, f"netns delete {name}")
        ip(f"-n {HUB} link add bridge0 up type bridge")
        for number, name in enumerate(names, 1):
            ip(f"-n {HUB} link add port{number} master bridge0 up type veth peer name eth0 netns {name}")
            ip(f"-n {name} address add {ADDRESS.format(number)}/24 dev eth0")
            ip(f"-n {name} link set eth0 up")
            ip(f"-n {name} link set lo up")
        yield names


def train(arguments, model, seed, workers):
    corpus, output = corpus_of("wikipedia", arguments.data, arguments.work), arguments.work / "workers"
    training = ["train", model, corpus, "-o", output, "--force", *PAPER, "--dim", 100, "--threads", 1, "--seed", seed]

    def work(rank, namespace):
        torchrun = [sys.executable, "-m", "torch.distributed.run", "--nnodes", workers, "--node-rank", rank]
        torchrun += ["--master-addr", ADDRESS.format(1), "--local-addr", ADDRESS.format(rank + 1)]
        run(["ip", "netns", "exec", namespace, *torchrun, "-m", "morphemb", *training], {"GLOO_SOCKET_IFNAME": "eth0"})

    if workers == 1:
        run([*MORPHEMB, *training])
    else:
        with namespaces() as names, ThreadPoolExecutor(workers) as pool:
            list(pool.map(work, range(workers), names))
    return scores(morphemb.load(output), arguments.data)


if __name__ == "__main__":
    arguments = argument_parser(__doc__).parse_args()
    results = Results("workers", arguments.resume, arguments.only)
    for workers, seed in (WORKERS, 1), (1, 1), (1, 2), (1, 3):
        results.cell(f"word2vec {workers} {seed}", partial(train, arguments, "word2vec", seed, workers))
