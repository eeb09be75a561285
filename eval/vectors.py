"""Loading, querying, exporting, importing and scoring vectors, beside gensim.

The words are the most frequent strings of mono/wikipedia.txt.xz. The values are random, as no operation's time
depends on them. Each figure is the best of several turns that alternate between the two libraries, with the files in
the page cache.
"""

import os
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_model, load_facebook_vectors, save_facebook_model
from harness import MORPHEMB, Results, argument_parser, run
from threadpoolctl import threadpool_limits

from morphemb.io.lines import read_lines
from morphemb.metrics.similarity import evaluate_similarity
from morphemb.runtime.storage import read_strings, write_strings
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.importing import import_vectors
from morphemb.vectors.ngrams import ngram_buckets
from morphemb.vectors.tables import NgramTable, TrainingRows
from morphemb.vectors.vectors import Vectors

MOST_WORDS = 300_000
SIZES = {"300000x300": (MOST_WORDS, 300), "2000x50": (2000, 50), "20000x1000": (20_000, 1000)}
SINGLE_SIZES = [(2000, 50), (10_000, 100), (30_000, 100), (100_000, 50), (200_000, 100), (20_000, 1000), (100_000, 300)]
# gensim holds every bucket in memory, several times over while it saves, so fastText's 2,000,000 are scaled down.
BUCKETS_PER_WORD = 2

Task = tuple[str, Callable[[], object], Callable[[], object]]


def race(
    ours: Callable[[], object], theirs: Callable[[], object], turns: int = 15, pause: float = 0
) -> dict[str, float]:
    """So many turns each, or fewer once they have taken 3 s together."""
    times: tuple[list[float], list[float]] = [], []
    while len(times[0]) < turns and sum(times[0] + times[1]) < 3:
        for taken, task in zip(times, (ours, theirs), strict=True):
            time.sleep(pause)
            started = time.perf_counter()
            result = task()
            taken.append(time.perf_counter() - started)
            del result
    best = [min(taken) for taken in times]
    return {
        "morphemb_ms": round(best[0] * 1e3, 3),
        "gensim_ms": round(best[1] * 1e3, 3),
        "ratio": round(best[1] / best[0], 2),
    }


def frequent_words(data: Path, count: int) -> list[str]:
    lines = read_lines(data / "mono" / "wikipedia.txt.xz")
    strings = Counter(string for line in lines for string in line.split())
    pipeline = Pipeline()
    tokens = (token for string, _ in strings.most_common() for token in pipeline.tokens(string))
    return list(islice(dict.fromkeys(tokens), count))


def random_rows(count: int, dim: int) -> np.ndarray:
    return np.random.default_rng(count).standard_normal((count, dim), np.float32) / 5


@dataclass(frozen=True)
class Case:
    words: list[str]
    dim: int
    data: Path
    work: Path

    def vectors(self) -> Vectors:
        counts, matrix = np.arange(len(self.words), 0, -1), random_rows(len(self.words), self.dim)
        return Vectors(self.words, counts, matrix, pipeline=Pipeline(), model="word2vec", settings={})

    def fasttext(self) -> Vectors:
        words, buckets, rows = self.words, BUCKETS_PER_WORD * len(self.words), random_rows(len(self.words), self.dim)
        ids = np.unique(ngram_buckets(words, 3, 6, buckets)[1])
        ngrams = NgramTable(3, 6, buckets, ids, random_rows(len(ids), self.dim))
        tables = {"ngrams": ngrams, "training": TrainingRows(rows, rows)}
        return Vectors(words, np.ones(len(words)), rows, pipeline=Pipeline(), model="fasttext", settings={}, **tables)


def query_tasks(case: Case) -> Iterator[Task]:
    words, work = case.words, case.work
    case.vectors().save(work / "model", force=True)
    case.vectors().to_gensim().save(str(work / "keyed"))

    def load() -> Vectors:
        return Vectors.load(work / "model")

    def load_keyed() -> KeyedVectors:
        return KeyedVectors.load(str(work / "keyed"))

    yield "load", load, load_keyed
    yield "load, gensim memory-mapped", load, lambda: KeyedVectors.load(str(work / "keyed"), mmap="r")
    yield "load and look up a word", lambda: load()[words[1000]], lambda: load_keyed()[words[1000]]
    yield (
        "load and find a word's neighbours",
        lambda: load().most_similar(words[1000]),
        lambda: load_keyed().most_similar(words[1000]),
    )

    vectors, keyed = load(), load_keyed()
    queries = [words[row] for row in np.random.default_rng(0).integers(len(words), size=10_000)]
    yield "10,000 lookups", lambda: [vectors[w] for w in queries], lambda: [keyed[w] for w in queries]
    yield "10,000 lookups in a list", lambda: vectors[queries], lambda: keyed[queries]
    pairs = list(zip(queries[:1000], queries[1000:2000], strict=True))
    yield (
        "1,000 similarities",
        lambda: [vectors.similarity(*pair) for pair in pairs],
        lambda: [keyed.similarity(*pair) for pair in pairs],
    )
    yield (
        "500 neighbour queries in a batch",
        lambda: vectors.neighbors(queries[:500]),
        lambda: [keyed.most_similar(w) for w in queries[:500]],
    )
    sentences = [" ".join(queries[start : start + 20]) for start in range(0, len(queries), 20)]
    yield (
        "500 sentence means",
        lambda: vectors.sentence_vectors(sentences),
        lambda: [keyed.get_mean_vector(sentence.split(), pre_normalize=False) for sentence in sentences],
    )
    ratings = case.data / "similarity" / "multisimlex-ar.tsv"
    yield (
        "score 944 pairs",
        lambda: evaluate_similarity(vectors, ratings),
        lambda: keyed.evaluate_word_pairs(ratings, dummy4unknown=True),
    )


