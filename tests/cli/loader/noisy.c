/* A library whose initialiser shows each time that it runs. */
#include <unistd.h>

__attribute__((constructor)) static void announce(void) {
    write(STDOUT_FILENO, "once ", 5);
}
