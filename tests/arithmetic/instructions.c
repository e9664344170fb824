/* Every float and conversion instruction against the oracle, in both forms: alone on operands from
 * memory, and in random sequences with constants, where the compiler takes short cuts. */
#include <math.h>

#include "tests/arithmetic/program.h"
#include "tests/common/driver.h"

#ifdef THOROUGH
enum { ROW_COUNT = 1 << 15, SEQUENCE_COUNT = 150 };
#else
enum { ROW_COUNT = 1536, SEQUENCE_COUNT = 6 };
#endif
enum { BATCH_SIZE = 32, MAX_SPELLINGS = 512 };

#define ROUNDING "{rn,rz,rm,rp}"
#define TO_WHOLE "{rni,rzi,rmi,rpi}"
#define INTEGER "{u8,s8,u16,s16,u32,s32,u64,s64}"
#define RELATION "{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}"

/* Braces list choices, as in a shell; a space separates patterns. */
static const char *const families[] = {
    "{add,sub,mul,fma}." ROUNDING
    "{,.ftz,.sat}.f32 {add,sub,mul}{,.ftz.sat}.f32 mad.{rn,rm.ftz}.f32",
    "{div,rcp,sqrt}.{rn,rz,rm,rp,approx}{,.ftz}.f32 div.full{,.ftz}.f32",
    "{add,sub,mul,fma,div,rcp,sqrt}." ROUNDING ".f64 {add,sub,mul}.f64 mad.rn.f64",
    "{ex2,lg2,sin,cos,rsqrt}.approx{,.ftz}.f32 tanh.approx.{f32,f16,f16x2,bf16,bf16x2} "
    "ex2.approx.{f16,f16x2,ftz.bf16,ftz.bf16x2} rsqrt.approx{,.ftz}.f64 rcp.approx.ftz.f64",
    "{min,max}{,.ftz}{,.NaN}{,.xorsign.abs}.f32 {min,max}{,.NaN,.ftz.abs}.f32.3 {min,max}.f64 "
    "{abs,neg}.{f32,ftz.f32,f64} copysign.{f32,f64}",
    "{add,sub,mul,fma.rn}{,.ftz,.sat}.{f16,f16x2} {add,sub,mul,fma.rn}.{bf16,bf16x2} "
    "fma.rn.relu.{f16,ftz.f16x2,bf16,bf16x2}",
    "{min,max}{,.NaN,.xorsign.abs,.NaN.xorsign.abs}.{f16,ftz.f16x2,bf16,bf16x2} "
    "{abs,neg}.{f16,f16x2,ftz.f16,ftz.f16x2,bf16,bf16x2}",
    "{add,sub,mul,fma}.{rn,rm.ftz}.f32x2 {add,sub,fma}.{rn,rp.sat}.f32.{f16,bf16}",
    "setp." RELATION
    ".{f32,ftz.f32,f64,f16x2} setp.{lt,neu.and,ge.or,eq.xor}.{f32,ftz.f16,bf16,bf16x2} "
    "testp.{finite,infinite,number,notanumber,normal,subnormal}.{f32,f64} "
    "slct{,.ftz}.{b16,f32,u64}.f32",
    "set.{le,gtu.xor}.{u32.f32,ftz.f32.f32,s32.f64,f16.f32,bf16.f64,u16.f16,ftz.f16.f16,s32.bf16,"
    "bf16.f16,f16x2.f16x2,u32.f16x2,bf16x2.bf16x2,s32.bf16x2} "
    "set.{eq,ne,lt,le,gt,ge}.{f16.s16,bf16.u64}",
    "cvt." INTEGER "." INTEGER,
    "cvt.sat.{u8,u16,u32,u64}.{s8,s16,s32,s64} cvt.sat.{u8,s8}.{u16,u32,u64} cvt.sat.s8.{u8,s16} "
    "cvt.sat.{u16,s16}.{u32,u64} cvt.sat.{s8,s16}.{s32,s64} cvt.sat.{s16.u16,s32.u32,s32.s64} "
    "cvt.sat.{u32,s32,s64}.u64 cvt.pack.sat.{u16,s16}.s32 cvt.pack.sat.{u2,s2,u4,s4,u8,s8}.s32.b32",
    "cvt." ROUNDING ".{f32,f64,f16,bf16}.{u8,s16,u32,s32,u64,s64} cvt.rn.{f32,f16}.{s8,u16} "
    "cvt.rz.sat.{f16,f32,f64}.{s32,u64}",
    "cvt." TO_WHOLE "." INTEGER
    ".{f32,f64} cvt.{rmi,rpi}.ftz.sat.{s32,u64}.f32 cvt.{rni,rzi}.{s8,u16,s32,u64}.{f16,bf16}",
    "cvt{,.rni,.rzi,.rmi,.rpi}.{f32.f32,ftz.f32.f32,f64.f64,f16.f16,bf16.bf16} "
    "cvt.sat.{f32.f32,ftz.f32.f32,f64.f64,f16.f16,f32.f16} cvt{,.ftz}.{f64.f32,f32.f16,f32.bf16} "
    "cvt.f64.{f16,bf16} "
    "cvt." ROUNDING ".{f32.f64,ftz.f32.f64,f16.f32,ftz.f16.f32,sat.f16.f32,f16.f64,bf16.f32,bf16."
    "f64,bf16.f16,f16.bf16}",
    "cvt.{rn,rz}{,.relu}{,.satfinite}.{f16,bf16,f16x2,bf16x2,tf32}.f32 "
    "cvt.rna{,.satfinite}.tf32.f32 "
    "cvt.rn.satfinite{,.relu}.{e4m3x2,e5m2x2}.{f32,f16x2} cvt.rn{,.relu}.f16x2.{e4m3x2,e5m2x2}",
};

