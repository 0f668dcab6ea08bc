"""What the plots share: their style, axes and series."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, NullFormatter, NullLocator

from .cases import TERRACE
from .results import Result

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10.5,
    "font.size": 9.5,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "svg.hashsalt": "terrace",
    "text.parse_math": False,  # A dollar sign in a user's name is text.
}

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, SKY, GREEN, PURPLE = "#0072b2", "#56b4e9", "#009e73", "#cc79a7"
RED, ORANGE, GREY = "#d55e00", "#e69f00", "#777777"
PART_COLOURS = {"compute": BLUE, "halo": ORANGE, "reduction": PURPLE}
SOLVER_NAMES = {TERRACE: "Terrace", "hypre": "hypre", "petsc": "PETSc"}


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Series:
    """The runs of one solver and method."""

    label: str
    colour: str
    marker: str
    results: list[Result]

    def draw(self, axes: Axes, x: Sequence[float], y: Sequence[float]) -> None:
        axes.plot(x, y, color=self.colour, marker=self.marker, markersize=5, label=self.label)


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def series_of(results: list[Result]) -> list[Series]:
    groups = grouped(results, lambda result: (result.case["solver"], result.case["method"]))
    methods = [method for solver, method in groups if solver == TERRACE]
    series = []
    for (solver, method), runs in groups.items():
        name = SOLVER_NAMES[solver]
        if solver == TERRACE:
            number = methods.index(method)
            colour, marker = (BLUE, GREEN, SKY, PURPLE, GREY)[number % 5], "o^Dv"[number % 4]
            series.append(Series(f"{name}, {method}", colour, marker, runs))
        else:
            series.append(Series(f"{name}, best setting", RED, "s", runs))
    return series


def panels(title: str, *titles: str) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(max(5.6, 3.8 * len(titles)), 3.7), layout="constrained")
    figure.suptitle(title, fontweight="bold", fontsize=11.5)
    return figure, [
        figure.add_subplot(1, len(titles), number, title=text)
        for number, text in enumerate(titles, 1)
    ]


def add_legend(figure: Figure) -> None:
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    columns = min(len(entries), int(figure.get_figwidth() / 1.8))
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)


def count_axis(axes: Axes, label: str, ticks: Iterable[int] | None = None) -> None:
    """A logarithmic x axis, marked at the given counts."""
    axes.set_xscale("log")
    axes.set_xlabel(label)
    axes.xaxis.set_minor_locator(NullLocator())
    if ticks is not None:
        axes.set_xticks(sorted(set(ticks)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda count, _: short(count)))


def short(count: float) -> str:
    return f"{count:.0f}" if count < 1e4 else EngFormatter(sep="")(float(f"{count:.3g}"))


def log_y(axes: Axes, unit: str) -> None:
    """Call it after drawing. It spans a factor of at least four, so that noise looks small."""
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    margin = max(1.0, (4 * low / high) ** 0.5)
    axes.set_ylim(low / margin, high * margin)
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axes.yaxis.set_major_formatter(EngFormatter(unit))
    axes.yaxis.set_minor_formatter(NullFormatter())
