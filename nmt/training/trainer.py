"""The training loop: steps, dev scores, the learning rate, and checkpoints from which a run goes on exactly."""

import json
import math
import time
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from morphemb.metrics.bleu import Scorer
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import note, progress_bar, warn
from morphemb.runtime.resumable import ResumableLoop
from morphemb.runtime.storage import reading_artefact
from morphemb.runtime.workers import Workers
from nmt.data.batches import NumberedPairs, bounded_batches, epoch_batches
from nmt.data.sampling import drop_merges, piece_halves, with_replay
from nmt.devices import mode_for, on_device
from nmt.folder import CHECKPOINT, WEIGHTS, ModelSpec, training_seconds, write_metrics
from nmt.models.embeddings.source import Sources
from nmt.models.model import Model
from nmt.training.learner import Learner
from nmt.training.loss import Batch, score
from nmt.training.word_alignment import held_out_translations
from nmt.translator import Translator
from nmt.weights import build_model, check_tensors, describe_sources, read_tensors, write_tensors

# Reading the loss makes the host wait for a GPU, so it is checked only so often.
_CHECK_EVERY = 100
_DEV_POSITIONS = 2048
_AVERAGE_EVERY, _AVERAGE_POWER = 20, 6


@dataclass(frozen=True)
class DevSet:
    """`pairs` give the loss. `sources` are all the raw lines, and `bleu` holds their references."""

    pairs: NumberedPairs
    sources: list[str]
    bleu: Scorer


@dataclass
class TrainingState:
    """Where a run stands. `batch`, `loss` and `seconds` count from the start of the epoch in progress."""

    rate: float
    decaying: bool = False
    step: int = 0
    batch: int = 0
    loss: float = 0.0
    seconds: float = 0.0
    epochs: list[dict[str, Any]] = field(default_factory=list)


