"""The settings that follow the text's size, on the first words of Wikipedia, beside a small grid around them.

The rules were found on other text and other tests. Only hybrid's epochs and subsampling were revised after a look at
this text, in the direction that the other text also favoured. `cosine` is the median cosine of random pairs
of words: near 1, the vectors have learnt nothing. For hybrid it is that of the input vectors as training left them,
since centring would hide that.
"""

import lzma
from functools import cache, partial

import numpy as np
from harness import Results, argument_parser

import morphemb
from morphemb.embeddings.models.settings import HYBRID_AS_COMPOSED
from morphemb.vectors.search import unit_rows

WORDS = (50_000, 200_000, 1_000_000)
MODELS = ("word2vec", "morph", "fasttext", "hybrid")
CHOSEN = ("epochs", "min_count", "sample")
PAIRS = 10_000


def first_words(path, count):
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        for line in lines:
            words = line.split()[:count]
            yield " ".join(words)
            count -= len(words)
            if not count:
                return


def median_cosine(vectors):
    left, right = np.random.default_rng(0).integers(len(vectors), size=(2, PAIRS))
    return round(float(np.median(np.vecdot(unit_rows(vectors.matrix[left]), unit_rows(vectors.matrix[right])))), 3)


def measure(model, corpus, pairs, **settings):
    vectors = morphemb.train(model, corpus(), threads=1, **settings)
    figures = {name: vectors.settings[name] for name in CHOSEN}
    figures["multisimlex"] = round(morphemb.evaluate_similarity(vectors, pairs).spearman, 3)
    if model == "hybrid":
        if settings.keys() - {"preset"}:
            return figures
        vectors = morphemb.train(model, corpus(), threads=1, **HYBRID_AS_COMPOSED, **settings)
    return {**figures, "cosine": median_cosine(vectors)}


def grid(default):
    """The paper's settings, and the default ones with one of them changed."""
    changes = [("epochs", max(1, default["epochs"] // 2)), ("epochs", 2 * default["epochs"])]
    changes += [("sample", 1e-3 if default["sample"] == 1e-4 else 1e-4)]
    changes += [("min_count", count) for count in (1, 2, 5) if count != default["min_count"]]
    return {"paper": {"preset": "paper"}} | {f"{name}={value:g}": {name: value} for name, value in changes}


def main():
    arguments = argument_parser(__doc__).parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    pairs = morphemb.read_pairs(arguments.data / "similarity" / "multisimlex-ar.tsv")
    results = Results("defaults", arguments.resume, arguments.only)
    for words in WORDS:
        text = morphemb.Sentences(first_words(arguments.data / "mono" / "wikipedia.txt.xz", words))
        corpus = cache(partial(morphemb.build_corpus, text, arguments.work / f"wikipedia-{words}", force=True))
        for model in MODELS:
            run = partial(measure, model, corpus, pairs)
            if default := results.cell(f"{words} {model} default", run):
                results.measure(
                    {f"{words} {model} {name}": partial(run, **each) for name, each in grid(default).items()}
                )


if __name__ == "__main__":
    main()
