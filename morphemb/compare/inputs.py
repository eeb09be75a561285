"""The user's data, known by its content."""

import hashlib
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from morphemb.compare.steps import Json, digest
from morphemb.io.encodings import display_name, encoding_of
from morphemb.io.memory import Sentences, is_table, memory_table
from morphemb.io.options import FileOptions, InputOptions, ParallelOptions
from morphemb.io.parallel import ParallelInput, read_parallel
from morphemb.io.reading import OpenFile, read_sentences
from morphemb.io.sources import TextInput, list_files, list_inputs
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.settings import declared, sort_settings
from morphemb.runtime.storage import StrPath
from morphemb.text.pipeline import Pipeline


@dataclass(frozen=True)
class DataFile:
    role: str
    path: str
    bytes: int
    sha256: str

    @classmethod
    def hashed(cls, role: str, path: StrPath) -> "DataFile":
        if os.fspath(path) != "-" and not Path(path).exists():
            raise MorphembError(f"{path} does not exist.")
        if not Path(path).is_file():
            raise MorphembError(f"{display_name(path)} is not an ordinary file, which is needed to read it again.")
        with Path(path).open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
            return cls(role, str(Path(path)), file.tell(), sha256)


def data_files(role: str, *given: object) -> list[DataFile]:
    """The files among the arguments. Data in memory has no record."""
    paths = dict.fromkeys(Path(item) for item in given if isinstance(item, str | os.PathLike))
    return [DataFile.hashed(role, path) for path in paths]


@dataclass(frozen=True)
class TextFile:
    """A file of running text, and how to read it. `lang` finds its column."""

    file: DataFile
    options: InputOptions
    lang: str

    @property
    def key(self) -> Json:
        own = replace(self.options, encoding=encoding_of(self.file.path, self.options.encoding))
        changed = {name: value for name, value in resolved(own).items() if value != getattr(InputOptions, name)}
        return {"sha256": self.file.sha256, **changed}

    def source(self, is_mixed: bool) -> str | Sentences:
        """Beside text in memory, to which no column or format applies, a file that needs one is read here."""
        path, options = self.file.path, self.options
        # A long run must not store the results of an edited file under the hash of the old one.
        if DataFile.hashed(self.file.role, path) != self.file:
            raise MorphembError(f"{path} has changed since this run began. Run the command again.")
        # The column may be meant for other inputs, such as the parallel text.
        has_column = options.column is not None and OpenFile.open(path, options, [options.column]).table is not None
        if not is_mixed or not (has_column or options.input_format != InputOptions.input_format):
            return path
        column, encoding = options.column if has_column else None, options.encoding
        return Sentences(
            read_sentences(path, lang=self.lang, column=column, encoding=encoding, input_format=options.input_format)
        )


@dataclass(frozen=True)
class TrainingText:
    """Files and lists of lines, in order. `key` has an item for each."""

    parts: tuple[TextFile | list[str], ...] = field(repr=False)
    key: tuple[Json, ...]

    @classmethod
    def of_lines(cls, lines: list[str]) -> "TrainingText":
        # This is also the hash of a plain file of these lines, so that experiments share that file's corpus.
        sha256 = hashlib.sha256()
        for line in lines:
            sha256.update(f"{line}\n".encode())
        return cls((lines,), ({"sha256": sha256.hexdigest()},))

    @classmethod
    def of(cls, role: str, text: TextInput | None, lang: str, options: FileOptions) -> "TrainingText":
        reading, _ = sort_settings(resolved(options), InputOptions, ParallelOptions)
        whole = cls((), ())
        for item in [] if text is None or (isinstance(text, list | tuple) and not text) else list_inputs(text):
            if not isinstance(item, str | os.PathLike):
                whole += cls.of_lines(_memory_lines(item, f"the {role}", lang, options))
            elif files := [
                TextFile(DataFile.hashed(role, path), InputOptions(**reading), lang) for path in list_files(item)
            ]:
                whole += cls(tuple(files), tuple(file.key for file in files))
            else:
                raise MorphembError(f"The folder {item} has no files.")
        return whole

    def __add__(self, other: "TrainingText") -> "TrainingText":
        return TrainingText(self.parts + other.parts, self.key + other.key)

    @property
    def files(self) -> list[DataFile]:
        return [part.file for part in self.parts if isinstance(part, TextFile)]

    def sources(self) -> tuple[list[Any], Json]:
        """What to read, and the keywords with which to read it."""
        is_mixed = len(self.files) < len(self.parts)
        sources = [part.source(is_mixed) if isinstance(part, TextFile) else Sentences(part) for part in self.parts]
        options = next((resolved(part.options) for part in self.parts if isinstance(part, TextFile)), {})
        return sources, {"encoding": options.get("encoding")} if is_mixed else options


def _memory_lines(item: Any, name: str, lang: str, options: FileOptions) -> list[str]:
    if is_table(item):
        table = memory_table(item, name)
        index = table.choose(options.column, lang)
        item = Sentences([row[index] for row in table.rows])
    if not isinstance(item, Sentences):
        raise MorphembError(f"{name.capitalize()} must be paths or morphemb.Sentences, not {type(item).__name__}.")
    return list(item.lines(name))


class Bitext:
    """Parallel text. It is read at once, so that faults show before any training."""

    def __init__(
        self, role: str, text: ParallelInput, source: Pipeline, target: Pipeline, options: ParallelOptions
    ) -> None:
        is_paths = isinstance(text, list | tuple) and all(isinstance(item, str | os.PathLike) for item in text)
        sides = list(text) if is_paths and len(text) in (1, 2) else [text]  # type: ignore[arg-type]
        self.files = data_files(role, *sides)
        self.lines = read_parallel(
            *sides,
            languages=(source.lang, target.lang),
            role=role,
            any_script=source.pretokenized or target.pretokenized,
            **resolved(options),
        )
        if not all("".join(side).strip() for side in self.lines):
            raise MorphembError(f"{' or '.join(file.path for file in self.files) or f'The {role} text'} has no text.")
        self.source, self.target = map(TrainingText.of_lines, self.lines)
        self.key = [*self.source.key, *self.target.key]


def resolved(settings: Any) -> Json:
    """Every declared setting of a dataclass, so that a changed default changes a step's key too."""
    return {item.name: getattr(settings, item.name) for item in declared(type(settings))}


def pipeline_key(pipeline: Pipeline) -> Json:
    """An analyser is known by its data, as its name may be a path."""
    stop_words = pipeline.stop_words and digest(pipeline.stop_words)
    return {**resolved(pipeline), "stop_words": stop_words, "analyzer": pipeline.fingerprint or pipeline.analyzer}
