"""What one exchange of each kind moves, from the library's own partitions (study_routes)."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .launch import output_of


@dataclass(frozen=True)
class Flow:
    messages: int
    points: int


@dataclass(frozen=True)
class Rank:
    points: int
    # By the kind of exchange.
    sent: dict[str, Flow]
    received: dict[str, Flow]


@dataclass(frozen=True)
class Level:
    """Any but the coarsest, which is a single point."""

    owners: int
    # All the ranks that take part, or among many those that stand for them.
    sample: list[Rank]


def levels_of(programs: Path, sides: Sequence[int], ranks: int) -> list[Level]:
    words = [str(programs / "study_routes"), *map(str, (ranks, *sides))]
    return [
        Level(
            level["owners"],
            [
                Rank(
                    rank["points"],
                    {kind: Flow(*flows[0]) for kind, flows in rank["exchanges"].items()},
                    {kind: Flow(*flows[1]) for kind, flows in rank["exchanges"].items()},
                )
                for rank in level["sample"]
            ],
        )
        for level in json.loads(output_of(words))
    ]
