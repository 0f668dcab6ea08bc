find_package(benchmark REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(xtensor REQUIRED)
if(NOT TARGET terrace_command)
  message(FATAL_ERROR "TERRACE_BUILD_BENCHMARKS needs TERRACE_BUILD_COMMAND")
endif()

add_subdirectory(peers)

foreach(name IN ITEMS derivatives kernels marc_table)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE Terrace::terrace benchmark::benchmark)
endforeach()

# It only starts programs, so it links no Kokkos: OpenMP would bind it, and them, to one core.
add_executable(bench_solvers solvers.cpp coefficient_files.cpp process.cpp)
target_compile_features(bench_solvers PRIVATE cxx_std_17)
target_link_libraries(bench_solvers PRIVATE
  peer_coefficients benchmark::benchmark nlohmann_json::nlohmann_json xtensor)
add_dependencies(bench_solvers terrace_command)
foreach(peer IN ITEMS peer_hypre peer_petsc)
  if(TARGET ${peer})
    add_dependencies(bench_solvers ${peer})
  endif()
endforeach()

add_custom_target(terrace_benchmarks)
add_dependencies(terrace_benchmarks bench_derivatives bench_kernels bench_marc_table bench_solvers)
