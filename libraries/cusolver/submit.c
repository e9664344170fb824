/* Puts a checked call on its stream, says what memory it touches, and runs its items. */
#include <stdlib.h>
#include <string.h>

#include "libraries/cusolver/item.h"

enum { SHORT_CALL_MULTIPLICATIONS = 1 << 14 };

static struct matrix select_item(const struct matrix *matrix, int64_t index) {
    struct matrix item = *matrix;
    if (matrix->address == NULL || !is_used(matrix))
        return item;
    uint64_t offset = (uint64_t)index * matrix->batch_stride * matrix->element_size;
    item.address = matrix->is_indirect ? ((void **)matrix->address)[index]
                                       : (void *)((uintptr_t)matrix->address + offset);
    return item;
}

/* potrsBatched has one `info` for all of its items. */
static int64_t count_items(const struct solver_call *call, enum matrix_index index) {
    return index == INFO && call->routine == SOLVER_POTRS ? 1 : call->batch_count;
}

static bool note_part(const struct solver_call *call, const struct observed_work *observed,
                      const struct matrix *matrix, enum part part, enum task_access access) {
    if (part == PART_NONE)
        return true;
    struct matrix whole = *matrix;
    if (part == PART_SOME)
        access = TASK_MAY_WRITE;
    if (part == PART_ALL && matrix->step == matrix->rows) {
        whole.rows *= whole.columns;
        whole.columns = 1;
    }
    for (int64_t column = 0; column < whole.columns; column++) {
        struct row_range rows = rows_in_part(call, &whole, part, column);
        uint64_t start = (rows.first + (uint64_t)column * whole.step) * whole.element_size;
        size_t size;
        if (__builtin_mul_overflow(rows.end - rows.first, whole.element_size, &size))
            size = SIZE_MAX / 2;
        if (size != 0 && !heddle_task_note_access(observed, access,
                                                  (void *)((uintptr_t)whole.address + start), size))
            return false;
    }
    return true;
}

static bool note_matrices(const struct solver_call *call, const struct observed_work *observed,
                          enum task_access access) {
    for (enum matrix_index index = A; index < MATRIX_COUNT; index++) {
        const struct matrix *matrix = &call->matrices[index];
        if (matrix->address == NULL || !is_used(matrix))
            continue;
        if (matrix->is_indirect && !heddle_task_note_access(observed, TASK_READS, matrix->address,
                                                            call->batch_count * sizeof(void *)))
            return false;
        for (int64_t item = 0; item < count_items(call, index); item++) {
            struct matrix selected = select_item(matrix, item);
            if (!note_part(call, observed, &selected,
                           access == TASK_READS ? matrix->reads : matrix->writes, access))
                return false;
        }
    }
    return true;
}

static void list_accesses(const void *payload, const struct observed_work *observed) {
    if (note_matrices(payload, observed, TASK_READS))
        note_matrices(payload, observed, TASK_WRITES);
}

struct batch {
    const struct solver_call *call;
    _Atomic enum status status;
};

static void run_items(void *data, uint64_t first, uint64_t count) {
#define AS_FUNCTION(id, function, ...) function,
    static item_function *const functions[] = {SOLVER_ROUTINES(AS_FUNCTION)};
    struct batch *batch = data;
    const struct solver_call *call = batch->call;
    struct item item = {.call = call, .type = call->type};
    for (uint64_t index = first; index < first + count && item.status == STATUS_OK; index++) {
        item.index = (int64_t)index;
        item.info = 0;
        for (enum matrix_index matrix = A; matrix < MATRIX_COUNT; matrix++)
            item.matrices[matrix] = select_item(&call->matrices[matrix], item.index);
        if (call->m > 0 && call->n > 0)
            run_within_bounds(&item, functions[call->routine]);
        if (item.matrices[INFO].address != NULL && item.index < count_items(call, INFO))
            *(int *)item.matrices[INFO].address = item.info;
    }
    for (enum scratch_index index = 0; index < SCRATCH_COUNT; index++)
        free(item.scratch[index]);
    if (item.status != STATUS_OK)
        batch->status = item.status;
}

/* A rough count, for one item. */
static double count_multiplications(const struct solver_call *call) {
    double side = (double)MAX_OF(call->m, call->n);
    return side * side * MAX_OF(side, (double)call->k);
}

/* Iterating towards eigenvalues or singular values takes many times a factorisation's work. */
static double count_work(const struct solver_call *call) {
    return count_multiplications(call) * (call->routine >= SOLVER_SYEV ? 30 : 1);
}

static enum status run_batch(const void *payload) {
    const struct solver_call *call = payload;
    struct batch batch = {.call = call};
    if (call->batch_count > 1 && heddle_blas_is_item_small(count_multiplications(call)))
        heddle_parallel_for(call->batch_count, 300 + 0.2 * count_work(call), run_items, &batch);
    else
        run_items(&batch, 0, call->batch_count);
    return batch.status;
}

static bool is_short(const struct solver_call *call) {
    return count_work(call) * (double)call->batch_count <= SHORT_CALL_MULTIPLICATIONS;
}

static enum status run_call(const void *payload) {
    const struct solver_call *call = payload;
    enum status status = heddle_blas_run(run_batch, call, is_short(call));
    if (status == STATUS_OUT_OF_MEMORY)
        heddle_report("%s: no memory for its workspace", call->name);
    return status;
}

enum library_outcome submit_call(const struct solver_handle *handle,
                                 const struct solver_call *call) {
    if (call->batch_count == 0)
        return LIBRARY_OK;
    struct task task = {.name = call->name,
                        .run = run_call,
                        .list_accesses = list_accesses,
                        .payload = call,
                        .payload_size = sizeof *call,
                        .is_short = is_short(call),
                        .wait = call->eigenvalue_count != NULL || call->residuals != NULL};
    return library_submit(&handle->common, handle->common.stream, &task);
}

struct info_store {
    int *address;
    int value;
};

static void list_info_access(const void *payload, const struct observed_work *observed) {
    const struct info_store *store = payload;
    heddle_task_note_access(observed, TASK_WRITES, store->address, sizeof *store->address);
}

static enum status store_info(const void *payload) {
    const struct info_store *store = payload;
    *store->address = store->value;
    return STATUS_OK;
}

void submit_info(const struct solver_handle *handle, const struct solver_call *call, int value) {
    struct info_store store = {call->matrices[INFO].address, value};
    library_submit(&handle->common, handle->common.stream,
                   &(struct task){.name = call->name,
                                  .run = store_info,
                                  .list_accesses = list_info_access,
                                  .payload = &store,
                                  .payload_size = sizeof store,
                                  .is_short = true});
}
