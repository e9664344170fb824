#include "tests/execution/cases.h"

#include <stdlib.h>

static uint32_t input_word(uint64_t position) {
    return (uint32_t)next_random(&position);
}

uint32_t input_at(struct thread t, uint32_t index) {
    return input_word(t.block * t.count + index);
}

uint32_t lane_input(struct thread t, uint32_t lane) {
    return input_at(t, t.index - t.lane + lane);
}

uint32_t warp_lanes(struct thread t) {
    uint32_t count = t.count - (t.index - t.lane);
    return count >= 32 ? UINT32_MAX : (1U << count) - 1;
}

uint32_t lanes_with_bits(struct thread t, uint32_t bits) {
    uint32_t mask = 0;
    for (uint32_t lane = 0; lane < 32; lane++)
        mask |= (uint32_t)((lane_input(t, lane) & bits) != 0) << lane;
    return mask & warp_lanes(t);
}

uint32_t count_bits(uint32_t mask) {
    return (uint32_t)__builtin_popcount(mask);
}

CUmodule load_kernels(void) {
    const char *variant = getenv("KERNEL_VARIANT");
    return load_ptx_file(format_text(TEST_BINARY_DIR "/%s.ptx", variant ? variant : "optimised"));
}

static void check_shape(CUfunction kernel, const struct kernel_case *test, enum form form,
                        struct launch_shape shape) {
    uint32_t count = shape.block[0] * shape.block[1] * shape.block[2];
    uint32_t total = count * shape.grid[0] * shape.grid[1] * shape.grid[2];
    uint32_t *input = buffer_before_guard(NULL, total * sizeof *input);
    uint32_t *output = buffer_before_guard(NULL, total * sizeof *output);
    uint32_t *scratch = buffer_before_guard(NULL, SCRATCH_WORDS * sizeof *scratch);
    for (uint32_t i = 0; i < total; i++)
        input[i] = input_word(i);
    shape.shared_size = DYNAMIC_SHARED_SIZE;
    char *place = format_text("%s, %s form, block %ux%ux%u", test->name, form_name(form),
                              shape.block[0], shape.block[1], shape.block[2]);
    assert_result(launch_and_wait(kernel, shape, (void *[]){&output, &input, &scratch}),
                  CUDA_SUCCESS, place, __FILE__, __LINE__);
    for (uint32_t i = 0; i < total; i++) {
        struct thread t = {i % count, i % count % 32, count, i / count, input[i], shape};
        uint32_t expected = test->expected(t);
        if (output[i] != expected)
            ck_abort_msg("%s: thread %u of block %u gave %#x, not %#x", place, t.index, t.block,
                         output[i], expected);
    }
}

void check_kernel(CUfunction kernel, const struct kernel_case *test, enum form form) {
    static const struct {
        enum shapes set;
        struct launch_shape shape;
    } shapes[] = {
        {ANY_SHAPE, {.grid = {2, 2, 2}, .block = {3, 5, 7}}},
        {ANY_SHAPE, {.grid = {3, 1, 1}, .block = {128, 1, 1}}},
        {WHOLE_WARPS, {.grid = {3, 1, 1}, .block = {16, 6, 1}}},
        {FULL_BLOCK, {.grid = {2, 1, 1}, .block = {1024, 1, 1}}},
        {MANY_BLOCKS, {.grid = {50, 4, 1}, .block = {40, 1, 1}}},
    };
    for (unsigned i = 0; test->shapes == MANY_SHAPES && i < 20; i++)
        check_shape(kernel, test, form,
                    (struct launch_shape){{2, 1, 1}, {i + 1, i % 7 + 1, i % 3 + 1}, 0});
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        if (shapes[i].set != test->shapes)
            continue;
        check_shape(kernel, test, form, shapes[i].shape);
        if (form == FORM_THREAD) /* whose code hardly depends on the shape */
            break;
    }
}

enum form start_turn(int turn) {
    start_driver_in_form(turn % FORM_COUNT);
    return turn % FORM_COUNT;
}

void check_case(const struct kernel_case *cases, int turn) {
    enum form form = start_turn(turn);
    const struct kernel_case *test = &cases[turn / FORM_COUNT];
    check_kernel(find_kernel(load_kernels(), test->name), test, form);
}
