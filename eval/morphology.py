"""The accuracy of lemmas, tags and clitics, and the analyser's speed, beside camel-tools' MLEDisambiguator."""

import sys
import tempfile
import time
import timeit
from collections import Counter
from functools import cache
from itertools import chain, islice
from pathlib import Path
from random import Random

from harness import HERE, MORPHEMB, Results, argument_parser, run

from morphemb.io.formats.conllu import read_conllu
from morphemb.io.lines import read_lines
from morphemb.languages.arabic.database.download import almor_database
from morphemb.metrics.lemma_gold import GoldWord, read_gold
from morphemb.metrics.lemmas import Prediction, evaluate_lemmas, predict, score_lemmas
from morphemb.text.pipeline import Pipeline

sys.path.append(str(HERE.parent / "tests"))
from oracles.camel import load_analyzer

SAMPLE = 6000
ARABIC = Pipeline().language
# The main classes. WikiNews's own tags do not tell names from nouns, and every other word is a function word.
CLASSES = {"NOUN": "noun", "PROPN": "noun", "NUM": "noun", "ADJ": "adjective", "VERB": "verb", "V": "verb"}


@cache
def peer():
    with tempfile.TemporaryDirectory() as scratch:
        analyzer = load_analyzer(almor_database(), scratch, backoff="NOAN_PROP")
    from camel_tools.disambig.mle import MLEDisambiguator

    return MLEDisambiguator(analyzer)


@cache
def peer_prediction(word: str) -> Prediction:
    analyses = peer().disambiguate([word])[0].analyses
    if not analyses:
        return Prediction(word, word, False)
    best = analyses[0].analysis
    return Prediction(
        best["lex"], best.get("d3tok", word), best["source"] != "backoff", ARABIC.universal_pos(best["pos"])
    )


def figures(gold: list[GoldWord], predictions: list[Prediction]) -> dict[str, float]:
    score = score_lemmas(gold, predictions, "ar")
    clitics = {} if score.segmentation is None else {"clitics": round(score.segmentation, 2)}
    return {"lemmas": round(score.accuracy, 2), **clitics, "tokens": score.tokens}


def class_accuracy(gold: list[GoldWord], predictions: list[Prediction]) -> dict[str, float]:
    """The gold tags are those of a word's pieces, as in DET+NOUN+NSUFF."""
    right = [
        next(filter(None, map(CLASSES.get, word.tag.pos.split("+"))), None) == CLASSES.get(found.pos)
        for word, found in zip(gold, predictions, strict=True)
        if ARABIC.is_word(word.word)
    ]
    return {"classes": round(100 * sum(right) / len(right), 2)}


def systems(sentences: list[list[GoldWord]]) -> dict[str, list[Prediction]]:
    words = [[gold.word for gold in sentence] for sentence in sentences]
    pipeline = Pipeline().with_lemmas()
    return {
        "in context": predict(pipeline, words, segment=True),
        "each word alone": predict(pipeline.without_context, words, segment=True),
        "MLEDisambiguator": list(map(peer_prediction, chain.from_iterable(words))),
    }


def wikinews(path: Path) -> dict[str, object]:
    sentences = read_gold(path, pos_column="seg_pos")
    gold = list(chain.from_iterable(sentences))
    other = [word._replace(segments="") for s in read_gold(path, ["corrected", "lemma_camel"]) for word in s]
    middle = len(gold) // 2
    return {
        name: {
            "first half": figures(gold[:middle], found[:middle]) | class_accuracy(gold[:middle], found[:middle]),
            "second half": figures(gold[middle:], found[middle:]) | class_accuracy(gold[middle:], found[middle:]),
            "whole": figures(gold, found),
            "second half, lemma_camel": figures(other[middle:], found[middle:]),
        }
        for name, found in systems(sentences).items()
    }


def pud(path: Path) -> dict[str, object]:
    """Other text under other conventions. Its lemmas are not gold, so this is agreement, on content words."""
    content = {"NOUN", "VERB", "ADJ", "PROPN"}
    sentences = [
        [GoldWord(row.form, row.lemma, "") for row in rows if row.upos in content] for rows in read_conllu(path)
    ]
    gold = list(chain.from_iterable(sentences))
    return {name: figures(gold, found) for name, found in systems(sentences).items()}


