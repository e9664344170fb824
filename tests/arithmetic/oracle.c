#include "tests/arithmetic/oracle.h"

#include <math.h>

/* clang-format off */
#define MODIFIERS(X)                                                                             \
    X(rn) X(rz) X(rm) X(rp) X(rni) X(rzi) X(rmi) X(rpi) X(rna) X(approx) X(full) X(ftz) X(sat)   \
    X(satfinite) X(relu) X(NaN) X(xorsign) X(abs) X(pack) X(and) X(or) X(xor) X(eq) X(ne) X(lt)  \
    X(le) X(gt) X(ge) X(equ) X(neu) X(ltu) X(leu) X(gtu) X(geu) X(num) X(nan) X(finite)          \
    X(infinite) X(number) X(notanumber) X(normal) X(subnormal)
/* clang-format on */
#define AS_ENUM(word) MODIFIER_##word,
enum modifier { MODIFIERS(AS_ENUM) };
#define AS_NAME(word) #word,
static const char *const modifier_names[] = {MODIFIERS(AS_NAME)};
#define HAS(word) ((instruction->modifiers >> MODIFIER_##word & 1) != 0)

bool has_opcode(const struct instruction *instruction, const char *opcode) {
    return instruction->opcode[0] == opcode[0] && strcmp(instruction->opcode, opcode) == 0;
}
#define IS(opcode) has_opcode(instruction, opcode)

static int count_sources(const struct instruction *instruction,
                         const struct number_type *const *types) {
    if (IS("cvt") && HAS(pack))
        return types[2] != NULL ? 3 : 2;
    if (IS("cvt"))
        return types[0]->elements > types[1]->elements ? 2 : 1;
    if (IS("fma") || IS("mad") || IS("slct") || HAS(and) || HAS(or) || HAS(xor))
        return 3;
    bool takes_two = IS("add") || IS("sub") || IS("mul") || IS("div") || IS("min") || IS("max") ||
                     IS("copysign") || IS("set") || IS("setp");
    return takes_two ? 2 : 1;
}

static void assign_types(struct instruction *instruction, const struct number_type *const *types) {
    const struct number_type *second = types[1] != NULL ? types[1] : types[0];
    int last = instruction->source_count - 1;
    instruction->result = IS("setp") || IS("testp") ? find_type("pred") : types[0];
    for (int i = 0; i <= last; i++)
        instruction->sources[i] = IS("slct") && i < last ? types[0] : second;
    if (HAS(and) || HAS(or) || HAS(xor))
        instruction->sources[last] = find_type("pred");
    if (IS("add") || IS("sub") || IS("fma"))
        instruction->sources[last] = types[0];
}

struct instruction parse_instruction(const char *spelling) {
    char *words = format_text("%s", spelling);
    struct instruction instruction = {.spelling = spelling, .opcode = strsep(&words, ".")};
    const struct number_type *types[4] = {0};
    int type_count = 0;
    for (const char *word; (word = strsep(&words, ".")) != NULL;) {
        if (find_type(word) != NULL)
            types[type_count++] = find_type(word);
        for (size_t i = 0; i < COUNT_OF(modifier_names); i++)
            instruction.modifiers |= (uint64_t)(strcmp(word, modifier_names[i]) == 0) << i;
        if (strcmp(word, "3") == 0) {
            instruction.source_count = 3;
            instruction.spelling = format_text("%.*s", (int)strlen(spelling) - 2, spelling);
        }
    }
    if (instruction.source_count == 0)
        instruction.source_count = count_sources(&instruction, types);
    assign_types(&instruction, types);
    return instruction;
}

static mpfr_rnd_t rounding_of(const struct instruction *instruction) {
    if (HAS(rz) || HAS(rzi))
        return MPFR_RNDZ;
    if (HAS(rm) || HAS(rmi))
        return MPFR_RNDD;
    return HAS(rp) || HAS(rpi) ? MPFR_RNDU : MPFR_RNDN;
}

/* In a cvt, .ftz is for f32 alone. */
static long double flush(const struct instruction *instruction, const struct number_type *type,
                         long double x) {
    bool applies = HAS(ftz) && is_float(type) && (!IS("cvt") || type->fraction_bits == 23);
    return applies && fabsl(x) < least_normal(type) ? copysignl(0, x) : x;
}

