"""Sections on training word vectors."""

from statistics import mean, median

from page.markup import blocks, cells_of, load, millions, source, table

TRAINERS = {
    "gensim-word2vec": "gensim Word2Vec",
    "word2vec": "`word2vec`",
    "baseline-word2vec": "`word2vec` of the previous release",
    "morph": "`morph`",
    "baseline-morph": "`morph` of the previous release",
    "facebook-fasttext": "Facebook's fastText",
    "gensim-fasttext": "gensim FastText",
    "fasttext": "`fasttext`",
    "baseline-fasttext": "`fasttext` of the previous release",
    "hybrid": "`hybrid`",
    "baseline-hybrid": "`hybrid` of the previous release",
}


def runs_of(trainer, text="wikipedia"):
    """The cells are named `TEXT TRAINER SEED`."""
    return [cell for name, cell in load("embeddings").items() if name.rpartition(" ")[0] == f"{text} {trainer}"]


def seconds_of(trainer, text="wikipedia"):
    return median(run["seconds"] for run in runs_of(trainer, text))


def speed_up(model):
    return seconds_of(f"gensim-{model}") / seconds_of(model)


def _trainers(text):
    def row(trainer, label):
        runs = runs_of(trainer, text)
        times = sorted(run["seconds"] for run in runs)
        return [
            label,
            len(runs),
            f"{median(times):.1f}" + (f" ({times[0]:.1f} to {times[-1]:.1f})" if len(runs) > 1 else ""),
            f"{median(times) / seconds_of('word2vec', text):.2f}",
            f"{mean(run['peak_mb'] for run in runs):,.0f}",
            *(f"{mean(run[test] for run in runs):.3f}" if test in runs[0] else "" for test in ("ws353", "multisimlex")),
        ]

    header = ["trainer", "runs", "seconds", "over `word2vec`'s", "peak MB", "WS353", "Multi-SimLex"]
    return table(header, [row(trainer, label) for trainer, label in TRAINERS.items() if runs_of(trainer, text)])


def training_speed():
    results = load("embeddings")
    return blocks(
        "## Training speed",
        source(results, "python eval/embeddings.py --data DIR --baseline CHECKOUT"),
        """Every trainer has the paper's settings and all the cores. Our time is that of the whole command on a stored
        corpus, with saving. gensim 4.4 runs in its `corpus_file` mode, and its time is that of training alone. A row
        gives the median time, with its range, and the mean Spearman correlation of its runs, each with another seed.
        Unseen words score zero. Runs of one trainer differ by up to 0.03 on WS353, and 0.01 on Multi-SimLex.""",
        f"""On 9.2M tokens of Wikipedia, word2vec is {speed_up("word2vec"):.1f} times as fast as gensim's, and fastText
        {speed_up("fasttext"):.1f} times. The speed-ups depend on the processor's vector unit. The machine is a shared
        virtual one, whose speed drifted by a third between runs, so small ratios are uncertain.""",
        _trainers("wikipedia"),
        """The previous release's `morph`, `fasttext` and `hybrid` are from a separate run on the same machine, and
        Multi-SimLex was scored only in that run. Each release reads a corpus that it built, so the lemmas differ.""",
        *(
            ["On the 38.7M tokens of `mono/`, as the previous release encoded them:", _trainers("mono")]
            if runs_of("word2vec", "mono")
            else []
        ),
        table(
            ["job", "seconds"],
            [
                ["from compressed Wikipedia to a saved word2vec", results["seconds from raw text to saved word2vec"]],
                ["gensim's whole run, on ready-made tokens", runs_of("gensim-word2vec")[0]["whole_seconds"]],
                ["compiling the kernels, once", results["seconds compiling for train"]],
                ["the same, with those of `bilbowa`", results["seconds compiling for train and bilbowa"]],
                ["`morphemb --help`", results["seconds for --help"]],
            ],
        ),
    )


