/* Three demos on the CUDA driver API, each checked against the CPU.
 * Usage: vector-math [PTX-FILE], by default kernels.ptx in the current folder. */
#include <cuda.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCK_SIZE = 256 };

#define CHECK(call) check(call, #call)

static void check(CUresult result, const char *call) {
    if (result == CUDA_SUCCESS)
        return;
    const char *name = NULL;
    cuGetErrorName(result, &name);
    fprintf(stderr, "[host] %s failed: %s\n", call, name != NULL ? name : "unknown error");
    exit(EXIT_FAILURE);
}

static CUdeviceptr allocate(unsigned count) {
    CUdeviceptr address;
    CHECK(cuMemAlloc(&address, count * sizeof(float)));
    return address;
}

static CUdeviceptr upload(const float *values, unsigned count) {
    CUdeviceptr address = allocate(count);
    CHECK(cuMemcpyHtoD(address, values, count * sizeof(float)));
    return address;
}

static void download(float *values, CUdeviceptr address, unsigned count) {
    CHECK(cuMemcpyDtoH(values, address, count * sizeof(float)));
}

static void launch(CUmodule module, const char *name, unsigned count, void **arguments) {
    CUfunction kernel;
    CHECK(cuModuleGetFunction(&kernel, module, name));
    unsigned blocks = (count + BLOCK_SIZE - 1) / BLOCK_SIZE;
    CHECK(cuLaunchKernel(kernel, blocks, 1, 1, BLOCK_SIZE, 1, 1, 0, NULL, arguments, NULL));
}

static float sum(const float *values, unsigned count) {
    float total = 0;
    for (unsigned i = 0; i < count; i++)
        total += values[i];
    return total;
}

static bool report(const char *demo, unsigned count, bool passed) {
    printf("[host] %s (%u elements): %s\n\n", demo, count, passed ? "PASSED" : "FAILED");
    return passed;
}

static bool saxpy(CUmodule module) {
    puts("--- Demo 1: SAXPY (y = 2.0 * x + y) ---");
    enum { N = 1024 };
    float x[N], y[N], result[N], a = 2;
    unsigned n = N;
    for (unsigned i = 0; i < n; i++) {
        x[i] = (float)i;
        y[i] = (float)(2 * i);
    }

    CUdeviceptr device_x = upload(x, n), device_y = upload(y, n);
    launch(module, "saxpy", n, (void *[]){&device_x, &device_y, &a, &n});
    download(result, device_y, n);
    CHECK(cuMemFree(device_x));
    CHECK(cuMemFree(device_y));

    bool passed = true;
    for (unsigned i = 0; i < n; i++)
        passed &= result[i] == a * x[i] + y[i]; /* small whole numbers, so nothing is rounded */
    return report("SAXPY", n, passed);
}

static bool dot_product(CUmodule module) {
    puts("--- Demo 2: Dot Product (GPU multiply, CPU reduce) ---");
    enum { N = 1024 };
    float x[N], y[N], products[N], cpu_dot = 0;
    unsigned n = N;
    for (unsigned i = 0; i < n; i++) {
        x[i] = (float)(i % 10);
        y[i] = (float)((i + 3) % 7);
        cpu_dot += x[i] * y[i];
    }

    CUdeviceptr device_x = upload(x, n), device_y = upload(y, n), device_products = allocate(n);
    launch(module, "elementwise_mul", n, (void *[]){&device_x, &device_y, &device_products, &n});
    download(products, device_products, n);
    CHECK(cuMemFree(device_x));
    CHECK(cuMemFree(device_y));
    CHECK(cuMemFree(device_products));

    float gpu_dot = sum(products, n);
    printf("[host] dot(x,y) GPU = %.2f, CPU = %.2f\n", gpu_dot, cpu_dot);
    return report("Dot Product", n, gpu_dot == cpu_dot);
}

/* The largest difference from softmax in double precision; NaN if any result is. */
static double softmax_error(const float *input, const float *result, unsigned count) {
    double total = 0, largest = 0;
    for (unsigned i = 0; i < count; i++)
        total += exp((double)input[i]);
    for (unsigned i = 0; i < count; i++) {
        double error = fabs(result[i] - exp((double)input[i]) / total);
        if (error > largest || isnan(error))
            largest = error;
    }
    return largest;
}

static bool softmax(CUmodule module) {
    puts("--- Demo 3: Softmax (GPU-CPU cooperative) ---");
    enum { N = 256 };
    float input[N], result[N], max = -INFINITY;
    unsigned n = N;
    for (unsigned i = 0; i < n; i++) {
        input[i] = ((float)i - 128) * 0.1f;
        max = fmaxf(max, input[i]);
    }

    CUdeviceptr device_input = upload(input, n), device_result = allocate(n);
    launch(module, "softmax_exp", n, (void *[]){&device_input, &device_result, &max, &n});
    download(result, device_result, n);
    float total = sum(result, n);
    launch(module, "softmax_normalize", n, (void *[]){&device_result, &total, &n});
    download(result, device_result, n);
    CHECK(cuMemFree(device_input));
    CHECK(cuMemFree(device_result));

    total = sum(result, n);
    double error = softmax_error(input, result, n);
    printf("[host] softmax sum = %.6f (expected 1.0)\n", total);
    printf("[host] max |GPU - CPU| = %.6f\n", error);
    return report("Softmax", n, fabsf(total - 1) < 1e-5f && error < 1e-6);
}

int main(int argc, char **argv) {
    puts("=== Vector Math Example ===\n");

    CUdevice device;
    CUcontext context;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    puts("[host] CUDA device initialized.");

    CUmodule module;
    CHECK(cuModuleLoad(&module, argc > 1 ? argv[1] : "kernels.ptx"));
    puts("[host] PTX module loaded.\n");

    bool passed = saxpy(module);
    passed &= dot_product(module);
    passed &= softmax(module);

    CHECK(cuModuleUnload(module));
    CHECK(cuDevicePrimaryCtxRelease(device));
    puts(passed ? "=== All demos complete! ===" : "=== Some demos failed. ===");
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
