"""Hybrid beside gensim's fastText in Turkish and in Russian, on the same tokens and one thread.

gensim gets hybrid's width, epochs and min-count, and otherwise the settings of Facebook's fastText. Each model is kept
in --work, from where the cell of the scores reads it.
"""

import time
from functools import cached_property, partial

from gensim.models import FastText
from harness import Results, argument_parser

import morphemb

# The text, and the rated pairs.
LANGUAGES = {"tr": ("tr-news.txt.xz", "tr-anlamver.tsv"), "ru": ("ru-literature.txt.xz", "ru-simlex999.tsv")}


class Comparison:
    def __init__(self, lang, folder, work):
        self.lang, self.work = lang, work / "languages" / lang
        self.text, self.rated = (folder / name for name in LANGUAGES[lang])

    @cached_property
    def corpus(self):
        self.work.mkdir(parents=True, exist_ok=True)
        pipeline = morphemb.Pipeline(self.lang, lowercase=True).with_lemmas()
        return morphemb.build_corpus(self.text, self.work / "corpus", pipeline, force=True)

    def hybrid(self):
        return morphemb.train("hybrid", self.corpus, threads=1)

    def gensim(self):
        """Its vectors behind the corpus's Pipeline, with those that it composes for the test's unseen tokens."""
        ours, pipeline = morphemb.load(self.work / "hybrid").settings, self.corpus.pipeline
        settings = {"vector_size": ours["dim"], "epochs": ours["epochs"], "min_count": ours["min_count"]}
        keyed = FastText(list(self.corpus.sentences()), sg=1, workers=1, sample=1e-4, alpha=0.05, **settings).wv
        pairs = morphemb.read_pairs(self.rated, self.lang)
        tested = (token for line in pipeline.tokenize_lines(pairs.first + pairs.second) for token in line)
        tokens = list(dict.fromkeys([*keyed.index_to_key, *tested]))
        return morphemb.Vectors(tokens, [0] * len(tokens), keyed[tokens], pipeline=pipeline, model="", settings={})

    def train(self, name):
        tokens, started = len(self.corpus.tokens), time.process_time()
        vectors = getattr(self, name)()
        seconds = round(time.process_time() - started)
        vectors.save(self.work / name, force=True)
        return {"tokens": tokens, "seconds": seconds}

    def scores(self):
        ours, theirs = (
            morphemb.evaluate_similarity(morphemb.load(self.work / name), self.rated) for name in ("hybrid", "gensim")
        )
        lead = morphemb.compare_similarity(ours, theirs)
        scores = {"pairs": ours.pairs, "hybrid": round(ours.spearman, 3), "gensim": round(theirs.spearman, 3)}
        return scores | {"difference": lead.difference, "interval": lead.interval}


def main():
    arguments = argument_parser(__doc__).parse_args()
    results = Results("languages", arguments.resume, arguments.only)
    for lang in LANGUAGES:
        comparison = Comparison(lang, arguments.data / "other", arguments.work)
        results.measure({f"{lang} {name}": partial(comparison.train, name) for name in ("hybrid", "gensim")})
        results.cell(f"{lang} scores", comparison.scores)


if __name__ == "__main__":
    main()
