"""Learning on parallel/tatoeba beside OpenNMT-py with fastText vectors and the settings of `--preset small`.

The peer starts from the very weights that `small` starts from, and knows the vectors of the dev and test words, as
in the paper.
"""

from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import torch
from harness import Results
from translation_peer import arguments, peer_checkpoint, run_peer, write_config, write_sentences
from translation_text import lines

import morphemb
import nmt
from morphemb.cli.nmt import use_huge_pages
from morphemb.metrics.bleu import Bleu
from morphemb.runtime.storage import read_strings
from morphemb.text.pipeline import Pipeline
from nmt.data.vocabulary import RESERVED, UnitVocabulary
from nmt.devices import computing
from nmt.folder import ModelSpec
from nmt.models.embeddings.pretrained import fill_table
from nmt.training.text import Pairs, learn_sides, tokenize
from nmt.training.trainer import TranslatorTrainer
from nmt.weights import build_model

CORPUS = "tatoeba"
SOURCE, TARGET = Pipeline("ar"), Pipeline("en")


def starting_point(options, pairs, seed):
    """`small` before its first step, with rows added for the words that only the vectors know."""
    settings, vectors = replace(nmt.PRESETS["small"], seed=seed), morphemb.load(options.fasttext)
    spec = ModelSpec(settings, *learn_sides(pairs, settings, SOURCE, TARGET), None, {})
    model = build_model(spec)
    model.initialize(torch.Generator().manual_seed(settings.seed))
    later = (chain(*tokenize(lines(options.data, CORPUS, part)[0], SOURCE)) for part in ("dev", "test"))
    words = dict.fromkeys(chain(spec.source.vocabulary.units, filter(vectors.index.__contains__, chain(*later))))
    table = model.source.table.weight
    table.data = table.data[[*range(len(table)), *[0] * (RESERVED + len(words) - len(table))]]
    spec = replace(spec, source=replace(spec.source, vocabulary=UnitVocabulary(list(words))))
    fill_table(model.source.table, spec.source, vectors)
    return spec, model


def peer_bleu(options, part, checkpoints):
    sources, references = lines(options.data, CORPUS, part)
    write_sentences(options.work / "input.ar", tokenize(sources, SOURCE))
    run_peer(options, "translate_with_each", options.work / "input.ar", *checkpoints)
    scorer = Bleu().scorer([references])
    outputs = (read_strings(Path(f"{checkpoint}.output")) for checkpoint in checkpoints)
    return [round(scorer.corpus_score([TARGET.detokenize(line.split()) for line in text]), 2) for text in outputs]


def opennmt(options, seed):
    sources, targets = lines(options.data, CORPUS, "train")
    pairs = Pairs(tokenize(sources, SOURCE), tokenize(targets, TARGET))
    spec, model = starting_point(options, pairs, seed)
    settings, folder = spec.settings, options.work / f"opennmt-{seed}"
    epoch = -(-len(pairs) // settings.batch_size)
    ends = range(epoch, epoch * settings.epochs + 1, epoch)
    start = "-train_from", peer_checkpoint(options, folder, spec, model), "-reset_optim", "all"
    config = write_config(folder, settings, (spec.source, spec.target), pairs, ends[-1], save=True)
    steps = run_peer(options, "train_mixed", config, *start, "-save_checkpoint_steps", epoch)["steps"]
    checkpoints = [folder / f"opennmt_step_{end}.pt" for end in ends]
    curve = peer_bleu(options, "dev", checkpoints)
    best = curve.index(max(curve))
    return {
        "dev_bleu": curve,
        "best_epoch": best + 1,
        "seconds_to_best": round(sum(seconds for _, seconds in steps[: ends[best]])),
        "test_bleu": peer_bleu(options, "test", [checkpoints[best]])[0],
    }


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
    spec = ModelSpec(settings, *sides, None, {})
    model = build_model(spec)
    model.initialize(torch.Generator().manual_seed(settings.seed))
    start = "-train_from", peer_checkpoint(options, folder, spec, model), "-reset_optim", "all"
    theirs = run_peer(options, "train", write_config(folder, settings, sides, pairs, steps, False), *start)["losses"]
    trainer = TranslatorTrainer(spec, model, pairs.numbered(spec.target))
    with computing(options.threads), trainer.learner.optimizer.keeping_rows_current():
        ours = [float(trainer.step(trainer.pairs)) for _ in range(steps)]
    difference = max(abs(first / second - 1) for first, second in zip(ours, theirs, strict=True))
    return {"steps": steps, "first_loss": ours[0], "last_loss": ours[-1], "largest_relative_difference": difference}


def main():
    parser = arguments(__doc__)
    parser.add_argument("--fasttext", type=Path, help="vectors of mono/ and the training source")
    options = parser.parse_args()
    use_huge_pages()
    options.work = options.work.resolve() / "translation-quality"
    options.work.mkdir(parents=True, exist_ok=True)
    results = Results("translation_quality", options.resume, options.only)
    cells = {
        "steps, small": lambda: same_steps(options, "small"),
        "steps, paper": lambda: same_steps(options, "paper"),
        **{f"opennmt, seed {seed}": partial(opennmt, options, seed) for seed in (1, 2, 3)},
    }
    results.measure(cells)


if __name__ == "__main__":
    main()