def scaling():
    results = load("scaling")
    # Three products of 304 floats for each output. A pair has one context, as much again that a block computes but
    # does not count, and half of its five negatives.
    share = results["word2vec threads 1"]["pairs"] * 3 * 304 * (2 + 5 / 2) / results["peak multiply-adds"]
    rows = [
        [*name.split(), millions(cell["tokens"])] for name, cell in cells_of(results).items() if isinstance(cell, dict)
    ]
    return blocks(
        "## Threads",
        source(results, "python eval/scaling.py --data DIR"),
        """These are the kernel's speeds on Wikipedia, in tokens before subsampling. Separate processes share nothing,
        so they show what the cores can give. Two threads reach about 0.9 of that in some runs and all of it in others,
        probably according to whether the virtual cores share a cache.""",
        table(["model", "run on", "how many", "tokens a second"], rows),
        f"""One thread of word2vec does about {share:.0%} of the {results["peak multiply-adds"] / 1e9:.0f} billion
        multiply-adds a second that the core manages in registers.""",
    )


def hybrid():
    results = load("hybrid")
    baselines = {
        "plain: morph": "morph's lemma part",
        "centred: morph": "the same, centred",
        "damped: morph": "the same, centred and partly whitened",
        "damped: fasttext": "fastText, centred and partly whitened",
    }
    changes = {
        "all": "none",
        "no damping": "`--no-damp`",
        "no damping or centring": "`--no-damp --no-centre`",
        "no output rows": "`--output-weight 0`",
        "no n-gram rows": "`--ngram-weight 0`",
        "almost no lemma rows": "`--lemma-weight 0.001` (it still predicts lemmas)",
        "no word rows": "`--word-weight 0`",
        "window 2": "`--window 2`",
        "window 10": "`--window 10`",
    }

    def leads(cell):
        return ["{:+.3f} ({:+.3f}, {:+.3f})".format(lead["difference"], *lead["interval"]) for lead in cell.values()]

    epoch, models = results["seconds for an epoch"], results["defaults"]
    tests = {"WS353.csv": "WS353", "multisimlex-ar.tsv": "Multi-SimLex", "analogies": "analogies, all"}

    def at_defaults(test):
        digits = 3 if test.endswith("sv") else 1
        return [tests.get(test, f"analogies, {test}"), *(f"{scores[test]:.{digits}f}" for scores in models.values())]

    return blocks(
        "## Hybrid",
        source(results, "python eval/hybrid.py --data DIR"),
        """The text is `mono/`. Here are the default hybrid, the same with `--feature-weight 0`, and our word2vec of the
        same width, with one seed each. Similarity is Spearman's correlation. The 868 analogies are model-written, and
        the score is the percentage that `eval analogy` finds right.""",
        table(["test", *models], map(at_defaults, tests | models["hybrid"])),
        f"""The rest of this section measures the hybrid of {results["version"]}, which had 300 dimensions, stronger
        whitening and no rows for inflection. An epoch takes {epoch["hybrid"]:.0f} s with two threads,
        which includes building the tables and whitening, and an epoch of gensim's Word2Vec takes
        {epoch["gensim-word2vec"]:.0f} s.""",
        """The [table of word similarity](#word-similarity) has hybrid's scores beside those of the other models. Its
        design was chosen on Multi-SimLex, so WS353 is the fair test. Centring helps the other models too, so these are
        its leads over them with the same treatment, with 95% paired bootstrap intervals.""",
        table(
            ["lead over", "WS353", "Multi-SimLex"], [[name, *leads(results[key])] for key, name in baselines.items()]
        ),
        """Each change below is made alone, at 96 dimensions and 2 epochs with one seed. Differences under 0.01 mean
        little.""",
        table(["change", "Multi-SimLex"], [[name, f"{results[f'ablation: {k}']:.3f}"] for k, name in changes.items()]),
        """Word and lemma input rows add nothing measurable here. They are kept because a list of lemmas cannot test
        what they are for: telling forms apart, and tying a broken plural to its singular.""",
    )


def other_languages():
    results = load("languages")

    def row(lang, name):
        ours, peer, scores = (results[f"{lang} {cell}"] for cell in ("hybrid", "gensim", "scores"))
        lead = "{:+.3f} ({:+.3f}, {:+.3f})".format(scores["difference"], *scores["interval"])
        times = f"{ours['seconds']} / {peer['seconds']}"
        return [name, f"{ours['tokens'] / 1e6:.1f}M", f"{scores['hybrid']:.3f}", f"{scores['gensim']:.3f}", lead, times]

    return blocks(
        "### Turkish and Russian",
        source(results, "python eval/languages.py --data DIR"),
        """gensim's fastText gets the same tokens, and hybrid's width, epochs and min-count. Each trains on one thread.
        The scores are Spearman's correlation, and the lead has a 95% paired bootstrap interval.""",
        table(
            ["text and test", "tokens", "hybrid", "gensim", "lead", "seconds"],
            [row("tr", "Turkish news, AnlamVer"), row("ru", "Russian literature, SimLex-999")],
        ),
    )


