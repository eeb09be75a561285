"""Whether a test's words suit a model. n-grams give any string a vector, so coverage alone does not tell."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from morphemb.io.table_headers import script
from morphemb.languages.language import Language
from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.vectors import Vectors

_FREQUENT_WORDS = 2000
_SAMPLE_WORDS = 300
# Of a list in the model's language, over 10% are among its frequent words, however small its text was; of a list in
# another language of the same script, under 1%.
_FREQUENT_SHARE = 0.03
_FEWEST_TO_JUDGE = 30


def word_sample(words: Sequence[str]) -> list[str]:
    distinct = list(dict.fromkeys(words))
    return distinct[:: len(distinct) // _SAMPLE_WORDS + 1]


def in_script(words: Sequence[str], language: Language) -> bool:
    share = language.script_share(word_sample(words))
    return share is None or share >= 0.5


def _rows(vectors: Vectors, words: Sequence[str]) -> np.ndarray:
    """The row of each word's or phrase's rarest token; -1 if one is not in the vocabulary."""
    rows = (vectors.vocabulary.rows(tokens) for tokens in vectors.tokens_of(words))
    return np.array([each.max() if len(each) and each.min() >= 0 else -1 for each in rows])


def known_share(vectors: Vectors, words: Sequence[str]) -> float:
    return float((_rows(vectors, word_sample(words)) >= 0).mean())


def mismatch(vectors: Vectors, words: Sequence[str]) -> str | None:
    """Why these are not words of the model's language, if they are not."""
    sample = word_sample(words)
    rows, examples = _rows(vectors, sample), f"such as {sample[len(sample) // 2][:30]!r}"
    if (rows < 0).all() and sum(any(map(str.isdigit, word)) for word in sample) > 0.8 * len(sample):
        return f"holds identifiers, {examples}, and not words"
    # The vocabulary tells the script, since imported vectors may have been given no language.
    scripts = Counter(map(script, vectors.vocabulary.words_at(list(range(min(len(vectors), _FREQUENT_WORDS))), False)))
    del scripts[None]
    usual = {name for name, count in scripts.items() if count >= 0.05 * scripts.total()}
    foreign = Counter(name for name in map(script, sample) if name and name not in usual)
    if usual and foreign.total() > len(sample) / 2:
        theirs, ours = (str(counts.most_common(1)[0][0]).title() for counts in (foreign, scripts))
        return f"is in another language, {examples}: its script is {theirs}, and the model's is {ours}"
    frequent = ((rows >= 0) & (rows < _FREQUENT_WORDS)).mean()
    if len(sample) >= _FEWEST_TO_JUDGE and frequent < _FREQUENT_SHARE and (rows >= 0).mean() < 0.3:
        # A list of rare words looks the same, but the language's analyser knows those.
        with suppress(MorphembError):  # the language has no analyser
            tokens = Pipeline(vectors.pipeline.lang).with_lemmas().analyze_words(sample)
            if sum(token.analyzed for token in tokens) < 0.4 * len(sample):
                return (
                    f"is in another language than the model's ({vectors.pipeline.lang}), {examples}: "
                    f"the model has seen {(rows >= 0).mean():.0%} of its words"
                )
    return None


def check_coverage(covered: np.ndarray, items: str, name: str) -> None:
    """With next to no vectors, a score would only measure which words are missing."""
    count, total = int(covered.sum()), len(covered)
    if count < max(min(2, total), min(10, total / 10), total / 100):
        raise MorphembError(
            f"The model has vectors for only {count:,} of the {total:,} {items} in {name}, too few for a score. "
            "Check their language and spelling, or train on more text."
        )
