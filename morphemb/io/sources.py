"""What users give as running text (files, folders, standard input, text in memory), as streams of blocks."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

from morphemb.io.lines import STANDARD_INPUT, display_name, is_stream, join_lines, whole_tokens
from morphemb.io.memory import Sentences as Sentences
from morphemb.io.memory import is_table, memory_table
from morphemb.io.options import ANALYZED_FORMATS, InputOptions
from morphemb.io.reading import OpenFile, no_table
from morphemb.runtime.arguments import each_item
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import note
from morphemb.runtime.storage import StrPath, artefact_kind

# Paths, Sentences, lists of tokens, a Series or array of sentences, or a table.
TextInput: TypeAlias = StrPath | Sentences | Iterable[Any]

_SAMPLED_FILES, _SAMPLED_BYTES = 50, 1 << 16
_FILE_NAME = re.compile(r"\S*[/\\]\S*|\S+\.[A-Za-z]\w{0,5}")


@dataclass(frozen=True)
class BlockStream:
    """`blocks` are UTF-8 cut at whitespace, and the last ends a line. `size` is the stored bytes, where known."""

    blocks: Iterator[bytes]
    size: int | None = None
    any_thread: bool = True


def _is_sentence(item: object) -> bool:
    """Of the first item of a Series, array or generator, which may hold paths instead."""
    if isinstance(item, str):
        return not (os.path.exists(item) or _FILE_NAME.fullmatch(item))  # noqa: PTH110 (Path raises on long names)
    return item is None or isinstance(item, float) or type(item).__name__ == "NAType"


def list_inputs(text: Any) -> list[Any]:
    """Each path, corpus, table or Sentences. A string, alone or in a list, is a path."""
    if isinstance(text, io.TextIOBase):
        return [Sentences(text)]
    if isinstance(text, str | os.PathLike) or is_table(text) or not isinstance(text, Iterable):
        return [text]
    if isinstance(text, bytes | io.IOBase):
        raise MorphembError("The text is bytes or a binary file. Give its path, or open it as text.")
    items = each_item(text, "The text")
    first = next(items, items)
    if first is items:
        raise MorphembError("No text was given.")
    given: Iterator[Any] = chain([first], items)
    if isinstance(first, Mapping) and not is_table(first):
        return [list(given)]
    is_tokens = isinstance(first, list | tuple) or (getattr(first, "ndim", 0) == 1 and not hasattr(first, "iloc"))
    if (is_tokens and not is_table(first)) or (not isinstance(text, list | tuple) and _is_sentence(first)):
        return [Sentences(given)]
    return [each for item in given for each in list_inputs(item)]


def list_files(path: StrPath) -> list[StrPath]:
    """A file, or those under a folder in order of name. Hidden files and morphemb's own folders are left out."""
    if os.fspath(path) == STANDARD_INPUT:
        return [path]
    if not os.path.exists(path):  # noqa: PTH110
        is_text = isinstance(path, str) and not _FILE_NAME.fullmatch(path) and (" " in path or not path.isascii())
        hint = " To pass text itself from Python, wrap it in morphemb.Sentences." if is_text else ""
        raise MorphembError(f"{os.fspath(path)[:200]} does not exist.{hint}")
    if not Path(path).is_dir():
        return [path]
    if kind := artefact_kind(path):
        raise MorphembError(f"{path} is a morphemb {kind} folder, but text is needed here.")
    if (Path(path) / "tokens.npy").exists():
        raise MorphembError(f"{path} looks like a corpus whose manifest is missing or damaged. Build it again.")
    files: list[StrPath] = []
    for child in sorted(Path(path).iterdir()):
        if child.name.startswith((".", "morphemb-scratch-")) or child.name in ("Thumbs.db", "desktop.ini", "__MACOSX"):
            continue
        if child.is_symlink() and Path(path).resolve().is_relative_to(os.path.realpath(child)):
            continue  # a link back to a folder that is being listed
        if not child.is_dir() or not (kind := artefact_kind(child)):
            files += list_files(child)
        elif kind == "corpus":
            note(f"Leaving out {child}, which is a corpus and not text. Name it to include it.")
    return files


def _name(item: Any) -> str:
    if isinstance(item, str | os.PathLike):
        return display_name(item)
    return "the given sentences" if isinstance(item, Sentences) else "the given table"


