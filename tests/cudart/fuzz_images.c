/* A libFuzzer target for the reader of module images; CMakeLists.txt says how to build it. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "frontend/fatbin/image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct image_units units;
    struct diagnostic diagnostic = {0};
    bool is_read = image_extract_ptx(data, size, 86, &units, &diagnostic) == IMAGE_OK;
    if (is_read != (units.count > 0) || is_read != (diagnostic.kind == DIAGNOSTIC_NONE))
        abort();
    for (size_t i = 0; i < units.count; i++)
        if (strlen(units.items[i].text) != units.items[i].length)
            abort();
    image_units_free(&units);
    return 0;
}
