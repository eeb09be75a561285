"""Word alignment by a hidden Markov model (Vogel, Ney and Tillmann 1996), whose emissions come from word vectors.

The contrastive step trains exp(SHARPNESS * cosine) to be proportional to how much likelier two words are to translate
each other than to meet by chance. Dividing by its mean over the other language makes it that likelihood ratio:

    e_ij = exp(SHARPNESS * cos(x_i, y_j) - (z_i + z_j) / 2) + floor + a bonus for rare words that sound alike

where z is the logarithm of a token's mean. Each token of one side is explained by a token of the other, with ratio
e_ij, or by none, with ratio 1. The chance of a jump falls geometrically with its length, so a step of the
forward-backward algorithm takes two running sums and not a matrix product.

The forward pass gives a pair's log-likelihood ratio against unrelated sentences. For links, each direction is run again
with its emissions weighted by the other direction's posteriors, which makes the two agree.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from morphemb.kernels.compiling import inlined, kernel
from morphemb.kernels.halves import add_halves
from morphemb.kernels.simd import LINE, Emitter, address, aligned_zeros, clear, emitted
from morphemb.kernels.tiles import HELD_ROWS, SCORED_ROWS, exp_negated, score_tile

# For each side of a pair. A multiple of both sides of a tile.
MAX_TOKENS = 240
SHARPNESS = 10.0
LOG_MEAN, RARITY, IS_NUMBER = range(3)

# Of a jump, by its length from the next position: what each further token costs, what going back costs, the weight of
# staying in place, and the least weight of any jump.
_DECAY, _BACK, _STAY, _ANYWHERE = 0.6, 0.7, 0.15, 0.003
_LEAST_LIKENESS, _LIKENESS_WEIGHT, _LEAST_RARITY = 0.45, 6.0, 0.02
# exp_negated takes only one sign, so exponents are lowered by this much and the results scaled back.
_HEADROOM = 16.0
# In the second run, an emission is multiplied by _AGREEMENT * (the other direction's posterior + _DOUBT).
_AGREEMENT, _DOUBT = 10.0, 0.01


class TokenTypes(NamedTuple):
    """What is known of each distinct token of a side."""

    units: np.ndarray  # float16 [types, padded width], viewed as uint16
    traits: np.ndarray  # float32 [types, 3]: z; rarity, from 0 to 1; and 1 for a number in digits
    sounds: np.ndarray  # uint64: a set of bits that tokens which sound alike share


class Chances(NamedTuple):
    unexplained: float  # of a token having no counterpart
    floor: float  # the least emission


class Workspace(NamedTuple):
    """One thread's scratch memory."""

    vectors: np.ndarray  # float32 [2, tokens, width]
    rows: np.ndarray  # int64 [2, tokens]: their addresses
    tile: np.ndarray  # float32 [LINE]
    # float32 [6, tokens * tokens]. For each direction: emissions, weighted emissions and posteriors.
    grids: np.ndarray
    states: np.ndarray  # float64 [5, tokens + 1]


_EMISSIONS, _WEIGHTED, _POSTERIORS = 0, 2, 4
_STATE, _SPREAD, _SCRATCH, _SHARES, _SCALES = range(5)


def make_workspace(width: int) -> Workspace:
    vectors = aligned_zeros(2, MAX_TOKENS, width)
    rows = vectors.ctypes.data + np.arange(2 * MAX_TOKENS).reshape(2, -1) * vectors.strides[1]
    return Workspace(vectors, rows, aligned_zeros(LINE), aligned_zeros(6, MAX_TOKENS**2), np.zeros((5, MAX_TOKENS + 1)))


@emitted(types.int64(types.uint64))
def _count_bits(emit: Emitter, bits: Any) -> Any:
    return emit.builder.ctpop(bits)


@inlined
def _widen(side: TokenTypes, tokens: np.ndarray, rows: np.ndarray) -> None:
    width = side.units.shape[1]
    for i in range(len(tokens)):
        clear(rows[i], width)
        add_halves(rows[i], address(side.units[tokens[i]]), 1.0, width)


