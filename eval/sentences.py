"""Sentence vectors beside character TF-IDF and a multilingual Transformer: similarity, search and classification.

The Transformer is paraphrase-multilingual-MiniLM-L12-v2, which is downloaded from Hugging Face on first use.
An encoder is made from the texts that a user would have beforehand. No choice is made on a test set.
"""

import json
import lzma
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Results, argument_parser
from scipy import sparse
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

import morphemb
from nmt.cpu import cpu_has_bfloat16

TRANSFORMER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
EXAMPLES_A_CLASS, DRAWS = 10, 3
# Chosen on ArBanking77's validation set.
FURTHER = {"retain": 0, "epochs": 30}


def character_tfidf(pipeline, known_texts):
    """It gets the same normalisation as our vectors do."""

    def normalized(texts):
        return list(map(" ".join, pipeline.tokenize_lines(texts)))

    fitted = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True).fit(normalized(known_texts))
    return lambda texts: fitted.transform(normalized(texts))


def fitted(vectors, known_texts):
    return morphemb.SentenceVectorizer(vectors).fit(known_texts).transform


def trained_further(vectors, known_texts):
    further = morphemb.train("hybrid", morphemb.Sentences(known_texts), continue_from=vectors, threads=1, **FURTHER)
    return fitted(further, known_texts)


@cache
def transformer(dtype):
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(TRANSFORMER), AutoModel.from_pretrained(TRANSFORMER, dtype=dtype)
    rows = {}

    @torch.inference_mode()
    def encode(texts):
        new = sorted(set(texts) - rows.keys(), key=lambda text: (len(tokenizer.tokenize(text)), text))
        for start in range(0, len(new), 32):
            chosen = new[start : start + 32]
            batch = tokenizer(chosen, padding=True, truncation=True, max_length=128, return_tensors="pt")
            mask = batch["attention_mask"][..., None]
            means = (model(**batch).last_hidden_state.float() * mask).sum(1) / mask.sum(1)
            rows.update(zip(chosen, means.numpy(), strict=True))
        return np.array([rows[text] for text in texts])

    return encode


def sts(folder, make_encoder):
    pairs = morphemb.read_pairs(folder / "sts17-ar-ar.tsv", "ar")
    encode = make_encoder(pairs.first + pairs.second)
    cosines = cosine_similarity(encode(pairs.first), encode(pairs.second)).diagonal()
    return round(100 * spearmanr(cosines, pairs.ratings).statistic, 1)


def bm25(pipeline, questions, passages, k1=1.2, b=0.75):
    def lemmas(texts):
        return [[token.lemma for token in line if token.word.isalnum()] for line in pipeline.lemmatize_lines(texts)]

    counter = CountVectorizer(analyzer=list)
    counts = counter.fit_transform(lemmas(passages)).toarray()
    lengths, frequencies = counts.sum(axis=1, keepdims=True), np.count_nonzero(counts, axis=0)
    weights = counts * (k1 + 1) / (counts + k1 * (1 - b + b * lengths / lengths.mean()))
    weights *= np.log1p((len(passages) - frequencies + 0.5) / (frequencies + 0.5))
    return sparse.csr_array(counter.transform(lemmas(questions))).sign() @ weights.T


def xquad(folder, pipeline, make_encoder):
    """P@1 alone, and with the standard scores of lemma BM25 added at twice the weight."""
    articles = json.loads(lzma.decompress((folder / "xquad.ar.json.xz").read_bytes()))["data"]
    paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
    passages = [paragraph["context"] for paragraph in paragraphs]
    questions = [item["question"] for paragraph in paragraphs for item in paragraph["qas"]]
    gold = [number for number, paragraph in enumerate(paragraphs) for _ in paragraph["qas"]]
    encode = make_encoder(passages)
    cosines, matches = cosine_similarity(encode(questions), encode(passages)), bm25(pipeline, questions, passages)
    fused = sum(w * each / (each.std(axis=1, keepdims=True) + 1e-9) for w, each in ((1, cosines), (2, matches)))
    scores = {"alone": cosines, "BM25": matches, "fused": fused}
    return {name: round(100 * np.mean(each.argmax(axis=1) == gold), 1) for name, each in scores.items()}


