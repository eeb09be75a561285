"""Training in several processes: each learns from its own share of the text, and they merge the rows that changed."""

from collections.abc import Sequence

import numpy as np

from morphemb.embeddings.objectives.objective import Objective
from morphemb.kernels.halves import widen
from morphemb.runtime.memory import require_memory
from morphemb.runtime.workers import Workers
from morphemb.vectors.rows import row_blocks

# A row that every worker has already brought to its optimum still converges if it moves less than twice that far.
# Output rows go nearly that far, so that they, and not the vectors, take up the direction that all words share.
_MOST_INPUT_STEPS, _MOST_OUTPUT_STEPS = 1.3, 1.9


def merged_change(total: np.ndarray, squares: np.ndarray, most_steps: float) -> np.ndarray:
    """From each row's summed changes, and the sum of their squared lengths.

    Workers that moved a row in unrelated directions learnt different things, which add up. Workers that moved it the
    same way learnt the same thing, and adding that would overshoot. This gives the sum in the first case, and
    `most_steps` times the mean in the second.
    """
    length = np.einsum("ij,ij->i", total, total)
    allowed = most_steps * squares
    merged: np.ndarray = total * np.divide(allowed, length, out=np.ones_like(length), where=length > allowed)[:, None]
    return merged


def _floats(rows: np.ndarray) -> np.ndarray:
    return widen(rows) if rows.dtype == np.float16 else rows


class Exchange:
    def __init__(self, objectives: Sequence[Objective], workers: Workers) -> None:
        self._objectives, self._workers = objectives, workers
        self._tables = [table for objective in objectives for table in objective.tables if table.size]
        size = sum(table.nbytes for table in self._tables)
        require_memory(size, "A worker's second copy of the model", "Lower --dim.")
        for table in (table for objective in objectives for table in objective.weights if table.size):
            workers.broadcast(table.view(np.uint8))
        self._agreed = [table.copy() for table in self._tables]

    def merge(self) -> None:
        """Leave every worker with the same weights."""
        for objective in self._objectives:
            objective.refresh()
        for table, agreed in zip(self._tables, self._agreed, strict=True):
            self._merge_table(table, agreed)
        for objective in self._objectives:
            objective.refresh()

    def _merge_table(self, table: np.ndarray, agreed: np.ndarray) -> None:
        """Only rows that some worker changed are sent."""
        now, before = table.view(np.int64), agreed.view(np.int64)
        votes = np.concatenate([(now[rows] != before[rows]).any(axis=1) for rows in row_blocks(table)], dtype=np.int32)
        self._workers.sum(votes)
        wanted = np.flatnonzero(votes)
        is_output = any(table is objective.tables[-1] for objective in self._objectives if objective.tables)
        for block in row_blocks(table[: len(wanted)]):
            rows = wanted[block]
            merged = _floats(agreed[rows])
            message = np.empty((len(rows), table.shape[1] + 1), np.float32)
            change = np.subtract(_floats(table[rows]), merged, out=message[:, :-1])
            message[:, -1] = np.einsum("ij,ij->i", change, change)
            self._workers.sum(message)
            merged += merged_change(change, message[:, -1], _MOST_OUTPUT_STEPS if is_output else _MOST_INPUT_STEPS)
            table[rows] = agreed[rows] = merged.astype(table.dtype, copy=False)
