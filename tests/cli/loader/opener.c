/* Opens the library that it is given: a plug-in, or the runtime itself. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *library = dlopen(argv[argc - 1], RTLD_NOW);
    if (library == NULL)
        return puts(dlerror());
    int (*plug_in)(void) = dlsym(library, "main");
    int (*get_version)(int *) = dlsym(library, "cudaRuntimeGetVersion");
    if (plug_in != NULL)
        return plug_in();
    int version = 0;
    get_version(&version);
    printf("%d\n", version);
    return 0;
}
