/* Functions of one word that are both C and CUDA, so that the host's compiler is their oracle. */
#ifndef HEDDLE_TESTS_EXECUTION_PLAIN_FUNCTIONS_H
#define HEDDLE_TESTS_EXECUTION_PLAIN_FUNCTIONS_H

#include <stdint.h>

#ifdef __CUDACC__
#define PLAIN static __device__ __noinline__
#define PLAIN_DATA __device__
#else
#define PLAIN static
#define PLAIN_DATA static
#endif

#define PLAIN_FUNCTIONS(X)    \
    X(recursion)              \
    X(mutual_recursion)       \
    X(recursion_with_frames)  \
    X(function_pointers)      \
    X(structs_by_value)       \
    X(narrow_arguments)       \
    X(local_array_by_pointer) \
    X(dense_switch)           \
    X(irreducible_loop)       \
    X(exits_from_nested_loops)

PLAIN uint32_t fibonacci(uint32_t n) {
    return n < 2 ? n : fibonacci(n - 1) * 3 + fibonacci(n - 2);
}

PLAIN uint32_t recursion(uint32_t x) {
    return fibonacci(x % 10);
}

PLAIN uint32_t step_odd(uint32_t x, uint32_t depth);

PLAIN uint32_t step_even(uint32_t x, uint32_t depth) {
    return depth == 0 ? x : (x & 2 ? step_odd(x / 2, depth - 1) : step_even(x / 2, depth - 1)) ^ x;
}

PLAIN uint32_t step_odd(uint32_t x, uint32_t depth) {
    return step_even(3 * x + 1, depth) * 7 + depth;
}

PLAIN uint32_t mutual_recursion(uint32_t x) {
    return step_even(x, x % 7);
}

PLAIN uint32_t fill_frames(const uint32_t *outer, uint32_t depth) {
    uint32_t inner[5];
    for (uint32_t i = 0; i < 5; i++)
        inner[i] = outer[(i + depth) % 5] * 3 + depth;
    uint32_t deeper = depth > 0 ? fill_frames(inner, depth - 1) : 0;
    return deeper + inner[deeper % 5] + outer[0];
}

PLAIN uint32_t recursion_with_frames(uint32_t x) {
    uint32_t first[5] = {x, 1, x >> 3, 2, x >> 7};
    return fill_frames(first, x % 6);
}

PLAIN uint32_t tripled(uint32_t x) {
    return 3 * x;
}

PLAIN uint32_t halved(uint32_t x) {
    return x / 2;
}

typedef uint32_t word_function(uint32_t);
PLAIN_DATA word_function *word_functions[3] = {tripled, halved, recursion};

PLAIN uint32_t apply_twice(word_function *function, uint32_t x) {
    return function(function(x)) + (function == halved);
}

PLAIN uint32_t function_pointers(uint32_t x) {
    return (x & 8 ? word_functions[x % 3](x) : 1) + apply_twice(x & 16 ? tripled : halved, x);
}

struct mixed {
    uint8_t byte;
    double number;
    int16_t halves[3];
    uint64_t wide;
    uint8_t tail[3];
};

struct three_bytes {
    uint8_t bytes[3];
};

PLAIN struct mixed change_copy(struct mixed value, struct three_bytes extra, uint32_t index) {
    value.halves[index] = (int16_t)(value.byte - 300);
    value.number += value.halves[0];
    value.wide = value.wide << 7 | extra.bytes[index];
    value.tail[index] ^= extra.bytes[2];
    return value;
}

PLAIN uint32_t structs_by_value(uint32_t x) {
    struct mixed old = {(uint8_t)x, 1000.0 + x % 99, {1, -2, 3}, x, {4, 5, (uint8_t)(x >> 9)}};
    struct three_bytes extra = {{7, (uint8_t)(x >> 3), (uint8_t)(x >> 5)}};
    struct mixed changed = change_copy(old, extra, x % 3);
    return (uint32_t)changed.number + changed.halves[1] + (uint32_t)(changed.wide >> 5) +
           changed.tail[2] + old.halves[x % 3];
}

PLAIN int16_t mix_narrow(int8_t a, uint8_t b, int16_t c, uint16_t d, float e, int64_t f) {
    return (int16_t)(a + 3 * b + c / 5 + d / 7 + (int)e + (f >> 33));
}

PLAIN uint32_t narrow_arguments(uint32_t x) {
    return mix_narrow((int8_t)x, (uint8_t)x, (int16_t)x, (uint16_t)x, (float)(x % 50), -64LL * x);
}

PLAIN void swap_bytes(uint8_t *bytes, uint32_t first, uint32_t second) {
    uint8_t kept = bytes[first];
    bytes[first] = bytes[second];
    bytes[second] = kept;
}

PLAIN uint32_t local_array_by_pointer(uint32_t x) {
    uint32_t words[9];
    for (uint32_t i = 0; i < 9; i++)
        words[i] = x * (i + 1);
    for (uint32_t i = 0; i < x % 5; i++)
        swap_bytes((uint8_t *)words, (x >> i) % 36, i * 7);
    return words[x % 9] ^ words[0];
}

PLAIN uint32_t dense_switch(uint32_t x) {
    switch (x % 11) {
    case 0:
        return x / 3;
    case 1:
        x = tripled(x);
        __attribute__((fallthrough));
    case 2:
        return x % 77;
    case 3:
    case 7:
        return halved(x);
    case 4:
        return fibonacci(x % 5);
    case 5:
        break;
    case 6:
        return ~x;
    default:
        x *= x;
    }
    return x + 9;
}

PLAIN uint32_t irreducible_loop(uint32_t x) {
    uint32_t left = x % 9;
    if (x & 16)
        goto second;
    if (x & 32)
        goto third;
first:
    x = x * 5 + 1;
    if (x & 64)
        goto third;
second:
    x ^= x >> 3;
    if (left-- == 0)
        return x;
third:
    x += 77;
    if (left-- == 0)
        return ~x;
    if (x & 4)
        goto first;
    goto second;
}

PLAIN uint32_t exits_from_nested_loops(uint32_t x) {
    uint32_t total = 0;
    for (uint32_t i = 0; i < x % 8; i++) {
        for (uint32_t j = 0; j < 6; j++) {
            uint32_t bits = x >> (i + j) & 15;
            if (bits == 3)
                break;
            if (bits % 4 == 1)
                continue;
            if (bits == 6)
                return total + j;
            if (bits == 12)
                goto done;
            total = total * 3 + j;
        }
        total += i;
    }
    total ^= 0x5555;
done:
    return total * 7;
}

#endif
