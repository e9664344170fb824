/* Runs gathers that stand close together in one loop over the lanes, with the arithmetic between
 * them. In `sum += a[j] * x[column[j]]`, vectors would only be built to be taken apart again. Such
 * a group holds no store, so the order of the lanes can't be seen. */
#include "backend/emit/address.h"

enum { LONGEST_GAP = 4, LONGEST_TAIL = 2, LARGEST_GROUP = 128 }; /* in varying operations */

static bool is_gather(const struct emitter *e, const struct ir_value *value) {
    if (value->op != OP_LOAD || value->order != ORDER_WEAK || value->count != 1 ||
        !is_varying(e, value->operands[0]))
        return false;
    struct guess guess = e->guesses[value->operands[0]->id];
    return guess.kind != GUESS_STRIDE || (guess.stride != 0 && guess.stride != value->type / 8);
}

static bool goes_in_loop(const struct emitter *e, const struct ir_value *value) {
    if (!ir_is_arithmetic(value) || !is_varying(e, value))
        return is_gather(e, value);
    for (uint32_t i = 0; i < value->operand_count; i++)
        if (value->operands[i]->type == I1)
            return false;
    return value->type != I1;
}

/* These depend on nothing varying. */
static bool goes_before_loop(const struct emitter *e, const struct ir_value *value) {
    if (value->op == OP_LOAD)
        return value->order == ORDER_WEAK && value->count == 1 &&
               !is_varying(e, value->operands[0]);
    return ir_is_arithmetic(value) && !is_varying(e, value);
}

/* A scalar access gets its address arithmetic nearly for nothing. */
static bool is_address_arithmetic(const struct ir_value *value) {
    return value->type == I64 &&
           (value->op == OP_ADD || value->op == OP_MUL || value->op == OP_SHL ||
            value->op == OP_SEXT || value->op == OP_ZEXT);
}

const struct ir_value *find_gather_group(const struct emitter *e, const struct ir_value *first) {
    const struct ir_value *last = NULL;
    uint32_t gathers = 0, gap = 0, size = 0;
    for (const struct ir_value *value = first; size++ < LARGEST_GROUP; value = value->next) {
        if (!goes_in_loop(e, value)) {
            if (value == first || !goes_before_loop(e, value))
                break;
        } else if (is_gather(e, value)) {
            gathers++;
            gap = 0;
            last = value;
        } else if (!is_address_arithmetic(value)) {
            if (gathers == 0 || ++gap > LONGEST_GAP)
                break;
            if (gap <= LONGEST_TAIL && value->previous == last)
                last = value;
        }
    }
    return gathers > 1 ? last : NULL;
}

struct member {
    const struct ir_value *value;
    struct lane_reader input; /* for a value from outside the loop */
    struct lane_writer output;
    uint32_t uses_in_loop;
    LLVMValueRef scalar;
    bool is_in_loop;
};

struct group {
    ARRAY(struct member) members;
};

static struct member *member_for(struct emitter *e, struct group *g, const struct ir_value *value) {
    for (uint32_t i = g->members.count; i-- > 0;)
        if (g->members.items[i].value == value)
            return &g->members.items[i];
    ARRAY_PUSH(e->arena, g->members,
               (struct member){.value = value, .input = prepare_lanes(e, value)});
    return &ARRAY_LAST(g->members);
}

static void emit_member(struct emitter *e, struct group *g, struct member *member,
                        LLVMValueRef lane) {
    const struct ir_value *value = member->value;
    if (!member->is_in_loop) {
        member->scalar = read_lane(e, member->input, lane);
        return;
    }
    set_location(e, value->location);
    LLVMValueRef operands[3] = {0};
    for (uint32_t i = 0; i < value->operand_count; i++)
        operands[i] = member_for(e, g, value->operands[i])->scalar;
    member->scalar = value->op == OP_LOAD ? load_from(e, value, integer_type(e, value->type),
                                                      pointer_from(e, value, operands[0]))
                                          : emit_operation(e, value, operands);
}

void emit_gather_group(struct emitter *e, const struct ir_value *first,
                       const struct ir_value *last) {
    for (const struct ir_value *value = first; value != last->next; value = value->next) {
        set_location(e, value->location);
        import_operands(e, value);
        if (!goes_in_loop(e, value)) {
            emit_value(e, value);
            export_value(e, value);
        }
    }
    struct group g = {0};
    e->lane_arrays_in_use = 0;
    for (const struct ir_value *value = first; value != last->next; value = value->next) {
        if (!goes_in_loop(e, value))
            continue;
        for (uint32_t i = 0; i < value->operand_count; i++)
            member_for(e, &g, value->operands[i])->uses_in_loop++;
        ARRAY_PUSH(e->arena, g.members, (struct member){.value = value, .is_in_loop = true});
        e->result->gather_count += value->op == OP_LOAD;
    }
    struct lane_loop loop = begin_lanes(e, e->mask);
    for (uint32_t i = 0; i < g.members.count; i++)
        emit_member(e, &g, &g.members.items[i], loop.lane);
    for (uint32_t i = 0; i < g.members.count; i++) {
        struct member *member = &g.members.items[i];
        if (member->is_in_loop && member->uses_in_loop < e->values[member->value->id].use_count) {
            member->output = begin_result(e, member->value->type);
            write_lane(e, member->output, loop.lane, member->scalar);
        }
    }
    end_lanes(e, loop);
    for (uint32_t i = 0; i < g.members.count; i++) {
        const struct member *member = &g.members.items[i];
        if (member->output.array != NULL) {
            end_result(e, member->output, define(e, member->value)->parts);
            export_value(e, member->value);
        }
    }
}
