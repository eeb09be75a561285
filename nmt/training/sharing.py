"""Data-parallel training: each worker learns from its share of a batch, and all apply the summed gradient."""

import torch
from torch import nn

from morphemb.runtime.workers import Workers


def sum_gradients(model: nn.Module, workers: Workers) -> None:
    """Of an embedding table, only the rows that some worker read are sent."""
    for weight in model.parameters():
        if weight.grad is None:
            continue
        if not weight.grad.is_sparse:
            weight.grad = weight.grad.contiguous()
            workers.sum(weight.grad)
            continue
        own = weight.grad.coalesce()
        readers = torch.zeros(len(weight), dtype=torch.int32, device=weight.device).index_fill_(0, own.indices()[0], 1)
        workers.sum(readers)
        rows = readers.nonzero()[:, 0]
        values = weight.new_zeros((len(rows), weight.shape[1]))
        workers.sum(values.index_copy_(0, torch.searchsorted(rows, own.indices()[0]), own.values()))
        weight.grad = torch.sparse_coo_tensor(
            rows[None], values, weight.shape, is_coalesced=True, check_invariants=False
        )
