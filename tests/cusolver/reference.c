#include "tests/cusolver/reference.h"

#include "tests/common/guards.h"

enum { MARK = 77, MOST_ALLOCATIONS = 128 };

struct trial trial;

static void *allocations[MOST_ALLOCATIONS];
static struct matrix padded[MOST_ALLOCATIONS];
static struct guarded_pages guarded[MOST_ALLOCATIONS];
static int allocation_count, padded_count, guarded_count;

int random_below(int limit) {
    return (int)(next_random(&trial.random) % (unsigned)limit);
}

void *allocate_managed(size_t size) {
    void **address = &allocations[allocation_count++];
    if (allocation_count == MOST_ALLOCATIONS ||
        cudaMallocManaged(address, MAX_OF(size, 1), cudaMemAttachGlobal) != cudaSuccess)
        ck_abort_msg("no managed memory");
    return *address;
}

/* In one trial of three, a matrix ends where nothing can be read. */
static void *allocate_matrix(size_t size) {
    if (trial.number % 3 != 0)
        return allocate_managed(size);
    struct guarded_pages pages = map_between_guards(MAX_OF(size, 1));
    guarded[guarded_count++] = pages;
    if (guarded_count == MOST_ALLOCATIONS ||
        cudaHostRegister(pages.start, pages.end - pages.start, cudaHostRegisterMapped) !=
            cudaSuccess)
        ck_abort_msg("no registered memory");
    return pages.end - size;
}

void begin_trials(void) {
    trial = (struct trial){.number = -1, .random = 17};
    EXPECT_STATUS(cusolverDnCreate(&trial.handle), SUCCESS);
    ck_assert_int_eq(cudaStreamCreateWithFlags(&trial.stream, cudaStreamNonBlocking), cudaSuccess);
    EXPECT_STATUS(cusolverDnSetStream(trial.handle, trial.stream), SUCCESS);
}

/* Now and then it is past the size from which LAPACK works by blocks, or divides. */
static int random_size(void) {
    return 1 + random_below(random_below(8) == 0 ? 41 : 9);
}

bool next_trial(int count) {
    static const cudaDataType types[] = {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};
    while (allocation_count > 0)
        cudaFree(allocations[--allocation_count]);
    while (guarded_count > 0) {
        cudaHostUnregister(guarded[--guarded_count].start);
        unmap_guarded_pages(guarded[guarded_count]);
    }
    padded_count = 0;
    trial.precision = ++trial.number % 4;
    trial.type = types[trial.precision];
    trial.real_type = types[trial.precision % 2];
    trial.is_complex = trial.precision >= 2;
    trial.is_wide = trial.number / 4 % 2;
    trial.m = random_size();
    trial.n = random_size();
    trial.k = random_size();
    trial.fill = random_below(2) ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
    trial.side = random_below(2) ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
    trial.operation = random_below(2) ? CUBLAS_OP_N : trial.is_complex ? CUBLAS_OP_C : CUBLAS_OP_T;
    trial.info = allocate_managed(8 * sizeof(int));
    memset(trial.info, MARK, 8 * sizeof(int));
    return trial.number < count;
}

static size_t element_size(cudaDataType type) {
    return type == CUDA_R_32F ? 4 : type == CUDA_C_64F ? 16 : 8;
}

static void *address_of(struct matrix matrix, int row, int column) {
    return (char *)matrix.data + (size_t)(row + column * matrix.step) * element_size(matrix.type);
}

number get(struct matrix matrix, int row, int column) {
    const void *address = address_of(matrix, row, column);
    return matrix.type == CUDA_R_32F   ? *(const float *)address
           : matrix.type == CUDA_R_64F ? *(const double *)address
           : matrix.type == CUDA_C_32F ? *(const float complex *)address
                                       : *(const number *)address;
}

void set(struct matrix matrix, int row, int column, number value) {
    void *address = address_of(matrix, row, column);
    if (matrix.type == CUDA_R_32F)
        *(float *)address = (float)creal(value);
    else if (matrix.type == CUDA_R_64F)
        *(double *)address = creal(value);
    else if (matrix.type == CUDA_C_32F)
        *(float complex *)address = (float complex)value;
    else
        *(number *)address = value;
}

#define FOR_EACH(matrix)                                      \
    for (int column = 0; column < (matrix).columns; column++) \
        for (int row = 0; row < (matrix).rows; row++)

struct matrix block(struct matrix matrix, int row, int column, int rows, int columns) {
    return (struct matrix){rows, columns, matrix.step, matrix.type,
                           address_of(matrix, row, column)};
}

struct matrix item_of(struct matrix all, int columns, int index) {
    return block(all, 0, columns * index, all.rows, columns);
}

static double random_part(void) {
    return (random_below(2049) - 1024) / 1024.0;
}

struct matrix random_matrix(cudaDataType type, int rows, int columns) {
    struct matrix whole = {rows + random_below(3) + (rows == 0), columns, .type = type};
    whole.step = whole.rows;
    whole.data = allocate_matrix(element_size(type) * whole.rows * columns);
    FOR_EACH(whole)
    set(whole, row, column, row < rows ? random_part() + I * random_part() : MARK);
    padded[padded_count++] = block(whole, rows, 0, whole.rows - rows, columns);
    return block(whole, 0, 0, rows, columns);
}