def classifier():
    return LogisticRegression(C=3, class_weight="balanced", max_iter=2000)


def arsarcasm(folder, make_encoder):
    train, test = (pd.read_csv(folder / f"arsarcasm-{part}.csv.xz") for part in ("train", "test"))
    encode = make_encoder(list(train["tweet"]))
    old, new = (sparse.csr_array(normalize(encode(list(part["tweet"])))) for part in (train, test))
    predicted = classifier().fit(old, train["sentiment"]).predict(new)
    return round(100 * f1_score(test["sentiment"], predicted, average="macro"), 1)


def arbanking(folder, make_encoder, unlabelled=False):
    """The mean accuracy over draws of the examples. With `unlabelled`, the encoder knows all the training texts."""
    train = pd.read_csv(folder / "arbanking77-MSA_PAL_train.csv.xz").dropna()
    tests = {name: pd.read_csv(folder / f"arbanking77-{name}_test.csv.xz").dropna() for name in ("MSA", "PAL")}
    shared, right = unlabelled and make_encoder(list(train["text"])), {name: [] for name in tests}
    for seed in range(DRAWS):
        draw = train.sample(frac=1, random_state=seed).groupby("label").head(EXAMPLES_A_CLASS)
        encode = shared or make_encoder(list(draw["text"]))
        examples = encode(list(draw["text"]))
        # The best weights lie in the examples' span, so a basis of that gives the same classifier much sooner.
        variances, directions = np.linalg.eigh(gram := cosine_similarity(examples).astype(float))
        basis = directions[:, variances > 1e-4] / np.sqrt(variances[variances > 1e-4])
        predict = classifier().fit(gram @ basis, draw["label"]).predict
        for name, test in tests.items():
            right[name].append(
                predict(cosine_similarity(encode(list(test["text"])), examples) @ basis) == test["label"]
            )
    return {name: round(100 * np.mean(each), 1) for name, each in right.items()}


def speed(folder, model):
    """Tweets a second of one core. Each encoder first warms up on other tweets, and the slow ones get fewer."""
    tweets, rates = pd.read_csv(folder / "arsarcasm-train.csv.xz")["tweet"].tolist(), {}
    encoders = {
        "tfidf": (partial(morphemb.load(model).sentence_vectors, method="tfidf"), 1),
        **{f"MiniLM, {dtype}": (transformer.__wrapped__(dtype), 40) for dtype in ("float32", "bfloat16")},
    }
    with threadpool_limits(1):
        for name, (encode, step) in encoders.items():
            encode(tweets[:32])
            started = time.process_time()
            encode(timed := tweets[32::step])
            rates[name] = round(len(timed) / (time.process_time() - started))
    return rates


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--model", type=Path, required=True, help="the default hybrid of mono/")
    arguments = parser.parse_args()
    folder, vectors = arguments.data / "sentences", morphemb.load(arguments.model)
    encoders = {
        "character TF-IDF": partial(character_tfidf, vectors.pipeline),
        "sif": lambda _: partial(vectors.sentence_vectors, method="sif"),
        "tfidf": lambda _: partial(vectors.sentence_vectors, method="tfidf"),
        "fitted": partial(fitted, vectors),
        "MiniLM": lambda _: transformer("bfloat16" if cpu_has_bfloat16() else "float32"),
    }
    tasks = {
        "STS17": partial(sts, folder),
        "XQuAD": partial(xquad, folder, vectors.pipeline),
        "ArSarcasm": partial(arsarcasm, folder),
        "ArBanking77": partial(arbanking, folder),
    }
    cells = {f"{name}: {task}": partial(run, make) for name, make in encoders.items() for task, run in tasks.items()}
    with_unlabelled = {"character TF-IDF": encoders["character TF-IDF"], "further": partial(trained_further, vectors)}
    cells |= {f"unlabelled, {name}": partial(arbanking, folder, make, True) for name, make in with_unlabelled.items()}
    cells["speed"] = partial(speed, folder, arguments.model)
    Results("sentences", arguments.resume, arguments.only).measure(cells)


if __name__ == "__main__":
    main()
