"""Shapiro and Duh (2018), section 3.1: a word's vector is its own row, then its lemma's."""

import argparse

import numpy as np
from sample_data import SAMPLE, vector_settings

import morphemb

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("text", nargs="*", default=[SAMPLE / "train.ar"], help="Arabic text")
parser.add_argument("--words", nargs="+", default=["المفتاح", "المفاتيح", "وبمفاتيحهم"])
args = parser.parse_args()

vectors = morphemb.train("morph", args.text, **vector_settings(args.text))

for word in args.words:
    lemma = vectors.pipeline.analyze(word)[0].lemma
    try:
        own_part, lemma_part = np.split(vectors[word], [vectors.word_dim])
    except morphemb.UnknownWordError as error:
        print(error)
        continue
    # A word that training never saw has no row of its own, but still gets its lemma's.
    print(
        f"{word}: lemma {lemma}; word part {np.linalg.norm(own_part):.2f}, lemma part {np.linalg.norm(lemma_part):.2f}"
    )
    print("  nearest:", *(neighbor for neighbor, _ in vectors.most_similar(word, topn=5)))
