#include "backend/emit/address.h"
#include "support/pages.h"

LLVMValueRef pointer_from(struct emitter *e, const struct ir_value *access, LLVMValueRef address) {
    address = resize(e, address, 64, true); /* an offset may be negative before its displacement */
    LLVMValueRef pointer =
        ir_has_window(access->space)
            ? element_pointer(e, integer_type(e, 8), window_pointer(e, access->space), address)
            : LLVMBuildIntToPtr(e->b, address, e->pointer, "");
    return byte_offset(e, pointer, (int64_t)access->immediate);
}

struct lane_addresses find_addresses(struct emitter *e, const struct ir_value *access) {
    struct address_plan address = plan_of(e, access)->address;
    LLVMValueRef base = address.base != NULL
                            ? scalar_of(e, address.base)
                            : LLVMConstNull(integer_type(e, access->operands[0]->type));
    return (struct lane_addresses){
        LLVMBuildPtrToInt(e->b, pointer_from(e, access, base), e->i64, ""),
        {address.index, NULL},
        address.scale,
        address.is_signed};
}

struct lane_addresses prepare_addresses(struct emitter *e, const struct ir_value *access) {
    struct lane_addresses addresses = find_addresses(e, access);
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

void prefetch_line(struct emitter *e, LLVMValueRef pointer, bool is_for_writing) {
    enum { DATA = 1, EVERY_LEVEL = 3 };
    intrinsic(e, "llvm.prefetch",
              VALUES(pointer, word(e, is_for_writing), word(e, EVERY_LEVEL), word(e, DATA)));
}

static bool needs_wide_atomic(const struct emitter *e, const struct ir_value *access) {
    return e->target->tears_vectors && must_stay_whole(access) && !ir_has_window(access->space) &&
           access->count * ir_access_type(access) > 64;
}

static LLVMTypeRef whole_type(const struct emitter *e, const struct ir_value *access) {
    uint32_t bits = access->count * ir_access_type(access);
    if (needs_wide_atomic(e, access))
        return LLVMInt128TypeInContext(LLVMGetTypeContext(e->i64));
    return bits <= 64 ? integer_type(e, bits) : LLVMVectorType(e->i64, 2);
}

/* Being volatile keeps LLVM from splitting it, and being atomic keeps the CPU from doing so. */
static LLVMValueRef keep_whole(const struct emitter *e, const struct ir_value *access,
                               LLVMValueRef instruction) {
    LLVMSetVolatile(instruction, true);
    LLVMSetAlignment(instruction, needs_wide_atomic(e, access) ? 16 : 1);
    if (needs_wide_atomic(e, access))
        LLVMSetOrdering(instruction, LLVMAtomicOrderingMonotonic);
    return instruction;
}

void load_record(struct emitter *e, const struct ir_value *load, LLVMValueRef pointer,
                 LLVMValueRef *elements) {
    LLVMTypeRef type = integer_type(e, load->type);
    LLVMValueRef whole = NULL;
    if (must_stay_whole(load))
        whole = LLVMBuildBitCast(
            e->b, keep_whole(e, load, LLVMBuildLoad2(e->b, whole_type(e, load), pointer, "")),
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
    whole = LLVMBuildBitCast(e->b, whole, whole_type(e, store), "");
    keep_whole(e, store, LLVMBuildStore(e->b, whole, pointer));
}

void begin_access(struct emitter *e, const struct ir_value *access) {
    if (access->order >= ORDER_RELEASE)
        LLVMBuildFence(e->b, LLVMAtomicOrderingRelease, false, "");
}

/* A GPU starts no load before the branch that leads to it, so programs poll a volatile flag and
 * then read the data with no fence. */
void end_access(struct emitter *e, const struct ir_value *access) {
    bool may_poll = access->order == ORDER_RELAXED && !ir_has_window(access->space);
    if ((access->order >= ORDER_ACQUIRE && access->order != ORDER_RELEASE) ||
        (may_poll && e->target->reorders_loads))
        LLVMBuildFence(e->b, LLVMAtomicOrderingAcquire, false, "");
}

LLVMValueRef in_run(struct emitter *e, LLVMValueRef chunk, const struct run *run) {
    return slice(e, chunk, run->first % e->width.chunk_length, run->length);
}

LLVMValueRef running_in(struct emitter *e, const struct run *run) {
    return in_run(e, bits_to_chunk(e, e->mask, run->first / e->width.chunk_length), run);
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

static LLVMValueRef lies_in_one_page(struct emitter *e, const struct ir_value *access) {
    struct shape_span span = plan_of(e, access)->span;
    LLVMValueRef first = pointer_from(e, access, as_integer(e, lane_of(e, access->operands[0], 0)));
    LLVMValueRef start = LLVMBuildPtrToInt(e->b, byte_offset(e, first, span.least), e->i32, "");
    return compare_constant(e, LLVMIntULT, binary_constant(e, LLVMAnd, start, SMALLEST_PAGE - 1),
                            (uint64_t)(SMALLEST_PAGE - (span.greatest - span.least)));
}

void emit_access(struct emitter *e, const struct ir_value *access,
                 access_function *const methods[METHOD_COUNT], void *state) {
    const struct access_plan *plan = plan_of(e, access);
    if (plan->full == METHOD_WHOLE || plan->partial == METHOD_ROUTINE) {
        methods[plan->full == METHOD_WHOLE ? METHOD_LANE_LOOP : METHOD_ROUTINE](e, access, state);
        return;
    }
    access_function *all_lanes = plan->full != plan->partial ? methods[plan->full] : NULL;
    access_function *masked = plan->partial != METHOD_LANE_LOOP ? methods[plan->partial] : NULL;
    LLVMBasicBlockRef done = new_block(e, "accessed"), by_lane = new_block(e, "by_lane");
    LLVMValueRef is_linear = does_not_wrap(e, access->operands[0]), is_full = all_lanes_run(e);
    bool needs_lane_loop = !LLVMIsConstant(is_linear);
    if (needs_lane_loop) {
        LLVMBasicBlockRef linear = new_block(e, "linear");
        branch(e, is_linear, LIKELY, linear, by_lane);
        enter_block(e, linear);
    }
    bool is_always_full = LLVMIsConstant(is_full) && !LLVMIsNull(is_full);
    if (all_lanes != NULL && !LLVMIsConstant(is_full)) {
        LLVMBasicBlockRef partial = enter_if(e, may_take_fast_path(e, access), LIKELY);
        LLVMBasicBlockRef full = LLVMGetInsertBlock(e->b);
        all_lanes(e, access, state);
        jump_and_enter(e, done, partial);
        guard_slow_path(e, access);
        if (plan->span.greatest != plan->span.least) {
            LLVMBasicBlockRef crosses = new_block(e, "crosses_page");
            branch(e, lies_in_one_page(e, access), LIKELY, full, crosses);
            enter_block(e, crosses);
        }
    }
    access_function *method = is_always_full && all_lanes != NULL ? all_lanes : masked;
    if (method != NULL)
        method(e, access, state);
    jump_and_enter(e, method != NULL ? done : by_lane, by_lane);
    if (method == NULL || needs_lane_loop)
        methods[METHOD_LANE_LOOP](e, access, state);
    jump_and_enter(e, done, done);
}
