"""Prints the machine in the keys of Google Benchmark's context. It is started through the launcher,
so that it describes a node where the runs take place, and needs only the standard library.
"""

import json
import os
import platform
from pathlib import Path
from typing import Any

_CPU = Path("/sys/devices/system/cpu/cpu0")


def _cache(folder: Path) -> dict[str, Any]:
    def read(name: str) -> str:
        return (folder / name).read_text().strip()

    return {
        "type": read("type"),
        "level": int(read("level")),
        "size": 1024 * int(read("size").removesuffix("K")),
        "num_sharing": int(read("shared_cpu_map").replace(",", ""), 16).bit_count(),
    }


def describe() -> dict[str, Any]:
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    processor = {key.strip(): value.strip() for key, _, value in lines}
    governors = _CPU.glob("cpufreq/scaling_governor")
    return {
        "host_name": platform.node(),
        "num_cpus": os.cpu_count(),
        "mhz_per_cpu": round(float(processor.get("cpu MHz", 0))),
        "cpu_scaling_enabled": any(file.read_text().strip() != "performance" for file in governors),
        "caches": [_cache(size.parent) for size in sorted(_CPU.glob("cache/index*/size"))],
        "load_avg": list(os.getloadavg()),
        "cpu_model": processor.get("model name", platform.machine()),
        "system": platform.platform(),
    }


if __name__ == "__main__":
    print(json.dumps(describe()))
