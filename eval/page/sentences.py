"""The section on sentence vectors."""

from page.markup import blocks, load, source, table

ENCODERS = {
    "character TF-IDF": "character TF-IDF",
    "sif": '`"sif"`',
    "tfidf": '`"tfidf"`',
    "fitted": "`SentenceVectorizer`, fitted",
    "MiniLM": "multilingual MiniLM",
}


def sentence_vectors():
    results = load("sentences")
    speed, peer, further = (results[key] for key in ("speed", "unlabelled, character TF-IDF", "unlabelled, further"))

    def row(key):
        sts, xquad, sentiment, intents = (
            results[f"{key}: {task}"] for task in ("STS17", "XQuAD", "ArSarcasm", "ArBanking77")
        )
        return [ENCODERS[key], sts, xquad["alone"], xquad["fused"], sentiment, "{MSA} / {PAL}".format(**intents)]

    float32, bfloat16 = (speed[f"MiniLM, {dtype}"] for dtype in ("float32", "bfloat16"))
    return blocks(
        "## Sentence vectors",
        source(
            results, "morphemb train hybrid DIR/mono -o HYBRID", "python eval/sentences.py --data DIR --model HYBRID"
        ),
        f"""The model is the default hybrid of `mono/`, and the Transformer is paraphrase-multilingual-MiniLM-L12-v2.
        STS17 is Spearman's correlation on 250 pairs, too few to tell differences of 3 points. XQuAD is the share of
        questions whose passage comes first, alone and then fused with BM25 on lemmas, which by itself has
        {results["tfidf: XQuAD"]["BM25"]}. ArSarcasm is the macro-F1 of sentiment. ArBanking77 is the accuracy on
        standard and Palestinian queries, with 10 examples of each intent.""",
        table(["encoder", "STS17", "XQuAD", "fused", "ArSarcasm", "ArBanking77"], map(row, ENCODERS)),
        f"""Trained further on ArBanking77's unlabelled training queries, the model has {further["MSA"]} /
        {further["PAL"]} there. Character TF-IDF that is fitted on them has {peer["MSA"]} / {peer["PAL"]}.""",
        f"""One core encodes {speed["tfidf"]:,} tweets a second with `"tfidf"`. That is {speed["tfidf"] / float32:.0f}x
        MiniLM's speed in float32, and {speed["tfidf"] / bfloat16:.0f}x its speed in bfloat16.""",
    )
