"""Sentence vectors beside character TF-IDF and a multilingual Transformer: similarity, search and classification.

The Transformer is paraphrase-multilingual-MiniLM-L12-v2, which is downloaded from Hugging Face on first use.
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

TRANSFORMER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
EXAMPLES_A_CLASS, DRAWS = 10, 3


def character_tfidf(pipeline, known_texts):
    """It is fitted on the texts that a user would have beforehand, after the same normalisation as ours."""

    def normalized(texts):
        return list(map(" ".join, pipeline.tokenize_lines(texts)))

    fitted = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True).fit(normalized(known_texts))
    return lambda texts: fitted.transform(normalized(texts))


@cache
def transformer():
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(TRANSFORMER), AutoModel.from_pretrained(TRANSFORMER).eval()

    @torch.inference_mode()
    def encode(texts):
        order, parts = np.argsort(list(map(len, texts))), []
        for start in range(0, len(texts), 32):
            chosen = [texts[index] for index in order[start : start + 32]]
            batch = tokenizer(chosen, padding=True, truncation=True, max_length=128, return_tensors="pt")
            mask = batch["attention_mask"][..., None]
            parts.append(((model(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)).numpy())
        return np.vstack(parts)[np.argsort(order)]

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


def predict(make_encoder, texts, labels, new_texts):
    encode = make_encoder(list(texts))
    classifier = LogisticRegression(C=3, class_weight="balanced", max_iter=2000)
    return classifier.fit(normalize(encode(list(texts))), labels).predict(normalize(encode(list(new_texts))))


def arsarcasm(folder, make_encoder):
    train, test = (pd.read_csv(folder / f"arsarcasm-{part}.csv.xz") for part in ("train", "test"))
    predicted = predict(make_encoder, train["tweet"], train["sentiment"], test["tweet"])
    return round(100 * f1_score(test["sentiment"], predicted, average="macro"), 1)


def intents(path):
    """The text is the column with the most distinct strings, and the label the one whose count is nearest to 77."""
    frame = pd.read_csv(path).dropna()
    text = frame.select_dtypes(exclude="number").nunique().idxmax()
    return pd.DataFrame({"text": frame[text], "label": frame[(frame.nunique() - 77).abs().idxmin()]})


def arbanking(folder, make_encoder):
    """Accuracy on each test file, as the mean over draws of the examples."""
    files = {path.name.removesuffix(".csv.xz"): intents(path) for path in sorted(folder.glob("arbanking77-*.csv.xz"))}
    train = next(frame for name, frame in files.items() if "train" in name)
    draws = [train.sample(frac=1, random_state=seed).groupby("label").head(EXAMPLES_A_CLASS) for seed in range(DRAWS)]

    def accuracy(test):
        right = [predict(make_encoder, draw["text"], draw["label"], test["text"]) == test["label"] for draw in draws]
        return round(100 * np.mean(right), 1)

    return {name: accuracy(frame) for name, frame in files.items() if "train" not in name}


def speed(folder, encoders):
    """Tweets a second of one core. Each encoder first warms up on other tweets, and the slow one gets fewer."""
    tweets, rates = pd.read_csv(folder / "arsarcasm-train.csv.xz")["tweet"].tolist(), {}
    with threadpool_limits(1):
        for name, step in ("tfidf", 1), ("MiniLM", 30):
            encode, timed = encoders[name]([]), tweets[100::step]
            encode(tweets[:100])
            started = time.process_time()
            encode(timed)
            rates[name] = round(len(timed) / (time.process_time() - started))
    return rates


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--model", type=Path, help="a hybrid of mono/; it is trained if this is left out")
    arguments = parser.parse_args()
    folder = arguments.data / "sentences"
    vectors = morphemb.load(arguments.model) if arguments.model else morphemb.train("hybrid", arguments.data / "mono")
    encoders = {
        "character TF-IDF": partial(character_tfidf, vectors.pipeline),
        "sif": lambda _: partial(vectors.sentence_vectors, method="sif"),
        "tfidf": lambda _: partial(vectors.sentence_vectors, method="tfidf"),
        "MiniLM": lambda _: transformer(),
    }
    tasks = {
        "STS17": partial(sts, folder),
        "XQuAD": partial(xquad, folder, vectors.pipeline),
        "ArSarcasm": partial(arsarcasm, folder),
        "ArBanking77": partial(arbanking, folder),
    }
    cells = {f"{task}: {name}": partial(run, make) for task, run in tasks.items() for name, make in encoders.items()}
    Results("sentences", arguments.resume, arguments.only).measure(cells | {"speed": partial(speed, folder, encoders)})


if __name__ == "__main__":
    main()
