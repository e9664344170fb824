/* The keys that say what a buffer holds, or is expected to. */
#ifndef HEDDLE_CLI_JOB_CONTENTS_H
#define HEDDLE_CLI_JOB_CONTENTS_H

#include "cli/job/array.h"
#include "cli/job/document.h"

#define CONTENT_KEYS "values, fill, range, random, file"

const struct element_type *read_type(struct node name);
uint64_t read_element(const struct element_type *type, struct node value);
/* A finite one, or `otherwise` if the node is absent. */
long double read_number(struct node value, long double otherwise);

bool has_contents(struct node mapping);

/* Fills the array, with zeros if the mapping has no content key. A type and a count that the array
 * comes with are binding. Its size is taken from `memory_left`. */
void read_contents(struct node mapping, struct host_array *array, size_t *memory_left);

#endif
