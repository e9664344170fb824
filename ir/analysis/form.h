/* The choice between the wide form and the thread form. Needs closed loops and ordered blocks. */
#ifndef HEDDLE_IR_ANALYSIS_FORM_H
#define HEDDLE_IR_ANALYSIS_FORM_H

#include "ir/program.h"

/* Picks the thread form if parked lanes could hold up running ones, and lets wait loops pause. */
void ir_choose_form(struct ir_program *program);

/* For each loop, whether it may be waiting for another thread's write. `polls` says that of each
 * routine's calls. */
bool *ir_find_wait_loops(const struct ir_program *program, const struct ir_function *function,
                         const bool *polls);

#endif
