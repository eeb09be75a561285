"""Sections on reading and analysing text."""

from page.markup import blocks, load, millions, source, table

SYSTEMS = ("in context", "each word alone", "MLEDisambiguator")


def corpora():
    results = load("corpus_speed")
    tokenised, mono = results["tokenised"], results["mono_lemmas"]
    jobs = {
        "`corpus --no-context` with lemmas, from the four raw `.xz` files of `mono/`, with the analyser of 0.1.0": mono,
        "`corpus --no-lemmas`, from raw Wikipedia as `.xz`": results["wikipedia_no_lemmas"],
        "`preprocess` with no analyser, from the same file": results["preprocess_tokens"],
        "`corpus --no-lemmas --pretokenized`, from its tokens": tokenised["morphemb"],
        "gensim's `build_vocab` on those tokens, which only counts them": tokenised["gensim"],
        "`corpus` on those tokens as one line": results["one_huge_line"],
        "`corpus` on those tokens, one a line": results["one_word_lines"],
        "`corpus` on those tokens 20 times over": results["tokenised_20_times"],
    }
    return blocks(
        "## Corpora",
        source(results, "python eval/corpus_speed.py --data DIR"),
        "Each time is one run of a whole command, start-up included. `mono/` has 38.7M tokens, and Wikipedia 9.2M.",
        table(
            ["job", "seconds", "peak MB"],
            [[job, f"{c['seconds']:.1f}", f"{c['peak_mb']:,}"] for job, c in jobs.items()],
        ),
        f"""For comparison, two epochs of `train word2vec` on the first corpus take {mono["two_epochs_seconds"]:.1f} s.
        The scan uses up to 8 threads, but has been timed only on two cores. One compressed file is decompressed by one
        thread.""",
    )


def round_trip():
    rows = [[language, *shares] for language, shares in load("unscripted")["round trip"].items()]
    return blocks(
        "## Detokenising",
        "<!-- not run: a benchmark on real data -->\n```sh\npython eval/round_trip.py --data DIR\n```",
        """This is the share of NTREX's 1,997 lines that tokenising and then detokenising gives back exactly, under
        `--normalize none`. The second column leaves out lines with invisible marks or odd spacing, such as a space
        before a comma. The rules were written from other text, but with NTREX's errors known. What still fails is
        mostly a straight quotation mark without its partner, and strings such as `C#` and `5&4`.""",
        table(["language", "all lines, %", "regularly spaced lines, %"], rows),
    )


def analysers():
    results = load("morphology")
    speed, czech, lines = results["speed"], results["czech pud"], results["line by line"]
    puds = [results["arabic pud"]] if "arabic pud" in results else []

    def row(label, cells, figure):
        return [label, f"{cells[0]['tokens']:,}", *(f"{cell[figure]:.1f}" for cell in cells)]

    def wikinews(part):
        return [results["wikinews"][system][part] for system in SYSTEMS]

    figures = ("seconds", "tokens/s", "times the peer", "times the peer with a cache", "peak MB", "one line, seconds")
    return blocks(
        "## Analysers",
        source(results, "python eval/morphology.py --data DIR"),
        "The peer is camel-tools 1.6's `MLEDisambiguator`, with the same database and no model file.",
        table(
            ["accuracy, %", "tokens", "morphemb", "`--no-context`", "MLEDisambiguator"],
            [
                row("WikiNews lemmas, second half", wikinews("second half"), "lemmas"),
                row("WikiNews lemmas, first half", wikinews("first half"), "lemmas"),
                row("WikiNews lemmas, second half, Saeed and Habash's", wikinews("second half, lemma_camel"), "lemmas"),
                row("WikiNews D3 clitics, second half", wikinews("second half"), "clitics"),
                row("WikiNews D3 clitics, first half", wikinews("first half"), "clitics"),
                row("WikiNews word classes, second half", wikinews("second half"), "classes"),
                row("WikiNews word classes, first half", wikinews("first half"), "classes"),
                *(row("Arabic PUD, content words' lemmas", [pud[name] for name in SYSTEMS], "lemmas") for pud in puds),
                [*row("Czech PUD lemmas (simplemma)", [czech], "accuracy"), "", ""],
            ],
        ),
        """The analyser's rules were written, and the context model's constants chosen, with the errors on the first
        half of WikiNews in view, so the other rows are the fair ones. The gold leaves كما whole, where the schemes
        split it. The word classes are noun (with names and numbers), adjective, verb and function word. Many errors
        there are of convention, which no context changes: the gold calls مع and قبل nouns.""",
        *["Arabic PUD's lemmas are not gold and follow other conventions, so its row shows agreement."] * len(puds),
        f"""Speed is that of the whole `preprocess` command on {millions(speed["tokens"])} tokens of compressed
        Wikipedia. The peer gets ready-made tokens and a loaded database, and is timed on samples of 6,000 tokens and
        6,000 types. It does {speed["peer tokens/s"]:,} tokens a second, or {speed["peer with a cache, tokens/s"]:,}
        with a cache by word type.""",
        table(["output", *figures], [[name, *(f"{speed[name][f]:,}" for f in figures)] for name in ("D3", "lemmas")]),
        "This is what context costs, in whole commands on the same text with one thread.",
        table(
            ["command", "seconds", "with `--no-context`", "peak MB", "with `--no-context`"],
            [
                [f"`{name}`", *(f"{run[figure]:,}" for figure in ("seconds", "peak MB") for run in runs.values())]
                for name, runs in results["context speed"].items()
            ],
        ),
        f"""On {lines["lines"]:,} lines with {lines["words"]:,} words, `analyze_lines` takes
        {lines["analyze_lines"]:.2f} s, and `analyze` called for each line takes {lines["analyze"]:.2f} s.""",
    )


def trained_analysers():
    results = load("train_analyzer")
    texts = {
        "quran": "the Quran, second quarter",
        "gumar": "Gumar dev (`afb`)",
        "curras": "Curras dev (`apc`)",
        "tr_boun": "Turkish BOUN",
        "fa_seraji": "Persian Seraji",
        "he_htb": "Hebrew HTB",
    }

    def row(cell):
        shipped, trained = cell["as shipped"], cell["trained"]
        figures = shipped["accuracy"], cell["table"], trained["accuracy"], trained.get("pos"), cell["training seconds"]
        return [f"{trained['tokens']:,}", *("" if figure is None else f"{figure:.1f}" for figure in figures)]

    return blocks(
        "### Other text, and trained analysers",
        source(results, "python eval/train_analyzer.py --data DIR"),
        """An analyser is trained on the Quran's first quarter, on a dialect's training file, or on the first half of a
        treebank's file. Rules were written with only those in view. The table gives a word its commonest lemma there,
        and leaves other words to the analyser as it comes. Treebanks are scored from their raw text, except for the
        table, which gets their words.""",
        table(
            ["text", "words", "lemmas as it comes, %", "with a table", "trained", "its parts of speech", "seconds"],
            [[name, *row(results[key])] for key, name in texts.items()],
        ),
        """The Quran's words lack the letters that its script writes as marks. Its lemmas were converted by a program,
        and many of those that we miss are wrong, such as "film" for فلما.""",
    )
