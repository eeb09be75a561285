"""Sections on the translator."""

from statistics import fmean

from page.markup import blocks, cells_of, load, source, table, where
from page.papers import bleu_of
from page.translation_speed import TRANSFORMER_SETUP

PEER_SETUP = (
    "python -m venv peer && peer/bin/pip install torch==2.13.0 && peer/bin/pip install --no-deps OpenNMT-py==3.5.1",
    "peer/bin/pip install numpy configargparse ctranslate2 tensorboard pyonmttok pyyaml sacrebleu rapidfuzz \\",
    "    pyahocorasick fasttext-wheel six spacy",
)
RECIPES = {
    "default": "the default",
    "longer": "30 epochs, with more weight decay and word dropout",
    "both directions": "5 epochs in both directions, and then 10 in one",
    "Transformer": "`--architecture transformer`",
}


def recipe_runs(recipe="default"):
    cells = cells_of(load("translation_recipe_tatoeba"))
    return [run for name, run in cells.items() if name.startswith(f"{recipe},")]


def tuned_peer():
    return load("translation_transformers")["tuned peer"]


def translation_quality():
    def row(label, seed, run):
        scores = max(run["dev_bleu"]), run["test"]["bleu"], run["test"]["chrf"]
        return [label, seed, *(f"{score:.1f}" for score in scores), f"{run['cpu_seconds']:,}"]

    rows = [row(label, *run) for recipe, label in RECIPES.items() for run in enumerate(recipe_runs(recipe), 1)]
    cost = fmean(max(run["dev_bleu"]) - run["dev_bleu_with_free_spelling"] for run in recipe_runs())
    return blocks(
        "## Translation quality",
        source(
            load("translation_recipe_tatoeba"),
            "python eval/translation_recipe.py --data DIR --only default",
            "python eval/translation_recipe.py --data DIR --seeds 1 --only longer both Transformer",
        ),
        """This is `nmt train` on `parallel/tatoeba`, with no other text, on one thread. BLEU is sacreBLEU's default on
        detokenised text. The machine was shared, and its speed varied by up to twofold, so the times are rough.""",
        table(["recipe", "seed", "dev BLEU", "test BLEU", "test chrF", "processor seconds"], rows),
        f"With `--new-word-penalty 0`, the default's dev BLEU is {cost:.1f} lower on average.",
    )


def beside_a_tuned_peer():
    peer, ours = tuned_peer(), recipe_runs()
    recipe, best = peer["recipe"], max(peer["dev_bleu_by_length_penalty"].values())
    reached = [next(epoch for epoch, bleu in enumerate(run["dev_bleu"], 1) if bleu >= best) for run in ours]
    seconds = fmean(run["cpu_seconds"] * epoch / len(run["dev_bleu"]) for run, epoch in zip(ours, reached, strict=True))
    theirs = peer["seconds"][peer["dev_bleu"].index(max(peer["dev_bleu"]))]
    lead = fmean(run["test"]["bleu"] for run in ours) - peer["test"]["bleu"]
    return blocks(
        "### The default, beside a tuned Transformer in eole",
        source(
            load("translation_transformers"),
            *TRANSFORMER_SETUP,
            "python eval/translation_transformers.py --data DIR --peer-python peers/bin/python --threads 1 \\",
            "    --only trial tuned",
        ),
        f"""eole trains faster than Sockeye, so it is the peer. Three short trials chose its start, its positions and
        its rate, which is little tuning. It then had one run of {recipe["steps"]:,} steps and {peer["seconds"][-1]:,}
        processor seconds, which is {peer["seconds"][-1] / fmean(run["cpu_seconds"] for run in ours):.1f} times ours. It
        has {recipe["layers"]} + {recipe["layers"]} layers of width {recipe["hidden"]}, rotary
        positions, BPE with dropout on both sides, and a cosine schedule. Dev chose its checkpoint and length
        penalty.""",
        f"""It scores {best:.1f} on dev, and {peer["test"]["bleu"]:.1f} BLEU and {peer["test"]["chrf"]:.1f} chrF on
        test, so **our default leads by {lead:.1f} BLEU**. Ours passes the peer's best dev score by epoch
        {max(reached)}, in about {seconds:.0f} s with its dev scoring. That is {seconds / theirs:.2f} of the
        {theirs:,} s that the peer's training steps take to reach it.""",
    )


def opennmt_runs():
    return [load("translation_quality")[f"opennmt, seed {seed}"]["test_bleu"] for seed in (1, 2, 3)]


def papers_design():
    def row(label, epochs, runs):
        return [label, epochs, ", ".join(f"{bleu:.1f}" for bleu in runs), f"{fmean(runs):.1f}"]

    results = load("translation_quality")
    steps = [results[f"steps, {preset}"] for preset in ("small", "paper")]
    return blocks(
        "### The paper's design, beside OpenNMT-py",
        source(
            results,
            *PEER_SETUP,
            "python eval/translation_quality.py --data DIR --peer-python peer/bin/python --threads 1 \\",
            "    --fasttext FASTTEXT",
        ),
        """The peer is OpenNMT-py 3.5.1, on the same torch. The text is `parallel/tatoeba`, and `FASTTEXT` is
        vectors trained on `mono/` and tatoeba's training source.""",
        """Both have the paper's design at a size for CPUs, and start from those vectors. OpenNMT-py has the settings of
        `--preset small`, and ours is the fastText row of the [table of translators](#translation). Dev chooses each
        run's epoch.""",
        table(
            ["trainer", "epochs", "test BLEU of three seeds", "mean"],
            [row("OpenNMT-py", 20, opennmt_runs()), row("`--preset steady`", 8, bleu_of("fasttext")["bleu_runs"])],
        ),
        f"""The peer's best seed is ahead of ours, and its others are far behind, so these runs show no gap. Nor does
        the arithmetic differ: from the same weights, on one batch without dropout, the losses of `small` and `paper`
        differ by a relative
        {max(each["largest_relative_difference"] for each in steps):.0e} at most from OpenNMT-py's for
        {steps[0]["steps"]} steps.""",
    )


def adapting():
    results = load("translation_adapting")
    rows = {"before": "before", "adapted": "`--continue-from`", "with replay": "and `--replay`"}

    def row(key):
        return [f"{results[key][text][score]:.1f}" for text in ("new", "old") for score in ("bleu", "chrf")]

    return blocks(
        "### Adapting a translator",
        source(results, "python eval/translation_adapting.py --data DIR --threads 1 --translator BASELINE"),
        """`BASELINE` is the folder of the [baseline on `mixed`](#larger-text-and-monolingual-text). It is adapted to
        the 969 medical pairs of `parallel/tico19`, once for each row, and scored on both test sets.""",
        table(
            ["translator", "tico19, BLEU", "chrF", "mixed, BLEU", "chrF"],
            [[label, *row(key)] for key, label in rows.items()],
        ),
    )


def several_sentences():
    results = load("unscripted")["sentences a line"]
    rows = {"joined before": "lines joined, then translated", "joined after": "lines translated, then joined"}
    return blocks(
        "### Several sentences on a line",
        f"""A small translator (`--hidden 128 --layers 1 --lr 0.005 --epochs 4`) was trained on tatoeba, and its test
        lines were joined a few at a time. Joining alone raises BLEU, so the second row is the one to match. This is one
        run, on {where(results)}.""",
        table(
            ["BLEU, by sentences a line", *results["joined before"]],
            [[label, *results[key].values()] for key, label in rows.items()],
        ),
    )
