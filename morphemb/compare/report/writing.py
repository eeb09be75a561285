"""An experiment's results as four files."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from morphemb.compare.cells import Record
from morphemb.compare.report import bilingual, formats, similarity, translation
from morphemb.compare.report.common import repeat_section
from morphemb.runtime.storage import staged_file

_DOCUMENTS = {"similarity": similarity.document, "translation": translation.document, "bilingual": bilingual.document}
_NAMED_STEPS = 3


@dataclass(frozen=True)
class Report:
    """`path` is the page, beside which lie .json, .md and .tex files. `summary` is the main tables, in Markdown."""

    path: Path
    results: Record
    summary: str


def write_report(results: Record, folder: Path) -> Report:
    document = _DOCUMENTS[results["experiment"]](results)
    notes = list(document.notes)
    if missing := results["unfinished"]:
        named = "; ".join(missing[:_NAMED_STEPS]) + "; ..." * (len(missing) > _NAMED_STEPS)
        notes.append(f"Steps that are not finished, and are left out: {len(missing):,} ({named}).")
    sections = [section for section in (*document.sections, repeat_section(results)) if section.blocks]
    whole = replace(document, notes=notes, sections=sections)
    texts = {
        "json": json.dumps(results, ensure_ascii=False, allow_nan=False, indent=1) + "\n",
        "md": formats.markdown(whole),
        "tex": formats.latex(whole),
        "html": formats.html(whole),
    }
    for suffix, text in texts.items():
        with staged_file(folder / f"{results['experiment']}.{suffix}", force=True) as staging:
            # A file's name may hold bytes that are not UTF-8.
            staging.write_text(text, encoding="utf-8", errors="replace")
    main = [replace(table, note="", prose=False) for table in document.sections[0].tables if not table.folded]
    return Report(folder / f"{results['experiment']}.html", results, "\n\n".join(map(formats.markdown_table, main)))
