"""Skipgram with negative sampling in plain float64 NumPy, with nothing padded, tiled or cached."""

import numpy as np

TILE = 6


def window_loss(inputs, outputs, labels):
    scores = inputs @ outputs.T
    return (np.logaddexp(0, scores) - labels * scores).sum()


def train_sentence(tables, recipes, outputs, entries, radii, drawn, window, rate):
    """Train on one sentence in place, and return its loss.

    recipes[entry][part] is a list of (row, weight), and drawn[i] is token i's target and then its negatives.
    """
    current, on_entry, loss = {}, {}, 0.0
    for centre in range(-window, len(entries) + window):
        if (entering := centre + window) < len(entries):
            parts = zip(tables, recipes[entries[entering]], strict=True)
            current[entering] = np.concatenate([sum(w * table[row] for row, w in rows) for table, rows in parts])
            on_entry[entering] = current[entering].copy()
        if 0 <= centre < len(entries):
            near = [i for i in range(len(entries)) if 0 < abs(i - centre) <= radii[centre]]
            target = drawn[centre][0]
            copies = sum(row[0] == target for row in drawn[max(0, centre - window) : centre + window + 1])
            for first in range(0, len(drawn[centre]) if near else 0, TILE):
                tile = list(enumerate(drawn[centre]))[first : first + TILE]
                rows = [row for j, row in tile if j == 0 or row != target]
                labels = np.array([row == target for row in rows], float)
                x, y = np.array([current[i] for i in near]), outputs[rows]
                loss += window_loss(x, y, labels)
                steps = rate * min(1, 3 / copies) * (labels - 1 / (1 + np.exp(-x @ y.T)))
                np.add.at(outputs, rows, steps.T @ x)
                current.update(zip(near, x + steps @ y, strict=True))
        if (leaving := centre - window) >= 0:
            change = current[leaving] - on_entry[leaving]
            pieces = np.split(change, np.cumsum([table.shape[1] for table in tables])[:-1])
            for table, rows, piece in zip(tables, recipes[entries[leaving]], pieces, strict=True):
                for row, _ in rows:
                    table[row] += piece
    return loss
