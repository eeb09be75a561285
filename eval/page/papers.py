"""The two papers' tables on our data, and the verdicts on their claims."""

from page.markup import blocks, load, millions, source, table


def similarity_scores(test, normalization):
    """For each model, its score with unseen words as zero and then, if it can compose them, composed."""
    scores = {}
    for score in load("papers_similarity")["tests"][test]["scores"]:
        if score["normalization"] == normalization:
            scores.setdefault(score["label"], []).append(score)
    return scores


def translation_rows():
    return {row["row"]: row for row in load("papers_translation")["rows"]}


def bleu_of(row):
    return translation_rows()[row]["scores"]["sacrebleu"]["all"]


def _papers_claims(results):
    return [claim for claim in results["claims"] if not claim["ours"]]


def _leads(results):
    def text(claim):
        leads = [comparison["difference"] for comparison in claim["comparisons"]]
        if len(leads) > 3:
            return f"{min(leads):+.1f} to {max(leads):+.1f}, in {len(leads)} comparisons"
        return ", ".join(f"{lead:+.1f}" for lead in leads)

    return [[claim["claim"], text(claim)] for claim in _papers_claims(results)]


def _commands(*actions):
    return (f"python eval/papers.py --data DIR --threads 1 {action}" for action in actions)


def introduction():
    return blocks(
        "## The papers' tables",
        """These are the experiments of both papers, run with [`compare`](compare.md), each step on one thread. We do
        not have the papers' training text, so **the scores are not comparable with theirs**, and only the order of the
        rows is. [The papers' claims](papers.md) gives the verdicts, and `eval/results/papers_*.json` has the intervals
        and p-values.""",
    )


def similarity():
    results = load("papers_similarity")
    diacritics, full, simlex = (similarity_scores(*key) for key in ((0, "diacritics"), (0, "full"), (1, "full")))

    def both(scores, figure="spearman", digits=3):
        return " / ".join(f"{score[figure]:.{digits}f}" for score in scores if score[figure] is not None)

    def row(label):
        ws353 = [both(diacritics[label]), both(full[label]), both(full[label], "paper", 2)]
        centred = [both(scores[label][-1:], "centred") for scores in (full, simlex)]
        return [label, *ws353, centred[0], both(simlex[label]), centred[1]]

    def margin(scores):
        low, high = scores["morph 300, lemma part"][-1]["interval"]
        return f"±{(high - low) / 2:.2f}"

    header = ["model", "WS353, diacritics", "WS353, full", "paper, full", "centred", "Multi-SimLex, full", "centred"]
    return blocks(
        "### Word similarity",
        source(results, *_commands("similarity", "results --rows similarity")),
        f"""This is Table 1 of Shapiro and Duh (2018), with one seed, on `mono/` and tatoeba's training source
        ({millions(results["corpora"]["full"]["tokens"])} tokens, against their 80M). `diacritics` and `full` are the
        [normalisations](preprocessing.md). A cell gives Spearman's correlation with unseen words as zero, and then with
        them composed. A score's 95% interval is about {margin(full)} on WS353 and {margin(simlex)} on Multi-SimLex.
        "Centred" subtracts the mean vector, under `full` and composing where the model can.""",
        table(header, map(row, full)),
    )


def translation():
    results = load("papers_translation")

    def bleu(score):
        return f"{score['bleu']:.2f}" + (f" ± {score['bleu_deviation']:.2f}" if score["bleu_deviation"] else "")

    def row(system):
        tokens, text = system["scores"]["paper"], system["scores"]["sacrebleu"]
        paper = {part: f"{score:.2f}" for part, score in (system["paper"] or {}).items() if score}
        multi_bleu = [bleu(tokens["all"]), paper.get("all", ""), bleu(tokens["rare"]), paper.get("rare", "")]
        sacrebleu = [bleu(text["all"]), bleu(text["rare"]), f"{text['all']['chrf']:.1f}"]
        return [system["label"], len(system["seeds"]), *multi_bleu, *sacrebleu]

    def names(seeds):
        return ",".join(system["row"] for system in results["rows"] if len(system["seeds"]) == seeds)

    def spread(system):
        runs = system["scores"]["sacrebleu"]["all"]["bleu_runs"]
        return f"{max(runs) - min(runs):.1f} ({system['label']})"

    spreads = ", ".join(spread(system) for system in results["rows"] if len(system["seeds"]) > 1)
    header = ["source embeddings", "seeds", "multi-bleu", "paper", "rare", "paper", "sacreBLEU", "rare", "chrF"]
    return blocks(
        "### Translation",
        source(
            results,
            *_commands(
                f"translation --seeds 1,2,3 --rows {names(3)}",
                f"translation --rows {names(1)}",
                "results --rows translation",
            ),
        ),
        f"""These are their Tables 3 and 4, on `parallel/tatoeba` ({results["texts"]["train"]["sentences"]:,} pairs,
        against their 175,000), with `--preset steady`. The seeds of a row share their vectors, and ± is their standard
        deviation. multi-bleu is counted on
        lower-cased tokens, and sacreBLEU on detokenised text. "Rare" is the score on the {results["sentences"]["rare"]}
        of the {results["sentences"]["all"]:,} test sentences that have a [rare variant](bleu.md).""",
        table(header, map(row, results["rows"])),
        table(["claim", "leads, in multi-bleu"], _leads(results)),
        f"""From a row's lowest seed to its highest, sacreBLEU differs by {spreads}. The significance test counts that
        spread.""",
    )


def bilingual():
    results = load("papers_bilingual")
    rows = {}
    for score in results["scores"]:
        cell = " / ".join(f"{at['mean']:.1f}" for at in score["accuracy"].values())
        rows.setdefault((f"`{score['preset']}`", score["dim"], "{}-{}".format(*score["length"])), []).append(cell)
    best = max((score["accuracy"] for score in results["scores"]), key=lambda accuracy: accuracy["1"]["paper"] or 0)
    short, *_, long = results["texts"]
    return blocks(
        "### Word translation",
        source(results, *_commands("bilingual", "results --rows bilingual")),
        f"""These are Tables 4 to 6 of Alqaisi and O'Keefe (2019), on `parallel/mixed` with `frequent-3000.tsv` and one
        seed. A cell is the mean accuracy at k = 1 / 3 / 5 over ten draws of 500 words, whose deviation is 1 to 3
        points. The paper's best is {" / ".join(f"{at['paper']:.1f}" for at in best.values())}, at 300 dimensions with
        long pairs and D3.""",
        table(
            ["preset", "size", "length", *results["options"]["schemes"]], [[*key, *row] for key, row in rows.items()]
        ),
        table(["claim", "leads at k = 1"], _leads(results)),
        f"""There are {short["pairs"]:,} short pairs, but only about {round(long["pairs"], -2):,} long ones. Split-off
        clitics count as stop words here, so the three schemes have nearly the same number of tokens, whereas in the
        paper D3 has a quarter more than D0.""",
    )


def similarity_verdicts():
    tests = map(_papers_claims, load("papers_similarity")["tests"])
    rows = [[first["claim"], first["verdict"], second["verdict"]] for first, second in zip(*tests, strict=True)]
    return table(["claim", "WS353", "Multi-SimLex"], rows)


def verdicts(experiment):
    claims = _papers_claims(load(f"papers_{experiment}"))
    return table(["claim", "on our data"], [[claim["claim"], claim["verdict"]] for claim in claims])
