/* What the engine's files offer each other. */
#ifndef HEDDLE_BLAS_ENGINE_ENGINE_H
#define HEDDLE_BLAS_ENGINE_ENGINE_H

#include <inttypes.h>
#include <limits.h>

#include "blas/engine/call.h"
#include "blas/engine/convert.h"
#include "blas/engine/host_blas.h"
#include "runtime/device/task.h"
#include "support/vectorised.h"

static inline int64_t count_pieces(int64_t length, int64_t piece) {
    return (length + piece - 1) / piece;
}

/* Whether the call reads A, B and the like at all: they may be missing if it doesn't. */
static inline bool reads_inputs(const struct call *call) {
    if ((routine_info(call->routine)->traits & TRAIT_INNER_K) && call->k == 0)
        return false;
    return call->alpha_value != 0;
}

/* BLAS gives a vector by its lowest address. With a negative increment it starts at the other end,
 * this many elements on. */
static inline int64_t vector_origin(const struct operand *vector, int64_t length) {
    return vector->step < 0 ? (1 - length) * vector->step : 0;
}

static inline struct operand from_first_element(struct operand vector, int64_t length) {
    if (vector.step < 0)
        vector.address = element_at(&vector, vector_origin(&vector, length), 0);
    return vector;
}

struct vector_lengths {
    int64_t x, y;
};

static inline struct vector_lengths vector_lengths_of(const struct call *call) {
    struct vector_lengths lengths = {call->n, call->n};
    if (call->routine == ROUTINE_GEMV || call->routine == ROUTINE_GBMV)
        *(call->op_a == CUBLAS_OP_N ? &lengths.y : &lengths.x) = call->m;
    else if (call->routine == ROUTINE_GERU || call->routine == ROUTINE_GERC ||
             (call->routine == ROUTINE_DGMM && call->side == CUBLAS_SIDE_LEFT))
        lengths.x = call->m;
    return lengths;
}

/* OpenBLAS's complex dot, gemv and hemv read up to a stride past the end of a vector. And CBLAS
 * finds a vector's elements with an `int` that counts real numbers, two to a complex one. */
static inline bool needs_compact_vectors(const struct call *call) {
    if (is_complex(call->a.type) && (call->routine == ROUTINE_HEMV ||
                                     (call->routine == ROUTINE_GEMV && call->op_a == CUBLAS_OP_N)))
        return true;
    struct vector_lengths lengths = vector_lengths_of(call);
    return MAX_OF(lengths.x * imaxabs(call->x.step), lengths.y * imaxabs(call->y.step)) >
           INT_MAX / 2;
}

/* Whether it is a scalar whose value is not yet in the call. */
static inline bool is_unread(const struct operand *scalar) {
    return scalar->is_given && !scalar->is_per_row;
}

/* operands.c */

/* Whether an operand that the call is sure to use is a null pointer. */
bool lacks_operand(const struct call *call);
/* For a call whose turn has come: first the scalars, and when those are values, the others. Each
 * names on stderr an operand that lies outside the process's memory. */
enum status check_scalars(const struct call *call);
enum status check_operands(const struct call *call);
/* Whether item_address can be used on all of the call's operands. */
bool has_readable_arrays(const struct call *call);

/* batch.c */

typedef void item_function(const struct call *item, void *scratch, bool may_use_pool);

struct batch {
    const struct call *call;
    item_function *run;
    size_t scratch_size;
    double item_nanoseconds;
    bool is_parallel; /* the items are shared among the workers */
};
enum status run_batch(const struct batch *batch);

void run_ranges(bool may_use_pool, int64_t count, double item_nanoseconds, range_function *body,
                void *data);
/* Takes an aligned piece from the front of scratch memory, whose size is a sum of scratch_sizes. */
size_t scratch_size(int64_t rows, int64_t columns, enum data_type type);
struct operand take_scratch(void **scratch, int64_t rows, int64_t columns, enum data_type type);

/* convert.c */

void convert_matrix(const struct operand *to, const struct operand *from, int64_t rows,
                    int64_t columns, bool may_use_pool);

/* The matrix itself if it has the type, or else a copy in scratch memory that has. */
struct operand widen_matrix(const struct operand *matrix, struct stored_shape shape,
                            enum data_type type, void **scratch, bool may_use_pool);

/* The routines' drivers. They take a call whose scalars are values. */

void run_vector(const struct call *call);
void run_rotation(const struct call *call);
enum status run_product(const struct call *call);
enum status run_mixed_gemv(const struct call *call);
enum status run_elementwise(const struct call *call);

/* qr.c */

size_t qr_scratch_size(const struct call *call);
item_function run_qr;

/* int8.c */

size_t int8_scratch_size(const struct call *call);
/* Returns the exact sums of op(A) op(B), as int32 in scratch memory. */
struct operand multiply_int8(const struct call *item, void *scratch, bool may_use_pool);
/* D = alpha sums + beta C, modulo 2^32. */
void finish_int32(const struct call *item, const struct operand *sums, bool may_use_pool);

/* typed/: each file is compiled once for each precision that it serves. */

/* C = alpha op(A) op(B) + beta C, all in one type. */
struct product {
    int64_t m, n, k;
    int op_a, op_b;
    struct operand a, b, c;
    double complex alpha, beta;
};

/* thin_product.c: A is in f16 or bf16, the others are in f32, and k is not 0. */
void multiply_thin(const struct product *product, bool may_use_pool);

/* At most 2^30 elements of a level-1 call, as CBLAS wants them, and what they add to its result. */
struct vector_piece {
    int length;
    void *x, *y;
    int x_step, y_step;
    double complex value;
    int index;
};

/* What stands between a product's sums and D. */
struct finish {
    const struct call *item;
    const struct product *product; /* c holds the sums */
    bool is_scaled;                /* they include alpha and beta already */
    bool may_use_pool;
};

#define IN_REAL_PRECISIONS(name) name##_s, name##_d
#define IN_ALL_PRECISIONS(name) name##_s, name##_d, name##_c, name##_z
/* The version of a typed function for one of S, D, C and Z. */
#define FOR_TYPE(name, type)           \
    ((type) == CUDA_R_32F   ? name##_s \
     : (type) == CUDA_R_64F ? name##_d \
     : (type) == CUDA_C_32F ? name##_c \
                            : name##_z)
#define FOR_REAL_TYPE(name, type) ((type) == CUDA_R_32F ? name##_s : name##_d)

typedef void piece_function(const struct call *call, struct vector_piece *piece);
typedef void product_function(const struct product *product);
typedef void finish_function(const struct finish *finish);

piece_function IN_ALL_PRECISIONS(run_level1);
item_function IN_ALL_PRECISIONS(run_level2);
item_function IN_ALL_PRECISIONS(run_level3);
item_function IN_ALL_PRECISIONS(run_elementwise);
item_function IN_ALL_PRECISIONS(run_lu);
product_function IN_ALL_PRECISIONS(multiply_with_cblas);
product_function IN_REAL_PRECISIONS(multiply_small);
finish_function IN_REAL_PRECISIONS(finish_product);

/* NULL if the operand has no address. */
void *item_address(const struct operand *operand, int64_t index);
task_access_function list_accesses;

#endif
