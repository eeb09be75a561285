"""Whether a claim held, by one rule for all of them."""

from collections.abc import Iterable
from typing import Literal

from morphemb.compare.cells import Record

SIGNIFICANCE = 0.05

Expectation = Literal["better", "no better", "same"]


def judge(claim: str, expected: Expectation, comparisons: Iterable[Record | None], ours: bool = False) -> Record:
    """A comparison has a `name`, a `difference` and perhaps a `p_value`. None stands for one that was not run."""
    asked = list(comparisons)
    found = [comparison for comparison in asked if comparison is not None]
    verdict = _verdict(expected, found) if found else "not run"
    return {"claim": claim, "ours": ours, "verdict": verdict, "comparisons": found, "not_run": len(asked) - len(found)}


def _verdict(expected: Expectation, comparisons: list[Record]) -> str:
    ahead = [each["difference"] > 0 for each in comparisons]
    significant = [each.get("p_value", 1) < SIGNIFICANCE for each in comparisons]
    agrees = {
        "better": ahead,
        "no better": [not (is_ahead and clear) for is_ahead, clear in zip(ahead, significant, strict=True)],
        "same": [not clear for clear in significant],
    }[expected]
    if not all(agrees):
        return "mixed" if any(agrees) else "did not hold"
    return "held" if expected != "better" or all(significant) else "held in direction"
