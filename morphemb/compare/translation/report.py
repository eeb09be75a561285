"""The report on translation."""

from collections.abc import Iterator, Sequence
from statistics import mean

from morphemb.compare import published
from morphemb.compare.report import plots
from morphemb.compare.report.document import (
    MISSING,
    Document,
    Plot,
    ReportTable,
    number,
    p_value,
    section,
    with_interval,
)
from morphemb.compare.report.sections import SIZE_COLUMNS, claims_table, evidence_table, sizes
from morphemb.compare.translation.examples import AttentionExample, RowGain, SampleSentence
from morphemb.compare.translation.results import BASELINES, RowResult, TranslationResults
from morphemb.metrics.settings import SentenceSettings

_METHOD = (
    "Each p is the larger of two: approximate randomisation over the sentences of all runs, and a t test over the "
    "seeds' scores. With one seed a row there is no t test, so p then says nothing about another seed."
)


def _sizes_table(results: TranslationResults) -> ReportTable:
    rows, note = [], ""
    for name, figures in results.texts.items():
        printed = " / ".join(f"{count:,}k" for count in published.SIZES[name])
        rows.append([name.replace("embeddings", "monolingual and train"), *sizes(figures), printed])
    if train := results.texts.get("train"):
        note = (
            f"{train['unseen_types_percent']:.1f}% of the test's types and {train['unseen_tokens_percent']:.1f}% of "
            "its tokens are not in train."
        )
        note += " The paper has 9% and 3%, and an analysis for 87% of the test's types." * results.is_papers_test
    table = ReportTable(
        "Table 2: the source text", ["text", *SIZE_COLUMNS, "paper: sentences / tokens / types"], rows, note
    )
    return table if results.is_papers_test else table.without("paper")


def _bleu_table(title: str, rows: Sequence[RowResult], metric: str, subset: str, note: str) -> ReportTable:
    scored = [(row, row.scores[metric][subset]) for row in rows if subset in row.scores[metric]]
    best = max((score.bleu for _, score in scored), default=None)
    lines = []
    for row, score in scored:
        tests = (row.p_values.get(name, {}).get(metric, {}).get(subset) for name in BASELINES)
        bleu = with_interval(score.bleu, score.bleu_interval, best=score.bleu == best)
        beside = number(row.paper[subset] if metric == "paper" else score.chrf)
        lines.append([row.label, bleu, beside, number(score.bleu_deviation), str(len(row.seeds)), *map(p_value, tests)])
    header = ["source embeddings", "BLEU", "paper" if metric == "paper" else "chrF", "deviation", "seeds"]
    header += ["p against random", "p against fastText"]
    table = ReportTable(title, header, lines, f"{note} {scored[0][1].signature if scored else ''}")
    for name, *cells in zip(header, *lines, strict=True):
        table = table.without(name) if set(cells) == {MISSING} else table
    return table


def _bleu_tables(results: TranslationResults, subset: str, title: str, note: str) -> Iterator[ReportTable]:
    note += " BLEU is the mean over seeds, with its 95% bootstrap interval over sentences."
    table = _bleu_table(title, results.rows, "paper", subset, f"{note} It is multi-bleu, on lower-cased tokens.")
    yield table if results.is_papers_test else table.without("paper")
    yield _bleu_table(f"{title}, by sacreBLEU", results.rows, "sacrebleu", subset, "On detokenised text.")


def _bleu_plot(results: TranslationResults) -> Plot | None:
    estimates = []
    for row in results.rows:
        score, paper = row.scores["paper"]["all"], row.paper["all"] if results.is_papers_test else None
        estimates.append(plots.Estimate(row.label, score.bleu, score.bleu_interval, paper))
    return Plot("Table 3 as a plot", plots.estimates(estimates, "BLEU")) if estimates else None


def _sentences_table(title: str, groups: list[tuple[int, list[tuple[str, str]]]], note: str) -> ReportTable:
    rows = [["" if index else f"line {line:,}", *pair] for line, pairs in groups for index, pair in enumerate(pairs)]
    return ReportTable(title, ["sentence", "what", "text"], rows, note, labels=3, prose=True)


