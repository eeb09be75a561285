"""`morphemb info`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Unpack

import click

from morphemb.cli.common import emit, json_option
from morphemb.cli.input_options import input_options
from morphemb.cli.options import SectionedCommand
from morphemb.io.options import InputKeywords
from morphemb.runtime.errors import MorphembError

_LONGEST_LIST = 12


@click.command(cls=SectionedCommand)
@click.argument("artefact", type=click.Path(path_type=Path))
@click.option("--test", multiple=True, metavar="TEXT", help="For a corpus: say how much of this text it has not seen.")
@json_option
@input_options
def command(artefact: Path, test: tuple[str, ...], as_json: bool, **options: Unpack[InputKeywords]) -> None:
    """Describe a corpus, vectors, bilingual vectors or a translator: its size, settings and preprocessing.

    \b
    Examples:
      morphemb info model
      morphemb info corpus --test test.ar
    """
    from morphemb.runtime.outputs import read_consistently

    record = read_consistently(artefact, lambda: _describe(artefact, test, **options))
    rows = list(_rows(record))
    width = max(len(label) for label, _ in rows)
    emit(as_json, record, "\n".join(f"{label:<{width}}  {value}".rstrip() for label, value in rows))


def _describe(folder: Path, test: tuple[str, ...] = (), **options: Unpack[InputKeywords]) -> dict[str, Any]:
    """The manifest, with figures that only the data gives, and the same for the artefacts inside the folder."""
    from morphemb.runtime.storage import artefact_kind, folder_size, read_manifest

    kind = artefact_kind(folder)
    if kind is None:
        problem = (
            "is not a folder that morphemb made, or its manifest is damaged" if folder.exists() else "does not exist"
        )
        raise MorphembError(f"{folder} {problem}.")
    if test and kind != "corpus":
        raise MorphembError(f"--test needs a corpus, and {folder} is a {kind} folder.")
    # A manifest of any version can be shown; the kinds that are opened below check their own.
    record = {
        key: value for key, value in read_manifest(folder, kind, 2**31).items() if key not in ("product", "files")
    }
    if kind == "corpus":
        from morphemb.corpus.corpus import Corpus
        from morphemb.corpus.statistics import describe_corpus

        record |= describe_corpus(Corpus.load(folder), list(test) or None, **options)
    elif kind == "vectors":
        from morphemb.vectors.vectors import Vectors

        vectors = Vectors.load(folder)
        if vectors.counts.any():
            record["tokens"] = int(vectors.counts.sum())
        if vectors.ngrams is not None:
            record["tables"]["ngrams"]["buckets_in_use"] = len(vectors.ngrams.bucket_ids)
    record["bytes"] = folder_size(folder)
    inner = {
        path.name: _describe(path)
        for path in sorted(folder.glob("[!.]*"))
        if not path.is_symlink() and artefact_kind(path)
    }
    return {**record, "contains": inner} if inner else record


def _rows(record: Mapping[str, Any], depth: int = 0) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if value in (None, "", [], {}) or key.endswith("crc32"):
            continue
        label = "  " * depth + key.removesuffix("_percent").replace("_", " ")
        if isinstance(value, dict):
            yield label, ""
            yield from _rows(value, depth + 1)
        else:
            yield label, _text(value) + "%" * key.endswith("_percent")


def _text(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.4g}" if abs(value) < 1000 else f"{value:,.0f}"
        case list() if len(value) > _LONGEST_LIST or any(isinstance(item, dict) for item in value):
            return f"{len(value):,} items; the last is {_text(value[-1])}"
        case list():
            return ", ".join(map(_text, value))
        case dict():
            return ", ".join(f"{key} {_text(item)}" for key, item in value.items())
    return str(value)
