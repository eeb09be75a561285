"""What a report is made of. Every string here is plain text, and each format escapes all of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

MISSING = "-"


class Best(str):
    """A table's cell that is set in bold."""


@dataclass(frozen=True)
class ReportTable:
    """The first `labels` columns hold words, and the rest numbers. In a `prose` table, the words may wrap."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    labels: int = 1
    prose: bool = False
    # The page shows only its title until that is clicked.
    folded: bool = False

    def without(self, name: str) -> "ReportTable":
        """Without the columns whose header starts so."""
        kept = [column for column, header in enumerate(self.header) if not header.startswith(name)]
        header, *rows = ([row[column] for column in kept] for row in (self.header, *self.rows))
        return replace(self, header=header, rows=rows)


@dataclass(frozen=True)
class Plot:
    title: str
    svg: str
    note: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[ReportTable | Plot]
    # Its tables are also printed by the command.
    is_main: bool = False

    @property
    def tables(self) -> list[ReportTable]:
        return [block for block in self.blocks if isinstance(block, ReportTable)]


@dataclass(frozen=True)
class Document:
    title: str
    notes: Sequence[str]
    sections: Sequence[Section]
    # What is missing, and why. The command prints these too.
    gaps: Sequence[str] = ()


def section(title: str, *blocks: ReportTable | Plot | None, is_main: bool = False) -> Section:
    """Without what is missing or empty, as it is when some rows were not run."""
    return Section(title, [block for block in blocks if block and (isinstance(block, Plot) or block.rows)], is_main)


def number(value: float | None, digits: int = 2) -> str:
    return MISSING if value is None else f"{value:z,.{digits}f}"


def with_interval(value: float, interval: Sequence[float], digits: int = 2, best: bool = False) -> str:
    text = f"{value:z.{digits}f} ({interval[0]:z.{digits}f}, {interval[1]:z.{digits}f})"
    return Best(text) if best else text


def p_value(value: float | None) -> str:
    return MISSING if value is None else "< 0.001" if value < 0.001 else f"{value:.3f}"
