"""Chosen words with their neighbours, and places for them on a plane."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from morphemb.compare.steps import Json, Step, StepStore
from morphemb.vectors.bilingual import BilingualVectors, load
from morphemb.vectors.search import unit_rows

_NEIGHBORS = 5
_SCALING_STEPS = 300


@dataclass(frozen=True)
class Neighborhood:
    """`places` holds (x, y) for the word, and then for each neighbour."""

    word: str
    neighbors: list[str]
    places: list[list[float]]


@dataclass(frozen=True)
class WordMap:
    model: str
    groups: list[Neighborhood]
    unknown: list[str]


def map_step(trained: Step, words: Sequence[str]) -> Step:
    """With bilingual vectors, a word's neighbours are its translations."""

    def compute(store: StepStore, step: Step) -> Json:
        model = load(store.model(trained))
        bilingual = isinstance(model, BilingualVectors)
        source, target = model.direction(False) if bilingual else (model, model)
        neighbors, rows = {}, []
        for word in filter(source.__contains__, words):
            nearest = (
                model.translate(word, _NEIGHBORS)
                if bilingual
                else model.most_similar(word, topn=_NEIGHBORS, forms=True)
            )
            neighbors[word] = [neighbor for neighbor, _ in nearest]
            rows += [source[word], *(target[neighbor] for neighbor in neighbors[word])]
        units = unit_rows(np.array(rows, np.float32).reshape(-1, source.dim)).astype(np.float64)
        places = iter(scale_to_plane(units @ units.T).round(4).tolist() if rows else ())
        groups = [[word, near, [next(places) for _ in range(1 + len(near))]] for word, near in neighbors.items()]
        return {"groups": groups, "unknown": [word for word in words if word not in neighbors]}

    return Step("map", f"neighbours in {trained.label}", {"words": list(words)}, compute, [trained])


def word_maps(results: Mapping[str, Json]) -> list[WordMap]:
    return [
        WordMap(model, [Neighborhood(*group) for group in result["groups"]], result["unknown"])
        for model, result in results.items()
    ]


def scale_to_plane(cosines: np.ndarray) -> np.ndarray:
    """Points whose distances approach those of the unit vectors: SMACOF, from the first two principal components."""
    wanted, count = np.sqrt(np.maximum(2 - 2 * cosines, 0)), len(cosines)
    centring = np.eye(count) - 1 / count
    values, axes = np.linalg.eigh(centring @ cosines @ centring)
    places = np.zeros((count, 2))
    places[:, : min(2, count)] = (axes * np.sqrt(np.maximum(values, 0)))[:, :-3:-1]
    for _ in range(_SCALING_STEPS):
        offsets = places[:, None] - places
        stretch = wanted / np.maximum(np.linalg.norm(offsets, axis=2), 1e-9)
        places = (stretch[:, :, None] * offsets).mean(axis=1)
    return places
