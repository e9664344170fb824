/* Random loads and stores that stay in bounds and never race. */
#include <stdlib.h>

#include "tests/random/writer.h"

static const struct element elements[] = {
    {"uint32_t", "u32", 4, 1},  {"uint32_t", "u32", 4, 1}, {"uint32_t", "u32", 4, 1},
    {"uint8_t", "u8", 1, 1},    {"int8_t", "s8", 1, 1},    {"uint16_t", "u16", 2, 1},
    {"int16_t", "s16", 2, 1},   {"uint64_t", "u64", 8, 1}, {"uint2", "v2.u32", 8, 2},
    {"uint4", "v4.u32", 16, 4},
};
static const struct element *const word = &elements[0], *const byte = &elements[3];

enum { CHECKSUM_ROW, COUNTER_ROW, FIRST_ARRAY_ROW, LOCAL_WORDS = 8 };
enum { COUNTERS = 64, LOCKS = 16, FIRST_LOCK = COUNTER_ROW * ROW_SIZE / 4 + COUNTERS };

/* An element, as an lvalue in C and as the operand of an instruction in `space`. */
struct place {
    const struct element *element;
    const char *c, *space, *ptx;
};

/* The PTX leaves the address in d, for the very next line. */
static struct place global_place(struct writer *w, const struct element *element, name base,
                                 name index, bool is_signed, int32_t displacement) {
    char sign = is_signed ? 's' : 'u';
    if (one_in(w, 2))
        fprintf(w->ptx, "mul.wide.%c32 d, %s, %u;", sign, index, element->size);
    else
        fprintf(w->ptx, "mov.u32 t, %s; cvt.%c64.%c32 d, t; shl.b64 d, d, %d;", index, sign, sign,
                __builtin_ctz(element->size));
    fprintf(w->ptx, " add.u64 d, %s, d; ", base);
    return (struct place){element,
                          format_text("((%s *)%s + %d)[(%sint32_t)%s]", element->c, base,
                                      displacement, is_signed ? "" : "u", index),
                          "global", format_text("[d+%d]", displacement * (int32_t)element->size)};
}

/* The register's own offset may lie below the array, as in nvcc's code. */
static struct place window_place(struct writer *w, const struct element *element, name space,
                                 name index) {
    uint32_t displacement = one_in(w, 3) ? below(w, 200) : 0;
    fprintf(w->ptx, "mov.u32 u, %s_array; sub.u32 t, %s, %u; mad.lo.u32 u, t, %u, u; ", space,
            index, displacement, element->size);
    return (struct place){element, format_text("((%s *)%s_array)[%s]", element->c, space, index),
                          space, format_text("[u+%u]", displacement * element->size)};
}

static name load(struct writer *w, struct place place) {
    struct line line = {"$1", "ld.$2 $0, $3;"};
    if (place.element->count == 4)
        line = (struct line){"fold4($1)", "{ .reg .b32 a, b, c; ld.$2 {a, b, c, t}, $3;"
                                          " mad.lo.u32 a, b, 3, a; mad.lo.u32 c, t, 3, c;"
                                          " mad.lo.u32 $0, c, 5, a; }"};
    else if (place.element->count == 2)
        line = (struct line){"fold2($1)", "ld.$2 {t, u}, $3; mad.lo.u32 $0, u, 3, t;"};
    else if (place.element->size == 8)
        line = (struct line){"$1 >> 13", "ld.$2 d, $3; shr.u64 d, d, 13; cvt.u32.u64 $0, d;"};
    return compute(w, line, place.c, format_text("%s.%s", place.space, place.element->ptx),
                   place.ptx);
}

static void store(struct writer *w, struct place place, name value) {
    struct line line = {"$0 = $3;", "mov.u32 t, $3; st.$1 $2, t;"};
    if (place.element->count == 4)
        line = (struct line){"$0 = make_uint4($3, flat, 7, $3);",
                             "mov.u32 t, $3; st.$1 $2, {t, flat, 7, t};"};
    else if (place.element->count == 2)
        line = (struct line){"$0 = make_uint2(flat, $3);", "mov.u32 t, $3; st.$1 $2, {flat, t};"};
    else if (place.element->size == 8)
        line = (struct line){"$0 = (uint64_t)$3 * 1000003;",
                             "mul.wide.u32 e, $3, 1000003; st.$1 $2, e;"};
    emit(w, line,
         (const name[]){place.c, format_text("%s.%s", place.space, place.element->ptx), place.ptx,
                        value});
}

