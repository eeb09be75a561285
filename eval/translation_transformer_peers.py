"""Sockeye's, eole's and CTranslate2's side of translation_transformers.py. It runs in their own environment.

Their code runs unchanged. Only a clock is added, so that start-up stays out of their throughput. It prints one JSON
object.
"""

import json
import os
import sys
import time
from pathlib import Path

os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"

import torch

# On one thread, the time that other jobs take from the peer is not held against it.
_clock = time.process_time if torch.get_num_threads() == 1 and not torch.cuda.is_available() else time.perf_counter


def timed_calls(owner, method, count, main, *commands):
    """Run the commands, and return count(arguments) and the seconds of each call that they make to the method."""
    untimed, calls = getattr(owner, method), []

    def timed(self, *args, **kwargs):
        started = _clock()
        result = untimed(self, *args, **kwargs)
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        calls.append((count(*args, **kwargs), _clock() - started))
        return result

    setattr(owner, method, timed)
    for arguments in commands:
        sys.argv = ["peer", *arguments]
        main()
    return {"calls": calls}


def sockeye_train(*arguments):
    from sockeye.train import main
    from sockeye.training import EarlyStoppingTrainer

    def count(batch):
        return int((batch.target[:, :, 0] != 0).sum())

    return timed_calls(EarlyStoppingTrainer, "_step", count, main, arguments)


def sockeye_translate(*arguments):
    from sockeye.inference import Translator
    from sockeye.translate import main

    return timed_calls(Translator, "translate", lambda inputs, *_, **__: len(inputs), main, arguments)


def eole_train(config):
    from eole.bin.main import main
    from eole.trainer import Trainer

    def count(batches, *_, **__):
        # The first position holds the start mark, which is not predicted.
        return sum(int((batch["tgtlen"] - 1).sum()) for batch in batches)

    return timed_calls(Trainer, "_process_accumulated_batches", count, main, ["train", "-config", config])


def eole_translate(*configs):
    from eole.bin.main import main
    from eole.predict.inference import Inference

    commands = (["predict", "-config", config] for config in configs)
    return timed_calls(Inference, "_predict", lambda *_, **__: 0, main, *commands)


def ctranslate2_translate(checkpoint, source, output, device, batch_size):
    """eole's model, in 8-bit integers."""
    import ctranslate2
    from ctranslate2.converters.eole_ct2 import EoleConverter

    converted = EoleConverter(checkpoint).convert(f"{output}.model", quantization="int8", force=True)
    translator = ctranslate2.Translator(converted, device, intra_threads=torch.get_num_threads())
    sentences, started = [line.split() for line in Path(source).read_text("utf-8").splitlines()], _clock()
    found = translator.translate_batch(sentences, beam_size=5, max_batch_size=int(batch_size), max_decoding_length=100)
    seconds = _clock() - started
    Path(output).write_text("".join(" ".join(each.hypotheses[0]) + "\n" for each in found), "utf-8")
    return {"calls": [(len(sentences), seconds)]}


if __name__ == "__main__":
    actions = (sockeye_train, sockeye_translate, eole_train, eole_translate, ctranslate2_translate)
    print(json.dumps({action.__name__: action for action in actions}[sys.argv[1]](*sys.argv[2:])))