class TranslatorTrainer:
    def __init__(self, spec: ModelSpec, model: Model, pairs: NumberedPairs, workers: Workers | None = None) -> None:
        self.workers = workers or Workers()
        self.spec, self.model, self.pairs, self.settings = spec, model, pairs, spec.settings
        translations = None
        if spec.lexicon:
            held_out = held_out_translations(spec.lexicon, pairs, len(spec.target.vocabulary))
            translations = on_device(held_out, model.device)
        features = model.source.describe(pairs.source_units, training=True)
        self.learner = Learner(model, self.settings, partial(Sources, features, translations=translations), workers)
        # The model that is scored and kept.
        self.result = model
        if self.settings.average:
            self.result = build_model(spec, str(model.device))
            self.result.load_state_dict(model.state_dict())
        self.state = TrainingState(self.settings.lr)
        self._loss, self._since = torch.zeros((), dtype=torch.float64, device=model.device), time.perf_counter()

    def step(self, pairs: NumberedPairs, done: float = 0.0) -> Tensor:
        """Learn from one batch, and return its summed loss. `done` is the share of the run before it."""
        number, settings = self.state.step + 1, self.settings
        share = min(1, number / (settings.warmup or 1), (1 - done) / settings.cooldown if settings.cooldown else 1)
        loss = self.learner.step(pairs, number, self.state.rate * share)
        self.state.step = number
        if number % _AVERAGE_EVERY == 0:
            self._average()
        return loss

    def _sync_with_first_worker(self) -> None:
        """Copy the first worker's state and tensors to the others, whose processors may have rounded differently."""
        if self.workers.size > 1:
            self.state = TrainingState(**self.workers.gather(asdict(self.state))[0])
            for tensor in self._tensors().values():
                self.workers.broadcast(tensor)

    @torch.no_grad()
    def _average(self) -> None:
        """The weights of step t count in proportion to t^_AVERAGE_POWER, so the horizon grows with the run."""
        if self.result is not self.model:
            share = min(1, (_AVERAGE_POWER + 1) / (self.state.step / _AVERAGE_EVERY + _AVERAGE_POWER))
            for average, weight in zip(self.result.parameters(), self.model.parameters(), strict=True):
                average.lerp_(weight, share)

    def arithmetic(self) -> str:
        """What decides the rounding, and so must stay the same for a resumed run to match to the last bit."""
        device, threads = self.model.device, torch.get_num_threads()
        place = (
            f"{threads} CPU thread{'s' * (threads > 1)}" if device.type == "cpu" else torch.cuda.get_device_name(device)
        )
        place += f" in each of {self.workers.size} workers" * (self.workers.size > 1)
        return f"{place}, {str(self.learner.mode.dtype).removeprefix('torch.')} products"

    def _tensors(self) -> dict[str, Tensor]:
        # Before the first step the optimiser holds only zeros.
        state = self.learner.optimizer.state if self.state.step else {}
        average = self.result.state_dict(prefix="average.") if self.settings.average else {}
        return {**self.model.state_dict(), **average, **{f"optimizer.{name}": value for name, value in state.items()}}

    def save_checkpoint(self, folder: Path) -> None:
        self._update_state()
        metadata = {"position": json.dumps(asdict(self.state)), "arithmetic": self.arithmetic()}
        write_tensors(folder / CHECKPOINT, self._tensors(), metadata)

    def load_checkpoint(self, folder: Path) -> None:
        path = folder / CHECKPOINT
        if not path.exists():
            raise MorphembError(f"{folder} has no {CHECKPOINT}, so it cannot be trained further. Use --force instead.")
        saved, metadata = read_tensors(path)
        with reading_artefact(path):
            self.state, arithmetic = TrainingState(**json.loads(metadata["position"])), metadata["arithmetic"]
        own = self._tensors()
        if self.settings.freeze:
            # Format 1 froze a composed embedding's rows too, so the optimiser's state for them starts here.
            saved = {name: value.clone() for name, value in own.items() if name.startswith("optimizer.source.")} | saved
        check_tensors(path, saved, own)
        for name, tensor in own.items():
            tensor.copy_(saved.pop(name))
        self._loss.fill_(self.state.loss)
        if arithmetic != self.arithmetic():
            warn(f"The run so far used {arithmetic}, so its rounding will now differ from an unbroken run's.")

    def finished(self) -> bool:
        epochs, settings = self.state.epochs, self.settings
        stale = next((age for age, epoch in enumerate(reversed(epochs)) if epoch["improved"]), 0)
        minutes = training_seconds(self.spec.inputs, epochs) / 60 if epochs else 0
        return len(epochs) >= settings.epochs or 0 < settings.patience <= stale or 0 < settings.minutes <= minutes

    def run(self, dev: DevSet, folder: Path | None, loop: ResumableLoop, progress: bool) -> None:
        """Train until finished. Only the first worker has a folder, and scores the dev set."""
        if folder is not None and self.state.epochs and not self.state.batch:
            # The checkpoint may be that of an epoch whose results could not be saved.
            self._save_epoch(folder)
        self._sync_with_first_worker()
        while not self.finished():
            with self.learner.optimizer.keeping_rows_current():
                tokens = self._run_epoch(loop, progress)
            self._average()
            if folder is not None:
                self._end_epoch(tokens, dev)
                # In this order, a kill between any two writes only makes a resumed run repeat them.
                self._save_epoch(folder)
                loop.checkpoint()
                note(_epoch_note(self.state.epochs[-1], self.settings.epochs))
            self._sync_with_first_worker()

    def _save_epoch(self, folder: Path) -> None:
        if self.state.epochs[-1]["improved"]:
            write_tensors(folder / WEIGHTS, self.result.state_dict())
        write_metrics(folder, self.state.epochs)

    def _epoch_pairs(self) -> NumberedPairs:
        pairs, settings = self.pairs, self.settings
        random = np.random.default_rng([settings.seed, len(self.state.epochs), 1])
        if replayed := self.spec.inputs.get("replay_pairs"):
            pairs = with_replay(pairs, replayed, random)
        if settings.bpe_dropout and self.spec.target.bpe:
            pairs = drop_merges(pairs, piece_halves(self.spec.target.vocabulary), settings.bpe_dropout, random)
        return pairs

    def _run_epoch(self, loop: ResumableLoop, progress: bool) -> int:
        state, settings, pairs = self.state, self.settings, self._epoch_pairs()
        batches = epoch_batches(pairs, settings.batch_size, settings.batch_tokens, settings.seed, len(state.epochs))
        lengths = pairs.targets.lengths + 1
        tokens = [int(lengths[batch].sum()) for batch in batches]
        self._loss.fill_(state.loss)
        self._since = time.perf_counter()
        label = f"Epoch {len(state.epochs) + 1}/{settings.epochs}"
        with progress_bar(label, sum(tokens[state.batch :]), "tokens", progress) as advance:

            def step() -> None:
                # A step changes nothing until all its exchanges have ended, so it can be repeated if a worker is lost.
                done = (len(state.epochs) + state.batch / len(batches)) / settings.epochs
                self._loss += self.step(pairs.take(batches[state.batch]), done)
                advance(tokens[state.batch])
                state.batch += 1
                if state.batch % _CHECK_EVERY == 0 or state.batch == len(batches):
                    self._update_state()

            loop.run(step, lambda: state.batch >= len(batches))
        return sum(tokens)

    def _update_state(self) -> None:
        now = time.perf_counter()
        if self.state.batch:
            self.state.loss, self.state.seconds = float(self._loss), self.state.seconds + now - self._since
        self._since = now
        if not math.isfinite(self.state.loss):
            raise MorphembError("Training diverged: the loss is no longer finite. Start again with a lower --lr.")

    def _end_epoch(self, tokens: int, dev: DevSet) -> None:
        state, started = self.state, time.perf_counter()
        epoch: dict[str, Any] = {
            "epoch": len(state.epochs) + 1,
            "step": state.step,
            "lr": state.rate,
            "train_loss": state.loss / tokens,
            **self._score(dev),
            "train_seconds": state.seconds,
            "dev_seconds": time.perf_counter() - started,
            "tokens_per_second": tokens / state.seconds,
        }

        def rank(row: dict[str, Any]) -> tuple[float, float]:
            return row[f"dev_{self.settings.select_by}"], -row["dev_loss"]

        epoch["improved"] = all(rank(epoch) > rank(earlier) for earlier in state.epochs)
        worse = bool(state.epochs) and epoch["dev_loss"] > state.epochs[-1]["dev_loss"]
        decaying = state.decaying or worse or epoch["epoch"] >= self.settings.decay_from
        rate = state.rate * (self.settings.decay if decaying else 1)
        self.state = TrainingState(rate, decaying, state.step, epochs=[*state.epochs, epoch])

    def _score(self, dev: DevSet) -> dict[str, float]:
        pairs, device = dev.pairs, self.result.device
        mode, described = (
            mode_for(device, self.settings.precision),
            describe_sources(self.spec, self.result, pairs.source_units),
        )
        totals = []
        lengths = np.maximum(pairs.sources.lengths, pairs.targets.lengths)
        for batch in bounded_batches(lengths, len(pairs), _DEV_POSITIONS):
            sources, targets = (on_device(side, device) for side in pairs.take(batch).matrices())
            totals.append(score(self.result, Batch(described(sources), targets), mode))
        loss, accuracy = torch.stack(totals).double().sum(0) / pairs.predictions
        bleu = dev.bleu.corpus_score(Translator(self.spec, self.result).translate(dev.sources))
        return {"dev_loss": float(loss), "dev_accuracy": 100 * float(accuracy), "dev_bleu": bleu}


def _epoch_note(epoch: dict[str, Any], epochs: int) -> str:
    return (
        f"Epoch {epoch['epoch']}/{epochs}: loss {epoch['train_loss']:.2f}; dev loss {epoch['dev_loss']:.2f}, "
        f"accuracy {epoch['dev_accuracy']:.1f}, BLEU {epoch['dev_bleu']:.2f}; "
        f"{epoch['tokens_per_second']:,.0f} tokens/s{'; best so far' * epoch['improved']}"
    )
