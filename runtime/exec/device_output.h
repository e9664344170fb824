/* What kernels print. As on a GPU, it reaches stdout when the host synchronises. A GPU overwrites
 * the oldest text once its buffer is full; heddle writes it out early instead. */
#ifndef HEDDLE_RUNTIME_EXEC_DEVICE_OUTPUT_H
#define HEDDLE_RUNTIME_EXEC_DEVICE_OUTPUT_H

#include <stddef.h>

void append_device_output(const char *text, size_t length);

/* Costs one load if there is nothing to write. */
void flush_device_output(void);

#endif
