"""An experiment's results as four files."""

import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path

from morphemb.compare.provenance import Provenance
from morphemb.compare.report import formats
from morphemb.compare.report.document import Document
from morphemb.compare.report.sections import repeat_section
from morphemb.compare.steps import Json
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.outputs import replacing_file
from morphemb.runtime.storage import MANIFEST, parse_manifest

_SUFFIXES = ("json", "md", "tex", "html")
_NAMED_STEPS = 3


@dataclass(frozen=True)
class Report:
    """`path` is the page, beside which lie .json, .md and .tex files. `summary` is the main tables, in Markdown."""

    path: Path
    results: Json
    summary: str


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def check_report_files(folder: Path, name: str) -> None:
    """Refuse to replace a file that the user wrote or edited. The manifest has the hashes of the reports."""
    written = (parse_manifest(folder) or {}).get("reports", {})
    paths = [folder / f"{name}.{suffix}" for suffix in _SUFFIXES]
    # Release 0.1.0 kept no hashes, and always wrote all four files.
    if name not in written and all(map(Path.is_file, paths)):
        return
    for path in filter(Path.exists, paths):
        if not path.is_file() or _sha256(path.read_bytes()) not in written.get(name, ()):
            raise MorphembError(f"{path} was written or edited by someone else, so it is not replaced. Rename it.")


def write_report(
    folder: Path, name: str, record: Json, document: Document, provenance: Provenance, command: str | None
) -> Report:
    gaps = list(document.gaps)
    if missing := provenance.unfinished:
        named = "; ".join(missing[:_NAMED_STEPS]) + "; ..." * (len(missing) > _NAMED_STEPS)
        gaps.append(f"Steps that are not finished, and are left out: {len(missing):,} ({named}).")
    sections = [section for section in (*document.sections, repeat_section(provenance, command)) if section.blocks]
    whole = replace(document, notes=[*document.notes, *gaps], sections=sections)
    texts = (
        json.dumps(record, ensure_ascii=False, allow_nan=False, indent=1) + "\n",
        *(write(whole) for write in (formats.markdown, formats.latex, formats.html)),
    )
    # A file's name may hold bytes that are not UTF-8.
    files = {
        folder / f"{name}.{suffix}": text.encode(errors="replace")
        for suffix, text in zip(_SUFFIXES, texts, strict=True)
    }
    with replacing_file(folder / MANIFEST) as staging:
        check_report_files(folder, name)
        # The earlier hashes stay, in case this is stopped before the files are replaced.
        contents = [*files.values(), *(path.read_bytes() for path in files if path.exists())]
        manifest = parse_manifest(folder) or {}
        manifest.setdefault("reports", {})[name] = list(map(_sha256, contents))
        staging.write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    for path, content in files.items():
        with replacing_file(path) as staging:
            staging.write_bytes(content)
    tests = [section for section in document.sections if section.is_main]
    main = [replace(table, note="", prose=False) for test in tests for table in test.tables if not table.folded]
    return Report(folder / f"{name}.html", record, "\n\n".join([*map(formats.markdown_table, main), *gaps]))
