"""One model being trained on one corpus."""

import math
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from morphemb.corpus.corpus import Corpus
from morphemb.embeddings.models.model import Model
from morphemb.embeddings.models.tables import Tables
from morphemb.embeddings.settings import Settings
from morphemb.embeddings.training.loop import JOB_WORK, Objective, schedule
from morphemb.kernels.examples import Text
from morphemb.kernels.sampling import CERTAIN, alias_table
from morphemb.kernels.skipgram import Jobs, Outputs, make_workspace, train_jobs
from morphemb.vectors.vectors import Vectors

_MAX_JOB_TOKENS = 8192
# Small corpora still get enough jobs for a smooth fall of the rate, and for every thread.
_MIN_JOBS = 64


def keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """The chance that a token survives subsampling, as word2vec's code has it: sqrt(t/f) + t/f."""
    if sample == 0:
        return np.ones(len(counts))
    ratio = sample * counts.sum() / np.maximum(counts, 1)
    probabilities: np.ndarray = np.minimum(np.sqrt(ratio) + ratio, 1)
    return probabilities


def read_only(array: np.ndarray) -> np.ndarray:
    """Numba compiles a kernel once for mapped arrays and again for writable ones, unless it sees only one kind."""
    view = array.view()
    view.flags.writeable = False
    return view


class Skipgram(Objective):
    def __init__(
        self,
        model: Model,
        corpus: Corpus,
        settings: Settings,
        threads: int,
        rng: np.random.Generator,
        name: str = "loss",
    ) -> None:
        self.name, self.model, self.corpus, self.settings = name, model, corpus, settings
        self.layout = model.lay_out(corpus, settings)
        targets = self.layout.targets
        self.target_counts = self.count_targets(corpus.entry_counts)
        vocabulary_size = int(np.count_nonzero(corpus.word_counts >= settings.min_count))
        self.tables = Tables(self.layout.parts, len(self.target_counts), rng, 2 * vocabulary_size)
        self.weights = self.tables.weights
        keep = self.keep_chances(self.target_counts, settings.sample)
        self.text = Text(read_only(corpus.tokens), read_only(corpus.sentence_starts), keep)
        noise = alias_table(self.target_counts**settings.noise_exponent)
        self.outputs = Outputs(self.tables.outputs, targets.astype(np.int32), noise)
        self.untrained_loss = (1 + settings.negative) * math.log(2)

        width, tokens = self.tables.outputs.shape[1], len(corpus.tokens)
        token_work = 3 * (settings.window + 1) * (1 + settings.negative) * width
        size = max(1, min(_MAX_JOB_TOKENS, int(JOB_WORK / token_work), tokens // _MIN_JOBS))
        bounds = np.append(np.arange(0, tokens, size), tokens)
        self.jobs = schedule(bounds, settings.epochs, settings.lr, rng)
        self.job_tokens = self.jobs.stops - self.jobs.starts
        self._workspace = make_workspace(threads, width, settings.window, settings.negative, size)

    @property
    def facts(self) -> dict[str, Any]:
        """What tells this training from another."""
        chosen = {"model": self.model.name, **asdict(self.settings), **vars(self.model)}
        return {**chosen, "text or preprocessing": self.corpus.digest}

    def count_targets(self, entry_counts: np.ndarray) -> np.ndarray:
        trained = self.layout.targets >= 0
        return np.bincount(self.layout.targets[trained], entry_counts[trained])

    def keep_chances(self, target_counts: np.ndarray, sample: float) -> np.ndarray:
        """For each entry, the chance out of `CERTAIN` that a token of it is trained."""
        chances = (keep_probabilities(target_counts, sample) * CERTAIN).astype(np.uint32)
        return np.where(self.layout.targets >= 0, chances[self.layout.targets], np.uint32(0))

    def run(self, jobs: Jobs, threads: int) -> np.ndarray:
        return train_jobs(self.text, self.tables.inputs, self.outputs, jobs, self._workspace)

    def vectors(self, losses: Iterable[float]) -> Vectors:
        """The trained model. It takes over the tables, so this is called once, at the end."""
        learnt = self.layout.finish(self.tables)
        size = len(learnt.matrix)
        return Vectors(
            self.corpus.words[:size],
            np.array(self.corpus.word_counts[:size]),
            pipeline=self.corpus.pipeline,
            model=self.model.name,
            settings={**asdict(self.settings), **vars(self.model)},
            losses=losses,
            **learnt._asdict(),
        )
