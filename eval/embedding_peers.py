"""Train one peer with the paper's settings on tokenised text, save its vectors, and print its times as JSON."""

import argparse
import json
import os
import time
from pathlib import Path

# These pin OpenBLAS to an older processor, which would slow gensim down. It reads them when NumPy loads.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import numpy as np


def train_gensim(arguments: argparse.Namespace) -> tuple[list[str], np.ndarray, float]:
    from gensim.models import FastText, Word2Vec

    kind, rate = (FastText, 0.05) if arguments.peer == "gensim-fasttext" else (Word2Vec, 0.025)
    model = kind(vector_size=300, sg=1, sample=1e-4, alpha=rate, workers=arguments.threads, seed=arguments.seed)
    model.build_vocab(corpus_file=arguments.text)
    started = time.perf_counter()
    model.train(corpus_file=arguments.text, epochs=arguments.epochs, total_words=model.corpus_total_words)
    return model.wv.index_to_key, model.wv.vectors, time.perf_counter() - started


def train_facebook(arguments: argparse.Namespace) -> tuple[list[str], np.ndarray, float]:
    import fasttext

    started = time.perf_counter()
    model = fasttext.train_unsupervised(
        arguments.text, dim=300, epoch=arguments.epochs, thread=arguments.threads, verbose=0
    )
    seconds = time.perf_counter() - started
    return model.words, np.array([model[word] for word in model.words]), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["gensim-word2vec", "gensim-fasttext", "facebook-fasttext"])
    parser.add_argument("text")
    parser.add_argument("output", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    words, matrix, seconds = (train_gensim if arguments.peer.startswith("gensim") else train_facebook)(arguments)
    arguments.output.mkdir(exist_ok=True)
    np.save(arguments.output / "vectors.npy", matrix)
    (arguments.output / "words.json").write_text(json.dumps(words))
    print(json.dumps({"seconds": seconds}))


if __name__ == "__main__":
    main()
