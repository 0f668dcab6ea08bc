# The solvers that Terrace is measured against, as MPI programs of their own. A program whose
# packages are missing is skipped: test for its target.

# It needs no MPI: the benchmark writes the same coefficients for Terrace.
add_library(peer_coefficients STATIC common/coefficients.cpp)
target_compile_features(peer_coefficients PUBLIC cxx_std_17)
target_include_directories(peer_coefficients PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")

find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
  message(STATUS "MPI not found: skipping the peer programs")
  return()
endif()
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(peer_common STATIC common/box.cpp common/diffusion.cpp common/memory.cpp
                               common/program.cpp)
target_link_libraries(peer_common PUBLIC peer_coefficients MPI::MPI_CXX
                                  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

find_package(HYPRE MODULE QUIET)
if(HYPRE_FOUND)
  add_library(peer_boomeramg STATIC hypre/boomeramg.cpp hypre/ij.cpp hypre/krylov.cpp)
  target_link_libraries(peer_boomeramg PUBLIC peer_common HYPRE::HYPRE)
  add_library(peer_struct_system STATIC hypre/struct_system.cpp)
  target_link_libraries(peer_struct_system PUBLIC peer_common HYPRE::HYPRE)
  add_executable(peer_hypre hypre/main.cpp hypre/pfmg.cpp)
  target_link_libraries(peer_hypre PRIVATE peer_boomeramg peer_struct_system)
  add_executable(peer_hypre_kernels hypre/kernels_main.cpp)
  target_link_libraries(peer_hypre_kernels PRIVATE peer_struct_system)
  add_executable(peer_hypre_matrix hypre/matrix_main.cpp hypre/matrix_system.cpp)
  target_link_libraries(peer_hypre_matrix PRIVATE peer_boomeramg Terrace::io CLI11::CLI11)
else()
  message(STATUS "hypre not found: skipping its peer programs")
endif()

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(PETSC QUIET IMPORTED_TARGET PETSc>=3.18)
endif()
if(PETSC_FOUND)
  file(GLOB petsc_sources CONFIGURE_DEPENDS petsc/*.cpp)
  add_executable(peer_petsc ${petsc_sources})
  target_link_libraries(peer_petsc PRIVATE peer_common PkgConfig::PETSC)

  # glibc offers its vector exp only under -ffast-math. The flag stays on the row kernels, so the
  # check of the answer keeps IEEE arithmetic.
  include(CheckCXXCompilerFlag)
  foreach(flag -O3 -march=native -mprefer-vector-width=512 -ffast-math -fopenmp-simd)
    string(MAKE_C_IDENTIFIER "PEERS_HAVE${flag}" supported)
    check_cxx_compiler_flag(${flag} ${supported})
    if(${supported})
      set_property(SOURCE petsc/semilinear_rows.cpp petsc/membrane_rows.cpp
                   APPEND PROPERTY COMPILE_OPTIONS ${flag})
    endif()
  endforeach()
else()
  message(STATUS "PETSc not found: skipping peer_petsc")
endif()
