find_package(GTest REQUIRED)

add_library(terrace_test_main OBJECT support/main.cpp)
target_link_libraries(terrace_test_main PUBLIC Terrace::terrace GTest::gtest GTest::gmock)
target_include_directories(terrace_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

# terrace_add_tests(TARGET THREADS count... FOLDERS folder...): one program from the sources in the
# folders, run once with each number of threads.
function(terrace_add_tests target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "THREADS;FOLDERS")
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${arg_FOLDERS})
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE terrace_test_main)
  foreach(threads IN LISTS arg_THREADS)
    add_test(NAME ${target}.threads_${threads} COMMAND ${target} --gtest_brief=1)
    set_tests_properties(${target}.threads_${threads} PROPERTIES
      ENVIRONMENT OMP_NUM_THREADS=${threads})
  endforeach()
endfunction()

terrace_add_tests(terrace_kernel_tests THREADS 1 2 5 FOLDERS kernels)
terrace_add_tests(terrace_energy_tests THREADS 1 2 5 FOLDERS energy kernels/support)
terrace_add_tests(terrace_solver_tests THREADS 1 2 5 FOLDERS hierarchy solvers problems)
target_sources(terrace_solver_tests PRIVATE support/host_problem.cpp)
add_library(terrace_test_mesh OBJECT support/mesh_energy.cpp)
target_link_libraries(terrace_test_mesh PRIVATE terrace_test_main)
target_link_libraries(terrace_solver_tests PRIVATE terrace_test_mesh)

add_library(terrace_test_dense OBJECT support/dense.cpp support/edge_elements.cpp)
target_link_libraries(terrace_test_dense PRIVATE terrace_test_main)
terrace_add_tests(terrace_krylov_tests THREADS 1 2 5 FOLDERS krylov)
target_link_libraries(terrace_krylov_tests PRIVATE terrace_test_dense Terrace::io)
add_library(terrace_test_matrices OBJECT support/matrices.cpp)
target_link_libraries(terrace_test_matrices PRIVATE terrace_test_main)
terrace_add_tests(terrace_sparse_tests THREADS 1 2 5 FOLDERS sparse)
target_link_libraries(terrace_sparse_tests PRIVATE
  terrace_test_dense terrace_test_matrices Terrace::io Kokkos::kokkoskernels)

terrace_add_tests(terrace_io_tests THREADS 2 FOLDERS io)
find_package(ZLIB REQUIRED)
target_link_libraries(terrace_io_tests PRIVATE Terrace::io ZLIB::ZLIB)

# fuzz/run.sh links these with libFuzzer. Here they are only kept compiling.
add_library(terrace_fuzz_targets OBJECT fuzz/matrix_market.cpp fuzz/npy.cpp fuzz/small_memory.cpp)
target_link_libraries(terrace_fuzz_targets PRIVATE Terrace::io)

# Lets Open MPI start more ranks than there are cores, as root too.
set(rank_test_environment OMPI_MCA_rmaps_base_oversubscribe=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
  OMPI_MCA_mpi_yield_when_idle=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
if(TERRACE_ENABLE_MPI)
  find_package(MPI REQUIRED COMPONENTS CXX)
  add_subdirectory(ranks)
else()
  # Lets a GPU build without MPI compile the transport's branches for its device, on request.
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    add_library(terrace_mpi_transport OBJECT EXCLUDE_FROM_ALL
      ${PROJECT_SOURCE_DIR}/src/terrace/kernels/ranks/mpi.cpp)
    target_include_directories(terrace_mpi_transport PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_include_directories(terrace_mpi_transport SYSTEM PRIVATE ${MPI_CXX_INCLUDE_DIRS})
    target_compile_definitions(terrace_mpi_transport PRIVATE
      TERRACE_HAS_MPI ${MPI_CXX_COMPILE_DEFINITIONS})
    target_link_libraries(terrace_mpi_transport PRIVATE Kokkos::kokkos)
  endif()
endif()

if(TERRACE_ENABLE_HYPRE)
  add_subdirectory(hypre)
endif()

if(TERRACE_BUILD_COMMAND)
  find_package(nlohmann_json REQUIRED)
  # Without Kokkos of its own, which would pass its thread binding on to the command.
  file(GLOB command_tests CONFIGURE_DEPENDS apps/*.cpp)
  add_executable(terrace_command_tests ${command_tests})
  target_include_directories(terrace_command_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(terrace_command_tests PRIVATE
    GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json)
  target_compile_features(terrace_command_tests PRIVATE cxx_std_17)
  target_compile_definitions(terrace_command_tests PRIVATE
    TERRACE_COMMAND="$<TARGET_FILE:terrace_command>"
    TERRACE_VERSION_1_CHECKPOINT="${CMAKE_CURRENT_SOURCE_DIR}/apps/data/version_1.checkpoint")
  if(TERRACE_ENABLE_MPI)
    list(JOIN rank_test_environment " " settings)
    target_compile_definitions(terrace_command_tests PRIVATE
      "TERRACE_LAUNCHER=\"env ${settings} OMPI_MCA_odls_base_sigkill_timeout=0 ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}\"")
  endif()
  add_dependencies(terrace_command_tests terrace_command)
  add_test(NAME terrace_command_tests COMMAND terrace_command_tests --gtest_brief=1)
endif()

if(TERRACE_BUILD_EXAMPLES)
  add_test(NAME example_own_energy COMMAND example_own_energy)
  set_tests_properties(example_own_energy PROPERTIES PASS_REGULAR_EXPRESSION
    "converged after 1?[0-9] iterations; the film sags by 0\\.200")
  add_test(NAME example_pointwise_energy COMMAND example_pointwise_energy)
  set_tests_properties(example_pointwise_energy PROPERTIES PASS_REGULAR_EXPRESSION
    "converged after [1-9] iterations; the largest u is 3\\.49")
  add_test(NAME example_own_mesh COMMAND example_own_mesh)
  set_tests_properties(example_own_mesh PROPERTIES PASS_REGULAR_EXPRESSION
    "48769 unknowns: +[1-9] iterations, u\\(0\\) = (1\\.000|0\\.999)")
  add_test(NAME example_unstructured_mesh COMMAND example_unstructured_mesh)
  set_tests_properties(example_unstructured_mesh PROPERTIES PASS_REGULAR_EXPRESSION
    "[0-9][0-9][0-9][0-9][0-9][0-9] unknowns, marc: [4-9] levels, +1?[0-9] iterations, error ...e-0[56]")
  add_test(NAME example_sparse_matrix COMMAND example_sparse_matrix)
  set_tests_properties(example_sparse_matrix PROPERTIES PASS_REGULAR_EXPRESSION
    "step 5: 1?[0-9] iterations of cg, smoothed aggregation; the total heat is 100\\.0000")
  add_test(NAME example_time_steps COMMAND example_time_steps)
  set_tests_properties(example_time_steps PROPERTIES PASS_REGULAR_EXPRESSION
    "the peak is 0\\.493; implicit Euler on the exact mode gives 0\\.493")
endif()

add_test(NAME layers COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/check_layers.cmake)
