"""morphemb's Transformer beside those of Sockeye 3.1 and eole, on parallel/tatoeba in BPE units.

"training" cells time the same network in each tool. "search" cells give every tool, and CTranslate2, the same weights.
"trial" cells are short runs of eole, which is the faster peer, and "tuned peer" is the long run that they led to.
The peers' environment (docs/measurements.md has the commands) is named by --peer-python.
"""

import json
import shutil
import time
from dataclasses import replace
from functools import cache, partial
from itertools import chain, product
from types import SimpleNamespace

import numpy as np
import torch
from harness import Results
from safetensors.torch import load_file, save_file
from translation_peer import arguments, run_json, write_sentences
from translation_text import lines, scores
from translation_transformer_weights import eole_weights, fill, sockeye_weights

import nmt
from morphemb.cli.nmt import use_huge_pages
from morphemb.runtime.storage import read_strings, write_strings
from morphemb.text.pipeline import Pipeline
from nmt.data.batches import epoch_batches
from nmt.data.sampling import drop_merges, piece_halves
from nmt.devices import computing, mode_for
from nmt.folder import ModelSpec
from nmt.settings import choose_settings
from nmt.training.text import Pairs, learn_sides, tokenize, usable_pairs
from nmt.training.trainer import TranslatorTrainer
from nmt.weights import build_model

PIPELINES = Pipeline("ar"), Pipeline("en")
# Our Transformer, without what the peers have no counterpart of.
SAME = {"architecture": "transformer", "source_units": "bpe", "source_dim": 256, "lexical_shortcut": False}
SAME |= {"target_units": "bpe", "bpe_merges": 0, "word_dropout": 0.0}
SETTINGS = choose_settings("small", SAME)
PEER_BATCH_SIZES = 32, 128
# Each run of eole changes these. A `deviation` of 0 starts the weights as Xavier, which is eole's recipe.
TRIAL = {"steps": 700, "hidden": 128, "layers": 2, "feed_forward": 4, "dropout": 0.1, "weight_decay": 0.05}
TRIAL |= {"lr": 0.003, "warmup": 150, "bpe_dropout": 0.0, "deviation": 0.04, "rotary": True}
TUNED = {"steps": 10_500, "hidden": 192, "feed_forward": 3, "dropout": 0.2, "weight_decay": 0.1, "lr": 0.0015}
TUNED |= {"warmup": 400, "bpe_dropout": 0.1, "deviation": 0.03}
RUNS = {"trial 1": {"deviation": 0, "rotary": False}, "trial 2": {}, "trial 3": {"lr": 0.006}, "tuned peer": TUNED}
SAMPLED_EPOCHS = 20


class Text:
    """The corpus in BPE units, as files for the peers and as pairs for us."""

    def __init__(self, data, folder):
        self.folder = folder
        self.folder.mkdir(parents=True, exist_ok=True)
        self.raw = {part: lines(data, "tatoeba", part) for part in ("train", "dev", "test")}
        tokens = {part: Pairs(*map(tokenize, sides, PIPELINES)) for part, sides in self.raw.items()}
        self.sides = learn_sides(tokens["train"], SETTINGS, *PIPELINES)
        self.pairs = usable_pairs(tokens["train"], *self.sides, SETTINGS.max_length, "training")
        for lang, side in zip(("ar", "en"), self.sides, strict=True):
            write_strings(self.folder / f"vocabulary.{lang}", side.vocabulary.units)
        for part in ("dev", "test"):
            write_sentences(self.folder / f"{part}.ar", self.sides[0].units(tokens[part].sources))
        write_sentences(self.folder / "dev.en", self.sides[1].units(tokens["dev"].targets))

    def write_training(self, bpe_dropout):
        """With BPE dropout, the files hold many epochs, each split in its own way."""
        random, sentences = np.random.default_rng(0), (self.pairs.sources, self.pairs.targets)
        for lang, side, own in zip(("ar", "en"), self.sides, sentences, strict=True):
            if bpe_dropout:
                pairs, halves = Pairs(own, own).numbered(side), piece_halves(side.vocabulary)
                spellings = np.array(list(map(side.vocabulary.spelling, range(len(halves)))), object)
                epochs = [drop_merges(pairs, halves, bpe_dropout, random).targets for _ in range(SAMPLED_EPOCHS)]
                own = chain.from_iterable(np.split(spellings[each.values], each.offsets[1:-1]) for each in epochs)
            write_sentences(self.folder / f"train.{lang}", own)

    def scores(self, part, output):
        found = [PIPELINES[1].detokenize(self.sides[1].tokens(line.split())) for line in read_strings(output)]
        return scores(SimpleNamespace(translate=lambda _: found), self.raw[part])


