"""What `info` says about a corpus."""

from typing import Unpack

import numpy as np

from morphemb.corpus.build import Sources, open_corpus
from morphemb.corpus.corpus import Corpus
from morphemb.io.options import InputKeywords


def _shares(name: str, chosen: np.ndarray, counts: np.ndarray) -> dict[str, float]:
    return {
        f"{name}_tokens_percent": 100 * float(counts[chosen].sum() / counts.sum()),
        f"{name}_types_percent": 100 * float(chosen.mean()),
    }


def _unseen(strings: list[str], known: list[str]) -> np.ndarray:
    missing = set(strings).difference(known)
    return np.fromiter(map(missing.__contains__, strings), bool, len(strings))


def describe_corpus(
    corpus: Corpus, test: Sources | None = None, **options: Unpack[InputKeywords]
) -> dict[str, int | float]:
    """Counts, the analyser's coverage, and how much of the text `test` is unseen, after the corpus's Pipeline."""
    sentences = int(np.count_nonzero(corpus.sentence_starts[1:] > corpus.sentence_starts[:-1]))
    figures: dict[str, int | float] = {
        "sentences": sentences,
        "blank_lines": len(corpus) - sentences,
        "tokens": len(corpus.tokens),
        "types": len(corpus.word_counts),
        "singletons": int(np.count_nonzero(corpus.word_counts == 1)),
    }
    if corpus.pipeline.has_lemmas:
        analyzed_words = np.zeros(len(corpus.word_counts), bool)
        analyzed_words[corpus.entry_words[corpus.entry_analyzed]] = True
        figures["lemma_types"] = len(corpus.lemma_counts)
        figures |= _shares("analyzed", corpus.entry_analyzed, corpus.entry_counts)
        figures["analyzed_types_percent"] = 100 * float(analyzed_words.mean())
    if test is not None:
        with open_corpus(test, corpus.pipeline, lemmas=False, learn=False, **options) as held_out:
            figures |= {"test_tokens": len(held_out.tokens), "test_types": len(held_out.words)}
            figures |= _shares("unseen", _unseen(held_out.words, corpus.words), held_out.word_counts)
            if corpus.pipeline.has_lemmas and held_out.tag == corpus.tag:
                figures |= _shares("unseen_lemma", _unseen(held_out.lemmas, corpus.lemmas), held_out.lemma_counts)
    return figures
