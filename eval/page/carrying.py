"""What a translation carries over from real sentences, and what monolingual text adds to a translator."""

from page.markup import RESULTS, blocks, cells_of, load, source, table

SMALL = "`--hidden 128 --layers 1 --lr 0.005 --epochs 4`"
TRANSLATORS = {"tatoeba": "small, on tatoeba", "mixed": "default, on mixed"}


def _share(part, whole):
    return f"{part:,} of {whole:,} ({part / whole:.1%})"


def numbers_names_and_terms():
    results = load("translation_copying")

    def cells(kind):
        return [(label, results[f"{key}, {kind}"]) for key, label in TRANSLATORS.items() if f"{key}, {kind}" in results]

    def intact(label, direction, cell):
        shares = (_share(cell[digits]["intact"], cell[digits]["items"]) for digits in ("western", "eastern"))
        return [label, direction, *shares, cell["western"]["added"]]

    def glossary(label, cell):
        for name in ("without", "with"):
            row = cell[name]
            yield [label, name, _share(row["used"], row["uses"]), f"{row['bleu']:.1f}", f"{row['chrf']:.1f}"]

    capitals, terms = results["tatoeba, en-ar"], results["tatoeba, glossary"]
    return blocks(
        "## Numbers, names and terms",
        source(results, "python eval/translation_copying.py --data DIR"),
        f"""A number, date, time or address of NTREX's news is intact if the translation has it whole, as often as the
        source does. Its line is translated again with Eastern digits. An added number is one that the source does not
        have in digits. The small translators are {SMALL}, and translate news very badly, so they are a hard test.""",
        table(
            ["translator", "from", "intact", "intact, from Eastern digits", "added"],
            [
                *(intact(label, "Arabic", cell) for label, cell in cells("ar-en")),
                *(intact(label, "English", cell) for label, cell in cells("en-ar")),
            ],
        ),
        """A romanised word counts as a name if a capitalised word of the reference has its consonants. That misses the
        names which English spells otherwise, so the share is a lower bound.""",
        table(
            ["translator", "lines with an Arabic letter", "romanised words that are names"],
            [
                [label, f"{cell['with_arabic']} of {cell['lines']:,}", _share(cell["names"], cell["romanised"])]
                for label, cell in cells("ar-en")
            ],
        ),
        f"""In capitals and in small letters, {_share(capitals["alike"], capitals["lines"])} English lines get the same
        translation, apart from the case of codes and addresses.""",
        f"""The glossary is the {terms["terms"]} most frequent terms that `lexicon --parallel -k 1` finds in TICO-19's
        dev set, uncorrected, and the text is {terms["lines"]} lines of its test set. A term is due where the source has
        it as it is listed, and the reference has its translation.""",
        table(
            ["translator", "glossary", "due terms used", "BLEU", "chrF"],
            [row for label, cell in cells("glossary") for row in glossary(label, cell)],
        ),
    )


def _monolingual_rows(results, size):
    for name, cell in cells_of(results).items():
        for test, scores in cell["tests"].items():
            p = "" if scores["p"] is None else f"{scores['p']:.4f}"
            minutes = sum(cell["minutes"]) / len(cell["minutes"])
            yield [size, *name.split(", "), test, f"{scores['bleu']:.1f}", f"{scores['chrf']:.1f}", p, f"{minutes:.1f}"]


def monolingual_text():
    small, has_full = load("translation_monolingual_small"), (RESULTS / "translation_monolingual.json").exists()
    full = load("translation_monolingual") if has_full else {}
    command = "python eval/translation_monolingual.py --data DIR"
    return blocks(
        "## Monolingual text in translation",
        source(small, f'{command} --small --only "tatoeba, baseline" "tatoeba, back"', *[command] * has_full),
        f"""The small translator is {SMALL}, on one thread. With back-translation it has as many epochs as the baseline,
        each twice as long, and its minutes include every stage. p is that of BLEU against the baseline, over the test
        sentences. On tatoeba the text is `english/tatoeba`, which has no test sentence but has near matches of some,
        so expect less from other text.""",
        table(
            ["translator", "parallel text", "system", "test", "BLEU", "chrF", "p", "minutes"],
            [*_monolingual_rows(small, "small"), *_monolingual_rows(full, "default")],
        ),
        ""
        if has_full
        else """The default translator has not been measured with back-translation. Without `--small` and `--only`, the
        script does so on tatoeba in both directions, and from `mixed` on TED and NTREX, with and without vectors.""",
    )
