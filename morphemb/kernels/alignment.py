"""Word alignment by a hidden Markov model (Vogel, Ney and Tillmann 1996), whose emissions come from word vectors.

The contrastive step trains exp(SHARPNESS * cosine) to be proportional to how much likelier two words are to translate
each other than to meet by chance. Dividing by its mean over the other language makes it that likelihood ratio:

    e_ij = exp(SHARPNESS * cos(x_i, y_j) - (z_i + z_j) / 2) + floor + a bonus for rare words that sound alike

where z is the logarithm of a token's mean. Each token of one side is explained by a token of the other, with ratio
e_ij, or by none, with ratio 1. The chance of a jump depends only on its length, so a step of the forward-backward
algorithm is a convolution. In its rows, position 0 is the start of the sentence, and position j + 1 is token j.

The forward pass gives a pair's log-likelihood ratio against unrelated sentences. For links, each direction is run again
with its emissions weighted by the other direction's posteriors, which makes the two agree.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from morphemb.kernels.compiling import inlined, kernel
from morphemb.kernels.halves import add_halves
from morphemb.kernels.simd import (
    FLOAT,
    FLOAT_BYTES,
    INT64,
    LINE,
    Address,
    Count,
    Emitter,
    add_scaled,
    address,
    aligned_zeros,
    clear,
    dot,
    emitted,
    padded,
    set_scaled,
)
from morphemb.kernels.tiles import HELD_ROWS, SCORED_ROWS, exp_negated, score_tile

# For each side of a pair. A multiple of both sides of a tile.
MAX_TOKENS = 240
SHARPNESS = 10.0
FACTOR, RARITY, IS_NUMBER = range(3)

# Of a jump, by its length from the next position: what each further token costs, what going back costs, the weight of
# staying in place, and the least weight of any jump.
_DECAY, _BACK, _STAY, _ANYWHERE = 0.6, 0.7, 0.15, 0.003
_LEAST_LIKENESS, _LIKENESS_WEIGHT, _LEAST_RARITY = 0.45, 6.0, 0.02
# exp_negated takes only one sign, so exponents are lowered by this much and the results scaled back.
_HEADROOM = 16.0
# The stride of the longest row.
_LONGEST = padded(MAX_TOKENS + 1)
# In the second run, an emission is multiplied by _AGREEMENT * (the other direction's posterior + _DOUBT).
_AGREEMENT, _DOUBT = 10.0, 0.01


class TokenTypes(NamedTuple):
    """What is known of each distinct token of a side."""

    units: np.ndarray  # float16 [types, padded width], viewed as uint16
    traits: np.ndarray  # float32 [types, 3]: exp(-z / 2); rarity, from 0 to 1; and 1 for a number in digits
    sounds: np.ndarray  # uint64: a set of bits that tokens which sound alike share


class Chances(NamedTuple):
    unexplained: float  # of a token having no counterpart
    floor: float  # the least emission


class Workspace(NamedTuple):
    """One thread's scratch memory."""

    vectors: np.ndarray  # float32 [2, tokens, width]
    rows: np.ndarray  # int64 [2, tokens]: their addresses
    tile: np.ndarray  # float32 [LINE]
    # float32 [6, rows of padded width]. For each direction: emissions, weighted emissions and posteriors.
    grids: np.ndarray
    states: np.ndarray  # float32 [5, _LONGEST]
    jumps: np.ndarray  # float32 [2, 2 * _LONGEST]: the weight of each jump, and of the opposite one; 0 is the middle


_EMISSIONS, _WEIGHTED, _POSTERIORS = 0, 2, 4
_STATE, _SPREAD, _SCRATCH, _SHARES, _SCALES = range(5)


def make_workspace(width: int) -> Workspace:
    vectors = aligned_zeros(2, MAX_TOKENS, width)
    rows = vectors.ctypes.data + np.arange(2 * MAX_TOKENS).reshape(2, -1) * vectors.strides[1]
    lengths = np.arange(-_LONGEST, _LONGEST) * np.array([[1], [-1]])
    jumps = np.where(lengths, _DECAY ** (np.abs(lengths) - 1.0) * np.where(lengths > 0, 1, _BACK), _STAY) + _ANYWHERE
    grids, states = aligned_zeros(6, MAX_TOKENS * (_LONGEST + LINE)), aligned_zeros(5, _LONGEST)
    return Workspace(vectors, rows, aligned_zeros(LINE), grids, states, jumps.astype(np.float32))


