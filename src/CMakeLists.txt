file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
  terrace/kernels/*.cpp terrace/hierarchy/*.cpp terrace/solvers/*.cpp terrace/problems/*.cpp)
if(NOT TERRACE_ENABLE_MPI)
  list(FILTER core_sources EXCLUDE REGEX "/mpi[a-z_]*\\.cpp$")
endif()
add_library(terrace ${core_sources})
add_library(Terrace::terrace ALIAS terrace)
target_include_directories(terrace PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(terrace PUBLIC cxx_std_17)
target_link_libraries(terrace PUBLIC Kokkos::kokkos PRIVATE Kokkos::kokkoskernels)
terrace_join_sources(terrace
  terrace/hierarchy terrace/problems terrace/solvers/linear terrace/solvers/nonlinear)

if(TERRACE_ENABLE_MPI)
  find_package(MPI REQUIRED COMPONENTS CXX)
  target_link_libraries(terrace PUBLIC MPI::MPI_CXX)
  target_compile_definitions(terrace PUBLIC TERRACE_HAS_MPI)
endif()

# Sparse rows are short and uneven, and GCC's vector loops over them cost twice the plain ones.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT Kokkos_ENABLE_CUDA)
  file(GLOB sparse_sources CONFIGURE_DEPENDS terrace/kernels/sparse/*.cpp)
  set_source_files_properties(${sparse_sources} PROPERTIES COMPILE_OPTIONS
    -fvect-cost-model=very-cheap)
endif()

# File formats are a library of their own, so that the core needs only Kokkos and KokkosKernels.
if(TERRACE_BUILD_COMMAND OR TERRACE_BUILD_TESTS)
  find_package(nlohmann_json REQUIRED)
  find_package(xtensor REQUIRED)
  find_package(ZLIB REQUIRED)
  find_package(FastFloat REQUIRED)
  file(GLOB io_sources CONFIGURE_DEPENDS terrace/io/*.cpp)
  if(NOT TERRACE_ENABLE_MPI)
    list(FILTER io_sources EXCLUDE REGEX "/mpi[a-z_]*\\.cpp$")
  endif()
  add_library(terrace_io ${io_sources})
  add_library(Terrace::io ALIAS terrace_io)
  target_link_libraries(terrace_io PUBLIC terrace nlohmann_json::nlohmann_json
    PRIVATE xtensor ZLIB::ZLIB FastFloat::fast_float)
  terrace_join_sources(terrace_io terrace/io)
endif()

if(TERRACE_ENABLE_HYPRE)
  find_package(HYPRE MODULE REQUIRED)
  file(GLOB hypre_sources CONFIGURE_DEPENDS terrace/hypre/*.cpp)
  add_library(terrace_hypre ${hypre_sources})
  add_library(Terrace::hypre ALIAS terrace_hypre)
  target_link_libraries(terrace_hypre PUBLIC terrace PRIVATE HYPRE::HYPRE)
endif()
