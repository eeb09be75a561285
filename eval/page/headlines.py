"""The README's table and picture."""

import json
from statistics import fmean

from page.markup import blocks, load, table
from page.papers import bleu_of, similarity_scores
from page.training import seconds_of, speed_up
from page.translation import opennmt_runs, recipe_runs, tuned_peer

PAGE = "docs/measurements.md"
_MODELS = {
    "word2vec 300": "word2vec",
    "fastText 300": "fastText",
    "morph 300, lemma part": "morph's lemma part",
    "lemma alone 150": "lemmas alone",
    "hybrid 300": "hybrid",
}


def _ws353():
    scores = similarity_scores(0, "full")
    return {name: scores[label][-1] for label, name in _MODELS.items()}


def headlines():
    analysis, lexicon = load("morphology"), load("lexicon")
    lemmas = {name: cells["second half"]["lemmas"] for name, cells in analysis["wikinews"].items()}
    similarity = {name: f"{name}: {score['spearman']:.2f}" for name, score in _ws353().items()}
    lemma_speed = analysis["speed"]["lemmas"]["times the peer with a cache"]

    def training(model, name):
        ours = f"{seconds_of(model):.1f} s, {speed_up(model):.1f}x as fast at equal quality"
        return [
            f"[Training {name}]({PAGE}#training-speed), 9.2M tokens",
            ours,
            f"gensim: {seconds_of(f'gensim-{model}'):.0f} s",
        ]

    rows = [
        training("word2vec", "word2vec"),
        training("fasttext", "fastText"),
        [
            f"[Arabic lemmas]({PAGE}#analysers)",
            f"{lemmas['in context']:.1f}% right, {lemma_speed:.0f}x as fast",
            f"camel-tools' MLE, with a cache: {lemmas['MLEDisambiguator']:.1f}%",
        ],
        [
            f"[Word similarity]({PAGE}#word-similarity), Arabic WS353, with 0.1.0's models",
            similarity["hybrid"],
            "our " + "; ".join(similarity[name] for name in ("lemmas alone", "morph's lemma part", "fastText")),
        ],
        [
            f"[Word translation]({PAGE}#bilingual-vectors), P@1 on MUSE, with {lexicon['version']}",
            lexicon["default"]["muse"]["p@1"],
            f"our plain BilBOWA: {lexicon['paper']['muse']['p@1']}; with D3: {lexicon['paper, D3']['muse']['p@1']}",
        ],
        [
            f"[Translation]({PAGE}#the-papers-design-beside-opennmt-py), the paper's design",
            f"{bleu_of('fasttext')['bleu']:.1f} BLEU in 8 epochs",
            f"OpenNMT-py: {fmean(opennmt_runs()):.1f} in 20, with seeds from {min(opennmt_runs()):.1f} to "
            f"{max(opennmt_runs()):.1f}",
        ],
        [
            f"[Translation]({PAGE}#translation-quality), our default recipe",
            f"{fmean(run['test']['bleu'] for run in recipe_runs()):.1f} BLEU",
            f"a tuned Transformer in eole: {tuned_peer()['test']['bleu']:.1f}",
        ],
    ]
    return blocks(
        table(["job", "morphemb", "compared with"], rows),
        f"""Training was timed on {load("embeddings")["machine"]}, and the speed-ups are for that vector unit;
        the kernel has not been timed with AVX-512.
        [Measurements]({PAGE}) gives each figure's command, hardware and version.""",
    )


def picture_figures():
    """All that the picture shows. The file carries this text, which tells whether it is current."""
    trainers = {
        "word2vec": "word2vec, morphemb",
        "gensim-word2vec": "word2vec, gensim",
        "fasttext": "fastText, morphemb",
        "gensim-fasttext": "fastText, gensim",
    }
    figures = {
        "machine": load("embeddings")["machine"],
        "seconds": {label: seconds_of(trainer) for trainer, label in trainers.items()},
        "ws353": {name: [score["spearman"], *score["interval"]] for name, score in _ws353().items()},
    }
    return json.dumps(figures)


def draw_picture(path):
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figures, blue, grey = json.loads(picture_figures()), "#1f6fb5", "#a8b0b8"
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "morphemb", "font.family": "sans-serif", "font.size": 10}):
        figure = Figure(figsize=(9.5, 2.7), layout="constrained")
        figure.get_layout_engine().set(w_pad=0.2)
        speed, quality = figure.subplots(1, 2)
        seconds = figures["seconds"]
        bars = speed.barh(list(seconds), list(seconds.values()), color=[blue, grey] * 2)
        speed.bar_label(bars, fmt="{:.1f} s", padding=3)
        speed.set(title="Training time (lower is better)", xlabel=f"9.2M tokens\n{figures['machine']}", xticks=[])
        speed.margins(x=0.25)
        for row, (name, (score, low, high)) in enumerate(figures["ws353"].items()):
            quality.errorbar(score, name, xerr=[[score - low], [high - score]], fmt="o", color=blue, ecolor=grey)
            quality.annotate(f"{score:.2f}", (high, row), (5, 0), textcoords="offset points", va="center")
        quality.set(title="Similarity (higher is better)", xlabel="Spearman on Arabic WS353,\nwith 95% intervals")
        quality.margins(x=0.2, y=0.12)
        for axes in (speed, quality):
            axes.invert_yaxis()
            axes.spines[["top", "right"]].set_visible(False)
        speed.spines["bottom"].set_visible(False)
        figure.savefig(path, metadata={"Description": picture_figures(), "Date": None, "Creator": None})
