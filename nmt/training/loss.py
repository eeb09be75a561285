"""The cross-entropy of a batch under teacher forcing, and its gradients.

The output layer takes most of a CPU's time and memory, so there its gradient is written by hand. By the logits it is
softmax(logits) - one_hot(target). That is formed in the logits' own buffer, for a chunk of tokens at a time.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from nmt.data.vocabulary import END, PADDING
from nmt.models.embeddings.source import Sources
from nmt.models.model import Model
from nmt.models.output import OutputLayer
from nmt.ops.mode import Mode
from nmt.ops.packing import Packing
from nmt.ops.products import add_product, product, usual_shape

# A batch with more tokens times hidden units goes through in parts, which bounds its activations to about 400 MB.
_CPU_PART_VALUES = 3_500_000
_CHUNK_BYTES = 96 << 20
_FEWEST_CHUNK_ROWS = 256
# The weight's gradient grows in blocks, as a product for all of it would be a second copy.
_GRADIENT_BLOCK_ROWS = 256
# Tensor cores want a multiple of eight columns.
_ALIGNMENT = 8


class Batch(NamedTuple):
    """`targets` is [sentences, positions], longest first, each with its END and then PADDING."""

    sources: Sources
    targets: Tensor

    def take(self, rows: slice) -> "Batch":
        sides = (side[rows] for side in (self.sources.numbers, self.targets))
        sources, targets = (side[:, : int((side != PADDING).any(0).sum())] for side in sides)
        return Batch(self.sources._replace(numbers=sources), targets)


class Objective(NamedTuple):
    """`scale` times the summed loss is minimised."""

    scale: float | Tensor
    smoothing: float = 0.0


def _teacher_force(model: Model, batch: Batch, mode: Mode) -> tuple[Tensor, Tensor]:
    """Return the states, [rows, hidden], and the units that they should predict."""
    sources, targets = batch
    previous = nn.functional.pad(targets[:, :-1], (1, 0), value=END).masked_fill_(targets == PADDING, PADDING)
    packing = Packing.of(targets != PADDING, mode.padded)
    return packing.pack(model(sources, previous, mode)), packing.pack(targets)


def learn(model: Model, batch: Batch, objective: Objective, mode: Mode) -> Tensor:
    """Add the objective's gradients to the model's, and return the summed cross-entropy."""
    parts = [batch]
    if not mode.padded:
        values = (batch.sources.numbers.numel() + batch.targets.numel()) * model.settings.hidden
        if (count := min(len(batch.targets), -(-values // _CPU_PART_VALUES))) > 1:
            parts = [batch.take(slice(first, None, count)) for first in range(count)]
    output_loss = _by_autograd if mode.padded else _by_hand
    losses = [output_loss(model.output, *_teacher_force(model, part, mode), objective, mode) for part in parts]
    return torch.stack(losses).sum()


def _log_probabilities(output: OutputLayer, states: Tensor, mode: Mode) -> Tensor:
    vectors, bias = mode.derived(output, lambda: output.in_blocks(_ALIGNMENT, mode.dtype))
    logits = mode.linear(states, vectors) + bias
    return logits.log_softmax(1, dtype=states.dtype)[:, : output.weight.shape[1]]


def _by_autograd(output: OutputLayer, states: Tensor, targets: Tensor, objective: Objective, mode: Mode) -> Tensor:
    scores, counts = _log_probabilities(output, states, mode), targets != PADDING
    losses = -scores.gather(1, targets.clamp(min=0)[:, None])[:, 0]
    wanted = losses.lerp(-scores.mean(1), objective.smoothing) if objective.smoothing else losses
    ((wanted * counts).sum() * objective.scale).backward()
    return (losses.detach() * counts).sum()


def _by_hand(output: OutputLayer, states: Tensor, targets: Tensor, objective: Objective, mode: Mode) -> Tensor:
    matrix = output.matrix()
    if not output.tied and output.weight.grad is None:
        output.weight.grad = torch.zeros_like(matrix)
    total = torch.zeros_like(matrix) if output.tied else output.weight.grad
    assert total is not None
    scale, smoothing = float(objective.scale), objective.smoothing
    with torch.no_grad():
        weight, loss, gradients = matrix.to(mode.dtype), states.new_zeros(()), []
        most = max(_FEWEST_CHUNK_ROWS, _CHUNK_BYTES // (matrix.shape[1] * mode.dtype.itemsize))
        chunks, extended = -(-len(states) // most), nn.functional.pad(states, (0, 1), value=1.0).to(mode.dtype)
        for part, wanted in zip(extended.tensor_split(chunks), targets.tensor_split(chunks), strict=True):
            inputs, rows = usual_shape(part, 8), len(wanted)
            errors = product(inputs, weight)
            loss += _logit_gradients(errors[:rows], wanted, smoothing)
            gradients.append(product(errors, weight[:-1].T)[:rows])
            columns = inputs.mul_(scale).T.contiguous()
            blocks = max(1, len(columns) // _GRADIENT_BLOCK_ROWS)
            for summed, block in zip(total.tensor_split(blocks), columns.tensor_split(blocks), strict=True):
                add_product(summed, block, errors)
            del errors
        gradient = torch.cat(gradients).to(states.dtype).mul_(scale)
        if smoothing:
            # Label smoothing's uniform part is the same for all units, so it needs no product.
            gradient -= matrix[:-1].mean(1) * (smoothing * scale)
            total -= nn.functional.pad(states.sum(0), (0, 1), value=len(states))[:, None] * (
                smoothing * scale / matrix.shape[1]
            )
    if output.tied:
        matrix.backward(total)
    states.backward(gradient)
    return loss


def _logit_gradients(logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
    """Overwrite the logits with their gradients, and return the summed cross-entropy."""
    torch.softmax(logits, 1, out=logits)
    # Indexing, because gather and scatter copy the whole of a bfloat16 matrix.
    places = torch.arange(len(targets)), targets
    right = logits[places]
    logits[places] -= 1 - smoothing
    precise = right.to(torch.promote_types(right.dtype, torch.float32))
    return -precise.clamp_(min=torch.finfo(right.dtype).tiny).log_().sum()


@torch.no_grad()
def score(model: Model, batch: Batch, mode: Mode) -> Tensor:
    """The summed cross-entropy, and how many targets are the likeliest unit."""
    states, targets = _teacher_force(model, batch, mode)
    most = max(_FEWEST_CHUNK_ROWS, _CHUNK_BYTES // (8 * model.output.weight.shape[1]))
    totals = []
    for part, wanted in zip(states.split(most), targets.split(most), strict=True):
        scores = _log_probabilities(model.output, part, mode)
        right = scores.gather(1, wanted.clamp(min=0)[:, None])[:, 0]
        totals.append((torch.stack([-right, right == scores.amax(1)]) * (wanted != PADDING)).sum(1))
    return torch.stack(totals).sum(0)
