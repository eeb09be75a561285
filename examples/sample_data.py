"""What the examples use when they are given no data: the bundled, model-written sample."""

from pathlib import Path

import morphemb

SAMPLE = Path(morphemb.__file__).parent / "sample"


def pair(name):
    return [SAMPLE / f"{name}.ar", SAMPLE / f"{name}.en"]


def is_sample(paths):
    return all(Path(path).parent == SAMPLE for path in paths)


def vector_settings(paths):
    """The paper's settings suit millions of words. The sample has 25,000."""
    return {"dim": 64, "epochs": 30, "sample": 1e-3, "min_count": 2} if is_sample(paths) else {"preset": "paper"}
