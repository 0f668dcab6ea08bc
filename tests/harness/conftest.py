import os
import shlex
import sys
from pathlib import Path

import pytest

from support import Bench


@pytest.fixture
def real(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Bench:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TERRACE_BENCH_SYSTEMS", str(tmp_path / "inputs"))
    return Bench(tmp_path)


@pytest.fixture
def fake(real: Bench, monkeypatch: pytest.MonkeyPatch) -> Bench:
    programs = real.folder / "bin"
    programs.mkdir()
    for name in ("mpirun", "srun", "sbatch", "terrace", "peer_hypre", "peer_hypre_matrix"):
        words = [sys.executable, "-IS", str(Path(__file__).with_name("fake.py")), name]
        (programs / name).write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")
    monkeypatch.setenv("TERRACE_BIN", str(programs))
    monkeypatch.setenv("FAKE_LOG", str(real.folder / "calls"))
    return real


@pytest.fixture
def no_plots(monkeypatch: pytest.MonkeyPatch) -> None:
    """They take most of a small study's time."""
    monkeypatch.setattr("harness.report.problem_plots", lambda *_: [])