class TextFiles:
    """Inputs that are all raw or all analysed. `lang` finds the column of each table, and the side of each TMX.

    `live` hands on each line of a pipe as it arrives.
    """

    def __init__(
        self, inputs: Sequence[Any], options: InputOptions, lang: str | None, threads: int = 1, live: bool = False
    ) -> None:
        self._items: list[Any] = []
        for item in inputs:
            is_path = isinstance(item, str | os.PathLike)
            if not (is_path or isinstance(item, Sentences) or is_table(item)):
                raise MorphembError(f"Text must be paths or morphemb.Sentences, not {type(item).__name__}.")
            if not (found := list_files(item) if is_path else [item]):
                raise MorphembError(f"The folder {item} has no files.")
            self._items.extend(found)
        paths = [item for item in self._items if isinstance(item, str | os.PathLike)]
        if paths.count(STANDARD_INPUT) > 1:
            raise MorphembError("Standard input (-) can be given only once.")
        self.options, self._lang = options, None if options.from_buckwalter else lang
        self._read_ahead, self.live = threads > 1, live and any(map(is_stream, paths))
        self._is_one_file = len(self._items) == len(paths) == 1
        self._begins_in_memory = isinstance(self._items[0], Sentences)
        self._sizes = [
            Path(item).stat().st_size if isinstance(item, str | os.PathLike) and not is_stream(item) else None
            for item in self._items
        ]
        self.size = None if None in self._sizes else sum(filter(None, self._sizes))
        self.name = _name(self._items[0]) + (" and the other inputs" if len(self._items) > 1 else "")
        self._advance: Callable[[int], None] | None = None
        self._unreported = 0
        self._choices: dict[str, str] = {}
        # The beginnings of the first files, if they come after text in memory.
        self.added_files: dict[str, str] = {}
        self._reported = self._tables = 0
        self.format, self._first_blocks = self._open(self._items[0])
        self.analyzed = self.format in ANALYZED_FORMATS
        self.tag = (options.tag or "lemma").lower() if self.analyzed else None
        self.report_columns(is_finished=len(self._items) == 1)

    def _count(self, size: int) -> None:
        self._unreported += size
        if self._advance and self._unreported >= 1 << 18:
            size, self._unreported = self._unreported, 0
            self._advance(size)

    def _open(self, item: Any) -> tuple[str, Iterator[bytes]]:
        name, options = _name(item), self.options
        if isinstance(item, Sentences):
            # One item is one sentence, so a line that resembles markup must not make the rest be read as such.
            found = options.input_format if options.input_format != "auto" else "text"
            opened = OpenFile.of_blocks(join_lines(item.lines()), name, found, [options.column])
        elif is_table(item):
            opened = OpenFile.of_blocks(iter(()), name, "text")
            opened.table = memory_table(item, name)
        else:
            is_only_table = options.column is not None and self._is_one_file
            reading: dict[str, Any] = {"live": self.live, "advance": self._count, "read_ahead": self._read_ahead}
            opened = OpenFile.open(item, options, [options.column], is_table=is_only_table, **reading)
        self._tables += opened.table is not None or opened.format == "tmx"

        def report(choice: str) -> None:
            self._choices.setdefault(choice, name)

        return opened.format, opened.text(options, self._lang, report)

    def report_columns(self, is_finished: bool = True) -> None:
        """Name the columns that were chosen, once for all files alike. Files may be opened on other threads."""
        for choice, name in list(self._choices.items())[self._reported :]:
            note(f"{choice} of {name}.")
            self._reported += 1
        # Beside sentence pairs, the column may be meant for the other language's files.
        if is_finished and self.options.column is not None and not self._tables and not self._begins_in_memory:
            raise no_table(self.name, self.format)

    def _blocks(self, number: int) -> Iterator[bytes]:
        item = self._items[number]
        found, blocks = self._open(item) if number else (self.format, self._first_blocks)
        name, is_added = _name(item), self._begins_in_memory and 0 < number <= _SAMPLED_FILES
        for block in whole_tokens(blocks, name):
            if (found in ANALYZED_FORMATS) != self.analyzed and block.strip():
                raise MorphembError(
                    f"{_name(self._items[0])} is read as {self.format} and {name} as {found}, but raw and "
                    "analysed text cannot be mixed. Give one kind, or name the format with --input-format."
                )
            if is_added and block and name not in self.added_files:
                self.added_files[name] = block[:_SAMPLED_BYTES].decode(errors="ignore")
            yield block

    def streams(self, advance: Callable[[int], None] | None = None) -> list[BlockStream]:
        """To be called once. Each file is opened only when its turn comes."""
        self._advance = advance
        return [
            BlockStream(self._blocks(number), size, any_thread=not isinstance(item, Sentences))
            for number, (item, size) in enumerate(zip(self._items, self._sizes, strict=True))
        ]
