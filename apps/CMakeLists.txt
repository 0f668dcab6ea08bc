find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

add_executable(terrace_command main.cpp checkpointing.cpp display.cpp grid_run.cpp info.cpp
  matrix_solvers.cpp minimize.cpp run.cpp solve.cpp solve_matrix.cpp
  $<IF:$<BOOL:${TERRACE_ENABLE_MPI}>,mpi_launch.cpp,plain_launch.cpp>)
terrace_join_sources(terrace_command .)
set_target_properties(terrace_command PROPERTIES OUTPUT_NAME terrace)
target_link_libraries(terrace_command PRIVATE Terrace::io CLI11::CLI11 fmt::fmt)
target_compile_definitions(terrace_command PRIVATE
  TERRACE_VERSION="${PROJECT_VERSION}"
  TERRACE_KOKKOS_KERNELS_VERSION="${KokkosKernels_VERSION}"
  TERRACE_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
if(TERRACE_ENABLE_HYPRE)
  target_link_libraries(terrace_command PRIVATE Terrace::hypre)
  target_compile_definitions(terrace_command PRIVATE TERRACE_HAS_HYPRE)
endif()
