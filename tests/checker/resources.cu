// Faults in the use of textures, surfaces, graphs, mappings and another process's memory.
#include <cuda.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "planted.cuh"

constexpr int N = 64, SIDE = 8;

__global__ void fill(int *to) {
    to[threadIdx.x] = threadIdx.x + 1; // BUG fill
}

__global__ void add(const int *from, int *to) {
    to[threadIdx.x] += from[threadIdx.x]; // BUG add
}

// Textures and surfaces

static cudaTextureObject_t new_texture(cudaResourceDesc resource, cudaTextureDesc sampling = {}) {
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    return texture;
}

static cudaTextureObject_t new_texture(int *words) {
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {words, cudaCreateChannelDesc<int>(), N * sizeof(int)};
    return new_texture(resource);
}

// Past the texture's end a fetch gives zero, and reads nothing.
__global__ void fetch_words(cudaTextureObject_t texture, int *to) {
    to[threadIdx.x] = tex1Dfetch<int>(texture, 2 * threadIdx.x); // BUG fetch
}

enum Loss { KEPT, FREED, DESTROYED, UNWRITTEN, OTHER_STREAM };

template <Loss loss> void fetch_lost(int *data, bool fixed) {
    auto has = [&](Loss kind) { return !fixed && loss == kind; };
    int *words = nullptr;
    cudaStream_t apart;
    CHECK(cudaMalloc(&words, N * sizeof(int)));
    CHECK(cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking));
    cudaTextureObject_t texture = new_texture(words);
    fill<<<1, N - (has(UNWRITTEN) ? 2 : 1), 0, has(OTHER_STREAM) ? apart : 0>>>(words);
    if (has(FREED))
        CHECK(cudaFree(words));
    if (has(DESTROYED))
        CHECK(cudaDestroyTextureObject(texture));
    fetch_words<<<1, N>>>(texture, data);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaDestroyTextureObject(texture));
    CHECK(cudaStreamDestroy(apart));
    if (!has(FREED))
        CHECK(cudaFree(words));
}

__global__ void update_in_place(cudaTextureObject_t texture, int *data, bool fixed) {
    data[threadIdx.x] = tex1Dfetch<int>(texture, threadIdx.x) + 1;
    __syncthreads();
    if (!fixed)
        data[N + threadIdx.x] = tex1Dfetch<int>(texture, N - 1 - threadIdx.x); // BUG texture-stale
}

static void fetch_own_writes(int *data, bool fixed) {
    cudaTextureObject_t texture = new_texture(data);
    update_in_place<<<1, N>>>(texture, data, fixed);
    CHECK(cudaDestroyTextureObject(texture));
}

// Only the first thread's point moves, so the others give their neighbours no weight.
__global__ void sample(cudaTextureObject_t texture, float y, float level, int *to) {
    float x = (threadIdx.x + 0.5f) / SIDE;
    bool moves = threadIdx.x == 0;
    to[threadIdx.x] = tex2DLod<float>(texture, x, moves ? y : 0, moves ? level : 0); // BUG sample
}

// The last row of the first level is unwritten, and all of the second.
template <int quarter_rows, int quarter_levels> void sample_unwritten(int *data, bool fixed) {
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc resource = {cudaResourceTypeMipmappedArray};
    cudaArray_t first;
    CHECK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, {SIDE, SIDE, 0}, 2));
    CHECK(cudaGetMipmappedArrayLevel(&first, resource.res.mipmap.mipmap, 0));
    size_t row = SIDE * sizeof(float);
    CHECK(cudaMemcpy2DToArray(first, 0, 0, data, row, row, SIDE - 1, cudaMemcpyDeviceToDevice));
    cudaTextureDesc sampling = {{cudaAddressModeWrap, cudaAddressModeBorder}};
    sampling.filterMode = sampling.mipmapFilterMode = cudaFilterModeLinear;
    sampling.normalizedCoords = true;
    sampling.maxMipmapLevelClamp = 1;
    cudaTextureObject_t texture = new_texture(resource, sampling);
    float y = (SIDE - 1.5f + (fixed ? 0 : quarter_rows / 4.f)) / SIDE;
    sample<<<1, N>>>(texture, y, fixed ? 0 : quarter_levels / 4.f, data);
    CHECK(cudaDestroyTextureObject(texture));
    CHECK(cudaFreeMipmappedArray(resource.res.mipmap.mipmap));
}

