"""What a hybrid of mono/ loses when it is shrunk or exported, beside compress-fasttext, and what its neighbours are.

It needs `pip install compress-fasttext spacy sentence-transformers`. A test set that --data lacks is left out.
"""

import sys
import time
from functools import cache, cached_property, partial
from itertools import islice

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.fasttext import FastTextKeyedVectors
from harness import Results, argument_parser, run
from scipy.stats import spearmanr
from translation_text import files

import morphemb
import nmt
from morphemb.io.lines import read_lines
from morphemb.runtime.storage import folder_size
from morphemb.vectors.search import unit_rows
from nmt.folder import CHECKPOINT

SIZES = (50, 10)
SIMILARITY = {"WS353": "similarity/WS353.csv", "Multi-SimLex": "similarity/multisimlex-ar.tsv"}
STS = "sentences/sts17-ar-ar.tsv"
# What compress-fasttext's pickle takes for a word and for an n-gram, besides its code.
PICKLED_WORD, PICKLED_NGRAM = 25, 10


class Benchmark:
    def __init__(self, vectors, data, work):
        self.vectors, self.data, self.work = vectors, data, work

    @cached_property
    def news(self):
        """WikiNews's sentences, which are in no training text."""
        sentences = {}
        for line in islice(read_lines(self.data / "gold" / "wikinews.tsv"), 1, None):
            number, word, *_ = line.split("\t")
            sentences.setdefault(number, []).append(word)
        return [" ".join(words) for words in sentences.values()]

    @cached_property
    def news_words(self):
        """Its distinct words that have a vector, with the whole model's vectors, and which of them have a row."""
        words = [word for word in dict.fromkeys(" ".join(self.news).split()) if word.isalpha() and word in self.vectors]
        return words, unit_rows(self.vectors[words]), self.vectors.entry_vectors(words, compose=False)[1]

    def scores(self, model):
        words, whole, is_known = self.news_words
        cosines = np.vecdot(whole, unit_rows(model.entry_vectors(words)[0]))
        figures = {"known cosine": cosines[is_known].mean(), "unseen cosine": cosines[~is_known].mean()}
        for name, path in SIMILARITY.items():
            if (self.data / path).exists():
                figures[name] = morphemb.evaluate_similarity(model, self.data / path).spearman
        return {name: round(float(value), 4) for name, value in figures.items()}

    def translator(self):
        """Its size does not grow with the epochs."""
        texts, folder = (files(self.data, "tatoeba", part) for part in ("train", "dev")), self.work / "translator"
        nmt.train(*texts, folder, embeddings=self.vectors, epochs=1, force=True)
        whole = folder_size(folder)
        (folder / CHECKPOINT).unlink()
        return {"mb": round(whole / 1e6, 1), "mb to translate": round(folder_size(folder) / 1e6, 1)}

    def sts(self, encode):
        if not (self.data / STS).exists():
            return {}
        pairs = morphemb.read_pairs(self.data / STS)
        cosines = np.vecdot(unit_rows(encode(pairs.first)), unit_rows(encode(pairs.second)))
        return {"STS17": round(100 * spearmanr(pairs.ratings, cosines).statistic, 1)}

    def whole(self):
        self.vectors.save(self.work / "whole", force=True)
        size = {"mb": round(folder_size(self.work / "whole") / 1e6, 1), "words": len(self.vectors)}
        return {
            **size,
            "dim": self.vectors.dim,
            **self.scores(self.vectors),
            **self.sts(sentence_encoder(self.vectors)),
        }

    def shrunk(self, max_mb):
        started = time.process_time()
        self.vectors.shrink(max_mb).save(self.work / "small", force=True)
        seconds, small = round(time.process_time() - started, 1), morphemb.load(self.work / "small")
        size = {"mb": round(folder_size(self.work / "small") / 1e6, 1), "words": len(small), "seconds": seconds}
        return {**size, **self.scores(small), **self.sts(sentence_encoder(small))}

    def compressed(self, max_mb):
        """It gets the hybrid's words and n-grams, at 4 bits a value. It has no place for lemmas."""
        from compress_fasttext import prune_ft_freq

        vectors, ngrams, code = self.vectors, self.vectors.ngrams, self.vectors.dim // 2
        keyed = FastTextKeyedVectors(vectors.dim, ngrams.min_n, ngrams.max_n, ngrams.buckets)
        vars(keyed).update(vars(vectors.to_gensim()))
        keyed.vectors_ngrams = np.zeros((ngrams.buckets, vectors.dim), np.float32)
        keyed.vectors_ngrams[ngrams.bucket_ids] = ngrams.matrix
        words = min(len(vectors), int(max_mb * 1e6 / 2 / (code + PICKLED_WORD)))
        kept_ngrams = int((max_mb * 1e6 - words * (code + PICKLED_WORD)) / (code + PICKLED_NGRAM))
        started = time.process_time()
        small = prune_ft_freq(keyed, words, kept_ngrams, qdim=code)
        small.save(str(path := self.work / "compressed"), separately=[])
        size = {"mb": round(path.stat().st_size / 1e6, 1), "words": words}
        size["seconds"] = round(time.process_time() - started, 1)
        # Its vectors of the tests' tokens, behind our Pipeline, so that both are scored alike.
        texts = [*self.news, *(line for name in SIMILARITY.values() for line in self._lines(name))]
        tokens = list({token for line in vectors.pipeline.tokenize_lines(texts) for token in line})
        rows, made = [small[token] for token in tokens], {"model": "", "settings": {}}
        return size | self.scores(morphemb.Vectors(tokens, [1] * len(rows), rows, pipeline=vectors.pipeline, **made))

    def _lines(self, name):
        return [line.replace(",", " ") for line in read_lines(self.data / name)] if (self.data / name).exists() else []

    def static_model(self):
        from sentence_transformers import SentenceTransformer

        self.vectors.export(folder := self.work / "static", "sentence-transformers", force=True)
        encode = SentenceTransformer(str(folder), device="cpu").encode
        theirs, ours = unit_rows(encode(self.news)), unit_rows(sentence_encoder(self.vectors)(self.news))
        pairs = np.triu_indices(len(self.news), 1)
        agreement = np.corrcoef((theirs @ theirs.T)[pairs], (ours @ ours.T)[pairs])[0, 1]
        return {"mb": round(folder_size(folder) / 1e6, 1), "agreement": round(float(agreement), 3), **self.sts(encode)}

    def neighbours(self, forms):
        """The shares, in percent, of the ten neighbours of 1,000 of WikiNews's words."""
        words, _, is_known = self.news_words
        queries, lemmas_of = np.array(words)[is_known][:1000].tolist(), cache(self.vectors.lemmas_of)
        lists = self.vectors.neighbors(queries, forms=forms)
        pairs = [(query, word) for query, found in zip(queries, lists, strict=True) for word, _ in found]
        own = np.mean([not lemmas_of(query).keys().isdisjoint(lemmas_of(word)) for query, word in pairs])
        return {"own lemma": round(100 * own, 1)}

    @cached_property
    def wikipedia_vectors(self):
        """Only their vocabulary matters."""
        return morphemb.train("word2vec", self.data / "mono" / "wikipedia.txt.xz", dim=8, epochs=1)

    def coverage(self, spellings):
        """Of a library's raw tokens for which the model has a row, the percentage that the library finds."""
        import spacy

        vectors, path, folder = self.wikipedia_vectors, self.work / "exported.vec", self.work / "spacy"
        figures = {"rows": vectors.export(path, force=True, spellings=spellings)}
        run([sys.executable, "-m", "spacy", "init", "vectors", "ar", path, folder])
        keyed, language = KeyedVectors.load_word2vec_format(str(path)), spacy.load(folder)
        texts = {
            "WikiNews": self.news,
            "Wikipedia": list(islice(read_lines(self.data / "mono/wikipedia.txt.xz"), 0, None, 25)),
        }
        for name, lines in texts.items():
            tokens = [token for document in language.pipe(lines) for token in document]
            normalized = vectors.pipeline.without_context.tokenize_lines([token.text for token in tokens])
            held = [
                token
                for token, made in zip(tokens, normalized, strict=True)
                if len(made) == 1 and made[0] in vectors.index
            ]
            figures[f"gensim, {name}"] = round(100 * np.mean([token.text in keyed for token in held]), 1)
            figures[f"spaCy, {name}"] = round(100 * np.mean([token.has_vector for token in held]), 1)
        return figures


def sentence_encoder(vectors):
    return partial(vectors.sentence_vectors, method="tfidf")


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--model", help="a hybrid of mono/ with the default settings; without it, one is trained")
    arguments = parser.parse_args()
    (work := arguments.work / "shipping").mkdir(parents=True, exist_ok=True)
    vectors = morphemb.load(arguments.model) if arguments.model else morphemb.train("hybrid", arguments.data / "mono")
    benchmark = Benchmark(vectors, arguments.data, work)
    cells = {"whole": benchmark.whole, "sentence-transformers": benchmark.static_model}
    cells |= {f"shrink: {size}": partial(benchmark.shrunk, size) for size in SIZES}
    cells |= {f"compress-fasttext: {size}": partial(benchmark.compressed, size) for size in SIZES}
    cells["translator"] = benchmark.translator
    for name, is_on in (("off", False), ("on", True)):
        cells[f"forms: {name}"] = partial(benchmark.neighbours, is_on)
        cells[f"spellings: {name}"] = partial(benchmark.coverage, is_on)
    Results("shipping", arguments.resume, arguments.only).measure(cells)


if __name__ == "__main__":
    main()
