"""Shapiro and Duh (2018), section 4 and Table 2: the text's size under each normalisation, and what a test adds."""

import argparse
import tempfile
from pathlib import Path

from sample_data import SAMPLE

import morphemb

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("text", nargs="*", default=[SAMPLE / "train.ar"], help="Arabic training text")
parser.add_argument("--test", default=SAMPLE / "test.ar")
args = parser.parse_args()

with tempfile.TemporaryDirectory() as folder:
    for normalize in ("diacritics", "full"):
        pipeline = morphemb.Pipeline("ar", normalize=normalize).with_lemmas()
        corpus = morphemb.build_corpus(args.text, Path(folder) / normalize, pipeline)
        figures = morphemb.describe_corpus(corpus, args.test)
        print(
            "{normalize}: {sentences:,} sentences, {tokens:,} tokens, {types:,} types, {lemma_types:,} lemmas; "
            "unseen in the test: {unseen_types_percent:.1f}% of types, {unseen_tokens_percent:.1f}% of tokens".format(
                **figures | {"normalize": normalize}
            )
        )