@emitted(types.void(Address, Address, Address, types.float32, Count))
def _multiply(emit: Emitter, target: Any, left: Any, right: Any, scale: Any, width: Any) -> None:
    """target = scale * left * right"""
    scale = emit.splat(scale)
    with emit.slices(width) as offset:
        product = emit.builder.fmul(emit.load(left, offset), emit.load(right, offset))
        emit.store(emit.builder.fmul(scale, product), target, offset)


@emitted(types.void(Address, Address, Count, Address, Count))
def _convolve(emit: Emitter, target: Any, masses: Any, count: Any, middle: Any, width: Any) -> None:
    """target[p] = the sum over q of masses[q] * middle[p - q]. The masses are zero from `count` to `width`."""
    build = emit.builder
    with emit.slices(width) as offset:
        sums = [emit.accumulator() for _ in range(4)]
        with emit.count_to(count, len(sums)) as first:
            for step, total in enumerate(sums):
                place = build.add(first, INT64(step))
                weights = emit.load(middle, build.sub(offset, build.mul(place, INT64(FLOAT_BYTES))))
                emit.accumulate(total, emit.splat(emit.item(masses, place, FLOAT)), weights)
        a, b, c, d = map(build.load, sums)
        emit.store(build.fadd(build.fadd(a, b), build.fadd(c, d)), target, offset)


@emitted(types.int64(types.uint64))
def _count_bits(emit: Emitter, bits: Any) -> Any:
    return emit.builder.ctpop(bits)


@inlined
def _widen(side: TokenTypes, tokens: np.ndarray, rows: np.ndarray) -> None:
    width = side.units.shape[1]
    for i in range(len(tokens)):
        clear(rows[i], width)
        add_halves(rows[i], address(side.units[tokens[i]]), 1.0, width)


@inlined
def _stride(tokens: int) -> int:
    return (tokens + LINE) // LINE * LINE


@inlined
def _cell(row: int, token: int, stride: int) -> np.uint64:
    """Unsigned, which saves Numba a test for a negative index."""
    return np.uint64(row * stride + token + 1)


