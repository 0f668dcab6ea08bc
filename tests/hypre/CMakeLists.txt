terrace_add_tests(terrace_hypre_tests THREADS 2 FOLDERS library)
target_link_libraries(terrace_hypre_tests PRIVATE Terrace::hypre)

find_package(HYPRE MODULE REQUIRED)
terrace_add_tests(terrace_hypre_application_tests THREADS 2 FOLDERS application)
target_link_libraries(terrace_hypre_application_tests PRIVATE Terrace::hypre HYPRE::HYPRE)

# Open MPI leaks from plug-ins that it has unloaded, which no suppression can name.
set_property(TEST terrace_hypre_tests.threads_2 terrace_hypre_application_tests.threads_2
  APPEND PROPERTY ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)
