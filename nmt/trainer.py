"""The training loop: steps, dev scores, the learning rate, and checkpoints from which a run goes on exactly."""

import json
import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from morphemb.metrics.bleu import Scorer
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import note, progress_bar
from morphemb.runtime.storage import reading_artefact
from morphemb.runtime.workers import WorkerLostError, Workers
from nmt.batches import bounded_batches, epoch_batches
from nmt.data import Pairs
from nmt.devices import product_dtype
from nmt.folder import CHECKPOINT, WEIGHTS, Design, write_metrics
from nmt.network import Network, Sentences
from nmt.optimizers import OPTIMIZERS
from nmt.passes import Mode
from nmt.settings import Search
from nmt.sharing import sum_gradients
from nmt.translator import Translator
from nmt.weights import build_network, check_tensors, read_tensors, write_tensors

CHECKPOINT_SECONDS = 600
_DEV_POSITIONS = 2048
_AVERAGE_EVERY, _AVERAGE_POWER = 20, 6


@dataclass(frozen=True)
class DevSet:
    """`pairs` give the loss. `sources` are all the sentences, as tokens, and `bleu` holds their raw references."""

    pairs: Pairs
    sources: list[list[str]]
    bleu: Scorer


@dataclass
class Position:
    """Where a run stands. `batch`, `loss` and `seconds` count from the start of the epoch in progress."""

    rate: float
    decaying: bool = False
    step: int = 0
    batch: int = 0
    loss: float = 0.0
    seconds: float = 0.0
    epochs: list[dict[str, Any]] = field(default_factory=list)


