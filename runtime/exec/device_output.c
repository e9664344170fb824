#include "runtime/exec/device_output.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER;
static char pending[1 << 20];
static atomic_size_t pending_length;

/* Through stdio, so that the text keeps its place among what the host prints. */
static void write_out(const char *text, size_t length) {
    (void)fwrite(text, 1, length, stdout);
    (void)fflush(stdout);
}

static void write_pending(void) {
    write_out(pending, pending_length);
    pending_length = 0;
}

void append_device_output(const char *text, size_t length) {
    pthread_mutex_lock(&output_lock);
    if (length > sizeof pending - pending_length)
        write_pending();
    if (length > sizeof pending) {
        write_out(text, length);
    } else {
        memcpy(pending + pending_length, text, length);
        pending_length += length;
    }
    pthread_mutex_unlock(&output_lock);
}

void flush_device_output(void) {
    if (pending_length == 0)
        return;
    pthread_mutex_lock(&output_lock);
    write_pending();
    pthread_mutex_unlock(&output_lock);
}
