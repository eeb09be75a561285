"""Training in several processes: each learns from its own share of the text, and they merge the rows that changed."""

from collections.abc import Sequence

import numpy as np

from morphemb.runtime.memory import require_memory
from morphemb.runtime.workers import Workers
from morphemb.vectors.tables import row_blocks

# A row that every worker has already brought to its optimum still converges if it moves less than twice that far.
_MOST_STEPS = 1.5


def merged_change(total: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """From each row's summed changes, and the sum of their squared lengths.

    Workers that moved a row in unrelated directions learnt different things, which add up. Workers that moved it the
    same way learnt the same thing, and adding that would overshoot. This gives the sum in the first case, and
    _MOST_STEPS times the mean in the second.
    """
    length = np.einsum("ij,ij->i", total, total)
    allowed = _MOST_STEPS * squares
    merged: np.ndarray = total * np.divide(allowed, length, out=np.ones_like(length), where=length > allowed)[:, None]
    return merged


class Exchange:
    def __init__(self, tables: Sequence[np.ndarray], workers: Workers) -> None:
        require_memory(sum(table.nbytes for table in tables), "A worker's second copy of the model", "Lower --dim.")
        for table in tables:
            workers.broadcast(table)
        self._tables, self._workers = tables, workers
        self._agreed = [table.copy() for table in tables]

    def merge(self) -> None:
        """Leave every worker with the same tables. Only rows that some worker changed are sent."""
        for table, agreed in zip(self._tables, self._agreed, strict=True):
            changed = np.concatenate([(table[rows] != agreed[rows]).any(axis=1) for rows in row_blocks(table)])
            votes = changed.astype(np.int32)
            self._workers.sum(votes)
            wanted = np.flatnonzero(votes)
            for block in row_blocks(table[: len(wanted)]):
                rows = wanted[block]
                start = agreed[rows]
                message = np.empty((len(rows), table.shape[1] + 1), np.float32)
                change = np.subtract(table[rows], start, out=message[:, :-1])
                message[:, -1] = np.einsum("ij,ij->i", change, change)
                self._workers.sum(message)
                start += merged_change(change, message[:, -1])
                table[rows] = agreed[rows] = start
