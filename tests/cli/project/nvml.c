/* It declares its calls itself, since many toolkits lack nvml.h. */
#include <stdio.h>

int nvmlInit_v2(void);
int nvmlDeviceGetCount_v2(unsigned *count);

int main(void) {
    unsigned count;
    if (nvmlInit_v2() != 0 || nvmlDeviceGetCount_v2(&count) != 0)
        return 1;
    printf("%u devices\n", count);
    return 0;
}
