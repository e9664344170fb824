#include "tests/blas/reference.h"

#include <stdlib.h>

#include "runtime/device/context.h"
#include "tests/common/guards.h"

struct trial trial;

static struct {
    void *blocks[4096];
    struct guarded_pages guarded[4096];
    size_t count, guarded_count;
} memory;

void *allocate_for_trial(size_t size) {
    if (memory.count == COUNT_OF(memory.blocks))
        ck_abort_msg("too many allocations in one trial");
    return memory.blocks[memory.count++] = calloc(MAX_OF(size, 1), 1);
}

/* ASan sees our own code overrun a block on either side, and only a guard sees OpenBLAS do so. */
static void *allocate_operand(size_t size) {
    if (trial.number % 3 != 0 || memory.guarded_count == COUNT_OF(memory.guarded))
        return allocate_for_trial(size);
    struct guarded_pages pages = map_between_guards(size);
    memory.guarded[memory.guarded_count++] = pages;
    return pages.end - size;
}

int random_below(int limit) {
    return (int)(next_random(&trial.random) % limit);
}

void use_precision(enum precision precision) {
    trial.precision = precision;
    trial.type = (enum data_type[]){CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F}[precision];
    trial.real_type = precision % 2 == 0 ? CUDA_R_32F : CUDA_R_64F;
    trial.is_complex = precision >= PRECISION_C;
    static const number factors[] = {0, 1, 2 - I, -1 + 2 * I, -3};
    trial.alpha = factors[random_below(COUNT_OF(factors))];
    trial.beta = factors[random_below(COUNT_OF(factors))];
    if (!trial.is_complex) {
        trial.alpha = creal(trial.alpha);
        trial.beta = creal(trial.beta);
    }
}

void begin_trials(void) {
    trial = (struct trial){.random = 1};
    EXPECT_SUCCESS(cublasCreate_v2(&trial.handle));
}

static int random_extent(void) {
    return CHOOSE(0, 1, 1, 2, 3, 5, 8, 13, 16, 17, 23, 35);
}

bool next_trial(int count) {
    if (heddle_context_synchronize(NULL) != STATUS_OK)
        ck_abort_msg("trial %d left a sticky error", trial.number);
    while (memory.count > 0)
        free(memory.blocks[--memory.count]);
    while (memory.guarded_count > 0)
        unmap_guarded_pages(memory.guarded[--memory.guarded_count]);
    if (trial.number++ == count) {
        EXPECT_SUCCESS(cublasDestroy_v2(trial.handle));
        return false;
    }
    use_precision(trial.number % 4);
    trial.is_wide = trial.number / 4 % 2;
    trial.has_device_scalars = trial.number / 8 % 2;
    EXPECT_SUCCESS(cublasSetPointerMode_v2(trial.handle, trial.has_device_scalars));
    trial.m = random_extent();
    trial.n = random_extent();
    trial.k = random_extent();
    trial.op_a = random_below(3);
    trial.op_b = random_below(3);
    trial.side = random_below(2);
    trial.fill = random_below(2);
    trial.diagonal = random_below(2);
    trial.tolerance = 0;
    return true;
}

int element_size(enum data_type type) {
    return (int[]){
        [CUDA_R_8I] = 1,  [CUDA_C_8I] = 2,  [CUDA_R_16F] = 2, [CUDA_R_16BF] = 2, [CUDA_R_32I] = 4,
        [CUDA_R_32F] = 4, [CUDA_R_64F] = 8, [CUDA_C_32F] = 8, [CUDA_C_64F] = 16}[type];
}

union bits {
    float value;
    uint32_t word;
};

number load_number(const void *data, enum data_type type, int index) {
    const int8_t *bytes = data;
    switch (type) {
    case CUDA_R_8I:
        return bytes[index];
    case CUDA_C_8I:
        return bytes[2 * index] + bytes[2 * index + 1] * I;
    case CUDA_R_16F:
        return (float)((const _Float16 *)data)[index];
    case CUDA_R_16BF:
        return (union bits){.word = (uint32_t)((const uint16_t *)data)[index] << 16}.value;
    case CUDA_R_32I:
        return ((const int32_t *)data)[index];
    case CUDA_R_32F:
        return ((const float *)data)[index];
    case CUDA_R_64F:
        return ((const double *)data)[index];
    case CUDA_C_32F:
        return ((const float complex *)data)[index];
    default:
        return ((const number *)data)[index];
    }
}

