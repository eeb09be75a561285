"""Gives OpenNMT-py 3.5.1 the same text, vocabularies, settings or weights as morphemb's translator.

Its environment (docs/measurements.md has the commands) is named by --peer-python.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from harness import HERE, argument_parser, run

from morphemb.runtime.storage import write_strings
from nmt.data.vocabulary import END, RESERVED, UNKNOWN
from nmt.training.text import Pairs


def arguments(description, peers="OpenNMT-py 3.5.1"):
    parser = argument_parser(description)
    parser.add_argument("--peer-python", type=Path, required=True, help=f"a Python that has {peers}")
    parser.add_argument("--threads", type=int, default=2)
    return parser


def run_json(python, script, *args, threads):
    """Both tools get the same threads and huge pages. Returns what the script prints, and its peak memory."""
    env = {"OMP_NUM_THREADS": str(threads), "MKL_NUM_THREADS": str(threads), "THP_MEM_ALLOC_ENABLE": "1"}
    result = run([python, HERE / script, *args], env)
    return {**json.loads(result.stdout.splitlines()[-1]), "peak_mb": round(result.peak_mb)}


def run_peer(options, *args):
    return run_json(options.peer_python, "translation_opennmt.py", *args, threads=options.threads)


def write_sentences(path, sentences):
    write_strings(path, map(" ".join, sentences))


def write_config(folder, settings, sides, pairs, steps, save):
    """A run over `pairs` for so many steps. With `save`, it leaves folder/opennmt_step_STEPS.pt."""
    folder.mkdir(parents=True, exist_ok=True)
    for lang, side, sentences in zip(("ar", "en"), sides, (pairs.sources, pairs.targets), strict=True):
        write_sentences(folder / f"train.{lang}", sentences)
        write_strings(folder / f"vocabulary.{lang}", side.vocabulary.units)
    config = {
        "data": {"corpus_1": {"path_src": f"{folder}/train.ar", "path_tgt": f"{folder}/train.en"}},
        **{"src_vocab": f"{folder}/vocabulary.ar", "tgt_vocab": f"{folder}/vocabulary.en"},
        **{"src_vocab_size": 10**7, "tgt_vocab_size": 10**7},
        **{"encoder_type": "brnn", "decoder_type": "rnn", "rnn_type": "LSTM", "layers": settings.layers},
        **{"src_word_vec_size": settings.source_dim, "tgt_word_vec_size": settings.target_dim},
        **{"hidden_size": settings.hidden, "dropout": [settings.dropout], "max_grad_norm": settings.clip},
        **{"optim": settings.optimizer, "learning_rate": settings.lr, "start_decay_steps": 10**9},
        **{"batch_size": settings.batch_size, "batch_type": "sents", "normalization": "sents", "seed": settings.seed},
        # One bucket is one epoch, sorted as a whole, which leaves the least padding.
        **{"bucket_size": len(pairs), "num_workers": 0, "train_steps": steps, "valid_steps": 10**9},
        **{"save_model": f"{folder}/opennmt", "save_checkpoint_steps": steps, "keep_checkpoint": -1 if save else 0},
    }
    (folder / "opennmt.yaml").write_text(json.dumps(config))
    return folder / "opennmt.yaml"


def peer_checkpoint(options, folder, spec, model):
    """A checkpoint of the peer's that holds the model's weights. One step of training gives it its shape."""
    pair, settings = Pairs([["word"]], [["word"]]), replace(spec.settings, batch_size=1)
    run_peer(options, "train", write_config(folder, settings, (spec.source, spec.target), pair, 1, save=True))
    np.savez(folder / "weights.npz", **peer_weights(model))
    run_peer(options, "replace_weights", folder / "opennmt_step_1.pt", folder / "weights.npz")
    return folder / "opennmt_step_1.pt"


def peer_weights(model):
    """A model's weights under the peer's names, in its layout."""
    ours = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    hidden, scale = model.settings.hidden, model.settings.embedding_scale

    def rows(table):
        # Its first words are <unk>, padding, the start and the end.
        return table[[UNKNOWN, END, END, END, *range(RESERVED, len(table))]]

    def lstm(prefix, suffix, inputs, recurrent, biases):
        parts = {"weight_ih": inputs, "weight_hh": recurrent, "bias_ih": biases[0], "bias_hh": biases[1]}
        return {f"{prefix}.{name}{suffix}": np.roll(part, -part.shape[-1] // 4, -1).T for name, part in parts.items()}

    output = rows(ours["output.weight"].T)
    output[1:3, -1] = -1e4
    weights = {
        "encoder.embeddings.make_embedding.emb_luts.0.weight": rows(ours["source.table.weight"]) * scale,
        "decoder.embeddings.make_embedding.emb_luts.0.weight": rows(ours["target.weight"]) * scale,
        "decoder.attn.linear_in.weight": ours["decoder.key_weight"] * model.attention_scale,
        "decoder.attn.linear_out.weight": np.vstack([ours["decoder.value_weight"], ours["decoder.query_weight"]]).T,
        "generator.weight": output[:, :-1],
        "generator.bias": output[:, -1],
    }
    for layer, (both, biases) in enumerate(zip(ours["decoder.weights"], ours["decoder.biases"], strict=True)):
        inputs = both[:hidden] if layer else np.vstack([ours["decoder.word_weight"], both[:hidden]])
        weights |= lstm(f"decoder.rnn.layers.{layer}", "", inputs, both[hidden:], biases)
        for side, suffix in enumerate((f"_l{layer}", f"_l{layer}_reverse")):
            parts = (ours[f"encoder.{layer}.{name}"][side] for name in ("input_weight", "recurrent_weight", "biases"))
            weights |= lstm("encoder.rnn", suffix, *parts)
    return weights