struct matrix to_device(struct matrix values) {
    struct matrix result = random_matrix(trial.type, values.rows, values.columns);
    FOR_EACH(result)
    set(result, row, column, get(values, row, column));
    return result;
}

static bool is_in_triangle(cublasFillMode_t fill, int row, int column) {
    return fill == CUBLAS_FILL_MODE_UPPER ? row <= column : row >= column;
}

struct matrix triangle_to_device(struct matrix values) {
    struct matrix result = to_device(values);
    FOR_EACH(result)
    if (!is_in_triangle(trial.fill, row, column % result.rows))
        set(result, row, column, MARK);
    return result;
}

#define RETURN_MATRIX(row_count, column_count, element)                                        \
    struct matrix result = {row_count, column_count, row_count, CUDA_C_64F,                    \
                            test_allocate(sizeof(number) * (row_count) * (column_count) + 1)}; \
    FOR_EACH(result)                                                                           \
    ((number *)result.data)[row + column * result.step] = (element);                           \
    return result

struct matrix identity(int rows, int columns) {
    RETURN_MATRIX(rows, columns, row == column);
}

struct matrix copy(struct matrix matrix) {
    RETURN_MATRIX(matrix.rows, matrix.columns, get(matrix, row, column));
}

struct matrix apply(cublasOperation_t operation, struct matrix matrix) {
    if (operation == CUBLAS_OP_N)
        return copy(matrix);
    RETURN_MATRIX(matrix.columns, matrix.rows,
                  operation == CUBLAS_OP_C ? conj(get(matrix, column, row))
                                           : get(matrix, column, row));
}

struct matrix adjoint(struct matrix matrix) {
    return apply(CUBLAS_OP_C, matrix);
}

static number dot(struct matrix left, struct matrix right, int row, int column) {
    number sum = 0;
    for (int inner = 0; inner < left.columns; inner++)
        sum += get(left, row, inner) * get(right, inner, column);
    return sum;
}

struct matrix product(struct matrix left, struct matrix right) {
    ck_assert_int_eq(left.columns, right.rows);
    RETURN_MATRIX(left.rows, right.columns, dot(left, right, row, column));
}

struct matrix triangle(struct matrix matrix, cublasFillMode_t fill, bool has_unit_diagonal) {
    RETURN_MATRIX(matrix.rows, matrix.columns,
                  has_unit_diagonal && row == column  ? 1
                  : is_in_triangle(fill, row, column) ? get(matrix, row, column)
                                                      : 0);
}

struct matrix diagonal(struct matrix vector, int rows, int columns) {
    RETURN_MATRIX(rows, columns, row == column ? get(vector, row, 0) : 0);
}

struct matrix mirror(struct matrix matrix, cublasOperation_t operation) {
    struct matrix other = apply(operation, matrix);
    RETURN_MATRIX(matrix.rows, matrix.columns,
                  get(is_in_triangle(trial.fill, row, column) ? matrix : other, row, column));
}

struct matrix random_hermitian(int n, double shift) {
    struct matrix result = mirror(random_matrix(trial.type, n, n), CUBLAS_OP_C);
    for (int index = 0; index < n; index++)
        set(result, index, index, creal(get(result, index, index)) + shift);
    return result;
}

/* Its large elements are off the diagonal, so that rows must be exchanged. */
struct matrix random_regular(int n) {
    struct matrix result = copy(random_matrix(trial.type, n, n));
    for (int index = 0; index < n; index++)
        set(result, index, n - 1 - index, 2 * n);
    return result;
}

void expect_near(struct matrix actual, struct matrix expected, const char *file, int line) {
    ck_assert(actual.rows == expected.rows && actual.columns == expected.columns);
    double scale = 1;
    FOR_EACH(expected)
    scale = fmax(scale, cabs(get(expected, row, column)));
    double tolerance = scale * (trial.real_type == CUDA_R_32F ? 1e-4 : 1e-12);
    FOR_EACH(actual) {
        number value = get(actual, row, column), wanted = get(expected, row, column);
        if (!(cabs(value - wanted) <= tolerance))
            ck_abort_msg("%s:%d: trial %d has %g%+gi at (%d, %d), and not %g%+gi", file, line,
                         trial.number, creal(value), cimag(value), row, column, creal(wanted),
                         cimag(wanted));
    }
}

void expect_outcome(cusolverStatus_t status, cusolverStatus_t expected, int info, const char *file,
                    int line) {
    cudaError_t error = cudaStreamSynchronize(trial.stream);
    ck_assert_msg(status == expected && error == cudaSuccess && *trial.info == info,
                  "%s:%d: trial %d has the status %d, the error %d and the info %d", file, line,
                  trial.number, status, error, *trial.info);
    *trial.info = MARK;
    for (int index = 0; index < padded_count; index++)
        FOR_EACH(padded[index])
    if (get(padded[index], row, column) != MARK)
        ck_abort_msg("%s:%d: trial %d wrote past a column's end", file, line, trial.number);
}

void allocate_work(cusolverStatus_t status, const char *file, int line) {
    ck_assert_msg(status == CUSOLVER_STATUS_SUCCESS, "%s:%d: trial %d's query has the status %d",
                  file, line, trial.number, status);
    trial.work = allocate_managed(MAX_OF(sizeof(number) * trial.work_size, trial.device_bytes));
}