static uint16_t round_to_bfloat16(double value) {
    int exponent;
    double fraction = frexp(value, &exponent);
    return (union bits){(float)ldexp(rint(fraction * 256), exponent - 8)}.word >> 16;
}

void store_number(void *data, enum data_type type, int index, number value) {
    double real = creal(value);
    switch (type) {
    case CUDA_C_8I:
        store_number(data, CUDA_R_8I, 2 * index, real);
        store_number(data, CUDA_R_8I, 2 * index + 1, cimag(value));
        break;
    case CUDA_R_8I:
        ((int8_t *)data)[index] = (int8_t)rint(fmin(fmax(real, INT8_MIN), INT8_MAX));
        break;
    case CUDA_R_16F:
        ((_Float16 *)data)[index] = (_Float16)real;
        break;
    case CUDA_R_16BF:
        ((uint16_t *)data)[index] = round_to_bfloat16(real);
        break;
    case CUDA_R_32I:
        ((int32_t *)data)[index] = (int32_t)fmax(real, INT32_MIN);
        break;
    case CUDA_R_32F:
        ((float *)data)[index] = (float)real;
        break;
    case CUDA_R_64F:
        ((double *)data)[index] = real;
        break;
    case CUDA_C_32F:
        ((float complex *)data)[index] = (float complex)value;
        break;
    default:
        ((number *)data)[index] = value;
    }
}

static number round_number(enum data_type type, number value) {
    number room;
    store_number(&room, type, 0, value);
    return load_number(&room, type, 0);
}

static void lay_out(struct matrix *matrix) {
    int length = matrix->rows, lines = matrix->columns;
    if (matrix->storage == STORED_VECTOR) {
        matrix->columns = 1;
        matrix->step = matrix->step ? matrix->step : CHOOSE(1, 1, 3, -1, -2);
        matrix->size = length == 0 ? 0 : (length - 1) * abs(matrix->step) + 1;
        return;
    }
    if (matrix->storage == STORED_PACKED) {
        matrix->size = length * (length + 1) / 2;
        return;
    }
    if (matrix->storage == STORED_BY_ROWS) {
        length = matrix->columns;
        lines = matrix->rows;
    } else if (matrix->storage == STORED_BANDED) {
        length = matrix->lower_bands + matrix->upper_bands + 1;
    }
    if (matrix->step == 0)
        matrix->step = MAX_OF(length, 1) + CHOOSE(0, 0, 3);
    if (matrix->type == CUDA_R_8I)
        matrix->step = ROUND_UP(matrix->step, 4);
    matrix->size = lines == 0 ? 0 : (lines - 1) * matrix->step + length;
}

static void fill(struct matrix *matrix) {
    int range = matrix->range ? matrix->range : 3;
    matrix->data = allocate_operand(matrix->size * element_size(matrix->type));
    matrix->expected = allocate_for_trial(matrix->size * sizeof(number));
    for (int index = 0; index < matrix->size; index++) {
        number value = random_below(2 * range + 1) - range;
        value += (random_below(2 * range + 1) - range) * I;
        store_number(matrix->data, matrix->type, index, value);
        matrix->expected[index] = load_number(matrix->data, matrix->type, index);
    }
}

struct matrix make_matrix(struct matrix shape) {
    lay_out(&shape);
    fill(&shape);
    return shape;
}

struct batch make_batch(struct matrix shape, int count) {
    lay_out(&shape);
    struct batch batch = {shape, allocate_for_trial(count * sizeof shape),
                          allocate_for_trial(count * sizeof(void *)), count,
                          ROUND_UP(shape.size, 4) + CHOOSE(0, 4)};
    batch.all.size = count * batch.stride;
    fill(&batch.all);
    for (int index = 0; index < count; index++) {
        batch.items[index] = shape;
        batch.pointers[index] =
            (char *)batch.all.data + index * batch.stride * element_size(shape.type);
        batch.items[index].data = batch.pointers[index];
        batch.items[index].expected = batch.all.expected + index * batch.stride;
    }
    return batch;
}

