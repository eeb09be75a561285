"""Multi-head attention. Queries, keys and values are [sentences, heads, places, hidden / heads].

A GPU uses torch's fused attention. On a CPU that is slower for sentences than two products and a softmax, most of all
in bfloat16, for which oneDNN would also compile each new shape. So a CPU attends in float32.
"""

import torch
from torch import Tensor, nn


def split_heads(values: Tensor, heads: int, parts: int = 1) -> tuple[Tensor, ...]:
    """From [sentences, places, parts * hidden] to each part's heads."""
    split = torch.unflatten(values, 2, (parts, heads, -1)).permute(2, 0, 3, 1, 4)
    if split.is_cpu:
        split = split.to(torch.promote_types(split.dtype, torch.float32), memory_format=torch.contiguous_format)
    return split.unbind() if parts > 1 else (split.squeeze(0),)


def join_heads(contexts: Tensor, dtype: torch.dtype) -> Tensor:
    return contexts.transpose(1, 2).to(dtype, memory_format=torch.contiguous_format).flatten(2)


def attention_weights(queries: Tensor, keys: Tensor, mask: Tensor) -> Tensor:
    """[sentences, heads, queries, keys]. `mask` is added to the scores."""
    # A CPU's softmax is slow along a last axis that is shorter than its vectors.
    return torch.add(mask.mT, keys @ queries.mT, alpha=keys.shape[3] ** -0.5).softmax(2).mT


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
    """With no `mask` it is causal."""
    if not queries.is_cpu:
        mask = None if mask is None else mask.to(queries.dtype)
        return nn.functional.scaled_dot_product_attention(queries, keys, values, mask, is_causal=mask is None)
    if mask is None:
        mask = queries.new_full((queries.shape[2], keys.shape[2]), -torch.inf).triu_(1)
    return attention_weights(queries, keys, mask) @ values
