"""The traffic and the time of a solve on any number of ranks.

Both solvers pass through each level once for a start, and then in V cycles. That fixes the
transfers. The exchanges of smoothing and the reductions are counted in a real run on two ranks, and
the geometry says what each exchange moves.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from .files import Json
from .geometry import Flow, Level, Rank
from .study import Network

_FLOAT, _DOUBLE = 4, 8
# Below this depth the sweeps differ too little to matter for the time per point.
_LAST_DISTINCT_DEPTH = 2


@dataclass(frozen=True)
class Schedule:
    cycle_bytes: int
    # Whether the start counts among the iterations.
    start_is_iteration: bool
    # Whether the start restricts the state too, which is booked to the coarser level.
    restricts_state: bool

    def cycles(self, iterations: int, depth: int) -> int:
        """The start of each finer level but the finest adds one, and so does the level's own."""
        return iterations - self.start_is_iteration + depth


SCHEDULES = {
    "poisson": Schedule(_FLOAT, start_is_iteration=False, restricts_state=False),
    "semilinear": Schedule(_DOUBLE, start_is_iteration=True, restricts_state=True),
}


@dataclass(frozen=True)
class Exchanges:
    kind: str
    count: float
    entry_bytes: int


_DOWN = [Exchanges(kind, 1, _DOUBLE) for kind in ("restriction", "gather")]
_START = [*_DOWN, Exchanges("cubic", 1, _DOUBLE), Exchanges("stencil", 1, _DOUBLE)]


@dataclass(frozen=True)
class Counts:
    """Each level adds the figure of its busiest rank, as in the results of a run."""

    messages: float
    bytes: float
    reductions: float

    @staticmethod
    def counted_in(report: Json) -> "Counts":
        keys = ("messages", "bytes", "reductions")
        return Counts(*(sum(level[key] for level in report["levels"]) for key in keys))


class Model:
    def __init__(self, schedule: Schedule, calibration: Json) -> None:
        """`calibration` is the report of two ranks that share every level that can be shared."""
        self._schedule = schedule
        levels = calibration["levels"]
        cycles = [schedule.cycles(calibration["iterations"], n) for n in range(len(levels))]
        self._reductions_per_pass = [
            level["reductions"] / (count + 1) for level, count in zip(levels, cycles, strict=True)
        ]
        self._stencils_per_cycle = []
        for depth, level in enumerate(levels[:-1]):
            if levels[depth + 1]["ranks"] > 1:
                # Nothing is gathered: the start has three exchanges, and a cycle two transfers.
                once = 3 + (schedule.restricts_state and depth > 0)
                self._stencils_per_cycle.append((level["exchanges"] - once) / cycles[depth] - 2)

    def counts(self, levels: list[Level], iterations: int) -> Counts:
        return Counts(
            self._total(levels, iterations, lambda sent, _, size: sent.messages),
            self._total(levels, iterations, lambda sent, _, size: sent.points * size),
            self._reductions(levels, iterations),
        )

    def halo_seconds(self, levels: list[Level], iterations: int, network: Network) -> float:
        """Nothing overlaps but a rank's sending with its receiving."""

        def seconds(sent: Flow, received: Flow, size: int) -> float:
            return max(
                flow.messages * network.latency + flow.points * size / network.bandwidth
                for flow in (sent, received)
            )

        return self._total(levels, iterations, seconds)

    def reduction_seconds(
        self, levels: list[Level], iterations: int, ranks: int, network: Network
    ) -> float:
        """By recursive doubling, among all the ranks on every level."""
        rounds = math.ceil(math.log2(ranks))
        return self._reductions(levels, iterations) * rounds * network.latency

    def compute_seconds(self, levels: list[Level], timed: Json) -> float:
        """Each level costs per point what the most similar level of the real run `timed` did."""
        costs = [
            (
                min(depth, _LAST_DISTINCT_DEPTH),
                level["unknowns"] / level["ranks"],
                level["compute_seconds"] / (self._schedule.cycles(timed["iterations"], depth) + 1),
            )
            for depth, level in enumerate(timed["levels"])
        ]
        total = 0.0
        for depth, level in enumerate(levels):
            points = max(rank.points for rank in level.sample)
            wanted = min(depth, _LAST_DISTINCT_DEPTH)
            *_, seconds_per_point = min(
                (abs(like - wanted), abs(math.log(size / points)), seconds / size)
                for like, size, seconds in costs
            )
            passes = self._schedule.cycles(timed["iterations"], depth) + 1
            total += passes * points * seconds_per_point
        return total

    def _exchanges(self, depth: int, iterations: int) -> list[Exchanges]:
        cycles, size = self._schedule.cycles(iterations, depth), self._schedule.cycle_bytes
        stencils = self._stencils_per_cycle[min(depth, len(self._stencils_per_cycle) - 1)]
        # The finest level's residual is in double.
        residuals = 1 if depth == 0 else 0
        return [
            *_START,
            *(Exchanges(kind, cycles, size) for kind in ("restriction", "gather", "linear")),
            Exchanges("stencil", cycles * residuals, _DOUBLE),
            Exchanges("stencil", cycles * (stencils - residuals), size),
        ]

    def _total(
        self, levels: list[Level], iterations: int, cost: Callable[[Flow, Flow, int], float]
    ) -> float:
        def on(rank: Rank, exchanges: list[Exchanges]) -> float:
            return sum(
                each.count * cost(rank.sent[each.kind], rank.received[each.kind], each.entry_bytes)
                for each in exchanges
            )

        total = 0.0
        for depth, level in enumerate(levels):
            total += max(on(rank, self._exchanges(depth, iterations)) for rank in level.sample)
            if self._schedule.restricts_state:
                total += max(on(rank, _DOWN) for rank in level.sample)
        return total

    def _reductions(self, levels: list[Level], iterations: int) -> float:
        """The coarsest level, which is solved, has a rate of its own."""
        *rates, coarsest = self._reductions_per_pass
        shared = rates[: len(self._stencils_per_cycle)]
        by_depth = [shared[min(depth, len(shared) - 1)] for depth in range(len(levels))]
        return sum(
            rate * (self._schedule.cycles(iterations, depth) + 1)
            for depth, rate in enumerate([*by_depth, coarsest])
        )
