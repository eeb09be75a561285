"""Whether a claim held, by one rule for all of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from morphemb.metrics.bootstrap import Interval

SIGNIFICANCE = 0.05

Expectation = Literal["better", "no better", "same"]


@dataclass(frozen=True)
class Lead:
    """How far one row is ahead of another."""

    name: str
    difference: float
    interval: Interval | None = None
    p_value: float | None = None


@dataclass(frozen=True)
class Claim:
    """`ours` tells morphemb's claims from the paper's. `not_run` counts the comparisons that are missing."""

    claim: str
    ours: bool
    verdict: str
    comparisons: list[Lead]
    not_run: int


def judge(claim: str, expected: Expectation, leads: Iterable[Lead | None], ours: bool = False) -> Claim:
    """None stands for a comparison that was not run."""
    asked = list(leads)
    found = [lead for lead in asked if lead is not None]
    return Claim(claim, ours, _verdict(expected, found) if found else "not run", found, len(asked) - len(found))


def _verdict(expected: Expectation, leads: list[Lead]) -> str:
    ahead = [lead.difference > 0 for lead in leads]
    significant = [lead.p_value is not None and lead.p_value < SIGNIFICANCE for lead in leads]
    agrees = {
        "better": ahead,
        "no better": [not (is_ahead and clear) for is_ahead, clear in zip(ahead, significant, strict=True)],
        "same": [not clear for clear in significant],
    }[expected]
    if not all(agrees):
        return "mixed" if any(agrees) else "did not hold"
    return "held" if expected != "better" or all(significant) else "held in direction"