def export_tasks(case: Case, format: str) -> Iterator[Task]:
    vectors = case.vectors()
    keyed = vectors.to_gensim()
    yield (
        f"export {format}",
        lambda: vectors.export(case.work / "exported", format, force=True),
        lambda: keyed.save_word2vec_format(str(case.work / "exported-by-gensim"), binary=format != "vec"),
    )


def import_tasks(case: Case, format: str) -> Iterator[Task]:
    path = case.work / "exported"
    case.vectors().export(path, format, force=True)
    yield (
        f"import {format}",
        lambda: import_vectors(path),
        lambda: KeyedVectors.load_word2vec_format(str(path), binary=format != "vec"),
    )


def fasttext_tasks(case: Case) -> Iterator[Task]:
    words, work, path = case.words, case.work, case.work / "exported"
    case.fasttext().export(path, "fasttext-bin", force=True)
    yield "import fasttext-bin", lambda: import_vectors(path), lambda: load_facebook_vectors(str(path))

    vectors, model = import_vectors(path), load_facebook_model(str(path))
    unseen = [f"{word}هماه" for word in words[:2000]]
    yield "2,000 unseen words in a list", lambda: vectors[unseen], lambda: model.wv[unseen]
    yield (
        "export fasttext-bin",
        lambda: vectors.export(path, "fasttext-bin", force=True),
        lambda: save_facebook_model(model, str(work / "exported-by-gensim")),
    )


def single_calls(case: Case, rarer_words: list[str]) -> dict[str, dict[str, float]]:
    """A program that asks for one word at a time. The first queries come before morphemb has an 8-bit copy."""
    vectors = case.fasttext()
    keyed, queries = vectors.to_gensim(), case.words[:: len(case.words) // 30][:30]
    unseen = [word for word in rarer_words if word.isalpha()][:1000]

    def per_call(words: list[str], *calls: Callable[[str], object], pause: float = 0) -> dict[str, float]:
        cell = race(*(partial(lambda call: list(map(call, words)), call) for call in calls), turns=4, pause=pause)
        return {name: value if name == "ratio" else round(value / len(words), 4) for name, value in cell.items()}

    def first_queries(model: Any) -> None:
        fresh = copy(model)
        for word in queries[:10]:
            fresh.most_similar(word)

    cells = {"first 10 queries": race(partial(first_queries, vectors), partial(first_queries, keyed), turns=3)}
    # BLAS's threads spin for a while after gensim's turn, and would take a core from morphemb's.
    cells["query"] = per_call(queries, vectors.most_similar, keyed.most_similar, pause=0.15)
    with one_core():
        cells["query, one core"] = per_call(queries, vectors.most_similar, keyed.most_similar)
    return cells | {"unseen word": per_call(unseen, vectors.__getitem__, keyed.__getitem__)}


@contextmanager
def one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    with threadpool_limits(1):
        yield
    os.sched_setaffinity(0, cores)


def command_seconds(*arguments: object) -> float:
    return round(statistics.median(run([*MORPHEMB, *arguments]).seconds for _ in range(5)), 2)


GROUPS: dict[str, list[Callable[[Case], Iterator[Task]]]] = {
    "queries": [query_tasks],
    "binary": [partial(export_tasks, format="word2vec-bin"), partial(import_tasks, format="word2vec-bin")],
    "export-vec": [partial(export_tasks, format="vec")],
    "import-vec": [partial(import_tasks, format="vec")],
    "fasttext": [fasttext_tasks],
}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--single", action="store_true", help="time single queries and unseen words, at more sizes")
    arguments = parser.parse_args()
    results = Results("single_queries" if arguments.single else "vectors", arguments.resume, arguments.only)
    work = arguments.work / "vectors"
    work.mkdir(parents=True, exist_ok=True)
    if not (work / "words.txt").exists():
        write_strings(work / "words.txt", frequent_words(arguments.data, MOST_WORDS))
    vocabulary = read_strings(work / "words.txt", MOST_WORDS)
    if arguments.single:
        for count, dim in SINGLE_SIZES:
            case = Case(vocabulary[:count], dim, arguments.data, work)
            results.cell(f"{count}x{dim}", partial(single_calls, case, vocabulary[count:]))
        return
    for size in arguments.sizes:
        count, dim = SIZES[size]
        case = Case(vocabulary[:count], dim, arguments.data, work)
        for tasks in (tasks for group in arguments.groups for tasks in GROUPS[group]):
            for name, ours, theirs in tasks(case):
                results.cell(f"{size}: {name}", partial(race, ours, theirs))
        if "queries" in arguments.groups:
            results.cell(f"{size}: neighbors command, s", partial(command_seconds, "neighbors", work / "model", "أحمد"))


if __name__ == "__main__":
    main()
