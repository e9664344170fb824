#include "backend/gather_speed.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <stdint.h>

#include "support/fast_cpu.h"
#include "support/macros.h"

enum { WORDS = 1024, LANES = 8, ROUNDS = 12 };

FAST_CPU static __m256i gather(const int *words, const int *indexes) {
    return _mm256_i32gather_epi32(words, _mm256_loadu_si256((const void *)indexes), sizeof *words);
}

/* Volatile, so that the C compiler makes no gather of it. */
FAST_CPU static __m256i load_each(const volatile int *words, const int *at) {
    return _mm256_setr_epi32(words[at[0]], words[at[1]], words[at[2]], words[at[3]], words[at[4]],
                             words[at[5]], words[at[6]], words[at[7]]);
}

FAST_CPU static uint64_t time_loads(const int *words, bool gathers) {
    volatile __m256i sink;
    _mm_lfence();
    uint64_t start = __rdtsc();
    for (int i = 0; i < WORDS; i += LANES)
        sink = gathers ? gather(words, words + i) : load_each(words, words + i);
    (void)sink;
    _mm_lfence();
    return __rdtsc() - start;
}

bool has_fast_gathers(void) {
    if (!HAS_FAST_CPU)
        return false;
    int words[WORDS];
    for (int i = 0; i < WORDS; i++)
        words[i] = i * 37 % WORDS;
    uint64_t least[2] = {UINT64_MAX, UINT64_MAX};
    for (int round = 0; round < 2 * ROUNDS; round++) {
        uint64_t time = time_loads(words, round % 2);
        least[round % 2] = MIN_OF(least[round % 2], time);
    }
    /* A gather costs as much with few lanes as with all, so it must win clearly. */
    return least[1] * 4 < least[0] * 3;
}
#else
bool has_fast_gathers(void) {
    return false;
}
#endif
