"""Time and memory of `morphemb corpus` and `morphemb preprocess`, beside gensim's vocabulary scan and our training.

Every figure is a whole command, start-up included.
"""

import sys
from pathlib import Path

from harness import MORPHEMB, Results, argument_parser, run

GENSIM_SCAN = "import sys, gensim; gensim.models.Word2Vec(vector_size=1).build_vocab(corpus_file=sys.argv[1])"


def timed(*command):
    result = run(command)
    return {"seconds": round(result.seconds, 2), "peak_mb": round(result.peak_mb)}


def corpus(work, *arguments):
    return timed(*MORPHEMB, "corpus", *arguments, "-o", work / "corpus", "--force")


def preprocess(work, text):
    return timed(*MORPHEMB, "preprocess", text, "-o", work / "preprocessed.txt", "--force")


def against_training(work, texts):
    built = corpus(work, *texts, "--no-context")
    train = [*MORPHEMB, "train", "word2vec", work / "corpus", "-o", work / "model", "--force"]
    train += ["--preset", "paper", "--epochs"]
    two_epochs = run([*train, 3]).seconds - run([*train, 1]).seconds
    return {**built, "two_epochs_seconds": round(two_epochs, 2), "ratio": round(built["seconds"] / two_epochs, 2)}


def against_gensim(work, tokens):
    ours, theirs = (
        corpus(work, tokens, "--pretokenized", "--no-lemmas"),
        timed(sys.executable, "-c", GENSIM_SCAN, tokens),
    )
    return {"morphemb": ours, "gensim": theirs, "speedup": round(theirs["seconds"] / ours["seconds"], 2)}


def reshaped(work, tokens, old, new):
    (work / "reshaped.txt").write_bytes(tokens.read_bytes().replace(old, new))
    return corpus(work, work / "reshaped.txt", "--pretokenized", "--no-lemmas")


def main():
    arguments = argument_parser(__doc__).parse_args()
    work: Path = arguments.work
    work.mkdir(parents=True, exist_ok=True)
    mono = sorted((arguments.data / "mono").glob("*.txt.xz"))
    wikipedia, tokens, line = arguments.data / "mono" / "wikipedia.txt.xz", work / "wikipedia.tokens", work / "line.txt"
    if not tokens.exists():
        run([*MORPHEMB, "preprocess", wikipedia, "-o", tokens])
    line.write_text("وسيكتبونها بالقلم\n", encoding="utf-8")
    # Compiles the kernels and fetches the database, so that no timing includes either.
    run([*MORPHEMB, "train", "morph", line, "--min-count", 1, "--sample", 0, "-o", work / "model", "--force"])

    cells = {
        "mono_lemmas": lambda: against_training(work, mono),
        "wikipedia_no_lemmas": lambda: corpus(work, wikipedia, "--no-lemmas"),
        "tokenised": lambda: against_gensim(work, tokens),
        "one_huge_line": lambda: reshaped(work, tokens, b"\n", b" "),
        "one_word_lines": lambda: reshaped(work, tokens, b" ", b"\n"),
        "tokenised_20_times": lambda: corpus(work, *[tokens] * 20, "--pretokenized", "--no-lemmas"),
        "preprocess_tokens": lambda: preprocess(work, wikipedia),
    }
    Results("corpus_speed", arguments.resume, arguments.only).measure(cells)


if __name__ == "__main__":
    main()
