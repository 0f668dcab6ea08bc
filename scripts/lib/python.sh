# shellcheck shell=bash disable=SC2154 # common.sh sets cache.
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