static long double least_integer(const struct number_type *type) {
    return is_signed(type) ? -ldexpl(1, type->bits - 1) : 0;
}

static uint64_t integer_bits(const struct number_type *type, long double x, bool saturates) {
    if (saturates)
        x = fminl(fmaxl(x, least_integer(type)), least_integer(type) + low_mask(type->bits));
    return (x < 0 ? (uint64_t)(int64_t)x : (uint64_t)x) & low_mask(type->bits);
}

static long double to_whole(const struct instruction *instruction, long double x) {
    if (HAS(rzi) || HAS(rni))
        return HAS(rzi) ? truncl(x) : rintl(x);
    if (HAS(rmi) || HAS(rpi))
        return HAS(rmi) ? floorl(x) : ceill(x);
    return x;
}

static uint64_t convert_to_integer(const struct instruction *instruction, long double x) {
    const struct number_type *to = instruction->result, *from = instruction->sources[0];
    if (isnan(x))
        return from->bits == 64 || to->bits == 64 ? UINT64_C(1) << (to->bits - 1) : 0;
    return integer_bits(to, to_whole(instruction, x), HAS(sat) || is_float(from));
}

static uint64_t pack(const struct instruction *instruction, const long double *x,
                     const uint64_t *sources) {
    const struct number_type *type = instruction->result;
    uint64_t rest = instruction->source_count == 3 ? sources[2] << 2 * type->bits : 0;
    return (uint32_t)(rest | integer_bits(type, x[0], true) << type->bits |
                      integer_bits(type, x[1], true));
}

static bool holds(const struct instruction *instruction, long double x, long double y) {
    if (isnan(x) || isnan(y))
        return HAS(equ) || HAS(neu) || HAS(ltu) || HAS(leu) || HAS(gtu) || HAS(geu) || HAS(nan);
    if (x == y)
        return HAS(eq) || HAS(le) || HAS(ge) || HAS(equ) || HAS(leu) || HAS(geu) || HAS(num);
    if (x < y)
        return HAS(ne) || HAS(lt) || HAS(le) || HAS(neu) || HAS(ltu) || HAS(leu) || HAS(num);
    return HAS(ne) || HAS(gt) || HAS(ge) || HAS(neu) || HAS(gtu) || HAS(geu) || HAS(num);
}

static bool combine(const struct instruction *instruction, bool x, bool y) {
    if (HAS(and) || HAS(or))
        return HAS(and) ? x && y : x || y;
    return HAS(xor) ? x != y : x;
}

static bool has_property(const struct instruction *instruction, long double x) {
    bool is_subnormal = x != 0 && fabsl(x) < least_normal(instruction->sources[0]);
    return (HAS(finite) && isfinite(x)) || (HAS(infinite) && isinf(x)) ||
           (HAS(number) && !isnan(x)) || (HAS(notanumber) && isnan(x)) ||
           (HAS(normal) && isfinite(x) && !is_subnormal) || (HAS(subnormal) && is_subnormal);
}

static long double extreme(const struct instruction *instruction, const long double *x) {
    long double best = NAN;
    for (int i = 0; i < instruction->source_count; i++) {
        long double next = HAS(abs) ? fabsl(x[i]) : x[i];
        if (isnan(next) && HAS(NaN))
            return NAN;
        bool is_less = next < best || (next == best && signbit(next) && !signbit(best));
        if (!isnan(next) && (isnan(best) || is_less == IS("min")))
            best = next;
    }
    return HAS(xorsign) && !signbit(x[0]) != !signbit(x[1]) ? -best : best;
}

static long double unrounded(const struct instruction *instruction, const long double *x) {
    if (IS("min") || IS("max"))
        return extreme(instruction, x);
    if (IS("abs") || IS("neg"))
        return IS("abs") ? fabsl(x[0]) : -x[0];
    if (IS("copysign"))
        return copysignl(x[1], x[0]);
    if (IS("div")) /* approximate, by a divisor past 2^126 */
        return x[0] * copysignl(0, x[1]);
    return to_whole(instruction, x[0]);
}

/* mpfr_set_ld is many times slower, and only 64-bit integers need it. */
static int set_exactly(mpfr_t number, long double x) {
    return x == (double)x ? mpfr_set_d(number, (double)x, MPFR_RNDN)
                          : mpfr_set_ld(number, x, MPFR_RNDN);
}

