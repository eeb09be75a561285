"""Hybrid beside gensim's fastText in Turkish and in Russian, on the same tokens and one thread.

gensim gets hybrid's width, epochs and min-count, and otherwise the settings of Facebook's fastText.
"""

import time
from functools import partial

import numpy as np
from gensim.models import FastText
from harness import Results, argument_parser

import morphemb

# The text, and the rated pairs.
LANGUAGES = {"tr": ("tr-news.txt.xz", "tr-anlamver.tsv"), "ru": ("ru-literature.txt.xz", "ru-simlex999.tsv")}


def gensim_fasttext(corpus, words, dim, epochs, min_count, **_):
    """Its vectors of the words' tokens, behind the corpus's Pipeline. It composes those that it has not seen."""
    settings = {"vector_size": dim, "epochs": epochs, "min_count": min_count, "sample": 1e-4, "alpha": 0.05}
    trained = FastText(list(corpus.sentences()), sg=1, workers=1, **settings)
    tokens = list(dict.fromkeys(token for line in corpus.pipeline.tokenize_lines(words) for token in line))
    made = {"pipeline": corpus.pipeline, "model": "", "settings": {}}
    return morphemb.Vectors(tokens, np.zeros(len(tokens)), trained.wv[tokens], **made)


def compare(lang, folder, work):
    text, rated = (folder / name for name in LANGUAGES[lang])
    pipeline = morphemb.Pipeline(lang, lowercase=True).with_lemmas()
    corpus, pairs = morphemb.build_corpus(text, work / lang, pipeline, force=True), morphemb.read_pairs(rated, lang)

    def measured(name, train):
        started = time.process_time()
        vectors = train()
        seconds, score = round(time.process_time() - started), morphemb.evaluate_similarity(vectors, pairs)
        vectors.save(work / f"{lang}-{name}", force=True)
        return vectors, score, {"spearman": round(score.spearman, 3), "seconds": seconds}

    hybrid, ours, our_figures = measured("hybrid", partial(morphemb.train, "hybrid", corpus, threads=1))
    peer = partial(gensim_fasttext, corpus, pairs.first + pairs.second, **hybrid.settings)
    _, theirs, their_figures = measured("gensim", peer)
    lead = morphemb.compare_similarity(ours, theirs)
    return {
        "tokens": len(corpus.tokens),
        "pairs": ours.pairs,
        "hybrid": our_figures,
        "gensim": their_figures,
        "lead": {"difference": lead.difference, "interval": lead.interval},
    }


def main():
    arguments = argument_parser(__doc__).parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    cells = {lang: partial(compare, lang, arguments.data / "other", arguments.work) for lang in LANGUAGES}
    Results("languages", arguments.resume, arguments.only).measure(cells)


if __name__ == "__main__":
    main()
