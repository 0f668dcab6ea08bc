"""Regressions between two result files."""

import statistics
from dataclasses import dataclass

from .errors import InputError
from .plan import CALIBRATION
from .results import Result, Results

# These should not differ between two runs that are compared.
_SETTING = ("cpu_model", "num_cpus", "back_end")


@dataclass(frozen=True)
class Verdict:
    name: str
    text: str
    is_regression: bool = False


def compare(old: Results, new: Results, threshold: float) -> list[Verdict]:
    if not old.by_name.keys() & new.by_name.keys():
        raise InputError("the two files have no benchmark in common")
    return [
        _verdict(name, old.by_name.get(name), new.by_name.get(name), threshold)
        for name in old.by_name | new.by_name
    ]


def differences_in_setting(old: Results, new: Results) -> list[str]:
    return [
        f"{key} was {old.context.get(key)} and is {new.context.get(key)}"
        for key in _SETTING
        if old.context.get(key) != new.context.get(key)
    ]


def _verdict(name: str, old: Result | None, new: Result | None, threshold: float) -> Verdict:
    if old is None or new is None:
        return Verdict(name, "only in the new file" if old is None else "only in the old file")
    if not new.seconds:
        reason = new.message.partition("\n")[0]
        return Verdict(name, f"has no time: {reason}", is_regression=bool(old.seconds))
    if not old.seconds or old.time == 0 or new.time == 0:
        return Verdict(name, f"{1e3 * new.time:.4g} ms, with no time to compare it with")

    ratio = new.time / old.time
    allowed = 1 + threshold + max(_noise(old), _noise(new))
    text = f"{1e3 * old.time:.4g} -> {1e3 * new.time:.4g} ms, x{ratio:.2f}"
    faults = []
    case = new.best.get("case", {})
    if case.get("oversubscribed") or case.get("method") == CALIBRATION:
        text += " (only its counts are judged)"
    elif ratio > allowed:
        faults.append(f"slower than the allowed x{allowed:.2f}")
    elif ratio < 1 / allowed:
        text += ", faster"
    # A peer's fastest setting may change between runs, and its counts with it.
    if old.best.get("label") == new.best.get("label"):
        for key, slack in (("solver_iterations", 1), ("peak_bytes", 0)):
            before, after = old.best.get(key), new.best.get(key)
            if before and after and after > max(before * (1 + threshold), before + slack):
                faults.append(f"{key} rose from {before:.0f} to {after:.0f}")
    return Verdict(name, ", ".join([text, *faults]), is_regression=bool(faults))


def _noise(result: Result) -> float:
    """Disturbances only ever add time, so the best run is the estimate, and the distance of the
    typical run from it is the noise. One outlier among three or more does not move it."""
    return statistics.median(result.seconds) / result.time - 1
