"""What text in one language adds to a translator: as source vectors, by back-translation, and both.

The Transformer, with no such text, is measured against the same baseline.

The full table takes days on a CPU. Every run goes on from where it stopped, so repeat the command with --resume.

    python eval/translation_monolingual.py --data DIR --resume --only "tatoeba,"
    python eval/translation_monolingual.py --data DIR --resume --small --only "tatoeba, baseline" "tatoeba, back"
"""

import re
from functools import cache, partial
from typing import NamedTuple

from harness import Results, argument_parser
from translation_text import BRIEF, SMALL, files, lines

import morphemb
import nmt
from morphemb.cli.nmt import use_huge_pages
from morphemb.metrics.bleu import Bleu, compare_systems
from morphemb.text.pipeline import Pipeline


class Task(NamedTuple):
    """`source_text` trains the vectors, and `target_text` is back-translated."""

    train: str
    dev: str
    tests: tuple[str, ...]
    source_text: str
    target_text: str
    source: Pipeline | None = None
    target: Pipeline = Pipeline("en")


TASKS = {
    "tatoeba": Task("tatoeba", "tatoeba", ("tatoeba",), "mono", "english/tatoeba.txt.xz"),
    "tatoeba into Arabic": Task(
        "tatoeba", "tatoeba", ("tatoeba",), "english/tatoeba.txt.xz", "mono", Pipeline("en"), Pipeline("ar")
    ),
    "mixed": Task("mixed", "ted", ("ted", "ntrex"), "mono", "english/ted.txt.xz"),
}
SYSTEMS = {
    "baseline": (),
    "vectors": ("embeddings",),
    "back-translation": ("mono_tgt",),
    "both": ("embeddings", "mono_tgt"),
    "Transformer": ("architecture",),
}
BRACKETS = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]"}
TREEBANK = {"--": "-", "cannot": "can not"} | {bracket: token for token, bracket in BRACKETS.items()}


def as_in_ted(output):
    """TED's references have the Penn Treebank's tokens."""
    sentences = Pipeline("en", lowercase=True).tokenize_lines(output)
    return [" ".join(TREEBANK.get(token, token) for token in tokens).replace("n 't", " n't") for tokens in sentences]


def with_brackets(line):
    return re.sub(r"-[LR][RS]B-", lambda found: BRACKETS[found[0].lower()], line, flags=re.IGNORECASE)


class Benchmark:
    def __init__(self, options):
        self.options, self.translator = options, cache(self._translator)

    def _vectors(self, task):
        lang = task.source.lang if task.source else "ar"
        folder = self.options.work / f"vectors-{lang}"
        if lang == "ar" and self.options.vectors:
            return self.options.vectors
        if not folder.exists():
            text = self.options.data / task.source_text
            morphemb.train("hybrid", text, pipeline=Pipeline(lang), threads=self.options.threads).save(folder)
        return folder

    def _folder(self, name, system, seed):
        return self.options.work / f"{name}, {system}, seed {seed}{', small' * self.options.small}"

    def _translator(self, name, system, seed):
        options, task = self.options, TASKS[name]
        order = -1 if task.source else 1
        ingredients = {
            "embeddings": partial(self._vectors, task),
            "mono_tgt": lambda: options.data / task.target_text,
            "architecture": lambda: "transformer",
        }
        return nmt.train(
            files(options.data, task.train, "train")[::order],
            files(options.data, task.dev, "dev")[::order],
            self._folder(name, system, seed),
            **{keyword: ingredients[keyword]() for keyword in SYSTEMS[system]},
            source_pipeline=task.source,
            target_pipeline=task.target,
            seed=seed,
            resume=True,
            progress=True,
            device=options.device,
            threads=options.threads,
            **SMALL if options.small else BRIEF if task.train == "mixed" else {},
        )

    def _scores(self, name, system, test):
        """With p-values against the baseline. TED is scored as the paper does: tokenised, and by multi-bleu."""
        task = TASKS[name]
        sources, references = lines(self.options.data, test, "test")[:: -1 if task.source else 1]
        sources = list(map(with_brackets, sources))
        systems = {
            each: [self.translator(name, each, seed).translate(sources) for seed in self.options.seeds]
            for each in dict.fromkeys(("baseline", system))
        }
        if test == "ted":
            systems = {each: list(map(as_in_ted, runs)) for each, runs in systems.items()}
        elif task.source:
            # The translator writes no diacritics, so the references lose theirs.
            target = task.target.for_target()
            references = list(map(target.detokenize, target.tokenize_lines(references)))
        bleu = Bleu(lowercase=test == "ted", multi_bleu=test == "ted")
        found = compare_systems(list(references), systems, bleu).systems[-1]
        return {"bleu": round(found.bleu, 2), "chrf": round(found.chrf, 2), "p": found.p_value}

    def cell(self, name, system):
        tests = {test: self._scores(name, system, test) for test in TASKS[name].tests}
        runs = [nmt.describe_translator(self._folder(name, system, seed)) for seed in self.options.seeds]
        return {
            "tests": tests,
            "dev_bleu": [round(run["best"]["dev_bleu"], 2) for run in runs],
            "minutes": [round(run["seconds"] / 60, 1) for run in runs],
            "back_translated": runs[0]["inputs"].get("replay_pairs", 0),
        }


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--small", action="store_true", help="a small translator, which trains in a minute")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--vectors", help="the default hybrid model of mono/, if one is already trained")
    parser.add_argument("--device")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    use_huge_pages()
    options.work /= "translation-monolingual"
    options.work.mkdir(parents=True, exist_ok=True)
    benchmark = Benchmark(options)
    Results("translation_monolingual" + "_small" * options.small, options.resume, options.only).measure(
        {f"{name}, {system}": partial(benchmark.cell, name, system) for name in TASKS for system in SYSTEMS}
    )


if __name__ == "__main__":
    main()
