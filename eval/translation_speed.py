"""Training and decoding speed beside OpenNMT-py, with the same model, vocabularies, sentences and threads.

Training reads batches from evenly spaced places in parallel/mixed sorted by length, and its longest, with the whole
corpus's vocabularies. In decoding, both tools have the weights of morphemb's tatoeba model. Start-up is left out.
"""

import json
import shutil
import sys
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import torch
from harness import MORPHEMB, Results, run
from translation_peer import arguments, peer_checkpoint, run_json, run_peer, write_config, write_sentences
from translation_text import files, lines

import nmt
from morphemb.cli.nmt import use_huge_pages
from morphemb.metrics.bleu import Bleu
from morphemb.runtime.storage import read_strings, write_strings
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.vectors import Vectors
from nmt.data.vocabulary import Side, UnitVocabulary
from nmt.folder import ModelSpec, read_spec, write_spec
from nmt.models.embeddings.pretrained import coverage, fill_table, for_translation
from nmt.models.embeddings.source import RowTable
from nmt.training.text import Pairs, learn_sides, tokenize
from nmt.training.trainer import TranslatorTrainer
from nmt.weights import build_model

SOURCE, TARGET = Pipeline("ar"), Pipeline("en")
SMALL = replace(nmt.PRESETS["small"], vocabulary_size=nmt.PRESETS["paper"].vocabulary_size)
# The peer's default, and a larger one; it is credited with the faster.
PEER_BATCH_SIZES = (30, 120)


def time_training(folder, precision):
    """Runs in a process of its own, so that its peak memory is its own."""
    spec = read_spec(folder)
    spec = replace(spec, settings=replace(spec.settings, precision=precision))
    pairs = Pairs(*([line.split() for line in read_strings(folder / f"train.{lang}")] for lang in ("ar", "en")))
    model = build_model(spec)
    model.initialize(torch.Generator())
    trainer = TranslatorTrainer(spec, model, pairs.numbered(spec.target))
    batches, steps = np.arange(len(pairs)).reshape(-1, spec.settings.batch_size), []
    # On one thread, the time that other jobs take is not counted, as for the peer.
    clock = time.process_time if torch.get_num_threads() == 1 else time.perf_counter
    with trainer.learner.optimizer.keeping_rows_current():
        for batch in np.random.default_rng(0).permutation(batches):
            started = clock()
            trainer.step(taken := trainer.pairs.take(batch))
            steps.append((taken.predictions, clock() - started))
    return {"steps": steps, "products": trainer.arithmetic()}


@cache
def mixed_pairs(data):
    sources, targets = lines(data, "mixed", "train")
    return Pairs(tokenize(sources, SOURCE), tokenize(targets, TARGET))


def training(options, settings, batches):
    pairs = mixed_pairs(options.data).within(settings.max_length)
    sides = learn_sides(pairs, settings, SOURCE, TARGET)
    by_length = np.lexsort(pairs.lengths()[::-1])
    starts = ((np.arange(batches) + 0.5) / batches * len(pairs)).astype(int)
    # The longest batch sets an epoch's peak memory. It is not typical, so it stays out of the throughput.
    starts = np.append(starts, len(pairs) - settings.batch_size)
    rows = by_length[starts[:, None] + np.arange(settings.batch_size)].ravel()
    chosen = Pairs(*([side[row] for row in rows] for side in (pairs.sources, pairs.targets)))
    folder = options.work / "training"
    shutil.rmtree(folder, ignore_errors=True)
    runs = {
        "opennmt": run_peer(options, "train", write_config(folder, settings, sides, chosen, len(starts), save=False))
    }
    del runs["opennmt"]["losses"]
    write_spec(folder, ModelSpec(settings, *sides, None, {}))
    for precision in ("float32", "mixed"):
        runs[precision] = run_json(sys.executable, __file__, "child", folder, precision, threads=options.threads)
    for result in runs.values():
        tokens, seconds = np.sum(sorted(result.pop("steps"))[:-1], axis=0)
        result |= {"tokens": int(tokens), "tokens_per_second": round(tokens / seconds)}
        result["speed_ratio"] = round(result["tokens_per_second"] / runs["opennmt"]["tokens_per_second"], 2)
        result["memory_ratio"] = round(result["peak_mb"] / runs["opennmt"]["peak_mb"], 2)
    return {"batches": batches, "vocabularies": [len(side.vocabulary.units) for side in sides], **runs}


