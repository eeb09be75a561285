"""Alqaisi and O'Keefe (2019), section 3.2 and Tables 1 to 3: what each scheme splits off, and its effect on size."""

import argparse
import tempfile
from pathlib import Path

from sample_data import SAMPLE

import morphemb

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("text", nargs="*", default=[SAMPLE / "train.ar"], help="Arabic text")
parser.add_argument("--line", default="وسيكتبها الطلاب بالقلم لمعلمهم")
parser.add_argument("--schemes", nargs="+", default=["D0", "D1", "D2", "ATB", "D3", "S2"])
args = parser.parse_args()

with tempfile.TemporaryDirectory() as folder:
    for scheme in args.schemes:
        pipeline = morphemb.Pipeline("ar", scheme=scheme)
        figures = morphemb.describe_corpus(morphemb.build_corpus(args.text, Path(folder) / scheme, pipeline))
        segmented = morphemb.to_buckwalter(" ".join(pipeline.tokens(args.line)))
        print(f"{scheme:<4} {figures['tokens']:>11,} tokens {figures['types']:>9,} types   {segmented}")
