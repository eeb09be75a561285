import random
from itertools import chain, pairwise

import numpy as np
import pytest

from morphemb.runtime.ragged import Ragged


def _ragged(rows):
    return Ragged.from_lengths([len(row) for row in rows], np.array(list(chain.from_iterable(rows)), np.int64))


def _lists(ragged):
    return [ragged.values[start:stop].tolist() for start, stop in pairwise(ragged.offsets)]


@pytest.mark.parametrize("seed", range(20))
def test_every_operation_agrees_with_lists(seed):
    generator = random.Random(seed)
    rows, inner = ([generator.choices(range(6), k=generator.randrange(4)) for _ in range(n)] for n in (seed, 6))
    ragged = _ragged(rows)
    chosen = generator.choices(range(-1, seed), k=seed)

    assert _lists(ragged) == rows
    assert ragged.owners.tolist() == [index for index, row in enumerate(rows) for _ in row]
    assert _lists(ragged.take(np.array(chosen, int))) == [rows[i] if i >= 0 else [] for i in chosen]
    assert _lists(ragged.through(_ragged(inner))) == [[x for v in row for x in inner[v]] for row in rows]
    assert _lists(ragged.where(ragged.values > 2)) == [[v for v in row if v > 2] for row in rows]
