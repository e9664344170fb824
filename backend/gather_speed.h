/* Whether this CPU's gather instructions are worth using. Its name doesn't tell: microcode against
 * the Downfall flaw makes them several times slower, and a virtual machine hides whether it has
 * that. */
#ifndef HEDDLE_BACKEND_GATHER_SPEED_H
#define HEDDLE_BACKEND_GATHER_SPEED_H

#include <stdbool.h>

/* Times them against single loads, for some tens of microseconds. */
bool has_fast_gathers(void);

#endif
