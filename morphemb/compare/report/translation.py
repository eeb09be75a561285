"""The report on translation."""

from collections.abc import Iterator, Sequence

from morphemb.compare import published
from morphemb.compare.cells import Record
from morphemb.compare.report import plots
from morphemb.compare.report.common import SIZE_COLUMNS, claims_table, evidence_table, sizes
from morphemb.compare.report.document import MISSING, Document, Plot, Table, number, p_value, section, with_interval
from morphemb.metrics.rare_variants import PAPER_RATIO

_TEXTS = {"embeddings": "monolingual and train", "train": "train", "dev": "dev", "test": "test"}
_METHOD = "Approximate randomisation, as in multeval, over the sentences of all runs."


def _sizes_table(texts: Record) -> Table:
    rows = [
        [_TEXTS[name], *sizes(figures), " / ".join(f"{count:,}k" for count in published.SIZES[name])]
        for name, figures in texts.items()
    ]
    note = ""
    if train := texts.get("train"):
        note = (
            f"{train['unseen_types_percent']:.1f}% of the test's types and {train['unseen_tokens_percent']:.1f}% of "
            "its tokens are not in train. The paper has 9% and 3% unseen, and an analysis for 87% of the test's types."
        )
    return Table("Table 2: the source text", ["text", *SIZE_COLUMNS, "paper: sentences / tokens / types"], rows, note)


def _bleu_table(title: str, rows: Sequence[Record], metric: str, subset: str, note: str) -> Table:
    scored = [(row, row["scores"][metric][subset]) for row in rows if subset in row["scores"][metric]]
    best = max((score["bleu"] for _, score in scored), default=None)
    lines = []
    for row, score in scored:
        tests = (row["p_values"].get(name, {}).get(metric, {}).get(subset) for name in ("random", "fasttext"))
        bleu = with_interval(score["bleu"], score["bleu_interval"], best=score["bleu"] == best)
        beside = number(row["paper"][subset] if metric == "paper" else score["chrf"])
        runs = [number(score["bleu_deviation"]), str(len(row["seeds"]))]
        lines.append([row["label"], bleu, beside, *runs, *map(p_value, tests)])
    header = ["source embeddings", "BLEU", "paper" if metric == "paper" else "chrF", "deviation", "seeds"]
    header += ["p against random", "p against fastText"]
    return Table(title, header, lines, f"{note} {scored[0][1]['signature'] if scored else ''}")


def _bleu_tables(results: Record, subset: str, title: str, note: str) -> Iterator[Table]:
    note += " BLEU is the mean over seeds, with its 95% bootstrap interval over sentences."
    yield _bleu_table(title, results["rows"], "paper", subset, f"{note} It is multi-bleu, on lower-cased tokens.")
    yield _bleu_table(f"{title}, by sacreBLEU", results["rows"], "sacrebleu", subset, "On detokenised text.")


def _sentences_table(title: str, groups: list[tuple[str, list[tuple[str, str]]]], note: str) -> Table:
    rows = [["" if index else name, *pair] for name, pairs in groups for index, pair in enumerate(pairs)]
    return Table(title, ["sentence", "what", "text"], rows, note, labels=3, prose=True)


def _gains_table(gains: Sequence[Record]) -> Table:
    groups = []
    for gain in gains:
        pairs = [(name, gain[name]) for name in ("source", "buckwalter", "reference") if gain[name]]
        pairs.append((f"{gain['baseline_row']}: {gain['baseline_bleu']:.1f}", gain["baseline"]))
        pairs.append((f"{gain['row']}: {gain['bleu']:.1f}", gain["translation"]))
        for word in gain["words"]:
            counts = " / ".join(f"{word[name]:,}" for name in ("word_count", "ngram_count", "lemma_count"))
            pairs.append((f"counts: {counts}", f"{word['word']} ({word['lemma']})"))
        groups.append((f"line {gain['line']:,}", pairs))
    note = (
        "By sentence BLEU, between each row's median run. These are the best cases, so they overstate the difference. "
        "Counts in train are those of a rare word, its median n-gram, and its lemma, which is in brackets."
    )
    return _sentences_table("Table 5: the largest gains", groups, note)


def _samples_table(samples: Sequence[Record]) -> Table:
    groups = []
    for sample in samples:
        pairs = [("source", sample["source"]), ("reference", sample["reference"]), *sample["translations"].items()]
        groups.append((f"line {sample['line']:,}", pairs))
    return _sentences_table("Sample translations", groups, "At even steps through the test set, from the first seed.")


def _attention_plot(found: Record | None) -> Plot | None:
    if not found or not found["target"]:
        return None
    picture = plots.attention(found["source"], found["target"], found["weights"])
    return Plot(f"Attention: {found['row']}", picture, "Where the best row's model looked as it wrote each unit.")


def _training_table(rows: Sequence[Record]) -> Table:
    lines = []
    for row in rows:
        tokens = {kind: counts["tokens"] for kind, counts in row["coverage"].get("source", {}).items()}
        share = f"{1 - tokens['random'] / sum(tokens.values()):.1%}" if tokens else MISSING
        minutes = number(sum(row["seconds"]) / len(row["seconds"]) / 60, 1)
        lines.append([row["label"], share, ", ".join(map(str, row["best_epochs"])), minutes])
    return Table("The runs", ["source embeddings", "tokens with a vector", "epoch chosen", "minutes a run"], lines)


def document(results: Record) -> Document:
    rows, counts = results["rows"], results["sentences"]
    scores = [(row, row["scores"]["paper"]["all"]) for row in rows]
    estimates = [plots.Estimate(row["label"], s["bleu"], s["bleu_interval"], row["paper"]["all"]) for row, s in scores]
    curves = {
        measure: {row["label"]: [run[field] for run in row["curves"]] for row in rows}
        for measure, field in (("dev BLEU", "dev_bleu"), ("dev loss", "dev_loss"))
    }
    rare = (
        f"The {counts.get('rare', 0):,} sentences with a word whose lemma is over {PAPER_RATIO} times as frequent as "
        "itself in train."
    )
    curves_note = "A line for each seed. Losses are comparable only between rows with the same target units."
    sections = [
        section(
            "BLEU",
            *_bleu_tables(results, "all", "Table 3: the whole test set", f"{counts['all']:,} sentences."),
            Plot("Table 3 as a plot", plots.estimates(estimates, "BLEU")) if rows else None,
            *_bleu_tables(results, "rare", "Table 4: rare variants", rare),
            claims_table(results["claims"]),
            evidence_table(results["claims"], "BLEU", 2, _METHOD),
        ),
        section(
            "Examples",
            _samples_table(results["samples"]),
            _attention_plot(results["attention"]),
            _gains_table(results["gains"]),
        ),
        section(
            "Training",
            _sizes_table(results["texts"]),
            _training_table(rows),
            Plot("Learning curves", plots.learning_curves(curves), curves_note) if rows else None,
        ),
    ]
    introduction = (
        f"Tables 2 to 5 of {published.PAPER_A}, on the data listed at the end, with the preset "
        f"{results['options']['preset']} unless a row names another. Each seed trains its embeddings afresh. The paper "
        "trained on TED talks and Arabic Wikipedia. On other data, compare the order of the rows with its figures, and "
        "not the scores."
    )
    no_rare = ["There is no Table 4: no test sentence has a rare form of a frequent lemma."] * ("rare" not in counts)
    return Document("Translation", [introduction, *no_rare], sections)
