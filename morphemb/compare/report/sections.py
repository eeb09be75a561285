"""The parts that all three reports have: claims, neighbours, and what it takes to repeat the run."""

import json
from collections.abc import Mapping, Sequence

from morphemb.compare.claims import SIGNIFICANCE, Claim
from morphemb.compare.maps import WordMap
from morphemb.compare.provenance import Provenance
from morphemb.compare.report import plots
from morphemb.compare.report.document import MISSING, Best, Plot, ReportTable, Section, number, p_value, section

SIZE_COLUMNS = ("sentences", "tokens", "types", "lemmas", "types analysed")


def claims_table(claims: Sequence[Claim], title: str = "Claims") -> ReportTable:
    rows = []
    for claim in claims:
        count, total = len(claim.comparisons), len(claim.comparisons) + claim.not_run
        verdict = claim.verdict + (f" ({count} of {total} comparisons run)" if 0 < count < total else "")
        whose = "morphemb" if claim.ours else "the paper"
        rows.append([claim.claim, whose, Best(verdict) if claim.verdict == "held" else verdict])
    note = (
        f"Held: every comparison agrees, and each lead has p < {SIGNIFICANCE}. Held in direction: every lead is "
        "positive, but not every one is shown to be significant. Mixed: some comparisons agree. A claim of no lead "
        "or no difference holds unless one is significant. p-values are not corrected for the number of comparisons."
    )
    return ReportTable(title, ["claim", "made by", "here"], rows, note, labels=3, prose=True)


def evidence_table(claims: Sequence[Claim], measure: str, digits: int, method: str) -> ReportTable:
    rows = []
    for claim in claims:
        for index, lead in enumerate(claim.comparisons):
            difference, *ends = (f"{value:+.{digits}f}" for value in (lead.difference, *(lead.interval or ())))
            rows.append(["" if index else claim.claim, lead.name, difference, ", ".join(ends), p_value(lead.p_value)])
    header = ["claim", "comparison", measure, "95% interval", "p"]
    table = ReportTable("The comparisons behind the claims", header, rows, method, labels=2, prose=True, folded=True)
    return table if any(row[3] for row in rows) else table.without("95%")


def neighbors_section(title: str, maps: Sequence[WordMap], plotted: Sequence[WordMap]) -> Section:
    rows = []
    for word in dict.fromkeys(group.word for each in maps for group in each.groups):
        found = [(each.model, group.neighbors) for each in maps for group in each.groups if group.word == word]
        rows += [["" if index else word, model, " · ".join(near)] for index, (model, near) in enumerate(found)]
    for word in dict.fromkeys(word for each in maps for word in each.unknown):
        rows.append([word, ", ".join(each.model for each in maps if word in each.unknown), "no vector"])
    note = "Multidimensional scaling of the unit vectors. A label that would cover another is moved up or down."
    return section(
        title,
        *(Plot(f"Map: {each.model}", plots.word_map(each.groups), note) for each in plotted if each.groups),
        ReportTable("Nearest words", ["word", "model", "nearest first"], rows, labels=3, prose=True, folded=True),
    )


def repeat_section(run: Provenance, command: str | None) -> Section:
    settings = {"command": command, **run.options, **run.versions}
    rows = [[name, v if isinstance(v, str) else json.dumps(v, ensure_ascii=False)] for name, v in settings.items() if v]
    data = [[file.role, file.path, file.sha256, number(file.bytes, 0)] for file in run.data]
    steps = [[step.step, step.cell, number(step.seconds, 1), str(step.threads)] for step in run.steps]
    note = (
        "Each step has a folder under cells/, and the JSON has its settings. A step that was stopped shows only the "
        "time since it was resumed. With one thread, a seed gives the same result on the same machine."
    )
    return section(
        "Repeating this",
        ReportTable("Settings", ["setting", "value"], rows, labels=2, prose=True),
        ReportTable("Data", ["role", "file", "SHA-256", "bytes"], data, labels=3, prose=True, folded=len(data) > 20),
        ReportTable("Steps", ["step", "folder", "seconds", "threads"], steps, note, labels=2, prose=True, folded=True),
    )


def sizes(figures: Mapping[str, float]) -> list[str]:
    """A corpus's figures, under SIZE_COLUMNS."""
    counts = [number(figures.get(name), 0) for name in ("sentences", "tokens", "types", "lemma_types")]
    share = figures.get("analyzed_types_percent")
    return [*counts, MISSING if share is None else f"{share:.1f}%"]
