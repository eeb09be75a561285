"""One model being trained on one corpus."""

import math
from collections.abc import Iterable
from dataclasses import asdict

import numpy as np

from morphemb.corpus.corpus import Corpus
from morphemb.embeddings.models.model import Model
from morphemb.embeddings.models.weights import Weights, update_chances
from morphemb.embeddings.objectives.objective import Objective, schedule
from morphemb.embeddings.settings import SkipgramSettings
from morphemb.kernels.examples import BLOCK, Sampling, TokenStream
from morphemb.kernels.jobs import Jobs
from morphemb.kernels.sampling import CERTAIN, alias_table
from morphemb.kernels.simd import FLOAT_BYTES
from morphemb.kernels.skipgram import Outputs, make_workspace, train_jobs
from morphemb.runtime.memory import release_pages
from morphemb.vectors.tables import TrainingRows
from morphemb.vectors.vectors import Vectors

# In multiply-adds. A job takes a few milliseconds.
_JOB_WORK = 2e8
_MAX_JOB_TOKENS = 8192
# Small corpora still get enough jobs for a smooth fall of the rate, and for every thread.
_MIN_JOBS = 64
# From this many trained tokens an epoch, two shortcuts pay: cached input vectors, and half the negatives at twice the
# weight. On less text they cost quality, and the run is short anyway.
_LARGE_EPOCH = 1_500_000
# Of all blocks, the most that may write one output row.
_BUSIEST_OUTPUT = 0.01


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
        settings: SkipgramSettings,
        threads: int,
        rng: np.random.Generator,
        name: str = "loss",
        cached: bool = True,
    ) -> None:
        self.name, self.model, self.corpus, self.settings = name, model, corpus, settings
        layout = model.lay_out(corpus, settings)
        # The layout's lists of rows are large, and are not kept once the weights have their own copy.
        self._finish, self._start_from = layout.finish, layout.start_from
        self._targets, input_ids = layout.targets.astype(np.int32), layout.input_ids.astype(np.int32)
        target_counts = self.count_targets(corpus.entry_counts)
        keep = self.keep_chances(target_counts, settings.sample)
        self.text = TokenStream(read_only(corpus.tokens), read_only(corpus.sentence_starts), keep, input_ids)
        uses, target_uses = self._expected_uses(keep_probabilities(target_counts, settings.sample))
        size = int(np.count_nonzero(corpus.word_counts >= settings.min_count))
        is_large = uses.sum() >= _LARGE_EPOCH * settings.epochs
        self._sampling = Sampling(settings.window, settings.negative, 2 if is_large else 1)
        self._weights = weights = Weights(
            layout.tables, uses, uses * (is_large and cached) / settings.epochs, len(target_counts), rng, size, threads
        )
        self.inputs, self.tables = weights.inputs, [*weights.padded_tables, weights.outputs]
        self.weights = [*self.tables, self.inputs.cache, self.inputs.refreshed.view(np.float16)]
        stored = sum(table.size for table in weights.tables) + (size + len(target_counts)) * settings.dim
        self.saved_bytes = stored * FLOAT_BYTES
        self._outputs = self._choose_outputs(target_counts**settings.noise_exponent, target_uses)
        self.untrained_loss = (1 + settings.negative) * math.log(2)

        tokens = len(corpus.tokens)
        token_work = 3 * (settings.window + 1) * (1 + settings.negative) * weights.outputs.shape[1]
        job_size = max(BLOCK, min(_MAX_JOB_TOKENS, int(_JOB_WORK / token_work), tokens // _MIN_JOBS))
        self.jobs = schedule(np.append(np.arange(0, tokens, job_size), tokens), settings.epochs, settings.lr, rng)
        self.job_tokens = self.jobs.stops - self.jobs.starts
        self._workspace = make_workspace(threads, self.inputs, self._sampling, job_size)

    def _expected_uses(self, kept_shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How often the run will train each input vector, and a token of each target."""
        counts, input_ids = self.corpus.entry_counts, self.text.input_ids
        trained = input_ids >= 0
        uses = np.bincount(input_ids[trained], counts[trained])
        targets = np.empty(len(uses), np.int32)
        targets[input_ids[trained]] = self._targets[trained]
        # A continued model's counts include its earlier text, which this run does not read.
        uses *= self.settings.epochs * len(self.corpus.tokens) / counts.sum() * kept_shares[targets]
        return uses, np.bincount(targets, uses)

    def _choose_outputs(self, noise: np.ndarray, uses: np.ndarray) -> Outputs:
        blocks, contexts = uses.sum() / BLOCK, self.settings.window + 1
        as_context = uses * (1 + contexts / BLOCK)
        as_negative = noise / noise.sum() * blocks * contexts * self.settings.negative / self._sampling.negative_weight
        chances = update_chances(as_context + as_negative, blocks, _BUSIEST_OUTPUT)
        chances = chances[: np.flatnonzero(chances < 1).max(initial=0) + 2]
        return Outputs(self._weights.outputs, self._targets, alias_table(noise), (chances * CERTAIN).astype(np.uint32))

    def count_targets(self, entry_counts: np.ndarray) -> np.ndarray:
        trained = self._targets >= 0
        return np.bincount(self._targets[trained], entry_counts[trained])

    def keep_chances(self, target_counts: np.ndarray, sample: float) -> np.ndarray:
        """For each entry, the chance out of `CERTAIN` that a token of it is trained."""
        chances = (keep_probabilities(target_counts, sample) * CERTAIN).astype(np.uint32)
        return np.where(self._targets >= 0, chances[self._targets], np.uint32(0))

    def start_from(self, earlier: Vectors, rows: TrainingRows) -> None:
        """Put an earlier model's rows in place of the random ones."""
        self._start_from(self._weights, earlier, rows)
        self._weights.fill_cache()

    def run(self, jobs: Jobs, threads: int) -> np.ndarray:
        return train_jobs(self.text, self.inputs, self._outputs, self._sampling, jobs, self._workspace)

    def refresh(self) -> None:
        self._weights.refresh()

    def vectors(self, losses: Iterable[float]) -> Vectors:
        """The trained model. It takes over the tables, so this is called once, at the end."""
        release_pages(self.corpus.tokens)
        self._weights.end_cache()
        self.inputs, self.weights = self._weights.inputs, self.tables
        arrays = self._finish(self._weights)
        size = len(arrays.matrix)
        words = self.corpus.first_words(size)
        return Vectors(
            words,
            np.array(self.corpus.word_counts[:size]),
            spellings=self.corpus.spellings_of(words),
            pipeline=self.corpus.pipeline,
            model=self.model.name,
            settings={**asdict(self.settings), **vars(self.model)},
            losses=losses,
            **arrays._asdict(),
        )
