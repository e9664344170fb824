/* Puts a checked call on its stream, and hands it to its family's driver when its turn comes. */
#include "blas/engine/engine.h"

/* In multiplications: a call below this takes a few microseconds. */
enum { SHORT_MEMORY_BOUND_CALL = 1 << 16, SHORT_COMPUTE_BOUND_CALL = 1 << 18 };

void heddle_blas_begin(struct call *call, const char *name, enum routine routine) {
    static const struct call defaults = {.m = 1,
                                         .n = 1,
                                         .batch_count = 1,
                                         .compute = NO_TYPE,
                                         .algorithm = -1,
                                         .execution_type = NO_TYPE,
                                         .alpha_value = 1};
    *call = defaults;
    call->name = name;
    call->routine = routine;
}

/* The elements past the end of a compact vector that OpenBLAS may read. */
enum { READ_AHEAD = 4 };

static bool has_unread_scalars(const struct call *call) {
    return is_unread(&call->alpha) || is_unread(&call->beta);
}

/* Copies the scalars into the call: those in host memory, and when it runs, the others too. */
static void read_scalars(struct call *call, bool is_running) {
    struct operand *scalars[] = {&call->alpha, &call->beta};
    double complex *values[] = {&call->alpha_value, &call->beta_value};
    for (size_t index = 0; index < COUNT_OF(scalars); index++) {
        struct operand *scalar = scalars[index];
        if (!is_unread(scalar) || !(is_running || scalar->is_on_host))
            continue;
        if (call->routine == ROUTINE_ROTM)
            heddle_blas_convert(call->rotation, CUDA_R_64F, scalar->address, scalar->type,
                                ROTM_VALUE_COUNT);
        else
            *values[index] = heddle_blas_load_element(scalar->address, scalar->type);
        scalar->address = NULL;
        scalar->is_given = false;
    }
}

static bool is_empty(const struct call *call) {
    if ((routine_info(call->routine)->traits & TRAIT_FORWARD) && call->x.step <= 0)
        return true;
    return call->m == 0 || call->n <= 0 || call->batch_count == 0 ||
           ((call->routine == ROUTINE_GETRS || call->routine == ROUTINE_GELS) && call->k == 0);
}

static bool is_null(const struct operand *scalar) {
    return scalar->is_given && scalar->address == NULL;
}

/* A rough count, for one item. */
static double count_multiplications(const struct call *call) {
    double m = (double)call->m, n = (double)call->n, k = (double)MAX_OF(call->k, 1);
    double side = MAX_OF(m, n);
    switch (routine_info(call->routine)->family) {
    case FAMILY_VECTOR:
    case FAMILY_ROTATION:
        return n;
    case FAMILY_PRODUCT:
        return m * n * k;
    case FAMILY_LEVEL2:
    case FAMILY_ELEMENTWISE:
        return routine_info(call->routine)->a_rows == ROWS_M ? m * n : side * n;
    default:
        return side * side * MAX_OF(side, k);
    }
}

static bool is_short(const struct call *call) {
    double work = count_multiplications(call) * (double)call->batch_count;
    return work <=
           (call->routine == ROUTINE_GEMM ? SHORT_COMPUTE_BOUND_CALL : SHORT_MEMORY_BOUND_CALL);
}

static enum status run_typed(const struct call *call, item_function *run, size_t scratch) {
    double multiplications = count_multiplications(call);
    bool calls_cblas = call->routine != ROUTINE_GETRF;
    return run_batch(
        &(struct batch){.call = call,
                        .run = run,
                        .scratch_size = scratch,
                        .item_nanoseconds = 100 + 0.3 * multiplications,
                        .is_parallel = !calls_cblas || heddle_blas_is_item_small(multiplications)});
}

static enum status run_family(const void *payload) {
    const struct call *call = payload;
    switch (routine_info(call->routine)->family) {
    case FAMILY_VECTOR:
        run_vector(call);
        return STATUS_OK;
    case FAMILY_ROTATION:
        run_rotation(call);
        return STATUS_OK;
    case FAMILY_PRODUCT:
        return run_product(call);
    case FAMILY_ELEMENTWISE:
        return run_elementwise(call);
    case FAMILY_LEVEL2:
        if (is_half(call->a.type))
            return run_mixed_gemv(call);
        return run_typed(call, FOR_TYPE(run_level2, call->a.type),
                         needs_compact_vectors(call)
                             ? scratch_size(call->m + call->n + READ_AHEAD, 2, call->a.type)
                             : 0);
    case FAMILY_LEVEL3:
        return run_typed(call, FOR_TYPE(run_level3, call->a.type), 0);
    case FAMILY_QR:
        return run_typed(call, run_qr, qr_scratch_size(call));
    default:
        return run_typed(call, FOR_TYPE(run_lu, call->a.type), 0);
    }
}

static enum status run_call(const void *payload) {
    const struct call *call = payload;
    if (has_unread_scalars(call)) {
        RETURN_IF_FAILED(check_scalars(call));
        struct call copy = *call;
        read_scalars(&copy, true);
        return run_call(&copy);
    }
    enum status status = check_operands(call);
    if (status == STATUS_OK)
        status = heddle_blas_run(run_family, call, is_short(call));
    if (status == STATUS_OUT_OF_MEMORY)
        heddle_report("%s: no memory for its intermediate results", call->name);
    return status;
}

cublasStatus_t heddle_blas_submit(struct call *call, const struct blas_handle *handle,
                                  struct stream *stream, bool has_host_results) {
    if (is_null(&call->alpha) || is_null(&call->beta))
        return CUBLAS_STATUS_INVALID_VALUE;
    read_scalars(call, false);
    if (is_empty(call)) {
        if (routine_info(call->routine)->family != FAMILY_VECTOR || !call->result.is_given)
            return CUBLAS_STATUS_SUCCESS;
        call->n = 0; /* the result is 0 */
    } else if (lacks_operand(call)) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    if (has_host_results && routine_info(call->routine)->family == FAMILY_ROTATION) {
        run_rotation(call); /* it touches no device memory */
        return CUBLAS_STATUS_SUCCESS;
    }

    struct task task = {.name = call->name,
                        .run = run_call,
                        .list_accesses = list_accesses,
                        .payload = call,
                        .payload_size = sizeof *call,
                        .checks_operands = true,
                        .is_short = is_short(call),
                        .wait = has_host_results};
    return blas_status(library_submit(&handle->common, stream, &task));
}
