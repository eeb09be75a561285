"""Shapiro and Duh (2018), section 5.2 and Tables 3 to 5: translation from random and from pretrained embeddings."""

import argparse
import tempfile
from pathlib import Path

from sample_data import is_sample, pair, vector_settings

import morphemb
import nmt
from morphemb.metrics.bleu import compare_systems
from morphemb.metrics.rare_variants import count_words, rare_variant_lines
from morphemb.metrics.sentence_gains import largest_gains

parser = argparse.ArgumentParser(description=__doc__)
for name in ("train", "dev", "test"):
    parser.add_argument(f"--{name}", nargs=2, metavar=("AR", "EN"), default=pair(name))
parser.add_argument("--mono", nargs="*", default=[], help="more Arabic text for the vectors")
parser.add_argument("--model", default="morph", choices=["word2vec", "morph", "fasttext", "hybrid"])
parser.add_argument("--preset", default="small", choices=nmt.PRESETS)
args = parser.parse_args()

text = [*args.mono, args.train[0]]
vectors = morphemb.train(args.model, text, **vector_settings(text))
tiny = {"hidden": 64, "layers": 1, "source_dim": vectors.dim, "target_dim": 32, "lr": 0.02, "epochs": 4, "threads": 1}
# So short a run may never recover from the saturation of the paper's unscaled attention.
tiny |= {"scaled_attention": True, "batch_size": 40}
settings = {"preset": args.preset, **(tiny if is_sample(args.train) else {})}

sources, references = morphemb.read_parallel(*args.test)
outputs = {}
with tempfile.TemporaryDirectory() as folder:
    for name, embeddings in {"random": None, args.model: vectors}.items():
        translator = nmt.train(args.train, args.dev, Path(folder) / name, embeddings=embeddings, **settings)
        outputs[name] = [translator.translate(sources)]  # one run; the paper has three

words = count_words(morphemb.read_parallel(*args.train)[0], sources, vectors.pipeline)
for title, lines in {"All sentences": range(len(sources)), "Rare variants": rare_variant_lines(words)}.items():
    if lines:
        random, pretrained = compare_systems([references], outputs, subset=lines).systems
        print(f"{title}: BLEU {random.bleu:.1f} random, {pretrained.bleu:.1f} {args.model}; p {pretrained.p_value:.3f}")

for gain in largest_gains([references], *outputs.values(), 3):
    source = sources[gain.line - 1]
    print(
        f"\n{source}\n{morphemb.to_buckwalter(source)}\n  random: {gain.baseline}\n  {args.model}: {gain.translation}"
    )