@kernel(fastmath=True)
def _fill_emissions(
    source: TokenTypes, target: TokenTypes, xs: np.ndarray, ys: np.ndarray, floor: float, work: Workspace
) -> None:
    """Write e_ij with a row for each source token, and its transpose."""
    n, m, grid, transposed = len(xs), len(ys), work.grids[_EMISSIONS], work.grids[_EMISSIONS + 1]
    _widen(source, xs, work.rows[0])
    _widen(target, ys, work.rows[1])
    for j in range(0, m, HELD_ROWS):
        for i in range(0, n, SCORED_ROWS):
            score_tile(address(work.rows[0, i:]), address(work.rows[1, j:]), source.units.shape[1], address(work.tile))
            for row in range(min(SCORED_ROWS, n - i)):
                for column in range(min(HELD_ROWS, m - j)):
                    mean = source.traits[xs[i + row], LOG_MEAN] + target.traits[ys[j + column], LOG_MEAN]
                    exponent = SHARPNESS * work.tile[row * HELD_ROWS + column] - mean / 2
                    grid[(i + row) * m + j + column] = max(_HEADROOM - exponent, 0)
    exp_negated(address(grid), address(grid), n * m)
    for i in range(n):
        x, sound = source.traits[xs[i]], source.sounds[xs[i]]
        for j in range(m):
            y, emission = target.traits[ys[j]], grid[i * m + j] * np.exp(_HEADROOM)
            if x[RARITY] * y[RARITY] > _LEAST_RARITY:
                other = target.sounds[ys[j]]
                likeness = 2 * _count_bits(sound & other) / (_count_bits(sound) + _count_bits(other) + 1e-9)
                # All numbers have nearly the same vector.
                if x[IS_NUMBER] * y[IS_NUMBER] and sound != other:
                    emission = min(emission, 1.0)
                elif likeness > _LEAST_LIKENESS:
                    emission += x[RARITY] * y[RARITY] * np.exp(_LIKENESS_WEIGHT * likeness)
            grid[i * m + j] = transposed[j * n + i] = emission + floor


@inlined
def _spread(masses: np.ndarray, result: np.ndarray, m: int, onward: float, back: float) -> None:
    """Multiply by the matrix of jump weights. Position 0 is the start, and position j + 1 is token j."""
    total = before = after = 0.0
    for position in range(m + 1):
        result[position] = _STAY * masses[position] + onward * before
        before = _DECAY * before + masses[position]
        total += masses[position]
    for position in range(m, -1, -1):
        result[position] += _ANYWHERE * total + back * after
        after = _DECAY * after + masses[position]


@kernel(fastmath=True)
def _forward(emissions: np.ndarray, n: int, m: int, unexplained: float, linked: np.ndarray, states: np.ndarray) -> None:
    """Explain n tokens by m. Write each token's likelihood ratio, and its filtered chances of being `linked`."""
    state, spread, scratch, shares = states[_STATE], states[_SPREAD], states[_SCRATCH], states[_SHARES]
    for position in range(m + 1):
        scratch[position], state[position] = position > 0, position == 0
    _spread(scratch, shares, m, _BACK, 1.0)
    for position in range(m + 1):
        shares[position] = (1 - unexplained) / shares[position]
    for i in range(n):
        for position in range(m + 1):
            scratch[position] = state[position] * shares[position]
        _spread(scratch, spread, m, 1.0, _BACK)
        total, row, own = unexplained, emissions[i * m :], linked[i * m :]
        for j in range(m):
            spread[j + 1] *= row[j]
            total += spread[j + 1]
        states[_SCALES, i], scale = total, 1 / total
        state[0] = state[0] * unexplained * scale + 1e-100
        for j in range(m):
            own[j] = spread[j + 1] * scale
            state[j + 1] = (state[j + 1] * unexplained + spread[j + 1]) * scale


