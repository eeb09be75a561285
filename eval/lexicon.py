"""Word translation and STS17 after training on parallel/mixed, with the time of gensim's Word2Vec on the Arabic side.

`dev`, on which settings are chosen, is the first 3,000 words of muse-ar-en.tsv that are in neither test file.
"""

import sys
from functools import partial

from bitext import timed
from harness import HERE, MORPHEMB, Results, argument_parser, run

import morphemb
from morphemb.metrics.dictionary import read_dictionary

TEST_FILES = {"frequent": "frequent-3000.tsv", "muse": "muse-ar-en.test.tsv"}
DEV_WORDS = 3000


def word_pairs(path):
    dictionary = read_dictionary(path)
    return list(zip(dictionary.words, dictionary.translations, strict=True))


def dictionaries(folder):
    def spellings(entries):
        return map(tuple, morphemb.Pipeline().tokenize_lines(word for word, _ in entries))

    tests = {name: word_pairs(folder / file) for name, file in TEST_FILES.items()}
    held_out = {spelling for entries in tests.values() for spelling in spellings(entries)}
    full, dev = word_pairs(folder / "muse-ar-en.tsv"), {}
    for spelling, entry in zip(spellings(full), full, strict=True):
        if spelling not in held_out and len(spelling) == 1:
            dev.setdefault(spelling, []).append(entry)
    return {"dev": [entry for entries in list(dev.values())[:DEV_WORDS] for entry in entries], **tests}


def ours(sides, output, tests, sts, options):
    figures = timed([*MORPHEMB, "train", "bilbowa", "--parallel", *sides, "-o", output, "--force", *options])
    model = morphemb.load(output)
    for name, entries in tests.items():
        score = morphemb.evaluate_lexicon(model, entries)
        figures[name] = {f"p@{k}": round(value, 1) for k, value in score.precision.items()}
        figures[name] |= {"words": score.words, "coverage": round(score.coverage, 3)}
    figures["sts"] = round(100 * morphemb.evaluate_sts(model, sts).spearman, 1)
    return figures


def gensim(source, work, threads):
    run([*MORPHEMB, "preprocess", source, "-o", work / "mixed.tokens", "--force"])
    peer = [sys.executable, HERE / "embedding_peers.py", "gensim-word2vec", work / "mixed.tokens", work / "peer"]
    return timed([*peer, "--threads", threads])


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    sides = [arguments.data / "parallel" / "mixed" / f"train.{lang}.xz" for lang in ("ar", "en")]
    tests = dictionaries(arguments.data / "lexicon"), arguments.data / "sentences" / "sts17-en-ar.tsv"
    measure = partial(ours, sides, arguments.work / "bilbowa", *tests)
    sample = [HERE.parent / "morphemb" / "sample" / f"train.{lang}" for lang in ("ar", "en")]
    morphemb.train_bilbowa(*sample, dim=8, epochs=1)  # compiles the kernels

    results = Results("lexicon", arguments.resume, arguments.only)
    results.cell("gensim", partial(gensim, sides[0], arguments.work, arguments.threads))
    systems = {
        "paper": ["--preset", "paper"],
        "paper, D3": ["--preset", "paper", "--src-scheme", "D3"],
        "default": [],
        "default, with mono": ["--mono-src", arguments.data / "mono"],
    }
    for name, options in systems.items():
        results.cell(name, partial(measure, [*options, "--threads", arguments.threads]))


if __name__ == "__main__":
    main()
