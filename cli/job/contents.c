#include "cli/job/contents.h"

#include <math.h>
#include <string.h>

#include "cli/system.h"

const struct element_type *read_type(struct node name) {
    const struct element_type *type = element_type_named(node_text(name, "a type"));
    if (type == NULL)
        refuse(name, "unknown type '%.40s'; the types are " ELEMENT_TYPE_NAMES,
               node_text(name, "a type"));
    return type;
}

uint64_t read_element(const struct element_type *type, struct node value) {
    const char *text = node_text(value, "a number");
    uint64_t bits;
    const char *problem = parse_element(type, text, &bits);
    if (problem != NULL)
        refuse(value, "'%.40s' %s %s", text, problem, type->name);
    return bits;
}

long double read_number(struct node value, long double otherwise) {
    if (!is_given(value))
        return otherwise;
    const char *text = node_text(value, "a number");
    long double number;
    if (!parse_number(text, &number) || !isfinite(number))
        refuse(value, "expected a finite decimal number, found '%.40s'", text);
    return number;
}

static void fill_with_pattern(struct node pattern, struct host_array *array) {
    size_t period = item_count(pattern);
    if (period == 0 || period > array->count)
        refuse(pattern, "a pattern has from 1 to %zu values, not %zu", array->count, period);
    for (size_t i = 0; i < period; i++)
        store_element(array->type, array->elements, i,
                      read_element(array->type, item_at(pattern, i)));
    size_t size = array_size(array);
    for (size_t done = period * array->type->size; done < size; done *= 2)
        memcpy((char *)array->elements + done, array->elements, MIN_OF(done, size - done));
}

static uint64_t fit(struct node source, const struct element_type *type, long double value) {
    uint64_t bits;
    if (!element_from_value(type, value, &bits))
        refuse(source, "this reaches %.20Lg, which does not fit %s", value, type->name);
    return bits;
}

static void fill_with_range(struct node range, struct host_array *array) {
    allow_keys(range, "start, step");
    long double start = read_number(optional_key(range, "start"), 0);
    long double step = read_number(optional_key(range, "step"), 1);
    for (size_t i = 0; i < array->count; i++) {
        long double value = start + (long double)i * step;
        if (array->type->kind == ELEMENT_FLOAT) /* a long double differs between machines */
            value = fma((double)i, (double)step, (double)start);
        store_element(array->type, array->elements, i, fit(range, array->type, value));
    }
}

/* SplitMix64. The sequence is part of the format. */
static uint64_t random_word(uint64_t seed, size_t index) {
    uint64_t word = seed + (index + 1) * 0x9e3779b97f4a7c15;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

static void fill_at_random(struct node random, struct host_array *array) {
    const struct element_type *type = array->type;
    allow_keys(random, "seed, min, max");
    uint64_t seed = node_integer(required_key(random, "seed"), 0, UINT64_MAX);
    uint64_t first = read_element(type, required_key(random, "min"));
    long double least = element_value(type, first);
    long double span = element_value(type, read_element(type, required_key(random, "max"))) - least;
    if (!(span >= 0 && isfinite((double)span)))
        refuse(random, "'min' and 'max' must be finite, and in that order");

    for (size_t i = 0; i < array->count; i++) {
        uint64_t word = random_word(seed, i), bits;
        if (type->kind == ELEMENT_FLOAT)
            bits =
                fit(random, type, fma(0x1p-53 * (double)(word >> 11), (double)span, (double)least));
        else
            bits = first + (uint64_t)(word * ((unsigned __int128)span + 1) >> 64);
        store_element(type, array->elements, i, bits);
    }
}

static const struct source {
    const char *key;
    void (*fill)(struct node description, struct host_array *array);
} sources[] = {
    {"values", fill_with_pattern},
    {"fill", fill_with_pattern},
    {"range", fill_with_range},
    {"random", fill_at_random},
    {"file", NULL},
};

static const struct source *find_source(struct node mapping) {
    const struct source *found = NULL;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        struct node value = optional_key(mapping, sources[i].key);
        if (is_given(value) && found != NULL)
            refuse(value, "give either '%s' or '%s'", found->key, sources[i].key);
        if (is_given(value))
            found = &sources[i];
    }
    return found;
}

bool has_contents(struct node mapping) {
    return find_source(mapping) != NULL;
}

static void settle_count(struct node source, size_t count, struct host_array *array) {
    if (count == 0)
        refuse(source, "there are no elements here");
    if (array->count != 0 && array->count != count)
        refuse(source, "there are %zu elements here, but the buffer has %zu", count, array->count);
    array->count = count;
}

static void read_from_file(struct node name, struct host_array *array, size_t size_limit) {
    struct host_array stored = {.type = array->type};
    const char *problem = read_array(node_path(name), size_limit, &stored);
    if (problem != NULL)
        refuse(name, "cannot read %s: %s", node_path(name), problem);
    settle_count(name, stored.count, array);
    if (array->dimensions == 0)
        *array = stored;
    array->type = stored.type;
    array->elements = stored.elements;
}

void read_contents(struct node mapping, struct host_array *array, size_t *memory_left) {
    const struct source *source = find_source(mapping);
    struct node file = optional_key(mapping, "file"), values = optional_key(mapping, "values");
    if (is_given(file)) {
        read_from_file(file, array, *memory_left);
        *memory_left -= array_size(array);
        return;
    }

    if (array->type == NULL)
        refuse(mapping, "'type' is missing");
    if (is_given(values))
        settle_count(values, item_count(values), array);
    if (array->count == 0)
        refuse(mapping, "'count' is missing");
    if (array->count > *memory_left / array->type->size)
        refuse(mapping, "%zu elements are too many: a job's arrays may take half of the memory",
               array->count);
    *memory_left -= array_size(array);
    if (array->dimensions == 0)
        array->shape[array->dimensions++] = array->count;
    array->elements = allocate(array->count, array->type->size);
    if (source != NULL)
        source->fill(required_key(mapping, source->key), array);
}
