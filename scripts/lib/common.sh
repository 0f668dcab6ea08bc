# shellcheck shell=bash disable=SC2034 # The other scripts use these variables.
# Shell settings, messages and the cache of built dependencies.

set -euo pipefail
shopt -s inherit_errexit

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
cache=$(realpath -m "${TERRACE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/terrace}")

# nproc would otherwise report the OpenMP limits, not the cores.
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)}

say() { printf 'terrace: %s\n' "$*" >&2; }

# Exits with 3, because the command itself uses 1 and 2.
die() {
  say "error: $*"
  exit 3
}

digest() { sha256sum | cut -c 1-12; }

# step DESCRIPTION COMMAND...: shows the command's output only if it fails.
# Do not call it in a condition: bash would ignore failures inside COMMAND.
step() {
  local description=$1 output status
  shift
  say "$description"
  set +e
  output=$(set -e && "$@" 2>&1 </dev/null)
  status=$?
  set -e
  if ((status != 0)); then
    printf '%s\n' "$output" >&2
    die "$description failed"
  fi
}

# cached NAME DESCRIPTION RECIPE ARGS...: prints a folder filled once by `RECIPE FOLDER ARGS...`,
# which runs in a scratch folder. Another recipe or other arguments give another folder.
cached() (
  local name=$1 description=$2 recipe=$3 folder
  shift 3
  folder=$cache/$name-$({ declare -f "$recipe" && echo "$@"; } | digest)
  mkdir -p "$cache" || die "cannot create $cache; set TERRACE_CACHE to a writable folder"
  exec 8>"$folder.lock"
  flock 8
  # Installed files record their prefix, so a marker, not a rename, tells that a folder is whole.
  if [[ ! -e $folder/.complete ]]; then
    rm -rf "$folder" "$folder.scratch"
    mkdir "$folder.scratch"
    cd "$folder.scratch"
    step "$description" "$recipe" "$folder" "$@"
    touch "$folder/.complete"
    rm -rf "$folder.scratch"
  fi
  echo "$folder"
)

# Binds one thread to each processor, unless the caller has chosen a placement.
bind_threads() {
  if [[ -z ${OMP_PROC_BIND:-}${OMP_PLACES:-} ]]; then
    export OMP_PROC_BIND=spread OMP_PLACES=threads
  fi
}
