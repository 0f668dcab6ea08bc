"""The plots of one problem's runs, of the kernels, and of a projection."""

from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, FuncFormatter, PercentFormatter

from .cases import TERRACE
from .figures import (
    BLUE,
    GREY,
    ORANGE,
    PART_COLOURS,
    RED,
    SKY,
    SOLVER_NAMES,
    Plot,
    add_legend,
    count_axis,
    grouped,
    log_y,
    panels,
    series_of,
    short,
)
from .files import Json
from .results import PARTS, Result

_CAPTIONS = {
    "strong": "The same problem on more ranks.",
    "weak": "The problem grows with the ranks; the efficiency is per unknown and rank.",
    "thread": "The same problem with more threads. A peer gets a rank for each thread.",
}


def problem_plots(problem: str, results: list[Result]) -> Iterator[Plot]:
    """`results` all have times that mean something."""
    for kind in (*_CAPTIONS, "size"):
        runs = [result for result in results if kind in result.case["studies"]]
        runs.sort(key=lambda result: result.case["studies"][kind])
        if runs:
            yield _cost(problem, runs) if kind == "size" else _scaling(problem, kind, runs)
    if own := [result for result in results if result.case["solver"] == TERRACE]:
        yield _convergence(problem, results)
        yield _levels(problem, max(own, key=lambda run: (run.best["ranks"], run.best["unknowns"])))


def _scaling(problem: str, kind: str, results: list[Result]) -> Plot:
    first = results[0]
    size = f"{short(first.best['unknowns'] / first.best['ranks'])} unknowns per rank"
    figure, (time, efficiency, memory) = panels(
        f"{problem}: {kind} scaling, {size if kind == 'weak' else first.case['size']}",
        *("Setup plus solve", "Efficiency", "Peak memory per rank"),
    )
    for series in series_of(results):
        runs = series.results
        x = [run.case["studies"][kind] for run in runs]
        series.draw(time, x, [run.time for run in runs])
        time.vlines(
            x, [run.time for run in runs], [max(run.seconds) for run in runs], series.colour
        )
        costs = [run.time * run.cores / run.best["unknowns"] for run in runs]
        series.draw(efficiency, x, [costs[0] / cost for cost in costs])
        ideal = [costs[0] * run.best["unknowns"] / run.cores for run in runs]
        time.plot(x, ideal, ":", color=GREY, label="ideal")
        if "peak_bytes" in runs[0].best:
            series.draw(memory, x, [run.best["peak_bytes"] for run in runs])
    label = "threads per rank" if kind == "thread" else "ranks"
    for axes in figure.axes:
        count_axis(axes, label, (result.case["studies"][kind] for result in results))
    log_y(time, "s")
    _efficiency_axis(efficiency)
    memory.set_ylim(0, 1.1 * memory.get_ylim()[1])
    memory.yaxis.set_major_formatter(EngFormatter("B"))
    add_legend(figure)
    caption = f"{_CAPTIONS[kind]} Points are the best run, and bars reach to the slowest."
    return Plot(f"{problem}-{kind}", caption, figure)


def _efficiency_axis(axes: Axes) -> None:
    axes.axhline(1, linestyle=":", color=GREY)
    axes.set_ylim(0, max(1.1, axes.get_ylim()[1]))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _cost(problem: str, results: list[Result]) -> Plot:
    figure, (cost, iterations) = panels(
        f"{problem}: cost against size, on {results[0].cores} cores",
        *("Setup plus solve, per unknown", "Iterations"),
    )
    for series in series_of(results):
        x = [run.best["unknowns"] for run in series.results]
        series.draw(cost, x, [run.time / run.best["unknowns"] for run in series.results])
        series.draw(iterations, x, [run.best["solver_iterations"] for run in series.results])
    sizes = {result.case["size"]: result.best["unknowns"] for result in results}
    for axes in figure.axes:
        count_axis(axes, "unknowns", sizes.values() if len(sizes) <= 6 else None)
    log_y(cost, "s")
    iterations.set_ylim(0, iterations.get_ylim()[1] + 1)
    iterations.locator_params(axis="y", integer=True)
    add_legend(figure)
    return Plot(f"{problem}-size", "A flat line is a cost linear in the unknowns.", figure)


def _convergence(problem: str, results: list[Result]) -> Plot:
    """At the size and on the cores at which the peer has a history, or else at the largest."""
    traced = [result for result in results if "history" in result.best]
    chosen = max(traced, key=lambda r: (r.case["solver"] != TERRACE, r.best["unknowns"], r.cores))
    alike = [r for r in traced if (r.case["size"], r.cores) == (chosen.case["size"], chosen.cores)]
    figure, (axes,) = panels(
        f"{problem}: convergence", f"{chosen.case['size']} on {chosen.cores} cores"
    )
    for series in series_of(alike):
        run = max(series.results, key=lambda result: result.best["ranks"]).best
        norms = [it.get("relative_residual", it.get("relative_gradient")) for it in run["history"]]
        seconds = [run["setup_seconds"] + it["seconds"] for it in run["history"]]
        series.draw(axes, seconds, norms)
        axes.plot([0, seconds[0]], [norms[0]] * 2, "--", color=series.colour)
    axes.set(yscale="log", xlabel="time", ylabel="relative residual or gradient", xlim=(0, None))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.0e}"))
    axes.xaxis.set_major_formatter(EngFormatter("s"))
    axes.locator_params(axis="x", nbins=6)
    add_legend(figure)
    caption = "Dashes are the setup. Each of a peer's points is a solve to a looser tolerance."
    return Plot(f"{problem}-convergence", caption, figure)


