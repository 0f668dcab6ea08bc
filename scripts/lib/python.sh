# shellcheck shell=bash disable=SC2154 # common.sh sets cache and root.
# Python environments for the benchmarks and their linters.

# install_python FOLDER REQUIREMENT...
install_python() {
  python3 -m venv "$1"
  "$1/bin/pip" install --only-binary :all: "${@:2}"
}

# use_python REQUIREMENT...: puts an environment with these packages from PyPI first on PATH.
use_python() {
  local folder
  install_packages python
  folder=$(cached python "installing $*" install_python "$@")
  export PATH=$folder/bin:$PATH PYTHONPYCACHEPREFIX=$cache/pycache
}

# For the packages in bench/ and their tests.
use_bench_python() {
  use_python 'scipy>=1.17' 'matplotlib>=3.8' 'pytest>=8'
  # Other generators make other systems.
  : "${TERRACE_BENCH_SYSTEMS:=$cache/systems-$(cat "$root"/bench/systems/*.py | digest)}"
  export TERRACE_BENCH_SYSTEMS PYTHONPATH=$root/bench
}
