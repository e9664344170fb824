#include "tests/cudart/calls.h"

char add_stub, await_stub, table_shadow;

static const char module[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                             ".global .align 4 .u32 table[4] = {1, 2, 3, 4};\n"
                             ".visible .entry add(.param .u64 values, .param .u32 amount) {\n"
                             "  .reg .b32 %r<3>;\n"
                             "  .reg .b64 %rd;\n"
                             "  ld.param.u64 %rd, [values];\n"
                             "  ld.param.u32 %r0, [amount];\n"
                             "  mov.u32 %r1, %tid.x;\n"
                             "  mad.wide.u32 %rd, %r1, 4, %rd;\n"
                             "  atom.add.u32 %r2, [%rd], %r0;\n"
                             "  ret;\n"
                             "}\n"
                             ".visible .entry await(.param .u64 flag) {\n"
                             "  .reg .pred %p;\n"
                             "  .reg .b32 %r;\n"
                             "  .reg .b64 %rd;\n"
                             "  ld.param.u64 %rd, [flag];\n"
                             "again:\n"
                             "  ld.volatile.u32 %r, [%rd];\n"
                             "  setp.eq.u32 %p, %r, 0;\n"
                             "  @%p bra again;\n"
                             "  ret;\n"
                             "}\n";

static void register_function(void **handle, const char *stub, const char *name) {
    __cudaRegisterFunction(handle, stub, (char *)name, name, -1, NULL, NULL, NULL, NULL, NULL);
}

void **register_kernel(const void *image, const char *stub, const char *name) {
    void **handle = __cudaRegisterFatBinary((void *)image);
    register_function(handle, stub, name);
    return handle;
}

void **register_test_module(void) {
    /* A copy, since a fat binary within the program itself is never unloaded. */
    void **handle = register_kernel(format_text("%s", module), &add_stub, "add");
    register_function(handle, &await_stub, "await");
    __cudaRegisterVar(handle, &table_shadow, "table", "table", 0, 4 * sizeof(int), 0, 0);
    __cudaRegisterFatBinaryEnd(handle);
    return handle;
}

cudaError_t launch_add(int *values, int amount, dim3 grid, dim3 block, cudaStream_t stream) {
    return cudaLaunchKernel(&add_stub, grid, block, (void *[]){&values, &amount}, 0, stream);
}

int *managed_ints(size_t count) {
    void *memory;
    ASSERT_OK(cudaMallocManaged(&memory, count * sizeof(int), cudaMemAttachGlobal));
    return memset(memory, 0, count * sizeof(int));
}
