add_executable(vector-math main.c)
target_link_libraries(vector-math PRIVATE heddle_cuda m)
set_target_properties(vector-math PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
