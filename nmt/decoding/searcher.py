"""Searching any number of segments with one model."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from morphemb.runtime.errors import MorphembError
from nmt.data.batches import as_matrix, bounded_batches, number_units
from nmt.data.vocabulary import END
from nmt.decoding.copies import CopyGuard
from nmt.decoding.loops import LoopGuard, repeats_itself
from nmt.decoding.sampling import SamplingScorer
from nmt.decoding.scoring import UnitScorer
from nmt.decoding.search import Beam, BeamSearch, Guard, Hypothesis
from nmt.decoding.segments import Segment
from nmt.decoding.spelling import SpellingGuard, Spellings
from nmt.devices import mode_for, on_device
from nmt.folder import ModelSpec
from nmt.models.embeddings.source import Sources
from nmt.models.model import Model
from nmt.settings import Search
from nmt.weights import describe_sources

# Unless the search is exact, a hypothesis is dropped when its log-probability trails the best by this much.
PRUNING_MARGIN = 3.0
# A batch holds at most this many source positions for each of five hypotheses.
_BATCH_POSITIONS = 8192


class Searcher:
    """It keeps the weights as they are laid out for search, so it must not outlive a change to them."""

    def __init__(self, spec: ModelSpec, model: Model, sampling: torch.Generator | None = None) -> None:
        self._sampling = sampling
        self._spec, self._model, self._mode = spec, model, mode_for(model.device)

    def _sources(self, segments: Sequence[Segment]) -> Sources:
        units, numbered = number_units([[*segment.units, *segment.stop] for segment in segments])
        return describe_sources(self._spec, self._model, units)(on_device(as_matrix(numbered), self._model.device))

    def _guards(self, segments: Sequence[Segment], sources: Sources, exempt: Tensor, penalty: float) -> Iterator[Guard]:
        target, device = self._spec.target, self._model.device
        if all(segment.carried for segment in segments):
            copyable = np.zeros(sources.numbers.shape, np.float32)
            for row, segment in zip(copyable, segments, strict=True):
                row[: len(segment.units)] = list(map(bool, segment.carried))
            yield CopyGuard(on_device(copyable, device))
        if target.words is not None and penalty:
            spellings = self._mode.derived(Spellings, lambda: Spellings(target, device))
            yield SpellingGuard(spellings, exempt, penalty)

    def search(self, segments: Sequence[Segment], search: Search, n: int) -> list[list[Hypothesis]]:
        spec, model = self._spec, self._model
        lengths = np.array([len(segment.units) for segment in segments], np.int64)
        # With BPE on the target side only, the output has more units than the input.
        limits = 10 + lengths * (5 if spec.target.bpe and not spec.source.bpe else 3)
        may_loop = np.array([search.allow_loops or repeats_itself(each.shown_units()) for each in segments])
        penalty = spec.settings.length_penalty if search.length_penalty is None else search.length_penalty
        beam = Beam(search.beam, n, penalty, np.inf if search.exact or n > 1 else PRUNING_MARGIN)
        found: list[list[Hypothesis]] = [[] for _ in segments]
        for batch in bounded_batches(lengths, search.batch_size, _BATCH_POSITIONS * 5 // max(5, search.beam)):
            scorer = self._mode.derived((UnitScorer, search.exact), lambda: UnitScorer(model, search.exact))
            scorer = scorer if self._sampling is None else SamplingScorer(scorer, self._sampling)
            own = [segments[index] for index in batch]
            sources = self._sources(own)
            own_limits, exempt = (on_device(part[batch], model.device) for part in (limits, may_loop))
            guards = list(self._guards(own, sources, exempt, search.new_word_penalty))
            results = BeamSearch(model, scorer, sources, own_limits, beam, self._mode, LoopGuard(exempt), guards).run()
            for index, hypotheses in zip(batch, results, strict=True):
                found[index] = hypotheses
        if not all(found):
            raise MorphembError("The model gives no finite scores, so its weights are damaged. Train it again.")
        return found

    def attention(self, segment: Segment, units: list[int]) -> Tensor:
        """Where the decoder looks as it writes each of the units, [units, source positions]."""
        state = self._model.encode(self._sources([segment]), self._mode)
        previous = on_device(np.array([END, *units[:-1]]), self._model.device)
        weights = torch.cat([self._model.step(state, unit, self._mode)[1] for unit in previous.split(1)]).cpu()
        last = len(segment.units) - 1
        return torch.cat([weights[:, :last], weights[:, last:].sum(1, keepdim=True)], 1)
