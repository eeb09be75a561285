"""Aligning, mining and filtering with the default model of parallel/mixed, beside eflomal.

The million-sentence run hides NTREX's pairs among sentences of mono/ and english/. If a language has too few, halves of
its sentences are joined to make up the number.
"""

import json
import random
import re
import resource
import time
from functools import cache, partial
from itertools import chain, islice

import numpy as np
from harness import MORPHEMB, Results, argument_parser, run

import morphemb
from morphemb.bitext.aligner import Aligner
from morphemb.bitext.search import SentenceSpace, approximate_search, exact_search
from morphemb.io.reading import read_sentences
from morphemb.metrics.bleu import compare_systems

KINDS = ("misaligned", "untranslated", "truncated", "repeated")
# Each translator sees about this many pairs, which is 4 epochs of the whole text and 5 of what is left after filtering.
TRANSLATOR_PAIRS = 77_000


def write_sides(prefix, sides):
    paths = [prefix.with_name(f"{prefix.name}.{lang}") for lang in ("ar", "en")]
    for path, lines in zip(paths, sides, strict=True):
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return paths


def timed(command):
    """Processor time, which depends little on the number of threads or on what else the machine is doing."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    result = run(command)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return {"cpu_seconds": round(cpu, 1), "peak_mb": round(result.peak_mb)}


def f1(found, gold):
    right = len(found & gold)
    figures = {
        "f1": 2 * right / (len(found) + len(gold)),
        "precision": right / max(1, len(found)),
        "recall": right / len(gold),
    }
    return {name: round(100 * value, 1) for name, value in figures.items()}


def spoil(pairs, rng):
    """(source, target, kind) for each pair, of which a fifth are spoiled. A repeat takes the place of its pair."""
    rows, clean = [], []
    for pair in map(list, pairs):
        kind, side = rng.choice(KINDS) if clean and rng.random() < 0.2 else "kept", rng.randrange(2)
        words = pair[side].split()
        if kind == "misaligned":
            pair[side] = rng.choice(pairs)[side]
        elif kind == "untranslated":
            pair[side] = pair[1 - side]
        elif kind == "repeated":
            pair = rng.choice(clean)
        elif kind == "truncated" and len(words) > 1:
            pair[side] = " ".join(words[: len(words) // 2])
        else:
            kind = "kept"
            clean.append(pair)
        rows.append((*pair, kind))
    return rows


class Benchmark:
    def __init__(self, arguments):
        self.data, self.work, self.eflomal = arguments.data, arguments.work, arguments.eflomal
        self.sentences, self.threads = arguments.sentences, ["--threads", arguments.threads]
        self.model, self.gold = self.work / "bitext-model", self.data / "alignment" / "pud-odd.tsv"
        self.mixed = [self.data / "parallel" / "mixed" / f"train.{lang}.xz" for lang in ("ar", "en")]

    def files(self, corpus, part):
        return [self.data / "parallel" / corpus / f"{part}.{lang}" for lang in ("ar", "en")]

    def pairs(self, corpus, part):
        return list(zip(*morphemb.read_parallel(*self.files(corpus, part)), strict=True))

    def train(self, sides, output):
        return timed([*MORPHEMB, "train", "bilbowa", "--parallel", *sides, "-o", output, "--force", *self.threads])

    def error_rates(self, links):
        """Settings may be tuned on the first of each two pairs, so the second is reported apart."""
        header, *rows = self.gold.read_text(encoding="utf-8").splitlines(keepends=True)
        (self.work / "half.tsv").write_text("".join([header, *rows[1::2]]), encoding="utf-8")
        scores = (
            morphemb.evaluate_alignment(self.gold, links),
            morphemb.evaluate_alignment(self.work / "half.tsv", links[1::2]),
        )
        return {"aer": round(scores[0].aer, 1), "held-out aer": round(scores[1].aer, 1)}

    def align(self):
        started, links = time.perf_counter(), self.work / "links"
        figures = timed([*MORPHEMB, "align", self.model, *self.mixed, "-o", links, "--force", *self.threads])
        figures |= {"seconds": round(time.perf_counter() - started, 1), "threads": self.threads[1]}
        figures["pairs"] = len(links.read_bytes().splitlines())
        return figures | self.error_rates(list(morphemb.align(self.model, self.gold, pretokenized=True)))

    def align_by_eflomal(self):
        """It gets the gold pairs among its training text, normalised. The best way to join its directions counts."""
        gold, sides = morphemb.read_parallel(self.gold, languages=("ar", "en")), []
        for lang, own, lines in zip(("ar", "en"), gold, morphemb.read_parallel(*self.mixed), strict=True):
            pipeline = morphemb.Pipeline(lang, lowercase=True)
            given = [["".join(tokens) or "_" for tokens in pipeline.tokenize_lines(line.split())] for line in own]
            sides.append([" ".join(tokens) or "_" for tokens in (*given, *pipeline.tokenize_lines(lines))])
        source, target = write_sides(self.work / "eflomal", sides)
        outputs = self.work / "forward", self.work / "backward"
        figures = timed([self.eflomal, "-s", source, "-t", target, "-f", outputs[0], "-r", outputs[1], "--overwrite"])
        both = list(zip(*(path.read_text().splitlines()[: len(gold.source)] for path in outputs), strict=True))
        ways = {"forward": lambda a, b: a, "backward": lambda a, b: b, "both": set.intersection, "either": set.union}
        rates = [
            {"links": name} | self.error_rates([" ".join(way(set(a.split()), set(b.split()))) for a, b in both])
            for name, way in ways.items()
        ]
        return figures | min(rates, key=lambda own: own["aer"])

    def mine(self):
        pairs = list(dict.fromkeys(self.pairs("ntrex", "test")))
        found = morphemb.mine(self.model, *map(sorted, zip(*pairs, strict=True)), threshold=0)
        figures = {"retrieval": f1({pair[1:3] for pair in found}, set(pairs))["recall"], "a fifth": []}
        for seed in range(10):
            mixed, size = random.Random(seed).sample(pairs, len(pairs)), len(pairs) // 9
            sides = [pair[0] for pair in mixed[: 5 * size]], [pair[1] for pair in mixed[4 * size : 9 * size]]
            found = morphemb.mine(self.model, *map(sorted, sides))
            figures["a fifth"].append(f1({pair[1:3] for pair in found}, set(mixed[4 * size : 5 * size])))
        return figures

    def mine_in_order(self):
        """A tenth of each side's sentences are joined to the next, and a thirtieth are left out."""
        rng, pairs, sides, gold = random.Random(1), self.pairs("ntrex", "test"), ([], []), set()
        while len(pairs) > 1:
            bead = rng.choices([(1, 1), (1, 2), (2, 1), (1, 0), (0, 1)], [22, 3, 3, 1, 1])[0]
            taken, pairs, numbers = pairs[: max(bead)], pairs[max(bead) :], []
            for side, (lines, count) in enumerate(zip(sides, bead, strict=True)):
                own = [pair[side] for pair in taken]
                numbers.append(tuple(range(len(lines), len(lines) + count)))
                lines += own if count > 1 else [" ".join(own)] * count
            gold |= {tuple(numbers)} if all(bead) else set()
        return f1({pair[3:] for pair in morphemb.mine(self.model, *sides, in_order=True)}, gold)

    @cache  # noqa: B019 (there is one benchmark)
    def haystack(self):
        """Each side begins with NTREX."""
        pairs, rng, sides = self.pairs("ntrex", "test"), random.Random(1), []
        for side, folder in enumerate(("mono", "english")):
            lines = chain.from_iterable(map(read_sentences, sorted((self.data / folder).iterdir())))
            pieces = chain.from_iterable(re.split(r"(?<=[.!?؟]) ", line) for line in lines)
            found = dict.fromkeys(pair[side] for pair in pairs)
            found |= dict.fromkeys(islice((s for s in pieces if 4 <= s.count(" ") < 50), self.sentences - len(found)))
            real = list(found)[len(pairs) :]
            while len(found) < self.sentences:
                first, second = rng.choice(real).split(), rng.choice(real).split()
                found[" ".join(first[: len(first) // 2] + second[len(second) // 2 :])] = None
            sides.append(list(found))
        return pairs, sides

    def mine_many(self):
        pairs, sides = self.haystack()
        files, output = write_sides(self.work / "haystack", sides), self.work / "mined.json"
        figures = timed([*MORPHEMB, "mine", self.model, *files, "--json", "-o", output, "--force", *self.threads])
        found = {(pair["source"], pair["target"]) for pair in json.loads(output.read_bytes())["pairs"]}
        return (
            figures
            | {"sentences": self.sentences, "threads": self.threads[1], "found": len(found)}
            | f1(found, set(pairs))
        )

    def index_recall(self):
        """Of the hidden pairs that exact search proposes, the share that the index does too, from Arabic to English."""
        (pairs, sides), model = self.haystack(), morphemb.load(self.model)
        aligner = Aligner(model.source, model.target, self.threads[1])
        queries = [source for source, _ in pairs]
        space = SentenceSpace(aligner, aligner.tokens([queries + sides[0][len(pairs) :: 50], sides[1]]))
        lines = {line: number for number, line in enumerate(sides[1][: len(pairs)])}
        partners, vectors = np.array([[lines[target]] for _, target in pairs]), space.vectors(0, np.arange(len(pairs)))
        searches = exact_search(space, 1), approximate_search(space, 1, aligner.threads)
        exact, approximate = ((search(vectors)[0] == partners).any(axis=1) for search in searches)
        return {"exact": round(100 * exact.mean(), 1), "recall": round(100 * approximate[exact].mean(), 1)}

    def filter(self):
        pairs = list(dict.fromkeys(self.pairs("tatoeba", "train")))
        rows = spoil(pairs, random.Random(1))
        noisy = write_sides(self.work / "noisy", list(zip(*rows, strict=True))[:2])
        self.train(noisy, self.work / "noisy-model")
        result = morphemb.filter_pairs(self.work / "noisy-model", *noisy)
        write_sides(self.work / "filtered", (result.source, result.target))
        write_sides(self.work / "clean", zip(*pairs, strict=True))
        write_sides(self.work / "unspoiled", zip(*(row[:2] for row in rows if row[2] == "kept"), strict=True))
        kinds = np.array([row[2] for row in rows])
        dropped = {kind: round(100 - 100 * result.kept[kinds == kind].mean(), 1) for kind in ("kept", *KINDS)}
        return f1(set(np.flatnonzero(~result.kept)), set(np.flatnonzero(kinds != "kept"))) | {"dropped": dropped}

    def translate(self, name):
        folder, test = self.work / "translator", self.files("tatoeba", "test")
        files = ["--train", self.work / f"{name}.ar", self.work / f"{name}.en", "--dev", *self.files("tatoeba", "dev")]
        pairs = len(files[1].read_bytes().splitlines())
        epochs = round(TRANSLATOR_PAIRS / pairs)
        settings = ["--epochs", epochs, "--cooldown", 0.5, *self.threads]
        run([*MORPHEMB, "nmt", "train", *files, "-o", folder, "--force", *settings])
        output = run([*MORPHEMB, "nmt", "translate", folder, test[0], *self.threads]).stdout.splitlines()
        bleu = compare_systems([morphemb.read_parallel(*test).target], {name: [output]}).systems[0].bleu
        return {"pairs": pairs, "epochs": epochs, "bleu": round(bleu, 1)}


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--eflomal", default="eflomal-align", help="its program, from `pip install eflomal`")
    parser.add_argument("--sentences", type=int, default=1_000_000, help="on each side of the large run")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    benchmark = Benchmark(arguments)
    cells = {
        "train": partial(benchmark.train, benchmark.mixed, benchmark.model),
        "align": benchmark.align,
        "eflomal": benchmark.align_by_eflomal,
        "mine": benchmark.mine,
        "in order": benchmark.mine_in_order,
        "large mine": benchmark.mine_many,
        "index": benchmark.index_recall,
        "filter": benchmark.filter,
    }
    cells |= {
        f"BLEU, {name}": partial(benchmark.translate, name) for name in ("clean", "noisy", "filtered", "unspoiled")
    }
    Results("bitext", arguments.resume, arguments.only).measure(cells)


if __name__ == "__main__":
    main()