/* To 128 bits. Rounding to odd there makes a second rounding harmless. */
static void compute(const struct instruction *instruction, const long double *x, mpfr_t result) {
    MPFR_DECL_INIT(a, 64);
    MPFR_DECL_INIT(b, 64);
    MPFR_DECL_INIT(c, 64);
    mpfr_ptr operands[] = {a, b, c};
    for (int i = 0; i < instruction->source_count; i++)
        set_exactly(operands[i], x[i]);
    mpfr_rnd_t rounding = rounding_of(instruction);
    int side;
    if (IS("add") || IS("sub"))
        side = (IS("add") ? mpfr_add : mpfr_sub)(result, a, b, rounding);
    else if (IS("mul"))
        side = mpfr_mul(result, a, b, rounding);
    else if (IS("fma") || IS("mad"))
        side = mpfr_fma(result, a, b, c, rounding);
    else if (IS("div") && !(HAS(approx) && fabsl(x[1]) > 0x1p126))
        side = mpfr_div(result, a, b, rounding);
    else if (IS("rcp"))
        side = mpfr_ui_div(result, 1, a, rounding);
    else if (IS("sqrt"))
        side = mpfr_sqrt(result, a, rounding);
    else
        side = set_exactly(result, unrounded(instruction, x));
    if (side != 0 && mpfr_min_prec(result) < mpfr_get_prec(result))
        (side > 0 ? mpfr_nextbelow : mpfr_nextabove)(result);
    if (HAS(rna) && mpfr_regular_p(result)) /* a tie is no longer one */
        (mpfr_sgn(result) > 0 ? mpfr_nextabove : mpfr_nextbelow)(result);
}

static double rounded_result(const struct instruction *instruction, const long double *x) {
    const struct number_type *type = instruction->result;
    MPFR_DECL_INIT(exact, 128);
    compute(instruction, x, exact);
    double result =
        (double)flush(instruction, type, round_to_type(type, exact, rounding_of(instruction)));
    if (HAS(satfinite) && fabs(result) > largest_finite(type))
        result = copysign(largest_finite(type), result);
    if (HAS(sat))
        return result > 0 ? fmin(result, 1) : 0;
    return HAS(relu) && result <= 0 ? 0 : result;
}

/* The exact value of a function that a GPU approximates, and the manual's bound on the error. */
struct estimate {
    double exact, tolerance;
};

static struct estimate relative(double exact, double log2_of_error) {
    return (struct estimate){exact, fabs(exact) * exp2(log2_of_error)};
}

static struct estimate estimate(const struct instruction *instruction, double x) {
    int digits = instruction->result->fraction_bits;
    if (IS("ex2"))
        return relative(exp2(x), digits == 23 ? -23 : (digits == 10 ? -9.9 : -7));
    if (IS("lg2"))
        return x > 0.5 && x < 2 ? (struct estimate){log2(x), 0x1p-22} : relative(log2(x), -22);
    if (IS("tanh") && digits == 23)
        return relative(tanh(x), -11);
    if (IS("tanh"))
        return (struct estimate){tanh(x), exp2(digits == 10 ? -10.987 : -8)};
    if (IS("sin") || IS("cos")) {
        double tolerance = fabs(x) <= 2 * M_PI ? exp2(-20.5) : exp2(-14.7);
        return (struct estimate){IS("sin") ? sin(x) : cos(x),
                                 fabs(x) <= 100 * M_PI ? tolerance : 2};
    }
    if (digits == 52 && HAS(ftz)) /* both the source and the result have 20 bits of fraction */
        return relative(IS("rcp") ? 1 / x : 1 / sqrt(x), -19);
    return relative((double)(1 / sqrtl(x)), digits == 23 ? -22.9 : -52);
}

