"""OpenNMT-py's side of the translation benchmarks. It runs in the peer's own environment and prints one JSON object.

The peer's code runs unchanged. Only a clock is added, so that start-up stays out of its throughput.
"""

import json
import os
import sys
import time
from functools import partial

os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"

import numpy as np
import torch


def train(config, *more):
    from onmt.bin.train import main
    from onmt.trainer import Trainer

    steps, summed_losses = [], [0.0]
    untimed = Trainer._gradient_accumulation
    # On one thread, the time that other jobs take from the peer is not held against it.
    clock = time.process_time if torch.get_num_threads() == 1 else time.perf_counter

    def timed(self, batches, normalization, total_stats, report_stats):
        started = clock()
        untimed(self, batches, normalization, total_stats, report_stats)
        summed_losses.append(total_stats.loss)
        # The first position holds the start mark, which is not predicted.
        steps.append((sum(int((batch["tgtlen"] - 1).sum()) for batch in batches), clock() - started))

    Trainer._gradient_accumulation = timed
    sys.argv = ["onmt_train", "-config", config, *more]
    main()
    return {"steps": steps, "losses": np.diff(summed_losses).tolist()}


def train_mixed(config, *more):
    """Only to save time: products are in bfloat16, as under our `--precision mixed`, and Adam is fused."""
    torch.backends.mkldnn.matmul.fp32_precision = "bf16"
    linear = torch.autocast("cpu", torch.bfloat16)(torch.nn.functional.linear)
    torch.nn.functional.linear = lambda *arguments: linear(*arguments).float()
    torch.optim.Adam = partial(torch.optim.Adam, fused=True)
    return train(config, *more)


def translate(checkpoint, source, output, batch_size):
    from onmt.bin.translate import main
    from onmt.translate.translator import Inference

    timing = {}
    untimed = Inference._translate

    def timed(*args, **kwargs):
        started = time.perf_counter()
        result = untimed(*args, **kwargs)
        timing["seconds"] = time.perf_counter() - started
        return result

    Inference._translate = timed
    sys.argv = ["onmt_translate", "-model", checkpoint, "-src", source, "-output", output, "-beam_size", "5"]
    sys.argv += ["-length_penalty", "none", "-max_length_ratio", "0", "-max_length", "100", "-batch_size", batch_size]
    main()
    return timing


def translate_with_each(source, *checkpoints):
    for checkpoint in checkpoints:
        translate(checkpoint, source, f"{checkpoint}.output", "120")
    return {}


def replace_weights(checkpoint, weights):
    """Put morphemb's weights, from translation_peer.peer_weights, in a checkpoint of the same shape."""
    saved, arrays = torch.load(checkpoint), np.load(weights)
    tensors = {**saved["model"], **{f"generator.{name}": value for name, value in saved["generator"].items()}}
    for name, tensor in tensors.items():
        # The peer pads its vocabularies to a multiple of 8.
        tensor.fill_(-1e4 if name == "generator.bias" else 0)
        tensor[: len(arrays[name])] = torch.from_numpy(arrays[name])
    torch.save({**saved, "optim": None}, checkpoint)
    return {}


if __name__ == "__main__":
    actions = (train, train_mixed, translate, translate_with_each, replace_weights)
    action = {step.__name__: step for step in actions}[sys.argv[1]]
    print(json.dumps(action(*sys.argv[2:])))
