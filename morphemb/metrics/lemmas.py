"""Lemma and clitic accuracy on gold text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

from morphemb.languages.arabic.script import ARABIC_LANGUAGES, ARABIC_WORD, strip_diacritics
from morphemb.languages.registry import GIVEN, SIMPLEMMA
from morphemb.metrics.lemma_gold import GoldWord, read_gold
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import StrPath
from morphemb.text.normalization import clean
from morphemb.text.pipeline import Pipeline

_PROCLITICS = frozenset({"و", "ف", "ب", "ك", "ل", "س", "ال"})
# Without نا and ي, which gold that also splits inflections does not tell from those.
_PRONOUNS = frozenset({"ه", "ها", "هم", "هما", "هن", "ك", "كم", "كما", "كن", "ني"})


class Prediction(NamedTuple):
    lemma: str
    segments: str  # joined by +
    analyzed: bool


@dataclass(frozen=True)
class LemmaScore:
    """Accuracies and coverage are in percent. `segmentation` is None if the gold or the analyser has none."""

    accuracy: float
    tokens: int
    coverage: float
    segmentation: float | None
    errors: Counter[tuple[str, str, str]]  # word, gold lemma, predicted lemma
    signature: str = ""

    def record(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "errors"}


def _comparable(text: str, arabic: bool) -> str:
    text = clean([text], arabic)
    if not arabic:
        return text.casefold()
    # A sense number or a verb's vowel may follow the lemma: كَتَب-u_1.
    return re.sub("[أإآ]", "ا", strip_diacritics(re.sub(r"(?<=.)(?:-[aiu]+)?_\d+$", "", text)))


def _clitics(segments: str) -> frozenset[str]:
    pieces = re.split(r"[+_\s]+", _comparable(segments, arabic=True).strip("+_ "))
    found = set()
    while len(pieces) > 1 and pieces[0] in _PROCLITICS:
        found.add(f"{pieces.pop(0)}+")
    return frozenset(found | {f"+{piece}" for piece in pieces[1:] if piece in _PRONOUNS})


def _is_scored(gold: GoldWord, arabic: bool) -> bool:
    word = clean([gold.word], arabic)
    return bool(gold.lemma and (ARABIC_WORD.fullmatch(word) if arabic else any(map(str.isalpha, word))))


def score_lemmas(gold: Iterable[GoldWord], predictions: Iterable[Prediction], lang: str) -> LemmaScore:
    """Arabic is compared without diacritics and with alefs unified, and other languages without case."""
    arabic = lang in ARABIC_LANGUAGES
    pairs = [(word, found) for word, found in zip(gold, predictions, strict=True) if _is_scored(word, arabic)]
    if not pairs:
        raise MorphembError(f"The gold data has no word of --lang {lang} with a lemma. Is it in another language?")
    errors = Counter(
        (word.word, word.lemma, found.lemma)
        for word, found in pairs
        if _comparable(word.lemma, arabic) != _comparable(found.lemma, arabic)
    )
    segmented = [
        _clitics(w.segments) == _clitics(found.segments) for w, found in pairs if w.segments and found.segments
    ]
    return LemmaScore(
        accuracy=100 - 100 * errors.total() / len(pairs),
        tokens=len(pairs),
        coverage=100 * sum(found.analyzed for _, found in pairs) / len(pairs),
        segmentation=100 * sum(segmented) / len(segmented) if segmented else None,
        errors=errors,
    )


def _by_word(tokens: Sequence[str]) -> list[str]:
    return " ".join(tokens).replace("+ ", "+").replace(" +", "+").split()


def predict(pipeline: Pipeline, sentences: Sequence[Sequence[str]], segment: bool) -> list[Prediction]:
    """One prediction for each word, whatever the Pipeline's own tokenisation, scheme and stop words."""
    whole = replace(pipeline, pretokenized=True, scheme="D0", stop_words=None)
    plain = Pipeline(pipeline.lang, "none" if pipeline.normalize == "none" else "full", pretokenized=True)
    # A word that would not stay one token is left out of the sentence, and is its own lemma.
    usable = {word: "+" not in word and len(plain.tokens(word)) == 1 for word in set(chain.from_iterable(sentences))}
    lines = [" ".join(filter(usable.__getitem__, sentence)) for sentence in sentences]
    tokens = list(chain.from_iterable(whole.analyze_lines(lines)))
    segments = [""] * len(tokens)
    if segment:
        segments = list(chain.from_iterable(map(_by_word, replace(whole, scheme="D3").tokenize_lines(lines))))
    found = (Prediction(token.lemma, pieces, token.analyzed) for token, pieces in zip(tokens, segments, strict=True))
    return [next(found) if usable[word] else Prediction(word, "", False) for word in chain.from_iterable(sentences)]


def evaluate_lemmas(
    gold: StrPath,
    pipeline: Pipeline | None = None,
    *,
    columns: Sequence[str] | None = None,
    encoding: str | None = None,
) -> LemmaScore:
    """Score a Pipeline's analyser on a table with `word` and `lemma` columns, or on CoNLL-U."""
    pipeline = (pipeline or Pipeline()).with_lemmas()
    if pipeline.analyzer == GIVEN:
        raise MorphembError("These lemmas came with their text, so there is no analyser to score.")
    sentences = read_gold(gold, columns, encoding)
    words = list(chain.from_iterable(sentences))
    segment = pipeline.analyzer != SIMPLEMMA and any(word.segments for word in words)
    predictions = predict(pipeline, [[word.word for word in sentence] for sentence in sentences], segment)
    learnt = "yes" if pipeline.evidence else "no"
    signature = f"lang:{pipeline.lang}|analyzer:{pipeline.analyzer}|data:{pipeline.fingerprint[:8]}|learnt:{learnt}"
    return replace(score_lemmas(words, predictions, pipeline.lang), signature=signature)
