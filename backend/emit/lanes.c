/* Values in their shapes, and the ways from one shape to another. */
#include "backend/emit/emitter.h"

const struct shape *shape_of(const struct emitter *e, const struct ir_value *value) {
    return ir_shape_of(e->routine->divergence, value);
}

bool is_uniform(const struct emitter *e, const struct ir_value *value) {
    return shape_is_uniform(shape_of(e, value));
}

/* The shape of the i32 whose wrapping the value depends on, or NULL. */
static const struct shape *origin_shape(const struct emitter *e, const struct ir_value *value) {
    const struct shape *shape = shape_of(e, value);
    return shape->kind == SHAPE_LINEAR && shape->extension != NULL
               ? shape_of(e, shape->extension->operands[0])
               : NULL;
}

uint32_t part_count(const struct emitter *e, const struct ir_value *value) {
    const struct shape *shape = shape_of(e, value), *origin = origin_shape(e, value);
    return shape->kind == SHAPE_VARYING ? 1 : shape->pieces + (origin != NULL ? origin->pieces : 0);
}

LLVMTypeRef part_type(const struct emitter *e, const struct ir_value *value, uint32_t part) {
    const struct shape *shape = shape_of(e, value);
    if (shape->kind == SHAPE_VARYING)
        return LLVMVectorType(integer_type(e, value->type), GANG_WIDTH);
    return part < shape->pieces ? integer_type(e, value->type) : e->i32;
}

LLVMValueRef *slots_for(struct emitter *e, const struct ir_value *value, LLVMValueRef **slots) {
    if (*slots == NULL) {
        *slots = ARENA_ARRAY(e->arena, LLVMValueRef, part_count(e, value));
        for (uint32_t i = 0; i < part_count(e, value); i++)
            (*slots)[i] = new_slot(e, part_type(e, value, i));
    }
    return *slots;
}

struct lanes *define(struct emitter *e, const struct ir_value *value) {
    struct value_state *state = &e->values[value->id];
    state->lanes =
        (struct lanes){.parts = ARENA_ARRAY(e->arena, LLVMValueRef, part_count(e, value))};
    state->valid_in = e->block;
    return &state->lanes;
}

void define_as(struct emitter *e, const struct ir_value *value, LLVMValueRef only_part) {
    /* A shape may be weaker than the facts. */
    if (shape_of(e, value)->kind == SHAPE_VARYING && !is_vector(only_part))
        only_part = splat(e, only_part, GANG_WIDTH);
    define(e, value)->parts[0] = only_part;
}

const struct lanes *lanes_of(struct emitter *e, const struct ir_value *value) {
    struct value_state *state = &e->values[value->id];
    if (value->op == OP_CONSTANT && state->lanes.parts == NULL)
        define_as(e, value, LLVMConstInt(integer_type(e, value->type), value->immediate, false));
    return &state->lanes;
}

LLVMValueRef lane_of(struct emitter *e, const struct ir_value *value, uint32_t lane) {
    const struct shape *shape = shape_of(e, value);
    if (shape_is_known(shape, value->type))
        return LLVMConstInt(integer_type(e, value->type), shape->offsets[lane], false);
    uint32_t length = shape_piece_length(shape->pieces);
    LLVMValueRef base = lanes_of(e, value)->parts[lane / length];
    int64_t distance = shape_distance(shape, value->type, lane - lane % length, lane);
    return distance == 0 ? base
                         : binary_constant(e, LLVMAdd, as_integer(e, base), (uint64_t)distance);
}

LLVMValueRef scalar_of(struct emitter *e, const struct ir_value *value) {
    return lane_of(e, value, 0);
}

/* Each lane's distance from the first of its piece, as constants of `bits` bits. */
static void find_distances(struct emitter *e, const struct shape *shape, enum ir_type type,
                           uint32_t bits, LLVMValueRef *distances) {
    uint32_t length = shape_piece_length(shape->pieces);
    for (uint32_t lane = 0; lane < GANG_WIDTH; lane++) {
        uint64_t distance = (uint64_t)shape_distance(shape, type, lane - lane % length, lane);
        distances[lane] = LLVMConstInt(integer_type(e, bits), distance & ir_low_bits(bits), false);
    }
}

