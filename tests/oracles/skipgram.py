"""Skipgram with negative sampling in plain float64 NumPy, with nothing padded, tiled or rounded."""

import math
from fractions import Fraction
from itertools import chain

import numpy as np

BLOCK, CHUNK, OUTPUT_GAIN = 6, 32, 1.5


class Model:
    """recipes[entry] is a list of (table, row, weight, first column). Those in `cached` have their own vector."""

    def __init__(self, tables, outputs, recipes, cached=(), always_refreshed=()):
        self.tables, self.outputs, self.recipes = tables, outputs, recipes
        self.cache = {entry: self.composed(entry) for entry in cached}
        self.refreshed = {entry: vector.copy() for entry, vector in self.cache.items()}
        self.always_refreshed = always_refreshed

    def composed(self, entry):
        vector = np.zeros(self.outputs.shape[1])
        for table, row, weight, column in self.recipes[entry]:
            vector[column : column + self.tables[table].shape[1]] += weight * self.tables[table][row]
        return vector

    def move_rows(self, entry, change):
        for table, row, _, column in self.recipes[entry]:
            self.tables[table][row] += change[column : column + self.tables[table].shape[1]]

    def refresh(self, entry):
        others, own = self.composed(entry) - self.refreshed[entry], self.cache[entry] - self.refreshed[entry]
        own -= np.clip(own @ others / (others @ others + 1e-30), 0, 1) * others
        self.move_rows(entry, own)
        self.refreshed[entry] += others + own * sum(weight for _, _, weight, _ in self.recipes[entry])
        self.cache[entry] = self.refreshed[entry].copy()

    def vector(self, entry):
        if entry in self.always_refreshed:
            self.refresh(entry)
        return self.cache[entry].copy() if entry in self.cache else self.composed(entry)

    def move(self, entry, change):
        if entry in self.cache:
            self.cache[entry] += change
        else:
            self.move_rows(entry, change)


def block_examples(entries, sentences, block, margin, sampling, draws):
    """The block's output rows, and a weight for each (row, token): positive for a context and negative for noise.

    sentences[i] is the number of token i's sentence. The negatives are the last of `draws`.
    """
    window, negative, negative_weight = sampling
    reach = {
        i: [c for c in range(len(entries)) if 0 < abs(c - i) <= window and sentences[c] == sentences[i]] for i in block
    }
    lengths = [len(contexts) for contexts in reach.values() if contexts]
    count = math.ceil(
        Fraction(negative * sum(lengths) * (window + 1), 2 * negative_weight * window * max(1, len(lengths)))
    )
    near = sorted({c for c in {*block, *chain(*reach.values())} if block[0] - margin <= c <= block[-1] + margin})

    def chance(distance):
        return np.mean(np.arange(1, window + 1) >= distance)

    outside = [max(block[0] - c, c - block[-1]) for c in near]
    weights = np.array(
        [[(c in reach[i]) * chance(abs(c - i)) / chance(o) for i in block] for c, o in zip(near, outside, strict=True)]
    )
    copies = np.array([sum(entries[j] == entries[i] for j in block) for i in block])
    weights *= np.minimum(1, 6 * BLOCK / copies**2 / min(len(near), CHUNK))
    noise = np.tile(-negative * weights.sum(axis=0) / max(count, 1), (count, 1))
    return [*entries[near], *draws[len(draws) - count :]], np.vstack([weights, noise])


def pair_losses(scores, weights):
    return np.abs(weights) * np.logaddexp(0, -np.sign(weights) * scores)


def train_block(model, entries, rows, weights, rate, frozen=()):
    """Train in place, and return the loss. Output rows in `frozen` do not move."""
    before = np.array([model.vector(entry) for entry in entries])
    x, loss = before.copy(), 0
    for first in range(0, len(rows), CHUNK):
        chunk, w = rows[first : first + CHUNK], weights[first : first + CHUNK]
        scores = model.outputs[chunk] @ x.T
        loss += pair_losses(scores, w).sum()
        moved = x.copy()
        for row, steps in zip(chunk, rate * w / (1 + np.exp(np.sign(w) * scores)), strict=True):
            moved += np.outer(steps, model.outputs[row])
            model.outputs[row] += (row not in frozen) * OUTPUT_GAIN * steps @ x
        x = moved
    for entry, change in zip(entries, x - before, strict=True):
        model.move(entry, change)
    return loss
