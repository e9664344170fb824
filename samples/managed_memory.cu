/* The host builds a search tree out of pointers, in managed memory, and a kernel walks it with no
 * copy. The count of hits is a managed variable.
 *
 *     heddle nvcc samples/managed_memory.cu -o managed_memory && ./managed_memory */
#include "check.cuh"

constexpr int NODES = 10000, KEYS = 3 * NODES;

struct Node {
    int key, visits;
    Node *children[2];
};

__managed__ int hits;

/* Where the key's node hangs, or would hang. */
__host__ __device__ Node **find(Node **link, int key) {
    while (*link != nullptr && (*link)->key != key)
        link = &(*link)->children[key > (*link)->key];
    return link;
}

__global__ void look_up_all(Node *root) {
    int key = blockIdx.x * blockDim.x + threadIdx.x;
    Node *node = key < KEYS ? *find(&root, key) : nullptr;
    if (node != nullptr) {
        node->visits++;
        atomicAdd(&hits, 1);
    }
}

int main() {
    Node *nodes, *root = nullptr;
    CHECK(cudaMallocManaged(&nodes, NODES * sizeof(Node)));
    for (int i = 0; i < NODES; i++) {
        nodes[i] = {i * 7919 % KEYS, 0, {}}; /* a prime step, so the keys differ */
        *find(&root, nodes[i].key) = &nodes[i];
    }

    look_up_all<<<(KEYS + 127) / 128, 128>>>(root);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());

    bool is_right = hits == NODES;
    for (int i = 0; i < NODES; i++)
        is_right &= nodes[i].visits == 1;
    std::printf("%d of %d keys found: %s\n", hits, KEYS, is_right ? "passed" : "FAILED");
    CHECK(cudaFree(nodes));
    return !is_right;
}
