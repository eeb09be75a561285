"""The training loop: steps, dev scores, the learning rate, and checkpoints from which a run goes on exactly."""

import json
import math
import time
from dataclasses import asdict, dataclass, field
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
from nmt.batches import bounded_batches, epoch_batches
from nmt.data import Pairs
from nmt.devices import product_dtype
from nmt.folder import CHECKPOINT, WEIGHTS, ModelSpec, write_metrics
from nmt.network import Network
from nmt.optimizers import OPTIMIZERS
from nmt.passes import Mode
from nmt.sharing import sum_gradients
from nmt.translator import Translator
from nmt.vocabulary import UnitLists
from nmt.weights import build_network, check_tensors, read_tensors, write_tensors

# Reading the loss makes the host wait for a GPU, so it is checked only so often.
_CHECK_EVERY = 100
_DEV_POSITIONS = 2048
_AVERAGE_EVERY, _AVERAGE_POWER = 20, 6


@dataclass(frozen=True)
class DevSet:
    """`pairs` give the loss. `sources` are all the raw lines, and `bleu` holds their references."""

    pairs: Pairs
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
    def __init__(self, spec: ModelSpec, network: Network, workers: Workers | None = None) -> None:
        self.workers = workers or Workers()
        self.spec, self.network, self.settings = spec, network, spec.settings
        self.optimizer = OPTIMIZERS[self.settings.optimizer](network, self.settings.clip, self.settings.weight_decay)
        # The network that is scored and kept.
        self.result = network
        if self.settings.average:
            self.result = build_network(spec, str(network.device))
            self.result.load_state_dict(network.state_dict())
        self.state = TrainingState(self.settings.lr)
        self._loss, self._since = torch.zeros((), dtype=torch.float64, device=network.device), time.perf_counter()
        self._generator = torch.Generator(network.device)
        self._mode = Mode(product_dtype(self.settings.precision, network.device), self._generator)

    def step(self, sources: UnitLists, targets: UnitLists) -> Tensor:
        """Learn from one batch, and return its summed loss."""
        # Seeding each step leaves no random state to store.
        seed = np.random.SeedSequence([self.settings.seed, self.state.step + 1, self.workers.rank]).generate_state(1)
        self._generator.manual_seed(int(seed[0]))
        learn = self._learn_together if self.workers.size > 1 else self.network.learn
        loss = learn(sources, targets, self._mode)
        self.state.step += 1
        warmup_share = min(1, self.state.step / (self.settings.warmup or 1))
        self.optimizer.step(self.state.step, self.state.rate * warmup_share)
        if self.state.step % _AVERAGE_EVERY == 0:
            self._average()
        return loss

    def _learn_together(self, sources: UnitLists, targets: UnitLists, mode: Mode) -> Tensor:
        # With fewer pairs than workers, those left over repeat a pair that counts for nothing.
        workers, counts = self.workers, self.workers.rank < len(sources)
        share = slice(workers.rank % len(sources), None, workers.size)
        loss = self.network.learn(sources[share], targets[share], mode, counts / len(sources)) * counts
        sum_gradients(self.network, workers)
        workers.sum(loss)
        self.optimizer.catch_up_with_gradients()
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
        if self.result is not self.network:
            share = min(1, (_AVERAGE_POWER + 1) / (self.state.step / _AVERAGE_EVERY + _AVERAGE_POWER))
            for average, weight in zip(self.result.parameters(), self.network.parameters(), strict=True):
                average.lerp_(weight, share)

    def arithmetic(self) -> str:
        """What decides the rounding, and so must stay the same for a resumed run to match to the last bit."""
        device, threads = self.network.device, torch.get_num_threads()
        place = (
            f"{threads} CPU thread{'s' * (threads > 1)}" if device.type == "cpu" else torch.cuda.get_device_name(device)
        )
        place += f" in each of {self.workers.size} workers" * (self.workers.size > 1)
        return f"{place}, {str(self._mode.dtype).removeprefix('torch.')} products"

    def _tensors(self) -> dict[str, Tensor]:
        # Before the first step the optimiser holds only zeros.
        state = self.optimizer.state if self.state.step else {}
        average = self.result.state_dict(prefix="average.") if self.settings.average else {}
        return {**self.network.state_dict(), **average, **{f"optimizer.{name}": value for name, value in state.items()}}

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
        minutes = sum(epoch["train_seconds"] + epoch["dev_seconds"] for epoch in epochs) / 60
        return len(epochs) >= settings.epochs or 0 < settings.patience <= stale or 0 < settings.minutes <= minutes

    def run(self, pairs: Pairs, dev: DevSet, folder: Path | None, loop: ResumableLoop, progress: bool) -> None:
        """Train until finished. Only the first worker has a folder, and scores the dev set."""
        if folder is not None and self.state.epochs and not self.state.batch:
            # The checkpoint may be that of an epoch whose results could not be saved.
            self._save_epoch(folder)
        self._sync_with_first_worker()
        while not self.finished():
            with self.optimizer.keeping_rows_current():
                tokens = self._run_epoch(pairs, loop, progress)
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

    def _run_epoch(self, pairs: Pairs, loop: ResumableLoop, progress: bool) -> int:
        state, settings, lengths = self.state, self.settings, pairs.lengths()
        batches = epoch_batches(*lengths, settings.batch_size, settings.seed, len(state.epochs))
        tokens = [int(lengths[1][batch].sum()) + len(batch) for batch in batches]
        self._loss.fill_(state.loss)
        self._since = time.perf_counter()
        label = f"Epoch {len(state.epochs) + 1}/{settings.epochs}"
        with progress_bar(label, sum(tokens[state.batch :]), "tokens", progress) as advance:

            def step() -> None:
                # A step changes nothing until all its exchanges have ended, so it can be repeated if a worker is lost.
                self._loss += self.step(*pairs.take(batches[state.batch]))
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
        lengths = dev.pairs.lengths()
        batches = bounded_batches(np.maximum(*lengths), len(dev.pairs), _DEV_POSITIONS)
        scores = [self.result.score(*dev.pairs.take(batch), Mode(self._mode.dtype)) for batch in batches]
        loss, accuracy = np.sum(scores, axis=0) / (lengths[1].sum() + len(dev.pairs))
        bleu = dev.bleu.corpus_score(Translator(self.spec, self.result).translate(dev.sources))
        return {"dev_loss": float(loss), "dev_accuracy": 100 * float(accuracy), "dev_bleu": bleu}


def _epoch_note(epoch: dict[str, Any], epochs: int) -> str:
    return (
        f"Epoch {epoch['epoch']}/{epochs}: loss {epoch['train_loss']:.2f}; dev loss {epoch['dev_loss']:.2f}, "
        f"accuracy {epoch['dev_accuracy']:.1f}, BLEU {epoch['dev_bleu']:.2f}; "
        f"{epoch['tokens_per_second']:,.0f} tokens/s{'; best so far' * epoch['improved']}"
    )
