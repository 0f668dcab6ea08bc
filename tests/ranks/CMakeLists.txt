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

terrace_add_rank_tests(terrace_rank_grid_tests grid)