/* Base plus distance, in `bits` bits: of the lane numbered `lane`, or with NULL of all lanes. */
static LLVMValueRef apply_formula(struct emitter *e, const struct shape *shape, enum ir_type type,
                                  const LLVMValueRef *bases, uint32_t bits, LLVMValueRef lane) {
    uint32_t length = shape_piece_length(shape->pieces);
    LLVMValueRef pieces[MOST_PIECES] = {0}, distances[GANG_WIDTH];
    for (uint32_t i = 0; i < shape->pieces; i++) {
        pieces[i] = resize(e, bases[i], bits, false);
        if (lane == NULL)
            pieces[i] = splat(e, pieces[i], length);
        else if (i > 0)
            pieces[0] = choose(e, compare_constant(e, LLVMIntUGE, lane, (uint64_t)i * length),
                               pieces[i], pieces[0]);
    }
    find_distances(e, shape, type, bits, distances);
    if (lane == NULL)
        return binary(e, LLVMAdd, concatenate(e, pieces, shape->pieces),
                      LLVMConstVector(distances, GANG_WIDTH));
    int64_t stride;
    if (shape_has_stride(shape, type, &stride)) {
        LLVMValueRef within = resize(e, binary_constant(e, LLVMAnd, lane, length - 1), bits, false);
        return binary(e, LLVMAdd, pieces[0], binary_constant(e, LLVMMul, within, (uint64_t)stride));
    }
    LLVMTypeRef element = integer_type(e, bits);
    LLVMValueRef table = LLVMAddGlobal(e->module, LLVMArrayType2(element, GANG_WIDTH), "distances");
    LLVMSetInitializer(table, LLVMConstArray2(element, distances, GANG_WIDTH));
    LLVMSetLinkage(table, LLVMPrivateLinkage);
    LLVMSetGlobalConstant(table, true);
    return binary(e, LLVMAdd, pieces[0],
                  LLVMBuildLoad2(e->b, element, element_pointer(e, element, table, lane), ""));
}

static LLVMValueRef evaluate_linear(struct emitter *e, const struct ir_value *value,
                                    LLVMValueRef lane) {
    const struct shape *shape = shape_of(e, value), *origin = origin_shape(e, value);
    const LLVMValueRef *parts = lanes_of(e, value)->parts;
    LLVMValueRef result = apply_formula(e, shape, value->type, parts, value->type, lane);
    if (origin == NULL)
        return result;
    LLVMValueRef unwrapped = apply_formula(e, origin, I32, parts + shape->pieces, 64, lane);
    LLVMValueRef wraps = binary_constant(e, LLVMAShr, unwrapped, 32);
    return binary(e, LLVMAdd, result, binary_constant(e, LLVMMul, wraps, shape->wrap_step));
}

LLVMValueRef vector_of(struct emitter *e, const struct ir_value *value) {
    const struct shape *shape = shape_of(e, value);
    if (shape->kind == SHAPE_VARYING)
        return lanes_of(e, value)->parts[0];
    if (shape_is_known(shape, value->type)) {
        LLVMValueRef elements[GANG_WIDTH];
        for (uint32_t lane = 0; lane < GANG_WIDTH; lane++)
            elements[lane] = lane_of(e, value, lane);
        return LLVMConstVector(elements, GANG_WIDTH);
    }
    return shape_is_uniform(shape) ? splat(e, scalar_of(e, value), GANG_WIDTH)
                                   : evaluate_linear(e, value, NULL);
}

static LLVMValueRef predicate_bits(struct emitter *e, const struct ir_value *predicate) {
    const struct shape *shape = shape_of(e, predicate);
    uint32_t pieces = shape_is_known(shape, I1) ? GANG_WIDTH : shape->pieces;
    if (pieces != GANG_WIDTH && !shape_is_flat(shape, pieces))
        return LLVMBuildBitCast(e->b, vector_of(e, predicate), e->i32, "");
    uint32_t length = shape_piece_length(pieces);
    LLVMValueRef bits = word(e, 0);
    for (uint32_t first = 0; first < GANG_WIDTH; first += length) {
        LLVMValueRef piece = word(e, (uint32_t)(ir_low_bits(length) << first));
        bits = binary(e, LLVMOr, choose(e, lane_of(e, predicate, first), piece, word(e, 0)), bits);
    }
    return bits;
}

LLVMValueRef true_lanes(struct emitter *e, const struct ir_value *predicate) {
    struct lanes lanes = *lanes_of(e, predicate);
    if (lanes.all_true == NULL)
        return binary(e, LLVMAnd, predicate_bits(e, predicate), e->mask);
    LLVMValueRef result = new_slot(e, e->i32);
    LLVMBasicBlockRef done = new_block(e, "tested");
    LLVMBasicBlockRef next = enter_if(e, lanes.all_true, EITHER);
    write_slot(e, result, e->mask);
    jump_and_enter(e, done, next);
    next = enter_if(e, lanes.all_false, EITHER);
    write_slot(e, result, word(e, 0));
    jump_and_enter(e, done, next);
    write_slot(e, result, binary(e, LLVMAnd, predicate_bits(e, predicate), e->mask));
    jump_and_enter(e, done, done);
    return read_slot(e, result);
}

