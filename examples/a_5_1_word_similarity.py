"""Shapiro and Duh (2018), section 5.1 and Table 1: word2vec, fastText and morph's three parts on word similarity."""

import argparse

from sample_data import SAMPLE, vector_settings

import morphemb

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("text", nargs="*", default=[SAMPLE / "train.ar"], help="Arabic text")
parser.add_argument("--pairs", default=SAMPLE / "similarity.tsv", help="rated word pairs, such as WS353.csv")
args = parser.parse_args()

rows = {"word2vec": ["both"], "fasttext": ["both"], "morph": ["word", "both", "lemma"], "hybrid": ["both"]}
print(f"{'Spearman':<16}   zero  composed")
for model, parts in rows.items():
    vectors = morphemb.train(model, args.text, **vector_settings(args.text))
    for part in parts:
        # An unseen word gets a zero vector, or one composed from its n-grams or lemma.
        scores = [morphemb.evaluate_similarity(vectors, args.pairs, part=part, oov=oov) for oov in ("zero", "compose")]
        name = f"{model}, {part}" if len(parts) > 1 else model
        print(f"{name:<16}", *(f"{score.spearman:6.3f}  " for score in scores))