def _gains_table(gains: Sequence[RowGain]) -> ReportTable:
    groups = []
    for gain in gains:
        pairs = [("source", gain.source), *([("buckwalter", gain.buckwalter)] if gain.buckwalter else [])]
        pairs += [("reference", gain.reference), (f"{gain.baseline_row}: {gain.baseline_bleu:.1f}", gain.baseline)]
        pairs.append((f"{gain.row}: {gain.bleu:.1f}", gain.translation))
        for word in gain.words:
            counts = f"{word.word_count:,} / {word.ngram_count:,} / {word.lemma_count:,}"
            pairs.append((f"counts: {counts}", f"{word.word} ({word.lemma})"))
        groups.append((gain.line, pairs))
    note = (
        "By sentence BLEU, between each row's median run. These are the best cases, so they overstate the difference. "
        "Counts in train are those of a rare word, its median n-gram, and its lemma, which is in brackets."
    )
    return _sentences_table("Table 5: the largest gains", groups, note)


def _samples_table(samples: Sequence[SampleSentence]) -> ReportTable:
    groups = [(s.line, [("source", s.source), ("reference", s.reference), *s.translations.items()]) for s in samples]
    return _sentences_table("Sample translations", groups, "At even steps through the test set, from the first seed.")


def _attention_plot(found: AttentionExample | None) -> Plot | None:
    if not found or not found.target:
        return None
    picture = plots.attention(found.source, found.target, found.weights)
    return Plot(f"Attention: {found.row}", picture, "Where the best row's model looked as it wrote each unit.")


def _training_table(rows: Sequence[RowResult]) -> ReportTable:
    lines = []
    for row in rows:
        tokens = {kind: counts["tokens"] for kind, counts in row.coverage.get("source", {}).items()}
        share = f"{1 - tokens['random'] / sum(tokens.values()):.1%}" if tokens else MISSING
        lines.append([row.label, share, ", ".join(map(str, row.best_epochs)), number(mean(row.seconds) / 60, 1)])
    return ReportTable(
        "The runs", ["source embeddings", "tokens with a vector", "epoch chosen", "minutes a run"], lines
    )


def _curves_plot(rows: Sequence[RowResult]) -> Plot | None:
    panels = {
        "dev BLEU": {row.label: [run.dev_bleu for run in row.curves] for row in rows},
        "dev loss": {row.label: [run.dev_loss for run in row.curves] for row in rows},
    }
    note = "A line for each seed. Losses are comparable only between rows with the same target units."
    return Plot("Learning curves", plots.learning_curves(panels), note) if rows else None


def translation_document(results: TranslationResults) -> Document:
    counts = results.sentences
    rare = (
        f"The {counts.get('rare', 0):,} sentences with a word whose lemma is over {SentenceSettings.ratio:g} times as "
        "frequent as itself in train."
    )
    sections = [
        section(
            "BLEU",
            *_bleu_tables(results, "all", "Table 3: the whole test set", f"{counts['all']:,} sentences."),
            _bleu_plot(results),
            *_bleu_tables(results, "rare", "Table 4: rare variants", rare),
            claims_table(results.claims),
            evidence_table(results.claims, "BLEU", 2, _METHOD),
            is_main=True,
        ),
        section(
            "Examples", _samples_table(results.samples), _attention_plot(results.attention), _gains_table(results.gains)
        ),
        section("Training", _sizes_table(results), _training_table(results.rows), _curves_plot(results.rows)),
    ]
    introduction = (
        f"The experiment of Tables 2 to 5 in {published.PAPER_A}, on the data listed at the end, with the preset "
        f"{results.preset} unless a row names another. "
        + ("The seeds share their embeddings." if results.share_vectors else "Each seed trains its embeddings afresh.")
    )
    if results.is_papers_test:
        introduction += (
            " This is the paper's test set, so its figures are shown. It trained on TED talks and Wikipedia."
        )
    no_rare = ["There is no Table 4: no test sentence has a rare form of a frequent lemma."] * ("rare" not in counts)
    return Document("Translation", [introduction], sections, no_rare)
