"""Prints, as JSON, the seconds that SciPy takes to read a file into compressed rows."""

import json
import sys
import time

from scipy.io import mmread

from .arrays import csr_array


def main() -> None:
    start = time.perf_counter()
    csr_array(mmread(sys.argv[1], spmatrix=False))
    print(json.dumps({"read_seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
