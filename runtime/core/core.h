/* All that libheddle-core.so offers to the fronts (the driver API, the runtime API, cuBLAS).
 *
 * - A pointer to one of the core's structs is the handle that programs see, in every API. The core
 *   checks each handle that it is given, and each result pointer for NULL, so a front need not.
 * - Numbers that both APIs document (errors, attributes, flags, limits) have the same values here.
 * - A call with no context among its arguments works in the thread's current one. It fails if
 *   there is none, and reports that context's sticky error.
 * - Any thread may make any call at any time, in exit handlers too. In a child after fork, calls
 *   give STATUS_NOT_INITIALIZED. */
#ifndef HEDDLE_RUNTIME_CORE_CORE_H
#define HEDDLE_RUNTIME_CORE_CORE_H

#include "runtime/core/context.h"
#include "runtime/core/copy.h"
#include "runtime/core/device.h"
#include "runtime/core/graph/descriptions.h"
#include "runtime/core/inspect.h"
#include "runtime/core/launch.h"
#include "runtime/core/memory.h"
#include "runtime/core/module.h"
#include "runtime/core/sharing.h"
#include "runtime/core/status.h"
#include "runtime/core/stream.h"
#include "runtime/core/task.h"
#include "runtime/core/texture.h"
#include "runtime/trace/trace.h"

#endif
