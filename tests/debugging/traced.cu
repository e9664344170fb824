// The program whose timeline timeline.py reads. Its argument says how it ends or what it adds.
#include <cuda.h>
#include <cudaProfiler.h>
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern "C" int cublasCreate_v2(void **handle);
extern "C" int cublasDestroy_v2(void *handle);
extern "C" int cublasSscal_v2(void *handle, int count, const float *alpha, float *x, int step);

template <int VALUE> __global__ void fill(float *out) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = VALUE;
}

static void cross_domains() {
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t event = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    event.message.registered = nvtxDomainRegisterStringA(domain, "registered");
    nvtxRangePushA("crossed");
    nvtxDomainRangePushEx(domain, &event);
    nvtxRangePop();
    nvtxDomainRangePop(domain);
}

static int run_everything(float *data) {
    float host[64] = {0}, two = 2;
    cudaStream_t stream;
    void *blas;
    cudaStreamCreate(&stream);
    cublasCreate_v2(&blas);
    nvtxRangeId_t range = nvtxRangeStartW(L"wide \u00e9\u4e16\U0001f600");
    nvtxRangePushA("a \"quoted\\\" name\n\xff\xed\xa0\x80 \xc3\xa9");
    cudaMemcpy(data, host, sizeof host, cudaMemcpyHostToDevice);
    for (int i = 0; i < 3; i++)
        fill<1><<<2, 32, 0, stream>>>(data);
    cudaLaunchHostFunc(stream, [](void *) {}, nullptr);
    cublasSscal_v2(blas, 64, &two, data, 1);
    cuMemcpyDtoH(host, (CUdeviceptr)data, sizeof host);
    nvtxRangePop();
    nvtxRangeEnd(range);
    nvtxRangeEnd(range);
    nvtxMarkA("mark");
    cross_domains();
    cublasDestroy_v2(blas);
    return host[63] != 2 || nvtxRangePop() >= 0;
}

static void run_bounded(float *data) {
    fill<1><<<1, 32>>>(data);
    cudaProfilerStart();
    fill<2><<<1, 32>>>(data);
    cudaProfilerStop();
    fill<1><<<1, 32>>>(data);
    nvtxMarkA("unseen");
    cuProfilerStart();
    fill<2><<<1, 32>>>(data);
    cuProfilerStop();
    cudaDeviceSynchronize();
}

int main(int, char **words) {
    if (strcmp(words[1], "fork") == 0) {
        nvtxMarkA("before the fork");
        if (fork() != 0)
            return wait(nullptr) < 0;
    }
    float *data;
    cudaMalloc(&data, 64 * sizeof(float));
    if (strcmp(words[1], "everything") == 0)
        return run_everything(data);
    if (strcmp(words[1], "bounded") == 0)
        run_bounded(data);
    if (strcmp(words[1], "die") == 0)
        _exit(0);
}
