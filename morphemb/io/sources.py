"""What users give as text (files, folders, standard input, sentences in memory), as sources of blocks."""

import io
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

from morphemb.io.formats import ANALYZED_FORMATS, InputOptions, convert_blocks, join_lines, open_text
from morphemb.io.lines import STANDARD_INPUT, PathLike, display_name, whole_tokens
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import artefact_kind


@dataclass(frozen=True)
class Sentences:
    """Text in memory: each item is one sentence, as a string or a list of tokens. It is read once."""

    items: Iterable[str | Sequence[str]]

    def lines(self) -> Iterator[str]:
        for number, item in enumerate([self.items] if isinstance(self.items, str) else self.items, 1):
            try:
                line = item if isinstance(item, str) else " ".join(item)
                line.encode()
            except (TypeError, UnicodeError):
                line = "\0"
            if "\0" in line:
                raise MorphembError(f"Sentence {number} is not text or a list of tokens: {repr(item)[:60]}.")
            yield line.removesuffix("\n").replace("\n", " ")


Text: TypeAlias = PathLike | Sentences | Iterable[PathLike] | Iterable[Sequence[str]]


@dataclass(frozen=True)
class Source:
    """`blocks` are UTF-8 cut at whitespace, and the last ends a line. `size` is the stored bytes, where known."""

    blocks: Iterator[bytes]
    size: int | None = None
    any_thread: bool = True


def list_inputs(text: Any) -> list[Any]:
    """Strings are paths. Lists of tokens, as gensim takes them, and open text files need no Sentences around them."""
    if isinstance(text, io.TextIOBase):
        return [Sentences(text)]
    if isinstance(text, str | os.PathLike) or not isinstance(text, Iterable):
        return [text]
    items = iter(text)
    first = next(items, None)
    if first is None:
        raise MorphembError("No text was given.")
    return [Sentences(chain([first], items))] if isinstance(first, list | tuple) else [first, *items]


def list_files(path: PathLike) -> list[PathLike]:
    if os.fspath(path) == STANDARD_INPUT:
        return [path]
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a sentence too long to be a name)
        hint = " To pass text itself from Python, wrap it in morphemb.Sentences." if " " in os.fspath(path) else ""
        raise MorphembError(f"{os.fspath(path)[:200]} does not exist.{hint}")
    if not Path(path).is_dir():
        return [path]
    if kind := artefact_kind(path):
        raise MorphembError(f"{path} is a morphemb {kind} folder, but text is needed here.")
    if (Path(path) / "tokens.npy").exists():
        raise MorphembError(f"{path} looks like a corpus whose manifest is missing or damaged. Build it again.")
    visible = [child for child in sorted(Path(path).iterdir()) if not child.name.startswith(".")]
    return [file for child in visible for file in list_files(child)]


def _stored_size(item: PathLike | Sentences) -> int | None:
    if isinstance(item, Sentences) or os.fspath(item) == STANDARD_INPUT:
        return None
    status = Path(item).stat()
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def _name(item: PathLike | Sentences) -> str:
    return "the given sentences" if isinstance(item, Sentences) else display_name(item)


class TextFiles:
    """Inputs that are all raw or all analysed. A folder stands for the files under it, in order of name."""

    def __init__(self, inputs: Sequence[PathLike | Sentences], options: InputOptions, threads: int) -> None:
        self._items: list[PathLike | Sentences] = []
        for item in inputs:
            if not isinstance(item, str | os.PathLike | Sentences):
                raise MorphembError(f"Text must be paths or morphemb.Sentences, not {type(item).__name__}.")
            found = [item] if isinstance(item, Sentences) else list_files(item)
            if not found:
                raise MorphembError(f"The folder {item} has no files.")
            self._items.extend(found)
        if self._items.count(STANDARD_INPUT) > 1:
            raise MorphembError("Standard input (-) can be given only once.")
        self.options = options
        self._read_ahead = threads > 1
        self._sizes = [_stored_size(item) for item in self._items]
        self.size = None if None in self._sizes else sum(filter(None, self._sizes))
        self.name = _name(self._items[0]) + (" and the other inputs" if len(self._items) > 1 else "")
        self._advance: Callable[[int], None] | None = None
        self._unreported = 0
        self.format, self._first_blocks = self._open(self._items[0])
        self.analyzed = self.format in ANALYZED_FORMATS
        self.tag = (options.tag or "lemma").lower() if self.analyzed else None

    def _count(self, size: int) -> None:
        self._unreported += size
        if self._advance and self._unreported >= 1 << 18:
            size, self._unreported = self._unreported, 0
            self._advance(size)

    def _open(self, item: PathLike | Sentences) -> tuple[str, Iterator[bytes]]:
        if isinstance(item, Sentences):
            # One item is one sentence, so a line that resembles markup must not make the rest be read as such.
            options = (
                replace(self.options, input_format="text") if self.options.input_format == "auto" else self.options
            )
            return convert_blocks(join_lines(item.lines()), _name(item), options)
        return open_text(item, self.options, self._count, self._read_ahead)

    def _blocks(self, number: int) -> Iterator[bytes]:
        item = self._items[number]
        found, blocks = self._open(item) if number else (self.format, self._first_blocks)
        for block in whole_tokens(blocks, _name(item)):
            if (found in ANALYZED_FORMATS) != self.analyzed and not block.isspace():
                raise MorphembError(
                    f"{_name(self._items[0])} is read as {self.format} and {_name(item)} as {found}, but raw and "
                    "analysed text cannot be mixed. Give one kind, or name the format with --input-format."
                )
            yield block

    def sources(self, advance: Callable[[int], None] | None = None) -> list[Source]:
        """To be called once. Each file is opened only when its turn comes."""
        self._advance = advance
        return [
            Source(self._blocks(number), size, any_thread=not isinstance(item, Sentences))
            for number, (item, size) in enumerate(zip(self._items, self._sizes, strict=True))
        ]
