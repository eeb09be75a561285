"""What a translation carries over from real sentences, and what monolingual text adds to a translator."""

from page.markup import blocks, cells_of, load, source, table

SMALL = "`--hidden 128 --layers 1 --lr 0.005 --epochs 4`"
TRANSLATORS = {"tatoeba": "small, on tatoeba", "mixed": "the baseline on mixed"}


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
        source(results, "python eval/translation_copying.py --data DIR --threads 1 --translator BASELINE"),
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


def monolingual_text():
    def rows():
        for name, cell in cells_of(results).items():
            for test, scores in cell["tests"].items():
                p = "" if scores["p"] is None else f"{scores['p']:.4f}"
                yield [*name.split(", "), test, f"{scores['bleu']:.1f}", f"{scores['chrf']:.1f}", p]

    results = load("translation_monolingual")
    measured = " ".join(f'"{name}"' for name in cells_of(results))
    return blocks(
        "## Larger text and monolingual text",
        source(results, "python eval/translation_monolingual.py --data DIR --threads 1 \\", f"    --only {measured}"),
        """`parallel/mixed` has 100,000 pairs, none of them talks. Its translators have the default preset, but only 4
        epochs, with a cooldown and less dropout (`BRIEF`, in `eval/translation_text.py`). The baseline is the LSTM.
        Each row is one run, and p is that of its BLEU against the baseline's, over the test sentences. TED is scored as
        the paper does, by multi-bleu on lower-cased Treebank tokens; the paper has 29.1 there, from 175,000 pairs of
        TED.""",
        table(["parallel text", "system", "test", "BLEU", "chrF", "p"], rows()),
        """Without `--only`, the script also measures pretrained vectors and back-translation, on `mixed` and on tatoeba
        in both directions. Those runs have not been made.""",
    )
