/* A host program with an LLVM of its own, which loads before or after heddle. So this suite links
 * neither, and opens both with their names visible to all. */
#include <dlfcn.h>
#include <stdlib.h>

#include "tests/common/suite.h"

static void *open_globally(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    ck_assert_msg(library != NULL, "%s", dlerror());
    return library;
}

#define FUNCTION(result, name, ...) ((result(*)(__VA_ARGS__))dlsym(RTLD_DEFAULT, #name))

static void use_host_llvm(void) {
    void *llvm = open_globally(SHARED_LLVM);
    ck_assert_ptr_eq(dlsym(RTLD_DEFAULT, "LLVMContextCreate"), dlsym(llvm, "LLVMContextCreate"));
    /* heddle registers targets with its own LLVM, which this one must not see. */
    ck_assert_ptr_null(FUNCTION(void *, LLVMGetFirstTarget, void)());
    void *context = FUNCTION(void *, LLVMContextCreate, void)();
    void *type = FUNCTION(void *, LLVMIntTypeInContext, void *, unsigned)(context, 24);
    ck_assert_uint_eq(FUNCTION(unsigned, LLVMGetIntTypeWidth, void *)(type), 24);
    FUNCTION(void, LLVMContextDispose, void *)(context);
}

static int run_kernel(void) {
    open_globally(HEDDLE_LIBRARY_DIR "/libcudart.so.13");
    open_globally(TEST_BINARY_DIR "/plugin_per_thread.so");
    return FUNCTION(int, run_plugin, void)();
}

START_TEST(neither_llvm_disturbs_the_other) {
    setenv("HEDDLE_CACHE_MIB", "0", 1);
    if (_i == 0)
        use_host_llvm();
    ck_assert_int_eq(run_kernel(), 10);
    use_host_llvm();
    ck_assert_int_eq(run_kernel(), 20);
}
END_TEST

void add_tests(Suite *suite) {
    add_loop_test(suite, neither_llvm_disturbs_the_other, 2);
}
