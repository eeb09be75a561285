"""Which architecture and which parts of the recipe pay for their time. Choose by the dev scores.

Time is the CPU time of one thread, so other jobs on the machine hardly change it.

    python eval/translation_recipe.py --data DIR --only default
    python eval/translation_recipe.py --data DIR --corpus mixed --seeds 1 --pairs 50000 --set hidden=512
"""

import json
import time
from functools import partial

from harness import Results, argument_parser
from translation_text import lines, scores

import morphemb
import nmt
from morphemb.cli.nmt import use_huge_pages
from morphemb.runtime.storage import read_strings
from nmt.folder import METRICS
from nmt.settings import ADAPTING, choose_settings

RECIPES = {
    "default": {},
    "no lexical prior": {"lexical_prior": 0.0},
    "no clitic split": {"source_pipeline": morphemb.Pipeline(scheme="D0")},
    "constant rate": {"decay": 1.0},
    "no BPE dropout": {"bpe_dropout": 0.0},
    "longer": {"epochs": 30, "decay_from": 20, "weight_decay": 0.1, "word_dropout": 0.15},
    "both directions": {"both_directions": True},
    "bilingual vectors": {"bilingual": True},
    "Transformer": {"architecture": "transformer"},
}


def overrides(pairs):
    """From NAME=VALUE, where the value is JSON or a bare word."""
    items = (pair.split("=") for pair in pairs)
    return {
        name: value if value.isalpha() and value not in ("true", "false") else json.loads(value)
        for name, value in items
    }


def trained(options, name, settings, seed):
    folder, started = options.work / f"{name}, seed {seed}", time.process_time()
    train = tuple(side[: options.pairs] for side in lines(options.data, options.corpus, "train"))
    dev, fit = lines(options.data, options.corpus, "dev"), partial(nmt.train, device="cpu", threads=1, force=True)
    settings = {"seed": seed, **overrides(options.set), **settings}
    if settings.pop("bilingual", False):
        settings["embeddings"] = morphemb.train_bilbowa(train, threads=1).source
    if settings.pop("both_directions", False):
        # A quarter of the epochs on twice the text, and then half of them on the wanted direction, take the same time.
        usual, first = choose_settings(None, settings), folder.with_name(f"{folder.name}, both")
        fit((train[0] + train[1], train[1] + train[0]), dev, first, **settings | {"epochs": max(1, usual.epochs // 4)})
        settings = {name: getattr(usual, name) for name in (*ADAPTING, "lr")}
        settings |= {"continue_from": first, "epochs": max(1, usual.epochs // 2), "cooldown": 0.5}
    translator = fit(train, dev, folder, **settings)
    seconds, epochs = time.process_time() - started, list(map(json.loads, read_strings(folder / METRICS)))
    return {
        "dev_bleu": [round(epoch["dev_bleu"], 2) for epoch in epochs],
        "dev_loss": round(min(epoch["dev_loss"] for epoch in epochs), 3),
        "cpu_seconds": round(seconds),
        "dev_bleu_with_free_spelling": scores(translator, dev, new_word_penalty=0)["bleu"],
        "test": scores(translator, lines(options.data, options.corpus, "test")),
    }


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--corpus", default="tatoeba")
    parser.add_argument("--pairs", type=int, help="train on only the first so many")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--set", nargs="+", default=(), metavar="NAME=VALUE", help="settings for every cell")
    options = parser.parse_args()
    use_huge_pages()
    name = "_".join(["translation_recipe", options.corpus, *filter(None, [str(options.pairs or "")]), *options.set])
    options.work /= name
    options.work.mkdir(parents=True, exist_ok=True)
    Results(name, options.resume, options.only).measure(
        {
            f"{recipe}, seed {seed}": partial(trained, options, recipe, settings, seed)
            for seed in options.seeds
            for recipe, settings in RECIPES.items()
        }
    )


if __name__ == "__main__":
    main()
