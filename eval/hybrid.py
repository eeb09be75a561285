"""What each part of the hybrid model gives, its lead over baselines that are damped too, and its time beside gensim's.

It shares --work with papers.py, whose vectors it uses. No choice is made on WS353, or on the analogies.
"""

import json
import sys
import time
from dataclasses import asdict
from functools import partial

from harness import HERE, Results, argument_parser, run
from papers import similarity

import morphemb
from morphemb.compare.similarity.experiment import centred_vectors
from morphemb.compare.steps import StepStore
from morphemb.vectors.whitening import partial_whitening

# An eighth of the work of the paper's settings.
SMALL = {"preset": "paper", "dim": 96, "epochs": 2, "threads": 1}
ABLATIONS = {
    "all": {},
    "no damping": {"damp": False},
    "no damping or centring": {"damp": False, "centre": False},
    "no feature rows": {"feature_weight": 0},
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
        matrix = centred.matrix @ partial_whitening(vectors.matrix - vectors.matrix.mean(axis=0, dtype=float))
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


def at_defaults(corpus, data, tests):
    """Default hybrid, with and without its feature rows, beside word2vec of the same width."""

    def scores(vectors):
        analogies = morphemb.evaluate_analogy(vectors, data / "analogy" / "msa.txt")
        similarity = {pairs.name.rpartition("/")[2]: morphemb.evaluate_similarity(vectors, pairs) for pairs in tests}
        sections = {name: round(section["accuracy"], 1) for name, section in analogies.sections.items()}
        return {"analogies": round(analogies.accuracy, 1), **sections, **{n: s.spearman for n, s in similarity.items()}}

    hybrid = morphemb.train("hybrid", corpus)
    return {
        "hybrid": scores(hybrid),
        "no feature rows": scores(morphemb.train("hybrid", corpus, feature_weight=0)),
        "word2vec": scores(morphemb.train("word2vec", corpus, dim=hybrid.dim)),
    }


def one_epoch(corpus, work):
    """Our time includes building the tables and damping; gensim's leaves out its pass for the vocabulary."""
    tokens = work / "mono.tokens"
    with tokens.open("w", encoding="utf-8") as file:
        file.writelines(" ".join(sentence) + "\n" for sentence in corpus.sentences())
    started = time.perf_counter()
    morphemb.train("hybrid", corpus, preset="paper", epochs=1, threads=2)
    seconds = time.perf_counter() - started
    peer = run([sys.executable, HERE / "embedding_peers.py", "gensim-word2vec", tokens, work / "peer", "--epochs", 1])
    return {"hybrid": round(seconds, 1), "gensim-word2vec": round(json.loads(peer.stdout)["seconds"], 1)}


def main():
    arguments = argument_parser(__doc__).parse_args()
    experiment, store = similarity(arguments.data, None, [1], ["full"]), StepStore(arguments.work)

    def made(step):
        store.run([step])
        return store.model(step)

    def against(row, treatment):
        hybrid, baseline = (morphemb.load(made(experiment.vectors_step(name, "full", 1))) for name in ("hybrid", row))
        return lead_over(hybrid, baseline.part(BASELINES[row]), experiment.pairs, treatment)

    corpus = morphemb.Corpus.load(made(experiment.vectors["full"].corpus))
    cells = {f"ablation: {name}": partial(ablation, corpus, experiment.pairs[1], c) for name, c in ABLATIONS.items()}
    cells |= {f"{how}: {row}": partial(against, row, how) for how in TREATMENTS for row in BASELINES}
    cells["defaults"] = partial(at_defaults, corpus, arguments.data, experiment.pairs)
    cells["seconds for an epoch"] = partial(one_epoch, corpus, arguments.work)
    Results("hybrid", arguments.resume, arguments.only).measure(cells)


if __name__ == "__main__":
    main()
