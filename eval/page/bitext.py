"""Sections on bilingual vectors, and on aligning, mining and filtering with them."""

from statistics import mean

from page.markup import blocks, load, source, table


def bilingual_vectors():
    results, peers = load("lexicon"), load("unscripted")["word translation peers"]
    systems = {
        "paper": "`--preset paper`",
        "paper, D3": "`--preset paper --src-scheme D3`",
        "default": "default",
        "default, with mono": "default, with `mono/`",
    }

    def row(cell):
        precisions = [f"{cell[test]['p@1']} / {cell[test]['p@5']}" for test in ("frequent", "muse")]
        cost = [f"{cell['cpu_seconds']:.0f}", f"{cell['peak_mb']:,}"]
        return [*cost, *precisions, f"{cell['muse']['coverage']:.0%}", cell["sts"]]

    reference, ibm = peers["reference BilBOWA"], peers["IBM Model 1"]
    tests = ["P@1 / 5, 3,000 frequent words", "P@1 / 5, MUSE's test", "its coverage", "STS17 English-Arabic"]
    return blocks(
        "## Bilingual vectors",
        source(results, "python eval/lexicon.py --data DIR --threads 1"),
        """Words are translated from Arabic to English, after training on `parallel/mixed` at 300 dimensions with stop
        words kept. The settings were chosen on other entries of MUSE's dictionary than those of the two tests.""",
        table(
            ["system", "processor seconds", "peak MB", *tests],
            [[name, *row(results[key])] for key, name in systems.items()],
        ),
        f"""Times are for the whole command. In the same run, gensim's Word2Vec took
        {results["gensim"]["cpu_seconds"]:.0f} s for 5 epochs on the Arabic side alone. Many errors on frequent words
        are translations that suit this text but that MUSE does not list, as P@5 suggests.""",
        f"""On {peers["machine"]}, the reference C implementation of BilBOWA had a P@1 of {reference["frequent"]} and
        {reference["muse"]} on the two tests, and took {reference["times gensim"]} times as long as gensim. IBM Model 1
        had {ibm["frequent"]} and {ibm["muse"]}.""",
    )


def _aligning(results):
    ours, peer, training = (results[key] for key in ("align", "eflomal", "train"))
    rows = [
        ["`train bilbowa` and `align`", ours, training["cpu_seconds"] + ours["cpu_seconds"], training["peak_mb"]],
        ["eflomal", peer, peer["cpu_seconds"], peer["peak_mb"]],
    ]
    return blocks(
        """**Aligning.** Both tools train on `parallel/mixed`, and are scored on `pud-odd.tsv`. Our settings were chosen
        on half of its pairs. eflomal also trains on those pairs' text, and gets the best way to join its two
        directions.""",
        table(
            ["aligner", "error rate, other half", "error rate, all", "processor seconds", "peak MB"],
            [[name, c["held-out aer"], c["aer"], f"{seconds:.0f}", f"{mb:,}"] for name, c, seconds, mb in rows],
        ),
        f"""`align` alone does {ours["pairs"] / ours["cpu_seconds"]:,.0f} pairs a second on one core, start-up
        included.""",
    )


def _mining(results):
    draws, large, index = results["mine"]["a fifth"], results["large mine"], results["index"]
    rows = {
        f"a fifth of each side has a partner (mean of {len(draws)} draws)": {
            name: mean(draw[name] for draw in draws) for name in draws[0]
        },
        "`--in-order`, with sentences joined and left out": results["in order"],
        f"hidden among {large['sentences']:,} sentences a side": large,
    }
    return blocks(
        f"""**Mining.** The pairs are NTREX's, and the threshold is the default. Where every sentence has a partner,
        {results["mine"]["retrieval"]}% find it.""",
        table(
            ["task", "F1", "precision", "recall"],
            [[name, *(f"{c[key]:.1f}" for key in ("f1", "precision", "recall"))] for name, c in rows.items()],
        ),
        f"""The large run takes {large["cpu_seconds"] / 60:.1f} processor minutes and {large["peak_mb"]:,} MB. Its other
        sentences are from `mono/` and `english/`, and any pair among them counts as wrong. Exact search proposes
        {index["exact"]}% of the hidden pairs, and faiss's index finds {index["recall"]}% of those.""",
    )


def _filtering(results):
    found, dropped = results["filter"], dict(results["filter"]["dropped"])
    clean, noisy, filtered = (results[f"BLEU, {name}"]["bleu"] for name in ("clean", "noisy", "filtered"))
    lost = dropped.pop("kept")
    return blocks(
        f"""**Filtering.** A fifth of Tatoeba's training pairs are spoiled, and the vectors are trained on that text.
        `filter` has an F1 of {found["f1"]}, and drops {lost}% of the good pairs. Of the others, it drops these
        shares: {", ".join(f"{kind} {share:.0f}%" for kind, share in dropped.items())}.""",
        f"""After a short training on equally many pairs, the default translator scores {clean} BLEU from the clean
        text, {noisy} from the spoiled text, and {filtered} from the filtered text. Each is one run.""",
    )


def parallel_text():
    results = load("bitext")
    head = blocks(
        "## Parallel text", source(results, "pip install eflomal", "python eval/bitext.py --data DIR --threads 1")
    )
    return "\n\n".join([head, _aligning(results), _mining(results), _filtering(results)])
