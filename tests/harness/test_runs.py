"""Whole studies, with fake launchers and programs."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness.__main__ import main
from harness.launch import Placement
from support import POISSON, Bench, acting

pytestmark = pytest.mark.usefixtures("no_plots")

ONCE = "repeats = 1\n"


def has_ended(process: str) -> bool:
    return not Path("/proc", process).exists()


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("strong", [("63x63", 1, 1), ("63x63", 4, 1)]),
        ("weak", [("31x31", 1, 1), ("63x63", 4, 1)]),
        ("size", [("31x31", 4, 1), ("63x63", 4, 1)]),
        ("thread", [("63x63", 1, 1), ("63x63", 1, 3)]),
    ],
)
def test_kinds(fake: Bench, kind: str, expected: list[tuple[str, int, int]]) -> None:
    assert fake.run(ONCE + "ranks = [4, 1]\nthreads = [1, 3]\n" + POISSON, "--as", kind) == 0
    times = {name: result.time for name, result in fake.results().by_name.items()}
    assert times == {
        f"poisson-2d/{size}/terrace/default/ranks:{ranks}/threads:{threads}": pytest.approx(
            0.01 + 0.1 / ranks / threads
        )
        for size, ranks, threads in expected
    }


def test_results_are_google_benchmarks(fake: Bench) -> None:
    assert fake.run("repeats = 2\n" + POISSON) == 0
    document = json.loads((fake.out / "results.json").read_text())
    context = {"date", "host_name", "executable", "num_cpus", "mhz_per_cpu", "caches", "load_avg"}
    assert context | {"commit", "back_end", "kokkos_version"} <= set(document["context"])
    assert document["context"]["terrace_results_format"] == "1"
    entries = document["benchmarks"]
    keys = {"name", "family_index", "run_name", "run_type", "repetitions", "threads", "iterations"}
    assert all(keys | {"real_time", "cpu_time", "time_unit"} <= set(entry) for entry in entries)
    assert [entry.get("repetition_index", entry.get("aggregate_name")) for entry in entries] == [
        *(0, 1, "mean", "median", "stddev", "min")
    ]
    assert (entries[0]["halo_seconds"], entries[0]["bytes"]) == (0.004, 160)


def test_a_peer_has_all_the_cores_and_its_best_setting(fake: Bench) -> None:
    assert fake.run('repeats = 2\nranks = 2\nthreads = 3\npeers = "hypre"\n' + POISSON) == 0
    peer = fake.results().by_name["poisson-2d/63x63/hypre/best/ranks:6/threads:1"]
    assert (peer.best["label"], peer.seconds) == ("fast", [0.4, 0.4])
    assert sum("--setting=slow" in call for call in fake.take_calls("peer_hypre")) == 1


def test_failures_are_recorded_and_the_rest_goes_on(fake: Bench) -> None:
    study = ONCE + POISSON + acting("crash", "stall", "alone")
    assert fake.run(study) == 1
    crash, stall, alone, good = fake.results().by_name.values()
    assert "out of memory" in crash.message
    assert "did not converge: steps no longer help" in stall.message
    assert "each ran alone" in alone.message
    assert crash.failed and good.seconds
    fake.take_calls("terrace")
    assert fake.run(study) == 1
    assert fake.take_calls("terrace") == []
    assert fake.run(study, "--retry") == 1
    assert len(fake.take_calls("terrace")) == 3


def test_a_time_out_ends_the_run(fake: Bench) -> None:
    assert fake.run(ONCE + "timeout = 3\n" + POISSON + acting("hang")) == 1
    hang, good = fake.results().by_name.values()
    assert "time-out of 3 s" in hang.message and good.seconds
    assert has_ended((fake.folder / "hung").read_text())


def test_an_interrupted_study_resumes(fake: Bench, capsys: pytest.CaptureFixture[str]) -> None:
    study = ONCE + POISSON + acting("well", "hang-once")
    fake.study.write_text(study)
    hung = fake.folder / "hung"
    with subprocess.Popen([sys.executable, "-m", "harness", "run", str(fake.study)]) as process:
        while not (hung.exists() and hung.read_text()):
            assert process.poll() is None
            time.sleep(0.02)
        status_beside_it = main(["run", str(fake.study)])
        process.send_signal(signal.SIGTERM)
    assert (process.returncode, status_beside_it) == (130, 2)
    assert has_ended(hung.read_text())
    assert main(["collect", str(fake.out)]) == 1
    assert fake.results().context["incomplete"] == "2 of 3 cases have not ended"
    fake.take_calls("terrace")
    assert fake.run(study) == 0
    assert len(fake.take_calls("terrace")) == 2
    assert "resuming: 1 of 3" in capsys.readouterr().err


def test_only_what_has_changed_runs_again(fake: Bench) -> None:
    matrix = fake.folder / "a.mtx"
    matrix.write_text("%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2\n")
    study = ONCE + POISSON + '[[problem]]\nfile = "a.mtx"\n'

    def runs(text: str) -> int:
        assert fake.run(text) == 0
        return len(fake.take_calls("terrace"))

    assert [runs(study), runs(study), runs(study.replace("63", "64"))] == [2, 0, 1]
    assert not any("63" in name for name in fake.results().by_name)
    matrix.write_text(matrix.read_text() + "\n")
    assert runs(study) == 1
    program = fake.folder / "bin" / "terrace"
    program.write_text(program.read_text() + "# rebuilt\n")
    assert runs(study) == 2


def test_srun_gets_the_threads_and_the_options(fake: Bench) -> None:
    launch = '[launch]\nwith = "srun"\noptions = "--comment={ranks} of {threads}"\n'
    assert fake.run(ONCE + "ranks = 2\nthreads = 4\n" + POISSON + launch) == 0
    (call,) = fake.take_calls("srun")
    assert call[:3] == ["-n", "2", "--cpus-per-task=4"] and "--comment=2 of 4" in call


def test_ranks_are_bound_unless_the_user_places_them(monkeypatch: pytest.MonkeyPatch) -> None:
    policy = "OMPI_MCA_rmaps_base_mapping_policy"
    monkeypatch.delenv(policy, raising=False)
    assert Placement(2, 4, "mpirun", ["--hostfile", "h"]).environment()[policy] == "slot:PE=4"
    assert policy not in Placement(2, 4, "mpirun", ["--bind-to", "numa"]).environment()


def test_jobs_keep_text_as_text(fake: Bench) -> None:
    odd = "a b'; touch escaped; $(touch escaped) `touch escaped` %j #"
    out = fake.folder / f"{odd}\ntouch escaped"
    study = (
        f'{ONCE}name = "{odd}"\nranks = [1, 2]\n{POISSON}name = "{odd}"\n'
        f'[slurm]\noptions = "--comment={odd}"\nsetup = "touch prepared"\n'
    )
    assert fake.run(study, "--out", str(out), "--submit", command="jobs") == 0
    assert len(fake.take_calls("srun")) == 2
    assert "#SBATCH --ntasks=2\n#SBATCH --cpus-per-task=1\n" in (out / "jobs/2x1.sh").read_text()
    assert (out / "jobs/prepared").exists() and not list(fake.folder.rglob("escaped"))
    assert main(["collect", str(out)]) == 0
    assert fake.run(study, "--out", str(out), command="jobs") == 0
    assert not list(out.glob("jobs/*.sh"))


def test_a_job_refuses_a_program_that_changed_while_it_waited(fake: Bench) -> None:
    assert fake.run(ONCE + POISSON, command="jobs") == 0
    assert main(["collect", str(fake.out)]) == 2
    program = fake.folder / "bin" / "terrace"
    program.write_text(program.read_text() + "# rebuilt\n")
    subprocess.run([fake.out / "jobs/submit.sh"], check=True)
    assert main(["collect", str(fake.out)]) == 1
    (result,) = fake.results().by_name.values()
    assert "has changed" in result.message
