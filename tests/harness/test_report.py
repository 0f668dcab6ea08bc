import re

from harness.__main__ import main
from support import POISSON, Bench, acting


def test_the_page_stands_alone_and_escapes_text(fake: Bench) -> None:
    name = "<script>$\\\\frac{$ & ../x"
    head = f'name = "{name}"\nkinds = ["strong", "weak", "size", "thread"]\npeers = "hypre"\n'
    head += "ranks = [1, 2]\nthreads = [1, 2]\nrepeats = 1\n"
    assert fake.run(f'{head}{POISSON}name = "{name}"\n{acting("crash")}') == 1
    page = (fake.out / "report.html").read_text()
    assert "<script" not in page and "&lt;b&gt;out of memory" in page
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"] * 6
    assert "<td>2 x 1 over 1 x 2</td><td>1.00</td><td>0.50</td>" in page
    kinds = ["strong", "weak", "thread", "size", "convergence", "levels"]
    assert [path.stem.split("-")[-1] for path in sorted(fake.out.glob("plots/*.png"))] == kinds


def test_other_files_are_refused(fake: Bench) -> None:
    for text in ("{", "[]", '{"context": {}}', '{"context": {}, "benchmarks": []}'):
        (fake.folder / "other.json").write_text(text)
        assert main(["report", "other.json"]) == 2
