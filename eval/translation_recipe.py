"""Which architecture and which parts of the recipe pay for their time. Choose by the dev scores.

Each cell trains in a folder of its own, and goes on from where it stopped. So several processes may each take some
cells with --only; a last run without it gathers them all.

    python eval/translation_recipe.py --data DIR --corpus tatoeba --only lstm transformer
    python eval/translation_recipe.py --data DIR --corpus mixed --seeds 1 --pairs 50000 --set hidden=512
"""

import json
from functools import partial

from harness import Results, argument_parser
from translation_text import lines, scores

import morphemb
import nmt
from morphemb.cli.nmt import use_huge_pages
from morphemb.runtime.storage import read_strings
from nmt.folder import METRICS
from nmt.settings import ADAPTING, choose_settings

TRANSFORMER = {"architecture": "transformer"}
RECIPES = {
    "lstm": {},
    "lstm, cooldown": {"cooldown": 0.5},
    "lstm, R-Drop": {"rdrop": 2.0},
    "lstm, BPE dropout": {"bpe_dropout": 0.1},
    "lstm, both directions": {"both_directions": True},
    "lstm, bilingual vectors": {"bilingual": True},
    "transformer": TRANSFORMER,
    "transformer, shallow decoder": {**TRANSFORMER, "layers": 5, "decoder_layers": 1},
    "transformer, R-Drop": {**TRANSFORMER, "rdrop": 2.0},
}


def overrides(pairs):
    """From NAME=VALUE, where the value is JSON or a bare word."""
    items = (pair.split("=") for pair in pairs)
    return {
        name: value if value.isalpha() and value not in ("true", "false") else json.loads(value)
        for name, value in items
    }


def bilingual_vectors(options, train):
    """The source side of bilingual vectors of the training text itself."""
    folder = options.work / "bilingual"
    if not folder.exists():
        morphemb.train_bilbowa(train, threads=options.threads).save(folder)
    return folder / "source"


def trained(options, name, settings, seed):
    folder = options.work / f"{name}, seed {seed}"
    train = tuple(side[: options.pairs] for side in lines(options.data, options.corpus, "train"))
    dev = lines(options.data, options.corpus, "dev")
    where = {"device": options.device, "threads": options.threads}
    settings, earlier = {"seed": seed, **overrides(options.set), **settings}, []
    if settings.pop("bilingual", False):
        settings["embeddings"] = bilingual_vectors(options, train)
    if settings.pop("both_directions", False):
        # A quarter of the epochs on twice the text, and then half of them on the wanted direction, take the same time.
        usual, first = choose_settings(None, settings), folder.with_name(f"{folder.name}, both")
        both = train[0] + train[1], train[1] + train[0]
        nmt.train(both, dev, first, resume=True, **where, **settings | {"epochs": max(1, usual.epochs // 4)})
        settings = {name: getattr(usual, name) for name in (*ADAPTING, "lr")}
        settings |= {"continue_from": first, "epochs": max(1, usual.epochs // 2)}
        earlier = read_strings(first / METRICS)
    translator = nmt.train(train, dev, folder, resume=True, **where, **settings)
    epochs = list(map(json.loads, [*earlier, *read_strings(folder / METRICS)]))
    return {
        "dev_bleu": [round(epoch["dev_bleu"], 2) for epoch in epochs],
        "dev_loss": round(min(epoch["dev_loss"] for epoch in epochs), 3),
        "seconds": [round(epoch["train_seconds"] + epoch["dev_seconds"], 1) for epoch in epochs],
        "test": scores(translator, lines(options.data, options.corpus, "test")),
    }


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--corpus", default="tatoeba")
    parser.add_argument("--pairs", type=int, help="train on only the first so many")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--set", nargs="+", default=(), metavar="NAME=VALUE", help="settings for every cell")
    parser.add_argument("--device")
    parser.add_argument("--threads", type=int)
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
