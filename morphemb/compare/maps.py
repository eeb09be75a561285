"""Chosen words with their neighbours, and places for them on a plane."""

from collections.abc import Mapping, Sequence

import numpy as np

from morphemb.compare.cells import Cache, Cell, Record
from morphemb.runtime.errors import check_range
from morphemb.vectors.bilingual import BilingualVectors, load
from morphemb.vectors.search import unit_rows

MAP_WORDS = 6
_MOST_WORDS = 30
_NEIGHBORS = 5
_SCALING_STEPS = 300


def map_cell(trained: Cell, words: Sequence[str]) -> Cell:
    """With bilingual vectors, a word's neighbours are its translations."""
    check_range("The number of words on a map", len(words), 0, _MOST_WORDS)

    def compute(cache: Cache, cell: Cell) -> Record:
        model = load(cache.model(trained))
        bilingual = isinstance(model, BilingualVectors)
        source, target = model.direction(False) if bilingual else (model, model)
        groups, rows = [], []
        for word in filter(source.__contains__, words):
            nearest = model.translate(word, _NEIGHBORS) if bilingual else model.most_similar(word, topn=_NEIGHBORS)
            groups.append({"word": word, "neighbors": [neighbor for neighbor, _ in nearest]})
            rows += [source[word], *(target[neighbor] for neighbor, _ in nearest)]
        units = unit_rows(np.array(rows, np.float32).reshape(-1, source.dim)).astype(np.float64)
        unknown = [word for word in words if word not in source]
        return {"groups": groups, "unknown": unknown, "cosines": (units @ units.T).round(4).tolist()}

    return Cell("map", f"neighbours in {trained.label}", {"words": list(words)}, compute, [trained])


def placed_maps(cache: Cache, cells: Mapping[str, Cell]) -> list[Record]:
    """Each group gets `places`: (x, y) for its word, and then for its neighbours."""
    maps = []
    for name, cell in cells.items():
        if cache.finished(cell):
            result = cache.result(cell)
            places = iter(scale_to_plane(np.array(result.pop("cosines"))).round(4).tolist() if result["groups"] else ())
            for group in result["groups"]:
                group["places"] = [next(places) for _ in range(1 + len(group["neighbors"]))]
            maps.append({"model": name, **result})
    return maps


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
