#include "tests/common/process.h"

#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>

struct capture begin_capture(int descriptor) {
    fflush(NULL);
    struct capture capture = {descriptor, dup(descriptor), memfd_create("capture", MFD_CLOEXEC)};
    if (capture.original < 0 || capture.file < 0 || dup2(capture.file, descriptor) < 0)
        ck_abort_msg("cannot capture descriptor %d", descriptor);
    return capture;
}

char *end_capture(struct capture capture) {
    fflush(NULL);
    dup2(capture.original, capture.descriptor);
    close(capture.original);
    char *text = read_file(format_text("/proc/self/fd/%d", capture.file), NULL);
    close(capture.file);
    return text;
}

struct command_result run_command(const char *const *words) {
    struct capture output = begin_capture(STDOUT_FILENO);
    struct capture errors = begin_capture(STDERR_FILENO);
    pid_t child;
    int status;
    int error = posix_spawnp(&child, words[0], NULL, NULL, (char *const *)words, environ);
    if (error != 0 || waitpid(child, &status, 0) != child)
        ck_abort_msg("cannot run %s: %s", words[0], strerror(error));

    struct command_result result;
    result.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    result.errors = end_capture(errors);
    result.output = end_capture(output);
    return result;
}

char *command_output(const char *const *words) {
    struct command_result result = run_command(words);
    ck_assert_msg(result.status == 0, "%s ended with %d:\n%.3000s\n%.3000s", words[0],
                  result.status, result.output, result.errors);
    return result.output;
}

static char scratch_folder[] = "/tmp/heddle-test-XXXXXX";
static pid_t scratch_owner;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch_folder(void) {
    if (getpid() == scratch_owner)
        nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *enter_scratch_folder(void) {
    ck_assert(mkdtemp(scratch_folder) != NULL && chdir(scratch_folder) == 0);
    scratch_owner = getpid();
    atexit(remove_scratch_folder);
    return scratch_folder;
}
