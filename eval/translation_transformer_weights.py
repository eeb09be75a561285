"""Our Transformer's weights under Sockeye's and eole's names, so that their searches do the same work as ours.

The peers' biases are zero. They differ in two small ways: their tied embedding is not centred before it is scaled, and
Sockeye adds an end mark to each source.
"""

import torch
from torch import nn

from nmt.data.vocabulary import END, RESERVED, UNKNOWN


def _shared(model):
    """Both peers multiply an embedding by the root of its width."""
    hidden, matrix = model.settings.hidden, model.output.matrix()
    length = matrix[:-1, 0].norm()
    source = nn.functional.layer_norm(model.source.table.weight, (hidden,)) / hidden**0.5
    # eole's first units are <unk>, padding, the start and the end.
    tables = source, matrix[:-1].T / length, matrix[-1]
    source, target, bias = (torch.cat([table[[UNKNOWN, END, END, END]], table[RESERVED:]]) for table in tables)
    bias[1:3] = -1e4
    return source, target, bias, model.output_gain * length


def _named(prefix, names, weights):
    return {f"{prefix}.{name}.weight": weight.t() for name, weight in zip(names.split(), weights, strict=True)}


def eole_weights(model):
    source, target, bias, gain = _shared(model)
    positions = model.positions(0, 5000, source)[:, None]
    weights = {"src_emb.embeddings.weight": source, "tgt_emb.embeddings.weight": target, "generator.bias": bias}
    weights |= {"src_emb.pe.pe": positions, "tgt_emb.pe.pe": positions}
    weights |= {"encoder.layer_norm.weight": model.memory_gain, "decoder.layer_norm.weight": gain}
    attention = "linear_query linear_keys linear_values final_linear"
    for side in ("encoder", "decoder"):
        for index, layer in enumerate(getattr(model, side)):
            at = f"{side}.transformer_layers.{index}"
            weights |= _named(at, "input_layernorm post_attention_layernorm", (layer.gains[0], layer.gains[-1]))
            weights |= _named(f"{at}.self_attn", attention, (*layer.attention_in.chunk(3, 1), layer.attention_out))
            weights |= _named(f"{at}.mlp", "gate_up_proj down_proj", (layer.expanding, layer.contracting))
            if side == "decoder":
                own = layer.query_weight, layer.key_weight, layer.value_weight, layer.source_out
                weights |= _named(f"{at}.context_attn", attention, own)
                weights |= _named(at, "precontext_layernorm", [layer.gains[1]])
    return weights


def sockeye_weights(model):
    def interleaved(*keys_and_values):
        """It stores each head's keys beside that head's values."""
        return torch.stack([part.unflatten(1, (model.settings.heads, -1)) for part in keys_and_values], 2).flatten(1)

    source, target, bias, gain = _shared(model)
    # Its padding comes before its <unk>.
    source, target, bias = (torch.cat([table[:2].flip(0), table[2:]]) for table in (source, target, bias))
    weights = {"embedding_source.embedding.weight": source, "embedding_target.embedding.weight": target}
    weights |= {"output_layer.weight": target, "output_layer.bias": bias}
    for side, attention, last in (
        ("encoder", "self_attention", model.memory_gain),
        ("decoder", "autoregr_layer", gain),
    ):
        weights[f"{side}.final_process.layer_norm.weight"] = last
        for index, layer in enumerate(getattr(model, side)):
            at = f"{side}.layers.{index}"
            weights |= _named(at, f"pre_{attention}.layer_norm pre_ff.layer_norm", (layer.gains[0], layer.gains[-1]))
            queries, *others = layer.attention_in.chunk(3, 1)
            own = torch.cat([queries, interleaved(*others)], 1), layer.attention_out
            weights |= _named(f"{at}.{attention}", "ff_in ff_out", own)
            weights |= _named(f"{at}.ff", "ff1 ff2", (layer.expanding, layer.contracting))
            if side == "decoder":
                own = layer.query_weight, interleaved(layer.key_weight, layer.value_weight), layer.source_out
                weights |= _named(f"{at}.enc_attention", "ff_q ff_kv ff_out", own)
                weights |= _named(at, "pre_enc_attention.layer_norm", [layer.gains[1]])
    return weights


def fill(tensors, weights):
    """Overwrite a checkpoint's tensors. The peers pad their vocabularies to a multiple of 8."""
    for name, tensor in tensors.items():
        if name.endswith("bias"):
            tensor.fill_(-1e4 if name in weights else 0)
    for name, weight in weights.items():
        tensors[name][: len(weight)] = weight
    return tensors
