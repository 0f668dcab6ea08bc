"""The report: one HTML page that needs no other file, and its plots as files too."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import matplotlib

from .cases import TERRACE
from .errors import InputError
from .figures import STYLE, Plot, grouped
from .files import Json, slug, write_whole
from .plots import deviation, kernel_plot, problem_plots, projection_plot
from .results import PARTS, Result, Results, read_results

_CSS = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem;
       color: #222; background: #fff }
h2 { border-bottom: 1px solid #ccc; margin-top: 2.5rem }
figure { margin: 1.5rem 0 } img { max-width: 100% } figcaption { color: #555; font-size: 13px }
table { border-collapse: collapse; font-size: 13px; margin: 1rem 0 }
td, th { padding: .2rem .7rem; text-align: left; border-bottom: 1px solid #e6e6e6;
         white-space: pre-wrap; vertical-align: top; font-variant-numeric: tabular-nums }
"""


def write_report(path: Path, folder: Path) -> Path:
    results = read_results(path)
    if "terrace_results_format" not in results.context:
        raise InputError(f"{path} is not from a study, so it can be compared but not plotted")
    page = _Page(folder / "plots")
    with matplotlib.rc_context(STYLE):
        _describe(results, page)
    title = escape(results.context["study"])
    head = f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{title}</title>'
    lines = [head, f"<style>{_CSS}</style>", f"<h1>{title}</h1>", *page.parts, "</html>\n"]
    write_whole(folder / "report.html", "\n".join(lines).encode(errors="replace"))
    return folder / "report.html"


class _Page:
    """Escapes all the text that it is given."""

    def __init__(self, plots: Path) -> None:
        self.parts: list[str] = []
        self._plots = plots
        self._count = 0
        for pattern in ("[0-9][0-9]-*.svg", "[0-9][0-9]-*.png"):
            for earlier in plots.glob(pattern):
                earlier.unlink()

    def text(self, tag: str, text: str) -> None:
        self.parts.append(f"<{tag}>{escape(text)}</{tag}>")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        def line(tag: str, cells: Sequence[object]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells)

        self.parts += ["<table>", line("th", header), *(line("td", r) for r in rows), "</table>"]

    def plot(self, plot: Plot) -> None:
        self._count += 1
        images = {}
        for suffix in ("svg", "png"):
            image = io.BytesIO()
            plot.figure.savefig(image, format=suffix, dpi=130)
            plot.figure.set_layout_engine("none")  # Laying out takes longer than drawing.
            images[suffix] = image.getvalue()
            name = f"{self._count:02}-{slug(plot.name)}.{suffix}"
            write_whole(self._plots / name, images[suffix])
        source = "data:image/svg+xml;base64," + base64.b64encode(images["svg"]).decode()
        self.parts.append(f'<figure><img alt="{escape(plot.name)}" src="{source}">')
        self.text("figcaption", plot.caption)
        self.parts.append("</figure>")


def _describe(results: Results, page: _Page) -> None:
    hidden = ("caches", "study", "library_build_type", "json_schema_version")
    page.table(("Setting", ""), (item for item in results.context.items() if item[0] not in hidden))
    every = list(results.by_name.values())
    if untimed := [result for result in every if not result.seconds]:
        page.text("h2", "Cases without a time")
        page.table(
            ("Case", "Outcome", "Reason"),
            ((r.name, "failed" if r.failed else "skipped", r.message) for r in untimed),
        )
    tasks = grouped((result for result in every if result.seconds), lambda r: r.case["task"])
    for problem, runs in grouped(tasks.get("solve", []), lambda r: r.case["problem"]).items():
        page.text("h2", problem)
        fair = [run for run in runs if run.case["studies"] and not run.case["oversubscribed"]]
        for plot in problem_plots(problem, fair):
            page.plot(plot)
        _ranks_against_threads(fair, page)
        _runs(runs, page)
    if "kernel" in tasks:
        page.text("h2", "Kernels")
        page.plot(kernel_plot(tasks["kernel"]))
    for projection in results.projections:
        _projection(projection, page)


def _runs(runs: list[Result], page: _Page) -> None:
    def row(run: Result) -> list[object]:
        best, case = run.best, run.case
        return [
            *(case["size"], case["solver"], best.get("label", case["method"])),
            f"{best['ranks']} x {best['threads']}" + (" *" if case["oversubscribed"] else ""),
            *(_ms(run.time), _ms(max(run.seconds)), best["solver_iterations"]),
            *(_ms(best.get(f"{part}_seconds")) for part in ("setup", *PARTS)),
            _megabytes(best.get("peak_bytes")),
        ]

    header = ["Size", "Solver", "Method", "Ranks x threads", "Best, ms", "Slowest", "Iterations"]
    page.table([*header, "Setup", *map(str.capitalize, PARTS), "Peak MB per rank"], map(row, runs))
    if any(run.case["oversubscribed"] for run in runs):
        page.text("p", "* More threads than cores: the counts hold, but the times are not plotted.")


def _ranks_against_threads(runs: list[Result], page: _Page) -> None:
    own = [run for run in runs if run.case["solver"] == TERRACE]
    rows = []
    for alike in grouped(own, lambda r: (r.case["size"], r.case["method"], r.cores)).values():
        base, *others = sorted(alike, key=lambda run: run.best["ranks"])
        rows += [
            (
                *(run.case["size"], run.case["method"]),
                " over ".join(f"{r.best['ranks']} x {r.best['threads']}" for r in (run, base)),
                f"{run.time / base.time:.2f}",
                f"{run.best['peak_bytes'] / base.best['peak_bytes']:.2f}",
            )
            for run in others
        ]
    if rows:
        page.text("h3", "Ranks against threads, on the same cores")
        page.table(("Size", "Method", "Ranks x threads", "Time", "Peak memory per rank"), rows)


def _projection(projection: Json, page: _Page) -> None:
    page.text("h2", f"Projection for {projection['problem']}")
    if "error" in projection:
        page.text("p", f"There is none: {projection['error']}")
        return
    page.plot(projection_plot(projection))
    keys = ("messages", "bytes", "reductions")
    page.text("h3", "Counted in real runs, with the model's deviation")
    page.table(
        ("Ranks", "Size", *map(str.capitalize, keys)),
        (
            (
                *(check["ranks"], check["size"]),
                *(f"{check['counted'][key]:,} ({deviation(check, key):+.1%})" for key in keys),
            )
            for check in projection["checks"]
        ),
    )
    page.text("h3", "Projected")
    header = ("Ranks", "Unknowns", *map(str.capitalize, keys))
    page.table(
        (*header, *(f"{part.capitalize()}, ms" for part in PARTS)),
        (
            (
                *(f"{point['ranks']:,}", f"{point['unknowns']:.3g}"),
                *(f"{point[key]:,.0f}" for key in keys),
                *(_ms(point[f"{part}_seconds"]) for part in PARTS),
            )
            for point in projection["points"]
        ),
    )


def _ms(seconds: float | None) -> str:
    return "" if seconds is None else f"{1e3 * seconds:,.2f}"


def _megabytes(count: float | None) -> str:
    return "" if count is None else f"{count / 1e6:,.0f}"