def trained(options):
    """The `steady` preset, whose weights the peer can hold."""
    folder = options.work / "tatoeba"
    if not (folder.exists() and nmt.describe_translator(folder)["finished"]):
        text = [files(options.data, "tatoeba", part) for part in ("train", "dev")]
        nmt.train(*text, folder, preset="steady", epochs=10, threads=options.threads, resume=True, progress=True)
    return folder


def decoding(options, corpus, sentences):
    translator, folder = nmt.Translator.load(trained(options), "cpu", options.threads), options.work / "decoding"
    sources, references = (side[:sentences] for side in lines(options.data, corpus, "test"))
    tokens, scorer = tokenize(sources, SOURCE), Bleu().scorer([references])
    checkpoint = peer_checkpoint(options, folder, translator.spec, translator.model)
    write_sentences(folder / "input.ar", tokens)

    command = "translate", checkpoint, folder / "input.ar", folder / "output.en"
    by_size = {size: round(run_peer(options, *command, size)["seconds"], 2) for size in PEER_BATCH_SIZES}
    seconds = {"opennmt": min(by_size.values())}
    outputs = {"opennmt": [line.split() for line in read_strings(folder / "output.en")]}
    for name in ("exact", "default"):
        started = time.perf_counter()
        found = translator.translate_tokens(
            tokens, nmt.Search(exact=name == "exact", keep_unknown=True, allow_loops=True, split_at=1000)
        )
        seconds[name], outputs[name] = time.perf_counter() - started, [best[0][0] for best in found]
    result = {"sentences": len(tokens), "opennmt_seconds_by_batch_size": by_size}
    for name, output in outputs.items():
        result[name] = {
            "sentences_per_second": round(len(tokens) / seconds[name], 1),
            "speed_ratio": round(seconds["opennmt"] / seconds[name], 1),
            "bleu": round(scorer.corpus_score([TARGET.detokenize(sentence) for sentence in output]), 2),
            "same_as_exact": sum(first == second for first, second in zip(output, outputs["exact"], strict=True)),
        }
    return result


def loading_vectors(options, count=200_000, dim=300):
    """All that training does with vectors, for a vocabulary that uses every one."""
    words, folder = [f"كلمة{index}" for index in range(count)], options.work / "loading"
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "copy").mkdir(parents=True)
    matrix = np.random.default_rng(0).standard_normal((count, dim), np.float32)
    Vectors(words, np.ones(count), matrix, pipeline=SOURCE, model="word2vec", settings={}).save(folder / "vectors")
    vocabulary, table = UnitVocabulary(words[::-1]), RowTable(count + 2, dim, frozen=False)
    table.weight.detach().zero_()
    started = time.perf_counter()
    vectors = Vectors.load(folder / "vectors")
    side = Side(vectors.pipeline, vocabulary)
    coverage(vocabulary.units, [words], vectors, side)
    fill_table(table, side, vectors)
    for_translation(vectors, compose=False).write(folder / "copy")
    return {"vectors": count, "seconds": round(time.perf_counter() - started, 2)}


def one_sentence(options):
    """The whole command, beside the import of torch alone."""
    folder, text = trained(options), options.work / "sentence.ar"
    write_strings(text, ["أين المفاتيح؟"])
    commands = {
        "command": [*MORPHEMB, "nmt", "translate", folder, text],
        "torch": [sys.executable, "-c", "import torch"],
    }
    result = {f"{name}_seconds": round(min(run(line).seconds for _ in range(3)), 2) for name, line in commands.items()}
    translator, sources = nmt.Translator.load(folder, "cpu", options.threads), lines(options.data, "tatoeba", "test")[0]
    translator.translate(sources[-20:])
    started = time.perf_counter()
    for line in sources[::10]:
        translator.translate(line)
    return {**result, "loaded_milliseconds": round(1000 * (time.perf_counter() - started) / len(sources[::10]), 1)}


def main():
    options = arguments(__doc__).parse_args()
    use_huge_pages()
    options.work = options.work.resolve() / "translation-speed"
    options.work.mkdir(parents=True, exist_ok=True)
    cells = {
        "training, hidden 256": lambda: training(options, SMALL, batches=8),
        "training, hidden 1024": lambda: training(options, nmt.PRESETS["paper"], batches=4),
        "decoding, tatoeba": lambda: decoding(options, "tatoeba", None),
        "decoding, mixed": lambda: decoding(options, "mixed", 240),
        "loading vectors": lambda: loading_vectors(options),
        "one sentence": lambda: one_sentence(options),
    }
    results = Results("translation_speed", options.resume, options.only)
    results.measure(cells)


if __name__ == "__main__":
    if sys.argv[1:2] == ["child"]:
        print(json.dumps(time_training(Path(sys.argv[2]), sys.argv[3])))
    else:
        main()
