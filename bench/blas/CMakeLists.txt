add_executable(bench_blas blas.c)
target_link_libraries(bench_blas PRIVATE bench_native heddle_cublas heddle_cublasLt heddle_cuda
                      heddle_cblas)
set_target_properties(bench_blas PROPERTIES OUTPUT_NAME bench-blas)
