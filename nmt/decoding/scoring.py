"""The likeliest next units of each hypothesis.

The decoder always runs in float32. Rounding there would be fed back and grow, and a translation could then depend on
its batch. Only the output layer, which feeds nothing back, has an 8-bit form.
"""

import torch
from torch import Tensor, nn

from nmt import cpu
from nmt.data.vocabulary import END
from nmt.models.model import Model
from nmt.ops.products import PackedWeight, QuantizedWeight

# The likeliest words lie in the blocks with the largest maxima, which are far cheaper to find than a top k.
_BLOCK = 64
# Rescored beyond those needed, as 8-bit logits may rank close units wrongly.
_SPARE_UNITS = 1
# So many rows of logits stay in a CPU's cache between the passes over them.
_CPU_ROWS, _GPU_ROWS = 128, 4096


class UnitScorer:
    """A model's output layer, laid out for search. Threads may share one."""

    @torch.no_grad()
    def __init__(self, model: Model, exact: bool) -> None:
        self._vocabulary = model.output.weight.shape[1]
        vectors, self._bias = model.output.in_blocks(_BLOCK, model.output.weight.dtype)
        self._output: PackedWeight | QuantizedWeight
        if exact or not (vectors.is_cpu and vectors.dtype == torch.float32 and cpu.has_onednn()):
            self._output = PackedWeight(vectors, _CPU_ROWS)
        else:
            self._unit_rows = vectors.T.contiguous()
            self._output = QuantizedWeight(self._unit_rows.T, self._bias, model.state_bound(), _CPU_ROWS)

    def likeliest(self, states: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """Return END and then at least `count` of the likeliest units, in any order, and their log-probabilities.

        Where END is among the likeliest, it has -inf there.
        """
        parts = [self._likeliest(part, count) for part in states.split(_CPU_ROWS if states.is_cpu else _GPU_ROWS)]
        units, scores = map(torch.cat, zip(*parts, strict=True))
        scores[:, 1:].masked_fill_(units[:, 1:] == END, -torch.inf)
        return units, scores

    def _likeliest(self, states: Tensor, count: int) -> tuple[Tensor, Tensor]:
        logits = self._output(states)
        if isinstance(self._output, QuantizedWeight):
            # These few hold most of the probability, so with their exact logits little error is left.
            units = self._largest(logits, count + _SPARE_UNITS)
            rows = nn.functional.embedding(units, self._unit_rows)
            logits.scatter_(1, units, rows.mul_(states.unsqueeze(1)).sum(2).add_(self._bias[units]))
        else:
            units = self._largest(logits.add_(self._bias), count)
        units = nn.functional.pad(units, (1, 0), value=END)
        return units, torch.log_softmax(logits, 1, out=logits).gather(1, units)

    def _largest(self, logits: Tensor, count: int) -> Tensor:
        blocks = logits.unflatten(1, (-1, _BLOCK))
        chosen = blocks.amax(2).topk(min(count, blocks.shape[1]), sorted=False).indices
        candidates = blocks.gather(1, chosen.unsqueeze(2).expand(-1, -1, _BLOCK)).flatten(1)
        places = candidates.topk(min(count, self._vocabulary), sorted=False).indices
        units: Tensor = chosen.gather(1, places // _BLOCK) * _BLOCK + places % _BLOCK
        return units