@kernel(fastmath=True)
def _posteriors(
    emissions: np.ndarray, n: int, m: int, unexplained: float, linked: np.ndarray, states: np.ndarray
) -> None:
    _forward(emissions, n, m, unexplained, linked, states)
    state, spread, scratch, shares = states[_STATE], states[_SPREAD], states[_SCRATCH], states[_SHARES]
    for position in range(m + 1):
        state[position] = 1
    scratch[0] = 0
    for i in range(n - 1, -1, -1):
        row, own, scale = emissions[i * m :], linked[i * m :], 1 / states[_SCALES, i]
        for j in range(m):
            own[j] *= state[j + 1]
            scratch[j + 1] = row[j] * state[j + 1]
        _spread(scratch, spread, m, _BACK, 1.0)
        for position in range(m + 1):
            state[position] = (spread[position] * shares[position] + unexplained * state[position]) * scale


@kernel()
def link_pairs(
    source: TokenTypes,
    target: TokenTypes,
    tokens: tuple[np.ndarray, np.ndarray],
    spans: np.ndarray,
    chances: Chances,
    threshold: float,
    work: Workspace,
    links: np.ndarray,
) -> int:
    """Write the positions in `tokens` of each link, and return their number.

    `spans` is [pair, side, (start, stop)]. A pair of n and m tokens has at most (n + m) / (2 * threshold) links.
    """
    grids, count = work.grids, 0
    for span in spans:
        xs, ys = tokens[0][span[0, 0] : span[0, 1]], tokens[1][span[1, 0] : span[1, 1]]
        n, m = len(xs), len(ys)
        if n == 0 or m == 0:
            continue
        _fill_emissions(source, target, xs, ys, chances.floor, work)
        forward, backward = grids[_POSTERIORS], grids[_POSTERIORS + 1]
        for kind in (_EMISSIONS, _WEIGHTED):
            _posteriors(grids[kind], n, m, chances.unexplained, forward, work.states)
            _posteriors(grids[kind + 1], m, n, chances.unexplained, backward, work.states)
            for i in range(n):
                for j in range(m):
                    cell, mirrored = i * m + j, j * n + i
                    if kind == _EMISSIONS:
                        emission = _AGREEMENT * grids[_EMISSIONS, cell]
                        grids[_WEIGHTED, cell] = emission * (backward[mirrored] + _DOUBT)
                        grids[_WEIGHTED + 1, mirrored] = emission * (forward[cell] + _DOUBT)
                    elif forward[cell] + backward[mirrored] > 2 * threshold:
                        links[count, 0], links[count, 1] = span[0, 0] + i, span[1, 0] + j
                        count += 1
    return count


@kernel()
def score_pairs(
    source: TokenTypes,
    target: TokenTypes,
    tokens: tuple[np.ndarray, np.ndarray],
    spans: np.ndarray,
    chances: Chances,
    work: Workspace,
    scores: np.ndarray,
) -> None:
    """Add to [pair, side] the log-likelihood ratio of the side given the other."""
    for pair in range(len(spans)):
        span = spans[pair]
        xs, ys = tokens[0][span[0, 0] : span[0, 1]], tokens[1][span[1, 0] : span[1, 1]]
        if len(xs) == 0 or len(ys) == 0:
            continue
        _fill_emissions(source, target, xs, ys, chances.floor, work)
        for side, n, m in ((0, len(xs), len(ys)), (1, len(ys), len(xs))):
            _forward(work.grids[_EMISSIONS + side], n, m, chances.unexplained, work.grids[_POSTERIORS], work.states)
            for i in range(n):
                scores[pair, side] += np.log(work.states[_SCALES, i])


@kernel()
def pool_sentences(
    units: np.ndarray, weights: np.ndarray, tokens: np.ndarray, starts: np.ndarray, sums: np.ndarray
) -> None:
    """Add to each row of `sums` the weighted vectors of that sentence's tokens."""
    for sentence in range(len(sums)):
        for token in tokens[starts[sentence] : starts[sentence + 1]]:
            add_halves(address(sums[sentence]), address(units[token]), weights[token], units.shape[1])
