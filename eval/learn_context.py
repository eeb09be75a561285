"""Learn the context model that comes with Arabic, from grammar and from Wikipedia's unlabelled text.

The method is stochastic expectation-maximisation. Each round draws an analysis for every token, and sets a feature's
weight to how much more often it joins adjacent tokens than tokens paired at random. No annotated text is read.
"""

from collections import Counter
from collections.abc import Callable
from itertools import chain, pairwise, product
from pathlib import Path

import context_grammar
import numpy as np
from harness import argument_parser

from morphemb.context.fitting import sampled_path
from morphemb.context.lattice import LINE_END, Lattice
from morphemb.context.model import ContextModel
from morphemb.io.lines import read_lines
from morphemb.kernels.viterbi import SCORE, SCORE_UNIT, SIZE, TEMPLATES
from morphemb.languages.arabic import language
from morphemb.runtime.ragged import Ragged, ranges
from morphemb.text.expansion import chunks, number_tokens
from morphemb.text.pipeline import Pipeline

PRIOR, CLASSES, AGREEMENT, GOVERNMENT = range(4)
# Chosen on the first halves of WikiNews and the Quran, and on the dialects' training files.
ROUNDS, SHUFFLES = 4, 2
# The model is the mean of the last rounds', which evens out the noise of their draws.
AVERAGED = 3
# A count that is added to both sides of each template's ratios. The last template, of collocations, did not help.
SMOOTHING = (5, 20, 20, 5, 5)
# A weight is kept if its chi-squared statistic reaches this.
SIGNIFICANT = 4
# How far each kind of weight is trusted.
PAIRS, PRIORS, GRAMMAR = 0.7, 0.7, 0.25

Weights = tuple[np.ndarray, np.ndarray]


def read_text(path: Path, lattice: Lattice) -> tuple[np.ndarray, list[str]]:
    """The first row of each token, with line ends; and the lexeme of each row."""
    # Without its last stop, a line ends as a sentence does. Otherwise only headings, mostly names, would end in a word.
    lines = [line.rstrip(". ").split() for line in read_lines(path)]
    strings = Counter(chain.from_iterable(lines))
    processor = Pipeline().with_lemmas().processor
    rows, typed = number_tokens(map(processor.split, chunks(list(strings))))
    counts = np.bincount(rows.values, np.repeat(list(strings.values()), rows.lengths))
    found, _ = processor.analyzer.learn_candidates(typed, counts, threads=1)
    firsts = Ragged(rows.offsets, (found.offsets[rows.values] + lattice.add(typed, found)).astype(np.int32))
    number = {string: place for place, string in enumerate(strings)}
    each = firsts.take(np.fromiter(map(number.__getitem__, chain.from_iterable(lines)), np.int64))
    return np.insert(each.values, each.offsets[np.cumsum([0, *map(len, lines)])], LINE_END), ["", *found.lexemes]


def rule_weights(
    lattice: Lattice,
    rows: np.ndarray,
    template: int,
    rule: Callable[[int, int], float],
    firsts: np.ndarray | None = None,
) -> Weights:
    """A rule's score for each pair of views, from one row that has each view."""
    firsts = rows if firsts is None else firsts
    sides = [
        side[np.unique(lattice.half_keys(side, column), return_index=True)[1]].tolist()
        for side, column in ((firsts, template), (rows, TEMPLATES + template))
    ]
    scored = np.array([(*pair, score) for pair in product(*sides) if (score := rule(*pair))])
    return lattice.feature_keys(*scored[:, :2].T.astype(int), template), scored[:, 2]


def grammar_weights(lattice: Lattice, lexemes: list[str], common: np.ndarray) -> list[Weights]:
    tags = lattice.tags_of(np.arange(len(lattice)))
    particles = np.array([row for row in common if tags[row].pos in ("PART", "AUX", "SCONJ", "CCONJ", "X")])
    grammar = context_grammar
    return [
        rule_weights(lattice, common, CLASSES, lambda a, b: grammar.classes(tags[a], tags[b])),
        rule_weights(lattice, common, AGREEMENT, lambda a, b: grammar.agreement(tags[a], tags[b])),
        rule_weights(
            lattice, common, GOVERNMENT, lambda a, b: grammar.government(lexemes[a], tags[a], tags[b]), particles
        ),
    ]


