"""Our word2vec, morph and fastText beside gensim and Facebook's fastText: time, memory and Spearman, in one run.

Everything trains on Wikipedia with the paper's settings and two threads. The peers get our tokens. Training time is
gensim's train() alone, and for us the whole of morphemb.train() on a stored corpus.
"""

import json
import statistics
import sys
import tempfile
from functools import partial

import numpy as np
from harness import HERE, MORPHEMB, Results, argument_parser, run

import morphemb

THREADS = 2
SIMILARITY_FILES = {"ws353": "WS353.csv", "multisimlex": "multisimlex-ar.tsv"}
OUR_TRAINING = """
import sys, time, morphemb
model, corpus, output, threads, seed = sys.argv[1:]
train = morphemb.train
started = time.perf_counter()
vectors = train(model, corpus, threads=int(threads), seed=int(seed))
print(time.perf_counter() - started)
vectors.save(output, force=True)
"""
SKIPGRAM_KERNELS = """
import morphemb
morphemb.train("fasttext", [["a", "b", "c"]] * 99, sample=0, dim=8)
"""
ALL_KERNELS = """
import morphemb
text = morphemb.Sentences(["a b c"] * 99)
morphemb.train_bilbowa(text, text, source_model="fasttext", target_model="fasttext", sample=0, pair_sample=0, dim=8)
"""


def scores(vectors, data):
    """Unseen words score zero for every trainer."""
    files = {name: data / "similarity" / file for name, file in SIMILARITY_FILES.items()}
    return {
        name: round(morphemb.evaluate_similarity(vectors, file, oov="zero").spearman, 4) for name, file in files.items()
    }


def ours(arguments, model, seed):
    output = arguments.work / model
    result = run([sys.executable, "-c", OUR_TRAINING, model, arguments.work / "wikipedia", output, THREADS, seed])
    figures = {"seconds": round(float(result.stdout), 1), "peak_mb": round(result.peak_mb)}
    return figures | scores(morphemb.load(output), arguments.data)


def peer(arguments, name, seed):
    python = arguments.fasttext_python if name.startswith("facebook") else sys.executable
    output, tokens = arguments.work / "peer", arguments.work / "wikipedia.tokens"
    result = run([python, HERE / "embedding_peers.py", name, tokens, output, "--threads", THREADS, "--seed", seed])
    words = json.loads((output / "words.json").read_text())
    matrix = np.load(output / "vectors.npy")
    vectors = morphemb.Vectors(
        words, np.ones(len(words)), matrix, pipeline=morphemb.Pipeline(), model=name, settings={}
    )
    figures = {"seconds": round(json.loads(result.stdout)["seconds"], 1), "whole_seconds": round(result.seconds, 1)}
    return figures | {"peak_mb": round(result.peak_mb)} | scores(vectors, arguments.data)


def command_seconds(*arguments, repeats=1):
    return round(statistics.median(run([*MORPHEMB, *arguments]).seconds for _ in range(repeats)), 2)


def morph_over_word2vec(arguments):
    """Five more runs of each in turn, since the machine drifts by more than the two differ."""
    pairs = [[ours(arguments, model, seed)["seconds"] for model in ("morph", "word2vec")] for seed in range(1, 6)]
    return {"seconds": pairs, "median": round(statistics.median(morph / plain for morph, plain in pairs), 2)}


def compile_seconds(script):
    with tempfile.TemporaryDirectory() as cache:
        cold, warm = (run([sys.executable, "-c", script], {"NUMBA_CACHE_DIR": cache}).seconds for _ in range(2))
    return round(cold - warm, 1)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument(
        "--fasttext-python", help="a Python with Facebook's fasttext; without it, that peer is left out"
    )
    parser.add_argument("--peer-seeds", type=int, default=1, help="runs of each gensim model; ours always get three")
    arguments = parser.parse_args()
    work, text = arguments.work, arguments.data / "mono" / "wikipedia.txt.xz"
    work.mkdir(parents=True, exist_ok=True)
    corpus = morphemb.build_corpus(text, work / "wikipedia", force=True)
    with (work / "wikipedia.tokens").open("w", encoding="utf-8") as tokens:
        tokens.writelines(" ".join(sentence) + "\n" for sentence in corpus.sentences())
    run([sys.executable, "-c", ALL_KERNELS])

    results = Results("embeddings", arguments.resume)
    peers = ["gensim-word2vec", "gensim-fasttext", *["facebook-fasttext"] * bool(arguments.fasttext_python)]
    # Our runs lie between the peers' runs, so that a drift in the machine's speed reaches both.
    for seed in (1, 2, 3):
        for model in ("word2vec", "morph", "fasttext"):
            results.cell(f"{model} {seed}", partial(ours, arguments, model, seed))
        for name in peers[seed - 1 : seed]:
            results.cell(f"{name} 1", partial(peer, arguments, name, 1))
    for seed in range(2, arguments.peer_seeds + 1):
        for name in peers[:2]:
            results.cell(f"{name} {seed}", partial(peer, arguments, name, seed))

    whole = ["train", "word2vec", text, "-o", work / "word2vec", "--force", "--threads", THREADS]
    results.cell("raw text to saved word2vec, seconds", lambda: command_seconds(*whole, repeats=3))
    results.cell("--help, seconds", lambda: command_seconds("--help", repeats=5))
    results.cell("neighbors, seconds", lambda: command_seconds("neighbors", work / "morph", "المفاتيح", repeats=5))
    results.cell("morph over word2vec", partial(morph_over_word2vec, arguments))
    results.cell("compiling for train, seconds", partial(compile_seconds, SKIPGRAM_KERNELS))
    results.cell("compiling for train and bilbowa, seconds", partial(compile_seconds, ALL_KERNELS))


if __name__ == "__main__":
    main()
