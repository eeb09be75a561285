"""Word analogies (Mikolov et al. 2013), answered by `Vectors.most_similar` just as a user would ask them."""

from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from morphemb import __version__
from morphemb.io.encodings import Encoding
from morphemb.metrics.analogy_questions import AnalogyQuestions, read_questions
from morphemb.metrics.table_arguments import TableArgument
from morphemb.metrics.word_checks import check_coverage, mismatch
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import progress_bar
from morphemb.vectors.settings import NeighborSettings
from morphemb.vectors.vectors import Vectors


@dataclass(frozen=True, eq=False)
class AnalogyScore:
    """`answers`, `correct` and `covered` have an item for each question. One that is not covered has no answer."""

    data: AnalogyQuestions = field(repr=False)
    answers: list[str | None] = field(repr=False)
    correct: np.ndarray = field(repr=False)
    covered: np.ndarray = field(repr=False)
    unknown: list[str] = field(repr=False)
    method: str

    def __repr__(self) -> str:
        return f"<AnalogyScore: {self.accuracy:.1f}% of {self.questions:,} questions>"

    @property
    def questions(self) -> int:
        return len(self.correct)

    @property
    def accuracy(self) -> float:
        """In percent of all the questions."""
        return 100 * float(self.correct.mean())

    @property
    def coverage(self) -> float:
        """The share, from 0 to 1, whose three given words have vectors and whose answer is among those searched."""
        return float(self.covered.mean())

    @property
    def accuracy_covered(self) -> float:
        """In percent of the covered questions, which is what gensim reports by default."""
        return 100 * float(self.correct[self.covered].mean())

    @property
    def sections(self) -> dict[str, dict[str, float]]:
        """Each section's `accuracy`, `questions` and `coverage`, in the order of the file."""
        numbers = {name: number for number, name in enumerate(dict.fromkeys(self.data.sections))}
        ids = list(map(numbers.__getitem__, self.data.sections))
        sizes, right, covered = (np.bincount(ids, weights).tolist() for weights in (None, self.correct, self.covered))
        return {
            name: {"accuracy": 100 * right[i] / sizes[i], "questions": sizes[i], "coverage": covered[i] / sizes[i]}
            for name, i in numbers.items()
        }

    @property
    def signature(self) -> str:
        """Scores with the same signature are comparable."""
        return f"data:{self.data.digest}|questions:{self.questions}|{self.method}|version:{__version__}"

    def record(self) -> dict[str, Any]:
        names = ("accuracy", "questions", "coverage", "accuracy_covered", "sections", "unknown", "signature")
        return {name: getattr(self, name) for name in names}


def evaluate_analogy(
    vectors: Vectors,
    questions: TableArgument,
    *,
    restrict_vocab: int | None = None,
    forms: bool = False,
    encoding: Encoding = None,
    progress: bool = False,
) -> AnalogyScore:
    """Score a file in word2vec's format, a DataFrame, rows of four words, or a dict from sections to such rows.

    `a b c d` is right if `most_similar([b, c], [a])` gives d first. No question is dropped: one that the model cannot
    answer is wrong. `restrict_vocab` and `forms` are passed on to `most_similar`.
    """
    NeighborSettings(1, restrict_vocab, forms)
    if not isinstance(vectors, Vectors):
        hint = "Pass its .source or its .target." if hasattr(vectors, "target") else "Open a model with morphemb.load."
        raise MorphembError(f"Analogies are scored on Vectors, not on a {type(vectors).__name__}. {hint}")
    data = read_questions(questions, encoding)
    words = list(dict.fromkeys(chain.from_iterable(data.words)))
    if cause := mismatch(vectors, words):
        raise MorphembError(f"{data.name} {cause}.\nUse questions in the model's language.")

    has_vector = dict(zip(words, vectors.entry_vectors(words)[1].tolist(), strict=True))
    rows = _answer_rows(vectors, words, restrict_vocab or len(vectors))
    covered = np.array([all(map(has_vector.get, given)) and answer in rows for *given, answer in data.words])
    check_coverage(covered, "questions", data.name)
    answers: list[str | None] = [None] * len(covered)
    correct = np.zeros(len(covered), bool)
    with progress_bar("Answering", int(covered.sum()), "questions", progress) as advance:
        for number in np.flatnonzero(covered).tolist():
            first, second, third, expected = data.words[number]
            for answer, _ in vectors.most_similar([second, third], [first], 1, restrict_vocab, forms=forms):
                answers[number], correct[number] = answer, vectors.vocabulary.row(answer) == rows[expected]
            advance(1)
    unknown = {word for word in words if not has_vector[word]} | {row[3] for row in data.words if row[3] not in rows}
    pipeline = vectors.pipeline
    method = (
        f"restrict:{restrict_vocab or 'none'}|forms:{'yes' if forms else 'no'}|normalize:{pipeline.normalize}"
        f"|scheme:{pipeline.scheme}|case:{'lc' if pipeline.lowercase else 'mixed'}"
    )
    return AnalogyScore(data, answers, correct, covered, sorted(unknown), method)


def _answer_rows(vectors: Vectors, words: list[str], limit: int) -> dict[str, int]:
    """The row of each word that a search could return."""
    single = {word: tokens[0] for word, tokens in zip(words, vectors.tokens_of(words), strict=True) if len(tokens) == 1}
    rows = vectors.vocabulary.rows(list(single.values())).tolist()
    return {word: row for word, row in zip(single, rows, strict=True) if 0 <= row < limit}
