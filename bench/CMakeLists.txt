find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(xtensor REQUIRED)
if(NOT TARGET terrace_command)
  message(FATAL_ERROR "TERRACE_BUILD_BENCHMARKS needs TERRACE_BUILD_COMMAND")
endif()

add_subdirectory(peers)

foreach(name IN ITEMS derivatives kernels marc_table sparse_kernels)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE Terrace::terrace benchmark::benchmark)
endforeach()
target_link_libraries(bench_sparse_kernels PRIVATE Kokkos::kokkoskernels)
# KokkosKernels 3.4 copies uninitialized members, and 4 deprecates the names that 3.4 has.
target_compile_options(bench_sparse_kernels PRIVATE -Wno-deprecated-declarations
  $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>)

# These only start programs, so they link no Kokkos: OpenMP would bind them all to one core.
add_library(bench_runs STATIC process.cpp runs.cpp)
target_compile_features(bench_runs PUBLIC cxx_std_17)
target_link_libraries(bench_runs PUBLIC benchmark::benchmark nlohmann_json::nlohmann_json)
add_library(coefficient_files STATIC coefficient_files.cpp)
target_link_libraries(coefficient_files PUBLIC peer_coefficients
  PRIVATE nlohmann_json::nlohmann_json xtensor)
add_executable(bench_solvers solvers.cpp)
target_link_libraries(bench_solvers PRIVATE bench_runs coefficient_files)
add_executable(bench_matrices matrices.cpp comparisons.cpp)
target_link_libraries(bench_matrices PRIVATE bench_runs CLI11::CLI11 fmt::fmt)

# What the study harness starts.
add_executable(study_coefficients study_coefficients.cpp)
target_link_libraries(study_coefficients PRIVATE coefficient_files)
add_executable(study_routes study_routes.cpp)
target_link_libraries(study_routes PRIVATE Terrace::terrace nlohmann_json::nlohmann_json)
add_custom_target(terrace_study_programs)
add_dependencies(terrace_study_programs bench_kernels study_coefficients study_routes)

foreach(program IN ITEMS terrace_command peer_hypre peer_hypre_kernels peer_hypre_matrix peer_petsc)
  if(TARGET ${program})
    add_dependencies(bench_solvers ${program})
    add_dependencies(bench_matrices ${program})
    add_dependencies(terrace_study_programs ${program})
  endif()
endforeach()

add_custom_target(terrace_benchmarks)
add_dependencies(terrace_benchmarks bench_derivatives bench_kernels bench_marc_table bench_matrices
  bench_solvers bench_sparse_kernels terrace_study_programs)
