# Usage: cmake -DROOT=checkout -P check_layers.cmake
# Fails if an include points up the layers, or if a solver launches a kernel or calls MPI.

cmake_minimum_required(VERSION 3.21)

set(layers kernels hierarchy solvers problems hypre io)

file(GLOB folders LIST_DIRECTORIES true RELATIVE ${ROOT}/src/terrace ${ROOT}/src/terrace/*)
list(REMOVE_ITEM folders terrace.hpp ${layers})
if(folders)
  message(SEND_ERROR "src/terrace holds ${folders}, which has no place among the layers")
endif()

foreach(layer IN LISTS layers)
  # It is optional, so no other layer may depend on it.
  list(REMOVE_ITEM allowed hypre)
  list(APPEND allowed ${layer})
  list(JOIN allowed | allowed_pattern)
  file(GLOB_RECURSE files ${ROOT}/src/terrace/${layer}/*)
  if(NOT files)
    message(SEND_ERROR "no sources in ${ROOT}/src/terrace/${layer}")
  endif()
  foreach(file IN LISTS files)
    # Quoted includes count too, since a relative path can reach any folder.
    file(STRINGS ${file} includes REGEX "^ *# *include *(<terrace/|\")")
    list(FILTER includes EXCLUDE REGEX "<terrace/(${allowed_pattern})/")
    if(includes)
      message(SEND_ERROR "${file} may include only <terrace/(${allowed_pattern})/...>: ${includes}")
    endif()
    if(layer STREQUAL solvers)
      file(STRINGS ${file} launches
        REGEX "parallel_(for|reduce|scan)|KOKKOS_LAMBDA|kernels/traversal/|MPI_")
      if(launches)
        message(SEND_ERROR "${file} must leave this to the kernels: ${launches}")
      endif()
    endif()
  endforeach()
endforeach()
