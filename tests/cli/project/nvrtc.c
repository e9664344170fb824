/* Compiles a kernel to a cubin with NVRTC, and runs it. With an argument it finds the compiler by
 * dlsym, as bindings for other languages do. */
#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>
#include <stdio.h>

static char cubin[1 << 20];

int main(int argc, char **argv) {
    __typeof__(&nvrtcCompileProgram) compile = nvrtcCompileProgram;
    char name[32];
    snprintf(name, sizeof name, "libnvrtc.so.%d", CUDA_VERSION / 1000);
    if (argc > 1)
        compile = dlsym(dlopen(name, RTLD_NOW), "nvrtcCompileProgram");
    const char *source = "extern \"C\" __global__ void answer(int *out) { *out = 42; }";
    nvrtcProgram program;
    if (nvrtcCreateProgram(&program, source, "answer.cu", 0, NULL, NULL) ||
        compile(program, 1, (const char *[]){"-arch=sm_86"}) || nvrtcGetCUBIN(program, cubin))
        return 1;

    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr out;
    int value;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuModuleLoadData(&module, cubin) || cuModuleGetFunction(&kernel, module, "answer") ||
        cuMemAlloc(&out, sizeof value) ||
        cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&out}, NULL) ||
        cuMemcpyDtoH(&value, out, sizeof value))
        return 2;
    printf("%d\n", value);
    return 0;
}