struct instruction_list {
    struct instruction items[MAX_SPELLINGS];
    size_t count;
};

static void expand_braces(struct instruction_list *list, const char *pattern) {
    const char *open = strchr(pattern, '{');
    if (open == NULL) {
        ck_assert_uint_lt(list->count, MAX_SPELLINGS);
        list->items[list->count++] = parse_instruction(pattern);
        return;
    }
    const char *close = strchr(open, '}');
    char *choices = format_text("%.*s", (int)(close - open - 1), open + 1);
    while (choices != NULL)
        expand_braces(list, format_text("%.*s%s%s", (int)(open - pattern), pattern,
                                        strsep(&choices, ","), close + 1));
}

static struct instruction_list *list_instructions(const char *family) {
    struct instruction_list *list = test_allocate(sizeof *list);
    for (char *patterns = format_text("%s", family); patterns != NULL;)
        expand_braces(list, strsep(&patterns, " "));
    return list;
}

/* The first rows take the first edge values in every combination; the rest are random. */
static uint64_t choose_element(const struct instruction *instruction, int source, size_t row,
                               uint64_t *state) {
    const struct number_type *type = instruction->sources[source];
    static const size_t edges_by_source_count[] = {0, ROW_COUNT / 2, 24, 8};
    size_t edges = edges_by_source_count[instruction->source_count], combinations = 1, stride = 1;
    for (int i = 0; i < instruction->source_count; i++) {
        stride = i == source ? combinations : stride;
        combinations *= edges;
    }
    size_t index = row / stride % edges;
    if (type->bits <= 8 && instruction->source_count == 1)
        return row & low_mask(type->bits);
    return row < combinations && index < edge_count(type) ? edge_element(type, index)
                                                          : random_element(type, state);
}

/* A last source within a few places of cancelling the others, or of equalling the first. */
static uint64_t nearly_cancelling(const struct instruction *instruction, const uint64_t *sources,
                                  uint64_t *state) {
    const struct number_type *type = instruction->sources[instruction->source_count - 1];
    long double total = 1;
    for (int i = 0; i + 1 < instruction->source_count; i++)
        total *=
            decode(instruction->sources[i], element_of(instruction->sources[i], sources[i], 0));
    uint64_t choice = next_random(state);
    double scaled = ldexp((double)total, choice & 8 ? 0 : (int)(choice >> 32 & 0x7f) - 64);
    return (encode(type, choice & 4 ? scaled : -scaled) + choice % 4 - 1) & low_mask(type->bits);
}

