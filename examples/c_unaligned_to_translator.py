"""From two unaligned texts to a translator: a few known pairs find more, which are cleaned and then trained on."""

import argparse
import random

from sample_data import pair

import morphemb
import nmt
from morphemb.metrics.bleu import compare_systems

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed-pairs", nargs=2, metavar=("AR", "EN"), help="parallel text for the first vectors")
parser.add_argument("--unaligned", nargs=2, metavar=("AR", "EN"), help="two texts, with a sentence on each line")
parser.add_argument("--test", nargs=2, metavar=("AR", "EN"), default=pair("test"))
parser.add_argument("--rounds", type=int, default=2, help="each round mines with vectors of all the pairs so far")
parser.add_argument("--output", default="mined-translator", help="the folder for the translator")
args = parser.parse_args()

if args.seed_pairs and args.unaligned:
    seed, unaligned = list(zip(*morphemb.read_parallel(*args.seed_pairs), strict=True)), args.unaligned
    vector_settings, translator_settings = {}, {}
elif args.seed_pairs or args.unaligned:
    parser.error("Give both --seed-pairs and --unaligned, or neither.")
else:
    # The sample stands in: some of its pairs are known, and the others are shuffled and only partly overlap.
    pairs = list(zip(*morphemb.read_parallel(*pair("train")), strict=True))
    random.Random(1).shuffle(pairs)
    seed, unaligned = pairs[:1500], [sorted(ar for ar, _ in pairs[1500:2900]), sorted(en for _, en in pairs[2000:])]
    vector_settings = {"dim": 48, "threads": 1}
    translator_settings = {"hidden": 64, "layers": 1, "epochs": 1, "threads": 1}

pairs = seed
for _ in range(args.rounds):
    vectors = morphemb.train_bilbowa(pairs, **vector_settings)
    mined = morphemb.mine(vectors, *unaligned)
    pairs = seed + [(found.source, found.target) for found in mined]
    print(f"Mined {len(mined):,} pairs, to add to {len(seed):,}.")

clean = morphemb.filter_pairs(vectors, pairs)
print("Filtered:", clean.counts)

translator = nmt.train((clean.source, clean.target), None, args.output, **translator_settings)
sources, references = morphemb.read_parallel(*args.test)
score = compare_systems([references], {"mined": [translator.translate(sources)]}).systems[0]
print(f"BLEU {score.bleu:.1f}. The translator is in {args.output}.")
