/* The real gdb, on a kernel that `heddle launch` runs, and the map that perf reads. */
#include <stdlib.h>

#include "tests/common/process.h"
#include "tests/debugging/lines.h"

static void write_job(const char *module) {
    enter_scratch_folder();
    write_text(
        "job.yaml",
        format_text("version: 1\nmodule: " TEST_BINARY_DIR "/%s\n"
                    "buffers: {out: {type: s32, count: 256}}\n"
                    "launches: [{kernel: _Z7mangledPi, grid: 4, block: [8, 8], args: [out]}]\n",
                    module));
}

static const char *const modules[] = {"debug.ptx", "lines.ptx"};

START_TEST(gdb_stops_on_a_chosen_thread) {
    write_job(modules[_i]);
    write_text("commands",
               format_text("set breakpoint pending on\n"
                           "break %s if blockIdx.x == 2 && threadIdx.x == 5 && threadIdx.y == 3\n"
                           "run\nprint threadIdx\nprint blockIdx\nprint blockDim\nbacktrace 2\n"
                           "tbreak %s if blockIdx.x == 2 && threadIdx.x == 1 && threadIdx.y == 7\n"
                           "continue\necho stepping\\n\nnext\nprint threadIdx\ncontinue\n",
                           place_of("in callee"), place_of("after barrier")));
    char *output = COMMAND_OUTPUT("gdb", "-nx", "-batch", "-x", "commands", "--args",
                                  HEDDLE_COMMAND, "launch", "job.yaml");
    ASSERT_CONTAINS(
        output,
        "$1 = {x = 5, y = 3, z = 0}\n$2 = {x = 2, y = 0, z = 0}\n$3 = {x = 8, y = 8, z = 1}\n");
    const char *callee = strstr(output, "#0  triple"), *caller = strstr(output, " in mangled");
    ck_assert_msg(callee != NULL && caller != NULL, "%s", output);
    ASSERT_CONTAINS(callee, place_of("in callee"));
    ASSERT_CONTAINS(caller, place_of("call"));
    ASSERT_CONTAINS(strstr(output, "stepping"), "// last line\n$4 = {x = 1, y = 7, z = 0}");
    ASSERT_CONTAINS(output, "exited normally");
}
END_TEST

START_TEST(perf_gets_the_kernels_name) {
    write_job("lines.ptx");
    setenv("HEDDLE_PERF_MAP", "1", 1);
    char *map = COMMAND_OUTPUT(
        "sh", "-c", "\"$0\" launch job.yaml & wait $!; cat /tmp/perf-$!.map; rm /tmp/perf-$!.map",
        HEDDLE_COMMAND);
    ASSERT_CONTAINS(map, " _Z7mangledPi");
}
END_TEST

void add_tests(Suite *suite) {
    ADD_TABLE_TEST(suite, gdb_stops_on_a_chosen_thread, modules);
    ADD_TEST(suite, perf_gets_the_kernels_name);
}
