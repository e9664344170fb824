#include "case.cuh"
#include "plain_functions.h"

#define DEFINE_PLAIN_CASE(function) \
    CASE(plain_##function) {        \
        return function(t.x);       \
    }
PLAIN_FUNCTIONS(DEFINE_PLAIN_CASE)

struct Shape {
    uint32_t size;
    __device__ Shape(uint32_t size) : size(size) {
    }
    __device__ virtual ~Shape() {
    }
    __device__ virtual uint32_t area() const = 0;
    __device__ virtual uint32_t neighbour(Thread t) const {
        return from_next_thread(area(), t.index, t.count);
    }
};

struct Square : Shape {
    using Shape::Shape;
    __device__ uint32_t area() const override {
        return size * size;
    }
};

struct Strip : Shape {
    using Shape::Shape;
    __device__ uint32_t area() const override {
        return size * 3;
    }
};

CASE(virtual_calls_with_a_barrier) {
    Square square(t.x);
    Strip strip(t.x);
    const Shape *volatile shape = t.x & 1 ? (Shape *)&square : &strip;
    const Shape *volatile same_everywhere = &strip;
    return shape->area() + same_everywhere->neighbour(t);
}

__device__ Shape *shapes[96 * 3];

CASE(build_objects) {
    shapes[t.block * t.count + t.index] = t.x & 1 ? (Shape *)new Square(t.x) : new Strip(t.x);
    return 1;
}

CASE(call_objects) {
    return shapes[(t.block * t.count + t.index) % (96 * 3)]->area();
}

CASE(delete_objects) {
    delete shapes[t.block * t.count + t.index];
    return 1;
}

NOT_INLINED uint32_t leave_in_callee(uint32_t x) {
    if (x & 1)
        exit_thread();
    return x / 2;
}

CASE(exit_in_a_callee) {
    word_function *volatile function = leave_in_callee;
    uint32_t half = t.x & 2 ? function(t.x) : leave_in_callee(t.x);
    return half + __syncthreads_count(1);
}

struct Padded {
    uint8_t tag;
    uint64_t wide;
    uint16_t halves[5];
};

extern "C" __global__ void struct_parameter(uint8_t first, Padded padded, uint64_t *output) {
    padded.halves[threadIdx.x % 5] += first;
    output[threadIdx.x] = padded.tag + padded.wide + padded.halves[threadIdx.x % 3];
}

__constant__ uint32_t constant_words[4] = {10, 20, 30, 40};
__device__ uint32_t global_words[4] = {1, 2, 3, 4};

NOT_INLINED uint32_t load_anywhere(const uint32_t *address) {
    return *address + (__isGlobal(address) << 8) + (__isShared(address) << 9) +
           (__isLocal(address) << 10) + (__isConstant(address) << 11);
}

CASE(generic_loads) {
    __shared__ uint32_t shared_words[1024];
    uint32_t local_words[2] = {5, 6};
    shared_words[t.index] = t.index;
    const uint32_t *places[] = {&global_words[t.lane % 4], &shared_words[t.index],
                                &local_words[t.lane % 2], &constant_words[t.lane % 4]};
    return load_anywhere(places[t.x % 4]);
}

NOT_INLINED void add_anywhere(uint32_t *address, uint32_t amount) {
    atomicAdd(address, amount);
}

CASE(generic_atomics) {
    __shared__ uint32_t shared_total;
    if (t.index == 0)
        shared_total = 0;
    __syncthreads();
    add_anywhere(t.x & 1 ? &shared_total : &t.scratch[t.block], t.x & 1 ? 1 : 1 << 16);
    __syncthreads();
    return shared_total + t.scratch[t.block];
}

CASE(shared_address_round_trip) {
    __shared__ uint32_t words[1024];
    volatile uint32_t offset = __cvta_generic_to_shared(&words[t.index]);
    *(uint32_t *)__cvta_shared_to_generic(offset) = t.x;
    __syncthreads();
    return words[t.index] + offset - (uint32_t)__cvta_generic_to_shared(words);
}

struct Node {
    const Node *next;
    const uint32_t *word;
    const char *name;
};
__device__ Node last_node = {nullptr, &constant_words[2], "last"};
__constant__ Node middle_node = {&last_node, &global_words[3], "middle"};
__device__ Node first_node = {&middle_node, global_words, "first"};

CASE(initialisers_with_addresses) {
    const Node *node = &first_node;
    for (uint32_t i = 0; i < t.x % 3; i++)
        node = node->next;
    return *node->word << 8 | node->name[t.lane % 4];
}
