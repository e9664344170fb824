/* The text of `heddle ir --stage ssa`. */
#include <inttypes.h>

#include "ir/analysis/divergence.h"
#include "ir/flow.h"
#include "ir/math/math.h"
#include "support/decimal.h"

enum { COMMENT_COLUMN = 56 };

static const char *const spaces[] = {"generic", "global", "shared", "local", "const", "param"};
static const char *const orders[] = {"weak", "relaxed", "acquire", "release", "acq_rel", "sc"};
static const char *const comparisons[] = {"eq", "ne", "ult", "ule", "slt", "sle"};
static const char *const roundings[] = {"nearest", "zero", "down", "up"};
static const char *const barriers[] = {"sync", "arrive",         "count",       "all",
                                       "any",  "cluster_arrive", "cluster_wait"};
static const char *const texture_requests[] = {"sample", "gather", "query", "surface",
                                               "surface_query"};
static const char *const requests[] = {"bulk_copy", "group_product", "group_wait", "wide_atomic"};
static const char *const builtins[] = {"vprintf",     "malloc",        "free",
                                       "assert_fail", "set_condition", "device_call"};
static const char *const faults[] = {"trap",       "stack_overflow", "call_target",  "branch_index",
                                     "misaligned", "partial_warp",   "unequal_masks"};
static const char *const relations[] = {"false", "eq",  "gt",  "ge",  "lt",  "le",  "ne",  "num",
                                        "nan",   "equ", "gtu", "geu", "ltu", "leu", "neu", "true"};
static const char *const atomics[] = {"add",  "and", "or",  "xor",  "umin", "smin", "umax",
                                      "smax", "inc", "dec", "fadd", "exch", "cas",  "arrive"};
static const char *const specials[] = {
    "tid.x",   "tid.y",   "tid.z",        "ntid.x",     "ntid.y",   "ntid.z", "ctaid.x",
    "ctaid.y", "ctaid.z", "nctaid.x",     "nctaid.y",   "nctaid.z", "thread", "smid",
    "nsmid",   "gridid",  "dynamic_smem", "total_smem", "envreg",   "alone",  "one"};

static const char *const dot_signs[] = {"u8.u8", "s8.u8", "u8.s8", "s8.s8"};

static const char *const *const mode_names[OP_COUNT] = {
    [OP_SPECIAL] = specials,   [OP_COMPARE] = comparisons,
    [OP_FCOMPARE] = relations, [OP_FROUND] = roundings,
    [OP_ATOMIC] = atomics,     [OP_REDUCE] = atomics,
    [OP_BARRIER] = barriers,   [OP_TEXTURE] = texture_requests,
    [OP_BUILTIN] = builtins,   [OP_FAULT_IF] = faults,
    [OP_DOT] = dot_signs,      [OP_REQUEST] = requests,
};

static bool makes_float(const struct ir_value *value) {
    return ir_has_effect(value, E_FLOAT) && value->type >= I32 && value->op != OP_FLOAT_TO_S &&
           value->op != OP_FLOAT_TO_U;
}

/* Values are plain bits, so only its use tells that a constant is a float. */
static bool takes_floats(const struct ir_value *value) {
    bool chooses_float = false;
    for (uint32_t i = 0;
         (value->op == OP_SELECT || value->op == OP_PHI) && i < value->operand_count; i++)
        chooses_float |= makes_float(value->operands[i]);
    return chooses_float || (ir_has_effect(value, E_FLOAT) && value->op != OP_S_TO_FLOAT &&
                             value->op != OP_U_TO_FLOAT);
}

static int print_operand(FILE *output, const struct ir_value *value, bool is_float) {
    if (value->op != OP_CONSTANT)
        return fprintf(output, "%%%u", value->id);
    if (is_float && value->type >= I32)
        return fprintf(output, "%s", decimal_of_bits(value->immediate, value->type).text);
    int64_t number =
        value->type == I1 ? (int64_t)value->immediate : ir_signed(value->type, value->immediate);
    return number > -65536 && number <= 65536 ? fprintf(output, "%" PRId64, number)
                                              : fprintf(output, "%#" PRIx64, value->immediate);
}

