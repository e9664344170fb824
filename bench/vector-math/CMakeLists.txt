add_executable(bench-vector-math main.c loops.c exp_loop.c)
set_source_files_properties(exp_loop.c PROPERTIES COMPILE_OPTIONS -ffast-math)
target_link_libraries(bench-vector-math PRIVATE bench_native heddle_cuda)
target_compile_definitions(bench-vector-math PRIVATE
  KERNELS_PTX="${PROJECT_SOURCE_DIR}/samples/vector-math/kernels.ptx")
set_target_properties(bench-vector-math PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
