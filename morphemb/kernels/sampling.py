"""Random draws that are pure functions of a key and a counter, so they do not depend on threads or job sizes."""

import numpy as np

from morphemb.kernels.compiling import inlined, kernel

_HALF = np.uint64(32)
_LOW_HALF = np.uint64(0xFFFFFFFF)
CERTAIN = 0xFFFFFFFF


@inlined
def random_bits(key: np.uint64, counter: int) -> np.uint64:
    """Output number `counter` of SplitMix64 seeded with `key`."""
    bits = np.uint64(key) + np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def below(bits: np.uint64, bound: int) -> np.int64:
    """A uniform integer under `bound`, from the high half of `bits`."""
    return np.int64(((bits >> _HALF) * np.uint64(bound)) >> _HALF)


@inlined
def happens(bits: np.uint64, chance: int) -> np.bool:
    """True with probability `chance / CERTAIN`, from the low half of `bits`."""
    return (bits & _LOW_HALF) < np.uint64(chance)


@kernel()
def fill_alias_table(shares: np.ndarray, small: np.ndarray, large: np.ndarray, table: np.ndarray) -> None:
    """Walker's method: top up each share under 1 from one over 1. Row i becomes (chance of i, its alias)."""
    waiting = 0
    for donor in large:
        while shares[donor] >= 1 and waiting < len(small):
            item = small[waiting]
            table[item, 0], table[item, 1] = shares[item] * CERTAIN, donor
            shares[donor] -= 1 - shares[item]
            waiting += 1
        if shares[donor] < 1:
            # The donor gave too much, and takes the place of the item that it last filled.
            waiting -= 1
            small[waiting] = donor


def alias_table(weights: np.ndarray) -> np.ndarray:
    """A table from which `draw` picks i with probability proportional to weights[i], in constant time."""
    shares = weights * (len(weights) / weights.sum())
    table = np.column_stack([np.full(len(weights), CERTAIN), np.arange(len(weights))]).astype(np.uint32)
    fill_alias_table(shares, np.flatnonzero(shares < 1), np.flatnonzero(shares >= 1), table)
    return table


@inlined
def draw(table: np.ndarray, bits: np.uint64) -> np.int64:
    item = below(bits, len(table))
    alias = np.int64(table[item, 1])
    # Arithmetic in place of a branch, which would be mispredicted after every miss of the cache.
    return np.int64(alias + (item - alias) * happens(bits, table[item, 0]))