static const char *check_estimate(const struct instruction *instruction, double x, uint64_t bits) {
    const struct number_type *type = instruction->result;
    struct estimate expected = estimate(instruction, x);
    double actual = (double)decode(type, bits);
    double size = fabs(expected.exact);
    bool is_right;
    if (x == 0 || !isfinite(x) || !isfinite(size))
        is_right = is_same_number(actual, expected.exact);
    else if (size > largest_finite(type))
        is_right = isinf(actual);
    else if (size < least_normal(type) && HAS(ftz))
        is_right = actual == 0 || fabs(actual) == least_normal(type);
    else
        is_right = fabs(actual - expected.exact) <=
                   fmax(expected.tolerance, ldexp(least_normal(type), -type->fraction_bits));
    if (type->bits == 64 && HAS(ftz))
        is_right &= isnan(actual) ? bits == UINT64_C(0x7fffffff00000000) : (uint32_t)bits == 0;
    return is_right ? NULL : format_text("%a within %a", expected.exact, expected.tolerance);
}

static const char *check_float(const struct instruction *instruction, const long double *x,
                               uint64_t bits) {
    const struct number_type *type = instruction->result;
    if (HAS(approx) && !IS("div") && !IS("sqrt") && !(IS("rcp") && type->bits == 32))
        return check_estimate(instruction, (double)x[0], bits);
    double expected = rounded_result(instruction, x);
    if (isnan(expected) && (HAS(relu) || HAS(NaN)))
        return bits == encode(type, NAN) ? NULL : "the canonical NaN";
    bool is_padded = bits == encode(type, (double)decode(type, bits)) || isnan(expected);
    return is_same_number(decode(type, bits), expected) && is_padded ? NULL
                                                                     : format_text("%a", expected);
}

/* The sources of the result's element `index`, as numbers. */
static void read_sources(const struct instruction *instruction, const uint64_t *sources, int index,
                         long double *x) {
    bool joins_two = IS("cvt") && !HAS(pack) && instruction->source_count == 2;
    for (int i = 0; i < instruction->source_count; i++) {
        const struct number_type *type = instruction->sources[i];
        uint64_t bits =
            element_of(type, sources[joins_two ? 1 - index : i], index % type->elements);
        if (type->bits == 64 && HAS(approx) && HAS(ftz))
            bits &= UINT64_MAX << 32;
        x[i] = decode(type, bits);
        /* vosen/ptx_tests found that GPUs don't flush here. */
        if (!IS("cvt") || strcmp(instruction->result->name, "f16") != 0)
            x[i] = flush(instruction, type, x[i]);
    }
}

static uint64_t compare(const struct instruction *instruction, const uint64_t *sources) {
    const struct number_type *type = instruction->result;
    int count = instruction->sources[0]->elements, width = type->bits * type->elements / count;
    uint64_t truth = is_float(type) ? encode(type, 1) : low_mask(width), result = 0;
    for (int index = 0; index < (IS("setp") ? 2 : count); index++) {
        long double x[MAX_SOURCES] = {0};
        read_sources(instruction, sources, index, x);
        bool is_true = holds(instruction, x[0], x[1]) != (index == count);
        if (combine(instruction, is_true, x[2] != 0))
            result |= IS("setp") ? UINT64_C(1) << index : truth << (index * width);
    }
    return IS("setp") && instruction->sources[0]->bits * count == 16 ? result & 1 : result;
}

static uint64_t exact_bits(const struct instruction *instruction, const uint64_t *sources) {
    if (IS("set") || IS("setp"))
        return compare(instruction, sources);
    long double x[MAX_SOURCES] = {0};
    read_sources(instruction, sources, 0, x);
    if (IS("slct"))
        return sources[x[2] >= 0 ? 0 : 1];
    if (IS("testp"))
        return has_property(instruction, x[0]);
    return HAS(pack) ? pack(instruction, x, sources) : convert_to_integer(instruction, x[0]);
}

const char *find_fault(const struct instruction *instruction, const uint64_t *sources,
                       uint64_t result) {
    const struct number_type *type = instruction->result;
    if (!is_float(type) || IS("set") || IS("slct")) {
        uint64_t expected = exact_bits(instruction, sources);
        if (IS("cvt") && !HAS(pack) && type->bits == 8) /* in a 16-bit register */
            expected = (uint16_t)(int16_t)decode(type, expected);
        return result == expected ? NULL : format_text("%#llx", (unsigned long long)expected);
    }
    for (int index = 0; index < type->elements; index++) {
        long double x[MAX_SOURCES] = {0};
        read_sources(instruction, sources, index, x);
        const char *fault = check_float(instruction, x, element_of(type, result, index));
        if (fault != NULL)
            return fault;
    }
    return NULL;
}
