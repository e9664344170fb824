/* An item's scratch memory, and LAPACK's workspace in it. */
#include "libraries/cusolver/item.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "blas/engine/convert.h"

enum { SCRATCH_ALIGNMENT = 64 };

/* OpenBLAS's complex dot and gemv read one stride past the end of a vector, which LAPACK often
 * takes from a row of scratch. A stride there is a side of one of the call's matrices, or its step.
 */
static int64_t longest_stride(const struct item *item, int64_t count) {
    int64_t longest = 1;
    for (const struct matrix *m = item->matrices; m < item->matrices + MATRIX_COUNT; m++) {
        int64_t side = MAX_OF(m->rows, m->columns), step = MIN_OF(m->step, count);
        longest = MAX_OF(longest, MAX_OF(side, step));
    }
    return longest;
}

struct matrix take_scratch(struct item *item, enum scratch_index index, int64_t rows,
                           int64_t columns, enum data_type type) {
    struct matrix matrix = {.rows = rows,
                            .columns = columns,
                            .step = MAX_OF(rows, 1),
                            .type = type,
                            .element_size = type_size(type)};
    int64_t count = matrix.step * MAX_OF(columns, 1);
    size_t size;
    if (item->scratch[index] == NULL &&
        (__builtin_mul_overflow(count + longest_stride(item, count), matrix.element_size, &size) ||
         posix_memalign(&item->scratch[index], SCRATCH_ALIGNMENT, size) != 0))
        item->status = STATUS_OUT_OF_MEMORY;
    matrix.address = item->scratch[index];
    return matrix;
}

void copy_matrix(const struct matrix *to, const struct matrix *from) {
    for (int64_t column = 0; to->rows > 0 && column < to->columns; column++)
        memcpy(element_at(to, 0, column), element_at(from, 0, column), to->rows * to->element_size);
}

static void copy_part(const struct item *item, const struct matrix *to, const struct matrix *from,
                      enum part part) {
    for (int64_t column = 0; to->address != NULL && column < to->columns; column++) {
        struct row_range rows = rows_in_part(item->call, from, part, column);
        memcpy(element_at(to, rows.first, column), element_at(from, rows.first, column),
               (rows.end - rows.first) * to->element_size);
    }
}

struct matrix copy_to_scratch(struct item *item, const struct matrix *matrix) {
    struct matrix copy = take_scratch(item, SCRATCH_A, matrix->rows, matrix->columns, matrix->type);
    copy_part(item, &copy, matrix, matrix->reads);
    return copy;
}

/* Whether LAPACK takes a vector from a row that ends in the matrix's last column. */
static bool is_read_past(const struct item *item, enum matrix_index index) {
    const struct matrix *matrix = &item->matrices[index];
    if (!is_complex(item->type) || matrix->address == NULL || matrix->writes == PART_NONE)
        return false;
    switch (item->call->routine) {
    case SOLVER_POTRI:
    case SOLVER_LAUUM:
    case SOLVER_SYTRD:
    case SOLVER_SYEV:
    case SOLVER_SYGV:
        return index == A && item->call->fill == CUBLAS_FILL_MODE_UPPER;
    case SOLVER_GEBRD:
    case SOLVER_ORGBR:
    case SOLVER_GESVDJ:
        return index == A;
    default:
        return item->call->routine == SOLVER_GESVD;
    }
}

static void use_copy(struct item *item, enum matrix_index index, enum scratch_index scratch) {
    struct matrix *matrix = &item->matrices[index];
    if (!is_read_past(item, index))
        return;
    struct matrix copy = take_scratch(item, scratch, matrix->rows, matrix->columns, matrix->type);
    copy_part(item, &copy, matrix, PART_ALL);
    matrix->address = copy.address;
    matrix->step = copy.step;
}

static void copy_back(const struct item *item, enum matrix_index index, const struct matrix *own) {
    if (item->status == STATUS_OK && item->matrices[index].address != own->address)
        copy_part(item, own, &item->matrices[index], own->writes);
}

void run_within_bounds(struct item *item, item_function *function) {
    struct matrix a = item->matrices[A], v = item->matrices[V];
    use_copy(item, A, SCRATCH_FOR_A);
    use_copy(item, V, SCRATCH_FOR_V);
    if (item->status == STATUS_OK)
        function(item);
    copy_back(item, A, &a);
    copy_back(item, V, &v);
}

void fill_matrix(const struct matrix *matrix, double value) {
    for (int64_t column = 0; column < matrix->columns; column++)
        for (int64_t row = 0; row < matrix->rows; row++)
            heddle_blas_store_element(element_at(matrix, row, column), matrix->type, value);
}

struct row_range rows_in_part(const struct solver_call *call, const struct matrix *matrix,
                              enum part part, int64_t column) {
    if (part == PART_REFLECTORS)
        return (struct row_range){column < call->k ? column + 1 : matrix->rows, matrix->rows};
    if (part != PART_TRIANGLE)
        return (struct row_range){0, matrix->rows};
    return call->fill == CUBLAS_FILL_MODE_UPPER ? (struct row_range){0, column + 1}
                                                : (struct row_range){column, matrix->rows};
}

bool begin_workspace(struct item *item) {
    struct workspace *work = &item->work;
    if (!work->is_sized)
        *work = (struct workspace){.elements = work->answers[0],
                                   .reals = work->answers[1],
                                   .integers = (int *)work->answers[2],
                                   .element_count = -1,
                                   .real_count = -1,
                                   .integer_count = -1};
    return item->status == STATUS_OK;
}

/* LAPACK gives a length as a real number, which in f32 may have been rounded down. */
static int read_length(const struct item *item, const void *answer) {
    double length = (double)heddle_blas_load_element(answer, real_type(item->type));
    return (int)MIN_OF(length * (1 + 0x1p-22) + 1, INT_MAX);
}

bool continue_workspace(struct item *item) {
    struct workspace *work = &item->work;
    if (work->is_sized)
        return false;
    work->element_count = read_length(item, work->answers[0]);
    work->real_count = read_length(item, work->answers[1]);
    memcpy(&work->integer_count, work->answers[2], sizeof(int));
    work->elements = take_scratch(item, SCRATCH_WORK, work->element_count, 1, item->type).address;
    work->reals =
        take_scratch(item, SCRATCH_REALS, work->real_count, 1, real_type(item->type)).address;
    work->integers =
        take_scratch(item, SCRATCH_INTEGERS, work->integer_count, 1, CUDA_R_32I).address;
    work->is_sized = true;
    return item->status == STATUS_OK;
}