static name own_index(struct writer *w, const struct owned_array *array, name position) {
    name flipped = COMPUTE(w, "$1 ^ $2", "xor.b32 $0, $1, $2;", position, number(array->flip));
    return compute(w, (struct line){"$1 * $2 + $3", "mad.lo.u32 $0, $1, $2, $3;"}, flipped,
                   number(array->stride), number(array->start));
}

/* The index counts from the middle of the row, so it passes through zero. */
static struct place own_global_place(struct writer *w) {
    uint32_t row = FIRST_ARRAY_ROW + below(w, OUTPUT_ROWS - FIRST_ARRAY_ROW);
    const struct owned_array *array = &w->rows[row];
    return global_place(w, array->element, "output", own_index(w, array, "position"), true,
                        (int32_t)((row * ROW_SIZE + ROW_SIZE / 2) / array->element->size));
}

static struct place own_shared_place(struct writer *w) {
    return window_place(w, w->shared.element, "shared", own_index(w, &w->shared, "flat"));
}

static name masked_index(struct writer *w, const struct scope *scope, enum kind kind,
                         uint32_t length) {
    return COMPUTE(w, "$1 & $2", "and.b32 $0, $1, $2;", random_value(w, scope, kind, 2),
                   number(length - 1));
}

static struct place local_place(struct writer *w, const struct scope *scope) {
    const struct element *element = one_in(w, 3) ? byte : word;
    uint32_t length = LOCAL_WORDS * 4 / element->size;
    name index = one_in(w, 3) ? number(below(w, length))
                              : masked_index(w, scope, below(w, KIND_COUNT), length);
    return window_place(w, element, "local", index);
}

/* The lanes that fail the check hold addresses outside the array. */
static name checked_load(struct writer *w, const struct scope *scope, bool is_shared) {
    name index = random_value(w, scope, KIND_INDEX, 2), result = new_word(w), skip = new_label(w);
    assign(w, result, number(1));
    jump_if(w,
            COMPUTE(w, "$1 >= $2", "setp.ge.u32 p, $1, $2; selp.u32 $0, 1, 0, p;", index,
                    number(is_shared ? w->shared_length : TABLE_WORDS)),
            skip);
    assign(w, result,
           load(w, is_shared ? window_place(w, w->shared.element, "shared", index)
                             : global_place(w, word, "table", index, one_in(w, 2), 0)));
    place_label(w, skip);
    return result;
}

static name input_load(struct writer *w, const struct scope *scope) {
    const struct element *element = &PICK(w, elements);
    name index = one_in(w, 6) ? masked_index(w, scope, KIND_DATA, 4096)
                              : random_value(w, scope, one_in(w, 8) ? KIND_WARP : KIND_INDEX, 3);
    name base = "input";
    if (element->size <= 4 && one_in(w, 3)) { /* a second index, added after both are extended */
        EMIT(w, "moved = input + (int64_t)(int32_t)opaque($0) * $1;",
             "mad.wide.s32 moved, $0, $1, input;", random_value(w, scope, below(w, KIND_DATA), 1),
             number(element->size));
        base = "moved";
    }
    bool is_signed = one_in(w, 2);
    if (is_signed)
        index = COMPUTE(w, "opaque($1)", "mov.u32 $0, $1;", index, NULL);
    return load(w, global_place(w, element, base, index, is_signed, (int32_t)below(w, 9) - 4));
}

name contiguous_load(struct writer *w, name index) {
    const struct element *element = &PICK(w, elements);
    return load(w, global_place(w, element, "input", index, one_in(w, 2), 0));
}

static name shared_load(struct writer *w, const struct scope *scope) {
    if (!scope->shared_is_open)
        return load(w, own_shared_place(w));
    if (one_in(w, 2))
        return checked_load(w, scope, true);
    name index =
        masked_index(w, scope, one_in(w, 2) ? KIND_INDEX : below(w, KIND_COUNT), w->shared_length);
    return load(w, window_place(w, w->shared.element, "shared", index));
}

name random_load(struct writer *w, const struct scope *scope) {
    if (w->is_kernel && w->shared_length != 0 && one_in(w, scope->shared_is_open ? 2 : 6))
        return shared_load(w, scope);
    if (w->has_local_array && one_in(w, 4))
        return load(w, local_place(w, scope));
    if (w->is_kernel && one_in(w, 8))
        return load(w, own_global_place(w));
    return one_in(w, 6) ? checked_load(w, scope, false) : input_load(w, scope);
}

