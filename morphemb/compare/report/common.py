"""The parts that all three reports have: claims, neighbours, and what it takes to repeat the run."""

import json
from collections.abc import Sequence

from morphemb.compare.cells import Record
from morphemb.compare.claims import SIGNIFICANCE
from morphemb.compare.report import plots
from morphemb.compare.report.document import MISSING, Best, Plot, Section, Table, number, p_value, section


def claims_table(claims: Sequence[Record], title: str = "Claims") -> Table:
    rows = []
    for claim in claims:
        count, total = len(claim["comparisons"]), len(claim["comparisons"]) + claim["not_run"]
        verdict = claim["verdict"] + (f" ({count} of {total} comparisons run)" if 0 < count < total else "")
        whose = "morphemb" if claim["ours"] else "the paper"
        rows.append([claim["claim"], whose, Best(verdict) if claim["verdict"] == "held" else verdict])
    note = (
        f"Held: every comparison agrees, and each lead has p < {SIGNIFICANCE}. Held in direction: every lead is "
        "positive, but not every one is shown to be significant. Mixed: some comparisons agree. A claim of no lead "
        "or no difference holds unless one is significant. p-values are not corrected for the number of comparisons."
    )
    return Table(title, ["claim", "made by", "here"], rows, note, labels=3, prose=True)


def evidence_table(claims: Sequence[Record], measure: str, digits: int, method: str) -> Table:
    intervals = any("interval" in each for claim in claims for each in claim["comparisons"])
    rows = []
    for claim in claims:
        for index, each in enumerate(claim["comparisons"]):
            interval = [", ".join(f"{end:+.{digits}f}" for end in each["interval"])] if intervals else []
            lead = f"{each['difference']:+.{digits}f}"
            rows.append(["" if index else claim["claim"], each["name"], lead, *interval, p_value(each.get("p_value"))])
    header = ["claim", "comparison", measure, *["95% interval"] * intervals, "p"]
    return Table("The comparisons behind the claims", header, rows, method, labels=2, prose=True, folded=True)


def neighbors_section(title: str, maps: Sequence[Record], mapped: Sequence[Record]) -> Section:
    """A table for all the models, and a plot for those in `mapped`."""
    rows = []
    for word in dict.fromkeys(group["word"] for each in maps for group in each["groups"]):
        found = [(each["model"], group) for each in maps for group in each["groups"] if group["word"] == word]
        rows += [["" if index else word, model, " · ".join(g["neighbors"])] for index, (model, g) in enumerate(found)]
    unknown = dict.fromkeys(word for each in maps for word in each["unknown"])
    rows += [
        [word, ", ".join(each["model"] for each in maps if word in each["unknown"]), "no vector"] for word in unknown
    ]
    note = "Multidimensional scaling of the unit vectors. A label that would cover another is moved up or down."
    return section(
        title,
        *(Plot(f"Map: {each['model']}", plots.word_map(each["groups"]), note) for each in mapped if each["groups"]),
        Table("Nearest words", ["word", "model", "nearest first"], rows, labels=3, prose=True, folded=True),
    )


def repeat_section(results: Record) -> Section:
    def shown(value: object) -> str:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    settings = {"command": results["command"], **results["options"], **results["versions"]}
    data = [[file["role"], file["path"], file["sha256"], number(file["bytes"], 0)] for file in results["data"]]
    steps = [
        [step["step"], step["cell"], number(step["seconds"], 1), str(step["threads"])] for step in results["steps"]
    ]
    note = (
        "Each step has a folder under cells/, and the JSON has its settings. A step that was stopped shows the time of "
        "its last sitting. With one thread, a seed gives the same result on the same machine."
    )
    rows = [[name, shown(value)] for name, value in settings.items() if value]
    return section(
        "Repeating this",
        Table("Settings", ["setting", "value"], rows, labels=2, prose=True),
        Table("Data", ["role", "file", "SHA-256", "bytes"], data, labels=3, prose=True, folded=len(data) > 20),
        Table("Steps", ["step", "folder", "seconds", "threads"], steps, note, labels=2, prose=True, folded=True),
    )


def sizes(figures: Record) -> list[str]:
    """Under SIZE_COLUMNS."""
    counts = [number(figures.get(name), 0) for name in ("sentences", "tokens", "types", "lemma_types")]
    share = figures.get("analyzed_types_percent")
    return [*counts, MISSING if share is None else f"{share:.1f}%"]


SIZE_COLUMNS = ("sentences", "tokens", "types", "lemmas", "types analysed")
