"""Alqaisi and O'Keefe (2019), section 4: Arabic and English in one space, from sentence pairs alone."""

import argparse

from sample_data import is_sample, pair

import morphemb

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--parallel", nargs=2, metavar=("AR", "EN"), default=pair("train"))
parser.add_argument("--words", nargs="+", default=["مفتاح", "مدرسة", "طبيب"])
args = parser.parse_args()

model = morphemb.train_bilbowa(
    *args.parallel,
    preset="paper",
    source_pipeline=morphemb.Pipeline("ar", scheme="D3", stop_words="builtin"),
    target_pipeline=morphemb.Pipeline("en", stop_words="builtin"),
    **({"dim": 64, "epochs": 40, "sample": 1e-2, "pair_sample": 1e-2} if is_sample(args.parallel) else {}),
)

print(f"{len(model.source):,} Arabic and {len(model.target):,} English words")
for word, translations in zip(args.words, model.translate_words(args.words, k=3), strict=True):
    print(f"{word}:", ", ".join(f"{translation} {score:.2f}" for translation, score in translations) or "no vector")
