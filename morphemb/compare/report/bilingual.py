"""The report on word translation."""

from collections.abc import Iterator, Sequence

from morphemb.compare.cells import Record
from morphemb.compare.published import PAPER_B
from morphemb.compare.report import plots
from morphemb.compare.report.common import claims_table, evidence_table, neighbors_section
from morphemb.compare.report.document import Best, Document, Plot, Table, number, section, with_interval

_PRESETS = {"paper": "plain BilBOWA", "default": "default preset"}
_METHOD = "At k = 1, by a bootstrap over all the words, which is paired within a scheme."


def _span(length: Sequence[int]) -> str:
    return f"{length[0]}-{length[1]}"


def _texts_table(texts: Sequence[Record]) -> Table:
    fields = ("available", "pairs", "source_tokens", "paper_tokens", "target_tokens", "all_source", "all_target")
    rows = [[_span(text["length"]), text["scheme"], *(number(text[name], 0) for name in fields)] for text in texts]
    header = ["length", "scheme", "pairs that fit", "pairs used", "source tokens", "paper", "target tokens"]
    note = (
        "Tokens are counted after preprocessing, so each scheme gets other pairs. Skipgram reads all the text in every "
        "cell. The paper has 24,000 pairs, and about 190,000 source tokens in its short ones."
    )
    return Table("Table 1: the text", [*header, "all source tokens", "all target tokens"], rows, note, labels=2)


def _accuracy_table(title: str, scores: Sequence[Record]) -> Table:
    ranks = list(scores[0]["accuracy"])
    best = {rank: max(score["accuracy"][rank]["mean"] for score in scores) for rank in ranks}
    rows = []
    for score in scores:
        row = [_PRESETS[score["preset"]], _span(score["length"]), score["scheme"]]
        for rank, at in score["accuracy"].items():
            text = f"{at['mean']:.1f} ± {at['ssd']:.1f}"
            row += [Best(text) if at["mean"] == best[rank] else text, number(at["paper"])]
        first = score["accuracy"]["1"]
        rows.append([*row, number(first["psd"], 1), with_interval(first["all"], first["interval"], 1)])
    header = ["model", "length", "scheme", *(name for rank in ranks for name in (f"k = {rank}", "paper"))]
    fewest, most = (choose(score["words"] for score in scores) for choose in (min, max))
    note = (
        f"Percent of words with a translation among the nearest k: the mean ± sample deviation of 10 draws of "
        f"{scores[0]['draw_size']:,} from the 3,000 most frequent. PSD is the population deviation. The last column "
        f"has all {fewest:,}{f' to {most:,}' * (most > fewest)} words that preprocessing keeps, with a 95% bootstrap "
        f"interval. Seeds: {', '.join(map(str, scores[0]['seeds']))}."
    )
    return Table(title, [*header, "PSD, k = 1", "all words, k = 1"], rows, note, labels=3)


def _accuracy_blocks(scores: Sequence[Record]) -> Iterator[Table | Plot]:
    for index, dim in enumerate(sorted({score["dim"] for score in scores})):
        yield _accuracy_table(f"Table {4 + index}: {dim} dimensions", [s for s in scores if s["dim"] == dim])
    for index, span in enumerate(dict.fromkeys(_span(score["length"]) for score in scores), 1):
        picture = plots.accuracy_by_size([score for score in scores if _span(score["length"]) == span])
        yield Plot(f"Figure {index}: pairs of {span} tokens", picture, "Bars show the draws' sample deviation.")


def _curves_plot(results: Record) -> Plot | None:
    largest = f" {results['options']['dims'][-1]}, "
    shown = {name: losses for name, losses in results["curves"].items() if largest in name}
    panels = {f"{side} skipgram loss": {n: [each[side]] for n, each in shown.items()} for side in ("source", "target")}
    note = "The largest size and the first seed. Losses of different schemes or presets are not comparable."
    return Plot("Learning curves", plots.learning_curves(panels), note) if shown else None


def document(results: Record) -> Document:
    claims = results["claims"]
    accuracy = [
        *_accuracy_blocks(results["scores"]),
        claims_table(claims),
        evidence_table(claims, "points", 1, _METHOD),
    ]
    sections = [
        section("Accuracy", *accuracy),
        neighbors_section("Translations", results["maps"], results["maps"]),
        section("Training", _texts_table(results["texts"]), _curves_plot(results)),
    ]
    introduction = (
        f"Tables 1 and 4 to 6 and Figures 1 and 2 of {PAPER_B}, on the data listed at the end. The paper trained on "
        "TED talks and tested on a machine-translated dictionary. On other data, compare the order of the cells "
        "with its figures, and not the scores."
    )
    return Document("Word translation", [introduction], sections)
