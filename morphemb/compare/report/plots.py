"""Plots as SVG. Their text stays text, so the browser joins Arabic letters and sets them right to left."""

import io
import unicodedata
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, NamedTuple, ParamSpec

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from morphemb.compare.maps import Neighborhood

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#a67400", "#333333")
_LINE_STYLES = ("-", "--", ":", "-.")
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "morphemb",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e4e7eb",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}
_LONGEST_LABEL = 24
_MAP_INCHES = (9.0, 5.6)
_MAP_FONT = 11

Arguments = ParamSpec("Arguments")


class Estimate(NamedTuple):
    label: str
    value: float
    interval: Sequence[float]
    paper: float | None


class SizeSeries(NamedTuple):
    label: str
    group: str
    sizes: Sequence[int]
    values: Sequence[float]
    deviations: Sequence[float] | None


def _as_svg(draw: Callable[Arguments, Figure]) -> Callable[Arguments, str]:
    @wraps(draw)
    def render(*args: Arguments.args, **kwargs: Arguments.kwargs) -> str:
        output = io.StringIO()
        with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            # The browser draws the letters, with fonts of its own.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            unstamped = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            draw(*args, **kwargs).savefig(output, format="svg", metadata=unstamped)
        return output.getvalue()[output.getvalue().index("<svg") :]

    return render


def _word(text: str) -> str:
    """Shortened, and isolated, so that it takes its direction from its own letters."""
    shown = "".join(character for character in text if unicodedata.category(character) != "Cc")
    return f"\u2068{shown if len(shown) <= _LONGEST_LABEL else shown[: _LONGEST_LABEL - 1] + '…'}\u2069"


@_as_svg
def estimates(rows: Sequence[Estimate], measure: str) -> Figure:
    figure = Figure((7.5, 1 + 0.28 * len(rows)))
    axes, places = figure.subplots(), np.arange(len(rows))
    axes.hlines(places, *np.array([row.interval for row in rows]).T, color=_COLORS[0])
    axes.plot([row.value for row in rows], places, "o", color=_COLORS[0], label="here, with its 95% interval")
    if any(row.paper is not None for row in rows):
        axes.plot(np.array([row.paper for row in rows], float), places, "x", color=_COLORS[1], label="the paper")
    axes.set(xlabel=measure, ylim=(len(rows) - 0.5, -0.5), axisbelow=True)
    axes.set_yticks(places, [row.label for row in rows])
    axes.grid(axis="x")
    figure.legend(loc="outside upper right", ncols=2)
    return figure


@_as_svg
def learning_curves(panels: Mapping[str, Mapping[str, Sequence[Sequence[float]]]]) -> Figure:
    """For each measure and each model, the values by epoch of each run. A model keeps its look in every panel."""
    figure = Figure((3 + 3.5 * len(panels), 3.8))
    names = list(dict.fromkeys(name for models in panels.values() for name in models))
    lines = {}
    for axes, (measure, models) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        for name, runs in models.items():
            style, color = divmod(names.index(name), len(_COLORS))
            for run in runs:
                (lines[name],) = axes.plot(
                    range(1, len(run) + 1),
                    run,
                    color=_COLORS[color],
                    linestyle=_LINE_STYLES[style % len(_LINE_STYLES)],
                    linewidth=1.2,
                    marker="." if len(run) < 4 else "",
                )
        axes.set(xlabel="epoch", ylabel=measure)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid()
    figure.legend(lines.values(), lines.keys(), loc="outside right upper")
    return figure


@_as_svg
def by_size(panels: Mapping[str, Sequence[SizeSeries]], measure: str) -> Figure:
    """A colour for each group. A series with no deviations is drawn as stars."""
    figure = Figure((10, 3.6))
    for axes, (title, series) in zip(figure.subplots(1, len(panels), sharey=True), panels.items(), strict=True):
        groups = list(dict.fromkeys(each.group for each in series))
        for label, group, sizes, values, deviations in series:
            color = _COLORS[groups.index(group) % len(_COLORS)]
            axes.plot(sizes, values, "o-" if deviations else "*", color=color, label=label, ms=4 if deviations else 9)
            if deviations:
                axes.errorbar(sizes, values, deviations, fmt="none", color=color, linewidth=1)
        axes.set(title=title, xlabel="dimensions", xticks=sorted({size for each in series for size in each.sizes}))
        axes.grid()
    figure.axes[0].set_ylabel(measure)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right upper")
    return figure


def spread_labels(places: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Move boxes of the given sizes up and down until none overlaps another."""
    placed = places.astype(float)
    for index in range(1, len(placed)):
        for step in range(4 * len(placed)):
            # 0, then a little above, a little below, and so on outwards.
            placed[index, 1] = places[index, 1] + (-1) ** step * ((step + 1) // 2) * sizes[index, 1] * 0.51
            if not (np.abs(placed[:index] - placed[index]) < (sizes[:index] + sizes[index]) / 2).all(axis=1).any():
                break
    return placed


@_as_svg
def word_map(groups: Sequence[Neighborhood]) -> Figure:
    words = [_word(word) for group in groups for word in (group.word, *group.neighbors)]
    places = np.array([place for group in groups for place in group.places])
    # In points, the unit of the font's size.
    places = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9) * _MAP_INCHES * 60
    sizes = np.array([(0.62 * _MAP_FONT * (len(word) - 1), 1.5 * _MAP_FONT) for word in words])
    places = spread_labels(places, sizes)
    low, high = (places - sizes).min(axis=0), (places + sizes).max(axis=0)
    figure = Figure(tuple((high - low) / 72))
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
    labels = zip(words, places, strict=True)
    for index, group in enumerate(groups):
        color, members = _COLORS[index % len(_COLORS)], [next(labels) for _ in group.places]
        for number, (word, place) in enumerate(members):
            axes.plot(*np.array([members[0][1], place]).T, color=color, alpha=0.25, linewidth=0.8)
            weight = "normal" if number else "bold"
            axes.text(place[0], place[1], word, color=color, size=_MAP_FONT, weight=weight, ha="center", va="center")
    return figure


@_as_svg
def attention(source: Sequence[str], target: Sequence[str], weights: Sequence[Sequence[float]]) -> Figure:
    figure = Figure((3 + 0.4 * len(source), 1.6 + 0.3 * len(target)))
    axes = figure.subplots()
    mesh = axes.pcolormesh(np.array(weights), cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
    axes.xaxis.tick_top()
    slant: dict[str, Any] = {"rotation": 50, "rotation_mode": "anchor", "ha": "left"}
    axes.set_xticks(np.arange(len(source)) + 0.5, list(map(_word, source)), size=11, **slant)
    axes.set_yticks(np.arange(len(target)) + 0.5, list(map(_word, target)), size=10)
    axes.invert_yaxis()
    directions = [unicodedata.bidirectional(character) for word in source for character in word]
    if directions.count("AL") + directions.count("R") > directions.count("L"):
        axes.invert_xaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    # Few enough steps that the bar is drawn as shapes, and not as an embedded image.
    figure.colorbar(mesh, boundaries=np.linspace(0, 1, 21), ticks=[0, 0.5, 1], label="attention")
    return figure