static void add_inputs(struct program *program, const struct instruction *instruction, int *columns,
                       uint64_t *state) {
    static uint64_t rows[MAX_SOURCES][ROW_COUNT];
    int last = instruction->source_count - 1;
    for (size_t row = 0; row < ROW_COUNT; row++) {
        uint64_t sources[MAX_SOURCES] = {0};
        for (int i = 0; i <= last; i++) {
            const struct number_type *type = instruction->sources[i];
            sources[i] = choose_element(instruction, i, row, state);
            if (i == last && i > 0 && is_float(type) && row >= ROW_COUNT * 3 / 4)
                sources[i] = nearly_cancelling(instruction, sources, state);
            rows[i][row] =
                sources[i] | (type->elements == 2 ? random_element(type, state) << type->bits : 0);
        }
    }
    for (int i = 0; i <= last; i++)
        columns[i] = add_input(program, instruction->sources[i], rows[i]);
}

static bool has_same_sources(const struct instruction *x, const struct instruction *y) {
    return memcmp(x->sources, y->sources, sizeof x->sources) == 0;
}

START_TEST(instructions_match_the_manual) {
    start_driver_in_form(_i % FORM_COUNT);
    const struct instruction_list *list = list_instructions(families[_i / FORM_COUNT]);
    uint64_t state = _i;
    for (size_t first = 0; first < list->count; first += BATCH_SIZE) {
        struct program *program = new_program(ROW_COUNT);
        int sources[BATCH_SIZE][MAX_SOURCES];
        const struct instruction *batch = &list->items[first];
        for (size_t i = 0; i < MIN_OF(BATCH_SIZE, list->count - first); i++) {
            size_t owner = 0;
            while (!has_same_sources(&batch[owner], &batch[i]))
                owner++;
            if (owner == i)
                add_inputs(program, &batch[i], sources[i], &state);
            add_instruction(program, &batch[i], sources[owner]);
        }
        check_program(program);
    }
}
END_TEST

static const char *const sequence_families[] = {
    "{add,sub,mul,fma.rn,fma.rn,min,max}{,.ftz,.ftz}.f32 "
    "{abs,neg,sqrt.rn,div.rn,div.approx,rcp.approx}.ftz.f32 "
    "{ex2,lg2,sin,cos,rsqrt}.approx{,.ftz}.f32 tanh.approx.f32 fma.{rm,rp}.ftz.f32 "
    "cvt.{sat,ftz.sat,rni.ftz,rmi.ftz}.f32.f32 set.{lt,eq,geu}.ftz.f32.f32",
    "{min,max,mul,add.rm,fma.rz}.f64 abs.f64",
    "{fma.rn,fma.rn,fma.rn.relu,min,max}.bf16",
    "{fma.rn,fma.rn.ftz,min,max.NaN}.f16",
};

static uint64_t choose_constant(const struct number_type *type, uint64_t *state) {
    uint64_t choice = next_random(state);
    return choice % 2 ? random_element(type, state)
                      : edge_element(type, (choice >> 8) % (choice & 2 ? 4 : 20));
}

