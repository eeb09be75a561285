"""The section on Arabic paradigms, roots and spelling."""

from page.markup import blocks, load, source, table


def forms():
    results = load("arabic_forms")
    paradigms, ha = results["paradigms"], results["ha"]
    labels = {
        "forms analysed": "verb forms that have their lemma among their analyses",
        "roots with #": "roots with `#`",
    }
    return blocks(
        "## Arabic paradigms and spelling",
        source(results, "pip install libqutrub", "python eval/arabic_forms.py --data DIR"),
        f"""Taha Zerrouki's Qutrub conjugates {paradigms["verbs"]:,} common transitive verbs in every person, tense,
        mood and voice, which gives {paradigms["forms"]:,} distinct forms without diacritics.""",
        table(
            ["%", "the database as published", "as morphemb extends it"],
            [
                [label, *(paradigms[name][key] for name in ("as published", "extended"))]
                for key, label in labels.items()
            ],
        ),
        f"""With ه typed for every ة in the second half of WikiNews, {ha["after learning"]}% of those
        {ha["words"]:,} words change their lemma once the analyser has learnt from the text, as `preprocess` and
        `corpus` let it. Without learning, {ha["each line alone"]}% do.""",
    )
