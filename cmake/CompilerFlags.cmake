# Flags for everything in this project's folders. None reaches the targets of a parent project.

include(CheckCXXCompilerFlag)

add_compile_options(-Wall -Wextra)
if(TERRACE_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

if(NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP)
  # Selects vectorize only if arithmetic may not trap. Neither flag changes a result, NaN included.
  add_compile_options(-fopenmp-simd -fno-trapping-math -fno-math-errno)
  if(TERRACE_NATIVE)
    foreach(flag IN ITEMS -march=native -mprefer-vector-width=512)
      string(MAKE_C_IDENTIFIER "TERRACE_HAS${flag}" supported)
      check_cxx_compiler_flag(${flag} ${supported})
      if(${supported})
        add_compile_options(${flag})
      endif()
    endforeach()
  endif()
endif()

if(TERRACE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-omit-frame-pointer)
  # With sanitizers, GCC takes the move of an empty std::optional for a read.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  add_link_options(-fsanitize=address,undefined)
endif()

if(Kokkos_ENABLE_CUDA AND Kokkos_CXX_COMPILER_ID STREQUAL "NVIDIA")
  # By default nvcc only warns about a call to host code from device code, and then drops the call.
  foreach(diagnostic IN ITEMS 20011 20013 20014 20015)
    add_compile_options("SHELL:-Xcudafe --diag_error=${diagnostic}")
  endforeach()
  # It misjudges fmt's buffers in the code that nvcc hands to GCC.
  add_compile_options(-Wno-stringop-overflow)
endif()
