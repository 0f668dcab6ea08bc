import math
from pathlib import Path

import pytest

from harness.errors import InputError
from harness.problems import Grid, MatrixFile
from harness.study import read_study
from support import POISSON, ROOT


@pytest.mark.parametrize("path", sorted(ROOT.glob("bench/studies/*.toml")), ids=lambda p: p.stem)
def test_examples_are_valid(path: Path) -> None:
    assert read_study(path).problems


def test_windows_files_read_the_same(tmp_path: Path) -> None:
    path = tmp_path / "study.toml"
    text = 'name = "Größe"\n' + POISSON
    path.write_text(text, encoding="utf-8")
    plain = read_study(path)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert read_study(path) == plain
    path.write_text(text, encoding="utf-16")
    with pytest.raises(InputError, match="not in UTF-8"):
        read_study(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "nothing to run"),
        ("ranks = [1,\n2 3]", "not valid TOML.*line 2"),
        ("rank = 2\n" + POISSON, "unknown key 'rank'; the keys are name, kinds, ranks"),
        ("ranks = [1, 0]\n" + POISSON, "'ranks' takes a whole number from 1 up, not 0"),
        ("ranks = []\n" + POISSON, "'ranks' needs at least one value"),
        ("threads = true\n" + POISSON, "'threads' takes a whole number"),
        ("timeout = nan\n" + POISSON, "'timeout' takes a number above 0"),
        ('kinds = "Weak"\n' + POISSON, '\'kinds\' takes one of "strong", "weak"'),
        ('name = "a\\nb"\n' + POISSON, "'name' takes one line"),
        (POISSON + "ranks = 2", r"\[\[problem\]\] 1: unknown key 'ranks'"),
        (POISSON + POISSON, "two problems are called 'poisson-2d'"),
        (POISSON + 'methods = ["v", "v"]', "two methods are called 'v'"),
        (POISSON.replace("poisson", "heat"), 'one of "poisson", .*not "heat"'),
        (POISSON.replace("63", "[3, 4, 5]"), "but the dimension is 2"),
        (POISSON.replace("dimension = 2", ""), "'dimension' is missing; it takes one of 1, 2, 3"),
        ("[[problem]]\nsizes = 3", "it needs 'grid'"),
        ('[[problem]]\nfile = "absent.mtx"', "absent.mtx"),
        ('[[problem]]\nfile = "study.toml"', "must be a Matrix Market file"),
        (POISSON + "[projection]\nlatency = 1e-6", "'bandwidth' is missing"),
        (POISSON + '[slurm]\noptions = "--time=1\\ntouch x"', "an option of sbatch"),
    ],
)
def test_errors_name_the_cause(tmp_path: Path, text: str, message: str) -> None:
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_study(tmp_path / "study.toml")


def test_a_file_is_found_beside_the_study(tmp_path: Path) -> None:
    (tmp_path / "a.mtx").write_text(
        "%%MatrixMarket matrix coordinate real symmetric\n1 1 1\n1 1 2\n"
    )
    (tmp_path / "study.toml").write_text('[[problem]]\nfile = "a.mtx"')
    source = read_study(tmp_path / "study.toml").problems[0].source
    assert source == MatrixFile(tmp_path / "a.mtx", symmetric=True)


@pytest.mark.parametrize("size", [(127, 127, 127), (1023, 1023), (300, 200), (1000,)])
def test_weak_scaling_keeps_the_points_per_rank(size: tuple[int, ...]) -> None:
    assert Grid.grown(size, 1) == size
    for ranks in (2, 3, 7, 1000, 100_000):
        per_rank = math.prod(Grid.grown(size, ranks)) / ranks
        assert per_rank == pytest.approx(math.prod(size), rel=0.12)
