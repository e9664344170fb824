/* The tests on the kernels of kernels.cu, which run once for each way of building it. */
#ifndef HEDDLE_TESTS_EXECUTION_TOPICS_H
#define HEDDLE_TESTS_EXECUTION_TOPICS_H

#include <check.h>

void add_barrier_tests(Suite *suite);
void add_warp_tests(Suite *suite);
void add_call_tests(Suite *suite);
void add_progress_tests(Suite *suite);
void add_system_call_tests(Suite *suite);

#endif