struct matrix make_operand(enum data_type type, int op, int rows, int columns) {
    bool is_plain = op == CUBLAS_OP_N;
    return MATRIX(type, .rows = is_plain ? rows : columns, .columns = is_plain ? columns : rows);
}

struct matrix make_vector(enum data_type type, int length) {
    return MATRIX(type, .rows = length, .storage = STORED_VECTOR);
}

void *make_scalar(enum data_type type, number value) {
    void *scalar = allocate_for_trial(element_size(type));
    store_number(scalar, type, 0, value);
    return scalar;
}

cublasLtMatrixLayout_t make_layout(const struct batch *batch, bool is_indirect) {
    const struct matrix *shape = &batch->all;
    cublasLtMatrixLayout_t layout = allocate_for_trial(LT_DESCRIPTOR_SIZE);
    EXPECT_SUCCESS(cublasLtMatrixLayoutInit_internal(layout, LT_DESCRIPTOR_SIZE, shape->type,
                                                     shape->rows, shape->columns, shape->step));
    SET_LAYOUT(layout, ORDER, int32_t,
               shape->storage == STORED_BY_ROWS ? CUBLASLT_ORDER_ROW : CUBLASLT_ORDER_COL);
    SET_LAYOUT(layout, BATCH_COUNT, int32_t, batch->count);
    SET_LAYOUT(layout, STRIDED_BATCH_OFFSET, int64_t, batch->stride);
    SET_LAYOUT(layout, BATCH_MODE, uint32_t, is_indirect);
    return layout;
}

cublasLtMatmulDesc_t make_matmul(int compute, enum data_type scale_type) {
    cublasLtMatmulDesc_t matmul = allocate_for_trial(LT_MATMUL_SIZE);
    EXPECT_SUCCESS(cublasLtMatmulDescInit_internal(matmul, LT_MATMUL_SIZE, compute, scale_type));
    SET_MATMUL(matmul, TRANSA, int32_t, trial.op_a);
    SET_MATMUL(matmul, TRANSB, int32_t, trial.op_b);
    return matmul;
}

/* -1 for an element that isn't stored. */
static int find_slot(const struct matrix *matrix, int row, int column) {
    bool is_upper = trial.fill == CUBLAS_FILL_MODE_UPPER;
    if (matrix->structure != GENERAL && (is_upper ? row > column : row < column))
        return -1;
    switch (matrix->storage) {
    case STORED_VECTOR:
        return matrix->step > 0 ? row * matrix->step : (row + 1 - matrix->rows) * matrix->step;
    case STORED_PACKED:
        return row + column * (is_upper ? column + 1 : 2 * matrix->rows - column - 1) / 2;
    case STORED_BANDED:
        if (row - column > matrix->lower_bands || column - row > matrix->upper_bands)
            return -1;
        return matrix->upper_bands + row - column + column * matrix->step;
    case STORED_BY_ROWS:
        return row * matrix->step + column;
    default:
        return row + column * matrix->step;
    }
}

number value_of(const struct matrix *matrix, int op, int row, int column) {
    if (op != CUBLAS_OP_N) {
        number value = op == CUBLAS_OP_CONJG ? value_of(matrix, CUBLAS_OP_N, row, column)
                                             : value_of(matrix, CUBLAS_OP_N, column, row);
        return op == CUBLAS_OP_T ? value : conj(value);
    }
    if (row == column && matrix->structure == TRIANGULAR && trial.diagonal == CUBLAS_DIAG_UNIT)
        return 1;
    int slot = find_slot(matrix, row, column);
    bool is_hermitian = matrix->structure == HERMITIAN;
    if (slot >= 0)
        return is_hermitian && row == column ? creal(matrix->expected[slot])
                                             : matrix->expected[slot];
    if ((is_hermitian || matrix->structure == SYMMETRIC) &&
        (slot = find_slot(matrix, column, row)) >= 0)
        return is_hermitian ? conj(matrix->expected[slot]) : matrix->expected[slot];
    return 0;
}

