"""Sections on the speed of the translator."""

from page.markup import blocks, cells_of, load, source, table

TRANSFORMER_SETUP = (
    "python -m venv peers && peers/bin/pip install eole==0.6.4 aiohttp",
    "peers/bin/pip install --no-deps sockeye==3.1.34",
)


def transformers():
    results = load("translation_transformers")
    speeds = {
        name.removeprefix("training, "): cell["tokens_per_second"]
        for name, cell in cells_of(results).items()
        if name.startswith("training")
    }
    searches = [
        [name.removeprefix("search, "), f"{cell['sentences_per_second']:,.0f}", f"{cell['bleu']:.1f}"]
        for name, cell in cells_of(results).items()
        if name.startswith("search")
    ]
    return blocks(
        "### The Transformer, beside Sockeye and eole",
        source(
            results,
            *TRANSFORMER_SETUP,
            "python eval/translation_transformers.py --data DIR --peer-python peers/bin/python --threads 1",
        ),
        """Each tool trains the same network on tatoeba's BPE units, with about as many tokens a step. Sockeye has mixed
        precision only on a GPU.""",
        table(["trainer", "target tokens/s"], [[name, f"{speed:,}"] for name, speed in speeds.items()]),
        """For search, every tool holds the same weights, of five epochs on tatoeba, and translates the dev set with a
        beam of 5. Each is credited with the faster of two runs, in which the peers have batches of 32 and of 128
        sentences. Start-up is left out. The machine was shared, and its speed varied by up to twofold during the
        searches, so their ratios are rough.""",
        table(["search", "sentences/s", "dev BLEU"], searches),
    )


def translation_speed():
    results = load("translation_speed")
    trainers = {"opennmt": "OpenNMT-py", "float32": "morphemb, float32", "mixed": "morphemb, mixed"}
    searches = {"opennmt": "OpenNMT-py", "exact": "`--exact`", "default": "default"}

    def training(model, key):
        for trainer, label in trainers.items():
            cell = results[f"training, {key}"][trainer]
            speed = [f"{cell['tokens_per_second']:,}", f"{cell['speed_ratio']:.1f}x"]
            yield [f"{model}, {key}", label, *speed, f"{cell['peak_mb']:,}", f"{cell['memory_ratio']:.2f}"]

    def decoding(corpus):
        cells = results[f"decoding, {corpus}"]
        for search, label in searches.items():
            cell = cells[search]
            speed = [f"{cell['sentences_per_second']:,.0f}", f"{cell['speed_ratio']:.1f}x"]
            yield [
                f"{corpus}, {cells['sentences']:,}",
                label,
                *speed,
                f"{cell['bleu']:.2f}",
                f"{cell['same_as_exact']:,}",
            ]

    loading, one = results["loading vectors"], results["one sentence"]
    return blocks(
        "## Translation speed",
        source(
            results,
            "export MALLOC_TRIM_THRESHOLD_=4000000000 MALLOC_MMAP_THRESHOLD_=4000000000",
            "python eval/translation_speed.py --data DIR --peer-python peer/bin/python --threads 1",
        ),
        """Training is timed on one run of 8 batches (hidden 256) or 4 (hidden 1024) of `parallel/mixed`, with
        vocabularies of 50,000. Peak memory includes the corpus's longest batch. OpenNMT-py has only float32 on a
        CPU. The two variables keep freed memory in each process, which saves page faults and raises the peaks. The
        machine was shared, and its speed varied by up to twofold, so the figures are rough.""",
        table(
            ["model", "trainer", "target tokens/s", "ratio", "peak MB", "ratio"],
            [*training("`small`", "hidden 256"), *training("`paper`", "hidden 1024")],
        ),
        f"""Much of the lead in float32 is that of oneDNN over MKL on this processor, so expect less on Intel's. Loading
        {loading["vectors"]:,} vectors of 300 dimensions into a translator, with the coverage report and the copy, takes
        {loading["seconds"]} s.""",
        """Decoding uses a beam of 5. Both tools hold the same weights, those of `steady`
        trained on tatoeba, and OpenNMT-py gets the faster of two batch sizes. On `mixed` that model is far from its
        domain, so only the speed means much.""",
        table(
            ["test set and sentences", "search", "sentences/s", "ratio", "BLEU", "same as exact"],
            [*decoding("tatoeba"), *decoding("mixed")],
        ),
        f"""For one sentence, the command takes {one["command_seconds"]:.1f} s, most of which is the import of torch. A
        translator that is already loaded takes {one["loaded_milliseconds"]:.0f} ms.""",
    )