def further():
    results = load("further")
    rows = {
        "Wikipedia": "default hybrid of Wikipedia",
        "continued": "trained further on the tweets",
        "continued, retain 0": "the same with `--retain 0`",
        "tweets alone": "hybrid of the tweets alone",
        "imported": "the first model, exported as word2vec's binary and imported",
        **{
            f"seeded {name}": f"`{name}` of the tweets, seeded with that"
            for name in ("word2vec", "morph", "fasttext", "hybrid")
        },
    }
    return blocks(
        "## Training further",
        source(results, "python eval/further.py --data DIR"),
        """The new text is ArSarcasm's 12,548 training tweets. Each run has one seed,
        and chance moves a score by 0.01 or more. The imported file scores less than its model because it has
        neither preprocessing nor n-grams, and so lacks some of the test's words as they are typed.""",
        table(
            ["model", "words", "WS353"],
            [[name, f"{results[key]['words']:,}", f"{results[key]['ws353']:.3f}"] for key, name in rows.items()],
        ),
    )


def defaults():
    results = load("defaults")

    def row(name):
        default, paper = results[f"{name} default"], results.get(f"{name} paper")
        grid = [cell["multisimlex"] for key, cell in results.items() if key.startswith(f"{name} ")]
        words, model = name.split()
        scores = [default["multisimlex"], max(grid), paper and paper["multisimlex"]]
        cosines = [default["cosine"], paper and paper["cosine"]]
        cells = ["" if score is None else f"{score:.3f}" for score in scores]
        return [f"{int(words):,}", model, *cells, len(grid), *("" if c is None else f"{c:.2f}" for c in cosines)]

    header = ["words", "model", "Multi-SimLex", "best of the grid", "`paper`", "runs", "cosine", "`paper`'s cosine"]
    return blocks(
        "## Defaults",
        source(results, "python eval/defaults.py --data DIR"),
        """This checks the [settings that follow the size of the text](training.md), on the first words of Wikipedia.
        The grid holds the defaults, `--preset paper`, and the defaults with one of epochs, min-count and sample
        changed. Each run has one seed, and on so little text, chance moves a score by 0.02 or more.
        The cosine is the median over random pairs of words: near 1, the vectors have
        learnt nothing. For hybrid it is taken before centring, which would hide that. Hybrid's rows were measured with
        300 dimensions, 5 negatives and stronger whitening, which are no longer its defaults.""",
        table(header, [row(key.removesuffix(" default")) for key in results if key.endswith(" default")]),
    )


def large_runs():
    results, workers = load("scale"), load("workers")
    texts = {"1x": "`mono/`", "10x_same_words": "ten times, with the same words", "10x": "ten times, with new words"}

    def row(cell):
        steps = [f"{cell[step][figure]:,}" for step in ("corpus", "epoch") for figure in ("seconds", "anonymous_mb")]
        return [millions(cell["tokens"]), f"{cell['words']:,}", *steps]

    alone = sorted(cell["ws353"] for name, cell in workers.items() if name.startswith("word2vec 1"))
    return blocks(
        "## Large runs",
        source(results, "python eval/scale.py --data DIR"),
        """Each row runs `corpus --no-lemmas`, and then one epoch of word2vec. To make the vocabulary grow, each further
        copy of `mono/` spells one letter differently. Memory leaves out mapped files.""",
        table(
            ["text", "tokens", "words trained", "`corpus`, seconds", "peak MB", "an epoch, seconds", "peak MB"],
            [[name, *row(results[key])] for key, name in texts.items()],
        ),
        source(workers, "python eval/workers.py --data DIR"),
        f"""Four torchrun workers, each in a network namespace of its own, train 100-dimensional word2vec on Wikipedia
        to {workers["word2vec 4 1"]["ws353"]:.3f} on WS353. Three seeds of one process span {alone[0]:.3f} to
        {alone[-1]:.3f}.""",
    )
