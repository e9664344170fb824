#include "tests/execution/topics.h"

#include "tests/common/suite.h"

void add_tests(Suite *suite) {
    add_barrier_tests(suite);
    add_warp_tests(suite);
    add_call_tests(suite);
    add_progress_tests(suite);
    add_system_call_tests(suite);
}
