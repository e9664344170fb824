/* Every routine of cuBLAS and cuBLASLt, against plain loops. */
#include "tests/blas/reference.h"

void add_tests(Suite *suite) {
    add_level1_tests(suite);
    add_level2_tests(suite);
    add_level3_tests(suite);
    add_product_tests(suite);
    add_extension_tests(suite);
    add_matmul_tests(suite);
    add_bad_input_tests(suite);
}
