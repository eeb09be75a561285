"""Our models beside gensim's: time, memory and Spearman, in one run, with the paper's settings and all cores.

Our time is that of the whole `morphemb train` command on a stored corpus, with saving. gensim gets our tokens, and its
time is that of train() alone. --baseline also runs another checkout of morphemb, and --avx2 restricts Numba's target.
"""

import json
import statistics
import sys
import tempfile
from functools import partial

import numpy as np
from harness import HERE, MORPHEMB, Results, argument_parser, run

import morphemb
from morphemb.runtime.threads import thread_count

MODELS = ("word2vec", "morph", "fasttext", "hybrid")
TEXTS = {"wikipedia": "mono/wikipedia.txt.xz", "mono": "mono"}
SIMILARITY_FILES = {"ws353": "WS353.csv", "multisimlex": "multisimlex-ar.tsv"}
PAPER = ["--dim", 300, "--negative", 5, "--epochs", 5, "--sample", 1e-4, "--min-count", 5]
# -P keeps the current folder's morphemb from hiding a baseline.
COMMAND = [sys.executable, "-P", "-m", "morphemb"]
AVX2 = {"NUMBA_CPU_NAME": "broadwell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+f16c,+prfchw"}
FIRST_RUN = """
import sys, morphemb
text, options = morphemb.Sentences(["a b c"] * 99), {"dim": 8, "sample": 0, "epochs": 1}
morphemb.train("fasttext", text, lang="en", **options)
if "bilbowa" in sys.argv:
    english = morphemb.Pipeline("en")
    morphemb.train_bilbowa(text, text, source_pipeline=english, target_pipeline=english, pair_sample=0, **options)
"""


def scores(vectors, data):
    """On each of the test sets that is there. Unseen words score zero for every trainer."""
    files = {name: data / "similarity" / file for name, file in SIMILARITY_FILES.items()}
    return {
        name: round(morphemb.evaluate_similarity(vectors, file, oov="zero").spearman, 4)
        for name, file in files.items()
        if file.exists()
    }


def corpus_of(text, data, work, baseline=None):
    """Built on first use, by the release that will read it. Empty the work folder after a change to the analyser."""
    folder = work / (f"baseline-{text}" if baseline else text)
    if not folder.exists():
        work.mkdir(parents=True, exist_ok=True)
        run([*COMMAND, "corpus", data / TEXTS[text], "-o", folder], {"PYTHONPATH": baseline} if baseline else {})
    return folder


def ours(arguments, text, model, seed, env):
    corpus = corpus_of(text, arguments.data, arguments.work, env.get("PYTHONPATH"))
    with tempfile.TemporaryDirectory(dir=arguments.work) as folder:
        output = f"{folder}/model"
        command = [*COMMAND, "train", model, corpus, "-o", output, "--seed", seed]
        run([sys.executable, "-P", "-c", FIRST_RUN], env)
        result = run([*command, *PAPER], env)
        figures = {"seconds": round(result.seconds, 1), "peak_mb": round(result.peak_mb)}
        return figures | scores(morphemb.load(output), arguments.data)


def peer(arguments, name):
    python = arguments.fasttext_python if name.startswith("facebook") else sys.executable
    output, tokens = arguments.work / "peer", arguments.work / "wikipedia.tokens"
    corpus = morphemb.Corpus.load(corpus_of("wikipedia", arguments.data, arguments.work))
    with tokens.open("w", encoding="utf-8") as file:
        file.writelines(" ".join(sentence) + "\n" for sentence in corpus.sentences())
    result = run([python, HERE / "embedding_peers.py", name, tokens, output, "--threads", thread_count(None)])
    words = json.loads((output / "words.json").read_text())
    matrix = np.load(output / "vectors.npy")
    vectors = morphemb.Vectors(
        words, np.ones(len(words)), matrix, pipeline=morphemb.Pipeline(), model=name, settings={}
    )
    figures = {"seconds": round(json.loads(result.stdout)["seconds"], 1), "whole_seconds": round(result.seconds, 1)}
    return figures | {"peak_mb": round(result.peak_mb)} | scores(vectors, arguments.data)


def command_seconds(*arguments, repeats=1):
    return round(statistics.median(run([*MORPHEMB, *arguments]).seconds for _ in range(repeats)), 2)


def compile_seconds(*arguments):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", FIRST_RUN, *arguments]
        cold, warm = (run(command, {"NUMBA_CACHE_DIR": folder}).seconds for _ in range(2))
    return round(cold - warm, 1)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--baseline", metavar="DIR", help="a checkout of another release, to run beside this one")
    parser.add_argument("--avx2", action="store_true", help="on a processor with AVX-512, compile for AVX2")
    parser.add_argument("--fasttext-python", help="a Python with Facebook's fasttext, to run that too")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    results = Results("embeddings_avx2" if arguments.avx2 else "embeddings", arguments.resume, arguments.only)
    target = AVX2 if arguments.avx2 else {}
    releases = {"": target} | (
        {"baseline-": {**target, "PYTHONPATH": arguments.baseline}} if arguments.baseline else {}
    )
    peers = ["gensim-word2vec", "gensim-fasttext", *["facebook-fasttext"] * bool(arguments.fasttext_python)]

    # The runs take turns, so that a drift in the machine's speed reaches them all.
    for text in TEXTS:
        for seed in (1, 2, 3):
            for model in MODELS:
                for prefix, env in releases.items():
                    results.cell(f"{text} {prefix}{model} {seed}", partial(ours, arguments, text, model, seed, env))
            for name in peers[seed - 1 : seed] if text == "wikipedia" else ():
                results.cell(f"{text} {name} 1", partial(peer, arguments, name))

    whole = ["train", "word2vec", arguments.data / TEXTS["wikipedia"], "-o", arguments.work / "model", "--force"]
    results.cell("seconds from raw text to saved word2vec", partial(command_seconds, *whole))
    results.cell("seconds for --help", partial(command_seconds, "--help", repeats=5))
    results.cell("seconds compiling for train", compile_seconds)
    results.cell("seconds compiling for train and bilbowa", partial(compile_seconds, "bilbowa"))


if __name__ == "__main__":
    main()
