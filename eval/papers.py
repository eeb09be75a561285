"""The two papers' tables on real data: paper A's Table 1 and Tables 2 to 5, and all of paper B.

The experiments share the work folder, and several processes may work in it at once. `results` trains nothing: it
writes eval/results/papers_*.json and the reports from whatever is finished. `path` prints where a step is kept.

    python eval/papers.py --data DATA similarity --rows word2vec,fasttext
    python eval/papers.py --data DATA translation --rows random,fasttext --seeds 2,3 --threads 1
    python eval/papers.py --data DATA bilingual --rows paper
    python eval/papers.py --data DATA results
    python eval/papers.py --data DATA path --rows fasttext
"""

from functools import partial

from harness import argument_parser, provenance, write_results

from morphemb import BilingualExperiment, SimilarityExperiment, TranslationExperiment
from morphemb.compare.steps import StepStore
from morphemb.compare.translation.experiment import OUTPUT

# These hold text of the data sets, or this machine's paths.
LEFT_OUT = {"samples", "gains", "attention", "maps", "path", "steps"}


def similarity(data, rows, seeds, normalizations=None):
    text = [data / "mono", data / "parallel" / "tatoeba" / "train.ar"]
    pairs = [data / "similarity" / name for name in ("WS353.csv", "multisimlex-ar.tsv")]
    return SimilarityExperiment(text, pairs, rows=rows, seeds=seeds, normalizations=normalizations)


def translation(data, rows, seeds):
    folder = data / "parallel" / "tatoeba"
    texts = [[folder / f"{name}.{lang}" for lang in ("ar", "en")] for name in ("train", "dev", "test")]
    return TranslationExperiment(*texts, mono=data / "mono", rows=rows, seeds=seeds, share_vectors=True)


def bilingual(data, rows, seeds):
    sides = [data / "parallel" / "mixed" / f"train.{lang}.xz" for lang in ("ar", "en")]
    return BilingualExperiment(sides, data / "lexicon" / "frequent-3000.tsv", presets=rows, seeds=seeds)


EXPERIMENTS = {"similarity": similarity, "translation": translation, "bilingual": bilingual}
REPORTED_SEEDS = {"similarity": [1], "translation": [1, 2, 3], "bilingual": [1]}


def compact(value, data):
    if isinstance(value, dict):
        return {compact(key, data): compact(item, data) for key, item in value.items() if key not in LEFT_OUT}
    if isinstance(value, list | tuple):
        return [compact(item, data) for item in value]
    if isinstance(value, str):
        return value.replace(f"{data}/", "")
    return round(value, 4) if isinstance(value, float) else value


def report_results(arguments, name):
    experiment = EXPERIMENTS[name](arguments.data, None, arguments.seeds or REPORTED_SEEDS[name])
    report = experiment.report(arguments.work, threads=arguments.threads)
    results = report.results
    results["seconds"] = {step["step"]: [step["seconds"], step["threads"]] for step in results["steps"]}
    write_results(f"papers_{name}", provenance() | compact(results, arguments.data))
    print(report.summary, f"{report.path}: {len(results['unfinished'])} steps unfinished", sep="\n\n")


def print_paths(arguments):
    """For translation rows: the vectors, which are those of Table 1 too, the translator, and its test output."""
    experiment, store = translation(arguments.data, arguments.rows, arguments.seeds or [1]), StepStore(arguments.work)
    for row in experiment.rows:
        for seed in experiment.seeds:
            for step in filter(None, (experiment.vectors_step(row, seed), experiment.translator_step(row, seed))):
                print(row, seed, step.kind, store.model(step))
            print(row, seed, "output", store.folder(experiment.output_step(row, seed)) / OUTPUT)


def main():
    def items(kind, text):
        return list(map(kind, text.split(",")))

    parser = argument_parser(__doc__, cells=False)
    parser.add_argument("action", choices=[*EXPERIMENTS, "results", "path"])
    parser.add_argument("--rows", type=partial(items, str), help="for bilingual, the presets; for results, experiments")
    parser.add_argument("--seeds", type=partial(items, int))
    parser.add_argument("--normalize", type=partial(items, str), help="for similarity: diacritics, full or both")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--dry-run", action="store_true")
    arguments = parser.parse_args()
    if arguments.action == "path":
        print_paths(arguments)
    elif arguments.action == "results":
        for name in arguments.rows or EXPERIMENTS:
            report_results(arguments, name)
    else:
        more = [arguments.normalize] if arguments.action == "similarity" else []
        experiment = EXPERIMENTS[arguments.action](arguments.data, arguments.rows, arguments.seeds or [1], *more)
        if arguments.dry_run:
            for step in experiment.plan(arguments.work):
                print("to do" if step["to_do"] else "done ", step["step"], step["folder"], sep="  ")
        else:
            experiment.compute(arguments.work, threads=arguments.threads, progress=True)


if __name__ == "__main__":
    main()
