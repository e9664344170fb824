add_library(heddle_test_blas STATIC reference.c)
target_link_libraries(heddle_test_blas PUBLIC heddle_test heddle_cublas heddle_cublasLt heddle_core)

heddle_add_test(routines LIBRARIES heddle_test_blas
  SOURCES routines.c level1.c level2.c level3.c products.c extensions.c matmul.c bad_input.c)
# These are mostly calls, which take longer to optimise than to run.
target_compile_options(test_blas_routines PRIVATE -O0)
