"""Alqaisi and O'Keefe (2019), section 5 and Tables 4 to 6: word translation by size and scheme, with a report."""

import argparse

from sample_data import SAMPLE, is_sample, pair

import morphemb

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--parallel", nargs=2, metavar=("AR", "EN"), default=pair("train"))
parser.add_argument("--dictionary", default=SAMPLE / "dictionary.tsv", help="a word and a translation in each row")
parser.add_argument("--output", default="word-translation", help="the folder for the steps and the report")
args = parser.parse_args()

# On real data the grid is the paper's: three sizes, two ranges of sentence length and three schemes.
small = {"dims": [16, 64], "lengths": [(1, 80)], "vectors": {"epochs": 30, "sample": 1e-2, "pair_sample": 1e-2}}
grid = small if is_sample(args.parallel) else {}
report = morphemb.BilingualExperiment(args.parallel, args.dictionary, presets=["paper"], **grid).run(args.output)

for score in report.results["scores"]:
    accuracy = " / ".join(f"{at['mean']:.1f}" for at in score["accuracy"].values())
    print(f"{score['dim']:>3} dimensions, lengths {score['length']}, {score['scheme']:<3}: {accuracy} at k = 1 / 3 / 5")
print("Report:", report.path)
