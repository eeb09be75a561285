"""The choices and settings of queries, import and export. This module is light, so that `--help` can import it."""

from dataclasses import dataclass
from typing import Literal, get_args

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.settings import Validated, setting

FileFormat = Literal["vec", "word2vec-bin", "glove", "fasttext-bin"]
ExportFormat = Literal[FileFormat, "sentence-transformers"]
UnicodeErrors = Literal["strict", "replace"]
VectorPart = Literal["word", "lemma", "both"]

FILE_FORMATS: tuple[FileFormat, ...] = get_args(FileFormat)
ALIGNED = "aligned"
RETRIEVALS = ("cosine", "csls", "csls-frequency", ALIGNED)
MAX_WORDS = 100_000_000

_MOST_RESULTS = 2**31


@dataclass(frozen=True)
class ViewSettings(Validated):
    part: str = setting("both", "Which part of morph vectors to use.", *get_args(VectorPart))
    lemmas: bool = setting(False, "Use the model's table of lemmas in place of its words.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lemmas and self.part != "both":
            raise MorphembError("Give --lemmas or --part, not both.")


@dataclass(frozen=True)
class NeighborSettings(Validated):
    topn: int = setting(10, "Neighbours to list.", 1, _MOST_RESULTS, flag="k")
    restrict_vocab: int | None = setting(
        None, "Search only the N most frequent words.", 1, _MOST_RESULTS, flag="restrict", metavar="N"
    )
    forms: bool = setting(False, "For a model with lemmas: list every form, and numbers, not one word for each lemma.")


@dataclass(frozen=True)
class LexiconSettings(Validated):
    k: int = setting(5, "Translations of each word.", 1, _MOST_RESULTS)
    reverse: bool = setting(False, "Translate from the target language into the source language.")
    retrieval: str | None = setting(None, "How translations are ranked.", *RETRIEVALS, automatic="the model's own")
    top: int | None = setting(None, "With no WORD, only the N most frequent words.", 1, _MOST_RESULTS, metavar="N")


@dataclass(frozen=True)
class ImportSettings(Validated):
    format: str | None = setting(None, "The file's format.", *FILE_FORMATS, automatic="told from the content")
    limit: int | None = setting(None, "Keep only the file's first N words.", 1, MAX_WORDS, metavar="N")
    unicode_errors: str = setting(
        "strict", "What to do with words that were cut in the middle of a character.", *get_args(UnicodeErrors)
    )


@dataclass(frozen=True)
class ExportSettings(Validated):
    format: str | None = setting(
        None, "The format to write.", *get_args(ExportFormat), automatic="vec, unless FILE ends in .bin"
    )
    spellings: bool = setting(
        False, "Add a row for each common way to write a word, so that other tools find raw text's words."
    )
    hashed_dim: int = setting(
        256, "For sentence-transformers: further columns, which tell the words themselves.", 0, 4096
    )


@dataclass(frozen=True)
class ShrinkSettings(Validated):
    max_mb: float = setting(50.0, "The most that the folder may take, in millions of bytes.", 0.01, 1e6, metavar="N")