class Trainer:
    def __init__(self, design: Design, network: Network, workers: Workers | None = None) -> None:
        self.workers = workers or Workers()
        self.design, self.network, self.settings = design, network, design.settings
        self.optimizer = OPTIMIZERS[self.settings.optimizer](network, self.settings.clip, self.settings.weight_decay)
        # The network that is scored and kept.
        self.result = network
        if self.settings.average:
            self.result = build_network(design, str(network.device))
            self.result.load_state_dict(network.state_dict())
        self.position = Position(self.settings.lr)
        self._generator = torch.Generator(network.device)
        self._mode = Mode(product_dtype(self.settings.precision, network.device), self._generator)

    def step(self, sources: Sentences, targets: Sentences) -> Tensor:
        """Learn from one batch, and return its summed loss."""
        # Seeding each step leaves no random state to store.
        seed = np.random.SeedSequence([self.settings.seed, self.position.step + 1, self.workers.rank]).generate_state(1)
        self._generator.manual_seed(int(seed[0]))
        learn = self._learn_together if self.workers.size > 1 else self.network.learn
        loss = learn(sources, targets, self._mode)
        self.position.step += 1
        warmth = min(1, self.position.step / (self.settings.warmup or 1))
        self.optimizer.step(self.position.step, self.position.rate * warmth)
        if self.position.step % _AVERAGE_EVERY == 0:
            self._average()
        return loss

    def _learn_together(self, sources: Sentences, targets: Sentences, mode: Mode) -> Tensor:
        # With fewer pairs than workers, those left over repeat a pair that counts for nothing.
        workers, counts = self.workers, self.workers.rank < len(sources)
        share = slice(workers.rank % len(sources), None, workers.size)
        loss = self.network.learn(sources[share], targets[share], mode, counts / len(sources)) * counts
        sum_gradients(self.network, workers)
        workers.sum(loss)
        self.optimizer.catch_up_with_gradients()
        return loss

    def _follow_first_worker(self) -> None:
        """The others learn where the run stands, and lose whatever their processors have rounded differently."""
        if self.workers.size > 1:
            self.position = Position(**self.workers.gather(asdict(self.position))[0])
            for tensor in self._tensors().values():
                self.workers.broadcast(tensor)

    @torch.no_grad()
    def _average(self) -> None:
        """The weights of step t count in proportion to t^_AVERAGE_POWER, so the horizon grows with the run."""
        if self.result is not self.network:
            share = min(1, (_AVERAGE_POWER + 1) / (self.position.step / _AVERAGE_EVERY + _AVERAGE_POWER))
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
        state = self.optimizer.state if self.position.step else {}
        average = self.result.state_dict(prefix="average.") if self.settings.average else {}
        return {**self.network.state_dict(), **average, **{f"optimizer.{name}": value for name, value in state.items()}}

    def save_checkpoint(self, folder: Path | None) -> None:
        if folder is None:
            return
        metadata = {"position": json.dumps(asdict(self.position)), "arithmetic": self.arithmetic()}
        write_tensors(folder / CHECKPOINT, self._tensors(), metadata)

    def load_checkpoint(self, folder: Path) -> None:
        path = folder / CHECKPOINT
        if not path.exists():
            raise MorphembError(f"{folder} has no {CHECKPOINT}, so it cannot be trained further. Use --force instead.")
        saved, metadata = read_tensors(path)
        with reading_artefact(path):
            self.position, arithmetic = Position(**json.loads(metadata["position"])), metadata["arithmetic"]
        own = self._tensors()
        check_tensors(path, saved, own)
        for name, tensor in own.items():
            tensor.copy_(saved.pop(name))
        if arithmetic != self.arithmetic():
            note(f"The run so far used {arithmetic}, so its rounding will now differ from an unbroken run's.")

    def finished(self) -> bool:
        epochs, settings = self.position.epochs, self.settings
        stale = next((age for age, epoch in enumerate(reversed(epochs)) if epoch["improved"]), 0)
        minutes = sum(epoch["train_seconds"] + epoch["dev_seconds"] for epoch in epochs) / 60
        return len(epochs) >= settings.epochs or 0 < settings.patience <= stale or 0 < settings.minutes <= minutes

    def run(
        self, pairs: Pairs, dev: DevSet, folder: Path | None, interrupted: Callable[[], bool], progress: bool
    ) -> None:
        """Train until finished. If `interrupted` turns true first, save a checkpoint and raise KeyboardInterrupt.

        Only the first worker has a folder, and scores the dev set.
        """
        self._follow_first_worker()
        while not self.finished():
            with self.optimizer.keeping_rows_current():
                tokens = self._run_epoch(pairs, folder, interrupted, progress)
            self._average()
            if folder is not None:
                epoch = self._end_epoch(tokens, dev)
                # In this order, a kill between any two writes only makes a resumed run repeat them.
                if epoch["improved"]:
                    write_tensors(folder / WEIGHTS, self.result.state_dict())
                write_metrics(folder, self.position.epochs)
                self.save_checkpoint(folder)
                if progress:
                    note(_epoch_note(epoch, self.settings.epochs))
            self._follow_first_worker()

    def _run_epoch(self, pairs: Pairs, folder: Path | None, interrupted: Callable[[], bool], progress: bool) -> int:
        position, settings, lengths = self.position, self.settings, pairs.lengths()
        batches = epoch_batches(*lengths, settings.batch_size, settings.seed, len(position.epochs))
        tokens = [int(lengths[1][batch].sum()) + len(batch) for batch in batches]
        # The loss is summed on the device, so that no step waits for a GPU.
        loss = torch.tensor(position.loss, dtype=torch.float64, device=self.network.device)
        since = time.perf_counter()
        label = f"Epoch {len(position.epochs) + 1}/{settings.epochs}"
        with progress_bar(label, sum(tokens[position.batch :]), "tokens", progress) as advance:
            while position.batch < len(batches):
                stop: BaseException | None = None
                try:
                    if self.workers.any(interrupted()):
                        stop = KeyboardInterrupt()
                    else:
                        loss += self.step(*pairs.take(batches[position.batch]))
                        advance(tokens[position.batch])
                        position.batch += 1
                except WorkerLostError as error:
                    # A step changes nothing until all its exchanges have ended.
                    stop = error
                if stop or time.perf_counter() - since > CHECKPOINT_SECONDS:
                    self._count(loss, since)
                    self.save_checkpoint(folder)
                    since = time.perf_counter()
                if stop:
                    raise stop
        self._count(loss, since)
        return sum(tokens)

    def _count(self, loss: Tensor, since: float) -> None:
        self.position.loss = float(loss)
        self.position.seconds += time.perf_counter() - since
        if not math.isfinite(self.position.loss):
            raise MorphembError("Training diverged: the loss is no longer finite. Start again with a lower --lr.")

    def _end_epoch(self, tokens: int, dev: DevSet) -> dict[str, Any]:
        position, started = self.position, time.perf_counter()
        epoch: dict[str, Any] = {
            "epoch": len(position.epochs) + 1,
            "step": position.step,
            "lr": position.rate,
            "train_loss": position.loss / tokens,
            **self._score(dev),
            "train_seconds": position.seconds,
            "dev_seconds": time.perf_counter() - started,
            "tokens_per_second": tokens / position.seconds,
        }

        def merit(row: dict[str, Any]) -> tuple[float, float]:
            return row[f"dev_{self.settings.select_by}"], -row["dev_loss"]

        epoch["improved"] = all(merit(epoch) > merit(earlier) for earlier in position.epochs)
        worse = bool(position.epochs) and epoch["dev_loss"] > position.epochs[-1]["dev_loss"]
        decaying = position.decaying or worse or epoch["epoch"] >= self.settings.decay_from
        rate = position.rate * (self.settings.decay if decaying else 1)
        self.position = Position(rate, decaying, position.step, epochs=[*position.epochs, epoch])
        return epoch

    def _score(self, dev: DevSet) -> dict[str, float]:
        lengths = dev.pairs.lengths()
        batches = bounded_batches(np.maximum(*lengths), len(dev.pairs), _DEV_POSITIONS)
        scores = [self.result.score(*dev.pairs.take(batch), Mode(self._mode.dtype)) for batch in batches]
        loss, accuracy = np.sum(scores, axis=0) / (lengths[1].sum() + len(dev.pairs))
        search = Search(length_penalty=self.settings.length_penalty)
        translations = Translator(self.design, self.result).translate_tokens(dev.sources, search)
        bleu = dev.bleu.corpus_score([self.design.target.pipeline.detokenize(best[0][0]) for best in translations])
        return {"dev_loss": float(loss), "dev_accuracy": 100 * float(accuracy), "dev_bleu": bleu}


def _epoch_note(epoch: dict[str, Any], epochs: int) -> str:
    return (
        f"Epoch {epoch['epoch']}/{epochs}: loss {epoch['train_loss']:.2f}; dev loss {epoch['dev_loss']:.2f}, "
        f"accuracy {epoch['dev_accuracy']:.1f}, BLEU {epoch['dev_bleu']:.2f}; "
        f"{epoch['tokens_per_second']:,.0f} tokens/s{'; best so far' * epoch['improved']}"
    )
