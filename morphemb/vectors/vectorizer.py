"""Sentence vectors as a step of a scikit-learn pipeline."""

from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from morphemb.runtime.arguments import string_list
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import StrPath
from morphemb.vectors.sentence_settings import PoolingSettings, SentenceMethod
from morphemb.vectors.vectors import Vectors


class SentenceVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer from raw texts to `Vectors.sentence_vectors`.

    For "tfidf", `fit` learns which words are common in your texts, and these then weigh less. Before `fit`, or with
    `fit_idf=False`, the weights come from the model's training text alone.

    `model` is Vectors, or the folder of a saved model. A pickle holds the whole of the former, and only the name of the
    latter, so give the folder when you use `n_jobs`.
    """

    def __init__(
        self,
        model: Vectors | StrPath,
        method: SentenceMethod = "tfidf",
        hashed_dim: int = PoolingSettings.hashed_dim,
        fit_idf: bool = True,
    ) -> None:
        self.model = model
        self.method = method
        self.hashed_dim = hashed_dim
        self.fit_idf = fit_idf

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        """Check the model and the settings, and count how many of the texts hold each lemma."""
        self._width()
        counted = _texts(X) if self.fit_idf and self.method == "tfidf" else []
        self.document_frequencies_ = self._vectors().sentence_encoder.document_frequencies(counted)
        return self

    def transform(self, X: Iterable[str]) -> np.ndarray:
        """A row of float32 for each text."""
        settings, frequencies = PoolingSettings(self.method, self.hashed_dim), vars(self).get("document_frequencies_")
        return self._vectors().sentence_encoder.encode(_texts(X), settings, True, frequencies)

    def fit_transform(self, X: Iterable[str], y: object = None) -> np.ndarray:
        """`fit` and then `transform`."""
        # A generator or a file can be read only once.
        texts = string_list(X, "sentences") if isinstance(X, Iterator) else X
        return self.fit(texts).transform(texts)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return np.array([f"sentencevectorizer{column}" for column in range(self._width())], object)

    def _width(self) -> int:
        return int(self._vectors().sentence_vectors([], self.method, hashed_dim=self.hashed_dim).shape[1])

    def _vectors(self) -> Vectors:
        if isinstance(self.model, Vectors):
            return self.model
        if not isinstance(self.model, str | PathLike):
            raise MorphembError(f"The model must be Vectors or a folder's name, not {type(self.model).__name__}.")
        opened: tuple[StrPath, Vectors] | None = vars(self).get("_opened")
        if opened is None or opened[0] != self.model:
            self._opened = opened = self.model, Vectors.load(self.model)
        return opened[1]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_opened"}

    def __sklearn_clone__(self) -> Self:
        """Vectors never change, so clones share them. A deep copy for each fold could take gigabytes."""
        clone = type(self)(self.model, self.method, self.hashed_dim, self.fit_idf)
        # What set_output() has chosen lies beside the parameters.
        clone.__dict__.update(vars(self), _sklearn_output_config=dict(vars(self).get("_sklearn_output_config", {})))
        clone.__dict__.pop("document_frequencies_", None)
        return clone

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.input_tags.string, tags.input_tags.two_d_array = False, True, False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _texts(X: Iterable[str]) -> Iterable[str]:
    return X[:, 0] if isinstance(X, np.ndarray) and X.shape[1:] == (1,) else X
