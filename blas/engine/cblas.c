/* Keeps heddle's calls from the states in which OpenBLAS hangs, crashes or ends the process:
 * - Its serial build is not thread-safe.
 * - Each call that is under way needs a buffer, which it maps at first use, and tries for ever. So
 *   under a cap on memory the first handle has it map one, and calls take turns with that.
 * - Its destructor stops its threads and unmaps the buffers, whoever is using them. */
#include HEDDLE_CBLAS_HEADER
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "blas/engine/engine.h"
#include "support/memory_caps.h"

enum {
    BUFFER_HEADROOM = 160 << 20, /* a buffer has 128 MiB on x86-64 */
    CALL_HEADROOM = 4 << 20,     /* a call on several threads allocates their plan, or exits */
    WARMING_SIDE = 128,          /* a smaller product may need no buffer */
    EXIT_POLL_MICROSECONDS = 1000,
};

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_capped, is_closed;
static atomic_uint running_calls;
static _Thread_local unsigned own_calls;

/* NOLINTNEXTLINE(readability-redundant-declaration): weak, as other libraries lack it */
__attribute__((weak)) int openblas_get_parallel(void);

static bool takes_turns(void) {
    return is_capped || (openblas_get_parallel != NULL && openblas_get_parallel() == 0);
}

bool is_cblas_item_small(double multiplications) {
    return multiplications <= 32 * 32 * 32 && !takes_turns();
}

static bool map_buffer(void) {
    const int n = WARMING_SIDE;
    float *zeros = calloc(2 * n * n, sizeof *zeros);
    bool has_room = zeros != NULL && has_headroom(BUFFER_HEADROOM);
    if (has_room)
        cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, zeros, n, zeros, n, 0,
                    zeros + n * n, n);
    else
        heddle_report("the limit on memory leaves no room for CBLAS's buffer of 128 MiB");
    free(zeros);
    return has_room;
}

bool prepare_cblas(void) {
    if (memory_cap() == UINT64_MAX || is_capped)
        return true;
    pthread_mutex_lock(&turn);
    is_capped = is_capped || map_buffer();
    pthread_mutex_unlock(&turn);
    return is_capped;
}

static enum status run_in_turn(enum status (*run)(const struct call *), const struct call *call,
                               bool is_short) {
    pthread_mutex_lock(&turn);
    bool has_room = !is_capped || is_short || has_headroom(CALL_HEADROOM);
    enum status status = has_room ? run(call) : STATUS_OUT_OF_MEMORY;
    pthread_mutex_unlock(&turn);
    return status;
}

enum status run_with_cblas(enum status (*run)(const struct call *), const struct call *call,
                           bool is_short) {
    own_calls++;
    running_calls++;
    enum status status = STATUS_DEINITIALIZED;
    if (!is_closed)
        status = takes_turns() ? run_in_turn(run, call, is_short) : run(call);
    running_calls--;
    own_calls--;
    return status;
}

static void forget_other_threads(void) {
    running_calls = own_calls;
}

__attribute__((constructor)) static void guard_against_fork(void) {
    pthread_atfork(NULL, NULL, forget_other_threads);
}

/* It runs before the destructor of CBLAS, on which this library depends. A thread that exits from a
 * signal's handler within a call can't wait: the others may be waiting for it. */
__attribute__((destructor)) static void await_running_calls(void) {
    is_closed = true;
    while (own_calls == 0 && running_calls != 0)
        usleep(EXIT_POLL_MICROSECONDS);
}
