#include "backend/emit/address.h"

#include <llvm/Config/llvm-config.h>

/* Of accesses written out lane by lane, in one kernel. */
enum { MOST_UNROLLED_IN_LOOPS = 8, MOST_UNROLLED_ELSEWHERE = 4 };

LLVMValueRef pointer_from(struct emitter *e, const struct ir_value *access, LLVMValueRef address) {
    address = resize(e, address, 64, true); /* an offset may be negative before its displacement */
    LLVMValueRef pointer =
        ir_has_window(access->space)
            ? element_pointer(e, integer_type(e, 8), window_pointer(e, access->space), address)
            : LLVMBuildIntToPtr(e->b, address, e->pointer, "");
    return byte_offset(e, pointer, (int64_t)access->immediate);
}

/* Between regions, only the operands of this block's own values are sure to be at hand. Those that
 * live only inside a group of fused gathers never are. */
static bool is_visible(const struct emitter *e, const struct ir_value *value, enum ir_op op) {
    for (uint32_t i = 0; i < value->operand_count; i++)
        if (value->operands[i]->op != OP_CONSTANT &&
            e->values[value->operands[i]->id].lanes.parts == NULL)
            return false;
    return value->op == op && (e->regions == NULL || value->block == e->block) &&
           is_varying(e, value);
}

/* Looks through `base + extend(index) * scale`, so that no vector of 64-bit addresses is made. */
struct lane_addresses split_address(struct emitter *e, const struct ir_value *access) {
    const struct ir_value *index = access->operands[0];
    LLVMValueRef base = LLVMConstNull(integer_type(e, index->type));
    struct lane_addresses addresses = {.scale = 1, .is_signed = true};
    if (index->type == I64 && is_visible(e, index, OP_ADD)) {
        bool base_is_last = is_uniform(e, index->operands[1]);
        if (is_uniform(e, index->operands[base_is_last])) {
            base = scalar_of(e, index->operands[base_is_last]);
            index = index->operands[!base_is_last];
        }
    }
    if (index->type == I64 && (is_visible(e, index, OP_MUL) || is_visible(e, index, OP_SHL)) &&
        index->operands[1]->op == OP_CONSTANT) {
        uint64_t constant = index->operands[1]->immediate;
        addresses.scale = index->op == OP_MUL ? constant : ir_low_bits(MIN_OF(constant, 64)) + 1;
        index = index->operands[0];
    }
    if ((is_visible(e, index, OP_SEXT) || is_visible(e, index, OP_ZEXT)) &&
        index->operands[0]->type >= I8) {
        addresses.is_signed = index->op == OP_SEXT;
        index = index->operands[0];
    }
    addresses.base = LLVMBuildPtrToInt(e->b, pointer_from(e, access, base), e->i64, "");
    addresses.index.value = index;
    return addresses;
}

struct lane_addresses prepare_addresses(struct emitter *e, const struct ir_value *access) {
    struct lane_addresses addresses = split_address(e, access);
    addresses.index = prepare_lanes(e, addresses.index.value);
    return addresses;
}

LLVMValueRef lane_pointer(struct emitter *e, const struct lane_addresses *addresses,
                          LLVMValueRef lane) {
    return indexed_pointer(e, addresses, read_lane(e, addresses->index, lane));
}

LLVMValueRef indexed_pointer(struct emitter *e, const struct lane_addresses *addresses,
                             LLVMValueRef index) {
    index = resize(e, index, 64, addresses->is_signed);
    LLVMValueRef offset = binary_constant(e, LLVMMul, index, addresses->scale);
    return LLVMBuildIntToPtr(e->b, binary(e, LLVMAdd, addresses->base, offset), e->pointer, "");
}

static LLVMValueRef qualify(const struct ir_value *access, LLVMValueRef instruction) {
    LLVMSetAlignment(instruction, 1);
    LLVMSetVolatile(instruction, access->order != ORDER_WEAK);
    return instruction;
}

LLVMValueRef load_from(struct emitter *e, const struct ir_value *access, LLVMTypeRef type,
                       LLVMValueRef pointer) {
    return qualify(access, LLVMBuildLoad2(e->b, type, pointer, ""));
}

void store_to(struct emitter *e, const struct ir_value *access, LLVMValueRef value,
              LLVMValueRef pointer) {
    qualify(access, LLVMBuildStore(e->b, value, pointer));
}

static bool fits_one_access(const struct ir_value *access) {
    uint32_t bits = access->count * ir_access_type(access);
    return access->count > 1 && bits <= 128 && (bits & (bits - 1)) == 0;
}

bool must_stay_whole(const struct ir_value *access) {
    return access->order != ORDER_WEAK && fits_one_access(access);
}