void random_store(struct writer *w, const struct scope *scope) {
    name value = random_value(w, scope, one_in(w, 2) ? KIND_DATA : below(w, KIND_COUNT), 1);
    if (w->has_local_array && one_in(w, 2)) {
        store(w, local_place(w, scope), value);
    } else if (!w->is_kernel) {
        mix_in(w, value);
    } else if (w->shared_length != 0 && !scope->shared_is_open && one_in(w, 2)) {
        store(w, own_shared_place(w), value);
    } else if (one_in(w, 4)) {
        name index = masked_index(w, scope, below(w, KIND_COUNT), COUNTERS);
        struct place place =
            global_place(w, word, "output", index, false, COUNTER_ROW * ROW_SIZE / 4);
        EMIT(w, "atomicAdd(&$0, $2);", "red.global.add.u32 $1, $2;", place.c, place.ptx, value);
    } else {
        store(w, own_global_place(w), value);
    }
}

name take_lock(struct writer *w, const struct scope *scope) {
    name lock = masked_index(w, scope, below(w, KIND_COUNT), LOCKS), again = new_label(w);
    place_label(w, again);
    struct place place = global_place(w, word, "output", lock, false, FIRST_LOCK);
    EMIT(w, "if (atomicCAS(&$0, 0, 1) != 0) goto $2; __threadfence();",
         "atom.global.cas.b32 t, $1, 0, 1; setp.ne.u32 p, t, 0; @p bra $2; membar.gl;", place.c,
         place.ptx, again);
    return lock;
}

void update_and_unlock(struct writer *w, name lock, name amount) {
    struct place place = global_place(w, word, "output", lock, false, FIRST_LOCK + LOCKS);
    EMIT(w, "*(volatile uint32_t *)&$0 += $2; __threadfence();",
         "ld.global.u32 t, $1; add.u32 t, t, $2; st.global.u32 $1, t; membar.gl;", place.c,
         place.ptx, amount);
    place = global_place(w, word, "output", lock, false, FIRST_LOCK);
    EMIT(w, "atomicExch(&$0, 0);", "atom.global.exch.b32 t, $1, 0;", place.c, place.ptx);
}

static struct owned_array random_array(struct writer *w, uint32_t owners, uint32_t most_bytes) {
    static const int32_t strides[] = {1, 1, 1, 2, 3, 4, -1, -2, 33};
    static const uint32_t flips[] = {0, 0, 0, 0, 1, 8, 31};
    for (;;) {
        struct owned_array array = {.element = &PICK(w, elements)};
        array.flip = PICK(w, flips);
        array.stride = PICK(w, strides);
        if (owners * (uint32_t)abs(array.stride) * array.element->size <= most_bytes)
            return array;
    }
}

void choose_arrays(struct writer *w) {
    const uint32_t *block = w->launch.block;
    uint32_t threads = block[0] * block[1] * block[2];
    for (uint32_t row = FIRST_ARRAY_ROW; row < OUTPUT_ROWS; row++) {
        w->rows[row] = random_array(
            w, ROUND_UP(threads * w->launch.grid[0] * w->launch.grid[1], 32), ROW_SIZE / 2 - 1024);
        w->rows[row].start = (int32_t)below(w, 100) - 50;
    }
    if (one_in(w, 2))
        return;
    uint32_t owners = ROUND_UP(threads, 32);
    w->shared = random_array(w, owners, 16 << 10);
    w->shared.start = w->shared.stride < 0 ? -w->shared.stride * (int32_t)(owners - 1) : 0;
    for (w->shared_length = 1; w->shared_length < owners * (uint32_t)abs(w->shared.stride);)
        w->shared_length *= 2;
}

void fill_arrays(struct writer *w) {
    for (uint32_t i = 0; w->has_local_array && i < LOCAL_WORDS; i++)
        store(w, window_place(w, word, "local", number(i)), i % 2 == 0 ? "flat" : number(i));
    if (!w->is_kernel || w->shared_length == 0)
        return;
    name index = new_word(w), again = new_label(w);
    assign(w, index, "flat");
    place_label(w, again);
    store(w, window_place(w, w->shared.element, "shared", index), index);
    EMIT(w, "$0 += threads; if ($0 < $1) goto $2; __syncthreads();",
         "add.u32 $0, $0, threads; setp.lt.u32 p, $0, $1; @p bra $2; bar.sync 0;", index,
         number(w->shared_length), again);
}
