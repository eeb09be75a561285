"""Hybrid beside gensim's fastText in Turkish and in Russian, on the same tokens.

gensim runs twice: with the settings of Facebook's fastText, and with hybrid's own width, epochs and min-count.
"""

from functools import partial

import numpy as np
from harness import Results, argument_parser

import morphemb
from morphemb.runtime.threads import thread_count

# The text, the rated pairs, and any analogies.
LANGUAGES = {
    "tr": ("tr-news.txt.xz", "tr-anlamver.tsv", "tr-analogies.txt.xz"),
    "ru": ("ru-literature.txt.xz", "ru-simlex999.tsv", None),
}


def gensim_fasttext(corpus, extra_words, **settings):
    """Its vocabulary and the vectors that it composes for `extra_words`, queried through the corpus's Pipeline."""
    from gensim.models import FastText

    trained = FastText(list(corpus.sentences()), sg=1, sample=1e-4, alpha=0.05, workers=thread_count(None), **settings)
    tokens = (token for line in corpus.pipeline.tokenize_lines(extra_words) for token in line)
    words = list(dict.fromkeys([*trained.wv.index_to_key, *tokens]))
    matrix = trained.wv[words]
    return morphemb.Vectors(words, np.zeros(len(words)), matrix, pipeline=corpus.pipeline, model="", settings={})


def compare(lang, folder, work):
    text, rated, questions = (name and folder / name for name in LANGUAGES[lang])
    corpus = morphemb.build_corpus(text, work / lang, morphemb.Pipeline(lang, lowercase=True).with_lemmas(), force=True)
    pairs = morphemb.read_pairs(rated, lang)
    hybrid = morphemb.train("hybrid", corpus)
    ours = morphemb.evaluate_similarity(hybrid, pairs)
    figures = {"tokens": len(corpus.tokens), "hybrid": {"spearman": ours.spearman}}
    same = {"vector_size": hybrid.dim, "epochs": hybrid.settings["epochs"], "min_count": hybrid.settings["min_count"]}
    models = {"hybrid": hybrid}
    for name, settings in ("gensim", {}), ("gensim at our settings", same):
        models[name] = gensim_fasttext(corpus, pairs.first + pairs.second, **settings)
        theirs = morphemb.evaluate_similarity(models[name], pairs)
        lead = morphemb.compare_similarity(ours, theirs)
        figures[name] = {"spearman": theirs.spearman, "lead": lead.difference, "interval": lead.interval}
    for name, vectors in models.items() if questions else ():
        figures[name]["analogies"] = morphemb.evaluate_analogy(vectors, questions).accuracy
    return figures


def main():
    arguments = argument_parser(__doc__).parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    cells = {lang: partial(compare, lang, arguments.data / "other", arguments.work) for lang in LANGUAGES}
    Results("languages", arguments.resume, arguments.only).measure(cells)


if __name__ == "__main__":
    main()
