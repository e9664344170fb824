#include "case.cuh"

CASE(reverse_through_shared) {
    __shared__ uint32_t words[1024];
    words[t.index] = t.x;
    __syncthreads();
    return words[t.count - 1 - t.index];
}

CASE(static_beside_dynamic_shared) {
    __shared__ uint8_t bytes[131];
    extern __shared__ uint64_t pairs[];
    bytes[t.index] = t.x;
    pairs[t.index] = (uint64_t)t.x << 24;
    __syncthreads();
    uint32_t other = (t.index + 1) % t.count;
    return bytes[other] + (uint32_t)(pairs[other] >> 32 << 8) + (uintptr_t)pairs % 8;
}

CASE(tree_sum) {
    __shared__ uint32_t sums[1024];
    sums[t.index] = t.x;
    for (uint32_t stride = 512; stride > 0; stride /= 2) {
        __syncthreads();
        if (t.index < stride && t.index + stride < t.count)
            sums[t.index] += sums[t.index + stride];
    }
    __syncthreads();
    return sums[0];
}

NOT_INLINED uint32_t from_next_thread(uint32_t value, uint32_t index, uint32_t count) {
    __shared__ uint32_t words[1024];
    words[index] = value;
    __syncthreads();
    value = words[(index + 1) % count];
    __syncthreads();
    return value;
}

CASE(barrier_in_function) {
    uint32_t value = t.x;
    for (uint32_t i = 0; i < t.block + 2; i++)
        value = from_next_thread(value, t.index, t.count);
    return value;
}

NOT_INLINED uint32_t rotate_recursively(uint32_t value, uint32_t depth, Thread t) {
    if (depth == 0)
        return value;
    return from_next_thread(rotate_recursively(value, depth - 1, t), t.index, t.count) + depth;
}

CASE(barrier_in_recursion) {
    return rotate_recursively(t.x, t.block + 1, t);
}

CASE(barrier_after_exits) {
    __shared__ uint32_t words[1024];
    if (t.index >= 40 || t.index % 3 == 1)
        exit_thread();
    words[t.index] = t.x;
    __syncthreads();
    return words[39] + __syncthreads_count(1);
}

CASE(exits_between_barriers) {
    uint32_t total = 0;
    for (uint32_t round = 0;; round++) {
        total += __syncthreads_count(1);
        if (round == t.x % 5)
            return total;
    }
}

CASE(stores_before_return_are_seen) {
    __shared__ uint32_t words[1024];
    if (t.x & 1) {
        words[t.index] = 7;
        return 1;
    }
    words[t.index] = t.x;
    __syncthreads();
    return words[t.count - 1 - t.index];
}

CASE(barrier_votes) {
    return __syncthreads_count(t.x & 1) | !!__syncthreads_and(t.index != t.count - 1) << 16 |
           !!__syncthreads_and(t.x != 0) << 17 | !!__syncthreads_or(t.index == 70) << 18 |
           !!__syncthreads_or(t.x == 0) << 19;
}

/* Each stretch counts its own runs, in memory. */
CASE(conditional_barriers_in_nested_loops) {
    volatile uint32_t *runs = &t.scratch[t.block * t.count + t.index];
    for (uint32_t i = 0; i < t.block + 2; i++) {
        *runs += 1;
        for (uint32_t j = 0; j < 3; j++) {
            if ((i + j) % 2 == 0)
                __syncthreads();
            *runs += 1 << 8;
            if (j == i) {
                __syncthreads();
                *runs += 1 << 16;
            }
        }
    }
    return *runs;
}

CASE(guarded_barrier_in_varying_loop) {
    uint32_t value = 1;
    for (uint32_t i = 0; i < t.x % 7; i++) {
        if (t.scratch[i] != 0)
            __syncthreads();
        value = value * 3 + i;
    }
    return value;
}

CASE(barrier_from_both_arms) {
    __shared__ uint32_t words[1024];
    if (t.x & 1) {
        words[t.index] = t.x * 3;
        asm volatile("barrier.sync 0;" ::: "memory");
        return words[(t.index + 1) % t.count];
    }
    words[t.index] = t.x * 5;
    asm volatile("barrier.sync 0; /* the other arm */" ::: "memory");
    return words[(t.index + 2) % t.count];
}

/* Warp 0 makes five items, one at a time, for warps 1 and 2. */
CASE(producer_and_consumers) {
    __shared__ uint32_t item[32];
    uint32_t total = 0;
    for (uint32_t i = 0; i < 5; i++) {
        if (t.index < 32) {
            item[t.lane] = t.x + i;
            asm volatile("bar.arrive 1, 96;\n\tbar.sync 15, 96;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 96;" ::: "memory");
            total = total * 2 + item[31 - t.lane];
            asm volatile("bar.arrive 15, 96;" ::: "memory");
        }
    }
    return total;
}

/* Each pair of warps has a barrier of its own, which it passes a different number of times. */
CASE(named_barriers_for_pairs_of_warps) {
    __shared__ uint32_t words[1024];
    uint32_t pair = t.index / 64, value = t.x, votes;
    for (uint32_t i = 0; i < pair; i++) {
        words[t.index] = value;
        asm volatile("bar.sync %0, 64;" ::"r"(pair) : "memory");
        value = words[t.index ^ 32];
        asm volatile("bar.sync %0, %1;" ::"r"(pair), "r"(t.count / 16) : "memory");
    }
    asm volatile("{.reg .pred p; setp.eq.u32 p, %2, 0; bar.red.popc.u32 %0, %1, 64, !p;}"
                 : "=r"(votes)
                 : "r"(pair), "r"(t.x & 1));
    return value + votes;
}

CASE(counted_barrier_after_a_warp_exits) {
    __shared__ uint32_t words[64];
    if (t.index >= 64)
        exit_thread();
    words[t.index] = t.x;
    asm volatile("bar.sync 2, 96;" ::: "memory");
    return words[63 - t.index];
}

CASE(negative_shared_index) {
    __shared__ uint32_t words[256];
    words[t.index] = t.x;
    __syncthreads();
    int distance = (int)(t.x % t.count) - 128 + (int)t.scratch[0];
    return words[distance + 128];
}

CASE(compare_and_swap_between_barriers) {
    __shared__ uint32_t total;
    if (t.index == 0)
        total = 0;
    __syncthreads();
    uint32_t seen = 0, assumed;
    do {
        assumed = seen;
        seen = atomicCAS(&total, assumed, assumed + t.x % 100 + 1);
    } while (seen != assumed);
    __syncthreads();
    return total;
}

CASE(kilobytes_live_across_a_barrier) {
    uint32_t words[1024], total = 0;
    for (uint32_t i = 0; i < 1024; i++)
        words[(i + t.x) % 1024] = i * t.x;
    uint32_t other = from_next_thread(t.x, t.index, t.count);
    for (uint32_t i = 0; i < 1024; i += 7)
        total += words[(i + other) % 1024];
    return total;
}

CASE(untaken_paths_without_exit) {
    uint32_t value = t.x & 1 ? 3 : 5;
    if (t.x == t.scratch[0])
        __trap();
    if (t.x & 2) {
        assert(t.x != t.scratch[1]);
        value *= 7;
    } else if (t.x == t.scratch[2]) {
        for (;;)
            *(volatile uint32_t *)t.scratch = value++;
    }
    return from_next_thread(value, t.index, t.count);
}
