/* The core is linked with --wrap=__cxa_atexit, so that LLVM's static objects are never destroyed: a
 * program may launch a kernel from an exit handler or a static destructor of its own. */
int __wrap___cxa_atexit(void (*handler)(void *), void *argument, void *library);

int __wrap___cxa_atexit(void (*handler)(void *), void *argument, void *library) {
    (void)handler, (void)argument, (void)library;
    return 0;
}