static LLVMTypeRef whole_type(const struct emitter *e, const struct ir_value *access) {
    uint32_t bits = access->count * ir_access_type(access);
    return bits <= 64 ? integer_type(e, bits) : LLVMVectorType(e->i64, 2);
}

void load_record(struct emitter *e, const struct ir_value *load, LLVMValueRef pointer,
                 LLVMValueRef *elements) {
    LLVMTypeRef type = integer_type(e, load->type);
    LLVMValueRef whole = NULL;
    if (must_stay_whole(load))
        whole = LLVMBuildBitCast(e->b, load_from(e, load, whole_type(e, load), pointer),
                                 LLVMVectorType(type, load->count), "");
    for (uint32_t i = 0; i < load->count; i++)
        elements[i] =
            whole != NULL
                ? LLVMBuildExtractElement(e->b, whole, word(e, i), "")
                : load_from(e, load, type, byte_offset(e, pointer, (int64_t)i * load->type / 8));
}

void store_record(struct emitter *e, const struct ir_value *store, const LLVMValueRef *elements,
                  LLVMValueRef pointer) {
    enum ir_type type = ir_access_type(store);
    if (!fits_one_access(store) || store->space == SPACE_SHARED) {
        for (uint32_t i = 0; i < store->count; i++)
            store_to(e, store, elements[i], byte_offset(e, pointer, (int64_t)i * type / 8));
        return;
    }
    LLVMValueRef whole = LLVMGetPoison(LLVMVectorType(integer_type(e, type), store->count));
    for (uint32_t i = 0; i < store->count; i++)
        whole = LLVMBuildInsertElement(e->b, whole, as_integer(e, elements[i]), word(e, i), "");
    /* Even a plain one: older CUB stores with .cg. Being volatile keeps LLVM from splitting it. */
    LLVMValueRef instruction =
        LLVMBuildStore(e->b, LLVMBuildBitCast(e->b, whole, whole_type(e, store), ""), pointer);
    LLVMSetAlignment(instruction, 1);
    LLVMSetVolatile(instruction, true);
}

void begin_access(struct emitter *e, const struct ir_value *access) {
    if (e->program->width == 1 && access->order != ORDER_WEAK && access->op != OP_ATOMIC)
        call_service(e, SERVICE(step), NULL, VALUES(e->gang));
    if (access->order >= ORDER_RELEASE)
        LLVMBuildFence(e->b, LLVMAtomicOrderingRelease, false, "");
}

void end_access(struct emitter *e, const struct ir_value *access) {
    if (access->order >= ORDER_ACQUIRE && access->order != ORDER_RELEASE)
        LLVMBuildFence(e->b, LLVMAtomicOrderingAcquire, false, "");
}

static struct run find_run(const struct shape *shape, const struct ir_value *access, uint32_t first,
                           uint32_t length) {
    enum ir_type address_type = access->operands[0]->type;
    uint64_t size = ir_access_type(access) / 8;
    struct shape_span span = shape_span_of(shape, address_type, first, length);
    struct run run = {.first = first, .length = length, .lowest = span.least};
    uint64_t spread = ((uint64_t)span.greatest - (uint64_t)span.least) / size;
    if (spread >= (uint64_t)MAX_OF(2 * access->count, 4) * length)
        return run;
    run.is_contiguous = access->count == 1;
    for (uint32_t i = 0; i < length; i++) {
        uint64_t offset =
            (uint64_t)(shape_distance(shape, address_type, first, first + i) - span.least);
        if (offset % size != 0)
            return (struct run){.first = first, .length = length};
        run.positions[i] = (uint32_t)(offset / size);
        run.is_contiguous &= run.positions[i] == i;
    }
    run.extent = (uint32_t)spread + access->count;
    return run;
}

static struct layout cut_into_runs(const struct shape *shape, const struct ir_value *access,
                                   uint32_t count) {
    struct layout layout = {.run_count = count, .is_contiguous = true, .is_compact = true};
    uint32_t length = shape_piece_length(count);
    for (uint32_t i = 0; i < count; i++) {
        layout.runs[i] = find_run(shape, access, i * length, length);
        layout.is_contiguous &= layout.runs[i].is_contiguous;
        layout.is_compact &= layout.runs[i].extent > 0;
    }
    return layout;
}

struct layout find_layout(const struct emitter *e, const struct ir_value *access) {
    const struct shape *shape = shape_of(e, access->operands[0]);
    uint32_t fewest = MAX_OF(shape->pieces, e->chunk_count);
    for (uint32_t count = fewest; count <= MOST_PIECES; count *= 2) {
        struct layout layout = cut_into_runs(shape, access, count);
        if (layout.is_contiguous || shape_is_flat(shape, count))
            return layout;
    }
    struct layout layout = cut_into_runs(shape, access, fewest);
    while (!layout.is_compact && layout.run_count < MOST_PIECES)
        layout = cut_into_runs(shape, access, layout.run_count * 2);
    return layout;
}

