foreach(name IN ITEMS own_energy own_mesh pointwise_energy time_steps unstructured_mesh)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE Terrace::terrace)
endforeach()
