# Asks find_package for a Kokkos that suits PRESET. Writes the outcome to `verdict` and, if there
# is one, the CMake arguments that select it to `arguments`.
cmake_minimum_required(VERSION 3.25)
project(FindKokkos LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)

# A Kokkos that the user has named must not be replaced silently.
if(NOT "$ENV{Kokkos_ROOT}$ENV{Kokkos_DIR}" STREQUAL "")
  set(required REQUIRED)
endif()
find_package(Kokkos QUIET ${required})
if(Kokkos_FOUND)
  find_package(KokkosKernels QUIET ${required} HINTS "${Kokkos_DIR}/../../..")
endif()

string(TOUPPER "${PRESET}" device)
if(NOT Kokkos_FOUND)
  set(verdict "found no Kokkos of yours; using the one in Debian's sources")
elseif(NOT KokkosKernels_FOUND)
  set(verdict "not using ${Kokkos_DIR}: found no KokkosKernels for it")
elseif(device MATCHES "^(CUDA|HIP)$" AND NOT device IN_LIST Kokkos_DEVICES)
  set(verdict "not using ${Kokkos_DIR}: it has no ${device} back end")
elseif(NOT required AND Kokkos_DIR MATCHES "^(/usr)?/lib/" AND NOT "OPENMP" IN_LIST Kokkos_DEVICES)
  set(verdict "not using ${Kokkos_DIR}: the system's package has no OpenMP back end")
else()
  set(verdict "using ${Kokkos_DIR}")
  set(arguments "-DKokkos_DIR=${Kokkos_DIR}\n-DKokkosKernels_DIR=${KokkosKernels_DIR}\n")
  if("CUDA" IN_LIST Kokkos_DEVICES)
    # Kokkos redirects the compiler to nvcc, but not behind a launcher such as ccache.
    string(APPEND arguments "-DCMAKE_CXX_COMPILER_LAUNCHER=\n")
  endif()
  file(WRITE "${PROJECT_BINARY_DIR}/arguments" "${arguments}")
endif()
file(WRITE "${PROJECT_BINARY_DIR}/verdict" "${verdict}")
