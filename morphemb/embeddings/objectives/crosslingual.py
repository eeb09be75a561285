"""The objectives that tie two languages' vectors together through sentence pairs."""

import math
from functools import cached_property

import numpy as np

from morphemb.embeddings.objectives.objective import Objective, schedule
from morphemb.embeddings.objectives.skipgram import Skipgram
from morphemb.kernels.contrast import BATCH_TOKENS, SHARPNESS, contrast_pairs, make_batches
from morphemb.kernels.jobs import Jobs
from morphemb.kernels.sampling import CERTAIN
from morphemb.kernels.sentence_means import pull_means
from morphemb.runtime.ragged import cut_spans, ranges

_JOB_TOKENS = 8192
_MIN_JOBS = 16
# Batches draw words by frequency, so cosines would learn mutual information, which favours rare words. Discounting
# frequent ones by this power of their count offsets part of that.
_FREQUENCY_DISCOUNT = 0.25


class _PairObjective(Objective):
    """`spans` is [pair, side, (start, stop)] in each side's tokens."""

    def __init__(
        self,
        sides: tuple[Skipgram, Skipgram],
        spans: np.ndarray,
        passes: float,
        rate: float,
        sample: float,
        rng: np.random.Generator,
    ) -> None:
        self.sides, spans = sides, self.fit(spans)
        # Neighbouring sentences share a topic, which makes them poor contrasts for each other.
        self.spans = spans[rng.permutation(len(spans))]
        self.inputs = sides[0].inputs, sides[1].inputs
        # Subsampling goes by the pairs' own counts, so that monolingual text of another kind cannot skew it.
        self.entry_counts = [_entry_counts(side, spans[:, index]) for index, side in enumerate(sides)]
        source, target = (
            side.text._replace(keep=side.keep_chances(side.count_targets(counts), sample))
            for side, counts in zip(sides, self.entry_counts, strict=True)
        )
        self.texts = source, target

        tokens_before = np.concatenate([[0], np.cumsum(np.diff(self.spans).sum(axis=(1, 2)))])
        size = max(1, min(_JOB_TOKENS, tokens_before[-1] // _MIN_JOBS))
        bounds = np.unique([*np.searchsorted(tokens_before, range(0, tokens_before[-1], size)), len(spans)])
        self.jobs = schedule(bounds, passes, rate, rng)
        self.job_tokens = tokens_before[self.jobs.stops] - tokens_before[self.jobs.starts]

    @staticmethod
    def fit(spans: np.ndarray) -> np.ndarray:
        """The spans as the kernel can take them."""
        return spans


def _entry_counts(side: Skipgram, spans: np.ndarray) -> np.ndarray:
    tokens = side.text.tokens[ranges(spans[:, 0], spans[:, 1] - spans[:, 0])]
    return np.bincount(tokens, minlength=len(side.text.keep))


class SentenceMeans(_PairObjective):
    """BilBOWA's loss."""

    name = "mean gap"
    # It starts near zero and rises as the vectors grow, so only overflow shows that it diverged.
    untrained_loss = float(np.finfo(np.float32).max)

    def run(self, jobs: Jobs, threads: int) -> np.ndarray:
        return pull_means(self.texts, self.inputs, self.spans, jobs, threads)


class Contrast(_PairObjective):
    name = "contrast"
    untrained_loss = math.log(BATCH_TOKENS) + SHARPNESS

    @staticmethod
    def fit(spans: np.ndarray) -> np.ndarray:
        return cut_spans(spans, BATCH_TOKENS)[0]

    @cached_property
    def discounts(self) -> tuple[np.ndarray, np.ndarray]:
        source, target = (
            _discounts(side.corpus.entry_words, counts * (text.keep / CERTAIN))
            for side, counts, text in zip(self.sides, self.entry_counts, self.texts, strict=True)
        )
        return source, target

    def run(self, jobs: Jobs, threads: int) -> np.ndarray:
        batches = make_batches(threads, self.inputs)
        return contrast_pairs(self.texts, self.inputs, self.discounts, self.spans, jobs, batches)


def _discounts(entry_words: np.ndarray, kept_counts: np.ndarray) -> np.ndarray:
    word_counts = np.bincount(entry_words, kept_counts)
    return np.asarray((word_counts[entry_words] + 1) ** -_FREQUENCY_DISCOUNT, np.float32)
