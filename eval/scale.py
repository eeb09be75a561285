"""Time and memory on mono/ and on ten times as much: `morphemb corpus`, then one epoch of word2vec.

In `10x`, every copy but the first spells one letter differently, so the vocabulary grows as well. `10x_same_words`
repeats the text as it is, with ten times the --min-count.
It needs 8 GB in --work. Memory is anonymous memory: mapped files are left out, as the system can drop their pages.
"""

import json
import lzma
import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil
from harness import MORPHEMB, Results, argument_parser, run

from morphemb.runtime.outputs import staged_file

RESPELT_LETTERS = "بترسدنهكع"
NEW_LETTER = "ڤ"
MIN_COUNT = 5


def measured(*arguments):
    """A command's JSON, with its time and its peak anonymous memory."""
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run, [*MORPHEMB, *arguments, "--force", "--json"])
        while wait([running], 0.1).not_done:
            with suppress(psutil.NoSuchProcess):
                memories = [child.memory_info() for child in psutil.Process().children(recursive=True)]
                peak = max(peak, sum(memory.rss - memory.shared for memory in memories))
    result = running.result()
    return json.loads(result.stdout), {"seconds": round(result.seconds, 1), "anonymous_mb": round(peak / 1e6)}


def plain_text(data, work):
    path = work / "mono.txt"
    if not path.exists():
        with staged_file(path) as staging, staging.open("wb") as output:
            for archive in sorted((data / "mono").glob("*.txt.xz")):
                with lzma.open(archive) as text:
                    shutil.copyfileobj(text, output, 1 << 22)
    return path


def respelt(text, letter):
    path = text.with_stem(f"mono-{ord(letter):x}")
    if not path.exists():
        with staged_file(path) as staging, staging.open("wb") as output, text.open("rb") as source:
            while block := source.read(1 << 22) + source.readline():
                output.write(block.replace(letter.encode(), NEW_LETTER.encode()))
    return path


def build(work, texts):
    return measured("corpus", *texts, "--no-lemmas", "-o", work / "corpus")


def train(work, *options):
    return measured("train", "word2vec", work / "corpus", "-o", work / "model", *options)


def build_and_train(work, texts, min_count=MIN_COUNT):
    corpus, building = build(work, texts)
    model, training = train(work, "--epochs", 1, "--min-count", min_count)
    sizes = {"tokens": corpus["tokens"], "types": corpus["types"], "words": model["words"]}
    return {**sizes, "corpus": building, "epoch": training}


def main():
    arguments = argument_parser(__doc__).parse_args()
    work = arguments.work
    work.mkdir(parents=True, exist_ok=True)
    text = plain_text(arguments.data, work)
    # Compiles the kernels, so that no timing includes that.
    (work / "line.txt").write_text("وسيكتبونها بالقلم\n", encoding="utf-8")
    measured("train", "word2vec", work / "line.txt", "--min-count", 1, "--sample", 0, "-o", work / "model")

    cells = {
        "1x": lambda: build_and_train(work, [text]),
        "10x": lambda: build_and_train(work, [text, *(respelt(text, letter) for letter in RESPELT_LETTERS)]),
        "10x_same_words": lambda: build_and_train(work, [text] * 10, 10 * MIN_COUNT),
    }
    Results("scale", arguments.resume, arguments.only).measure(cells)


if __name__ == "__main__":
    main()
