add_library(terrace_rank_test_main OBJECT support/main.cpp)
target_link_libraries(terrace_rank_test_main PUBLIC Terrace::terrace GTest::gtest GTest::gmock)
target_include_directories(terrace_rank_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)

# terrace_add_rank_tests(TARGET FOLDER): one program from the sources in the folder, run on each
# number of ranks. Three ranks take two threads each.
function(terrace_add_rank_tests target folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE terrace_rank_test_main)
  foreach(ranks IN ITEMS 1 2 3 4 7)
    add_test(NAME ${target}.ranks_${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}
      ${ranks} $<TARGET_FILE:${target}> --gtest_brief=1)
    set_tests_properties(${target}.ranks_${ranks} PROPERTIES PROCESSORS ${ranks}
      ENVIRONMENT "OMP_NUM_THREADS=$<IF:$<EQUAL:${ranks},3>,2,1>;${rank_test_environment}")
  endforeach()
endfunction()

add_library(terrace_rank_test_spread OBJECT support/spread.cpp)
target_link_libraries(terrace_rank_test_spread PRIVATE terrace_rank_test_main)

terrace_add_rank_tests(terrace_rank_grid_tests grid)
terrace_add_rank_tests(terrace_rank_sparse_tests sparse)
target_link_libraries(terrace_rank_sparse_tests PRIVATE
  terrace_test_dense terrace_test_matrices terrace_rank_test_spread)
terrace_add_rank_tests(terrace_rank_diffusion_tests diffusion)
terrace_add_rank_tests(terrace_rank_file_tests files)
target_link_libraries(terrace_rank_file_tests PRIVATE Terrace::io ZLIB::ZLIB)

terrace_add_rank_tests(terrace_rank_fem_tests fem)
target_link_libraries(terrace_rank_fem_tests PRIVATE
  terrace_test_dense terrace_test_mesh terrace_rank_test_spread Terrace::io ZLIB::ZLIB)
if(TERRACE_ENABLE_HYPRE)
  target_link_libraries(terrace_rank_fem_tests PRIVATE Terrace::hypre)
  target_compile_definitions(terrace_rank_fem_tests PRIVATE TERRACE_HAS_HYPRE)
endif()

add_test(NAME abort_if_ranks_are_blocked
  COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:terrace_rank_grid_tests>
    --gtest_also_run_disabled_tests --gtest_filter=*AbortsIf*)
set_tests_properties(abort_if_ranks_are_blocked PROPERTIES
  ENVIRONMENT "OMP_NUM_THREADS=1;${rank_test_environment}"
  PASS_REGULAR_EXPRESSION "terrace: error: no more \\(on rank 1; the other ranks do not answer\\)")

if(TERRACE_BUILD_EXAMPLES)
  add_test(NAME example_many_ranks
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:example_many_ranks>)
  set_tests_properties(example_many_ranks PROPERTIES
    ENVIRONMENT "OMP_NUM_THREADS=1;${rank_test_environment}"
    PASS_REGULAR_EXPRESSION "converged after [1-9] iterations on 3 ranks; the film sags by 0\\.075")
endif()
