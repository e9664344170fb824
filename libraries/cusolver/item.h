/* One problem of a call, as the routines that run it on LAPACK see it. */
#ifndef HEDDLE_LIBRARIES_CUSOLVER_ITEM_H
#define HEDDLE_LIBRARIES_CUSOLVER_ITEM_H

#include "blas/engine/lapack.h"
#include "libraries/cusolver/call.h"

/* Memory of our own. The items of a batch have one size, so each uses that of the one before. */
enum scratch_index {
    SCRATCH_WORK,
    SCRATCH_REALS,
    SCRATCH_INTEGERS,
    SCRATCH_PIVOTS,
    SCRATCH_A,
    SCRATCH_U,
    SCRATCH_V,
    SCRATCH_VALUES,
    SCRATCH_FOR_A,
    SCRATCH_FOR_V,
    SCRATCH_COUNT,
};

/* LAPACK's arrays of elements, real numbers and integers, and their lengths. */
struct workspace {
    void *elements, *reals;
    int *integers;
    int element_count, real_count, integer_count;
    double answers[3][2]; /* where a query puts the lengths */
    bool is_sized;
};

struct item {
    const struct solver_call *call;
    enum data_type type;
    int64_t index;
    struct matrix matrices[MATRIX_COUNT]; /* of this item */
    int info;
    enum status status;
    struct workspace work;
    void *scratch[SCRATCH_COUNT];
};

/* Its address is NULL, and the item has failed, if there is no memory. */
struct matrix take_scratch(struct item *item, enum scratch_index index, int64_t rows,
                           int64_t columns, enum data_type type);
/* Copies the part that the routine reads. */
struct matrix copy_to_scratch(struct item *item, const struct matrix *matrix);
void copy_matrix(const struct matrix *to, const struct matrix *from);
void fill_matrix(const struct matrix *matrix, double value);

/* Runs the statement that follows with the item's workspace. The first time, it runs it once more
 * before that, as LAPACK's query for the lengths. */
#define WITH_WORKSPACE(item) \
    for (bool is_due = begin_workspace(item); is_due; is_due = continue_workspace(item))
bool begin_workspace(struct item *item);
bool continue_workspace(struct item *item);

/* These stand for LAPACK's arguments, in a function that has `item`. */
#define CALL(name, ...) LAPACK(item->type, name, __VA_ARGS__)
#define CALL_EITHER(for_real, for_complex, ...) \
    LAPACK_EITHER(item->type, for_real, for_complex, __VA_ARGS__)
#define SIZE(member) INT(item->call->member)
#define WITH_STEP(matrix) (matrix).address, INT((matrix).step)
#define MATRIX(index) WITH_STEP(item->matrices[index])
#define VECTOR(index) item->matrices[index].address
#define FILL (item->call->fill == CUBLAS_FILL_MODE_UPPER ? "U" : "L")
#define WORK item->work.elements, &item->work.element_count
#define IF_COMPLEX(argument) ONLY_IF(is_complex(item->type), argument)

static inline void *element_at(const struct matrix *matrix, int64_t row, int64_t column) {
    return (char *)matrix->address + (row + column * matrix->step) * matrix->element_size;
}

/* The rows of a column that are in a part. */
struct row_range {
    int64_t first, end;
};
struct row_range rows_in_part(const struct solver_call *call, const struct matrix *matrix,
                              enum part part, int64_t column);

/* A number of the item's type, for BLAS. */
#define SCALAR(value)                                                   \
    (real_type(item->type) == CUDA_R_32F ? (void *)(float[2]){value, 0} \
                                         : (void *)(double[2]){value, 0})

typedef void item_function(struct item *item);
#define AS_DECLARATION(id, function, ...) item_function function;
SOLVER_ROUTINES(AS_DECLARATION)

/* Runs the function, on copies of those matrices that OpenBLAS would read past. */
void run_within_bounds(struct item *item, item_function *function);

#endif
