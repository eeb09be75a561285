"""The report on word translation."""

from collections.abc import Iterator, Sequence
from itertools import product

from morphemb.compare.bilingual.results import BilingualResults, ChosenPairs, SetupScore
from morphemb.compare.published import PAPER_B
from morphemb.compare.report import plots
from morphemb.compare.report.document import Best, Document, Plot, ReportTable, number, section, with_interval
from morphemb.compare.report.sections import claims_table, evidence_table, neighbors_section
from morphemb.compare.settings import PAPER_PRESET, Length
from morphemb.metrics.settings import DrawSettings

_PRESETS = {PAPER_PRESET: "plain BilBOWA", "default": "default preset"}
_METHOD = "At k = 1, by a bootstrap over all the words, which is paired within a scheme."


def _span(length: Length) -> str:
    return f"{length[0]}-{length[1]}"


def _texts_table(texts: Sequence[ChosenPairs]) -> ReportTable:
    rows = []
    for text in texts:
        counts = text.available, text.pairs, text.source_tokens, text.target_tokens, text.all_source, text.all_target
        rows.append([_span(text.length), text.scheme, *(number(count, 0) for count in counts)])
    header = ["length", "scheme", "pairs that fit", "pairs used", "source tokens", "target tokens"]
    note = (
        "Tokens are counted after preprocessing, so each scheme gets other pairs. Skipgram always reads all the text."
    )
    return ReportTable("Table 1: the text", [*header, "all source tokens", "all target tokens"], rows, note, labels=2)


def _accuracy_table(title: str, scores: Sequence[SetupScore]) -> ReportTable:
    best = {rank: max(score.accuracy[rank].mean for score in scores) for rank in scores[0].accuracy}
    rows = []
    for score in scores:
        row = [_PRESETS[score.preset], _span(score.length), score.scheme]
        row += [
            (Best if at.mean == best[k] else str)(f"{at.mean:.1f} ± {at.ssd:.1f}") for k, at in score.accuracy.items()
        ]
        first = score.accuracy["1"]
        rows.append([*row, number(first.psd, 1), with_interval(first.all, first.interval, 1)])
    header = ["model", "length", "scheme", *(f"k = {rank}" for rank in best), "PSD, k = 1", "all words, k = 1"]
    fewest, most = (choose(score.words for score in scores) for choose in (min, max))
    note = (
        "Percent of words with a translation among the nearest k: the mean ± sample deviation of "
        f"{DrawSettings.draws} draws of {scores[0].draw_size:,} from the {DrawSettings.top:,} most frequent. PSD is "
        f"the population deviation. The last column has all {fewest:,}{f' to {most:,}' * (most > fewest)} words that "
        f"preprocessing keeps, with a 95% bootstrap interval. Seeds: {', '.join(map(str, scores[0].seeds))}."
    )
    return ReportTable(title, header, rows, note, labels=3)


def _series(scores: Sequence[SetupScore], rank: str) -> Iterator[plots.SizeSeries]:
    for scheme, preset in product(dict.fromkeys(score.scheme for score in scores), _PRESETS):
        if found := {s.dim: s.accuracy[rank] for s in scores if (s.scheme, s.preset) == (scheme, preset)}:
            label = scheme if preset == PAPER_PRESET else f"{scheme}, {_PRESETS[preset]}"
            deviations = [at.ssd for at in found.values()] if preset == PAPER_PRESET else None
            yield plots.SizeSeries(label, scheme, list(found), [at.mean for at in found.values()], deviations)


def _accuracy_blocks(scores: Sequence[SetupScore]) -> Iterator[ReportTable | Plot]:
    for index, dim in enumerate(sorted({score.dim for score in scores}), 4):
        yield _accuracy_table(f"Table {index}: {dim} dimensions", [score for score in scores if score.dim == dim])
    for index, length in enumerate(sorted({score.length for score in scores}), 1):
        own = [score for score in scores if score.length == length]
        picture = plots.by_size({f"k = {rank}": list(_series(own, rank)) for rank in own[0].accuracy}, "accuracy, %")
        yield Plot(
            f"Figure {index}: pairs of {_span(length)} tokens", picture, "Bars show the draws' sample deviation."
        )


def _curves_plot(results: BilingualResults) -> Plot | None:
    largest = f" {max((score.dim for score in results.scores), default=0)}, "
    shown = {name: losses for name, losses in results.curves.items() if largest in name}
    panels = {f"{side} skipgram loss": {n: [each[side]] for n, each in shown.items()} for side in ("source", "target")}
    note = "The largest size and the first seed. Losses of different schemes or presets are not comparable."
    return Plot("Learning curves", plots.learning_curves(panels), note) if shown else None


def bilingual_document(results: BilingualResults) -> Document:
    claims = claims_table(results.claims), evidence_table(results.claims, "points", 1, _METHOD)
    sections = [
        section("Accuracy", *_accuracy_blocks(results.scores), *claims, is_main=True),
        neighbors_section("Translations", results.maps, results.maps),
        section("Training", _texts_table(results.texts), _curves_plot(results)),
    ]
    introduction = (
        f"The experiment of Tables 1 and 4 to 6 and Figures 1 and 2 in {PAPER_B}, on the data listed at the end. The "
        "paper tested on a dictionary of its own, so its claims are judged here, and its figures are not shown."
    )
    return Document("Word translation", [introduction], sections)
