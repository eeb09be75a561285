"""What the sections share: reading results, and writing tables and paragraphs."""

import json
import textwrap
from pathlib import Path

RESULTS = Path(__file__).parents[1] / "results"


def load(name):
    return json.loads((RESULTS / f"{name}.json").read_text(encoding="utf-8"))


def cells_of(results):
    return {name: cell for name, cell in results.items() if name not in ("machine", "version", "elsewhere")}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def blocks(*parts):
    """Join blocks with blank lines. Prose is wrapped; headings, tables, lists and code stay as they are."""

    def wrapped(part):
        if part.startswith(("#", "|", "- ", "<!--")):
            return part
        return textwrap.fill(" ".join(part.split()), 120, break_long_words=False, break_on_hyphens=False)

    return "\n\n".join(wrapped(part) for part in parts if part)


def where(results):
    return results["machine"] + (f", with morphemb {results['version']}" if "version" in results else "")


def source(results, *commands):
    """The commands that made the results, and the hardware."""
    elsewhere = {}
    for cell, provenance in results.get("elsewhere", {}).items():
        elsewhere.setdefault(where(provenance), []).append(f'"{cell}"')
    notes = [f"Measured on {where(results)}.", *(f"On {at}: {', '.join(cells)}." for at, cells in elsewhere.items())]
    comments = (textwrap.fill(note, 120, initial_indent="# ", subsequent_indent="# ") for note in notes)
    return "\n".join(["<!-- not run: a benchmark on real data -->", "```sh", *comments, *commands, "```"])


def millions(count):
    return f"{count / 1e6:.1f}M"
