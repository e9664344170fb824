#include "case.cuh"

__device__ __forceinline__ void add_under_lock(uint32_t *lock, uint32_t *total, uint32_t amount) {
    while (atomicCAS(lock, 0, 1) != 0)
        continue;
    __threadfence();
    *(volatile uint32_t *)total += amount;
    __threadfence();
    atomicExch(lock, 0);
}

CASE(spin_lock_among_lanes) {
    add_under_lock(&t.scratch[0], &t.scratch[1 + t.block], t.x);
    __syncthreads();
    return t.scratch[1 + t.block];
}

CASE(spin_lock_in_shared_memory) {
    __shared__ uint32_t lock, total;
    if (t.index == 0)
        lock = total = 0;
    __syncthreads();
    add_under_lock(&lock, &total, t.x);
    __syncthreads();
    return total;
}

CASE(lane_waits_for_its_neighbour) {
    volatile uint32_t *flag = &t.scratch[(t.block * t.count + t.index) / 2];
    if (t.lane % 2 == t.block % 2) {
        while (*flag == 0)
            continue;
        return *flag;
    }
    *flag = t.x | 1;
    return 0;
}

/* Against the order in which warps and lanes start. */
CASE(threads_take_turns_from_the_last) {
    volatile uint32_t *turn = &t.scratch[2 * t.block], *value = turn + 1;
    while (*turn != t.count - 1 - t.index)
        __nanosleep(100);
    __threadfence_block();
    uint32_t before = *value;
    *value = t.x;
    __threadfence_block();
    *turn = t.count - t.index;
    return before;
}

/* Each group of eight waits for the next, which answers only after a collective of its own. */
CASE(groups_pass_on_a_vote) {
    volatile uint32_t *own = &t.scratch[(t.block * t.count + t.index) / 8];
    uint32_t later = 0, group = 0xffu << (t.lane & 24);
    if (t.index + 8 < t.count)
        while ((later = own[1]) == 0)
            continue;
    uint32_t votes = __ballot_sync(group, t.x & 1) >> (t.lane & 24) & 0xff;
    *own = later + votes + 1;
    return later;
}

/* The lock lets lanes drift apart, so some are at the pairs' shuffle while others are at the
 * quads', which is the same instruction. */
CASE(masks_change_between_locks) {
    uint32_t total = t.x;
#pragma unroll 1
    for (uint32_t size = 2; size <= 16; size *= 2) {
        add_under_lock(&t.scratch[total % 3], &t.scratch[4 + total % 3], 1);
        uint32_t members = ((1u << size) - 1) << (t.lane & -size);
        total += __shfl_xor_sync(members, total, size / 2);
    }
    return total;
}

CASE(warp_meets_between_locks) {
    uint32_t total = t.x;
#pragma unroll 1
    for (uint32_t distance = 1; distance < 32; distance *= 2) {
        add_under_lock(&t.scratch[total % 3], &t.scratch[4 + total % 3], 1);
        total += __shfl_xor_sync(ALL_LANES, total, distance);
    }
    return total;
}

CASE(flag_passed_between_warps) {
    __shared__ volatile uint32_t flag, value;
    if (t.index == 0)
        flag = 0;
    __syncthreads();
    if (t.index == t.count - 1) {
        value = t.x;
        __threadfence_block();
        flag = 1;
    }
    if (t.index >= 32)
        return 0;
    while (flag == 0)
        continue;
    return value;
}

NOT_INLINED uint32_t await_word(const uint32_t *address) {
    uint32_t word;
    do {
        asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(word) : "l"(address) : "memory");
    } while (word == 0);
    return word;
}

CASE(block_waits_for_the_one_before) {
    __shared__ uint32_t total;
    if (t.index == 0) {
        total = (t.block > 0 ? await_word(&t.scratch[t.block - 1]) : 0) + t.x % 100 + 1;
        asm volatile("st.release.gpu.u32 [%0], %1;" ::"l"(&t.scratch[t.block]), "r"(total)
                     : "memory");
    }
    __syncthreads();
    return total;
}

/* One thread polls for the whole block, which learns of it through plain shared memory. */
CASE(block_polls_for_a_later_block) {
    __shared__ uint32_t news;
    volatile uint32_t *flags = t.scratch;
    news = 0;
    while (t.block + 1 < gridDim.x) {
        __syncthreads();
        if (t.index == 0)
            news = flags[t.block + 1];
        __syncthreads();
        if (news != 0)
            break;
    }
    if (t.index == 0)
        flags[t.block] = gridDim.x - t.block;
    return news;
}

/* A barrier across the grid, three times over, while each block keeps a word in shared memory. */
extern "C" __global__ void rotate_among_blocks(uint32_t *words, uint32_t *arrivals) {
    __shared__ uint32_t kept;
    if (threadIdx.x == 0)
        kept = blockIdx.x;
    for (uint32_t round = 0; round < 3; round++) {
        __syncthreads();
        if (threadIdx.x == blockDim.x - 1) {
            words[round * gridDim.x + blockIdx.x] = kept;
            __threadfence();
            atomicAdd(arrivals, 1);
            while (*(volatile uint32_t *)arrivals < (round + 1) * gridDim.x)
                continue;
            __threadfence();
            kept += words[round * gridDim.x + (blockIdx.x + 1) % gridDim.x];
        }
    }
    __syncthreads();
    words[3 * gridDim.x + blockIdx.x] = kept;
}

extern "C" __global__ void answer_flag(const uint32_t *flag, uint32_t *answer) {
    *(volatile uint32_t *)answer = flag != nullptr ? await_word(flag) + 1 : 1;
}

CASE(clocks_advance) {
    long long start = clock64();
    uint64_t first, last;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(first));
    while (clock64() - start < 1000)
        continue;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(last));
    return last >= first && first != 0;
}