def peer_seconds(words: list[str]) -> float:
    peer()
    started = time.perf_counter()
    peer().disambiguate(words)
    return time.perf_counter() - started


def speed(text: Path, work: Path) -> dict[str, object]:
    """The peer gets ready-made tokens and a loaded database; ours is the whole command, from the compressed file."""
    run([*MORPHEMB, "preprocess", text, "--normalize", "none", "-o", work / "tokens.txt", "--force"])
    counts = Counter(chain.from_iterable(map(str.split, read_lines(work / "tokens.txt"))))
    tokens, types, random = counts.total(), list(counts), Random(1)
    plain = SAMPLE / peer_seconds(random.choices(types, list(counts.values()), k=SAMPLE))
    # With a cache by type, each type is analysed once and the look-ups are taken to be free.
    cached = tokens / (peer_seconds(random.sample(types, SAMPLE)) * len(types) / SAMPLE)
    result: dict[str, object] = {"tokens": tokens, "types": len(types)}
    result |= {"peer tokens/s": round(plain), "peer with a cache, tokens/s": round(cached)}
    (work / "line.txt").write_text("وتأثرت طفولتي بالريف، عام 3.5 ق.م.\n", encoding="utf-8")
    for name, options in {"D3": ["--scheme", "D3"], "lemmas": ["--output", "lemmas"]}.items():
        one_line = min(run([*MORPHEMB, "preprocess", work / "line.txt", *options]).seconds for _ in range(3))
        ours = run([*MORPHEMB, "preprocess", text, *options, "-o", work / "output.txt", "--force"])
        rate = tokens / ours.seconds
        result[name] = {
            "seconds": round(ours.seconds, 2),
            "peak MB": round(ours.peak_mb),
            "tokens/s": round(rate),
            "times the peer": round(rate / plain),
            "times the peer with a cache": round(rate / cached, 1),
            "one line, seconds": round(one_line, 2),
        }
    return result


def context_speed(text: Path, work: Path) -> dict[str, object]:
    """Whole commands on one thread, with and without context."""
    jobs = {
        "corpus": ["corpus", text, "-o", work / "corpus"],
        "preprocess --output lemmas": ["preprocess", text, "--output", "lemmas", "-o", work / "output.txt"],
        "preprocess --scheme D3": ["preprocess", text, "--scheme", "D3", "-o", work / "output.txt"],
    }
    result = {}
    for name, job in jobs.items():
        runs = {flag: run([*MORPHEMB, *job, flag, "--threads", 1, "--force"]) for flag in ("--context", "--no-context")}
        result[name] = {flag: {"seconds": round(r.seconds, 2), "peak MB": round(r.peak_mb)} for flag, r in runs.items()}
    return result


def line_by_line(path: Path) -> dict[str, float]:
    """The best of three, each with a new Pipeline, in a process that has loaded the analyser."""
    lines = [line for line in islice(read_lines(path), 1500) if line.strip()]
    seconds = {}
    for name, analyze in {
        "analyze_lines": lambda pipeline: pipeline.analyze_lines(lines),
        "analyze": lambda pipeline: list(map(pipeline.analyze, lines)),
    }.items():
        seconds[name] = round(min(timeit.repeat(lambda f=analyze: f(Pipeline()), "gc.enable()", number=1, repeat=3)), 3)
    return {"lines": len(lines), "words": sum(len(line.split()) for line in lines), **seconds}


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    arguments.work.mkdir(exist_ok=True)
    gold, results = arguments.data / "gold", Results("morphology", arguments.resume, arguments.only)
    results.cell("wikinews", lambda: wikinews(gold / "wikinews.tsv"))
    results.cell("arabic pud", lambda: pud(gold / "ar_pud-ud-test.conllu.xz"))
    results.cell("czech pud", lambda: evaluate_lemmas(gold / "cs_pud-ud-test.conllu.xz", Pipeline("cs")).record())
    wikipedia = arguments.data / "mono" / "wikipedia.txt.xz"
    results.cell("speed", lambda: speed(wikipedia, arguments.work))
    results.cell("context speed", lambda: context_speed(wikipedia, arguments.work))
    results.cell("line by line", lambda: line_by_line(wikipedia))


if __name__ == "__main__":
    main()