void expect_value(const struct matrix *matrix, int row, int column, number value) {
    int slot = find_slot(matrix, row, column);
    if (slot >= 0)
        matrix->expected[slot] = value;
}

void set_value(const struct matrix *matrix, int row, int column, number value) {
    int slot = find_slot(matrix, row, column);
    if (slot < 0)
        return;
    store_number(matrix->data, matrix->type, slot, value);
    matrix->expected[slot] = load_number(matrix->data, matrix->type, slot);
}

void poison_if_unread(const struct matrix *matrix) {
    for (int column = 0; trial.beta == 0 && column < matrix->columns; column++)
        for (int row = 0; row < matrix->rows; row++)
            set_value(matrix, row, column, NAN);
}

void make_solvable(const struct matrix *matrix) {
    for (int index = 0; index < matrix->rows; index++)
        set_value(matrix, index, index, CHOOSE(1, -1, 2) * (trial.is_complex && index % 2 ? I : 1));
}

void write_expected(const struct matrix *matrix) {
    for (int index = 0; index < matrix->size; index++)
        store_number(matrix->data, matrix->type, index, matrix->expected[index]);
}

struct matrix copy_matrix(const struct matrix *matrix) {
    struct matrix copy = *matrix;
    fill(&copy);
    memcpy(copy.expected, matrix->expected, matrix->size * sizeof(number));
    write_expected(&copy);
    return copy;
}

void expect_product(const struct matrix *out, number alpha, const struct matrix *a, int op_a,
                    const struct matrix *b, int op_b, number beta) {
    int terms = op_a == CUBLAS_OP_N || op_a == CUBLAS_OP_CONJG ? a->columns : a->rows;
    for (int column = 0; column < out->columns; column++) {
        for (int row = 0; row < out->rows; row++) {
            number sum = 0;
            for (int term = 0; term < terms; term++)
                sum += value_of(a, op_a, row, term) * value_of(b, op_b, term, column);
            sum = alpha * sum + (beta == 0 ? 0 : beta * value_of(out, CUBLAS_OP_N, row, column));
            expect_value(out, row, column,
                         out->structure == HERMITIAN && row == column ? creal(sum) : sum);
        }
    }
}

static void compare(number actual, number expected, const char *name, int index, const char *file,
                    int line) {
    if (actual == expected || (isnan(creal(actual)) && isnan(creal(expected))) ||
        cabs(actual - expected) <= trial.tolerance * (1 + cabs(expected)))
        return;
    ck_abort_msg("%s:%d: %s[%d] is %.9g%+.9gi, not %.9g%+.9gi (trial %d, type %d, m %d, n %d, k "
                 "%d, ops %d %d, alpha %g, beta %g)",
                 file, line, name, index, creal(actual), cimag(actual), creal(expected),
                 cimag(expected), trial.number, trial.type, trial.m, trial.n, trial.k, trial.op_a,
                 trial.op_b, creal(trial.alpha), creal(trial.beta));
}

void verify_matrix(const struct matrix *matrix, const char *name, const char *file, int line) {
    heddle_context_synchronize(NULL);
    for (int index = 0; index < matrix->size; index++)
        compare(load_number(matrix->data, matrix->type, index),
                round_number(matrix->type, matrix->expected[index]), name, index, file, line);
}

/* In the host pointer mode, a result is there when the call returns. */
void verify_number(const void *data, enum data_type type, number expected, const char *file,
                   int line) {
    if (trial.has_device_scalars)
        heddle_context_synchronize(NULL);
    compare(load_number(data, type, 0), round_number(type, expected), "result", 0, file, line);
}

void expect_status(cublasStatus_t actual, cublasStatus_t expected, const char *file, int line) {
    if (actual != expected)
        ck_abort_msg("%s:%d: %s, not %s (trial %d)", file, line, cublasGetStatusName(actual),
                     cublasGetStatusName(expected), trial.number);
}
