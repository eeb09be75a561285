"""The same Transformer in morphemb, Sockeye 3.1 and eole, on the same BPE text and threads; and CTranslate2's search.

"training" cells time a few steps. "quality" cells train to the end, for each of a few settings, and then time the
search of the model with the best dev BLEU. Our default preset is measured by translation_recipe.py. The peers'
environment, which --peer-python names, is made by:

    python -m venv peer && peer/bin/pip install eole==0.6.4 aiohttp && peer/bin/pip install --no-deps sockeye==3.1.34
"""

import json
import shutil
import time
from functools import partial
from itertools import product

import numpy as np
import torch
from harness import Results
from translation_peer import arguments, run_json, write_sentences
from translation_text import lines

import nmt
from morphemb.cli.nmt import use_huge_pages
from morphemb.metrics.bleu import Bleu
from morphemb.runtime.storage import read_strings, write_strings
from morphemb.text.pipeline import Pipeline
from nmt.data.batches import epoch_batches
from nmt.devices import computing
from nmt.folder import METRICS, ModelSpec
from nmt.settings import choose_settings
from nmt.training.text import Pairs, learn_sides, tokenize, usable_pairs
from nmt.training.trainer import TranslatorTrainer
from nmt.weights import build_model

PIPELINES = Pipeline("ar"), Pipeline("en")
# What the peers have no counterpart of is turned off.
SAME = {"architecture": "transformer", "source_units": "bpe", "source_dim": 256, "lexical_shortcut": False}
SAME |= {"copy": False, "word_dropout": 0.0}
SETTINGS = choose_settings(None, SAME)
# The peers' dropout, and their largest learning rate.
GRID = list(product((0.2, 0.3), (0.001, 0.003)))
SEARCH_BATCH = 64


class Text:
    """The corpus in BPE units, as files for the peers and as pairs for us."""

    def __init__(self, options):
        self.folder, self.raw = (
            options.work,
            {part: lines(options.data, options.corpus, part) for part in ("train", "dev", "test")},
        )
        tokens = {part: Pairs(*map(tokenize, sides, PIPELINES)) for part, sides in self.raw.items()}
        self.sides = learn_sides(tokens["train"], SETTINGS, *PIPELINES)
        self.pairs = usable_pairs(tokens["train"], *self.sides, SETTINGS.max_length, "training")
        for index, (lang, side) in enumerate(zip(("ar", "en"), self.sides, strict=True)):
            write_strings(self.folder / f"vocabulary.{lang}", side.vocabulary.units)
            write_sentences(self.folder / f"train.{lang}", (self.pairs.sources, self.pairs.targets)[index])
            for part in ("dev", "test"):
                write_sentences(
                    self.folder / f"{part}.{lang}", side.units((tokens[part].sources, tokens[part].targets)[index])
                )

    def bleu(self, part, output):
        found = [PIPELINES[1].detokenize(self.sides[1].tokens(line.split())) for line in read_strings(output)]
        return round(Bleu().scorer([self.raw[part].target]).corpus_score(found), 2)


def run_peer(options, *args):
    return np.array(
        run_json(options.peer_python, "translation_transformer_peers.py", *args, threads=options.threads)["calls"]
    )


def flags(values):
    return [part for name, value in values.items() for part in (f"--{name}", *([] if value is True else [value]))]