static void check_sequence(const struct instruction_list *list, uint64_t *state) {
    enum { STEP_COUNT = 40, SEQUENCE_ROWS = 512 };
    const struct number_type *type = list->items[0].result;
    struct program *program = new_program(SEQUENCE_ROWS);
    int values[MAX_SOURCES + STEP_COUNT], count = 0;
    for (; count < MAX_SOURCES; count++) {
        uint64_t rows[SEQUENCE_ROWS];
        for (size_t row = 0; row < SEQUENCE_ROWS; row++)
            rows[row] = choose_constant(type, state);
        values[count] = add_input(program, type, rows);
    }
    for (; count < (int)COUNT_OF(values); count++) {
        const struct instruction *instruction = &list->items[next_random(state) % list->count];
        int sources[MAX_SOURCES];
        for (int i = 0; i < instruction->source_count; i++) {
            uint64_t choice = next_random(state);
            int back = (int)((choice >> 8) % MAX_SOURCES);
            if (choice % 3 == 0 && instruction->source_count > 1)
                sources[i] = add_constant(program, type, choose_constant(type, state));
            else
                sources[i] = values[choice % 3 == 1 ? back : count - 1 - back];
        }
        values[count] = add_instruction(program, instruction, sources);
    }
    check_program(program);
}

START_TEST(short_cuts_change_no_result) {
    start_driver_in_form(_i % FORM_COUNT);
    size_t family = _i / FORM_COUNT;
    const struct instruction_list *list = list_instructions(sequence_families[family]);
    uint64_t state = _i;
    for (int i = 0; i < (family == 0 ? SEQUENCE_COUNT : SEQUENCE_COUNT / 6); i++)
        check_sequence(list, &state);
}
END_TEST

/* The first is how expf takes a floor; the others lie just outside what its short form covers. */
static const double floors[][2] = {{252, 0x1.800002p23}, {252, 0x1p23},  {252, 1000},
                                   {0x1p-140, 0x1p23},   {-252, 0x1p23}, {252, 0x1.ffff8p23},
                                   {2.5, 0x1p23}};

START_TEST(floor_of_a_saturated_product_is_exact) {
    start_driver_in_form(_i);
    const struct number_type *type = find_type("f32");
    struct instruction saturate = parse_instruction("cvt.sat.f32.f32");
    struct instruction fma_down = parse_instruction("fma.rm.f32");
    uint64_t rows[1024];
    for (size_t row = 0; row < COUNT_OF(rows); row++) /* around each k / 252 */
        rows[row] = row < 768 ? (uint32_t)(encode(type, floor((double)row / 3) / 252) + row % 3 - 1)
                              : edge_element(type, row % edge_count(type));
    struct program *program = new_program(COUNT_OF(rows));
    int fraction = add_instruction(program, &saturate, (int[]){add_input(program, type, rows)});
    for (size_t i = 0; i < COUNT_OF(floors); i++) {
        int factor = add_constant(program, type, encode(type, floors[i][0]));
        int addend = add_constant(program, type, encode(type, floors[i][1]));
        add_instruction(program, &fma_down, (int[]){fraction, factor, addend});
    }
    check_program(program);
}
END_TEST

/* A rounded root is least precise just above a power of two, and its reciprocal most sensitive. */
START_TEST(double_rsqrt_is_within_one_ulp_above_powers_of_four) {
    start_driver_in_form(_i);
    const struct number_type *type = find_type("f64");
    struct instruction rsqrt = parse_instruction("rsqrt.approx.f64");
    static uint64_t rows[4096] = {0x3fd00007fff0ffff, 0x00100007fff8ffff};
    uint64_t state = _i;
    for (size_t row = 2; row < COUNT_OF(rows); row++)
        rows[row] = encode(type, ldexp(1, 2 * (int)(row % 1024) - 1024)) +
                    (next_random(&state) & low_mask(48));
    struct program *program = new_program(COUNT_OF(rows));
    add_instruction(program, &rsqrt, (int[]){add_input(program, type, rows)});
    check_program(program);
}
END_TEST

void add_tests(Suite *suite) {
    add_loop_test(suite, instructions_match_the_manual, COUNT_OF(families) * FORM_COUNT);
    add_loop_test(suite, short_cuts_change_no_result, COUNT_OF(sequence_families) * FORM_COUNT);
    add_loop_test(suite, floor_of_a_saturated_product_is_exact, FORM_COUNT);
    add_loop_test(suite, double_rsqrt_is_within_one_ulp_above_powers_of_four, FORM_COUNT);
}
