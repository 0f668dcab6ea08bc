# shellcheck shell=bash
# Configures and builds Terrace. The scripts source this file, which brings in the others.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
source "$root/scripts/lib/packages.sh"
source "$root/scripts/lib/kokkos.sh"
source "$root/scripts/lib/python.sh"

check_preset() {
  [[ $1 =~ ^(release|debug|cuda|hip)$ ]] ||
    die "unknown preset '$1'; choose release, debug, cuda or hip"
}

# cmake_value FOLDER NAME
cmake_value() { sed -n "s/^$2:[A-Z]*=//p" "$1/CMakeCache.txt" 2>/dev/null || true; }

# Everything that decides the compiler and the Kokkos of a build folder.
toolchain_digest() {
  {
    printf '%s\n' "$root" "$cache" "${CXX:-}" "${CMAKE_PREFIX_PATH:-}" "${Kokkos_ROOT:-}" \
      "${Kokkos_DIR:-}" "${KokkosKernels_ROOT:-}" "${KokkosKernels_DIR:-}"
    cat "$root/CMakePresets.json" "$root/scripts/lib/kokkos.sh"
  } | digest
}

# The base folder lets checkouts share results. Depend mode hashes the headers themselves: the
# preprocessor of nvcc and hipcc does not show both the host's and the device's code.
ccache_launcher() {
  command -v ccache >/dev/null || return 0
  local IFS=';' words=(env "CCACHE_DIR=${CCACHE_DIR:-$cache/ccache}" "CCACHE_BASEDIR=$root"
    CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1 ccache)
  echo "${words[*]}"
}

# Held until the calling subshell ends, so that scripts started together take turns.
lock_build_folder() {
  mkdir -p "$root/build"
  exec 9>"$root/build/$1.lock"
  flock 9
}

# configure PRESET [PART=ON|OFF]...: a part is TESTS, EXAMPLES or BENCHMARKS. Parts not named stay
# as they are, off in a new folder. Does nothing if the folder is already as asked.
configure() (
  local preset=$1 folder=$root/build/$1 part toolchain lines kokkos arguments=()
  shift
  case $preset in release | debug) install_packages mpi hypre ;; esac
  lock_build_folder "$preset"
  toolchain=$(toolchain_digest)
  if [[ -e $folder/toolchain && $(<"$folder/toolchain") == "$toolchain" &&
    -d $(cmake_value "$folder" KokkosKernels_DIR) ]]; then
    for part; do
      [[ $(cmake_value "$folder" "TERRACE_BUILD_${part%=*}") == "${part#*=}" ]] ||
        arguments+=("-DTERRACE_BUILD_$part")
    done
    ((${#arguments[@]} > 0)) || return 0
    arguments+=(-B "$folder")
  else
    rm -f "$folder/toolchain"
    lines=$(kokkos_arguments "$preset")
    mapfile -t kokkos <<<"$lines"
    arguments=(--preset "$preset" --fresh -DCMAKE_CXX_COMPILER_LAUNCHER="$(ccache_launcher)"
      "${kokkos[@]}" -DTERRACE_BUILD_{TESTS,EXAMPLES,BENCHMARKS}"=OFF" "${@/#/-DTERRACE_BUILD_}")
  fi
  # A configuration that fails or is interrupted starts afresh the next time.
  rm -f "$folder/toolchain"
  step "configuring $preset" cmake -S "$root" "${arguments[@]}"
  echo "$toolchain" >"$folder/toolchain"
)

# build PRESET TARGET...: progress and errors go to standard error; silent if there is no work.
build() (
  local preset=$1
  shift
  lock_build_folder "$preset"
  cmake --build "$root/build/$preset" --parallel "$jobs" --target "$@" </dev/null 2>&1 |
    sed -u '/^ninja: no work to do/d; /Re-checking globbed directories/d' >&2 ||
    die "building $* failed"
)

build_study_programs() {
  install_packages command benchmarks
  configure release BENCHMARKS=ON
  build release terrace_study_programs
}
