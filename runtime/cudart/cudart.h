/* The runtime API, as far as heddle implements it. */
#ifndef HEDDLE_RUNTIME_CUDART_CUDART_H
#define HEDDLE_RUNTIME_CUDART_CUDART_H

#include "runtime/cudart/graph_types.h"
#include "runtime/cudart/texture_types.h"
#include "runtime/cudart/types.h"

#ifndef CUDART_LINKAGE
#define CUDART_LINKAGE HEDDLE_EXPORT
#endif
#include "runtime/cudart/prototypes.def"

#endif
