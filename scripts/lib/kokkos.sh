# shellcheck shell=bash disable=SC2154 # common.sh sets root and jobs.
# Finds the user's Kokkos and KokkosKernels, or builds those in Debian's trilinos source package.

unpack_kokkos() {
  local folder=$1
  command -v apt-get >/dev/null || die "no Kokkos found; set Kokkos_ROOT and KokkosKernels_ROOT"
  download_debian_source trilinos
  mkdir "$folder"
  tar -xf trilinos_*.orig.tar.* -C "$folder" --no-same-owner --strip-components=2 \
    --wildcards '*/packages/kokkos/*' '*/packages/kokkos-kernels/*'
  # CUDA 12 has no sm_35, and needs the older of Kokkos's two sets of half-precision conversions.
  sed -i 's/^default_arch="sm_35"/default_arch="sm_80"/' "$folder/kokkos/bin/nvcc_wrapper"
  sed -i 's/CUDA_VERSION < 11100/1/' "$folder/kokkos/core/src/Cuda/Kokkos_Cuda_Half.hpp"
}

# install_kokkos PREFIX SOURCES CMAKE_ARGS...
install_kokkos() {
  local prefix=$1 sources=$2 library
  shift 2
  for library in kokkos kokkos-kernels; do
    cmake -S "$sources/$library" -B "$library" -G Ninja "$@" \
      -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_STANDARD=17 -DCMAKE_CXX_EXTENSIONS=OFF \
      -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
      -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib \
      -DKokkos_ENABLE_SERIAL=ON -DKokkos_DIR="$prefix/lib/cmake/Kokkos" \
      -DKokkosKernels_ADD_DEFAULT_ETI=OFF
    cmake --build "$library" --parallel "$jobs" --target install
  done
}

# install_cuda PREFIX KOKKOS_SOURCES: the newest nvcc that Kokkos 3.4 works with.
install_cuda() {
  local prefix=$1 sources=$2
  command -v micromamba >/dev/null ||
    die "nvcc 12.8 is installed with micromamba, which is not on PATH;" \
      "install it, or set Kokkos_ROOT to a Kokkos built for CUDA"
  micromamba create --yes --prefix "$prefix" --override-channels --channel conda-forge \
    cuda-version=12.8 cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-dev cuda-driver-dev
  # Ties the wrapper to this nvcc, so that a later `cmake --build` needs no environment.
  printf '#!/bin/bash\nCUDA_ROOT=%q exec %q "$@"\n' "$prefix" "$sources/kokkos/bin/nvcc_wrapper" \
    >"$prefix/bin/nvcc_wrapper"
  chmod +x "$prefix/bin/nvcc_wrapper"
}

# built_kokkos PRESET: prints the CMake arguments that select our own build, one on each line.
built_kokkos() {
  local preset=$1 compiler=${CXX:-g++} sources cuda options prefix
  sources=$(cached kokkos-sources "downloading Kokkos and KokkosKernels" unpack_kokkos)
  case $preset in
    release) options=(-DKokkos_ENABLE_OPENMP=ON) ;;
    debug)
      options=(-DKokkos_ENABLE_OPENMP=ON -DKokkos_ENABLE_DEBUG=ON
        -DKokkos_ENABLE_DEBUG_BOUNDS_CHECK=ON)
      ;;
    cuda)
      cuda=$(cached nvcc "installing nvcc 12.8" install_cuda "$sources")
      compiler=$cuda/bin/nvcc_wrapper
      options=(-DKokkos_ENABLE_CUDA=ON -DKokkos_ENABLE_CUDA_LAMBDA=ON -DKokkos_ARCH_AMPERE80=ON
        -DCUDAToolkit_ROOT="$cuda" -DKokkosKernels_NO_DEFAULT_CUDA_TPLS=ON)
      ;;
    hip)
      install_packages hip
      compiler=hipcc
      options=(-DKokkos_ENABLE_HIP=ON -DKokkos_ARCH_VEGA908=ON)
      ;;
  esac
  prefix=$(cached "kokkos-$preset" "building Kokkos and KokkosKernels for $preset, once" \
    install_kokkos "$sources" -DCMAKE_CXX_COMPILER="$compiler" "${options[@]}")
  printf '%s\n' -DCMAKE_CXX_COMPILER="$compiler" -DKokkos_DIR="$prefix/lib/cmake/Kokkos" \
    -DKokkosKernels_DIR="$prefix/lib/cmake/KokkosKernels"
}

# kokkos_arguments PRESET: like built_kokkos, but prefers an installation that CMake can find.
kokkos_arguments() (
  local preset=$1 probe
  probe=$(mktemp -d)
  trap 'rm -rf "$probe"' EXIT
  step "looking for Kokkos" \
    cmake -S "$root/scripts/lib/find_kokkos" -B "$probe" -G Ninja -DPRESET="$preset"
  say "$(<"$probe/verdict")"
  if [[ -e $probe/arguments ]]; then cat "$probe/arguments"; else built_kokkos "$preset"; fi
)
