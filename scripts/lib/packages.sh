# shellcheck shell=bash
# The Debian packages that each job needs, and their installation.

declare -A packages=(
  [command]="g++ cmake ninja-build ccache libcli11-dev nlohmann-json3-dev libfmt-dev libxtensor-dev
    zlib1g-dev libfast-float-dev"
  [tests]="libgtest-dev libgmock-dev"
  [benchmarks]="libbenchmark-dev petsc-dev pkgconf"
  [mpi]="libopenmpi-dev openmpi-bin"
  [hypre]="libhypre-dev"
  [python]="python3-venv"
  [lint]="git clang-format clang-tidy libomp-dev shellcheck"
  [hip]="hipcc libamdhip64-dev"
)

# apt_as_root DESCRIPTION ARGS...
apt_as_root() {
  local description=$1 sudo=()
  shift
  if ((EUID != 0)); then
    sudo=(sudo)
    # Any password prompt comes here, before the output is hidden.
    { command -v sudo >/dev/null && sudo true; } || die "run this as root first: apt-get $*"
  fi
  step "$description" "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -o DPkg::Lock::Timeout=300 "$@"
}

update_package_lists() { apt_as_root "updating the package lists" update; }

# install_packages JOB...: installs what these jobs lack. Without apt, CMake names what is missing.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local job name names installed wanted=() missing=()
  for job; do
    read -ra names <<<"${packages[$job]//$'\n'/ }"
    wanted+=("${names[@]}")
  done
  installed=$(dpkg-query -W -f '<${Package} ${db:Status-Status}>' "${wanted[@]}" 2>/dev/null) || true
  for name in "${wanted[@]}"; do
    [[ $installed == *"<$name installed>"* ]] || missing+=("$name")
  done
  ((${#missing[@]} > 0)) || return 0
  update_package_lists
  apt_as_root "installing ${missing[*]}" install -y --no-install-recommends "${missing[@]}"
}

# Prints the apt line for Debian's sources on the mirror that this machine already uses.
debian_source_line() {
  local codename
  codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  # shellcheck disable=SC2016 # apt expands these fields.
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' \
    'Origin: Debian' "Codename: $codename" | sed -n 1p
}

# download_debian_source PACKAGE: into the working folder. Private lists leave the system's apt as
# it is.
download_debian_source() {
  local options=(
    -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/apt-cache" -o Acquire::Retries=3
  )
  mkdir -p lists/partial
  # Container images often ship without package lists.
  [[ -n $(debian_source_line) ]] || update_package_lists
  debian_source_line >sources.list
  [[ -s sources.list ]] || die "apt knows no Debian mirror; set Kokkos_ROOT to your own Kokkos"
  apt-get "${options[@]}" update
  apt-get "${options[@]}" source --download-only "$1"
}
