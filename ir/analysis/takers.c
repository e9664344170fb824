#include "ir/analysis/takers.h"

#include "ir/fold.h"

enum { LARGEST_CONDITION = 24 }; /* in operations */

static bool evaluate_in_warp(const struct ir_value *value, uint32_t warp, uint64_t *lanes,
                             uint32_t *budget) {
    bool is_index = value->op == OP_SPECIAL && value->mode == SPECIAL_FLAT_THREAD;
    if (is_index || value->op == OP_CONSTANT) {
        for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
            lanes[lane] = is_index ? warp * WARP_SIZE + lane : value->immediate;
        return true;
    }
    uint64_t operands[3][WARP_SIZE] = {0};
    if (!ir_is_integer_arithmetic(value) || *budget == 0)
        return false;
    --*budget;
    for (uint32_t i = 0; i < value->operand_count; i++)
        if (!evaluate_in_warp(value->operands[i], warp, operands[i], budget))
            return false;
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
        if (!ir_evaluate(value,
                         (uint64_t[]){operands[0][lane], operands[1][lane], operands[2][lane]},
                         &lanes[lane]))
            return false;
    return true;
}

bool ir_find_takers(const struct ir_block *block, uint32_t side, uint32_t warp, uint32_t *lanes) {
    uint64_t holds[WARP_SIZE];
    if (block->last->op != OP_BRANCH ||
        !evaluate_in_warp(block->last->operands[0], warp, holds, &(uint32_t){LARGEST_CONDITION}))
        return false;
    *lanes = 0;
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
        *lanes |= (uint32_t)(holds[lane] != side) << lane;
    return true;
}
