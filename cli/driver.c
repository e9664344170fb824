#include "cli/driver.h"

#include <stdlib.h>

#include "cli/commands.h"
#include "cli/system.h"

struct driver open_driver(const char *path) {
    void *library = open_library(path ? path : format_text("%s/libcuda.so.1", library_folder()));
#define AS_FOUND(name) .name = FIND_FUNCTION(library, name),
    struct driver driver = {DRIVER_CALLS(AS_FOUND)};
    MUST(&driver, cuInit, 0);
    return driver;
}

const char *result_name(const struct driver *driver, CUresult result) {
    const char *name;
    return driver->cuGetErrorName(result, &name) == CUDA_SUCCESS
               ? name
               : format_text("error %d", (int)result);
}

void require_success(const struct driver *driver, CUresult result, const char *call) {
    if (result != CUDA_SUCCESS)
        quit(EXIT_FAILURE, "%s gave %s", call, result_name(driver, result));
}
