/* What the calls that load code have in common: compiler options, and files. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "runtime/driver/driver.h"

enum { LARGEST_FILE = 1 << 30 };

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

CUresult read_jit_options(unsigned count, const CUjit_option *options, void **values,
                          struct jit_options *result) {
    REQUIRE(count == 0 || (options != NULL && values != NULL));
    *result = (struct jit_options){.start_nanoseconds = now()};
    for (unsigned i = 0; i < count; i++) {
        unsigned number = (unsigned)(uintptr_t)values[i]; /* the upper half may hold anything */
        REQUIRE((unsigned)options[i] < CU_JIT_NUM_OPTIONS);
        if (options[i] == CU_JIT_ERROR_LOG_BUFFER) {
            result->error_log.text = values[i];
        } else if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) {
            result->error_log.capacity = number;
            result->error_log.length = &values[i];
        } else if (options[i] == CU_JIT_INFO_LOG_BUFFER) {
            result->info_log.text = values[i];
        } else if (options[i] == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES) {
            result->info_log.capacity = number;
            result->info_log.length = &values[i];
        } else if (options[i] == CU_JIT_WALL_TIME) {
            result->wall_time = &values[i];
        } else if (options[i] == CU_JIT_GLOBAL_SYMBOL_COUNT && number != 0) {
            return driver_result(heddle_unsupported("CU_JIT_GLOBAL_SYMBOL_NAMES"));
        }
    }
    return CUDA_SUCCESS;
}

static void write_log(const struct jit_log *log, const char *text) {
    if (log->text == NULL || log->capacity == 0)
        return;
    snprintf(log->text, log->capacity, "%s", text);
    if (log->length != NULL)
        *log->length = (void *)(uintptr_t)strlen(log->text);
}

CUresult write_jit_results(const struct jit_options *options, enum status status,
                           const struct diagnostic *diagnostic) {
    write_log(&options->error_log, status != STATUS_OK ? diagnostic->text : "");
    write_log(&options->info_log, "");
    if (options->wall_time != NULL) {
        float milliseconds = (float)(now() - options->start_nanoseconds) / 1e6F;
        memcpy((void *)options->wall_time, &milliseconds, sizeof(milliseconds));
    }
    return driver_result(status);
}

/* An empty file becomes one NUL, since a size of 0 would mean "unknown". */
static CUresult read_whole(FILE *file, struct code_image *image) {
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode)) {
        heddle_report("%s: error: not a regular file", image->name);
        return CUDA_ERROR_FILE_NOT_FOUND;
    }
    if (status.st_size > LARGEST_FILE) {
        heddle_report("%s: error: a module has at most %d bytes", image->name, LARGEST_FILE);
        return CUDA_ERROR_INVALID_IMAGE;
    }
    char *bytes = calloc(status.st_size + 1, 1);
    if (bytes == NULL)
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (fread(bytes, 1, status.st_size, file) != (size_t)status.st_size) {
        heddle_report("%s: error: cannot read the file", image->name);
        free(bytes);
        return CUDA_ERROR_OPERATING_SYSTEM;
    }
    image->bytes = bytes;
    image->size = MAX_OF(status.st_size, 1);
    return CUDA_SUCCESS;
}

CUresult read_image_file(const char *path, struct code_image *image) {
    TRY(check_started());
    REQUIRE(path != NULL);
    FILE *file = fopen(path, "rbe");
    if (file == NULL) {
        heddle_report("%s: error: %s", path, strerror(errno));
        return CUDA_ERROR_FILE_NOT_FOUND;
    }
    image->name = path;
    CUresult result = read_whole(file, image);
    fclose(file);
    return result;
}
