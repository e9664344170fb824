/* Takes PTX as far as the frontend does. */
#ifndef HEDDLE_TESTS_FRONTEND_TRANSLATE_H
#define HEDDLE_TESTS_FRONTEND_TRANSLATE_H

#include "frontend/frontend.h"

/* Lowers and verifies one function. The diagnostic's kind is DIAGNOSTIC_NONE if all is well. */
struct diagnostic lower_symbol(const struct ir_module *module, const struct ir_symbol *symbol);

/* Loads the text and lowers every function. Returns an internal error if there is one, or else the
 * first error. */
struct diagnostic translate(const char *text, size_t size);

#endif
