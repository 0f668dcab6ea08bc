"""Starting programs on ranks, under a time limit."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from .errors import InputError

LAUNCHERS = ("mpirun", "srun")

# A launcher needs a moment to end its ranks on other nodes.
_GRACE_SECONDS = 10


@dataclass(frozen=True)
class Placement:
    ranks: int
    threads: int
    launcher: str
    options: list[str]
    # More threads in all than there are cores: the counts hold, but the times mean little.
    oversubscribed: bool = False

    def command(self) -> list[str]:
        words = [self.launcher, "-n", str(self.ranks)]
        if self.launcher == "srun":
            words += [f"--cpus-per-task={self.threads}", "--kill-on-bad-exit=1"]
            words += ["--overcommit"] if self.oversubscribed else []
        for option in self.options:
            words.append(
                option.replace("{ranks}", str(self.ranks)).replace("{threads}", str(self.threads))
            )
        return words

    def environment(self) -> dict[str, str]:
        """Open MPI is set up through variables, since any other MPI ignores them."""
        if self.oversubscribed:
            usual = {
                "OMP_PROC_BIND": "false",
                "OMP_WAIT_POLICY": "passive",
                "OMPI_MCA_rmaps_base_oversubscribe": "1",
                "OMPI_MCA_hwloc_base_binding_policy": "none",
                "OMPI_MCA_mpi_yield_when_idle": "1",
                "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
                "PRTE_MCA_hwloc_default_binding_policy": "none",
            }
        elif any(re.search(r"^-.*(bind|map-by)", option) for option in self.options):
            # The user places the ranks. Bound threads of unbound ranks would share the first cores.
            usual = {"OMP_PROC_BIND": "false"}
        else:
            usual = {
                "OMP_PROC_BIND": "spread",
                "OMP_PLACES": "cores",
                "OMPI_MCA_rmaps_base_mapping_policy": f"slot:PE={self.threads}",
                "PRTE_MCA_rmaps_default_mapping_policy": f"slot:PE={self.threads}",
                "HYDRA_BINDING": f"core:{self.threads}",
                "SLURM_CPU_BIND": "cores",
            }
        usual |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        environment = usual | dict(os.environ) | {"OMP_NUM_THREADS": str(self.threads)}
        # Open MPI passes only these on to other nodes.
        passed = [name for name in environment if name.startswith("OMP_")]
        passed += filter(None, [environment.get("OMPI_MCA_mca_base_env_list")])
        return environment | {"OMPI_MCA_mca_base_env_list": ";".join(passed)}


@dataclass(frozen=True)
class Ended:
    status: int | None  # None after a time-out
    output: str
    errors: str


def launch(placement: Placement, words: list[str], timeout: float) -> Ended:
    """Ends the launcher and its ranks after the time-out, and when this process is interrupted."""
    # Not pipes: a stray rank that held one open would be waited for.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            placement.command() + words,
            env=placement.environment(),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
        try:
            status = process.wait(timeout)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            if process.poll() is None:
                _end(process)
        return Ended(status, _text(output), _text(errors))


def output_of(words: list[str]) -> str:
    """For the harness's own small programs, which run here and without a launcher."""
    result = subprocess.run(
        words,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OMP_PROC_BIND": "false"},
        capture_output=True,
        text=True,
        errors="replace",
    )
    if result.returncode != 0:
        name = Path(words[0]).name
        raise InputError(result.stderr.strip() or f"{name} ended with status {result.returncode}")
    return result.stdout


def _end(process: subprocess.Popen[bytes]) -> None:
    for request in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, request)
            process.wait(_GRACE_SECONDS)


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")
