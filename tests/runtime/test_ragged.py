import random
from itertools import chain

import numpy as np
import pytest

from morphemb.runtime.ragged import Ragged


def _ragged(rows):
    return Ragged.from_lengths([len(row) for row in rows], np.array(list(chain.from_iterable(rows)), np.int64))


@pytest.mark.parametrize("seed", range(20))
def test_every_operation_agrees_with_lists(seed):
    generator = random.Random(seed)
    rows, inner = ([generator.choices(range(6), k=generator.randrange(4)) for _ in range(n)] for n in (seed, 6))
    ragged, numbers = _ragged(rows), range(6)
    chosen = generator.choices(range(-1, seed), k=seed)

    assert ragged.look_up(numbers) == rows
    assert ragged.owners.tolist() == [index for index, row in enumerate(rows) for _ in row]
    assert ragged.take(np.array(chosen, int)).look_up(numbers) == [rows[i] if i >= 0 else [] for i in chosen]
    assert ragged.through(_ragged(inner)).look_up(numbers) == [[x for v in row for x in inner[v]] for row in rows]
    assert ragged.where(ragged.values > 2).look_up(numbers) == [[v for v in row if v > 2] for row in rows]