enum Stroke { CLEAN, SAME_ROW, READ_BACK, HALF_PAINTED, ARRAY_FREED };

// The lanes past the row's end are dropped.
__global__ void paint(cudaSurfaceObject_t surface, Stroke stroke) {
    int x = threadIdx.x * sizeof(int), y = stroke == SAME_ROW ? 0 : blockIdx.x;
    surf2Dwrite(int(blockIdx.x + 1), surface, x, y, cudaBoundaryModeZero); // BUG paint
    if (stroke == READ_BACK &&
        surf2Dread<int>(surface, x, y, cudaBoundaryModeZero) < 0) // BUG surface-stale
        __trap();
}

__global__ void read_surface(cudaSurfaceObject_t surface, int *to) {
    to[threadIdx.x] = 3 * surf2Dread<int>(surface, 0, threadIdx.x); // BUG surface-unwritten
}

template <Stroke bad> void paint_badly(int *data, bool fixed) {
    Stroke stroke = fixed ? CLEAN : bad;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaArray_t &array = resource.res.array.array;
    cudaSurfaceObject_t surface;
    CHECK(cudaMallocArray(&array, &format, SIDE, 2, cudaArraySurfaceLoadStore));
    CHECK(cudaCreateSurfaceObject(&surface, &resource));
    if (stroke == ARRAY_FREED)
        CHECK(cudaFreeArray(array));
    paint<<<stroke == HALF_PAINTED ? 1 : 2, N>>>(surface, stroke);
    read_surface<<<1, stroke == SAME_ROW ? 1 : 2>>>(surface, data);
    CHECK(cudaDestroySurfaceObject(surface));
    CHECK(cudaFreeArray(array));
}

// Graphs

struct Graph {
    cudaGraph_t graph;
    using Nodes = std::initializer_list<cudaGraphNode_t>;

    Graph() {
        CHECK(cudaGraphCreate(&graph, 0));
    }

    cudaGraphNode_t kernel(Nodes after, void *function, int *first, int *second = nullptr) {
        void *arguments[] = {&first, &second};
        cudaKernelNodeParams launch = {function, 1, N, 0, arguments};
        cudaGraphNode_t node;
        CHECK(cudaGraphAddKernelNode(&node, graph, after.begin(), after.size(), &launch));
        return node;
    }

    cudaGraphNode_t allocate(int **words) {
        cudaMemAllocNodeParams allocation = {};
        allocation.poolProps.allocType = cudaMemAllocationTypePinned;
        allocation.poolProps.location.type = cudaMemLocationTypeDevice;
        allocation.bytesize = N * sizeof(int);
        cudaGraphNode_t node;
        CHECK(cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &allocation));
        *words = static_cast<int *>(allocation.dptr);
        return node;
    }

    cudaGraphNode_t free(cudaGraphNode_t after, int *words) {
        cudaGraphNode_t node;
        CHECK(cudaGraphAddMemFreeNode(&node, graph, &after, 1, words));
        return node;
    }

    cudaGraphExec_t instantiate() {
        cudaGraphExec_t executable;
        CHECK(cudaGraphInstantiate(&executable, graph));
        CHECK(cudaGraphDestroy(graph));
        return executable;
    }

    void run_twice() {
        cudaGraphExec_t executable = instantiate();
        for (int i = 0; i < 2; i++)
            CHECK(cudaGraphLaunch(executable, 0));
        CHECK(cudaGraphExecDestroy(executable));
    }
};

// The reader waits for the start of the writer's chain, which is not enough.
static void miss_edge(int *data, bool fixed) {
    Graph g;
    cudaGraphNode_t first = g.kernel({}, (void *)fill, data);
    cudaGraphNode_t second = g.kernel({first}, (void *)fill, data + N);
    g.kernel({second}, (void *)add, data, data + 2 * N);
    g.kernel({fixed ? second : first}, (void *)add, data + N, data + 3 * N);
    g.run_twice();
}

