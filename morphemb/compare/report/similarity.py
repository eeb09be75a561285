"""The report on word similarity."""

from pathlib import Path

from morphemb.compare.cells import Record
from morphemb.compare.published import PAPER_A
from morphemb.compare.report import plots
from morphemb.compare.report.common import SIZE_COLUMNS, claims_table, evidence_table, neighbors_section, sizes
from morphemb.compare.report.document import MISSING, Document, Plot, Section, Table, number, section, with_interval

_MAPPED_ROWS = ("word2vec", "hybrid")


def _table(test: Record, normalization: str) -> Table:
    scores = [score for score in test["scores"] if score["normalization"] == normalization]
    by_label: dict[str, dict[str, Record]] = {}
    for score in scores:
        by_label.setdefault(score["label"], {})[score["oov"]] = score
    best = max((score["spearman"] for score in scores), default=None)
    rows = []
    for label, ways in by_label.items():
        row, last = [label], list(ways.values())[-1]
        for way in map(ways.get, ("zero", "compose")):
            ours = with_interval(way["spearman"], way["interval"], 3, way["spearman"] == best) if way else MISSING
            row += [ours, number(way["paper"]) if way else MISSING]
        rows.append([*row, number(last["centred"], 3), f"{ways['zero']['coverage']:.1%}", str(len(last["seeds"]))])
    note = (
        f"Spearman's correlation on {test['pairs']:,} pairs: the mean over seeds, with its 95% bootstrap interval over "
        "pairs. An unseen word gets a zero vector, or one composed from its n-grams or lemma. Centred: less the mean "
        "vector, composing where the model can. Covered: pairs with both words in the vocabulary."
    )
    header = ["model", "zero", "paper", "composed", "paper", "centred", "covered", "seeds"]
    return Table(f"Table 1: {Path(test['name']).name}, normalisation {normalization}", header, rows, note)


def _test_section(test: Record, normalizations: list[str]) -> Section:
    shown = {score["label"]: score for score in test["scores"] if score["normalization"] == normalizations[-1]}
    rows = [plots.Estimate(label, s["spearman"], s["interval"], s["paper"]) for label, s in shown.items()]
    name, note = Path(test["name"]).name, "Unseen words are composed where the model can."
    method = (
        "A paired bootstrap over the pairs, composing where a model can. The best other row is chosen on this test."
    )
    return section(
        name,
        *(_table(test, normalization) for normalization in normalizations),
        Plot(f"Normalisation {normalizations[-1]}", plots.estimates(rows, "Spearman"), note) if rows else None,
        claims_table(test["claims"], f"Claims, on {name}"),
        evidence_table(test["claims"], "Spearman", 3, method),
    )


def document(results: Record) -> Document:
    corpora = [[name, *sizes(figures)] for name, figures in results["corpora"].items()]
    curves = {"skipgram loss": {row: [losses] for row, losses in results["curves"].items()}}
    note = "The first seed. Models that predict different things have losses that are not comparable."
    maps = results["maps"]
    sections = [
        *(_test_section(test, results["options"]["normalizations"]) for test in results["tests"]),
        neighbors_section("Neighbours", maps, [each for each in maps if each["model"] in _MAPPED_ROWS] or maps[-1:]),
        section(
            "Training",
            Table("The text", ["normalisation", *SIZE_COLUMNS], corpora),
            Plot("Learning curves", plots.learning_curves(curves), note) if results["curves"] else None,
        ),
    ]
    introduction = (
        f"Table 1 of {PAPER_A}, on the data listed at the end. The paper trained 150 and 300 dimensions on 80M tokens "
        "of Arabic Wikipedia, and tested on Arabic WordSim-353. On other data, compare the order of the rows with its "
        "figures, and not the scores."
    )
    return Document("Word similarity", [introduction], sections)
