add_executable(race-limits limits.c)
target_link_libraries(race-limits PRIVATE bench_native)
add_library(race-repeat MODULE repeat.c)
set_target_properties(race-limits race-repeat PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_custom_target(race)
add_dependencies(race race-limits race-repeat heddle_cuda vector-math)