@kernel(fastmath=True)
def _fill_emissions(
    source: TokenTypes, target: TokenTypes, xs: np.ndarray, ys: np.ndarray, floor: float, work: Workspace
) -> None:
    """Write e_ij with a row for each source token, and again with one for each target token."""
    n, m, across, down = len(xs), len(ys), _stride(len(ys)), _stride(len(xs))
    grid, transposed, cosines = work.grids[_EMISSIONS], work.grids[_EMISSIONS + 1], work.grids[_WEIGHTED]
    _widen(source, xs, work.rows[0])
    _widen(target, ys, work.rows[1])
    for j in range(0, m, HELD_ROWS):
        for i in range(0, n, SCORED_ROWS):
            score_tile(address(work.rows[0, i:]), address(work.rows[1, j:]), source.units.shape[1], address(work.tile))
            for lane in range(SCORED_ROWS * HELD_ROWS):
                cell = _cell(i + lane // HELD_ROWS, j + lane % HELD_ROWS, across + LINE)
                cosines[cell] = np.float32(_HEADROOM) - np.float32(SHARPNESS) * work.tile[lane]
    factors = work.states[_SCRATCH]
    clear(address(factors), across)
    for j in range(m):
        factors[j + 1] = target.traits[ys[j], FACTOR]
    for i in range(n):
        row, x = address(grid[i * across :]), source.traits[xs[i]]
        exp_negated(row, address(cosines[i * (across + LINE) :]), across)
        _multiply(row, row, address(factors), np.exp(_HEADROOM) * x[FACTOR], across)
        for j in range(m if x[RARITY] > _LEAST_RARITY else 0):
            y, sound, other = target.traits[ys[j]], source.sounds[xs[i]], target.sounds[ys[j]]
            if x[RARITY] * y[RARITY] > _LEAST_RARITY:
                shared, total = 2 * _count_bits(sound & other), _count_bits(sound) + _count_bits(other)
                # All numbers have nearly the same vector.
                if x[IS_NUMBER] * y[IS_NUMBER] and sound != other:
                    grid[_cell(i, j, across)] = min(grid[_cell(i, j, across)], 1)
                elif shared > _LEAST_LIKENESS * total:
                    grid[_cell(i, j, across)] += x[RARITY] * y[RARITY] * np.exp(_LIKENESS_WEIGHT * shared / total)
    clear(address(transposed), m * down)
    for i in range(n):
        for j in range(m):
            grid[_cell(i, j, across)] = transposed[_cell(j, i, down)] = grid[_cell(i, j, across)] + np.float32(floor)


@kernel(fastmath=True)
def _forward(emissions: np.ndarray, n: int, m: int, unexplained: float, linked: np.ndarray, work: Workspace) -> None:
    """Explain n tokens by m. Write each token's likelihood ratio, and its filtered chances of being `linked`."""
    states, width = work.states, _stride(m)
    state, spread, scratch = address(states[_STATE]), address(states[_SPREAD]), address(states[_SCRATCH])
    for position in range(width):
        states[_SCRATCH, position], states[_STATE, position] = 0 < position <= m, position == 0
    _convolve(spread, scratch, m + 1, address(work.jumps[1, _LONGEST:]), width)
    for position in range(width):
        states[_SHARES, position] = np.float32(position <= m) * np.float32(1 - unexplained) / states[_SPREAD, position]
    for i in range(n):
        row, own = address(emissions[i * width :]), address(linked[i * width :])
        _multiply(scratch, state, address(states[_SHARES]), 1.0, width)
        _convolve(spread, scratch, m + 1, address(work.jumps[0, _LONGEST:]), width)
        states[_SCALES, i] = total = unexplained + dot(spread, row, width)
        _multiply(own, spread, row, 1 / total, width)
        set_scaled(state, state, unexplained / total, width)
        add_scaled(state, own, 1.0, width)
        # Some processors are very slow on denormal numbers.
        if 0 < states[_STATE, 0] < 1e-20:
            states[_STATE, 0] = 0


@kernel(fastmath=True)
def _posteriors(emissions: np.ndarray, n: int, m: int, unexplained: float, linked: np.ndarray, work: Workspace) -> None:
    _forward(emissions, n, m, unexplained, linked, work)
    states, width = work.states, _stride(m)
    state, spread, scratch = address(states[_STATE]), address(states[_SPREAD]), address(states[_SCRATCH])
    for position in range(width):
        states[_STATE, position] = position <= m
    for i in range(n - 1, -1, -1):
        own, scale = address(linked[i * width :]), 1 / states[_SCALES, i]
        _multiply(own, own, state, 1.0, width)
        _multiply(scratch, address(emissions[i * width :]), state, scale, width)
        _convolve(spread, scratch, m + 1, address(work.jumps[1, _LONGEST:]), width)
        _multiply(spread, spread, address(states[_SHARES]), 1.0, width)
        set_scaled(state, state, unexplained * scale, width)
        add_scaled(state, spread, 1.0, width)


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
        forward, backward, across, down = grids[_POSTERIORS], grids[_POSTERIORS + 1], _stride(m), _stride(n)
        _posteriors(grids[_EMISSIONS], n, m, chances.unexplained, forward, work)
        _posteriors(grids[_EMISSIONS + 1], m, n, chances.unexplained, backward, work)
        emissions, weighted, mirrored = grids[_EMISSIONS], grids[_WEIGHTED], grids[_WEIGHTED + 1]
        clear(address(weighted), n * across)
        clear(address(mirrored), m * down)
        for i in range(n):
            for j in range(m):
                emission = np.float32(_AGREEMENT) * emissions[_cell(i, j, across)]
                weighted[_cell(i, j, across)] = emission * (backward[_cell(j, i, down)] + np.float32(_DOUBT))
                mirrored[_cell(j, i, down)] = emission * (forward[_cell(i, j, across)] + np.float32(_DOUBT))
        _posteriors(weighted, n, m, chances.unexplained, forward, work)
        _posteriors(mirrored, m, n, chances.unexplained, backward, work)
        for i in range(n):
            for j in range(m):
                if forward[_cell(i, j, across)] + backward[_cell(j, i, down)] > 2 * threshold:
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
            _forward(work.grids[_EMISSIONS + side], n, m, chances.unexplained, work.grids[_POSTERIORS], work)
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
