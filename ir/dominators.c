/* Dominators, by Cooper, Harvey and Kennedy's "A Simple, Fast Dominance Algorithm", and natural
 * loops. Nothing here recurses: a kernel's graph may be very deep. */
#include "ir/flow.h"

enum { UNREACHED = UINT32_MAX };

static void sort_blocks(struct ir_function *function, const bool *late) {
    uint32_t count = function->blocks.count, depth = 0, position = count;
    struct ir_block **path = ARENA_ARRAY(function->arena, struct ir_block *, count);
    struct ir_block **sorted = ARENA_ARRAY(function->arena, struct ir_block *, count);
    bool *seen = ARENA_ARRAY(function->arena, bool, count);
    path[depth++] = function->blocks.items[0];
    seen[0] = true;
    while (depth > 0) {
        struct ir_block *block = path[depth - 1], *next = NULL;
        /* What is visited first comes last. Ties keep the order of the text. */
        for (uint32_t i = 0; i < block->successor_count; i++) {
            struct ir_block *other = block->successors[i];
            if (seen[other->index])
                continue;
            bool differ = next != NULL && late != NULL && late[other->index] != late[next->index];
            if (next == NULL || (differ ? late[other->index] : other->index > next->index))
                next = other;
        }
        if (next == NULL) {
            sorted[--position] = path[--depth];
        } else {
            seen[next->index] = true;
            path[depth++] = next;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        struct ir_block *block = function->blocks.items[i];
        while (!seen[i] && block->successor_count > 0)
            ir_remove_edge(block, block->successors[0]);
        block->index = UNREACHED;
    }
    function->blocks.count = count - position;
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        function->blocks.items[i] = sorted[position + i];
        sorted[position + i]->index = i;
        sorted[position + i]->dominator = NULL;
    }
}

static struct ir_block *common_dominator(struct ir_block *a, struct ir_block *b) {
    while (a != b) {
        if (a->index > b->index)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return a;
}

static bool update_dominator(struct ir_block *block) {
    struct ir_block *dominator = NULL;
    for (uint32_t i = block->predecessors.count; i-- > 0;) {
        struct ir_block *from = block->predecessors.items[i];
        if (from->dominator != NULL || from->index == 0)
            dominator = dominator == NULL ? from : common_dominator(dominator, from);
    }
    bool changed = dominator != block->dominator;
    block->dominator = dominator;
    return changed;
}

/* Gives each block the range that its subtree takes in a preorder walk of the dominator tree. */
static void number_dominator_tree(struct ir_function *function) {
    uint32_t *size = ARENA_ARRAY(function->arena, uint32_t, function->blocks.count);
    for (uint32_t i = function->blocks.count; i-- > 1;)
        size[function->blocks.items[i]->dominator->index] += ++size[i];
    IR_FOR_EACH_BLOCK (block, function) {
        struct ir_block *parent = block->dominator;
        block->dominance_first = parent != NULL ? parent->dominance_last + 1 : 0;
        block->dominance_last = block->dominance_first;
        if (parent != NULL)
            parent->dominance_last += size[block->index];
    }
}

void ir_find_dominators_ordered(struct ir_function *function, const bool *late) {
    sort_blocks(function, late);
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_EACH_BLOCK (block, function)
            changed |= update_dominator(block);
    }
    number_dominator_tree(function);
}

void ir_find_dominators(struct ir_function *function) {
    ir_find_dominators_ordered(function, NULL);
}

/* Claims what reaches the back edges on the stack, stepping over the inner loops already found. */
static void fill_loop(struct ir_function *function, struct ir_loop *loop, ir_block_list *stack) {
    while (stack->count > 0) {
        struct ir_block *block = ARRAY_POP(*stack);
        struct ir_loop *outermost = block->loop;
        while (outermost != NULL && outermost->parent != NULL)
            outermost = outermost->parent;
        if (outermost == loop)
            continue;
        if (outermost == NULL) {
            block->loop = loop;
        } else {
            outermost->parent = loop;
            block = outermost->header;
        }
        for (uint32_t i = 0; i < block->predecessors.count; i++)
            ARRAY_PUSH(function->arena, *stack, block->predecessors.items[i]);
    }
}

uint32_t ir_find_loops(struct ir_function *function) {
    ir_block_list stack = {0};
    IR_FOR_EACH_BLOCK (block, function)
        block->loop = NULL;
    for (uint32_t index = function->blocks.count; index-- > 0;) {
        struct ir_block *header = function->blocks.items[index];
        for (uint32_t i = 0; i < header->predecessors.count; i++)
            if (ir_dominates(header, header->predecessors.items[i]))
                ARRAY_PUSH(function->arena, stack, header->predecessors.items[i]);
        if (stack.count > 0) {
            header->loop = ARENA_NEW(function->arena, struct ir_loop);
            header->loop->header = header;
            fill_loop(function, header->loop, &stack);
        }
    }
    uint32_t count = 0;
    IR_FOR_EACH_BLOCK (block, function) {
        if (ir_is_loop_header(block)) {
            block->loop->depth = block->loop->parent != NULL ? block->loop->parent->depth + 1 : 1;
            block->loop->index = count++;
        }
    }
    return count;
}

bool ir_loop_contains(const struct ir_loop *loop, const struct ir_block *block) {
    if (loop == NULL)
        return true;
    const struct ir_loop *inner = block->loop;
    while (inner != NULL && inner->depth > loop->depth)
        inner = inner->parent;
    return inner == loop;
}
