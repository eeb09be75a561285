"""One step of training: from a batch to new weights."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from morphemb.runtime.workers import Workers
from nmt.data.batches import NumberedPairs
from nmt.devices import mode_for, on_device
from nmt.models.embeddings.source import Sources
from nmt.models.model import Model
from nmt.settings import TrainingSettings
from nmt.training.graphs import ReplayedStep, in_usual_shape
from nmt.training.loss import Batch, Objective, learn
from nmt.training.optimizers import OPTIMIZERS
from nmt.training.sharing import sum_gradients


class Learner:
    """`described` makes the model's input of a batch's sources. Take steps within `optimizer.keeping_rows_current`."""

    def __init__(
        self,
        model: Model,
        settings: TrainingSettings,
        described: Callable[[Tensor], Sources],
        workers: Workers | None = None,
    ) -> None:
        self.model, self.settings, self.described, self.workers = model, settings, described, workers or Workers()
        device = model.device
        self._generator = torch.Generator(device if device.type == "cuda" else "cpu")
        self.mode = mode_for(device, settings.precision, self._generator)
        kind = OPTIMIZERS[settings.optimizer]
        self.optimizer = kind(model, settings.clip, settings.weight_decay, lazy=not self.mode.padded)
        self._loss = torch.zeros((), dtype=torch.float64, device=device)
        replays = device.type == "cuda" and settings.cuda_graphs and self.workers.size == 1
        self._replayed = ReplayedStep(self._update, self._generator) if replays else None

    def step(self, pairs: NumberedPairs, number: int, rate: float) -> Tensor:
        """Learn from one batch, and return its summed loss. Steps are numbered from 1."""
        settings, workers = self.settings, self.workers
        # Seeding each step leaves no random state to store.
        seed = np.random.SeedSequence([settings.seed, number, workers.rank]).generate_state(1)
        self._generator.manual_seed(int(seed[0]))
        scale = 1 / (pairs.predictions if settings.batch_tokens else len(pairs))
        # With fewer pairs than workers, those left over repeat a pair that counts for nothing.
        counts = workers.rank < len(pairs)
        sides = pairs.take(np.arange(workers.rank % len(pairs), len(pairs), workers.size)).matrices()
        scalars = np.array([number, rate, scale * counts, counts], np.float32)
        arrays = [*(in_usual_shape(*sides) if self.mode.padded else sides), scalars]
        if self._replayed:
            self._replayed(arrays)
        else:
            self._update(*(on_device(array, self.model.device) for array in arrays))
        return self._loss.clone()

    def _update(self, sources: Tensor, targets: Tensor, scalars: Tensor) -> None:
        number, rate, scale, counts = scalars.unbind()
        objective = Objective(scale, self.settings.label_smoothing)
        self._loss.copy_(learn(self.model, Batch(self.described(sources), targets), objective, self.mode))
        if self.workers.size > 1:
            sum_gradients(self.model, self.workers)
            self.workers.sum(self._loss.mul_(counts))
            self.optimizer.catch_up_with_gradients()
        self.optimizer.step(number, rate)
