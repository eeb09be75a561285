"""Beam search over a batch of sentences, on the model's device. No sentence affects another.

Each step keeps a sentence's `beam` best extensions, and those that end are set aside. A log-probability can only
fall, so a hypothesis is dropped once it could not enter the n-best list even at the greatest length. A CPU scores only
the live hypotheses. A GPU scores every place in the beam, and tells the host only every few steps which sentences are
done.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from nmt.data.vocabulary import END
from nmt.decoding.loops import LoopGuard
from nmt.decoding.scoring import UnitScorer
from nmt.models.embeddings.source import Sources
from nmt.models.model import Model
from nmt.ops.mode import Mode
from nmt.ops.packing import Packing

_GPU_STEPS_UNCHECKED = 4
# Finished sentences leave the batch once the live ones are fewer than this share.
_LIVE_SHARE = 0.75


class Beam(NamedTuple):
    """`margin` drops a hypothesis whose log-probability trails the best by more."""

    size: int
    n_best: int = 1
    length_penalty: float = 0.0
    margin: float = np.inf


class Hypothesis(NamedTuple):
    """`attended` is the source position with the most attention for each unit. END is left out."""

    score: float
    units: list[int]
    attended: list[int]


class Guard(Protocol):
    """It follows each hypothesis, and lowers the scores of some of its next units."""

    def adjust(self, candidates: Tensor, scores: Tensor, attention: Tensor) -> None: ...

    def extend(self, parents: Tensor, units: Tensor) -> None: ...


class _Step(NamedTuple):
    """For each row: its parent in the step before, its last unit, where it looked, its sentence, and its score if it
    ended here, or else -inf."""

    parents: Tensor
    units: Tensor
    attended: Tensor
    sentences: Tensor
    ended: Tensor


class BeamSearch:
    """The search of one batch. Sentence i gets 1 to limits[i] units. Use it without autograd."""

    def __init__(
        self,
        model: Model,
        scorer: UnitScorer,
        sources: Sources,
        limits: Tensor,
        beam: Beam,
        mode: Mode,
        loops: LoopGuard,
        guards: Sequence[Guard] = (),
    ) -> None:
        self._model, self._scorer, self._beam, self._mode, self._loops = model, scorer, beam, mode, loops
        self._state, self._count = model.encode(sources, mode), len(limits)
        self._guards = guards
        self._steps: list[_Step] = []
        # For each sentence in the batch: its number, its limit, and the scores of its best finished hypotheses.
        self._sentences, self._limits = torch.arange(len(limits), device=limits.device), limits[:, None]
        self._finished = torch.full((len(limits), beam.n_best), -torch.inf, dtype=torch.float64, device=limits.device)
        # For each place in a sentence's beam. A place with no live hypothesis scores -inf.
        self._parents, self._units = self._sentences[:, None], torch.full_like(self._limits, END)
        self._scores = torch.zeros_like(self._limits, dtype=torch.float64)

    def run(self) -> list[list[Hypothesis]]:
        """Each sentence's best hypotheses, best first."""
        while True:
            self.advance()
            kept = None
            if not self._mode.padded or len(self._steps) % _GPU_STEPS_UNCHECKED == 0:
                live = (self._scores > -torch.inf).any(1).nonzero()[:, 0]
                if not len(live):
                    return self._trace()
                kept = live if len(live) < _LIVE_SHARE * len(self._sentences) else None
            self.reorder(kept)

    def _penalty(self, length: int | Tensor) -> float | Tensor:
        """What divides the score of so many units, END included."""
        penalty: float | Tensor = ((5 + length) / 6) ** self._beam.length_penalty
        return penalty

    def advance(self) -> None:
        """Extend every hypothesis, and keep each sentence's best."""
        beam, packing, length = self._beam, self._state.packing, len(self._steps)
        parents, units = packing.pack(self._parents), packing.pack(self._units)
        states, attention = self._model.step(self._state, units, self._mode)
        # One more than the beam, as END may not come first and a unit may close a loop.
        candidates, scores = self._scorer.likeliest(states, beam.size + 1)
        for guard in self._guards:
            guard.adjust(candidates, scores, attention)
        if length:
            scores[:, 1:].masked_fill_(self._loops.forbids(candidates[:, 1:]), -torch.inf)
        else:
            scores[:, 0] = -torch.inf
        table = packing.pad(scores, -torch.inf) + self._scores.unsqueeze(2)
        table[:, :, 1:].masked_fill_(self._limits.unsqueeze(2) <= length, -torch.inf)

        best, chosen = table.flatten(1).topk(min(beam.size, packing.width * scores.shape[1]))
        is_kept = best >= best[:, :1] - beam.margin
        is_chosen = torch.zeros_like(table, dtype=torch.bool).flatten(1).scatter_(1, chosen, is_kept).view_as(table)
        ended = table[:, :, 0].where(is_chosen[:, :, 0], -torch.inf) / self._penalty(length + 1)
        sentences = packing.pack(self._sentences[:, None].expand_as(ended))
        self._steps.append(_Step(parents, units, attention.argmax(1), sentences, packing.pack(ended)))
        self._finished = torch.cat([self._finished, ended], 1).topk(beam.n_best).values

        self._units = packing.pad(candidates).flatten(1).gather(1, chosen)
        self._parents = packing.pad(torch.arange(len(units), device=units.device)).gather(1, chosen // scores.shape[1])
        can_win = best / self._penalty(self._limits + 1) > self._finished[:, -1:]
        # That bound is loose under a length penalty, so the margin also applies to one that has already ended.
        can_win &= (best + beam.margin) / self._penalty(length + 2) > self._finished[:, -1:]
        self._scores = best.where(is_kept & can_win & (self._units != END), -torch.inf)

    def reorder(self, sentences: Tensor | None = None) -> None:
        """Give each kept hypothesis its parent's state. Go on with only `sentences`, if given."""
        if sentences is not None:
            parts = self._sentences, self._limits, self._finished, self._parents, self._units, self._scores
            self._sentences, self._limits, self._finished, self._parents, self._units, self._scores = (
                part.index_select(0, sentences) for part in parts
            )
        packing = Packing.of(self._scores > -torch.inf, self._mode.padded)
        parents = packing.pack(self._parents)
        self._model.reorder(self._state, parents, packing, sentences)
        units = packing.pack(self._units)
        self._loops.extend(parents, units)
        for guard in self._guards:
            guard.extend(parents, units)

    def _trace(self) -> list[list[Hypothesis]]:
        """Follow the finished hypotheses back, on the host."""
        parents, units, attended, sentences, ended = (
            torch.cat(part).cpu().numpy() for part in zip(*self._steps, strict=True)
        )
        sizes = np.array([len(step.units) for step in self._steps])
        lengths = np.repeat(np.arange(len(sizes)), sizes)
        parents = parents + (np.cumsum(sizes) - sizes)[lengths - 1]
        found: list[list[Hypothesis]] = [[] for _ in range(self._count)]
        ends = np.flatnonzero(ended > -np.inf)
        parents, units, attended = (column.tolist() for column in (parents, units, attended))
        for end in ends[np.argsort(-ended[ends], kind="stable")].tolist():
            if len(best := found[sentences[end]]) < self._beam.n_best:
                rows = [end]
                for _ in range(lengths[end]):
                    rows.append(parents[rows[-1]])
                rows.reverse()
                written, looked = [units[row] for row in rows[1:]], [attended[row] for row in rows[:-1]]
                best.append(Hypothesis(float(ended[end]), written, looked))
        return found