LLVMValueRef in_run(struct emitter *e, LLVMValueRef chunk, const struct run *run) {
    return slice(e, chunk, run->first % e->chunk_length, run->length);
}

LLVMValueRef running_in(struct emitter *e, const struct run *run) {
    return in_run(e, bits_to_chunk(e, e->mask, run->first / e->chunk_length), run);
}

LLVMValueRef run_pointer(struct emitter *e, const struct ir_value *access, const struct run *run,
                         bool is_guarded) {
    const struct ir_value *address = access->operands[0];
    const struct shape *shape = shape_of(e, address);
    uint32_t length = shape_piece_length(shape->pieces), first = run->first - run->first % length;
    LLVMValueRef base = as_integer(e, lane_of(e, address, first));
    if (is_guarded && shape->pieces > 1) {
        LLVMValueRef running = binary_constant(e, LLVMAnd, e->mask, ir_low_bits(length) << first);
        base = choose(e, compare_constant(e, LLVMIntNE, running, 0), base,
                      constant_like(base, 0 - access->immediate));
    }
    return byte_offset(e, pointer_from(e, access, base),
                       shape_distance(shape, address->type, first, run->first));
}

bool stays_in_margin(const struct emitter *e, const struct ir_value *access) {
    const struct shape *shape = shape_of(e, access->operands[0]);
    uint32_t length = shape_piece_length(shape->pieces);
    for (uint32_t first = 0; access->space == SPACE_SHARED && first < GANG_WIDTH; first += length) {
        struct shape_span span = shape_span_of(shape, I32, first, length);
        if (span.greatest - span.least > SHARED_MARGIN - IR_MAX_ACCESS_COUNT * 8)
            return false;
    }
    return access->space == SPACE_SHARED;
}

bool can_mask(const struct emitter *e, const struct ir_value *access) {
    return ir_access_type(access) >= e->target->least_masked_bits && access->order == ORDER_WEAK;
}

#if LLVM_VERSION_MAJOR < 22
#define UNALIGNED(e, pointer) pointer, word(e, 1)
#else
#define UNALIGNED(e, pointer) pointer
#endif

LLVMValueRef masked_load(struct emitter *e, const struct run *run, LLVMTypeRef type,
                         LLVMValueRef pointer) {
    return call_intrinsic(e, "llvm.masked.load", (LLVMTypeRef[]){type, e->pointer}, 2,
                          VALUES(UNALIGNED(e, pointer), running_in(e, run), LLVMConstNull(type)));
}

void masked_store(struct emitter *e, const struct run *run, LLVMValueRef values,
                  LLVMValueRef pointer) {
    call_intrinsic(e, "llvm.masked.store", (LLVMTypeRef[]){LLVMTypeOf(values), e->pointer}, 2,
                   VALUES(values, UNALIGNED(e, pointer), running_in(e, run)));
}

bool may_unroll(struct emitter *e, const struct ir_value *access) {
    e->result->gather_count++;
    uint32_t *used = &e->unrolled_accesses[access->block->loop != NULL];
    uint32_t limit = access->block->loop != NULL ? MOST_UNROLLED_IN_LOOPS : MOST_UNROLLED_ELSEWHERE;
    uint32_t cost = access->op == OP_LOAD ? (access->count + 1) / 2 : access->count;
    if (*used + cost > limit)
        return false;
    *used += cost;
    return true;
}

void emit_access(struct emitter *e, const struct ir_value *access, struct access_methods methods,
                 void *state) {
    LLVMBasicBlockRef done = new_block(e, "accessed"), by_lane = new_block(e, "by_lane");
    LLVMValueRef is_linear = does_not_wrap(e, access->operands[0]), is_full = all_lanes_run(e);
    bool needs_lane_loop = !LLVMIsConstant(is_linear);
    if (needs_lane_loop) {
        LLVMBasicBlockRef linear = new_block(e, "linear");
        branch(e, is_linear, LIKELY, linear, by_lane);
        enter_block(e, linear);
    }
    bool is_always_full = LLVMIsConstant(is_full) && !LLVMIsNull(is_full);
    if (methods.all_lanes != NULL && !LLVMIsConstant(is_full)) {
        LLVMBasicBlockRef partial = enter_if(e, is_full, LIKELY);
        methods.all_lanes(e, access, state);
        jump_and_enter(e, done, partial);
    }
    void (*method)(struct emitter *, const struct ir_value *, void *) =
        is_always_full && methods.all_lanes != NULL ? methods.all_lanes : methods.masked;
    if (method != NULL)
        method(e, access, state);
    jump_and_enter(e, method != NULL ? done : by_lane, by_lane);
    if (method == NULL || needs_lane_loop)
        methods.lane_by_lane(e, access, state);
    jump_and_enter(e, done, done);
}
