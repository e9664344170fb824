#ifndef HEDDLE_SUPPORT_MACROS_H
#define HEDDLE_SUPPORT_MACROS_H

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
#define ROUND_UP(value, step) (((value) + (step) - 1) / (step) * (step))

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Marks what libheddle-core.so offers to the fronts. Such a name starts with heddle_. */
#define HEDDLE_EXPORT __attribute__((visibility("default")))

#endif
