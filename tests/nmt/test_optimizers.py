"""Updating only the rows in use must equal torch's dense optimisers."""

import copy

import numpy as np
import pytest
import torch
from torch import nn

from nmt.models.embeddings.source import RowTable
from nmt.ops.mode import Mode
from nmt.training.optimizers import OPTIMIZERS


@pytest.mark.parametrize(
    ("name", "dense", "rate"), [("adam", torch.optim.Adam, 0.01), ("adadelta", torch.optim.Adadelta, 1.0)]
)
@pytest.mark.parametrize("lazy", [(True, True), (False, False), (True, False), (False, True)], ids=str)
def test_equals_the_dense_optimizer(name, dense, rate, lazy):
    """A run may move between a CPU, which is lazy, and a GPU."""
    torch.manual_seed(0)
    ours = nn.Sequential(RowTable(60, 4, frozen=False), nn.Linear(4, 3))
    nn.init.normal_(ours[0].weight)
    theirs, start = copy.deepcopy(ours), ours[0].weight.detach().clone()
    state, reference = {}, dense(theirs.parameters(), lr=rate)
    random, step, norms = np.random.default_rng(0), 0, []
    for epoch_rate, is_lazy in zip((rate, rate / 2), lazy, strict=True):
        optimizer, mode = OPTIMIZERS[name](ours, clip=2.0, lazy=is_lazy), Mode(padded=not is_lazy)
        state = optimizer.state = state or optimizer.state
        reference.param_groups[0]["lr"] = epoch_rate
        with optimizer.keeping_rows_current():
            for _ in range(200):
                # Some rows come in most batches, some after hundreds of steps, and the last never.
                rows = torch.from_numpy(np.minimum(random.zipf(1.5, 4), 58))
                wanted = torch.from_numpy(random.integers(0, 3, 4))
                for model in (ours, theirs):
                    nn.functional.cross_entropy(model[1](model[0](rows, mode)), wanted, reduction="sum").backward()
                step += 1
                optimizer.step(torch.tensor(float(step)), torch.tensor(epoch_rate))
                theirs[0].weight.grad = theirs[0].weight.grad.to_dense()
                norms.append(nn.utils.clip_grad_norm_(theirs.parameters(), 2.0))
                reference.step()
                reference.zero_grad()
        for got, expected in zip(ours.parameters(), theirs.parameters(), strict=True):
            torch.testing.assert_close(got, expected, atol=2e-5, rtol=0)
    assert min(norms) < 2 < max(norms)
    assert (ours[0].weight - start).abs().max() > 0.05
    assert torch.equal(ours[0].weight[59], start[59])