@cache
def text_in(data, work):
    return Text(data, work / "text")


class Peer:
    """One model of a peer's. `train` and `translate` return each call's tokens and seconds."""

    def __init__(self, options, name, settings):
        self.options, self.settings, self.text = options, settings, text_in(options.data, options.work)
        self.text.write_training(settings.bpe_dropout)
        self.folder, self.output = options.work / name, options.work / f"{name}.output"

    def run(self, *args):
        python, threads = self.options.peer_python, self.options.threads
        return np.array(run_json(python, "translation_transformer_peers.py", *args, threads=threads)["calls"])


class Sockeye(Peer):
    name = "Sockeye"

    def _run(self, action, values):
        values |= {"quiet": True} | ({} if self.options.device == "cuda" else {"use-cpu": True})
        flags = ([f"--{name}"] if value is True else [f"--{name}", value] for name, value in values.items())
        return self.run(action, *chain.from_iterable(flags))

    def train(self, steps, precision):
        """Its mixed precision is for GPUs only."""
        shutil.rmtree(self.folder, ignore_errors=True)
        text, settings = self.text.folder, self.settings
        values = {"source": text / "train.ar", "target": text / "train.en", "output": self.folder}
        # Its own vocabularies would put units of equal counts in another order than ours.
        for name, side in zip(("source", "target"), self.text.sides, strict=True):
            units, path = ["<pad>", "<unk>", "<s>", "</s>", *side.vocabulary.units], text / f"{name}.json"
            path.write_text(json.dumps({unit: number for number, unit in enumerate(units)}))
            values[f"{name}-vocab"] = path
        values |= {"validation-source": text / "dev.ar", "validation-target": text / "dev.en", "decode-and-evaluate": 0}
        values |= {"num-layers": f"{settings.layers}:{settings.decoder_layers or settings.layers}"}
        values |= {"transformer-model-size": settings.hidden, "transformer-attention-heads": settings.heads}
        values |= {"transformer-feed-forward-num-hidden": settings.feed_forward * settings.hidden}
        values |= {"embed-dropout": settings.dropout, "transformer-dropout-prepost": settings.dropout}
        values |= {"transformer-dropout-attention": 0, "transformer-dropout-act": 0, "weight-tying-type": "trg_softmax"}
        values |= {"batch-type": "word", "batch-size": settings.batch_tokens, "bucket-width": 2}
        values |= {"initial-learning-rate": settings.lr, "learning-rate-warmup": settings.warmup}
        values |= {"learning-rate-scheduler-type": "linear-decay", "max-updates": steps, "checkpoint-interval": steps}
        values |= {"max-seq-len": settings.max_length} | ({"amp": True} if precision == "mixed" else {})
        return self._run("sockeye_train", values)

    def take_weights(self, model):
        path = (self.folder / "params.best").resolve()
        torch.save(fill(torch.load(path), sockeye_weights(model)), path)

    def translate(self, part, precision, batch_size):
        values = {"models": self.folder, "input": self.text.folder / f"{part}.ar", "output": self.output}
        values |= {"beam-size": 5, "batch-size": batch_size, "length-penalty-alpha": 1, "length-penalty-beta": 5}
        return self._run("sockeye_translate", values | {"dtype": precision})


