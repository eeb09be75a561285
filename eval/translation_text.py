"""The parallel text of the translation benchmarks, and a translator's scores on it."""

from morphemb.io.parallel import read_parallel
from morphemb.metrics.bleu import Bleu


def files(data, corpus, part):
    folder = data / "parallel" / corpus
    return tuple(next(folder.glob(f"{part}.{lang}*")) for lang in ("ar", "en"))


def lines(data, corpus, part):
    return read_parallel(*files(data, corpus, part))


def scores(translator, text, **search):
    """`length` is the output's words over the references'."""
    output, references = translator.translate(text[0], **search), [list(text[1])]
    return {
        "bleu": round(Bleu().scorer(references).corpus_score(output), 2),
        "chrf": round(Bleu().chrf_scorer(references).corpus_score(output), 2),
        "length": round(len(" ".join(output).split()) / len(" ".join(text[1]).split()), 3),
    }