class Sockeye:
    def __init__(self, options, folder):
        self.options, self.folder, self.device = options, folder, {} if options.device == "cuda" else {"use-cpu": True}

    def train(self, steps, every, dropout, rate):
        work, settings = self.options.work, SETTINGS
        values = {"source": work / "train.ar", "target": work / "train.en", "output": self.folder, **self.device}
        values |= {"validation-source": work / "dev.ar", "validation-target": work / "dev.en", "decode-and-evaluate": 0}
        values |= {"num-layers": f"{settings.layers}:{settings.decoder_layers or settings.layers}"}
        values |= {"transformer-model-size": settings.hidden, "transformer-attention-heads": settings.heads}
        values |= {"transformer-feed-forward-num-hidden": settings.feed_forward * settings.hidden}
        values |= {"weight-tying-type": "trg_softmax", "embed-dropout": dropout, "transformer-dropout-prepost": dropout}
        values |= {"transformer-dropout-attention": 0, "transformer-dropout-act": 0, "bucket-width": 2}
        values |= {"batch-type": "word", "batch-size": settings.batch_tokens, "max-seq-len": settings.max_length}
        values |= {"initial-learning-rate": rate * settings.warmup**0.5, "learning-rate-warmup": settings.warmup}
        values |= {"learning-rate-scheduler-type": "inv-sqrt-decay", "max-updates": steps, "checkpoint-interval": every}
        values |= {"keep-last-params": -1, "quiet": True} | ({"amp": True} if self.options.device == "cuda" else {})
        return run_peer(self.options, "sockeye_train", *flags(values))

    def translate(self, step, every, source, output):
        values = {"models": self.folder, "checkpoints": step // every, "input": source, "output": output, **self.device}
        values |= {"beam-size": 5, "batch-size": SEARCH_BATCH, "quiet": True}
        return run_peer(self.options, "sockeye_translate", *flags(values))


class Eole:
    def __init__(self, options, folder):
        self.options, self.folder = options, folder
        self.device = (
            {"gpu_ranks": [0], "compute_dtype": "bf16"} if options.device == "cuda" else {"compute_dtype": "fp32"}
        )

    def _run(self, action, config):
        self.folder.with_suffix(".yaml").write_text(json.dumps(config, default=str))
        return run_peer(self.options, action, self.folder.with_suffix(".yaml"))

    def train(self, steps, every, dropout, rate):
        work, settings = self.options.work, SETTINGS
        model = {"architecture": "transformer", "hidden_size": settings.hidden, "heads": settings.heads}
        model |= {"layers": settings.layers, "transformer_ff": settings.feed_forward * settings.hidden}
        model |= {"share_decoder_embeddings": True, "embeddings": {"position_encoding_type": "SinusoidalInterleaved"}}
        model["embeddings"]["word_vec_size"] = settings.hidden
        training = {"model_path": self.folder, "train_steps": steps, "save_checkpoint_steps": every, **self.device}
        training |= {"batch_type": "tokens", "batch_size": settings.batch_tokens, "normalization": "tokens"}
        training |= {"optim": "adam", "decay_method": "noam", "warmup_steps": settings.warmup, "num_workers": 0}
        training |= {"learning_rate": rate * (settings.hidden * settings.warmup) ** 0.5, "max_grad_norm": settings.clip}
        training |= {"dropout": [dropout], "attention_dropout": [0.0], "label_smoothing": settings.label_smoothing}
        training |= {"param_init_method": "xavier_uniform", "bucket_size": 20_000, "self_attn_backend": "pytorch"}
        config = {"data": {"corpus_1": {"path_src": work / "train.ar", "path_tgt": work / "train.en"}}, "seed": 1}
        config |= {"src_vocab": work / "vocabulary.ar", "tgt_vocab": work / "vocabulary.en"}
        return self._run("eole_train", config | {"model": model, "training": training})

    def translate(self, step, every, source, output):
        config = {"model_path": self.folder / f"step_{step}", "src": source, "output": output, **self.device}
        config |= {"beam_size": 5, "batch_size": SEARCH_BATCH, "batch_type": "sents", "max_length": 100}
        return self._run("eole_translate", config | {"self_attn_backend": "pytorch"})


def fresh(peer, options, name):
    shutil.rmtree(options.work / name, ignore_errors=True)
    return peer(options, options.work / name)


def throughput(steps):
    """The first fifth of the steps warm up."""
    tokens, seconds = np.sum(steps[len(steps) // 5 :], axis=0)
    return {"tokens_per_second": round(tokens / seconds), "tokens_a_step": round(np.mean(steps, axis=0)[0])}


def peer_training(options, peer):
    return throughput(fresh(peer, options, "timed").train(options.steps, options.steps, SETTINGS.dropout, 0.001))


def our_training(options, text):
    spec, pairs, steps = ModelSpec(SETTINGS, *text.sides, None, {}), text.pairs.numbered(text.sides[1]), []
    model, clock = build_model(spec), clock_for(options)
    model.initialize(torch.Generator())
    trainer = TranslatorTrainer(spec, model.to(options.device), pairs)
    batches = epoch_batches(pairs, 0, SETTINGS.batch_tokens, 1, 0)
    with computing(options.threads), trainer.learner.optimizer.keeping_rows_current():
        for step in range(options.steps):
            started, batch = clock(), pairs.take(batches[step % len(batches)])
            float(trainer.step(batch))
            steps.append((batch.predictions, clock() - started))
    return throughput(steps)


def clock_for(options):
    return time.process_time if options.threads == 1 and options.device == "cpu" else time.perf_counter


def searched(text, calls, output):
    speed = round(len(text.raw["test"].source) / calls[:, 1].sum(), 1)
    return {"test_bleu": text.bleu("test", output), "sentences_per_second": speed}


def peer_quality(options, text, peer, dropout, rate):
    tool, output = fresh(peer, options, f"{peer.__name__}-{GRID.index((dropout, rate))}"), options.work / "output.en"
    every = options.peer_steps // options.checkpoints
    seconds = np.cumsum(tool.train(options.peer_steps, every, dropout, rate)[:, 1])
    curve = {}
    for step in range(every, options.peer_steps + 1, every):
        tool.translate(step, every, options.work / "dev.ar", output)
        curve[step] = text.bleu("dev", output)
    best, test = max(curve, key=curve.get), options.work / "test.ar"
    result = {
        "dev_bleu": list(curve.values()),
        "seconds_to_best": round(seconds[best - 1]),
        "seconds": round(seconds[-1]),
    }
    result |= searched(text, tool.translate(best, every, test, output), output)
    if peer is Eole:
        command = "ctranslate2_translate", tool.folder / f"step_{best}", test, output, SEARCH_BATCH, options.device
        result["ctranslate2"] = searched(text, run_peer(options, *command), output)
    return result


def our_quality(options, text):
    folder, where = options.work / "morphemb", {"device": options.device, "threads": options.threads}
    translator = nmt.train(
        text.raw["train"], text.raw["dev"], folder, resume=True, epochs=options.epochs, **where, **SAME
    )
    epochs, clock = list(map(json.loads, read_strings(folder / METRICS))), clock_for(options)
    started, output = clock(), translator.translate(text.raw["test"].source)
    speed = round(len(output) / (clock() - started), 1)
    return {
        "dev_bleu": [round(epoch["dev_bleu"], 2) for epoch in epochs],
        "seconds": round(sum(epoch["train_seconds"] for epoch in epochs)),
        "test_bleu": round(Bleu().scorer([text.raw["test"].target]).corpus_score(output), 2),
        "sentences_per_second": speed,
    }


def main():
    parser = arguments(__doc__, "Sockeye, eole and CTranslate2")
    parser.add_argument("--corpus", default="tatoeba")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--steps", type=int, default=50, help="the timed steps; on a GPU, give 2,000")
    parser.add_argument("--epochs", type=int, default=SETTINGS.epochs, help="our training")
    parser.add_argument("--peer-steps", type=int, default=12_000, help="a peer's training")
    parser.add_argument("--checkpoints", type=int, default=20)
    options = parser.parse_args()
    use_huge_pages()
    options.work = options.work.resolve() / f"translation-transformers-{options.corpus}"
    options.work.mkdir(parents=True, exist_ok=True)
    text, peers = Text(options), {"sockeye": Sockeye, "eole": Eole}
    cells = {"training, morphemb": partial(our_training, options, text)}
    cells |= {f"training, {name}": partial(peer_training, options, peer) for name, peer in peers.items()}
    cells["quality, morphemb"] = partial(our_quality, options, text)
    for (name, peer), (dropout, rate) in product(peers.items(), GRID):
        cells[f"quality, {name}, dropout {dropout}, rate {rate}"] = partial(
            peer_quality, options, text, peer, dropout, rate
        )
    Results(f"translation_transformers_{options.corpus}_{options.device}", options.resume, options.only).measure(cells)


if __name__ == "__main__":
    main()
