"""What each part of the hybrid model gives, its lead over baselines that are damped too, and its time beside gensim's.

It shares --work with papers.py, whose vectors it uses. Choices are made on Multi-SimLex, never on WS353.
"""

import json
import sys
import time
from dataclasses import asdict
from functools import partial

from harness import HERE, Results, argument_parser, run
from papers import similarity

import morphemb
from morphemb.compare.cells import Cache
from morphemb.compare.similarity import centred_vectors
from morphemb.vectors.spectrum import damping

# An eighth of the work of the defaults.
SMALL = {"dim": 96, "epochs": 2, "threads": 1}
ABLATIONS = {
    "all": {},
    "no damping": {"damp": False},
    "no damping or centring": {"damp": False, "centre": False},
    "no output rows": {"output_weight": 0},
    "no word rows": {"word_weight": 0},
    "no n-gram rows": {"ngram_weight": 0},
    "almost no lemma rows": {"lemma_weight": 0.001},
    "window 2": {"window": 2},
    "window 10": {"window": 10},
}
BASELINES = {"word2vec": "both", "fasttext": "both", "morph": "lemma"}
TREATMENTS = ("plain", "centred", "damped")


def ablation(corpus, pairs, changes):
    vectors = morphemb.train("hybrid", corpus, **SMALL, **changes)
    return round(morphemb.evaluate_similarity(vectors, pairs).spearman, 3)


def adjusted(vectors, pairs, damp):
    """The vectors of the pairs' tokens, after the hybrid's centring, and perhaps its damping."""
    centred = centred_vectors(vectors, pairs, compose=True)
    if damp:
        matrix = centred.matrix @ damping(vectors.matrix - vectors.matrix.mean(axis=0, dtype=float))
        return morphemb.Vectors(centred.words, centred.counts, matrix, pipeline=centred.pipeline, model="", settings={})
    return centred


def lead_over(hybrid, baseline, tests, treatment):
    figures = {}
    for pairs in tests:
        treated = adjusted(baseline, pairs, treatment == "damped") if treatment != "plain" else baseline
        ours, theirs = (morphemb.evaluate_similarity(each, pairs) for each in (hybrid, treated))
        lead = asdict(morphemb.compare_similarity(ours, theirs))
        figures[pairs.name.rpartition("/")[2]] = {"spearman": theirs.spearman, **lead}
    return figures


def one_epoch(corpus, work):
    """Our time includes building the tables and damping; gensim's leaves out its pass for the vocabulary."""
    tokens = work / "mono.tokens"
    with tokens.open("w", encoding="utf-8") as file:
        file.writelines(" ".join(sentence) + "\n" for sentence in corpus.sentences())
    started = time.perf_counter()
    morphemb.train("hybrid", corpus, epochs=1, threads=2)
    seconds = time.perf_counter() - started
    peer = run([sys.executable, HERE / "embedding_peers.py", "gensim-word2vec", tokens, work / "peer", "--epochs", 1])
    return {"hybrid": round(seconds, 1), "gensim-word2vec": round(json.loads(peer.stdout)["seconds"], 1)}


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--only", default="", help="measure only the cells whose names start so")
    arguments = parser.parse_args()
    experiment, cache = similarity(arguments.data, None, [1], ["full"]), Cache(arguments.work)

    def made(cell):
        cache.run([cell])
        return cache.model(cell)

    def against(row, treatment):
        hybrid, baseline = (morphemb.load(made(experiment.vectors_cell(name, "full", 1))) for name in ("hybrid", row))
        return lead_over(hybrid, baseline.part(BASELINES[row]), experiment.pairs, treatment)

    corpus = morphemb.Corpus.load(made(experiment.embeddings["full"].corpus))
    cells = {f"ablation: {name}": partial(ablation, corpus, experiment.pairs[1], c) for name, c in ABLATIONS.items()}
    cells |= {f"{how}: {row}": partial(against, row, how) for how in TREATMENTS for row in BASELINES}
    cells["seconds for an epoch"] = partial(one_epoch, corpus, arguments.work)
    results = Results("hybrid", arguments.resume)
    for name, measure in cells.items():
        if name.startswith(arguments.only):
            results.cell(name, measure)


if __name__ == "__main__":
    main()
