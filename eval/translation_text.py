"""The parallel text of the translation benchmarks, and a translator's scores on it."""

from morphemb.io.parallel import read_parallel
from morphemb.metrics.bleu import Bleu

# A translator that learns tatoeba in a minute.
SMALL = {"hidden": 128, "layers": 1, "lr": 0.005, "epochs": 4}
# One that learns `mixed` in a core-hour. So few epochs need little dropout, and a rate that falls within them.
BRIEF = {"epochs": 4, "cooldown": 0.5, "dropout": 0.1, "embedding_dropout": 0.1, "word_dropout": 0.05}


def files(data, corpus, part):
    folder = data / "parallel" / corpus
    return tuple(next(folder.glob(f"{part}.{lang}*")) for lang in ("ar", "en"))


def lines(data, corpus, part):
    return read_parallel(*files(data, corpus, part))


def scores(translator, text, **search):
    return output_scores(translator.translate(text[0], **search), text[1])


def output_scores(output, reference):
    """`length` is the output's words over the reference's."""
    references = [list(reference)]
    return {
        "bleu": round(Bleu().scorer(references).corpus_score(output), 2),
        "chrf": round(Bleu().chrf_scorer(references).corpus_score(output), 2),
        "length": round(len(" ".join(output).split()) / len(" ".join(reference).split()), 3),
    }
