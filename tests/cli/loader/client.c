/* A program, or a plug-in, that prints the version of the runtime that it was given. */
#include <stdio.h>

int cudaRuntimeGetVersion(int *version);

int main(void) {
    int version = 0;
    cudaRuntimeGetVersion(&version);
    printf("%d\n", version);
    return 0;
}