static int print_operation(FILE *output, const struct ir_value *value, bool is_float) {
    int width = 0;
    if (value->op == OP_MATH) {
        char text[64] = "";
        FILE *name = fmemopen(text, sizeof text - 1, "w");
        if (name != NULL) {
            ir_print_math_mode(name, value);
            fclose(name);
        }
        width += fprintf(output, "%s", text);
    } else {
        width += fprintf(output, "%s", ir_op_table[value->op].name);
    }
    if (mode_names[value->op] != NULL)
        width += fprintf(output, ".%s", mode_names[value->op][value->mode]);
    if (ir_is_access(value) || value->space != SPACE_GENERIC)
        width += fprintf(output, ".%s", spaces[value->space]);
    if (value->order != ORDER_WEAK)
        width += fprintf(output, ".%s", orders[value->order]);
    if (value->op == OP_STORE && value->mode == STORE_BYPASSES_CACHE)
        width += fprintf(output, ".bypass");
    if (ir_is_access(value) && value->count > 1)
        width += fprintf(output, ".v%u", value->count);
    if (value->type != VOID)
        width += fprintf(output, " %c%d", is_float ? 'f' : 'i', value->type);
    if (value->symbol != NULL)
        width += fprintf(output, " %s", value->symbol->name);
    if (value->op == OP_ARGUMENT || value->op == OP_RESULT || value->op == OP_GET ||
        value->op == OP_SET || value->op == OP_SLOT)
        width += fprintf(output, " #%" PRIu64, value->immediate);
    return width;
}

static void print_value(FILE *output, const struct ir_divergence *divergence,
                        const struct ir_value *value, bool is_listed) {
    const struct ir_block *block = value->block;
    if (is_listed)
        fprintf(output, IR_PLACE_FORMAT "\n", value->location.file, value->location.line);
    int width = fprintf(output, "    ");
    if (value->type != VOID || value->op == OP_CALL || value->op == OP_PRODUCT ||
        value->op == OP_TEXTURE || value->op == OP_REQUEST)
        width += fprintf(output, "%%%u = ", value->id);
    width += print_operation(output, value, is_listed && makes_float(value));
    for (uint32_t i = 0; i < value->operand_count; i++) {
        width += fprintf(output, i == 0 ? " " : ", ");
        if (value->op == OP_PHI)
            width += fprintf(output, "b%u: ", block->predecessors.items[i]->index);
        width += print_operand(output, value->operands[i], is_listed && takes_floats(value));
        if (i == 0 && ir_is_access(value) && value->immediate != 0)
            width += fprintf(output, "%+" PRId64, (int64_t)value->immediate);
    }
    for (uint32_t i = 0; value == block->last && i < block->successor_count; i++)
        width += fprintf(output, " b%u", block->successors[i]->index);
    int padding = MAX_OF(COMMENT_COLUMN - width, 1);
    if (divergence != NULL && value->type != VOID) {
        fprintf(output, "%*s; ", padding, "");
        shape_print(output, ir_shape_of(divergence, value), value->type);
    } else if (divergence != NULL && value->op == OP_BRANCH) {
        fprintf(output, "%*s; %s", padding, "",
                divergence->blocks[block->index].is_divergent ? "divergent" : "uniform");
    }
    fputc('\n', output);
}

static void print_block(FILE *output, const struct ir_divergence *divergence,
                        const struct ir_block *block, bool is_listed) {
    const struct block_flow *flow = divergence != NULL ? &divergence->blocks[block->index] : NULL;
    fprintf(output, "b%u:%s", block->index,
            flow != NULL && ir_is_loop_header(block) ? " loop" : "");
    for (uint32_t i = 0; flow != NULL && i < flow->parked.count; i++)
        fprintf(output, "%s b%u", i == 0 ? " masked, with lanes parked at" : "",
                flow->parked.items[i]);
    fputc('\n', output);
    IR_FOR_EACH_VALUE (value, block)
        print_value(output, divergence, value, is_listed);
}

void ir_print_program(FILE *output, const struct ir_program *program) {
    bool is_first_tier = ir_has_flag(program, SPECIALISE_FIRST_TIER);
    const char *form = program->width == 1 ? "thread form" : "wide form";
    IR_FOR_EACH_ROUTINE (routine, program) {
        if (ir_includes(routine->facts, IR_LOOPS) && !is_first_tier)
            ir_establish(routine, IR_SHAPES);
        fprintf(output, "%s %s, %s\n", routine->index == 0 ? "kernel" : "\nfunction",
                routine->function->symbol->name, is_first_tier ? "first tier" : form);
        IR_FOR_EACH_BLOCK (block, routine->function)
            print_block(output, ir_includes(routine->facts, IR_SHAPES) ? routine->divergence : NULL,
                        block, routine->function->names_ptx_lines);
    }
}
