"""The report on word similarity."""

from pathlib import Path

from morphemb.compare.published import PAPER_A, WORDSIM_353
from morphemb.compare.report import plots
from morphemb.compare.report.document import (
    MISSING,
    Document,
    Plot,
    ReportTable,
    Section,
    number,
    section,
    with_interval,
)
from morphemb.compare.report.sections import SIZE_COLUMNS, claims_table, evidence_table, neighbors_section, sizes
from morphemb.compare.similarity.results import RowScore, SimilarityResults, SimilarityTest

_PLOTTED_ROWS = ("word2vec", "hybrid")


def _table(test: SimilarityTest, normalization: str) -> ReportTable:
    by_label: dict[str, dict[str, RowScore]] = {}
    for score in test.scores:
        if score.normalization == normalization:
            by_label.setdefault(score.label, {})[score.oov] = score
    best = max(score.spearman for ways in by_label.values() for score in ways.values())
    rows = []
    for label, ways in by_label.items():
        row, last = [label], list(ways.values())[-1]
        for way in map(ways.get, ("zero", "compose")):
            row += (
                [with_interval(way.spearman, way.interval, 3, way.spearman == best), number(way.paper)]
                if way
                else [MISSING] * 2
            )
        covered = f"{ways['zero'].coverage:.1%}" if "zero" in ways else MISSING
        rows.append([*row, number(last.centred, 3), covered, str(len(last.seeds))])
    note = (
        f"Spearman's correlation on {test.pairs:,} pairs: the mean over seeds, with its 95% bootstrap interval over "
        "pairs. An unseen word gets a zero vector, or one composed from its n-grams or lemma. Centred: less the mean "
        "vector, composing where the model can. Covered: pairs with both words in the vocabulary."
    )
    header = ["model", "zero", "paper", "composed", "paper", "centred", "covered", "seeds"]
    table = ReportTable(f"Table 1: {Path(test.name).name}, normalisation {normalization}", header, rows, note)
    return table if test.digest in WORDSIM_353 else table.without("paper")


def _test_section(test: SimilarityTest) -> Section:
    normalizations = list(dict.fromkeys(score.normalization for score in test.scores))
    shown = {score.label: score for score in test.scores if score.normalization == normalizations[-1]}
    is_papers = test.digest in WORDSIM_353
    rows = [plots.Estimate(label, s.spearman, s.interval, s.paper if is_papers else None) for label, s in shown.items()]
    name, note = Path(test.name).name, "Unseen words are composed where the model can."
    method = (
        "A paired bootstrap over the pairs, composing where a model can. The best other row is chosen on this test."
    )
    return section(
        name,
        *(_table(test, normalization) for normalization in normalizations),
        Plot(f"Normalisation {normalizations[-1]}", plots.estimates(rows, "Spearman"), note) if rows else None,
        claims_table(test.claims, f"Claims, on {name}"),
        evidence_table(test.claims, "Spearman", 3, method),
        is_main=True,
    )


def similarity_document(results: SimilarityResults) -> Document:
    corpora = [[name, *sizes(figures)] for name, figures in results.corpora.items()]
    curves = {"skipgram loss": {row: [losses] for row, losses in results.curves.items()}}
    note = "The first seed. Models that predict different things have losses that are not comparable."
    plotted = [each for each in results.maps if each.model in _PLOTTED_ROWS] or results.maps[-1:]
    sections = [
        *map(_test_section, results.tests),
        neighbors_section("Neighbours", results.maps, plotted),
        section(
            "Training",
            ReportTable("The text", ["normalisation", *SIZE_COLUMNS], corpora),
            Plot("Learning curves", plots.learning_curves(curves), note) if results.curves else None,
        ),
    ]
    introduction = f"The experiment of Table 1 in {PAPER_A}, on the data listed at the end."
    if any(test.digest in WORDSIM_353 for test in results.tests):
        introduction += (
            " The paper's figures stand beside the scores on its own test, Arabic WordSim-353. It trained 150 and 300 "
            "dimensions on 80M tokens of Wikipedia, so on other text compare the order of the rows, and not the scores."
        )
    missing = [f"Scores left out: {len(test.causes)}. {test.causes[0]}" for test in results.tests if test.causes]
    return Document("Word similarity", [introduction], sections, missing)