def model_of(parts: list[Weights]) -> ContextModel:
    return ContextModel.of(*map(np.concatenate, zip(*parts, strict=True)))


def draw(lattice: Lattice, text: np.ndarray, model: ContextModel, random: np.random.Generator) -> np.ndarray:
    cuts = [*np.flatnonzero(text == LINE_END)[:-1:2000], len(text) - 1]
    parts = [sampled_path(lattice, text[start : stop + 1], model, random)[1:] for start, stop in pairwise(cuts)]
    return np.concatenate([[LINE_END], *parts]).astype(np.int32)


def log_ratios(keys: np.ndarray, seen: np.ndarray, expected: np.ndarray, template: int) -> tuple[Weights, np.ndarray]:
    """Each key's smoothed log ratio of the two totals, if it is large enough to keep; and each item's."""
    distinct, owners = np.unique(keys, return_inverse=True)
    seen, expected = (np.bincount(owners, counts) + SMOOTHING[template] for counts in (seen, expected))
    ratios = np.log10(seen / expected)
    ratios[(seen - expected) ** 2 < SIGNIFICANT * (seen + expected)] = 0
    return (distinct[ratios != 0], ratios[ratios != 0]), ratios[owners]


def distinct_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.unique(first.astype(np.int64) << 32 | second, return_counts=True)


def pair_weights(lattice: Lattice, path: np.ndarray, random: np.random.Generator) -> list[Weights]:
    """Each template explains what those before it have not."""
    pairs, counts = distinct_pairs(path[:-1], path[1:])
    shuffled = np.concatenate([random.permutation(path) for _ in range(SHUFFLES)])
    chance, chance_counts = distinct_pairs(np.tile(path, SHUFFLES), shuffled)
    seen = np.concatenate([counts, np.zeros(len(chance))])
    expected = np.concatenate([np.zeros(len(pairs)), chance_counts / SHUFFLES])
    pairs = np.concatenate([pairs, chance])
    first, second, found = pairs >> 32, pairs & 0xFFFFFFFF, []
    for template in range(CLASSES, len(SMOOTHING)):
        weights, each = log_ratios(lattice.feature_keys(first, second, template), seen, expected, template)
        expected *= 10**each
        found.append(weights)
    return found


def prior_weights(lattice: Lattice, text: np.ndarray, path: np.ndarray) -> Weights:
    """How much more often each lexeme was drawn than the analyser's scores would have it."""
    words, counts = np.unique(text, return_counts=True)
    sizes = lattice.rows[words, SIZE]
    rows, owners = ranges(words, sizes), np.repeat(np.arange(len(words)), sizes)
    chances = 10.0 ** (lattice.rows[rows, SCORE] / SCORE_UNIT)
    expected = chances / np.bincount(owners, chances)[owners] * counts[owners]
    seen = np.bincount(path, minlength=len(lattice))[rows]
    ambiguous = sizes[owners] > 1
    return log_ratios(lattice.feature_keys(rows, rows, PRIOR), seen * ambiguous, expected * ambiguous, PRIOR)[0]


def scaled(parts: list[Weights], factor: float) -> list[Weights]:
    return [(keys, factor * weights) for keys, weights in parts]


def learn(path: Path) -> ContextModel:
    lattice, random = Lattice(), np.random.default_rng(0)
    text, lexemes = read_text(path, lattice)
    common = np.flatnonzero(np.bincount(text) >= 20)
    common = ranges(common, lattice.rows[common, SIZE])
    grammar = grammar_weights(lattice, lexemes, common)
    model, rounds = model_of(grammar), []
    for _ in range(ROUNDS):
        drawn = draw(lattice, text, model, random)
        pairs, priors = pair_weights(lattice, drawn, random), [prior_weights(lattice, text, drawn)]
        rounds.append(scaled(pairs, PAIRS) + scaled(priors, PRIORS) + scaled(grammar, GRAMMAR))
        model = model_of(rounds[-1])
    return model_of(scaled(list(chain(*rounds[-AVERAGED:])), 1 / AVERAGED))


def main() -> None:
    arguments = argument_parser(__doc__, cells=False).parse_args()
    model = learn(arguments.data / "mono" / "wikipedia.txt.xz")
    model.save(Path(language.__file__).with_name("context"))
    print(f"{len(model.keys):,} weights")


if __name__ == "__main__":
    main()
