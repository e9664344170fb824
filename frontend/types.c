#include "frontend/types.h"

#include <string.h>

#define AS_INFO(id, ...) [TYPE_##id] = {__VA_ARGS__},
const struct ptx_type_info ptx_type_table[TYPE_COUNT] = {{"", 0, CLASS_OPAQUE}, PTX_TYPES(AS_INFO)};

#define AS_SPELLING(id, spelling) spelling,
static const char *const modifier_names[MOD_COUNT] = {PTX_MODIFIERS(AS_SPELLING)};

static bool is_spelt(const char *spelling, const char *name, size_t length) {
    return spelling[0] == name[0] && strncmp(spelling, name, length) == 0 &&
           spelling[length] == '\0';
}

enum ptx_type ptx_find_type(const char *name, size_t length) {
    for (enum ptx_type type = TYPE_PRED; type < TYPE_COUNT; type++)
        if (is_spelt(ptx_type_table[type].name, name, length))
            return type;
    return TYPE_NONE;
}

enum ptx_modifier ptx_find_modifier(const char *name, size_t length) {
    enum ptx_modifier modifier = 0;
    while (modifier < MOD_COUNT && !is_spelt(modifier_names[modifier], name, length))
        modifier++;
    return modifier;
}