static void capture_early_kernel(int *data, bool fixed) {
    cudaStream_t main, side;
    cudaEvent_t event;
    cudaGraphExec_t executable;
    cudaGraph_t graph;
    CHECK(cudaStreamCreate(&main));
    CHECK(cudaStreamCreate(&side));
    CHECK(cudaEventCreate(&event));
    auto follow = [&](cudaStream_t waiter, cudaStream_t other) {
        CHECK(cudaEventRecord(event, other));
        CHECK(cudaStreamWaitEvent(waiter, event));
    };
    CHECK(cudaStreamBeginCapture(main, cudaStreamCaptureModeGlobal));
    follow(side, main);
    CHECK(cudaMemsetAsync(data, 0, N * sizeof(int), side));
    if (fixed)
        follow(main, side);
    add<<<1, N, 0, main>>>(data, data + N);
    follow(main, side);
    CHECK(cudaStreamEndCapture(main, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphLaunch(executable, main));
    CHECK(cudaGraphLaunch(executable, side));
    CHECK(cudaGraphExecDestroy(executable));
    CHECK(cudaGraphDestroy(graph));
}

enum Lifetime { WHOLE, AFTER_FREE_NODE, AFTER_LAUNCH, BEFORE_LAUNCH, BESIDE_FREE };

template <Lifetime bad> void use_graph_memory(int *data, bool fixed) {
    Lifetime lifetime = fixed ? WHOLE : bad;
    Graph g;
    int *words = nullptr;
    cudaGraphNode_t allocation = g.allocate(&words);
    cudaGraphNode_t filling = g.kernel({allocation}, (void *)fill, words);
    if (lifetime == AFTER_FREE_NODE) {
        g.kernel({g.free(filling, words)}, (void *)add, words, data);
    } else {
        cudaGraphNode_t adding = g.kernel({filling}, (void *)add, words, data);
        g.free(lifetime == BESIDE_FREE ? filling : adding, words);
    }
    if (lifetime == BEFORE_LAUNCH)
        add<<<1, N>>>(words, data);
    cudaGraphExec_t executable = g.instantiate();
    for (int i = 0; i < (fixed ? 2 : 1); i++)
        CHECK(cudaGraphLaunch(executable, 0));
    if (lifetime == AFTER_LAUNCH)
        add<<<1, N>>>(words, data);
    CHECK(cudaGraphExecDestroy(executable));
}

// Each launch allocates anew, so what was written after the last is gone.
static void keep_graph_memory(int *data, bool fixed) {
    Graph g;
    int *words = nullptr;
    g.allocate(&words);
    cudaGraphExec_t executable = g.instantiate();
    for (int i = 0; i < 2; i++) {
        CHECK(cudaGraphLaunch(executable, 0));
        if (fixed || i == 0)
            fill<<<1, N>>>(words);
        add<<<1, N>>>(words, data);
        CHECK(i == 0 ? cudaFree(words) : cudaFreeAsync(words, 0));
    }
    CHECK(cudaGraphExecDestroy(executable));
}

// Mappings

#define DRIVER(call) CHECK(cudaError_t(call))

enum Mapping { USABLE, PAST_END, UNMAPPED, READ_ONLY, NO_ACCESS, UNFILLED };

// The words lie across two mappings. The first one's memory then moves to the third place.
template <Mapping bad> void use_mappings(int *data, bool fixed) {
    Mapping mapping = fixed ? USABLE : bad;
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED};
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    size_t size;
    CUdeviceptr start;
    CUmemGenericAllocationHandle handles[2];
    DRIVER(cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    DRIVER(cuMemAddressReserve(&start, 3 * size, 0, 0, 0));
    for (int i = 0; i < 2; i++) {
        DRIVER(cuMemCreate(&handles[i], size, &properties, 0));
        DRIVER(cuMemMap(start + i * size, size, 0, handles[i], 0));
    }
    if (mapping == READ_ONLY)
        access.flags = CU_MEM_ACCESS_FLAGS_PROT_READ;
    DRIVER(cuMemSetAccess(start, mapping == NO_ACCESS ? size : 2 * size, &access, 1));
    int *words = reinterpret_cast<int *>(start + (mapping == PAST_END ? 2 : 1) * size) - N / 2;
    fill<<<1, N - (mapping == UNFILLED)>>>(words);
    add<<<1, N>>>(words, data);
    CHECK(cudaMemcpy(data, words, N * sizeof(int), cudaMemcpyDeviceToDevice));
    CHECK(cudaDeviceSynchronize());
    DRIVER(cuMemUnmap(start, size));
    DRIVER(cuMemMap(start + 2 * size, size, 0, handles[0], 0));
    DRIVER(cuMemSetAccess(start + 2 * size, size, &access, 1));
    add<<<1, N / 2>>>(words + (mapping == UNMAPPED ? 0 : 2 * size / sizeof(int)), data);
    CHECK(cudaDeviceSynchronize());
    DRIVER(cuMemUnmap(start + size, 2 * size));
    for (CUmemGenericAllocationHandle handle : handles)
        DRIVER(cuMemRelease(handle));
    DRIVER(cuMemAddressFree(start, 3 * size));
}

// Another process

// The owner's memory is written only by its guest, whose status becomes the owner's.
static void share_with(const char *guest, int *data) {
    int *words = nullptr, ends[2], status;
    cudaIpcMemHandle_t handle;
    CHECK(cudaMalloc(&words, N * sizeof(int)));
    CHECK(cudaIpcGetMemHandle(&handle, words));
    const char *arguments[] = {"/proc/self/exe", "guest", guest, nullptr};
    pid_t process;
    if (pipe(ends) != 0 || write(ends[1], &handle, sizeof handle) != sizeof handle ||
        dup2(ends[0], STDIN_FILENO) < 0 ||
        posix_spawn(&process, arguments[0], nullptr, nullptr, (char **)arguments, environ) != 0 ||
        waitpid(process, &status, 0) != process || !WIFEXITED(status))
        std::abort();
    add<<<1, N>>>(words, data);
    CHECK(cudaFree(words));
    if (status != 0) {
        CHECK(cudaFree(data));
        std::exit(WEXITSTATUS(status));
    }
}

static int visit(const char *manner) {
    cudaIpcMemHandle_t handle;
    void *memory = nullptr;
    if (read(STDIN_FILENO, &handle, sizeof handle) != sizeof handle)
        std::abort();
    CHECK(cudaIpcOpenMemHandle(&memory, handle, cudaIpcMemLazyEnablePeerAccess));
    int *words = static_cast<int *>(memory);
    fill<<<1, N>>>(words + (std::strcmp(manner, "overrun") == 0));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaIpcCloseMemHandle(memory));
    if (std::strcmp(manner, "late") == 0)
        fill<<<1, N>>>(words);
    CHECK(cudaDeviceSynchronize());
    return 0;
}

