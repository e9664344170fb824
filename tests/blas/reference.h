/* Random trials of a routine against plain loops.
 *
 * A matrix has the memory that the routine gets, and beside it the value that each element, padding
 * included, should have afterwards. Values are small whole numbers, so sums are exact in any order
 * and results compare equal. */
#ifndef HEDDLE_TESTS_BLAS_REFERENCE_H
#define HEDDLE_TESTS_BLAS_REFERENCE_H

#include <complex.h>
#include <math.h>
#include <stdbool.h>

#include "blas/api/cublas.h"
#include "blas/api/cublas_lt.h"
#include "tests/common/process.h"

typedef double complex number;

enum precision { PRECISION_S, PRECISION_D, PRECISION_C, PRECISION_Z };
enum storage { STORED_FULL, STORED_BY_ROWS, STORED_BANDED, STORED_PACKED, STORED_VECTOR };
enum structure { GENERAL, SYMMETRIC, HERMITIAN, TRIANGULAR };

struct matrix {
    enum data_type type;
    int rows, columns;
    enum storage storage;
    enum structure structure; /* all but a general one store the trial's triangle alone */
    int lower_bands, upper_bands;
    int step;  /* 0 leaves the choice to make_matrix */
    int range; /* of the values; 0 is 3 */
    int size;  /* in elements */
    void *data;
    number *expected;
};

/* The choices of the trial in progress. */
extern struct trial {
    int number;
    uint64_t random;
    cublasHandle_t handle;
    enum precision precision;
    enum data_type type, real_type;
    bool is_complex, is_wide, has_device_scalars;
    int m, n, k, op_a, op_b, side, fill, diagonal;
    number alpha, beta;
    double tolerance; /* relative to 1 + |expected| */
} trial;

/* `for (begin_trials(); next_trial(100);)`. Matrices last until the next trial. */
void begin_trials(void);
bool next_trial(int count);
void use_precision(enum precision precision);
int random_below(int limit);
#define CHOOSE(...) ((int[]){__VA_ARGS__}[random_below(COUNT_OF(((int[]){__VA_ARGS__})))])

/* Allocates it, with random contents. */
struct matrix make_matrix(struct matrix shape);
#define MATRIX(element_type, ...) make_matrix((struct matrix){.type = (element_type), __VA_ARGS__})
/* A general matrix whose op has these extents. */
struct matrix make_operand(enum data_type type, int op, int rows, int columns);
/* Its increment is random, and may be negative. */
struct matrix make_vector(enum data_type type, int length);
void *make_scalar(enum data_type type, number value);
void *allocate_for_trial(size_t size);
#define ALPHA make_scalar(trial.type, trial.alpha)
#define BETA make_scalar(trial.type, trial.beta)
#define REAL_ALPHA make_scalar(trial.real_type, trial.alpha = creal(trial.alpha))
#define REAL_BETA make_scalar(trial.real_type, trial.beta = creal(trial.beta))
#define WITH_STEP(matrix) (matrix).data, (matrix).step

int element_size(enum data_type type);
number load_number(const void *data, enum data_type type, int index);
void store_number(void *data, enum data_type type, int index, number value);

/* An element of op(matrix), by the matrix's structure, as it should be. */
number value_of(const struct matrix *matrix, int op, int row, int column);
/* Changes what is expected of a stored element; set_value changes the memory too. */
void expect_value(const struct matrix *matrix, int row, int column, number value);
void set_value(const struct matrix *matrix, int row, int column, number value);
/* Where beta is 0, puts NaN into each stored element: the routine must not read it. */
void poison_if_unread(const struct matrix *matrix);
/* Makes the diagonal one that divides exactly. */
void make_solvable(const struct matrix *matrix);
/* Puts the expected values into memory. */
void write_expected(const struct matrix *matrix);
struct matrix copy_matrix(const struct matrix *matrix);

/* Expects out = alpha op(a) op(b) + beta out. CUBLAS_OP_CONJG only conjugates. */
void expect_product(const struct matrix *out, number alpha, const struct matrix *a, int op_a,
                    const struct matrix *b, int op_b, number beta);

/* Both wait for the stream. */
#define VERIFY(matrix) verify_matrix(&(matrix), #matrix, __FILE__, __LINE__)
#define VERIFY_NUMBER(data, type, expected) verify_number(data, type, expected, __FILE__, __LINE__)
void verify_matrix(const struct matrix *matrix, const char *name, const char *file, int line);
void verify_number(const void *data, enum data_type type, number expected, const char *file,
                   int line);

#define EXPECT_STATUS(call, status) expect_status(call, CUBLAS_STATUS_##status, __FILE__, __LINE__)
#define EXPECT_SUCCESS(call) EXPECT_STATUS(call, SUCCESS)
void expect_status(cublasStatus_t actual, cublasStatus_t expected, const char *file, int line);

/* Calls the function for the trial's precision, or its _64 twin, on the trial's handle. */
#define FOR_PRECISION(s, d, c, z) ((__typeof__(s) *[]){s, d, c, z}[trial.precision])
#define CALL_ONE_OF(s, d, c, z, ...)                                                             \
    EXPECT_SUCCESS(trial.is_wide ? FOR_PRECISION(cublas##s##_64, cublas##d##_64, cublas##c##_64, \
                                                 cublas##z##_64)(trial.handle, __VA_ARGS__)      \
                                 : FOR_PRECISION(cublas##s, cublas##d, cublas##c,                \
                                                 cublas##z)(trial.handle, __VA_ARGS__))
#define CALL_EITHER(real, complex, ...) \
    CALL_ONE_OF(S##real, D##real, C##complex, Z##complex, __VA_ARGS__)
#define CALL(name, ...) CALL_EITHER(name, name, __VA_ARGS__)
#define CALL_COMPLEX(name, ...) CALL_ONE_OF(C##name, Z##name, C##name, Z##name, __VA_ARGS__)
#define CALL_ONLY(name, ...)                                                    \
    EXPECT_SUCCESS(trial.is_wide ? cublas##name##_64(trial.handle, __VA_ARGS__) \
                                 : cublas##name(trial.handle, __VA_ARGS__))
#define CALL_WITHOUT_TWIN(name, ...)                                          \
    EXPECT_SUCCESS(FOR_PRECISION(cublasS##name, cublasD##name, cublasC##name, \
                                 cublasZ##name)(trial.handle, __VA_ARGS__))

/* Matrices of one shape, evenly spaced in one piece of memory. */
struct batch {
    struct matrix all, *items;
    void **pointers;
    int count, stride;
};
struct batch make_batch(struct matrix shape, int count);
#define STRIDED(batch) WITH_STEP((batch).all), (batch).stride
#define INDIRECT(batch) (batch).pointers, (batch).all.step

/* cuBLASLt's descriptors, in the trial's memory. A matmul gets the trial's operations. */
cublasLtMatrixLayout_t make_layout(const struct batch *batch, bool is_indirect);
cublasLtMatmulDesc_t make_matmul(int compute, enum data_type scale_type);
#define SET_MATMUL(matmul, name, type, value)                                          \
    EXPECT_SUCCESS(cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_##name, \
                                                  &(type){value}, sizeof(type)))
#define SET_LAYOUT(layout, name, type, value)                                              \
    EXPECT_SUCCESS(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_##name, \
                                                    &(type){value}, sizeof(type)))

void add_level1_tests(Suite *suite);
void add_level2_tests(Suite *suite);
void add_level3_tests(Suite *suite);
void add_product_tests(Suite *suite);
void add_extension_tests(Suite *suite);
void add_matmul_tests(Suite *suite);
void add_bad_input_tests(Suite *suite);

#endif
