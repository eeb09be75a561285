"""Sections on querying, shrinking and exporting vectors."""

from page.markup import blocks, cells_of, load, source, table

LARGE, *OTHER_SIZES = "300000x300", "20000x1000", "2000x50"


def _duration(milliseconds):
    return f"{milliseconds / 1000:.3g} s" if milliseconds >= 1000 else f"{milliseconds:.3g} ms"


def vectors():
    results = load("vectors")

    def row(name):
        large, *others = (results.get(f"{size}: {name}") for size in (LARGE, *OTHER_SIZES))
        ratios = [f"{cell['ratio']:.1f}" if cell else "" for cell in (large, *others)]
        return [name, _duration(large["morphemb_ms"]), _duration(large["gensim_ms"]), *ratios]

    names = [key.split(": ")[1] for key, cell in results.items() if key.startswith(LARGE) and isinstance(cell, dict)]
    return blocks(
        "## Vectors",
        source(results, "python eval/vectors.py --data DIR"),
        """The times are for 300,000 words of 300 dimensions, beside gensim 4.4, and a ratio is gensim's time over ours.
        The words come from Wikipedia and the pairs from Multi-SimLex. Files are in the page cache, and the fastText
        models have two buckets for each word. Operations that take seconds were run once.""",
        table(
            ["operation", "morphemb", "gensim", "ratio", "ratio, 20,000 × 1,000", "ratio, 2,000 × 50"], map(row, names)
        ),
        f"""For a known word of the large model, `morphemb neighbors` takes {results[f"{LARGE}: neighbors command, s"]}
        s from start to exit.""",
        """Scoring is slower than gensim's on small vocabularies, because most entries are
        then unknown, and gensim gives up on them where morphemb normalises and tokenises them. The scoring times leave
        out the bootstrap, which gensim does not have.""",
    )


def single_queries():
    results = load("single_queries")
    names = ("query", "query, one core", "first 10 queries", "unseen word")

    def row(size, cells):
        words, dim = map(int, size.split("x"))
        query, unseen = cells["query"]["morphemb_ms"], cells["unseen word"]["morphemb_ms"]
        ratios = [f"{cells[name]['ratio']:.1f}" for name in names]
        return [f"{words:,} × {dim:,}", _duration(query), *ratios[:3], f"{1000 * unseen:.0f} µs", ratios[3]]

    return blocks(
        "### One word at a time",
        source(results, "python eval/vectors.py --data DIR --single"),
        """A ratio is gensim's time over ours. A query is a call of `most_similar` on a fastText model, once the
        [8-bit copy](vectors.md#how-search-works) exists. The first ten queries come before that, and include working
        out the rows' lengths. The unseen words are the next most frequent ones after the vocabulary.""",
        table(
            ["model", "query", "ratio", "ratio, one core", "ratio, first ten", "unseen word", "ratio"],
            [row(size, cells) for size, cells in cells_of(results).items()],
        ),
        """On a small model, most of a query's time is the fixed cost of NumPy's calls, and an unseen word is hashed in
        Python. Where there are many of either, pass them as a list.""",
    )


def shipping():
    results = load("shipping")
    whole, static, translator = (results[cell] for cell in ("whole", "sentence-transformers", "translator"))
    tests = "WS353", "Multi-SimLex", "STS17"
    models = {"whole": whole}
    for size in (50, 10):
        models[f"`shrink --max-mb {size}`"] = results[f"shrink: {size}"]
        models[f"compress-fasttext, for {size} MB"] = results[f"compress-fasttext: {size}"]

    def row(name, cell):
        scores = [f"{cell[test]:.{1 if test == 'STS17' else 3}f}" if test in cell else "" for test in tests]
        cosines = [f"{cell[f'{kind} cosine']:.3f}" for kind in ("known", "unseen")]
        return [name, cell["mb"], f"{cell['words']:,}", *scores, *cosines, cell.get("seconds", "")]

    found = [f"{library}, {text}" for text in ("WikiNews", "Wikipedia") for library in ("gensim", "spaCy")]
    exports = {"plain": results["spellings: off"], "`--spellings`": results["spellings: on"]}
    return blocks(
        "## Shrinking and exporting",
        source(
            results, "pip install compress-fasttext spacy sentence-transformers", "python eval/shipping.py --data DIR"
        ),
        f"""The model is the default hybrid of `mono/`, of {whole["dim"]} dimensions. The cosines compare each distinct
        word of WikiNews with its vector in the whole model, in which it is either known or unseen.""",
        table(
            ["model", "MB", "words", *tests, "cosine, known", "cosine, unseen", "processor seconds"],
            [row(*item) for item in models.items()],
        ),
        """compress-fasttext gets the same word and n-gram rows, at four bits a value. It has no place for lemma rows,
        so it composes unseen words from n-grams alone. At the larger size, it keeps every row that it can use
        and has room to spare. WS353 has too few pairs to tell differences of 0.01.""",
        f"""A default translator of `parallel/tatoeba` with the whole model as its `--embeddings` takes
        {translator["mb"]:.0f} MB, or {translator["mb to translate"]:.0f} MB without the checkpoint that only `--resume`
        needs.""",
        """The next table is for word2vec vectors of Wikipedia. Of the raw tokens for which the model has a row, it
        gives the percentage that each library finds in the exported file. The tokens are spaCy's, from all of WikiNews
        and from every 25th line of Wikipedia.""",
        table(
            ["export", "rows", *found],
            [[name, f"{cell['rows']:,}", *(cell[key] for key in found)] for name, cell in exports.items()],
        ),
        f"""The hybrid takes {static["mb"]:.0f} MB as a model for sentence-transformers. Over all pairs of WikiNews's
        sentences, its cosines there have a correlation of {static["agreement"]:.2f} with those of our `tfidf` vectors.
        It scores {static["STS17"]} on STS17.""",
        f"""Of the hybrid's ten neighbours of 1,000 words of WikiNews, {results["forms: off"]["own lemma"]:.0f}% share a
        lemma with the query. With `--forms`, {results["forms: on"]["own lemma"]:.0f}% do.""",
    )
