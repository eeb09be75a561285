"""BLEU on parallel/tatoeba: OpenNMT-py, morphemb with its settings (`--preset small`), and the default preset.

Models stay in --work, and a stopped run goes on from them.
"""

import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness import Results
from translation_peer import arguments, files, lines, peer_checkpoint, run_peer, write_config, write_sentences

import nmt
from morphemb.metrics.bleu import Bleu, compare_systems
from morphemb.storage import read_strings, write_strings
from morphemb.text.pipeline import Pipeline
from nmt.data import Pairs, learn_sides, tokenize
from nmt.devices import computing
from nmt.folder import Design
from nmt.trainer import Trainer
from nmt.weights import build_network

CORPUS = "tatoeba"
SEEDS = {"opennmt": [1], "random": [1, 2, 3], "float32": [2], "fasttext": [1], "default": [1]}
SOURCE, TARGET = Pipeline("ar"), Pipeline("en")


def score(options, name, part, translations):
    write_strings(options.work / f"{name}.{part}.en", translations)
    return round(Bleu().scorer([lines(options.data, CORPUS, part)[1]]).corpus_score(translations), 2)


def opennmt(options):
    settings, folder = nmt.PRESETS["small"], options.work / CORPUS
    sources, targets = lines(options.data, CORPUS, "train")
    pairs = Pairs(tokenize(sources, SOURCE), tokenize(targets, TARGET))
    steps = settings.epochs * -(-len(pairs) // settings.batch_size)
    checkpoint = folder / f"opennmt_step_{steps}.pt"
    if not checkpoint.exists():
        sides = learn_sides(pairs, settings, SOURCE, TARGET)
        run_peer(options, "train", write_config(folder, settings, sides, pairs, steps, save=True))
    result = {}
    for part in ("dev", "test"):
        write_sentences(folder / "input.ar", tokenize(lines(options.data, CORPUS, part)[0], SOURCE))
        run_peer(options, "translate", checkpoint, folder / "input.ar", folder / "output.en", 30)
        translations = [TARGET.detokenize(line.split()) for line in read_strings(folder / "output.en")]
        result[f"{part}_bleu"] = score(options, "opennmt-1", part, translations)
    return result


def morphemb(options, name, **settings):
    folder, text = options.work / name, [files(options.data, CORPUS, part) for part in ("train", "dev")]
    translator = nmt.train(*text, folder, threads=options.threads, resume=True, progress=True, **settings)
    described = nmt.describe_translator(folder)
    result = {"best_epoch": described["best"]["epoch"], **described["inputs"]["coverage"]}
    for part in ("dev", "test"):
        sources = lines(options.data, CORPUS, part)[0]
        result[f"{part}_bleu"] = score(options, name, part, translator.translate(sources))
        result[f"{part}_bleu_exact"] = score(options, f"{name}-exact", part, translator.translate(sources, exact=True))
    return result


def same_steps(options, preset, steps=30):
    """Both tools start from the same weights and repeat one batch without dropout, so their losses must agree."""
    settings = replace(nmt.PRESETS[preset], hidden=64, dropout=0, embedding_dropout=0, precision="float32")
    sources, targets = (side[:1000] for side in lines(options.data, CORPUS, "train"))
    # The peer leaves a repeated source out of a batch.
    distinct = {
        tuple(source): target
        for source, target in zip(tokenize(sources, SOURCE), tokenize(targets, TARGET), strict=True)
    }
    pairs = Pairs(*map(list, zip(*list(distinct.items())[: settings.batch_size], strict=True)))
    sides, folder = learn_sides(pairs, settings, SOURCE, TARGET), options.work / "steps"
    design = Design(settings, *sides, None, {})
    network = build_network(design)
    network.initialize()
    start = "-train_from", peer_checkpoint(options, folder, design, network), "-reset_optim", "all"
    theirs = run_peer(options, "train", write_config(folder, settings, sides, pairs, steps, False), *start)["losses"]
    trainer = Trainer(design, network)
    with computing(options.threads), trainer.optimizer.keeping_rows_current():
        ours = [float(trainer.step(pairs.sources, pairs.targets)) for _ in range(steps)]
    difference = max(abs(first / second - 1) for first, second in zip(ours, theirs, strict=True))
    return {"steps": steps, "first_loss": ours[0], "last_loss": ours[-1], "largest_relative_difference": difference}


def comparison(options, *names):
    systems = {name: [read_strings(options.work / f"{name}-{seed}.test.en") for seed in SEEDS[name]] for name in names}
    compared = compare_systems([lines(options.data, CORPUS, "test")[1]], systems)
    keys = "name", "bleu", "bleu_deviation", "chrf", "p_value"
    return [{key: getattr(system, key) for key in keys} for system in compared.systems]


def main():
    parser = arguments(__doc__)
    parser.add_argument("--vectors", type=Path, required=True, help="fastText vectors of mono/ and the training source")
    options = parser.parse_args()
    options.work = options.work.resolve() / "translation-quality"
    if not options.resume:
        shutil.rmtree(options.work, ignore_errors=True)
    options.work.mkdir(parents=True, exist_ok=True)
    cells = {
        "steps, small": lambda: same_steps(options, "small"),
        "steps, paper": lambda: same_steps(options, "paper"),
        "opennmt": lambda: opennmt(options),
    }
    systems = {
        "random": {"preset": "small"},
        "float32": {"preset": "small", "precision": "float32"},
        "fasttext": {"preset": "small", "embeddings": options.vectors},
        "default": {"preset": "default"},
    }
    for system, settings in systems.items():
        for seed in SEEDS[system]:
            cells[f"{system}-{seed}"] = partial(morphemb, options, f"{system}-{seed}", seed=seed, **settings)
    cells["against opennmt"] = lambda: comparison(options, "opennmt", "random", "default")
    cells["against random"] = lambda: comparison(options, "random", "fasttext", "default")
    results = Results("translation_quality", options.resume)
    for name, measure in cells.items():
        if name.startswith(options.only):
            results.cell(name, measure)


if __name__ == "__main__":
    main()
