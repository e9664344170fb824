/* What the random kernels have found, each cut down to its cause. */
#include <sys/mman.h>

#include "tests/common/driver.h"

static char *reserve(size_t size) {
    char *start = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        ck_abort_msg("cannot map %zu bytes", size);
    return start;
}

/* The next page to be mapped lies 8 GB from the one after it. */
static void leave_one_distant_page(void) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = (size_t)8 << 30;
    char *large = reserve(size);
    while ((uintptr_t)reserve(page) > (uintptr_t)large)
        continue;
    munmap(large + size - page, page);
}

/* Code reaches its constants by 32-bit offsets, however large the process's allocations are. */
START_TEST(code_lies_near_its_constants) {
    start_driver();
    CUfunction kernel =
        find_kernel(load_ptx(".version 8.0\n.target sm_86\n.address_size 64\n"
                             ".entry kernel(.param .u64 output) { .reg .b32 t; .reg .b64 d;"
                             "ld.param.u64 d, [output]; mov.u32 t, %tid.x; mad.wide.u32 d, t, 4, d;"
                             "mul.lo.u32 t, t, t; st.global.u32 [d], t; }"),
                    "kernel");
    uint32_t *squares = buffer_before_guard(NULL, 32 * sizeof *squares);
    LAUNCH(kernel, LINEAR_SHAPE(1, 1), &squares);
    leave_one_distant_page();
    LAUNCH(kernel, LINEAR_SHAPE(1, 32), &squares);
    for (uint32_t i = 0; i < 32; i++)
        ck_assert_uint_eq(squares[i], i * i);
}
END_TEST

void add_tests(Suite *suite) {
    ADD_TEST(suite, code_lies_near_its_constants);
}
