"""Reading a file of any format as lines of text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Unpack

from morphemb.io.columns import SAMPLE_ROWS, TextTable, one_line
from morphemb.io.encodings import UTF8_ONLY
from morphemb.io.formats.conllu import tag_conllu
from morphemb.io.formats.detection import HEAD_LENGTH
from morphemb.io.formats.detection import detect_format as detect_format
from morphemb.io.formats.jsonl import jsonl_table
from morphemb.io.formats.layout import delimited_table, find_layout
from morphemb.io.formats.mada import tag_mada
from morphemb.io.formats.subtitles import subtitle_lines
from morphemb.io.formats.tagged import pack
from morphemb.io.formats.tmx import tmx_segments
from morphemb.io.formats.wikiextractor import wikiextractor_lines
from morphemb.io.formats.wit3 import wit3_lines
from morphemb.io.lines import LineQueue, display_name, is_stream, join_lines, read_blocks, split_lines
from morphemb.io.options import ANALYZED_FORMATS, TABLE_FORMATS, Column, FileKeywords, FileOptions, InputOptions
from morphemb.languages.registry import DEFAULT_SOURCE
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import note
from morphemb.runtime.storage import StrPath


@dataclass
class OpenFile:
    """A file whose format is known, and whose content is still to be read. `table` is set for the table formats."""

    name: str
    format: str
    blocks: Iterator[bytes]
    lines: LineQueue
    table: TextTable | None = None

    @classmethod
    def open(
        cls,
        path: StrPath,
        options: FileOptions,
        columns: Sequence[Column] = (),
        *,
        is_table: bool = False,
        live: bool = False,
        advance: Callable[[int], None] | None = None,
        read_ahead: bool = False,
    ) -> "OpenFile":
        """`columns` are those that the user has named. `is_table` says that nothing else would be of use."""
        blocks = read_blocks(path, options.encoding, advance=advance, read_ahead=read_ahead, live=live)
        live = live and is_stream(path)
        return cls.of_blocks(blocks, display_name(path), options.input_format, columns, is_table=is_table, live=live)

    @classmethod
    def of_blocks(
        cls,
        blocks: Iterator[bytes],
        name: str,
        found: str,
        columns: Sequence[Column] = (),
        *,
        is_table: bool = False,
        live: bool = False,
    ) -> "OpenFile":
        first = next(filter(None, blocks), b"")
        blocks = chain([first], blocks)
        lines = LineQueue(blocks, name, live)
        layout = None
        if found == "auto":
            head = first[: 2 * HEAD_LENGTH].decode(errors="ignore")
            found = detect_format(head, name)
            if found in ("text", "word-lemma") and is_table:
                found = "csv"
            elif found == "text":
                # Only the first block is looked at, since plain text may have no line ends at all.
                head_lines = head.split("\n")[:-1][:SAMPLE_ROWS]
                if layout := find_layout(head_lines, "auto", columns):
                    found = "tsv" if layout.separator == "\t" else "csv"
            if found == "wikiextractor" and head.lstrip().startswith("{") and any(c is not None for c in columns):
                found = "jsonl"
        opened = cls(name, found, blocks, lines)
        if found == "jsonl":
            opened.table = jsonl_table(lines, name)
        elif found in TABLE_FORMATS and (layout := layout or find_layout(lines.peek(SAMPLE_ROWS), found, columns)):
            opened.table = delimited_table(lines, name, layout)
        return opened

    def text(self, options: FileOptions, lang: str | None, report: Callable[[str], None] = note) -> Iterator[bytes]:
        """The text without its markup, as blocks of UTF-8. A token of CoNLL-U or .mada comes as a packed TaggedWord.

        `lang` finds a table's column or a TMX's side, and `report` hears which column that was.
        """
        name, found, lines = self.name, self.format, self.lines
        tag = (options.tag if isinstance(options, InputOptions) else None) or "lemma"
        if found not in ("conllu", "mada") and tag.lower() != "lemma":
            raise MorphembError(f"--tag chooses a column of CoNLL-U or .mada input, but {name} is read as {found}.")
        texts: Iterator[str]
        if (table := self.table) is not None:
            if not table.sample and options.column is None:
                return iter(())
            index = table.choose(options.column, lang)
            if options.column is None and table.width > 1:
                report(f"Reading the column {table.label(index)}")
            texts = (one_line(row[index]) for row in table.rows)
        elif found == "tmx":
            language = str(options.column or lang or DEFAULT_SOURCE)
            return join_lines(row[0] for row in tmx_segments(self.blocks, name, [language]))
        elif found in ("srt", "vtt"):
            texts = subtitle_lines(lines, name, found)
        elif found in ("wikiextractor", "wit3"):
            texts = (wit3_lines if found == "wit3" else wikiextractor_lines)(lines, name)
        elif found in ("conllu", "mada"):
            sentences = (tag_conllu if found == "conllu" else tag_mada)(lines, name, tag)
            texts = (" ".join(map(pack, sentence)) for sentence in sentences)
        else:
            return self.blocks
        return join_lines(texts, lines.is_waiting)

    def batches(self, options: FileOptions, lang: str | None) -> Iterator[list[str]]:
        """The lines of raw text."""
        if self.format in ANALYZED_FORMATS:
            raise MorphembError(
                f"{self.name} is analysed text ({self.format}). Turn it into plain text with `morphemb preprocess`, "
                "or give --input-format text if it is that already."
            )
        return split_lines(self.text(options, lang, lambda choice: note(f"{choice} of {self.name}.")), self.name)


def _batches(path: StrPath, options: FileOptions, lang: str | None, live: bool) -> Iterator[list[str]]:
    opened = OpenFile.open(path, options, [options.column], is_table=options.column is not None, live=live)
    if options.column is not None and opened.format not in (*TABLE_FORMATS, "tmx"):
        raise no_table(opened.name, opened.format)
    yield from opened.batches(options, lang)


def no_table(name: str, found: str) -> MorphembError:
    return MorphembError(f"--column chooses a column of a CSV, TSV or JSONL file, but {name} is read as {found}.")


def read_sentences(path: StrPath, *, lang: str | None = None, **options: Unpack[FileKeywords]) -> Iterator[str]:
    """The lines of raw text in a file of any format. `lang` finds a table's column or a TMX's side."""
    return chain.from_iterable(_batches(path, FileOptions.given(options), lang, live=False))


def read_batches(path: StrPath, *, lang: str | None = None, **options: Unpack[FileKeywords]) -> Iterator[list[str]]:
    """Lines as they stand, unless a column or a format is named. From a pipe, each batch comes as it arrives.

    Leave `encoding` out where the user cannot name one.
    """
    given = {"encoding": UTF8_ONLY, **options}
    if given.get("column") is None and given.get("input_format") is None:
        given["input_format"] = "text"
    return _batches(path, FileOptions.given(given), lang, live=True)
