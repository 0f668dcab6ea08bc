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
  if(NOT sources)
    return()
  endif()
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE terrace_test_main)
  foreach(threads IN LISTS arg_THREADS)
    add_test(NAME ${target}.threads_${threads} COMMAND ${target} --gtest_brief=1)
    set_tests_properties(${target}.threads_${threads} PROPERTIES
      ENVIRONMENT OMP_NUM_THREADS=${threads})
  endforeach()
endfunction()

terrace_add_tests(terrace_kernel_tests THREADS 1 2 5 FOLDERS kernels)
terrace_add_tests(terrace_solver_tests THREADS 1 2 5 FOLDERS hierarchy solvers problems)
