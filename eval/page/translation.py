"""Sections on the translator."""

from page.markup import blocks, cells_of, load, source, table, where
from page.papers import bleu_of

PEER_SETUP = (
    "python -m venv peer && peer/bin/pip install torch==2.13.0 && peer/bin/pip install --no-deps OpenNMT-py==3.5.1",
    "peer/bin/pip install numpy configargparse ctranslate2 tensorboard pyonmttok pyyaml sacrebleu rapidfuzz \\",
    "    pyahocorasick fasttext-wheel six spacy",
)


def default_runs():
    return [run for name, run in cells_of(load("translation_recipe_tatoeba")).items() if name.startswith("default,")]


def translation_quality():
    rows = [
        [
            seed,
            f"{max(run['dev_bleu']):.1f}",
            *(f"{run['test'][name]:.1f}" for name in ("bleu", "chrf")),
            run["cpu_seconds"],
        ]
        for seed, run in enumerate(default_runs(), 1)
    ]
    return blocks(
        "## Translation quality",
        source(load("translation_recipe_tatoeba"), "python eval/translation_recipe.py --data DIR --only default"),
        """This is `nmt train` at its defaults on `parallel/tatoeba`, with no other text, on one thread. BLEU is
        sacreBLEU's default on detokenised text.""",
        table(["seed", "dev BLEU", "test BLEU", "test chrF", "processor seconds"], rows),
    )


def papers_design():
    results, small = load("translation_quality"), bleu_of("fasttext")
    peer, steps = results["opennmt"], [results[f"steps, {preset}"] for preset in ("small", "paper")]
    return blocks(
        "### The paper's design, beside OpenNMT-py",
        source(
            results,
            *PEER_SETUP,
            "python eval/translation_quality.py --data DIR --peer-python peer/bin/python --threads 1 \\",
            "    --fasttext FASTTEXT",
        ),
        """The peer is OpenNMT-py 3.5.1, on the same torch. Each system trains for 20 epochs on `parallel/tatoeba`.
        `FASTTEXT` is vectors trained on `mono/` and tatoeba's training source. Our own systems are in the [table of
        translators](#translation).""",
        f"""**Like for like, `--preset small` is behind.** With the paper's design at a size for CPUs and
        fastText vectors, one run of OpenNMT-py scores {peer["test_bleu"]:.1f}. Our three seeds average
        {peer["test_bleu"] - small["bleu"]:.1f} less, and the best of them has {max(small["bleu_runs"]):.1f}. No
        difference in the training has been found: from the same weights, on one batch without dropout, the losses of
        `small` and `paper` differ by a relative {max(each["largest_relative_difference"] for each in steps):.0e} at
        most from OpenNMT-py's for {steps[0]["steps"]} steps. The spread comes from the design's attention, which
        saturates, and whose recovery changes even with the order of the batches. More runs of OpenNMT-py would show
        whether the gap is chance.""",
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
