"""The settings that say how to read text."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self, TypeAlias, TypedDict

from morphemb.io.encodings import Encoding, check_encoding
from morphemb.runtime.settings import Validated, setting, sort_settings

# A column's name, or its number counted from 1.
Column: TypeAlias = str | int | None

TABLE_FORMATS = ("csv", "tsv", "jsonl")
ANALYZED_FORMATS = ("conllu", "mada", "word-lemma")
INPUT_FORMATS = ("auto", "text", *TABLE_FORMATS, "srt", "vtt", "tmx", "wikiextractor", "wit3", *ANALYZED_FORMATS)


@dataclass(frozen=True)
class FileOptions(Validated):
    """What applies to any file of text."""

    column: Column = setting(
        None,
        "The column of a CSV, TSV or JSONL file that holds the text.",
        metavar="NAME|NUMBER",
        automatic="the only one in the text's language",
    )
    encoding: Encoding = setting(
        None,
        "The encoding of the inputs, such as windows-1256. Give FILE=NAME, as often as needed, for one file or folder.",
        metavar="[FILE=]NAME",
        automatic="UTF-8, or what a byte-order mark says",
    )
    input_format: str = setting("auto", "The format of the inputs. text reads any file as it stands.", *INPUT_FORMATS)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_encoding(self.encoding)

    @classmethod
    def given(cls, keywords: Mapping[str, object]) -> Self:
        """From a function's keywords, where None leaves the default."""
        return cls(**sort_settings(keywords, cls)[0])


@dataclass(frozen=True)
class InputOptions(FileOptions):
    """How to read running text."""

    tag: str | None = setting(
        None,
        "In CoNLL-U or .mada input, what stands in for the lemma, such as pos or root.",
        metavar="COLUMN",
        automatic="lemma",
    )
    from_buckwalter: bool = setting(False, "The input is in Buckwalter transliteration.")


@dataclass(frozen=True)
class ParallelOptions(FileOptions):
    """How to read parallel text. `column` applies to each file that holds one language."""

    source_column: Column = setting(
        None,
        "The source's column in a table of parallel text.",
        flag="src_column",
        metavar="NAME|NUMBER",
        automatic="found by its language",
    )
    target_column: Column = setting(
        None, "The target's column.", flag="tgt_column", metavar="NAME|NUMBER", automatic="found by its language"
    )


class FileKeywords(TypedDict, total=False):
    column: Column
    encoding: Encoding
    input_format: str | None


class InputKeywords(FileKeywords, total=False):
    tag: str | None
    from_buckwalter: bool | None


class ParallelKeywords(FileKeywords, total=False):
    source_column: Column
    target_column: Column