def _levels(problem: str, result: Result) -> Plot:
    levels = result.best["levels"]
    figure, (time, share) = panels(
        f"{problem}: levels of {result.case['size']} on {result.best['ranks']} ranks",
        *("Time in the solve", "Share of the level's time"),
    )
    rows = range(len(levels))
    parts = [[max(0.0, level[f"{part}_seconds"]) for part in PARTS] for level in levels]
    shares = [[part / (sum(level) or 1) for part in level] for level in parts]
    for axes, values in ((time, parts), (share, shares)):
        for number, part in enumerate(PARTS):
            widths, starts = [v[number] for v in values], [sum(v[:number]) for v in values]
            axes.barh(rows, widths, left=starts, color=PART_COLOURS[part], label=part)
        axes.invert_yaxis()
        axes.grid(axis="y", visible=False)
    time.set_yticks(rows, [f"{short(level['unknowns'])} on {level['ranks']}" for level in levels])
    time.set_ylabel("unknowns on ranks")
    time.xaxis.set_major_formatter(EngFormatter("s"))
    time.locator_params(axis="x", nbins=4)
    share.set_yticks([])
    share.xaxis.set_major_formatter(PercentFormatter(1))
    figure.set_figheight(max(3.7, 1.5 + 0.22 * len(levels)))
    add_legend(figure)
    caption = (
        f"Method {result.case['method']}. Each part is its maximum over the ranks, so a rank that "
        "waits for a gathered level adds halo or reduction time beside the other's compute time."
    )
    return Plot(f"{problem}-levels", caption, figure)


def kernel_plot(results: list[Result]) -> Plot:
    kernels = list(grouped(results, lambda result: result.case["problem"]))
    bars = grouped(results, lambda result: (result.case["solver"], result.case["method"]))
    figure, (axes,) = panels(
        "Kernels against the bandwidth roof",
        f"{results[0].case['size']}, {short(results[0].best['unknowns'])} points, "
        f"{results[0].cores} cores",
    )
    figure.set_size_inches(7.6, 1.9 + 0.6 * len(kernels))
    height = 0.8 / len(bars)
    for number, ((solver, precision), runs) in enumerate(bars.items()):
        offset = (number - (len(bars) - 1) / 2) * height
        drawn = axes.barh(
            [kernels.index(run.case["problem"]) + offset for run in runs],
            [run.best["GB_per_s"] for run in runs],
            height,
            color=RED if solver != TERRACE else SKY if precision == "float" else BLUE,
            label=f"{SOLVER_NAMES[solver]}, {precision}",
        )
        axes.bar_label(drawn, fmt="%.0f", padding=2, fontsize=8)
    if triads := [run.best["triad_GB_per_s"] for run in results if "triad_GB_per_s" in run.best]:
        axes.axvline(max(triads), color="black", label=f"triad, {max(triads):.0f} GB/s")
        axes.axvspan(min(triads), max(triads), color=GREY, alpha=0.15, linewidth=0, zorder=0)
    axes.set_yticks(range(len(kernels)), [name.removeprefix("kernel-") for name in kernels])
    axes.invert_yaxis()
    axes.grid(axis="y", visible=False)
    axes.set_xlabel("GB/s")
    add_legend(figure)
    caption = (
        "A field counts once per read and once per write. The roof is a triad timed in turn with "
        "the kernels, and the band is its range. Kernels that write nothing, or in place, can pass "
        "it, since the triad also reads the lines that it writes."
    )
    return Plot("kernels", caption, figure)


def projection_plot(projection: Json) -> Plot:
    points, checks = projection["points"], projection["checks"]
    rate = EngFormatter("B/s")(projection["bandwidth"])
    network = f"latency {EngFormatter('s')(projection['latency'])}, {rate} per rank"
    figure, (time, efficiency, errors) = panels(
        f"{projection['problem']}: a projection of weak scaling, not a measurement ({network})",
        *("Projected solve time", "Projected efficiency", "Model against counts of real runs"),
    )
    ranks = [point["ranks"] for point in points]
    # The sides are rounded, so the times are scaled to the first point's unknowns per rank.
    loads = [point["unknowns"] / point["ranks"] for point in points]
    parts = [
        [p[f"{part}_seconds"] * loads[0] / load for p, load in zip(points, loads, strict=True)]
        for part in PARTS
    ]
    time.stackplot(ranks, parts, labels=PARTS, colors=[PART_COLOURS[part] for part in PARTS])
    time.yaxis.set_major_formatter(EngFormatter("s"))
    totals = [sum(seconds) for seconds in zip(*parts, strict=True)]
    efficiency.plot(ranks, [totals[0] / total for total in totals], "--o", color=BLUE, markersize=4)
    _efficiency_axis(efficiency)
    for axes in (time, efficiency):
        count_axis(axes, "ranks")
        axes.set_xlim(min(ranks) / 1.2, max(ranks) * 1.2)

    counted = [check["ranks"] for check in checks]
    for key, marker, colour in (("messages", "o", "black"), ("bytes", "x", ORANGE)):
        deviations = [deviation(check, key) for check in checks]
        errors.plot(counted, deviations, marker, color=colour, fillstyle="none", label=key)
    limit = max(0.05, *map(abs, errors.get_ylim()))
    errors.set(ylim=(-limit, limit), ylabel="deviation of the model")
    errors.yaxis.set_major_formatter(PercentFormatter(1))
    count_axis(errors, "ranks", counted or [2])
    add_legend(figure)
    caption = (
        f"{short(loads[0])} unknowns per rank. It assumes the compute times and the "
        f"{projection['iterations']} iterations of {projection['timed_on']}, no overlap of "
        "messages with work, and no contention in the network. Setup is left out."
    )
    return Plot(f"{projection['problem']}-projection", caption, figure)


def deviation(check: Json, key: str) -> float:
    predicted, counted = check["predicted"][key], check["counted"][key]
    return float((predicted - counted) / max(counted, 1))
