"""What every reader is given and gives back, and the limits that they all enforce."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from morphemb.io.encodings import Encoding, display_name, encoding_of
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import StrPath
from morphemb.vectors.rows import row_blocks
from morphemb.vectors.settings import MAX_WORDS, UnicodeErrors
from morphemb.vectors.tables import NgramTable, TrainingRows

MAX_DIM = 65_536
MAX_WORD_BYTES = 10_000


@dataclass
class FileContents:
    words: list[str]
    matrix: np.ndarray
    counts: np.ndarray | None = None
    ngrams: NgramTable | None = None
    training: TrainingRows | None = None
    model: str = "imported"
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class VectorFile:
    """A vector file and how to read it."""

    path: StrPath
    limit: int = MAX_WORDS
    encoding: Encoding = None
    unicode_errors: UnicodeErrors = "strict"

    @property
    def name(self) -> str:
        return display_name(self.path)

    def error(self, problem: str) -> MorphembError:
        return MorphembError(f"{self.name}: {problem}")

    def truncated(self, where: str) -> MorphembError:
        return MorphembError(f"{self.name} is truncated: {where}. Download or copy it again.")

    def check_declared(self, what: str, size: int, highest: int, lowest: int = 1) -> None:
        if not lowest <= size <= highest:
            raise self.error(
                f"it declares {size:,} {what}, outside the limits of {lowest:,} to {highest:,}. "
                "It is damaged, or in another format (see --format)."
            )

    def reserve(self, rows: int, dim: int) -> np.ndarray:
        """An empty matrix. It takes up memory only as it is filled, so a false header costs nothing."""
        try:
            return np.empty((rows, dim), "<f4")
        except MemoryError:
            raise self.error(
                f"it declares {rows:,} rows of {dim:,} values ({rows * dim * 4 / 1e9:,.1f} GB), which do not fit in "
                "memory. If it is not damaged, read only its first words with --limit."
            ) from None

    def decode(self, words: list[bytes]) -> list[str]:
        encoding = encoding_of(self.path, self.encoding) or "utf-8"
        try:
            return [word.decode(encoding, self.unicode_errors) for word in words]
        except UnicodeDecodeError as error:
            raise self.error(
                f"the word {error.object[:40]!r} is not valid {error.encoding.upper()}. Name the file's --encoding, "
                "or give --unicode-errors replace if the tool that wrote it cut words short."
            ) from None


def first_unusable_row(matrix: np.ndarray) -> int | None:
    """The first row that holds NaN or infinity, or is so long that its cosines would overflow."""
    with np.errstate(over="ignore", invalid="ignore"):
        for rows in row_blocks(matrix):
            usable = np.isfinite(np.vecdot(matrix[rows], matrix[rows]))
            if not usable.all():
                return int(rows.start + usable.argmin())
    return None
