"""Sections on the translator."""

from page.markup import blocks, load, source, table, where
from page.papers import bleu_of, translation_rows

PEER_SETUP = (
    "python -m venv peer && peer/bin/pip install torch==2.13.0 && peer/bin/pip install --no-deps OpenNMT-py==3.5.1",
    "peer/bin/pip install numpy configargparse ctranslate2 tensorboard pyonmttok pyyaml sacrebleu rapidfuzz \\",
    "    pyahocorasick fasttext-wheel six spacy",
)


def translation_quality():
    results = load("translation_quality")
    peer, race = results["opennmt"], results["race"]
    small, plain, pretrained = (bleu_of(row) for row in ("fasttext", "default-random", "default-hybrid"))
    p_value = translation_rows()["default-hybrid"]["p_values"]["fasttext"]["sacrebleu"]["all"]
    steps = [results[f"steps, {preset}"] for preset in ("small", "paper")]
    return blocks(
        "## Translation quality",
        source(
            results,
            *PEER_SETUP,
            "python eval/translation_quality.py --data DIR --peer-python peer/bin/python --threads 1 \\",
            "    --fasttext FASTTEXT --hybrid HYBRID",
        ),
        """The peer is OpenNMT-py 3.5.1, on the same torch. Each system trains for 20 epochs on `parallel/tatoeba`, and
        is scored by sacreBLEU's default on the detokenised test set. `FASTTEXT` and `HYBRID` are vectors trained on
        `mono/` and tatoeba's training source. Our own systems are in the [table of translators](#translation).""",
        f"""**Like for like, morphemb is behind.** With the paper's design at a size for CPUs (`--preset small`) and
        fastText vectors, one run of OpenNMT-py scores {peer["test_bleu"]:.1f}. Our three seeds average
        {peer["test_bleu"] - small["bleu"]:.1f} less, and the best of them has {max(small["bleu_runs"]):.1f}. No
        difference in the training has been found: from the same weights, on one batch without dropout, the losses of
        `small` and `paper` differ by a relative {max(each["largest_relative_difference"] for each in steps):.0e} at
        most from OpenNMT-py's for {steps[0]["steps"]} steps. The spread comes from the design's attention, which
        saturates, and whose recovery changes even with the order of the batches. More runs of OpenNMT-py would show
        whether the gap is chance.""",
        f"""**The default preset is another recipe.** With hybrid vectors it leads `small` with fastText by
        {pretrained["bleu"] - small["bleu"]:.1f} BLEU (p = {p_value:.2g}). Nearly all of that is the recipe: on these
        short, everyday sentences the vectors add {pretrained["bleu"] - plain["bleu"]:.1f} BLEU and
        {pretrained["chrf"] - plain["chrf"]:.1f} chrF to it. On one thread, OpenNMT-py reaches its best dev BLEU,
        {max(peer["dev_bleu"]):.1f}, after {peer["seconds_to_best"]:,} s of training steps. The default preset with
        hybrid vectors reaches that score in {race["seconds"]} s, which includes scoring the dev set.""",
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
