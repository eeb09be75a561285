"""Lemmas and tags as morphemb comes and after `train analyzer`, beside a table of the training words."""

import time
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path

from harness import Results, argument_parser

from morphemb.annotation.training import train_analyzer
from morphemb.io.lines import read_lines
from morphemb.metrics.lemma_gold import read_gold
from morphemb.metrics.lemmas import evaluate_lemmas, predict, score_lemmas
from morphemb.text.pipeline import Pipeline

TREEBANKS = {"tr": "tr_boun", "fa": "fa_seraji", "he": "he_htb"}


def halves(path: Path, work: Path) -> tuple[Path, Path]:
    """A treebank is cut between two sentences, and both halves of a table have its header."""
    lines, is_treebank = list(read_lines(path)), ".conllu" in path.name
    middle = lines.index("", len(lines) // 2) + 1 if is_treebank else len(lines) // 2
    parts = lines[:middle], ([] if is_treebank else lines[:1]) + lines[middle:]
    paths = work / f"first-{path.stem}", work / f"second-{path.stem}"
    for part, file in zip(parts, paths, strict=True):
        file.write_text("\n".join([*part, ""]), encoding="utf-8")
    return paths


def table_accuracy(train: Path, test: Path, lang: str) -> float:
    """Each word gets its commonest lemma in the training file, or else that of the analyser as it comes."""
    lemmas = defaultdict(Counter)
    for word in chain.from_iterable(read_gold(train, as_written=True)):
        lemmas[word.word][word.lemma] += 1
    sentences = read_gold(test, as_written=True)
    gold = list(chain.from_iterable(sentences))
    shipped = predict(Pipeline(lang).with_lemmas(), [[word.word for word in each] for each in sentences], segment=False)
    found = (
        own._replace(lemma=max(lemmas[word.word], key=lemmas[word.word].get, default=own.lemma))
        for word, own in zip(gold, shipped, strict=True)
    )
    return round(score_lemmas(gold, found, lang).accuracy, 2)


def compare(train: Path, test: Path, lang: str, work: Path) -> dict[str, object]:
    """A treebank is scored from its raw text."""

    def figures(pipeline: Pipeline) -> dict[str, float]:
        record = evaluate_lemmas(test, pipeline, raw=".conllu" in test.name).record()
        return {name: round(value, 2) for name, value in record.items() if isinstance(value, int | float)}

    started = time.process_time()
    trained = train_analyzer(train, work / "analyzer", lang=lang, force=True)
    return {
        "training seconds": round(time.process_time() - started, 1),
        "as shipped": figures(Pipeline(lang)),
        "table": table_accuracy(train, test, lang),
        "trained": figures(trained),
    }


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    (work := arguments.work).mkdir(exist_ok=True)
    gold, results = arguments.data / "gold", Results("train_analyzer", arguments.resume, arguments.only)
    results.cell("quran", lambda: compare(*halves(gold / "quran-first-half.tsv.xz", work), "ar", work))
    for name, lang in {"gumar": "afb", "curras": "apc"}.items():
        files = [gold / f"{name}-{part}.tsv.xz" for part in ("train", "dev")]
        results.cell(name, lambda files=files, lang=lang: compare(*files, lang, work))
    for lang, name in TREEBANKS.items():
        path = min((arguments.data / "other").glob(f"{name}*.conllu.xz"), default=Path(name))
        results.cell(name, lambda path=path, lang=lang: compare(*halves(path, work), lang, work))


if __name__ == "__main__":
    main()
