"""With mpirun and the programs that scripts/test builds."""

import pytest

from support import Bench

HEAD = "repeats = 1\ntimeout = 200\n"
CROWDED = "[launch]\noversubscribe = true\n"


def problem(grid: str, dimension: int, size: int) -> str:
    return f'[[problem]]\ngrid = "{grid}"\ndimension = {dimension}\nsizes = {size}\n'


def test_a_study_beside_the_peers(real: Bench) -> None:
    problems = problem("diffusion-smooth", 2, 31) + problem("semilinear", 2, 63)
    problems += '[[problem]]\nmatrix = "triangles"\nsizes = 2000\n'
    rest = '[kernels]\nnames = "dot"\ndimension = 2\n' + CROWDED
    assert real.run(f'{HEAD}ranks = 2\npeers = ["hypre", "petsc"]\n{problems}{rest}') == 0
    results = real.results()
    assert len(results.by_name) == 9
    assert {"commit", "mpi_version", "hypre_version", "petsc_version"} <= set(results.context)
    for result in results.by_name.values():
        if result.case["task"] == "kernel":
            assert result.best["GB_per_s"] > 0
        else:
            last = result.best["history"][-1]
            assert last.get("relative_residual", last.get("relative_gradient")) <= 1e-8
    assert list(real.out.glob("plots/*-kernels.svg"))


@pytest.mark.usefixtures("no_plots")
def test_petsc_solves_the_membranes_on_one_rank(real: Bench) -> None:
    problems = problem("obstacle", 2, 31) + problem("minimal-surface", 2, 31)
    assert real.run(f'{HEAD}ranks = 1\npeers = "petsc"\n{problems}') == 0
    results = real.results().by_name
    assert len(results) == 4
    assert all(result.best["solver_iterations"] > 0 for result in results.values())


@pytest.mark.usefixtures("no_plots")
@pytest.mark.parametrize(("grid", "margin"), [("poisson", 1e-12), ("semilinear", 0.05)])
def test_the_model_predicts_the_counts(real: Bench, grid: str, margin: float) -> None:
    """None of these runs calibrates it."""
    problems = problem(grid, 2, 255) + problem(grid, 3, 47)
    rest = CROWDED + "[projection]\nlatency = 1e-6\nbandwidth = 1e10\n"
    assert real.run(f'{HEAD}kinds = "weak"\nranks = [1, 3, 7, 16]\n{problems}{rest}') == 0
    plane, cube = real.results().projections
    for projection in (plane, cube):
        assert [check["ranks"] for check in projection["checks"]] == [3, 7, 16]
        for check in projection["checks"]:
            counted, predicted = check["counted"], check["predicted"]
            assert predicted["messages"] == pytest.approx(counted["messages"], rel=margin)
            assert predicted["bytes"] == pytest.approx(counted["bytes"], rel=margin)
            assert predicted["reductions"] == pytest.approx(counted["reductions"], rel=0.15)
        first, last = projection["points"][0], projection["points"][-1]
        assert (first["messages"], first["halo_seconds"], first["reduction_seconds"]) == (0, 0, 0)
        assert last["ranks"] == 100_000 and last["owners"][0] >= 97_000 and last["owners"][-1] == 1
        assert last["halo_seconds"] >= last["messages"] * 1e-6
        assert last["reduction_seconds"] == pytest.approx(last["reductions"] * 17e-6)
