"""What a model of Wikipedia keeps when it is trained further on tweets, and when its vectors seed another model."""

from functools import cache, partial

from harness import Results, argument_parser

import morphemb

MODELS = ("word2vec", "morph", "fasttext", "hybrid")


def main():
    arguments = argument_parser(__doc__).parse_args()
    data, work = arguments.data, arguments.work
    work.mkdir(parents=True, exist_ok=True)

    @cache
    def wikipedia():
        return morphemb.train("hybrid", data / "mono" / "wikipedia.txt.xz")

    @cache
    def imported():
        wikipedia().export(work / "wikipedia.bin", "word2vec-bin", force=True)
        return morphemb.import_vectors(work / "wikipedia.bin")

    def score(vectors):
        spearman = morphemb.evaluate_similarity(vectors, data / "similarity" / "WS353.csv").spearman
        return {"ws353": round(spearman, 3), "words": len(vectors)}

    def on_tweets(model, earlier, **options):
        tweets = data / "sentences" / "arsarcasm-train.csv.xz"
        return score(morphemb.train(model, tweets, column="tweet", continue_from=earlier(), **options))

    cells = {
        "Wikipedia": lambda: score(wikipedia()),
        "continued": partial(on_tweets, "hybrid", wikipedia),
        "continued, retain 0": partial(on_tweets, "hybrid", wikipedia, retain=0),
        "tweets alone": partial(on_tweets, "hybrid", lambda: None),
        "imported": lambda: score(imported()),
    }
    cells |= {f"seeded {model}": partial(on_tweets, model, imported) for model in MODELS}
    Results("further", arguments.resume, arguments.only).measure(cells)


if __name__ == "__main__":
    main()