static const Fault faults[] = {
    {"texture-freed", fetch_lost<FREED>},
    {"texture-destroyed", fetch_lost<DESTROYED>},
    {"texture-unwritten", fetch_lost<UNWRITTEN>},
    {"texture-race", fetch_lost<OTHER_STREAM>},
    {"texture-stale", fetch_own_writes},
    {"texture-neighbour", sample_unwritten<1, 0>},
    {"texture-level", sample_unwritten<0, 1>},
    {"surface-race", paint_badly<SAME_ROW>},
    {"surface-stale", paint_badly<READ_BACK>},
    {"surface-unwritten", paint_badly<HALF_PAINTED>},
    {"surface-freed", paint_badly<ARRAY_FREED>},
    {"graph-edge", miss_edge},
    {"graph-capture", capture_early_kernel},
    {"graph-after-free", use_graph_memory<AFTER_FREE_NODE>},
    {"graph-after-launch", use_graph_memory<AFTER_LAUNCH>},
    {"graph-before-launch", use_graph_memory<BEFORE_LAUNCH>},
    {"graph-beside-free", use_graph_memory<BESIDE_FREE>},
    {"graph-stale-values", keep_graph_memory},
    {"mapping-overrun", use_mappings<PAST_END>},
    {"mapping-unmapped", use_mappings<UNMAPPED>},
    {"mapping-read-only", use_mappings<READ_ONLY>},
    {"mapping-no-access", use_mappings<NO_ACCESS>},
    {"mapping-unwritten", use_mappings<UNFILLED>},
    {"guest-overrun", [](int *data, bool fixed) { share_with(fixed ? "" : "overrun", data); }},
    {"guest-late", [](int *data, bool fixed) { share_with(fixed ? "" : "late", data); }},
};

int main(int count, char **words) {
    return count == 3 ? visit(words[2]) : run_faults(faults, words[1]);
}
