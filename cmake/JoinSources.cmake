# terrace_join_sources(TARGET FOLDER...): with TERRACE_JOIN_SOURCES, compiles the sources of each
# folder as one. A GPU compiler spends nearly all its time on such host code in reading Kokkos.
function(terrace_join_sources target)
  if(NOT TERRACE_JOIN_SOURCES)
    return()
  endif()
  foreach(folder IN LISTS ARGN)
    file(GLOB sources ${folder}/*.cpp)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  # GCC takes an included source for a header, whose classes may not use anonymous namespaces.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
    UNITY_BUILD_CODE_BEFORE_INCLUDE
    "#ifndef __clang__\n#pragma GCC diagnostic ignored \"-Wsubobject-linkage\"\n#endif")
endfunction()
