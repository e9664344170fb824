/* Random trials of cuSOLVER's routines, called through NVIDIA's header. A result is right if it
 * meets its definition, such as P A = L U, which plain loops check in complex doubles. */
#ifndef HEDDLE_TESTS_CUSOLVER_REFERENCE_H
#define HEDDLE_TESTS_CUSOLVER_REFERENCE_H

#include <cuda_runtime_api.h>
#include <cusolverDn.h>
/* It comes after them, as it takes the name I. */
#include <complex.h>
#include <math.h>
#include <stdbool.h>

#include "tests/common/process.h"

typedef double complex number;

struct matrix {
    int rows, columns, step;
    cudaDataType type;
    void *data;
};

/* The choices of the trial in progress. */
extern struct trial {
    int number, precision;
    uint64_t random;
    cusolverDnHandle_t handle;
    cudaStream_t stream;
    cudaDataType type, real_type;
    bool is_complex, is_wide;
    int m, n, k;
    cublasFillMode_t fill;
    cublasSideMode_t side;
    cublasOperation_t operation; /* none, or the adjoint */
    int *info;
    void *work;
    int work_size;
    size_t device_bytes, host_bytes;
} trial;

/* `for (begin_trials(); next_trial(100);)`. Device memory lasts until the next trial. */
void begin_trials(void);
bool next_trial(int count);
int random_below(int limit);
void *allocate_managed(size_t size);

/* These three are in memory that the device and the host share, with a random step and a mark in
 * the padding. */
struct matrix random_matrix(cudaDataType type, int rows, int columns);
struct matrix to_device(struct matrix values);
/* It holds the trial's triangle of the matrix, and the mark elsewhere. */
struct matrix triangle_to_device(struct matrix values);
/* Items one after another, as one matrix. */
struct matrix item_of(struct matrix all, int columns, int index);
#define WITH_STEP(matrix) (matrix).data, (matrix).step
#define TYPED(matrix) (matrix).type, (matrix).data
#define TYPED_WITH_STEP(matrix) TYPED(matrix), (matrix).step

number get(struct matrix matrix, int row, int column);
void set(struct matrix matrix, int row, int column, number value);
struct matrix block(struct matrix matrix, int row, int column, int rows, int columns);

/* Each gives a new matrix on the host. */
struct matrix identity(int rows, int columns);
struct matrix copy(struct matrix matrix);
struct matrix apply(cublasOperation_t operation, struct matrix matrix);
struct matrix adjoint(struct matrix matrix);
struct matrix product(struct matrix left, struct matrix right);
struct matrix triangle(struct matrix matrix, cublasFillMode_t fill, bool has_unit_diagonal);
struct matrix diagonal(struct matrix vector, int rows, int columns);
/* The whole of a matrix that is stored as the trial's triangle. */
struct matrix mirror(struct matrix matrix, cublasOperation_t operation);
/* `shift` is added to the diagonal. With 2 n it is positive definite. */
struct matrix random_hermitian(int n, double shift);
struct matrix random_regular(int n);

#define EXPECT_NEAR(actual, expected) expect_near(actual, expected, __FILE__, __LINE__)
#define EXPECT_ORTHONORMAL(basis) \
    EXPECT_NEAR(product(adjoint(basis), basis), identity((basis).columns, (basis).columns))
void expect_near(struct matrix actual, struct matrix expected, const char *file, int line);

/* Waits, and checks the status, `info`, and that all padding still has its mark. */
#define EXPECT_OUTCOME(call, status, info) \
    expect_outcome(call, CUSOLVER_STATUS_##status, info, __FILE__, __LINE__)
#define EXPECT_SOLVED(call) EXPECT_OUTCOME(call, SUCCESS, 0)
#define EXPECT_STATUS(call, status) ck_assert_int_eq(call, CUSOLVER_STATUS_##status)
void expect_outcome(cusolverStatus_t status, cusolverStatus_t expected, int info, const char *file,
                    int line);

/* Calls the function for the trial's precision. */
#define CALL_EITHER(real, complex, ...)                                       \
    (trial.precision == 0   ? cusolverDnS##real(trial.handle, __VA_ARGS__)    \
     : trial.precision == 1 ? cusolverDnD##real(trial.handle, __VA_ARGS__)    \
     : trial.precision == 2 ? cusolverDnC##complex(trial.handle, __VA_ARGS__) \
                            : cusolverDnZ##complex(trial.handle, __VA_ARGS__))
#define CALL(name, ...) CALL_EITHER(name, name, __VA_ARGS__)

/* These ask for the size of the workspace, and then run the routine with one of that size. */
#define SOLVE_EITHER(real, complex, ...)                                                      \
    (EXPECT_SIZED(CALL_EITHER(real##_bufferSize, complex##_bufferSize, __VA_ARGS__, NEEDED)), \
     EXPECT_SOLVED(CALL_EITHER(real, complex, __VA_ARGS__, WORK, trial.info)))
#define SOLVE(name, ...) SOLVE_EITHER(name, name, __VA_ARGS__)
#define SOLVE_WIDE(name, ...)                                                               \
    (EXPECT_SIZED(cusolverDnX##name##_bufferSize(trial.handle, __VA_ARGS__, NEEDED_BYTES)), \
     EXPECT_SOLVED(cusolverDnX##name(trial.handle, __VA_ARGS__, BUFFERS, trial.info)))
#define NEEDED (&trial.work_size)
#define NEEDED_BYTES &trial.device_bytes, &trial.host_bytes
#define WORK trial.work, trial.work_size
#define BUFFERS trial.work, trial.device_bytes, NULL, trial.host_bytes
#define EXPECT_SIZED(call) allocate_work(call, __FILE__, __LINE__)
void allocate_work(cusolverStatus_t status, const char *file, int line);

void add_factor_tests(Suite *suite);
void add_spectrum_tests(Suite *suite);
void add_sparse_tests(Suite *suite);

#endif
