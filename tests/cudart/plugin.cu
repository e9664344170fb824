/* A shared library with a kernel and a variable. It is built several ways, each with its own STEP.
 */
static __device__ int sum;

static __global__ void advance() {
    sum += STEP;
}

/* Returns the running sum, or minus the error. */
extern "C" int run_plugin() {
    int result = 0;
    advance<<<1, 1>>>();
    cudaError_t error = cudaGetLastError();
    if (error == cudaSuccess)
        error = cudaMemcpyFromSymbol(&result, sum, sizeof result);
    return error == cudaSuccess ? result : -error;
}