void convert_parts(struct emitter *e, const struct ir_value *value, const struct ir_value *target,
                   LLVMValueRef *parts) {
    const struct shape *shape = shape_of(e, target);
    if (shape->kind == SHAPE_VARYING) {
        parts[0] = vector_of(e, value);
        return;
    }
    for (uint32_t i = 0; i < shape->pieces; i++)
        parts[i] = lane_of(e, value, i * shape_piece_length(shape->pieces));
    const struct shape *own = shape_of(e, value);
    for (uint32_t i = shape->pieces; i < part_count(e, target); i++)
        parts[i] = own->extension != NULL
                       ? lanes_of(e, value)->parts[own->pieces + i - shape->pieces]
                       : word(e, 1U << 31); /* as far from a wrap as can be */
}

LLVMValueRef does_not_wrap(struct emitter *e, const struct ir_value *value) {
    const struct shape *origin = origin_shape(e, value);
    LLVMValueRef is_safe = LLVMConstAllOnes(integer_type(e, 1));
    for (uint32_t i = 0; origin != NULL && i < origin->pieces; i++) {
        uint32_t length = shape_piece_length(origin->pieces);
        struct shape_span span = shape_span_of(origin, I32, i * length, length);
        LLVMValueRef first = lanes_of(e, value)->parts[shape_of(e, value)->pieces + i];
        LLVMValueRef least = binary_constant(e, LLVMAdd, first, (uint64_t)span.least);
        uint64_t limit = UINT32_MAX - (uint64_t)(span.greatest - span.least);
        is_safe = binary(e, LLVMAnd, compare_constant(e, LLVMIntULE, least, limit), is_safe);
    }
    return is_safe;
}

LLVMValueRef all_lanes_run(struct emitter *e) {
    return compare_constant(e, LLVMIntEQ, e->mask, UINT32_MAX);
}

/* An operation's arrays are dead when it ends, so all operations share them. */
static LLVMValueRef new_lane_array(struct emitter *e, LLVMTypeRef element) {
    if (e->program->width == 1)
        return new_slot(e, element);
    if (e->lane_arrays_in_use == e->lane_arrays.count) {
        LLVMValueRef array = new_slot(e, LLVMArrayType2(e->i64, GANG_WIDTH));
        LLVMSetAlignment(array, e->target->vector_bits / 8);
        ARRAY_PUSH(e->arena, e->lane_arrays, array);
    }
    return e->lane_arrays.items[e->lane_arrays_in_use++];
}

struct lane_reader prepare_lanes(struct emitter *e, const struct ir_value *value) {
    struct lane_reader reader = {value, NULL};
    lanes_of(e, value);
    if (shape_of(e, value)->kind == SHAPE_VARYING) {
        reader.array = new_lane_array(e, integer_type(e, value->type));
        LLVMSetAlignment(LLVMBuildStore(e->b, vector_of(e, value), reader.array),
                         LLVMGetAlignment(reader.array));
    }
    return reader;
}

LLVMValueRef read_lane(struct emitter *e, struct lane_reader reader, LLVMValueRef lane) {
    LLVMTypeRef type = integer_type(e, reader.value->type);
    if (reader.array != NULL)
        return LLVMBuildLoad2(e->b, type, element_pointer(e, type, reader.array, lane), "");
    return is_uniform(e, reader.value) ? as_integer(e, scalar_of(e, reader.value))
                                       : evaluate_linear(e, reader.value, lane);
}

struct lane_writer begin_result(struct emitter *e, enum ir_type type) {
    return (struct lane_writer){new_lane_array(e, integer_type(e, type)), integer_type(e, type)};
}

void write_lane(struct emitter *e, struct lane_writer writer, LLVMValueRef lane,
                LLVMValueRef value) {
    LLVMBuildStore(e->b, value, element_pointer(e, writer.type, writer.array, lane));
}

LLVMValueRef end_result(struct emitter *e, struct lane_writer writer) {
    LLVMTypeRef type =
        e->program->width == 1 ? writer.type : LLVMVectorType(writer.type, GANG_WIDTH);
    LLVMValueRef result = LLVMBuildLoad2(e->b, type, writer.array, "");
    LLVMSetAlignment(result, LLVMGetAlignment(writer.array));
    return result;
}