class Eole(Peer):
    name = "eole"

    def _run(self, action, *configs):
        paths = [self.folder.with_suffix(f".{index}.yaml") for index in range(len(configs))]
        for path, config in zip(paths, configs, strict=True):
            path.write_text(json.dumps(config, default=str))
        return self.run(action, *paths)

    def _arithmetic(self, precision):
        dtype = "fp32" if precision == "float32" else "bf16"
        gpus = [0] if self.options.device == "cuda" else []
        return {"compute_dtype": dtype, "gpu_ranks": gpus, "self_attn_backend": "pytorch"}

    def train(self, steps, precision, checkpoints=1, deviation=0, rotary=False):
        """In bfloat16, unlike mixed precision, it rounds the weights too."""
        shutil.rmtree(self.folder, ignore_errors=True)
        text, settings = self.text.folder, self.settings
        model = {"architecture": "transformer", "hidden_size": settings.hidden, "heads": settings.heads}
        model |= {"encoder": {"layers": settings.layers}}
        model |= {"decoder": {"layers": settings.decoder_layers or settings.layers}}
        model |= {"transformer_ff": settings.feed_forward * settings.hidden, "share_decoder_embeddings": True}
        model["embeddings"] = {"position_encoding_type": "SinusoidalInterleaved", "word_vec_size": settings.hidden}
        if rotary:
            model["embeddings"] |= {"position_encoding_type": "Rotary", "normalize": True}
            # Without a value here, eole cannot load the model again.
            model["rope_config"] = {"rotary_theta": 10_000}
        training = {"model_path": self.folder, "train_steps": steps, "save_checkpoint_steps": steps // checkpoints}
        training |= {"batch_type": "tokens", "batch_size": settings.batch_tokens, "normalization": "tokens"}
        training |= {"optim": "adamw", "adam_beta2": 0.98, "weight_decay": settings.weight_decay, "num_workers": 0}
        training |= {"learning_rate": settings.lr, "decay_method": "cosine", "warmup_steps": settings.warmup}
        training |= {"dropout": [settings.dropout], "attention_dropout": [0.0], "max_grad_norm": settings.clip}
        training |= {"param_init_method": "normal" if deviation else "xavier_uniform", "param_init": deviation}
        # A bucket of one epoch is sorted as a whole, which leaves the least padding.
        training |= {"bucket_size": len(self.text.pairs), "use_amp": precision != "bfloat16"}
        training |= {"label_smoothing": settings.label_smoothing, "log_attention_entropy": False}
        config = {"data": {"corpus_1": {"path_src": text / "train.ar", "path_tgt": text / "train.en"}}, "seed": 1}
        config |= {"src_vocab": text / "vocabulary.ar", "tgt_vocab": text / "vocabulary.en", "model": model}
        return self._run("eole_train", config | {"training": training | self._arithmetic(precision)})

    def take_weights(self, model):
        path = self.folder / "step_1" / "model.00.safetensors"
        save_file(fill({name: part.clone() for name, part in load_file(path).items()}, eole_weights(model)), path)

    def _search(self, part, precision, batch_size, step=1, penalty="wu"):
        """Wu's length penalty is ours too."""
        config = {"model_path": self.folder / f"step_{step}", "output": self.output, "length_penalty": penalty}
        config |= {"src": self.text.folder / f"{part}.ar", "beam_size": 5, "max_length": 100, "max_length_ratio": 0}
        return config | {"batch_size": batch_size, "batch_type": "sents"} | self._arithmetic(precision)

    def translate(self, part, precision, batch_size):
        return self._run("eole_translate", self._search(part, precision, batch_size))

    def scores(self, part, choices):
        """For each checkpoint's step and length penalty."""
        outputs = [self.folder / f"{part}-{step}-{penalty}.output" for step, penalty in choices]
        configs = (self._search(part, "float32", 64, *choice) for choice in choices)
        self._run("eole_translate", *(each | {"output": path} for each, path in zip(configs, outputs, strict=True)))
        return [self.text.scores(part, output) for output in outputs]


def throughput(steps):
    """The first fifth of the steps warm up."""
    tokens, seconds = np.sum(steps[len(steps) // 5 :], axis=0)
    return {"tokens_per_second": round(tokens / seconds), "tokens_a_step": round(np.mean(steps, axis=0)[0])}


def peer_training(options, kind, precision):
    # eole counts padding, so it needs a larger batch to learn from as many tokens a step.
    settings = replace(SETTINGS, batch_tokens=round(SETTINGS.batch_tokens * (1.15 if kind is Eole else 1)))
    return throughput(kind(options, "timed", settings).train(timed_steps(options, precision), precision))


def timed_steps(options, precision):
    return options.steps // 2 if precision == "float32" else options.steps


def our_training(options, precision):
    text, clock, steps = text_in(options.data, options.work), clock_for(options), []
    spec = ModelSpec(replace(SETTINGS, precision=precision), *text.sides, None, {})
    model, pairs = build_model(spec), text.pairs.numbered(text.sides[1])
    model.initialize(torch.Generator())
    trainer = TranslatorTrainer(spec, model.to(options.device), pairs)
    batches = epoch_batches(pairs, 0, SETTINGS.batch_tokens, 1, 0)
    with computing(options.threads), trainer.learner.optimizer.keeping_rows_current():
        for step in range(timed_steps(options, precision)):
            started, batch = clock(), pairs.take(batches[step % len(batches)])
            float(trainer.step(batch))
            steps.append((batch.predictions, clock() - started))
    return throughput(steps)


def has_bfloat16(options):
    return mode_for(torch.device(options.device), "mixed").dtype == torch.bfloat16


def clock_for(options):
    return time.process_time if options.threads == 1 and options.device == "cpu" else time.perf_counter


def trained(options):
    folder = options.work / "morphemb"
    if not (folder.exists() and nmt.describe_translator(folder)["finished"]):
        text = [lines(options.data, "tatoeba", part) for part in ("train", "dev")]
        nmt.train(*text, folder, preset="small", epochs=5, resume=True, threads=options.threads, **SAME)
    return nmt.Translator.load(folder, options.device, options.threads)


def searched(text, seconds, output):
    return {
        "sentences_per_second": round(len(text.raw["dev"].source) / seconds, 1),
        "bleu": text.scores("dev", output)["bleu"],
    }


def our_search(options, exact):
    text, clock, translator = text_in(options.data, options.work), clock_for(options), trained(options)
    tokens, output = tokenize(text.raw["dev"].source, PIPELINES[0]), options.work / "morphemb.output"
    seconds = np.inf
    # As many tries as a peer has.
    for _ in PEER_BATCH_SIZES:
        started = clock()
        found = translator.translate_tokens(tokens, nmt.Search(exact=exact, allow_loops=True, split_at=1000))
        seconds = min(seconds, clock() - started)
    write_sentences(output, text.sides[1].units([best[0][0] for best in found]))
    return searched(text, seconds, output)


def with_our_weights(options, kind):
    """One step of training gives the peer's checkpoint its shape."""
    peer = kind(options, f"search-{kind.name}", SETTINGS)
    if not peer.folder.exists():
        peer.train(1, "float32")
        with torch.no_grad():
            peer.take_weights(trained(options).model.cpu())
    return peer


def peer_search(options, kind, precision):
    """The peer is credited with the faster of two batch sizes."""
    peer = with_our_weights(options, kind)
    seconds = min(peer.translate("dev", precision, size)[:, 1].sum() for size in PEER_BATCH_SIZES)
    return searched(peer.text, seconds, peer.output)


def ctranslate2_search(options):
    peer = with_our_weights(options, Eole)
    command = "ctranslate2_translate", peer.folder / "step_1", peer.text.folder / "dev.ar", peer.output, options.device
    return searched(peer.text, min(peer.run(*command, size)[0, 1] for size in PEER_BATCH_SIZES), peer.output)


def eole_run(options, name, checkpoints=1):
    """In eole's fastest precision. `seconds` counts training steps alone. Dev chooses how the test is translated."""
    recipe = TRIAL | RUNS[name]
    changes = dict(recipe)
    steps, deviation, rotary = (changes.pop(key) for key in ("steps", "deviation", "rotary"))
    peer = Eole(options, name.replace(" ", "-"), replace(SETTINGS, **changes))
    precision = "bfloat16" if has_bfloat16(options) else "float32"
    tokens, seconds = np.cumsum(peer.train(steps, precision, checkpoints, deviation, rotary), axis=0).T
    saved = range(steps // checkpoints, steps + 1, steps // checkpoints)
    result = {"recipe": recipe, "tokens": int(tokens[-1]), "seconds": [round(seconds[step - 1]) for step in saved]}
    result["dev_bleu"] = [each["bleu"] for each in peer.scores("dev", [(step, "avg") for step in saved])]
    if checkpoints > 1:
        step, by_penalty = saved[np.argmax(result["dev_bleu"])], {"avg": max(result["dev_bleu"])}
        others = peer.scores("dev", [(step, "wu"), (step, "none")])
        by_penalty |= {"wu": others[0]["bleu"], "none": others[1]["bleu"]}
        result["dev_bleu_by_length_penalty"] = by_penalty
        result["test"] = peer.scores("test", [(step, max(by_penalty, key=by_penalty.get))])[0]
    return result


def main():
    parser = arguments(__doc__, "Sockeye, eole and CTranslate2")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--steps", type=int, default=100, help="timed steps, and half as many in float32")
    options = parser.parse_args()
    use_huge_pages()
    options.work = options.work.resolve() / "translation-transformers"
    cells = {f"training, morphemb, {each}": partial(our_training, options, each) for each in ("float32", "mixed")}
    for kind, precision in (Sockeye, "float32"), (Eole, "float32"), (Eole, "mixed"), (Eole, "bfloat16"):
        cells[f"training, {kind.name}, {precision}"] = partial(peer_training, options, kind, precision)
    cells |= {
        f"search, morphemb, {each}": partial(our_search, options, each == "exact") for each in ("exact", "default")
    }
    halves = ["bfloat16"] * has_bfloat16(options)
    # eole 0.6.4 stops with an error of its own when it is asked for int8.
    for kind, precision in [*product((Sockeye, Eole), ("float32", *halves)), (Sockeye, "int8")]:
        cells[f"search, {kind.name}, {precision}"] = partial(peer_search, options, kind, precision)
    cells["search, CTranslate2, int8"] = partial(ctranslate2_search, options)
    cells |= {name: partial(eole_run, options, name, 1 if name.startswith("trial") else 10) for name in RUNS}
    name = "translation_transformers" + ("_cuda" if options.device == "cuda" else "")
    Results(name, options.resume, options.only).measure(cells)


if __name__ == "__main__":
    main()
