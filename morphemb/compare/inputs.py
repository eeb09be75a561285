"""The user's files, known by their content."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeAlias

from morphemb.compare.cells import Record, digest
from morphemb.io.lines import STANDARD_INPUT, display_name
from morphemb.io.parallel import check_languages, read_parallel
from morphemb.io.sources import Sentences, list_files
from morphemb.languages.arabic.database.download import file_sha256
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import StrPath
from morphemb.text.pipeline import RULES_VERSION, Pipeline

Paths: TypeAlias = StrPath | Sequence[StrPath]


def as_list(paths: Paths | None) -> list[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths or ())


@dataclass(frozen=True)
class File:
    path: Path
    sha256: str

    @classmethod
    def hashed(cls, path: StrPath) -> "File":
        if os.fspath(path) != STANDARD_INPUT and not Path(path).exists():
            raise MorphembError(f"{path} does not exist.")
        if not Path(path).is_file():
            raise MorphembError(f"{display_name(path)} is not an ordinary file, which is needed to read it again.")
        return cls(Path(path), file_sha256(Path(path)))

    def record(self, role: str) -> Record:
        return {"role": role, "path": str(self.path), "bytes": self.path.stat().st_size, "sha256": self.sha256}


@dataclass(frozen=True)
class Text:
    """Files, or a column of one, in order. `hashes` has an item for each part."""

    parts: tuple[File | Sentences, ...]
    hashes: tuple[str, ...]
    encoding: str | None

    @classmethod
    def of(cls, paths: Paths | None, encoding: str | None) -> "Text":
        files: list[File] = []
        for path in as_list(paths):
            if not (found := list_files(path)):
                raise MorphembError(f"The folder {path} has no files.")
            files += map(File.hashed, found)
        return cls(tuple(files), tuple(file.sha256 for file in files), encoding)

    def __add__(self, other: "Text") -> "Text":
        return Text(self.parts + other.parts, self.hashes + other.hashes, self.encoding)

    @property
    def key(self) -> Record:
        return {"sha256": list(self.hashes), "encoding": self.encoding}

    def records(self, role: str) -> list[Record]:
        return [part.record(role) for part in self.parts if isinstance(part, File)]

    def sources(self) -> list[Any]:
        """What to read. A long run must not store the results of an edited file under the hash of the old one."""
        for part in self.parts:
            if isinstance(part, File) and File.hashed(part.path) != part:
                raise MorphembError(f"{part.path} has changed since this run began. Run the command again.")
        return [part.path if isinstance(part, File) else part for part in self.parts]


class Parallel:
    """Two files line for line, or one of `source TAB target`. It is read at once, so that faults show early."""

    def __init__(self, paths: Paths, encoding: str | None, source: Pipeline, target: Pipeline) -> None:
        given = list(dict.fromkeys(os.fspath(path) for path in as_list(paths)))
        if len(given) not in (1, 2):
            raise MorphembError("Give parallel text as two files, or as one file of source TAB target.")
        self.files, self.encoding = [File.hashed(path) for path in given], encoding
        self.lines = read_parallel(given[0], given[-1], encoding)
        if not all("".join(side).strip() for side in self.lines):
            raise MorphembError(f"{' or '.join(given)} has no text.")
        check_languages(*self.lines, source.lang, target.lang)

    @property
    def key(self) -> Record:
        return {"sha256": [file.sha256 for file in self.files], "encoding": self.encoding}

    def side(self, index: int) -> Text:
        """0 is the source, and 1 the target."""
        if len(self.files) == 2:
            return Text((self.files[index],), (self.files[index].sha256,), self.encoding)
        return Text((Sentences(self.lines[index]),), (digest(self.lines[index]),), self.encoding)

    def records(self, role: str) -> list[Record]:
        return [file.record(role) for file in self.files]


def pipeline_key(pipeline: Pipeline) -> Record:
    """An analyser is known by its data, as its name may be a path."""
    key = {"lang": pipeline.lang, **changed_fields(pipeline), "rules_version": RULES_VERSION}
    if "stop_words" in key:
        key["stop_words"] = digest(key["stop_words"])
    return {**key, "analyzer": pipeline.fingerprint or pipeline.analyzer}


def changed_fields(settings: Any) -> Record:
    """A dataclass's fields that differ from their defaults, so that adding a setting leaves finished cells valid."""
    values = ((item, getattr(settings, item.name)) for item in fields(settings) if item.compare)
    return {item.name: value for item, value in values if value != item.default}
